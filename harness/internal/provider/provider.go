// Package provider is what the harness asks of each way to get a cluster.
package provider

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/release"
)

// ErrUnmet marks a need that a provider cannot meet, as opposed to a failure.
var ErrUnmet = errors.New("not available")

// ErrUnreachable marks a cluster or a container engine that does not answer, as opposed to bad input.
var ErrUnreachable = errors.New("no answer")

// Provider starts clusters.
type Provider interface {
	// Available lists the releases that can be started without a build, from old to new.
	Available(ctx context.Context) ([]release.Version, error)
	Resolve(ctx context.Context, spec release.Spec) ([]release.Version, error)
	// Start leaves nothing behind if it fails. ctx bounds the start, not the cluster's life.
	Start(ctx context.Context, v release.Version, featureGates map[string]bool) (*Server, error)
}

// Server is a started cluster. Only Config and Stop are required.
type Server struct {
	Config *rest.Config
	Source string // where its binaries or its image came from
	Etcd   string // etcd's version
	Live   bool   // its controllers run, and pods need a service account
	Shared bool   // it was there before us, and stays
	// Namespace is where a user of a shared cluster works by default.
	Namespace string

	// StartControllers runs the named controllers until stop is called.
	StartControllers func(ctx context.Context, names []string) (stop func(), err error)
	// Exited gives an error, with the end of its log, once one of the cluster's processes has ended.
	Exited func() error
	// Log is the end of the API server's log.
	Log func() string
	// Stop removes the cluster. failed asks for evidence to be kept first.
	Stop func(failed bool) error
}
