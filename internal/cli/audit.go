package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/audit"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/release"
)

type auditFlags struct {
	servers        serverFlags
	format, failOn string
	as             []string
	stored, strict bool
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Find values that your CRDs admit and your controller cannot decode",
		Long: `Install CRDs on real API servers, and search each field for a value that is stored
and that its Go type cannot decode. One such object stops a whole controller.
A PATH is a file, a folder, or - for standard input.

Rank 1 is what a person would type, rank 2 overflow, and rank 3 oddities.

With --stored, only read an existing cluster, and name the objects that are poison
already. PATHs then choose among its CRDs.`,
		Example: `  kubequirks audit config/crd/bases
  kubequirks audit crds.yaml --k8s 1.24,1.34 --as spec.grace=Duration
  kubequirks audit --stored --kubeconfig cluster.yaml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.check(paths, cmd.Flags().Changed("fail-on")); err != nil {
				return err
			}
			return a.audit(cmd.Context(), f, paths)
		},
	}
	f.servers.add(cmd)
	f.servers.addKubeconfig(cmd)
	formatFlag(cmd, &f.format)
	choiceFlag(cmd, &f.failOn, "fail-on", "exit 1 for findings up to this rank", "2", "1", "3", "never")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.as, "as", nil, "settle a Go type, as `field=type`: spec.grace=Duration, or spec.grace=string to leave the field alone")
	flags.BoolVar(&f.stored, "stored", false, "with --kubeconfig, read the stored objects instead")
	flags.BoolVar(&f.strict, "strict", false, "exit 1 for untested fields too")
	return cmd
}

func (f auditFlags) check(paths []string, failOnGiven bool) error {
	switch existing := f.servers.options.Kubeconfig != ""; {
	case f.stored && !existing:
		return errors.New("--stored reads an existing cluster; name one with --kubeconfig")
	case existing && !f.stored:
		return errors.New("audit installs CRDs only on servers that it starts; to read this cluster's objects, add --stored")
	case f.stored && failOnGiven:
		return errors.New("--fail-on is not for --stored: a stored value stops its controller whatever its rank")
	case !f.stored && len(paths) == 0:
		return errors.New("name the CRDs' files or folders, or - for standard input")
	}
	return nil
}

func (a *app) audit(ctx context.Context, f auditFlags, paths []string) error {
	types, err := audit.ParseTypes(f.as)
	if err != nil {
		return err
	}
	var targets []*audit.Target
	if len(paths) > 0 {
		set, err := manifest.Read(paths, a.In)
		if err != nil {
			return err
		}
		for _, note := range set.Notes {
			a.log.Linef("%s", note)
		}
		if targets, err = audit.Load(set.Objects, types); err != nil {
			return err
		}
	}
	h, versions, err := a.servers(ctx, f.servers)
	if err != nil {
		return err
	}
	start := func(ctx context.Context, v release.Version) (*harness.Cluster, error) { return h.Start(ctx, v, nil) }
	if f.stored {
		cluster, err := start(ctx, versions[0])
		if err != nil {
			return cannotRun(err)
		}
		return a.auditStored(ctx, f, cluster, audit.Scan{Only: targets, Types: types, Log: a.log})
	}

	report := audit.Run(ctx, audit.Plan{Targets: targets, Versions: versions, Start: start, Log: a.log})
	if ctx.Err() != nil {
		return cannotRun(context.Cause(ctx))
	}
	failOn := poison.Rank(slices.Index([]string{"never", "1", "2", "3"}, f.failOn))
	return a.concludeAudit(f, report, report.Text(max(failOn, poison.TooLarge)), report.Incomplete(), report.Fails(failOn) || f.strict && len(report.Untested) > 0)
}

func (a *app) auditStored(ctx context.Context, f auditFlags, cluster *harness.Cluster, scan audit.Scan) (err error) {
	if scan.API, err = client.New(cluster.Config); err != nil {
		return cannotRun(err)
	}
	scan.Kubectl = []string{"--kubeconfig", f.servers.options.Kubeconfig}
	if name := f.servers.options.Context; name != "" {
		scan.Kubectl = append(scan.Kubectl, "--context", name)
	}
	report, err := audit.Stored(ctx, scan)
	if errors.Is(err, audit.ErrBadTypes) {
		return err
	} else if err != nil {
		return cannotRun(err)
	}
	return a.concludeAudit(f, report, report.Text(), len(report.Untested) > 0 || report.CRDs == 0, len(report.Findings) > 0)
}

func (a *app) concludeAudit(f auditFlags, report any, text string, incomplete, found bool) (err error) {
	if f.format == "json" {
		err = a.printJSON(report)
	} else {
		err = a.print(text)
	}
	switch {
	case err != nil:
		return err
	case incomplete:
		return exitWith(exitCannotRun)
	case found:
		return exitWith(exitFinding)
	}
	return nil
}
