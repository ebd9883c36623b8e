package matrix

import (
	"slices"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// A real server that drops CEL rules is judged by what is false of it.
func TestWrongExpectationsDeviate(t *testing.T) {
	cluster := testbed.Start(t, testbed.BeforeCEL, harness.Options{})
	checker, err := batch.Install(t.Context(), cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	subject := poison.SubjectOf(decode.Duration)
	subject.Guards[2].Leaks = []poison.Leak{{Kind: poison.Days}} // the popular pattern, which leaks overflow instead
	rows := rowsOf(subject)
	cells, err := (&search{checker: checker, subject: subject, version: poison.FirstCEL}).cells(t.Context(), rows, reports.Fuzz{})
	if err != nil {
		t.Fatal(err)
	}
	var deviations []string
	for i, cell := range cells {
		if cell.Verdict != scenario.AsExpected {
			deviations = append(deviations, rows[i].name()+" = "+cell.Label)
		}
	}
	want := []string{"the popular pattern: days and weeks = kept out", `any other kind of poison = "2562048h"`, `our CEL rule: any poison = ""`}
	if !slices.Equal(deviations, want) {
		t.Errorf("got %q\nwant %q", deviations, want)
	}
}
