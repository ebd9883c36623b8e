package reports

import (
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// Objects is the Subject of the results of `kubequirks try`.
const Objects = "objects"

const objectLegend = "ok: accepted (201 created); warn: with a warning; drops: but a field is lost; no decode: but a controller " +
	"cannot read it; deny: refused; none: not served; order: too early in the files; new only: the old object is refused. " +
	"! fails the run; * same word as on its left, but another answer."

func (r *Results) legend() string {
	if r.Subject == Objects {
		return objectLegend
	}
	return legend
}

func (r *Results) rowNoun() string {
	if r.Subject == Objects {
		return "object"
	}
	return "step"
}

func (r *Results) objectSummary() string {
	objects, warned := 0, 0
	for _, s := range r.Scenarios {
		objects += len(s.Rows)
		for _, row := range s.Rows {
			for _, cell := range row.Cells {
				if cell.Verdict == scenario.AsExpected && len(cell.Findings) > 0 {
					warned++
				}
			}
		}
	}
	tally := strings.NewReplacer("as expected", "passed", "deviations", "failed", "deviation", "failed").Replace(r.Tally().String())
	if warned > 0 {
		tally = strings.Replace(tally, "passed", "passed ("+plain.Count(warned, "warning")+")", 1)
	}
	return plain.Count(objects, "object") + " on " + plain.Count(len(r.Columns), "server") + ": " + tally
}
