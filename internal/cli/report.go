package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/reports"
)

func (a *app) reportCommand() *cobra.Command {
	return groupCommand(&cobra.Command{
		Use:     "report",
		Short:   "Merge, compare and render results files",
		Example: "  kubequirks report diff out --from 1.30 --to 1.34",
	}, a.reportMergeCommand(), a.reportDiffCommand(), a.reportRenderCommand())
}

func (a *app) reportMergeCommand() *cobra.Command {
	var f resultFlags
	var expected []string
	cmd := &cobra.Command{
		Use:   "merge RESULTS...",
		Short: "Join the results of runs on different servers into one matrix",
		Long: `Join the results of runs on different servers into one matrix. A folder stands for
each results.json in it or below it.

A shard that is missing, duplicate, truncated or from another catalogue exits 2, and
nothing is written. Otherwise the exit code is that of one run on all the servers.`,
		Example: `  kubequirks report merge shards --expect 1.30..1.34 --out out
  kubequirks report merge shards --expect envtest:1.33,1.34 --expect kind:1.34`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			shards, err := reports.ReadShards(paths, f.out)
			if err != nil {
				return err
			}
			merged, err := reports.Merge(shards)
			if err != nil {
				return err
			}
			for _, want := range expected {
				err = errors.Join(err, merged.Expect(want))
			}
			if err == nil {
				err = f.prepare()
			}
			if err != nil {
				return err
			}
			return a.conclude(f, merged)
		},
	}
	f.add(cmd, "exit 1 for skipped and unrecorded cells too")
	cmd.Flags().StringArrayVar(&expected, "expect", nil, "fail unless there is a shard for each of these `[provider:]versions`")
	return cmd
}

type diffFlags struct {
	from, to, format string
	strict           bool
}

func (a *app) reportDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff RESULTS [NEWER-RESULTS]",
		Short: "Show what changes between two versions, or two runs",
		Long: `Show what changes between two versions in one results file, or between two files.
Two files are compared version by version, unless --from or --to chooses one of each.

The exit code is 1 if an answer changed, and 3 if an error kept a step from being compared.`,
		Example: `  kubequirks report diff out --from 1.30 --to 1.34
  kubequirks report diff baseline.json out/results.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name one results file or two, and versions with --from and --to")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error {
			diff, err := f.compare(paths)
			if err != nil {
				return err
			}
			if f.format == "json" {
				err = a.printJSON(diff)
			} else {
				err = cannotRun(reports.WriteDiff(a.Out, diff, a.colour()))
			}
			if err != nil {
				return err
			}
			return exitWith(diff.ExitCode(f.strict))
		},
	}
	formatFlag(cmd, &f.format)
	cmd.Flags().StringVar(&f.from, "from", "", "the `[provider:]version` to start from (default the oldest)")
	cmd.Flags().StringVar(&f.to, "to", "", "the `[provider:]version` to go to (default the newest)")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "exit 1 for what was skipped or is gone too")
	return cmd
}

func (f diffFlags) compare(paths []string) (*reports.Diff, error) {
	from, err := reports.Read(paths[0])
	to := from
	if err == nil && len(paths) == 2 {
		to, err = reports.Read(paths[1])
	}
	switch {
	case err != nil:
		return nil, err
	case len(paths) == 2 && f.from == "" && f.to == "":
		return reports.CompareRuns(from, to)
	}
	return reports.CompareServers(from, f.from, to, f.to)
}

func (a *app) reportRenderCommand() *cobra.Command {
	renderers := []struct {
		name  string
		write func(io.Writer, *reports.Results) error
	}{
		{"text", func(w io.Writer, r *reports.Results) error { return reports.WriteText(w, r, a.colour()) }},
		{"json", reports.WriteJSON},
		{"markdown", reports.WriteMarkdown},
		{"html", reports.WriteHTML},
		{"junit", reports.WriteJUnit},
		{"github-summary", reports.WriteGitHubSummary},
		{"github-annotations", reports.WriteGitHubAnnotations},
		{"github-outputs", reports.WriteGitHubOutputs},
	}
	var format string
	var names []string
	for _, renderer := range renderers {
		names = append(names, renderer.name)
	}
	cmd := &cobra.Command{
		Use:   "render RESULTS",
		Short: "Print a results file in another format",
		Long:  "Print a results file, or the one in a folder, in another format. It exits 0 whatever the results say.",
		Example: `  kubequirks report render out --format html > index.html
  kubequirks report render out --format github-summary >> "$GITHUB_STEP_SUMMARY"`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			results, err := reports.Read(paths[0])
			if err != nil {
				return err
			}
			return cannotRun(renderers[slices.Index(names, format)].write(a.Out, results))
		},
	}
	choiceFlag(cmd, &format, "format", "what to print", names...)
	return cmd
}
