package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/scenario"
)

// problem is something that a reader must be told of, once for all the columns that share it.
type problem struct {
	verdict scenario.Verdict
	subject string // the scenario and the step
	details []detail
	columns []string
	rerun   string
}

type detail struct {
	label, text string
}

func (p problem) headline() string {
	verdict := p.verdict
	if verdict == scenario.AsExpected {
		verdict = "note"
	}
	return fmt.Sprintf("%s on %s: %s", verdict, strings.Join(p.columns, ", "), p.subject)
}

// problems leaves out the errors that only repeat their column's.
func (r *Results) problems() []problem {
	var all []problem
	index := map[string]int{}
	for _, s := range r.Scenarios {
		for _, row := range s.NamedRows() {
			for i, cell := range row.Cells {
				p, ok := describeProblem(s, row, cell)
				column := r.Columns[i]
				if !ok || cell.Verdict == scenario.Error && column.Error != "" && strings.HasPrefix(column.Error, cell.Reason) {
					continue
				}
				key := fmt.Sprint(p.verdict, p.subject, p.details)
				at, seen := index[key]
				if !seen {
					if at, index[key] = len(all), len(all); cell.Verdict == scenario.Deviates || cell.Verdict == scenario.Error {
						p.rerun = s.Rerun(column)
					}
					all = append(all, p)
				}
				if !slices.Contains(all[at].columns, column.Name()) {
					all[at].columns = append(all[at].columns, column.Name())
				}
			}
		}
	}
	return joinSkips(all)
}

func describeProblem(s Scenario, row Row, cell Cell) (problem, bool) {
	p := problem{verdict: cell.Verdict, subject: s.Name + ": " + row.Name, details: cell.details()}
	switch cell.Verdict {
	case scenario.Skipped:
		p.subject = s.Name
	case scenario.Error:
		p.subject = strings.TrimSuffix(s.Name+" ("+s.File+")", " ()")
	case scenario.Unrecorded:
		p.details = []detail{{"at", Finding{File: s.File, Line: row.Line}.Place()}, {"observed", cell.Answer}}
	}
	return p, cell.Verdict != scenario.NotApplicable && len(p.details) > 0
}

// joinSkips lists the scenarios that were skipped for one reason together, and first.
func joinSkips(all []problem) []problem {
	var skips, others []problem
	for _, p := range all {
		same := slices.IndexFunc(skips, func(other problem) bool {
			return slices.Equal(p.details, other.details) && slices.Equal(p.columns, other.columns)
		})
		switch {
		case p.verdict != scenario.Skipped:
			others = append(others, p)
		case same < 0:
			skips = append(skips, p)
		default:
			skips[same].subject += ", " + p.subject
		}
	}
	return append(skips, others...)
}

func (c Cell) details() []detail {
	details := []detail{{"reason", c.Reason}, {"known", c.Known}}
	for _, f := range c.Findings {
		at := f.What
		if f.File != "" {
			at = f.Place() + ": " + f.What
		}
		details = append(details, detail{"at", at}, detail{"expected", f.Expected}, detail{"observed", f.Observed}, detail{"why", f.Why}, detail{"fix", f.Fix})
	}
	return slices.DeleteFunc(details, func(d detail) bool { return d.text == "" })
}

// note is what the matrix says under a row about one of its cells, if anything.
func (r Row) note(column int) string {
	cell := r.Cells[column]
	undecodable := ""
	if cell.Answered() && cell.Observation != nil && cell.Observation.DecodeError != "" && (column == 0 || r.ChangesAt(column)) {
		undecodable = "does not decode: " + cell.Observation.DecodeError
	}
	if r.starred(column) {
		return cmp.Or(undecodable, cell.Answer)
	}
	return undecodable
}
