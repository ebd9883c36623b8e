package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/guest"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/release"
)

// visit connects to the existing cluster, which needs no stopping.
func visit(ctx context.Context, h *harness.Harness, v release.Version, disruptive bool) (*guest.Visit, error) {
	cluster, err := h.Start(ctx, v, nil)
	if err != nil {
		return nil, err
	}
	return guest.Begin(ctx, cluster, disruptive)
}

// dryRun prints a ClusterRole, with what would be created as comments, so that it can be applied as it is.
func (a *app) dryRun(ctx context.Context, plan run.Plan, format string) error {
	cluster, err := visit(ctx, plan.Harness, plan.Versions[0], plan.Disruptive)
	if err != nil {
		return cannotRun(err)
	}
	preview, err := cluster.Preview(ctx, plan.Scenarios)
	if err != nil {
		return cannotRun(err)
	}
	if format == "json" {
		return a.printJSON(preview)
	}
	var out strings.Builder
	for _, s := range preview.Scenarios {
		if s.Skipped != "" {
			fmt.Fprintf(&out, "# %s would be skipped: %s\n", plain.Line(s.Name), plain.Line(s.Skipped))
			continue
		}
		fmt.Fprintf(&out, "# %s would create:\n", plain.Line(s.Name))
		for _, path := range s.Creates {
			fmt.Fprintf(&out, "#   %s\n", plain.Clip(path, 200))
		}
	}
	out.WriteString("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: kubequirks}\nrules:\n")
	for _, rule := range preview.Rules {
		fmt.Fprintf(&out, "- apiGroups: %s\n  resources: %s\n  verbs: %s\n", object.JSON(rule.APIGroups), object.JSON(rule.Resources), object.JSON(rule.Verbs))
	}
	return a.print(out.String())
}
