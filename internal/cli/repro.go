package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/repro"
	"github.com/kubequirks/kubequirks/release"
)

func (a *app) reproCommand() *cobra.Command {
	var format, out, version string
	cmd := &cobra.Command{
		Use:   "repro NAME|FILE",
		Short: "Write a bash script and a Markdown block for a bug report",
		Long: `Write a bash script that replays a scenario with nothing but kubectl, and a Markdown block
to paste into a bug report. This command touches no cluster; the script uses kubectl's current one.
It exits 0 if it reproduced the recorded answers, 1 if not, and 3 if it could not find out.`,
		Example: `  kubequirks repro pvc-replace > repro.sh
  kubequirks repro pvc-replace --format markdown
  kubequirks repro my-trap.yaml --k8s 1.34 --out out`,
		Args:              oneScenario,
		ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := reproduce(args[0], version)
			switch {
			case err != nil:
				return err
			case out != "":
				return a.saveRepro(out, written)
			case format == "markdown":
				return a.print(written.Markdown)
			}
			return a.print(written.Script)
		},
	}
	choiceFlag(cmd, &format, "format", "what to print", "bash", "markdown")
	cmd.Flags().StringVar(&out, "out", "", "write repro.sh and repro.md into this `folder`")
	cmd.Flags().StringVar(&version, "k8s", "", "expect the answers of this `version` on any cluster (default those of the cluster's own)")
	cmd.MarkFlagsMutuallyExclusive("format", "out")
	return cmd
}

func reproduce(arg, version string) (repro.Repro, error) {
	s, err := selectOne(arg)
	if err != nil {
		return repro.Repro{}, err
	}
	if version != "" {
		r, err := release.ParseRange(version)
		if err != nil || r.From.Minor != r.To.Minor {
			return repro.Repro{}, fmt.Errorf("--k8s takes one version here, such as 1.34 or 1.34.3, and not %q", version)
		}
		if s, err = repro.Pin(s, r); err != nil {
			return repro.Repro{}, err
		}
	}
	written, err := repro.Write(s)
	return written, cannotRun(err)
}

func (a *app) saveRepro(dir string, written repro.Repro) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	err := errors.Join(
		renameio.WriteFile(filepath.Join(dir, "repro.sh"), []byte(written.Script), 0o755),
		renameio.WriteFile(filepath.Join(dir, "repro.md"), []byte(written.Markdown), 0o644),
	)
	if err == nil {
		a.log.Linef("wrote repro.sh and repro.md in %s", dir)
	}
	return cannotRun(err)
}
