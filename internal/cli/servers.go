package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/release"
)

func (a *app) serversCommand() *cobra.Command {
	return groupCommand(&cobra.Command{
		Use:     "servers",
		Short:   "List, download and remove server binaries",
		Example: "  kubequirks servers list",
	}, a.serversListCommand(), a.serversPullCommand(), a.serversPruneCommand())
}

func (a *app) store(f serverFlags) (*binaries.Store, error) {
	f.options.Binaries.Log = a.log
	return binaries.Open(f.options.Binaries)
}

// withSpec lets versions be given as arguments too, as in `servers pull 1.34`.
func withSpec(f *serverFlags, run func(context.Context) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		f.specs = append(f.specs, args...)
		return run(cmd.Context())
	}
}

func (a *app) serversListCommand() *cobra.Command {
	var f serverFlags
	var format string
	var patches bool
	cmd := &cobra.Command{
		Use:   "list [VERSIONS]",
		Short: "List the versions that can be had, and those that are here",
		Example: `  kubequirks servers list
  kubequirks servers list --k8s 1.30..1.34 --format json`,
		RunE: withSpec(&f, func(ctx context.Context) error {
			releases, err := a.listReleases(ctx, f, patches)
			if err != nil {
				return err
			}
			if format == "json" {
				return a.printJSON(releases)
			}
			var out strings.Builder
			for _, r := range releases {
				fmt.Fprintf(&out, "%-9s %-12s %s\n", r.Version, map[bool]string{true: "here", false: "to download"}[r.Local], r.Source)
			}
			return a.print(out.String())
		}),
	}
	f.addVersions(cmd, "all")
	f.addSources(cmd)
	f.addProvider(cmd)
	formatFlag(cmd, &format)
	cmd.Flags().BoolVar(&patches, "patches", false, "list every patch release of those minors, not just the newest")
	return cmd
}

func (a *app) listReleases(ctx context.Context, f serverFlags, patches bool) ([]binaries.Release, error) {
	spec, err := release.ParseSpec(cmp.Or(f.spec(), "all"))
	if err != nil {
		return nil, err
	}
	available, err := a.availableReleases(ctx, f)
	if err != nil {
		return nil, err
	}
	if len(available) == 0 {
		return nil, cannotRun(errors.New("no source has a prebuilt server; see docs/servers.md"))
	}
	chosen, err := spec.Select(binaries.Versions(available))
	if err != nil {
		return nil, err
	}
	for _, v := range chosen {
		if !slices.Contains(binaries.Versions(available), v) {
			return nil, fmt.Errorf("no source has %s prebuilt; these are available: %s", v, release.Join(binaries.Versions(available)))
		}
	}
	return slices.DeleteFunc(available, func(r binaries.Release) bool {
		return !slices.ContainsFunc(chosen, func(v release.Version) bool { return v == r.Version || patches && v.Minor == r.Version.Minor })
	}), nil
}

func (a *app) availableReleases(ctx context.Context, f serverFlags) ([]binaries.Release, error) {
	if cmp.Or(f.options.Provider, harness.Envtest) == harness.Envtest {
		store, err := a.store(f)
		if err != nil {
			return nil, err
		}
		return store.Available(ctx), nil
	}
	h, err := a.harness(f)
	if err != nil {
		return nil, err
	}
	versions, err := h.Available(ctx)
	var releases []binaries.Release
	for _, v := range versions {
		releases = append(releases, binaries.Release{Version: v, Source: h.Provider()})
	}
	return releases, classify(err)
}

func (a *app) serversPullCommand() *cobra.Command {
	var f serverFlags
	var with []string
	cmd := &cobra.Command{
		Use:   "pull [VERSIONS]",
		Short: "Get servers now, so that later runs work offline",
		Example: `  kubequirks servers pull --k8s 1.30..1.34
  kubequirks servers pull 1.34 --with kubectl`,
		RunE: withSpec(&f, func(ctx context.Context) error { return a.pull(ctx, f, with) }),
	}
	f.addVersions(cmd, "the newest three")
	f.addSources(cmd)
	cmd.Flags().StringSliceVar(&with, "with", nil, "further `programs`: kubectl, kube-scheduler")
	return cmd
}

func (a *app) pull(ctx context.Context, f serverFlags, with []string) error {
	programs := []binaries.Program{binaries.APIServer, binaries.Etcd, binaries.ControllerManager}
	for _, name := range with {
		if programs = append(programs, binaries.Program(name)); name != string(binaries.Kubectl) && name != string(binaries.Scheduler) {
			return fmt.Errorf("--with takes kubectl and kube-scheduler, not %q", name)
		}
	}
	store, err := a.store(f)
	spec, specErr := release.ParseSpec(f.spec())
	if err := errors.Join(err, specErr); err != nil {
		return err
	}
	versions, err := store.Resolve(ctx, spec)
	if err != nil {
		return classify(err)
	}
	var failures error
	for _, v := range versions {
		for _, program := range programs {
			binary, err := store.Get(ctx, v, program)
			if program == binaries.ControllerManager && errors.Is(err, binaries.ErrNotFound) {
				a.log.Linef("no source has %s %s, so scenarios that need controllers will be skipped", program, v)
			} else if err != nil {
				failures = errors.Join(failures, err)
				break
			} else if err := a.print(fmt.Sprintf("%-9s %s\n", v, plain.Line(binary.Path))); err != nil {
				return err
			}
		}
	}
	return cannotRun(failures)
}

func (a *app) serversPruneCommand() *cobra.Command {
	var f serverFlags
	cmd := &cobra.Command{
		Use:   "prune [VERSIONS]",
		Short: "Remove servers from the cache",
		Long:  "Remove the given versions from the cache or, without any, each release that a newer cached patch supersedes.",
		Example: `  kubequirks servers prune
  kubequirks servers prune --k8s all`,
		RunE: withSpec(&f, func(ctx context.Context) error { return a.prune(ctx, f) }),
	}
	f.options.Binaries = binaries.Options{Cache: binaries.OptionsFromEnv().Cache, Offline: true}
	f.addVersions(cmd, "superseded patches")
	return cmd
}

func (a *app) prune(ctx context.Context, f serverFlags) error {
	store, err := a.store(f)
	spec, specErr := release.ParseSpec(f.spec())
	if err := errors.Join(err, specErr); err != nil {
		return err
	}
	cached := store.Cached(ctx)
	doomed := spec.Filter(cached)
	if spec.IsZero() {
		doomed = slices.DeleteFunc(slices.Clone(cached), func(v release.Version) bool { return slices.Contains(release.NewestPatches(cached), v) })
	}
	for _, v := range doomed {
		if err := store.Remove(ctx, v); err != nil {
			return cannotRun(err)
		}
		if err := a.print(fmt.Sprintf("removed %s\n", v)); err != nil {
			return err
		}
	}
	a.log.Linef("%s left in %s", plain.Count(len(cached)-len(doomed), "release"), store.CacheDir())
	return nil
}
