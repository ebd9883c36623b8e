package batch_test

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/release"
)

var k8s = flag.String("k8s", testbed.Oldest+","+testbed.Recent, "the `versions` to check batches on")

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestOnRealServers(t *testing.T) {
	harness.Each(t, *k8s, func(t *testing.T, cluster *harness.Cluster) {
		checker := must(batch.Install(t.Context(), cluster.Config))(t)
		t.Run("a batch agrees with single requests", func(t *testing.T) { agreesWithSingles(t, checker) })
		t.Run("edits of valid durations find the poison", func(t *testing.T) { findsPoison(t, checker, cluster.Version) })
		t.Run("a leak that is not known is a shrunk surprise", func(t *testing.T) { reportsSurprises(t, checker, cluster.Version) })
	})
}

func agreesWithSingles(t *testing.T, checker *batch.Checker) {
	var trials []batch.Trial
	for _, subject := range poison.Subjects() {
		// The first spoils a whole request, and the second looks like the place of another value's error.
		values := append(subject.Corpus(), `1e999`, `"\"\": Checked value must be of type integer in spec.duration0.0"`)
		for i := range subject.Guards {
			for _, value := range values {
				trials = append(trials, batch.Trial{Guard: &subject.Guards[i], Value: value})
			}
		}
	}
	var singly []batch.Verdict
	for _, trial := range trials {
		verdict, _, err := checker.One(t.Context(), trial)
		singly = append(singly, must(verdict, err)(t))
	}
	if !slices.Contains(singly, batch.Verdict{}) || !slices.Contains(singly, batch.Verdict{Admitted: true, Stored: "1000"}) {
		t.Fatal("want refusals, and 1e3 to come back as 1000")
	}

	for name, edit := range map[string]func([]metav1.StatusCause) []metav1.StatusCause{
		"as they are":  func(causes []metav1.StatusCause) []metav1.StatusCause { return causes },
		"capped at 10": func(causes []metav1.StatusCause) []metav1.StatusCause { return causes[:min(len(causes), 10)] },
		"with no index": func(causes []metav1.StatusCause) []metav1.StatusCause {
			return slices.Repeat([]metav1.StatusCause{{Field: "spec.duration0"}}, len(causes))
		},
	} {
		n := len(trials)
		if name == "with no index" {
			n = 250 // halving is slow
		}
		verdicts := must(checker.Through(func(response *client.Response) {
			if !response.OK() {
				status := response.Status()
				status.Details.Causes = edit(status.Details.Causes)
				response.Body = must(json.Marshal(status))(t)
			}
		}).Check(t.Context(), trials[:n]))(t)
		for i, verdict := range verdicts {
			if verdict != singly[i] {
				t.Errorf("causes %s: %s behind %q is %+v in a batch, and %+v alone", name, trials[i].Value, trials[i].Guard.Name, verdict, singly[i])
			}
		}
	}
}

func findsPoison(t *testing.T, checker *batch.Checker, v release.Version) {
	values := poison.Generate(poison.Valid(decode.Duration), 1000, 1)
	outcomes := must(checker.Survey(t.Context(), poison.SubjectOf(decode.Duration).Guards, values))(t)
	for _, kind := range []poison.Kind{poison.Days, poison.UpperCase, poison.Junk, poison.Overflow} {
		if !slices.ContainsFunc(outcomes, func(o batch.Outcome) bool { return o.Kind == kind && o.Guard.Schema.Format == "duration" }) {
			t.Errorf("nothing of the kind %q got past the format", kind)
		}
	}
	for _, surprise := range must(checker.Surprises(t.Context(), outcomes, v))(t) {
		t.Error(surprise)
	}
}

func reportsSurprises(t *testing.T, checker *batch.Checker, v release.Version) {
	guards := poison.SubjectOf(decode.Duration).Guards
	format := guards[slices.IndexFunc(guards, func(g poison.Guard) bool { return g.Schema.Format != "" })]
	format.Leaks = nil
	outcomes := must(checker.Survey(t.Context(), []poison.Guard{format}, []poison.Value{`"1h"`, `"12h777d30m"`, `"3w"`}))(t)
	surprises := must(checker.Surprises(t.Context(), outcomes, v))(t)
	if len(surprises) != 1 || !strings.Contains(surprises[0], `admits days and weeks: "7d", shrunk from "12h777d30m"`) {
		t.Errorf("surprises: %q", surprises)
	}
}

// BenchmarkBatch sends the same values, behind format: duration, one by one and in batches.
func BenchmarkBatch(b *testing.B) {
	checker := must(batch.Install(b.Context(), testbed.Start(b, testbed.Recent, harness.Options{}).Config))(b)
	subject := poison.SubjectOf(decode.Duration)
	var trials []batch.Trial
	for _, value := range poison.Generate(subject.Corpus(), 1000, 1) {
		trials = append(trials, batch.Trial{Guard: &subject.Guards[1], Value: value})
	}
	var singly, batched time.Duration
	refused := 0
	for b.Loop() {
		// They take turns, so that both meet the same load.
		for some := range slices.Chunk(trials, 250) {
			started := time.Now()
			verdicts := must(checker.Check(b.Context(), some))(b)
			batched += time.Since(started)
			started = time.Now()
			for i, trial := range some {
				if verdict, _, err := checker.One(b.Context(), trial); must(verdict, err)(b) != verdicts[i] {
					b.Fatalf("the verdicts on %s differ", trial.Value)
				} else if !verdict.Admitted {
					refused++
				}
			}
			singly += time.Since(started)
		}
	}
	values := float64(b.N * len(trials))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(refused)/values, "%refused")
	b.ReportMetric(values/singly.Seconds(), "single-values/s")
	b.ReportMetric(values/batched.Seconds(), "batched-values/s")
	b.ReportMetric(singly.Seconds()/batched.Seconds(), "times-faster")
}
