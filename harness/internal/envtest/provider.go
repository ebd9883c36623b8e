// Package envtest runs etcd and kube-apiserver on loopback, through controller-runtime's envtest.
package envtest

import (
	"context"
	"strings"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/release"
)

const portAttempts = 3

// Provider implements provider.Provider.
type Provider struct {
	Store *binaries.Store
	// Flags are further kube-apiserver flags, as name=value.
	Flags []string
	// Full adds what a live cluster has: default admission, controllers, a scheduler, a default StorageClass.
	Full bool
}

// Available implements provider.Provider.
func (p Provider) Available(ctx context.Context) ([]release.Version, error) {
	return binaries.Versions(p.Store.Available(ctx)), nil
}

// Resolve implements provider.Provider.
func (p Provider) Resolve(ctx context.Context, spec release.Spec) ([]release.Version, error) {
	return p.Store.Resolve(ctx, spec)
}

// Start implements provider.Provider.
func (p Provider) Start(ctx context.Context, v release.Version, featureGates map[string]bool) (*provider.Server, error) {
	apiServer, err := p.Store.Get(ctx, v, binaries.APIServer)
	if err != nil {
		return nil, err
	}
	etcd, err := p.Store.Get(ctx, v, binaries.Etcd)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		plane := &plane{Provider: p, version: v, featureGates: featureGates}
		server, err := plane.start(ctx, apiServer, etcd)
		if err == nil {
			return server, nil
		}
		plane.stop()
		// A port is chosen first and bound later, so another program can get in between.
		if attempt == portAttempts || !strings.Contains(err.Error(), "address already in use") {
			return nil, err
		}
	}
}
