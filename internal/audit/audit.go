// Package audit finds the values that a CRD admits and its controller cannot decode.
//
// For each field it infers a Go type, reaches the field with a minimal object that a real server accepts,
// hunts for poison there, and proves a guard against what it found. Stored looks at a cluster's objects instead.
package audit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/release"
)

// targetsAtOnce overlaps the waits for CRDs to be served.
const targetsAtOnce = 4

// Plan is what to audit, and where.
type Plan struct {
	Targets  []*Target
	Versions []release.Version // from old to new
	// Start boots a server that the audit may fill with CRDs. The audit stops it.
	Start func(context.Context, release.Version) (*harness.Cluster, error)
	Log   *progress.Printer
}

// trial is what one server said about one target.
type trial struct {
	err      error      // why nothing could be tested
	outcomes []*outcome // one for each of the target's suspects
}

// Run always gives a report: what could not be found out is listed as untested.
func Run(ctx context.Context, plan Plan) *Report {
	trials := make([][]trial, len(plan.Targets))
	for i := range trials {
		trials[i] = make([]trial, len(plan.Versions))
	}
	var servers errgroup.Group
	servers.SetLimit(runtime.GOMAXPROCS(0))
	for column, v := range plan.Versions {
		servers.Go(func() error {
			defer plan.Log.Done(v.String())
			err := plan.onServer(ctx, v, func(target int, t trial) { trials[target][column] = t })
			for _, row := range trials {
				if row[column].err == nil && row[column].outcomes == nil {
					row[column].err = err
				}
			}
			return nil
		})
	}
	_ = servers.Wait()
	report := newReport(plan.Versions)
	for i, target := range plan.Targets {
		report.add(target, trials[i])
	}
	report.sort()
	return report
}

func (p Plan) onServer(ctx context.Context, v release.Version, record func(target int, t trial)) (err error) {
	if !slices.ContainsFunc(p.Targets, func(t *Target) bool { return len(t.suspects) > 0 }) {
		return nil
	}
	p.Log.Status(v.String(), "starting")
	cluster, err := p.Start(ctx, v)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	ctx, stopWatching := cluster.Watch(ctx)
	defer stopWatching()
	api, err := client.New(cluster.Config)
	if err != nil {
		return err
	}
	s := &server{api: api, rules: p.Versions[0].Compare(poison.FirstCEL) >= 0, alone: len(p.Versions) == 1}
	var targets errgroup.Group
	var done atomic.Int64
	targets.SetLimit(targetsAtOnce)
	for i, target := range p.Targets {
		targets.Go(func() error {
			if len(target.suspects) > 0 {
				record(i, s.audit(ctx, target))
			}
			p.Log.Status(v.String(), fmt.Sprintf("%d of %d", done.Add(1), len(p.Targets)))
			return nil
		})
	}
	return targets.Wait()
}

func (s *server) audit(ctx context.Context, target *Target) trial {
	outcomes, err := s.search(ctx, target)
	if err == nil {
		err = s.prove(ctx, target, outcomes)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return trial{err: context.Cause(ctx)}
	case err != nil:
		return trial{err: err}
	}
	return trial{outcomes: outcomes}
}

func (s *server) search(ctx context.Context, target *Target) ([]*outcome, error) {
	crd, err := s.install(ctx, target, target.schema)
	if err != nil {
		return nil, err
	}
	defer crd.remove(ctx)
	outcomes := make([]*outcome, len(target.suspects))
	for i, suspect := range target.suspects {
		if outcomes[i], err = crd.hunt(ctx, suspect, nil); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}
