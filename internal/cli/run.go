package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/reports"
)

type runFlags struct {
	servers serverFlags
	results resultFlags
	qualify qualifyFlags
	fuzz    fuzzFlags
	plan    run.Plan
	tags    []string

	update, keep, dryRun bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [NAME|FILE|DIR...]",
		Short: "Replay scenarios on real API servers and print the matrix",
		Long:  "Replay scenarios on real API servers and print the matrix. Without arguments, run the whole catalogue.",
		Example: `  kubequirks run --tag classic
  kubequirks run pvc-replace --k8s 1.29..1.34 --out out
  kubequirks run my-trap.yaml --k8s all --update
  kubequirks run --kubeconfig cluster.yaml --vendor Acme --product Kube`,
		ValidArgsFunction: completeScenarios,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), f, args) },
	}
	f.servers.add(cmd)
	f.servers.addKubeconfig(cmd)
	f.results.add(cmd, "exit 1 for skipped and unrecorded cells too")
	f.qualify.add(cmd)
	f.fuzz.add(cmd)
	tagFlag(cmd, &f.tags)
	flags := cmd.Flags()
	flags.BoolVar(&f.update, "update", false, "write what the servers did into the files' expectations")
	flags.BoolVar(&f.keep, "keep", false, "leave the servers up until Ctrl-C, and print their kubeconfigs")
	flags.BoolVar(&f.plan.FailFast, "fail-fast", false, "skip the rest after the first deviation or error")
	flags.IntVar(&f.plan.Repeat, "repeat", 1, "replay each scenario `N` times; answers that differ are deviations")
	flags.IntVar(&f.plan.Parallel, "parallel", 0, "run `N` servers at a time (default one more than there are cores)")
	flags.BoolVar(&f.plan.Disruptive, "disruptive", false, "with --kubeconfig, also run what could disturb the cluster's other users")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --kubeconfig, only print what would be created and the RBAC that it needs")
	return cmd
}

func (f runFlags) check() error {
	existing := f.servers.options.Kubeconfig != ""
	switch {
	case f.plan.Repeat < 1 || f.plan.Parallel < 0:
		return errors.New("--repeat and --parallel take a number from 1 up")
	case !existing && (f.dryRun || f.plan.Disruptive):
		return errors.New("--dry-run and --disruptive are for an existing cluster; name one with --kubeconfig")
	case existing && f.keep:
		return errors.New("--keep is for servers that kubequirks starts, not for --kubeconfig")
	case f.update && (f.dryRun || f.plan.FailFast):
		return errors.New("--update needs a whole run; leave out --dry-run and --fail-fast")
	}
	return f.results.prepare()
}

func (a *app) run(ctx context.Context, f runFlags, args []string) error {
	probes, err := f.fuzz.probes()
	if err := errors.Join(err, f.check(), f.qualify.load()); err != nil {
		return err
	}
	if f.servers.options.Kubeconfig != "" && len(args) == 0 {
		probes = nil // they are no part of a qualification
	}
	chosen, err := selectScenarios(args, f.tags, probes)
	if err == nil && f.update {
		err = checkUpdatable(chosen)
	}
	if err != nil {
		return err
	}
	if f.results.out != "" {
		f.servers.options.LogDir = filepath.Join(f.results.out, "logs")
	}
	plan := f.plan
	plan.Scenarios, plan.Probes, plan.Log = chosen.scenarios, chosen.probes, a.log
	if plan.Harness, plan.Versions, err = a.servers(ctx, f.servers); err != nil {
		return err
	}
	if f.dryRun {
		return a.dryRun(ctx, plan, f.results.format)
	}
	var kept keptClusters
	defer kept.stop(a.log)
	if f.keep {
		plan.Keep = kept.add
	}

	results := run.Run(ctx, plan)
	f.describe(results, chosen)
	if f.update {
		if err := a.update(ctx, plan, results); err != nil {
			return err
		}
	}
	f.qualify.apply(results, f.servers.options.Kubeconfig != "")
	outcome := a.conclude(f.results, results)
	if err := kept.hold(ctx, a.log); err != nil {
		return cannotRun(err)
	}
	return outcome
}

// describe adds what only the command line knows: how to ask for each cell again.
func (f runFlags) describe(results *reports.Results, chosen *selection) {
	f.servers.describe(results.Columns)
	for i, s := range chosen.scenarios {
		if chosen.builtIn[s] {
			results.Scenarios[i].Command = "kubequirks run " + s.Name
		}
		if f.plan.Disruptive {
			results.Scenarios[i].Command += " --disruptive"
		}
	}
	if len(chosen.probes) > 0 {
		results.Fuzz = f.fuzz.record()
	}
}
