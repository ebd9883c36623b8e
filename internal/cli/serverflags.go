package cli

import (
	"context"
	"errors"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
)

// serverFlags choose the servers. A command adds only the groups that it has a use for.
type serverFlags struct {
	specs   []string
	options harness.Options
}

// add is for a command that starts servers.
func (f *serverFlags) add(cmd *cobra.Command) {
	f.addVersions(cmd, "the newest three")
	f.addSources(cmd)
	f.addProvider(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Image, "image", "", "kind's node `image`, for a release that kind does not publish")
	flags.StringArrayVar(&f.options.APIServerFlags, "apiserver-flag", nil, "a further kube-apiserver flag for envtest, as `name=value`")
	flags.BoolVar(&f.options.FullControlPlane, "full-control-plane", false, "give envtest default admission, all controllers and a scheduler")
}

func (f *serverFlags) addVersions(cmd *cobra.Command, byDefault string) {
	cmd.Flags().StringArrayVar(&f.specs, "k8s", nil, "`versions`: 1.34, v1.34.3, 1.30,1.34, 1.29..1.34, latest or all (default "+byDefault+")")
}

func (f *serverFlags) addProvider(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Provider, "provider", "", "how servers are started: `envtest|kind` (default envtest)")
}

func (f *serverFlags) addSources(cmd *cobra.Command) {
	o, flags := &f.options.Binaries, cmd.Flags()
	*o = binaries.OptionsFromEnv()
	flags.StringVar(&o.Folder, "binaries", "", "a `folder` with your own kube-apiserver and etcd, tried first")
	flags.StringSliceVar(&o.Sources, "source", o.Sources, "use only these `sources`: cache, setup-envtest, envtest-index, official, conda-forge, build, or a folder's path")
	flags.BoolVar(&o.Offline, "offline", o.Offline, "use no source that needs the network")
}

// addKubeconfig is for a command that can use an existing cluster.
func (f *serverFlags) addKubeconfig(cmd *cobra.Command) {
	cmd.Flags().Func("kubeconfig", "use the existing cluster in this `file`; $KUBECONFIG is never read", func(path string) error {
		if f.options.Kubeconfig = path; path == "" {
			return errors.New("it names no file") // an unset variable must not qualify an envtest server
		}
		return nil
	})
	cmd.Flags().StringVar(&f.options.Context, "context", "", "the kubeconfig's context (default its current one)")
}

func (f *serverFlags) spec() string { return strings.Join(f.specs, ",") }

func (a *app) harness(f serverFlags) (*harness.Harness, error) {
	f.options.Log = a.log
	h, err := harness.New(f.options)
	return h, classify(err)
}

// servers gives the harness and the versions that the flags choose.
func (a *app) servers(ctx context.Context, f serverFlags) (*harness.Harness, []release.Version, error) {
	h, err := a.harness(f)
	if err != nil {
		return nil, nil, err
	}
	versions, err := h.Resolve(ctx, f.spec())
	return h, versions, classify(err)
}

// classify tells servers that cannot be reached from a bad choice of them.
func classify(err error) error {
	if errors.Is(err, harness.ErrUnreachable) || errors.Is(err, binaries.ErrNotFound) {
		return cannotRun(err)
	}
	return err
}

// describe sets the flags that choose each column again.
func (f *serverFlags) describe(columns []reports.Column) {
	o := f.options
	for i, column := range columns {
		var words []string
		add := func(flag, value string) {
			if value != "" {
				words = append(words, flag, value)
			}
		}
		if o.Kubeconfig == "" {
			add("--k8s", column.Version.String())
		}
		add("--kubeconfig", o.Kubeconfig)
		add("--context", o.Context)
		add("--provider", o.Provider)
		add("--image", o.Image)
		add("--binaries", o.Binaries.Folder)
		for _, flag := range o.APIServerFlags {
			add("--apiserver-flag", flag)
		}
		if o.FullControlPlane {
			words = append(words, "--full-control-plane")
		}
		columns[i].Flags = shellescape.QuoteCommand(words)
	}
}
