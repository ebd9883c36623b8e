package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// Tally counts the cells of named rows.
type Tally struct {
	AsExpected, Deviates, Known, Unrecorded, Skipped, NotApplicable, Errors int
}

// Tally counts the cells.
func (r *Results) Tally() Tally {
	var t Tally
	for _, s := range r.Scenarios {
		for _, row := range s.NamedRows() {
			for _, cell := range row.Cells {
				*t.counter(cell)++
			}
		}
	}
	return t
}

func (t *Tally) counter(cell Cell) *int {
	switch cell.Verdict {
	case scenario.AsExpected:
		return &t.AsExpected
	case scenario.Deviates:
		if cell.Known != "" {
			return &t.Known
		}
		return &t.Deviates
	case scenario.Unrecorded:
		return &t.Unrecorded
	case scenario.Skipped:
		return &t.Skipped
	case scenario.NotApplicable:
		return &t.NotApplicable
	}
	return &t.Errors
}

func (t Tally) answered() int { return t.AsExpected + t.Deviates + t.Known + t.Unrecorded }

func (t Tally) String() string {
	parts := []string{fmt.Sprintf("%d as expected", t.AsExpected)}
	add := func(count int, text string) {
		if count > 0 {
			parts = append(parts, text)
		}
	}
	add(t.Deviates, plain.Count(t.Deviates, "deviation"))
	add(t.Known, plain.Count(t.Known, "known deviation"))
	add(t.Errors, plain.Count(t.Errors, "error"))
	add(t.Unrecorded, fmt.Sprintf("%d unrecorded", t.Unrecorded))
	add(t.Skipped, fmt.Sprintf("%d skipped", t.Skipped))
	add(t.NotApplicable, fmt.Sprintf("%d not applicable", t.NotApplicable))
	if t.answered() == 0 {
		parts = append(parts, "nothing ran")
	}
	return strings.Join(parts, ", ")
}

// ExitCode is 3 if something could not be run or nothing ran, else 1 for a deviation, else 0.
// With strict, skipped and unrecorded cells give 1 too, and so does a known deviation that is gone.
func (r *Results) ExitCode(strict bool) int {
	t := r.Tally()
	stale := r.Qualification != nil && len(r.Qualification.NoLongerDeviate) > 0
	switch {
	case t.Errors > 0, t.answered() == 0, slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Error != "" }):
		return 3
	case t.Deviates > 0, strict && (t.Skipped+t.Unrecorded > 0 || stale):
		return 1
	}
	return 0
}

// Summary is the results in one line.
func (r *Results) Summary() string {
	if r.Subject == Objects {
		return r.objectSummary()
	}
	differing := 0
	for _, s := range r.Scenarios {
		if slices.ContainsFunc(s.NamedRows(), Row.Differs) {
			differing++
		}
	}
	scope := plain.Count(len(r.Scenarios), "scenario") + " on " + plain.Count(len(r.Columns), "server")
	if len(r.Columns) > 1 {
		scope += fmt.Sprintf(" (%d with differences)", differing)
	}
	return scope + ": " + r.Tally().String()
}

// remarks are the lines that every renderer puts beside the summary.
func (r *Results) remarks() []string {
	remarks := slices.Clone(r.Notes)
	if r.Fuzz != nil && r.Fuzz.Inputs > 0 {
		remarks = append(remarks, fmt.Sprintf("Generated values: --fuzz %d --seed %d", r.Fuzz.Inputs, r.Fuzz.Seed))
	}
	return append(remarks, r.qualificationRemarks()...)
}
