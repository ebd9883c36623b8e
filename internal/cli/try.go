package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/try"
)

type tryFlags struct {
	servers serverFlags
	results resultFlags
	plan    try.Plan
	from    []string
}

func (a *app) tryCommand() *cobra.Command {
	var f tryFlags
	cmd := &cobra.Command{
		Use:   "try PATH... [--from PATH]",
		Short: "Find out whether your manifests, and the upgrade to them, go through",
		Long: `Send your manifests to a fresh API server of each version, after the release that they
replace, and report what is refused, warned of, dropped, or stored but undecodable.
A PATH is a file, a folder, or - for standard input.`,
		Example: `  kubequirks try manifests/ --k8s 1.29..1.34
  kubequirks try new/ --from old/ --via replace
  helm template shop ./chart | kubequirks try - --from deployed.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.try(cmd.Context(), f, args) },
	}
	f.servers.add(cmd)
	f.results.add(cmd, "exit 1 for warnings and skipped objects too")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.from, "from", nil, "the `path` of the release that is deployed now; may be repeated")
	flags.StringVarP(&f.plan.Namespace, "namespace", "n", "default", "the `namespace` of objects that name none")
	choiceFlag(cmd, &f.plan.Via, "via", "how kubectl sends the objects", try.ViaApply, try.ViaServerSide, try.ViaReplace)
	_, _ = flags.MarkHidden("image"), flags.MarkHidden("full-control-plane") // check says why
	return cmd
}

func (f tryFlags) check(paths []string) error {
	all := slices.Concat(paths, f.from)
	switch faults := validation.IsDNS1123Label(f.plan.Namespace); {
	case len(paths) == 0:
		return errors.New("name your manifests: a file, a folder, or - for standard input")
	case len(slices.DeleteFunc(all, func(path string) bool { return path != manifest.Stdin })) > 1:
		return errors.New("standard input can be read only once; put one release in a file")
	case f.servers.options.Provider == harness.Kind:
		return errors.New("try takes only the provider envtest: on kind your pods would run, and could register webhooks")
	case f.servers.options.FullControlPlane:
		return errors.New("try plays the controllers' part itself, and would race them; leave out --full-control-plane")
	case len(faults) > 0:
		return fmt.Errorf("--namespace: %s", strings.Join(faults, "; "))
	}
	return f.results.prepare()
}

func (a *app) try(ctx context.Context, f tryFlags, paths []string) error {
	if err := f.check(paths); err != nil {
		return err
	}
	release, err := manifest.Read(paths, a.In)
	if err != nil {
		return err
	}
	plan := f.plan
	plan.New, plan.Strict, plan.Log = *release, f.results.strict, a.log
	if len(f.from) > 0 {
		if release, err = manifest.Read(f.from, a.In); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		plan.Old = *release
	}
	if plan.Catalogue, err = fixtures.Index(); err != nil {
		return cannotRun(err)
	}
	h, versions, err := a.servers(ctx, f.servers)
	if err != nil {
		return err
	}
	results := try.Run(ctx, h, versions, plan)
	f.servers.describe(results.Columns)
	return a.conclude(f.results, results)
}
