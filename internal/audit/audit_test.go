package audit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/release"
)

func loadMaze(t *testing.T) []*Target {
	t.Helper()
	set, err := manifest.Read([]string{"testdata/maze.yaml"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	targets, err := Load(set.Objects, nil)
	if err != nil {
		t.Fatal(err)
	}
	return targets
}

func auditOn(t *testing.T, targets []*Target, minors ...string) *Report {
	t.Helper()
	h := testbed.Harness(t, harness.Options{})
	plan := Plan{Targets: targets, Log: progress.New(nil), Start: func(ctx context.Context, v release.Version) (*harness.Cluster, error) {
		return h.Start(ctx, v, nil)
	}}
	for _, minor := range minors {
		plan.Versions = append(plan.Versions, testbed.Version(t, minor))
	}
	return Run(t.Context(), plan)
}

// witnesses gives the findings of the first two ranks.
func witnesses(r *Report) map[string]poison.Value {
	found := map[string]poison.Value{}
	for _, f := range r.Findings {
		if f.Rank <= poison.TooLarge {
			found[f.Version+" "+f.Field] += f.Witness
		}
	}
	return found
}

func TestEveryFieldIsReachedAndEveryGuardHolds(t *testing.T) {
	t.Parallel()
	targets := loadMaze(t)
	report := auditOn(t, targets, testbed.Recent)
	want := map[string]poison.Value{
		"v1 oldTimeout": `"7d"`, "v2 status.lastDuration": `"7d"`,
		"v2 spec.peers[].peerTimeout": `"7d"`, "v2 spec.timeouts.*": `"7d"`,
		"v2 spec.step.wait.delay": `"7d"`, "v2 spec.source.poll.interval": `"7d"`,
		"v2 spec.retryIntervals[]": poison.Of(strings.Repeat("99999h", 26)),
		"v2 spec.range.low":        "2147483648", "v2 spec.range.high": "2147483648", "v2 spec.ports[].port": "2147483648",
		"v2 spec.minutesTimeout": `"60m"`,
	}
	if got := witnesses(report); !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v\n%s", got, want, report.Text(poison.TooLarge))
	}
	if len(report.Untested) != 1 || report.Untested[0].Field != "spec.sealed.timeout" || report.Incomplete() {
		t.Errorf("untested: %+v", report.Untested)
	}
	var clean []string
	for _, field := range report.Clean {
		clean = append(clean, field.Field)
	}
	if !slices.Equal(clean, []string{"spec.guardedTimeout", "spec.replicas"}) {
		t.Errorf("clean: %v", clean)
	}

	for _, f := range report.Findings {
		if f.Guard == nil || len(f.Guard.Markers) == 0 {
			t.Fatalf("%s has the guard %+v", f.Field, f.Guard)
		}
		for _, target := range targets {
			for _, s := range target.suspects {
				if target.place(s.field) == f.Place {
					edit(target.schema, s.chain(), f.Guard.apply)
				}
			}
		}
	}
	if again := auditOn(t, targets, testbed.Recent); again.Fails(poison.TooLarge) || len(again.Untested) != 1 {
		t.Errorf("behind the guards:\n%s", again.Text(poison.TooLarge))
	}
}

func TestGuardsNeedNoRuleWhenAnOldServerIsChosen(t *testing.T) {
	t.Parallel()
	report := auditOn(t, loadMaze(t), testbed.BeforeCEL, testbed.FirstCEL)
	for _, f := range report.Findings {
		if f.Rank <= poison.TooLarge && f.Field != "spec.guardedTimeout" && (f.Guard == nil || len(f.Guard.Schema.Rules) > 0 || len(f.Guard.ProvedOn) != 2) {
			t.Errorf("%s has the guard %+v", f.Field, f.Guard)
		}
	}
	i := slices.IndexFunc(report.Findings, func(f Finding) bool { return f.Field == "spec.guardedTimeout" })
	if i < 0 || !slices.Equal(report.Findings[i].Servers, report.Servers[:1]) || report.Findings[i].Guard.Schema.Pattern != poison.DurationPattern {
		t.Errorf("want the field behind a rule to be poisoned on the old server alone:\n%s", report.Text(poison.TooLarge))
	}
}

func TestALostServerLeavesEveryFieldUntested(t *testing.T) {
	report := Run(t.Context(), Plan{
		Targets: loadMaze(t), Versions: []release.Version{{Minor: 34}}, Log: progress.New(nil),
		Start: func(context.Context, release.Version) (*harness.Cluster, error) {
			return nil, errors.New("no such server")
		},
	})
	if !report.Incomplete() || len(report.Clean) > 0 || !strings.Contains(report.Text(poison.TooLarge), "no such server") {
		t.Error(report.Text(poison.TooLarge))
	}
}
