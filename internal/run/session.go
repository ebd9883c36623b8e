package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/group"
	"github.com/kubequirks/kubequirks/internal/guest"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// Scenarios at a time. Much of their time is spent waiting, so our own servers get many.
const (
	ownWidth    = 32
	sharedWidth = 8
)

// session runs jobs on one cluster.
type session struct {
	*column
	cluster *harness.Cluster
	visit   *guest.Visit
	lose    context.CancelCauseFunc
}

// run gives every job its cells.
func (s *session) run(ctx context.Context, jobs []int) {
	ctx, stopWatching := s.cluster.Watch(ctx)
	defer stopWatching()
	ctx, s.lose = context.WithCancelCause(ctx)
	defer s.lose(nil)
	var err error
	if s.visit, err = guest.Begin(ctx, s.cluster, s.Disruptive || !s.cluster.Shared); err != nil {
		s.abandon(ctx, jobs, err)
		return
	}
	// A scenario gets no controller that it did not ask for, so those that ask for none go first.
	slices.SortStableFunc(jobs, func(a, b int) int { return len(s.controllers(a)) - len(s.controllers(b)) })
	for _, phase := range group.By(jobs, func(job int) string { return strings.Join(s.controllers(job), ",") }) {
		s.withControllers(ctx, phase)
	}
	s.lost(context.Cause(ctx))
	if s.cluster.Shared {
		s.Log.Status(s.version.String(), "cleaning up")
		s.lost(s.visit.End(ctx))
	}
}

func (s *session) controllers(job int) []string {
	if s.cluster.Live {
		return nil
	}
	return slices.Sorted(slices.Values(s.needs(job).Controllers))
}

func (s *session) withControllers(ctx context.Context, jobs []int) {
	stop, err := s.cluster.StartControllers(ctx, s.controllers(jobs[0])...)
	if err != nil {
		s.abandon(ctx, jobs, err)
		return
	}
	defer stop()
	var together errgroup.Group
	together.SetLimit(s.width())
	var alone []int
	// Those that spend their time waiting go first, so that the others fill it.
	slices.SortStableFunc(jobs, func(a, b int) int { return cmp.Compare(waiting(s.needs(b)), waiting(s.needs(a))) })
	for _, job := range jobs {
		if s.needs(job).Exclusive {
			alone = append(alone, job)
		} else {
			together.Go(func() error { s.job(ctx, job); return nil })
		}
	}
	_ = together.Wait()
	for _, job := range alone {
		s.job(ctx, job)
	}
}

// waiting guesses how long a scenario is idle.
func waiting(s *scenario.Scenario) (idle time.Duration) {
	for _, step := range s.Steps {
		if idle += step.Pause; step.NoSettle {
			idle += 2 * time.Second // the server's hold on a new CRD
		}
	}
	return idle
}

func (s *session) width() int {
	switch {
	case s.visit.Borrowed() != "":
		return 1
	case s.cluster.Shared:
		return sharedWidth
	}
	return ownWidth
}

func (s *session) job(ctx context.Context, job int) {
	defer func() {
		s.Log.Status(s.version.String(), fmt.Sprintf("%d of %d", s.done.Add(1), len(s.results.Scenarios)))
	}()
	if verdict, reason := s.obstacle(ctx, job); verdict != "" {
		s.fill(job, verdict, reason)
		return
	}
	cells := s.attempt(ctx, job, 0)
	for round := 1; round < s.Repeat && !failing(cells); round++ {
		cells = reconcile(cells, s.attempt(ctx, job, round), round)
	}
	for i, row := range s.results.Scenarios[job].Rows {
		row.Cells[s.index] = cells[i]
	}
	if failing(cells) && ctx.Err() == nil {
		s.cluster.MarkFailed()
		s.failed()
	}
}

// obstacle gives the verdict on a job that will not be started.
func (s *session) obstacle(ctx context.Context, job int) (scenario.Verdict, string) {
	switch needs := s.needs(job); {
	case ctx.Err() != nil:
		cell := unfinished(context.Cause(ctx))
		return cell.Verdict, cell.Reason
	case needs.BareOnly && s.cluster.Live:
		return scenario.NotApplicable, "only for a server without controllers"
	case !s.cluster.Shared:
		return "", ""
	case job >= len(s.Scenarios):
		return scenario.Skipped, "generated values are only sent to servers that kubequirks starts"
	}
	footprint, err := s.visit.Footprint(ctx, s.Scenarios[job], s.ids[job])
	reason := ""
	if err == nil {
		reason, err = s.visit.Obstacle(ctx, footprint, s.ids[job])
	}
	switch {
	case err != nil:
		return scenario.Error, err.Error()
	case reason != "":
		return scenario.Skipped, reason
	}
	return "", ""
}

func (s *session) attempt(ctx context.Context, job, round int) []reports.Cell {
	var cells []reports.Cell
	if job < len(s.Scenarios) {
		cells = s.replay(ctx, job, round)
	} else {
		var err error
		probe := s.Probes[job-len(s.Scenarios)]
		if cells, err = probe.Run(ctx, s.cluster); err != nil {
			cells = slices.Repeat([]reports.Cell{unfinished(err)}, len(probe.Scenario.Rows))
		}
	}
	// A dying server gives wrong answers, and even a 500 that was expected. None of that is behaviour.
	if slices.ContainsFunc(cells, suspect) {
		if err := s.cluster.Check(ctx); err != nil {
			s.lose(err)
			for i, cell := range cells {
				if suspect(cell) {
					cells[i] = unfinished(err)
				}
			}
		}
	}
	return cells
}

func (s *session) replay(ctx context.Context, job, round int) []reports.Cell {
	file := s.Scenarios[job]
	target := scenario.Target{Config: s.cluster.Config, Version: s.version, Live: s.cluster.Live, Disposable: !s.cluster.Shared}
	if round == 0 {
		target.ID = s.ids[job]
	}
	replay := scenario.Replay
	if s.cluster.Shared || file.Exclusive {
		replay = s.visit.Replay
	}
	return cellsOf(file, s.version, replay(ctx, file, target))
}

func suspect(cell reports.Cell) bool {
	return cell.Verdict == scenario.Deviates || cell.Verdict == scenario.Error ||
		cell.Observation != nil && cell.Observation.Code >= http.StatusInternalServerError
}

func unfinished(cause error) reports.Cell {
	if errors.Is(cause, errFailFast) {
		return reports.Cell{Verdict: scenario.Skipped, Reason: cause.Error()}
	}
	return reports.Cell{Verdict: scenario.Error, Reason: firstLine(cause.Error())}
}
