// Package run replays scenarios on servers and fills in the matrix. It is the one engine behind
// the commands and the Ginkgo suite.
package run

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// Plan is what to run, and where.
type Plan struct {
	Harness   *harness.Harness
	Versions  []release.Version
	Scenarios []*scenario.Scenario
	Probes    []Probe

	Parallel   int  // servers at a time; zero is one more than there are cores
	Repeat     int  // replays of each scenario, which must all agree; zero is one
	FailFast   bool // the first deviation or error skips the rest
	Disruptive bool // run on a shared cluster what could disturb it

	// Keep, if set, is handed each cluster that would be stopped, and must stop it.
	Keep func(*harness.Cluster)
	Log  *progress.Printer // may be nil
}

// Probe fills rows of the matrix by a search of its own, in place of replaying a file.
type Probe struct {
	// Scenario has its rows, without cells.
	Scenario reports.Scenario
	// Run gives one cell for each row. The cluster is never Shared.
	Run func(ctx context.Context, cluster *harness.Cluster) ([]reports.Cell, error)
}

var errFailFast = errors.New("an earlier scenario failed, and --fail-fast is on")

type runner struct {
	Plan
	results *reports.Results
	// ids are the same on every version, so that the requests of a row are too.
	ids  []string
	stop context.CancelCauseFunc
	keep sync.Mutex
}

// Run always gives results: what could not be found out, also because ctx ended, is an error cell.
// Its Scenarios are the plan's, in order, and then the probes. Each has a row for every step.
func Run(ctx context.Context, plan Plan) *reports.Results {
	if plan.Log == nil {
		plan.Log = progress.New(nil)
	}
	r := &runner{Plan: plan, results: emptyResults(plan)}
	for range plan.Scenarios {
		r.ids = append(r.ids, scenario.NewID())
	}
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)

	var columns errgroup.Group
	columns.SetLimit(plan.servers())
	for i, v := range plan.Versions {
		columns.Go(func() error {
			(&column{runner: r, index: i, version: v, info: &r.results.Columns[i]}).run(ctx)
			return nil
		})
	}
	_ = columns.Wait()
	return r.results
}

func (p Plan) servers() int {
	switch {
	case p.Parallel > 0:
		return p.Parallel
	case p.Harness.Provider() == harness.Kind: // a whole node each
		return max(1, runtime.GOMAXPROCS(0)/4)
	}
	return runtime.GOMAXPROCS(0) + 1 // a booting server also sleeps
}
