package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/scenario"
)

// legend explains the words of Cell.text.
const legend = "ok: accepted; warn: with a warning; alter: but changed; deny: refused; none: not served. " +
	"! deviates; ? unrecorded; * same word as on its left, but another answer."

// text is a cell in about ten characters.
func (c Cell) text() string {
	if !c.Answered() {
		return cmp.Or(map[scenario.Verdict]string{scenario.NotApplicable: "n/a", scenario.Skipped: "skipped"}[c.Verdict], "ERROR")
	}
	text := c.Label
	if text == "" {
		text = c.word()
		if c.Observation != nil {
			text += fmt.Sprintf(" %d", c.Observation.Code)
		}
	}
	return map[scenario.Verdict]string{scenario.Deviates: "!", scenario.Unrecorded: "?"}[c.Verdict] + text
}

func (c Cell) word() string {
	return map[scenario.Behaviour]string{
		scenario.Accepted: "ok", scenario.Warned: "warn", scenario.Changed: "alter",
		scenario.Refused: "deny", scenario.NotServed: "none",
	}[c.Behaviour]
}

func (r Row) title() string {
	if r.ProvesFix {
		return "fix: " + r.Name
	}
	return r.Name
}

// span is neighbouring columns that are shown as one.
type span struct {
	first, last int
}

// fold joins the neighbouring columns that agree in every row, unless all columns fit as they are.
func (r *Results) fold(rows []Row, fit int) []span {
	var spans []span
	for i := range r.Columns {
		agrees := i > 0 && len(r.Columns) > fit && r.Columns[i].Provider == r.Columns[i-1].Provider &&
			!slices.ContainsFunc(rows, func(row Row) bool { return row.Cells[i].text() != row.Cells[i-1].text() || row.ChangesAt(i) })
		if agrees {
			spans[len(spans)-1].last = i
		} else {
			spans = append(spans, span{i, i})
		}
	}
	return spans
}

// heading names a span by its minors, where no other column shares them.
func (r *Results) heading(s span) string {
	if s.first == s.last {
		return r.Columns[s.first].Name()
	}
	return r.shortName(s.first) + "–" + strings.TrimPrefix(r.shortName(s.last), "kind ")
}

func (r *Results) shortName(column int) string {
	c := r.Columns[column]
	for i, other := range r.Columns {
		if i != column && other.Provider == c.Provider && other.Version.Minor == c.Version.Minor {
			return c.Name()
		}
	}
	return strings.TrimSuffix(c.Name(), fmt.Sprintf(".%d", c.Version.Patch))
}

// starred reports a change of answer that the cell's text would hide.
func (r Row) starred(column int) bool {
	return r.ChangesAt(column) && r.Cells[column].text() == r.Cells[column-1].text()
}

// origin says what a column ran.
func (c Column) origin() string {
	parts := slices.DeleteFunc([]string{c.GitVersion, c.Provider, c.Source}, func(part string) bool { return part == "" })
	if c.Etcd != "" {
		parts = append(parts, "etcd "+c.Etcd)
	}
	return strings.Join(slices.Compact(parts), ", ")
}
