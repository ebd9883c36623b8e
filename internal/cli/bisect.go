package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/bisect"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

func (a *app) bisectCommand() *cobra.Command {
	var servers serverFlags
	var format string
	cmd := &cobra.Command{
		Use:   "bisect NAME|FILE",
		Short: "Find the first release whose answer differs",
		Long: `Find the first release whose answer differs from the oldest one's: the minor, and then the patch.
The scenario needs no expectations. Only releases that need no build are used.`,
		Example: `  kubequirks bisect field-validation
  kubequirks bisect my-trap.yaml --k8s 1.29..1.34`,
		Args:              oneScenario,
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := a.bisectPlan(cmd.Context(), servers, args[0])
			if err != nil {
				return err
			}
			result, err := bisect.Run(cmd.Context(), plan)
			if err != nil {
				return cannotRun(err)
			}
			if format == "json" {
				return a.printJSON(result)
			}
			return a.print(result.Text())
		},
	}
	servers.addVersions(cmd, "all")
	servers.addSources(cmd)
	servers.addProvider(cmd)
	formatFlag(cmd, &format)
	return cmd
}

func oneScenario(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one scenario, by name or as a file; `kubequirks list` shows the catalogue", cmd.Name())
	}
	return nil
}

func (a *app) bisectPlan(ctx context.Context, servers serverFlags, arg string) (run.Plan, error) {
	s, err := selectOne(arg)
	if err != nil {
		return run.Plan{}, err
	}
	spec, err := release.ParseSpec(cmp.Or(servers.spec(), "all"))
	if err != nil {
		return run.Plan{}, err
	}
	h, err := a.harness(servers)
	if err != nil {
		return run.Plan{}, err
	}
	available, err := h.Available(ctx)
	if err != nil {
		return run.Plan{}, cannotRun(err)
	}
	versions := slices.DeleteFunc(spec.Filter(available), func(v release.Version) bool { return !s.Kubernetes.Contains(v) })
	if len(versions) < 2 {
		err = fmt.Errorf("bisect needs two releases that are inside --k8s and the scenario's own range, and need no build; it has %s, out of: %s",
			cmp.Or(release.Join(versions), "none"), cmp.Or(release.Join(available), "none"))
		if len(available) < 2 {
			err = cannotRun(err)
		}
	}
	return run.Plan{Harness: h, Versions: versions, Scenarios: []*scenario.Scenario{s}, Log: a.log}, err
}
