// Package try sends a user's manifests to fresh servers, after the release that they replace,
// and finds what would go wrong.
package try

import (
	"context"
	"errors"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// The ways to send a release: as kubectl apply, kubectl apply --server-side and kubectl replace do.
const (
	ViaApply      = "apply"
	ViaServerSide = "server-side"
	ViaReplace    = "replace"
)

// Plan is what to try.
type Plan struct {
	New, Old  manifest.Set // Old is empty for a first install
	Via       string
	Namespace string // for objects that name none
	Strict    bool   // a warning fails its cell

	Catalogue []*scenario.Scenario // explains the findings; it needs no steps
	Log       *progress.Printer    // may be nil
}

// trial is a plan made ready to send. Servers share it, so nothing in it is ever changed.
type trial struct {
	Plan
	old, new   []item
	successors map[identity]item // the new release
	secrets    *secrets
}

func newTrial(plan Plan) *trial {
	if plan.Log == nil {
		plan.Log = progress.New(nil)
	}
	t := &trial{Plan: plan, old: itemsOf(plan.Old, plan.Namespace), new: itemsOf(plan.New, plan.Namespace)}
	t.secrets = secretsOf(plan.Old, plan.New)
	dropConversionWebhooks(t.old, t.new)
	t.successors = map[identity]item{}
	for _, it := range t.new {
		t.successors[it.identity()] = it
	}
	return t
}

// Run tries the plan on a fresh server of each version, which must run no controllers. The results have a group
// of rows for each file of the new release, and a row for each object. What could not be found out is an error cell.
func Run(ctx context.Context, h *harness.Harness, versions []release.Version, plan Plan) *reports.Results {
	t := newTrial(plan)
	probe := run.Probe{Scenario: reports.Scenario{Rows: t.rows()}, Run: t.cells}
	results := run.Run(ctx, run.Plan{Harness: h, Versions: versions, Probes: []run.Probe{probe}, Log: t.Log})
	results.Subject, results.Catalogue, results.Notes = reports.Objects, "", t.notes()
	results.Scenarios = t.byFile(results.Scenarios[0].Rows)
	return results
}

// cells gives a cell for each object of the new release.
func (t *trial) cells(ctx context.Context, cluster *harness.Cluster) ([]reports.Cell, error) {
	outcomes, err := t.on(ctx, cluster)
	if err != nil {
		return nil, errors.New(t.secrets.hide(err.Error()))
	}
	cells := make([]reports.Cell, len(outcomes))
	for i, o := range outcomes {
		cells[i] = t.cell(t.new[i], o)
	}
	return cells, nil
}
