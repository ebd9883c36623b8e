// Package harness turns a choice of Kubernetes versions into running clusters, and leaves nothing behind.
//
// In a test, Each is all that it takes. It runs on Linux and macOS.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/harness/internal/envtest"
	"github.com/kubequirks/kubequirks/harness/internal/kubeconfig"
	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/release"
)

// The providers. Existing is chosen by Options.Kubeconfig.
const (
	Envtest  = "envtest"
	Kind     = "kind"
	Existing = "kubeconfig"
)

var (
	// ErrUnmet marks a need, such as controllers or feature gates, that cannot be met here.
	ErrUnmet = provider.ErrUnmet
	// ErrUnreachable marks an existing cluster or a container engine that does not answer.
	ErrUnreachable = provider.ErrUnreachable
)

// Options says how clusters are started. The zero value starts bare API servers with envtest.
// Of the environment, only kind's KIND_EXPERIMENTAL_PROVIDER is read; see binaries.OptionsFromEnv for the rest.
type Options struct {
	// Provider is Envtest or Kind.
	Provider string
	// Kubeconfig names an existing cluster instead, and Context one of the file's contexts.
	Kubeconfig, Context string

	// Binaries says where envtest's servers come from.
	Binaries binaries.Options
	// APIServerFlags are further flags for envtest's kube-apiserver, as name=value.
	APIServerFlags []string
	// FullControlPlane gives envtest the default admission plugins, every controller,
	// a scheduler and a default StorageClass.
	FullControlPlane bool

	// Image is kind's node image, for a release that kind does not publish.
	Image string
	// LogDir receives the logs of a kind cluster that failed; empty means the temporary folder.
	LogDir string

	// Log receives progress; nil discards it.
	Log io.Writer
}

// Harness starts clusters. It is safe for concurrent use.
type Harness struct {
	name     string
	provider provider.Provider
}

// New checks the options. It starts nothing.
func New(options Options) (*Harness, error) {
	forEnvtest := options.FullControlPlane || len(options.APIServerFlags) > 0
	switch {
	case options.Kubeconfig != "" && (options.Provider != "" || forEnvtest || options.Image != ""):
		return nil, errors.New("a kubeconfig names a cluster that exists, so it cannot be combined with a provider or its options")
	case options.Kubeconfig != "":
		existing, err := kubeconfig.Load(options.Kubeconfig, options.Context)
		return &Harness{Existing, existing}, err
	case options.Context != "":
		return nil, errors.New("a context needs a kubeconfig; none is ever taken from the environment")
	case options.Provider == Kind && forEnvtest:
		return nil, errors.New("API server flags and the full control plane are options of envtest, not of kind")
	case options.Provider == Kind:
		return newKind(options)
	case options.Provider != "" && options.Provider != Envtest:
		return nil, fmt.Errorf("unknown provider %q; choose envtest or kind", options.Provider)
	case options.Image != "":
		return nil, errors.New("a node image needs the provider kind")
	}
	if options.Binaries.Log == nil {
		options.Binaries.Log = options.Log
	}
	store, err := binaries.Open(options.Binaries)
	return &Harness{Envtest, envtest.Provider{Store: store, Flags: options.APIServerFlags, Full: options.FullControlPlane}}, err
}

// Provider is Envtest, Kind or Existing.
func (h *Harness) Provider() string { return h.name }

// Available lists every release that can be started without a build, from old to new.
func (h *Harness) Available(ctx context.Context) ([]release.Version, error) {
	return h.provider.Available(ctx)
}

// Resolve gives the releases that spec stands for: 1.34, v1.34.3, 1.30,1.34, 1.29..1.34, latest or all.
// The empty spec is the newest three minors, or the release of an existing cluster.
func (h *Harness) Resolve(ctx context.Context, spec string) ([]release.Version, error) {
	parsed, err := release.ParseSpec(spec)
	if err != nil {
		return nil, err
	}
	if h.name == Existing && !parsed.IsZero() {
		return nil, errors.New("a kubeconfig names a cluster that exists, so no version can be chosen")
	}
	return h.provider.Resolve(ctx, parsed)
}

// Start boots a cluster and checks that it is the release asked for. The caller must Stop it.
// featureGates may be nil. ctx bounds the start, not the cluster's life.
func (h *Harness) Start(ctx context.Context, v release.Version, featureGates map[string]bool) (*Cluster, error) {
	server, err := h.provider.Start(ctx, v, featureGates)
	if err != nil {
		return nil, err
	}
	cluster, err := connect(ctx, server)
	if err == nil && cluster.Version != v {
		err = fmt.Errorf("asked for Kubernetes %s, but the server from %s says that it is %s", v, server.Source, cluster.GitVersion)
	}
	if err != nil {
		return nil, errors.Join(err, server.Stop(ctx.Err() == nil))
	}
	cluster.Provider = h.name
	return cluster, nil
}
