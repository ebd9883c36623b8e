package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/group"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// column runs everything on one version. It writes only its own cells.
type column struct {
	*runner
	index   int
	version release.Version
	info    *reports.Column
	done    atomic.Int64
}

func (c *column) run(ctx context.Context) {
	started := time.Now()
	defer c.Log.Done(c.version.String())
	var applicable []int
	for i, s := range c.Scenarios {
		if s.Kubernetes.Contains(c.version) {
			applicable = append(applicable, i)
		} else {
			c.done.Add(1)
			c.fill(i, scenario.NotApplicable, "written for "+s.Kubernetes.String())
		}
	}
	for i := range c.Probes {
		applicable = append(applicable, len(c.Scenarios)+i)
	}
	// Gates are set at boot, so each set of them needs a server of its own.
	for _, jobs := range group.By(applicable, func(job int) string { return fmt.Sprint(c.needs(job).FeatureGates) }) {
		c.onOneServer(ctx, jobs)
	}
	if ctx.Err() == nil && c.info.Error == "" {
		c.Log.Linef("%s: done in %s", c.version, time.Since(started).Round(100*time.Millisecond))
	} else if ctx.Err() == nil {
		c.Log.Linef("%s: %s", c.version, firstLine(c.info.Error))
	}
}

// needs gives a job's scenario. Jobs count the scenarios and then the probes, which need nothing.
func (c *column) needs(job int) *scenario.Scenario {
	if job < len(c.Scenarios) {
		return c.Scenarios[job]
	}
	return &scenario.Scenario{}
}

func (c *column) onOneServer(ctx context.Context, jobs []int) {
	if ctx.Err() != nil {
		c.abandon(ctx, jobs, nil)
		return
	}
	c.Log.Status(c.version.String(), "starting")
	cluster, err := c.Harness.Start(ctx, c.version, c.needs(jobs[0]).FeatureGates)
	if err != nil {
		c.abandon(ctx, jobs, err)
		return
	}
	c.info.GitVersion, c.info.Etcd, c.info.Source = cluster.GitVersion, cluster.Etcd, cluster.Source
	(&session{column: c, cluster: cluster}).run(ctx, jobs)
	if c.Keep == nil || ctx.Err() != nil {
		c.lost(cluster.Stop())
		return
	}
	c.keep.Lock()
	defer c.keep.Unlock()
	c.Keep(cluster)
}

// abandon gives the jobs the cells of work that never started, because ctx ended or else for the given cause.
func (c *column) abandon(ctx context.Context, jobs []int, cause error) {
	cause = cmp.Or(context.Cause(ctx), cause)
	verdict := scenario.Skipped
	if !errors.Is(cause, harness.ErrUnmet) && !errors.Is(cause, errFailFast) {
		verdict = scenario.Error
		c.lost(cause)
	}
	for _, job := range jobs {
		c.fill(job, verdict, firstLine(cause.Error()))
	}
}

// lost records what went wrong with a server.
func (c *column) lost(err error) {
	if err == nil || errors.Is(err, errFailFast) {
		return
	}
	if !strings.Contains(c.info.Error, err.Error()) {
		c.info.Error = strings.TrimPrefix(c.info.Error+"\n"+err.Error(), "\n")
	}
	c.failed()
}

func (c *column) failed() {
	if c.FailFast {
		c.stop(errFailFast)
	}
}

// fill gives one verdict to each step of a job that applies to this version.
func (c *column) fill(job int, verdict scenario.Verdict, reason string) {
	s := c.needs(job)
	for i, row := range c.results.Scenarios[job].Rows {
		row.Cells[c.index] = reports.Cell{Verdict: verdict, Reason: reason}
		if i < len(s.Steps) && !s.Steps[i].Kubernetes.Contains(c.version) {
			row.Cells[c.index] = reports.Cell{Verdict: scenario.NotApplicable, Reason: "written for " + s.Steps[i].Kubernetes.String()}
		}
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
