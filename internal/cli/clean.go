package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/scratch"
)

type cleanFlags struct {
	servers   serverFlags
	olderThan time.Duration
	dryRun    bool
}

func (a *app) cleanCommand() *cobra.Command {
	var f cleanFlags
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what a killed run left",
		Long: `Remove what a killed run left: with --kubeconfig, its objects on that cluster;
without, its kind clusters and temporary files on this machine.`,
		Example: `  kubequirks clean
  kubequirks clean --kubeconfig cluster.yaml --older-than 1h`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.servers.options.Kubeconfig != "" || f.servers.options.Context != "" {
				return a.cleanCluster(cmd.Context(), f)
			}
			if !f.dryRun {
				scratch.Sweep(os.TempDir())
			}
			return a.cleanKind(cmd.Context(), f.dryRun)
		},
	}
	f.servers.addKubeconfig(cmd)
	f.servers.addProvider(cmd)
	cmd.Flags().DurationVar(&f.olderThan, "older-than", 0, "with --kubeconfig, spare younger objects, which a run may still be using")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only print what would be removed")
	return cmd
}

func (a *app) cleanCluster(ctx context.Context, f cleanFlags) error {
	h, versions, err := a.servers(ctx, f.servers)
	if err != nil {
		return err
	}
	cluster, err := visit(ctx, h, versions[0], false)
	if err != nil {
		return cannotRun(err)
	}
	leftovers, err := cluster.FindLeftovers(ctx, f.olderThan)
	if err != nil {
		return cannotRun(err)
	}
	paths := leftovers.Paths()
	if len(paths) == 0 {
		a.log.Linef("nothing was left")
		return nil
	}
	if err := a.print(plain.Lines(strings.Join(paths, "\n")) + "\n"); err != nil || f.dryRun {
		return err
	}
	a.log.Linef("removing %s", plain.Count(len(paths), "object"))
	return cannotRun(leftovers.Remove(ctx))
}
