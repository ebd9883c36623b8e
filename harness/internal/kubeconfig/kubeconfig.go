// Package kubeconfig provides a cluster that already exists.
package kubeconfig

import (
	"context"
	"fmt"
	"net/http"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has it too
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/release"
)

// Provider implements provider.Provider.
type Provider struct {
	config    *rest.Config
	namespace string // the context's
}

// Load reads just the named file: not $KUBECONFIG, not ~/.kube/config, and not a pod's own credentials.
func Load(path, contextName string) (*Provider, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	chosen := clientcmd.NewNonInteractiveClientConfig(*file, contextName, &clientcmd.ConfigOverrides{}, rules)
	config, err := chosen.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s names no cluster; choose a context with --context", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	namespace, _, err := chosen.Namespace()
	return &Provider{config: config, namespace: namespace}, err
}

// Available gives the one release that the cluster runs.
func (p *Provider) Available(ctx context.Context) ([]release.Version, error) {
	c, err := client.New(p.config)
	if err != nil {
		return nil, err
	}
	v, _, err := c.Version(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrUnreachable, err)
	}
	return []release.Version{v}, nil
}

// Resolve ignores the spec, which the harness has refused already.
func (p *Provider) Resolve(ctx context.Context, _ release.Spec) ([]release.Version, error) {
	return p.Available(ctx)
}

// Start starts nothing.
func (p *Provider) Start(ctx context.Context, _ release.Version, featureGates map[string]bool) (*provider.Server, error) {
	if len(featureGates) > 0 {
		return nil, fmt.Errorf("setting feature gates is %w on an existing cluster", provider.ErrUnmet)
	}
	c, err := client.New(p.config)
	if err != nil {
		return nil, err
	}
	// Only a controller makes this account, so its absence tells of a bare API server.
	account, err := c.Get(ctx, "/api/v1/namespaces/default/serviceaccounts/default")
	if err != nil {
		return nil, err
	}
	return &provider.Server{
		Config: rest.CopyConfig(p.config), Source: "kubeconfig", Shared: true, Namespace: p.namespace,
		Live: account.Code != http.StatusNotFound,
		Stop: func(bool) error { return nil },
	}, nil
}
