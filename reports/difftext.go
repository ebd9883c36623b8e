package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// WriteDiff writes a diff for a terminal of 80 columns.
func WriteDiff(w io.Writer, d *Diff, colour bool) error {
	t := &terminal{colour: colour}
	for _, c := range d.Comparisons {
		t.changes(c)
		t.notCompared(c)
	}
	if len(d.OnlyFrom) > 0 {
		t.wrap("", "", "Only in the first results: "+strings.Join(d.OnlyFrom, ", "))
	}
	if len(d.OnlyTo) > 0 {
		t.wrap("", "", "Only in the second results: "+strings.Join(d.OnlyTo, ", "))
	}
	for _, c := range d.Comparisons {
		t.wrap(bold, "", c.summary())
	}
	_, err := io.WriteString(w, t.out.String())
	return err
}

func (c Comparison) heading() string {
	if c.From.Name() == c.To.Name() {
		return c.To.Name()
	}
	return c.From.Name() + " to " + c.To.Name()
}

func (c Comparison) summary() string {
	summary := fmt.Sprintf("%s: %s changed, %d the same", c.heading(), plain.Count(len(c.Changed), "step"), c.Same)
	if len(c.NotCompared) > 0 {
		summary += fmt.Sprintf(", %d not compared", len(c.NotCompared))
	}
	return summary
}

// sides names the two sides, by their servers where those differ.
func (c Comparison) sides() (from, to string) {
	if c.From.Name() == c.To.Name() {
		return "before", "after"
	}
	return c.From.Name(), c.To.Name()
}

func (t *terminal) changes(c Comparison) {
	from, to := c.sides()
	width := max(len(from), len(to))
	for i, step := range c.Changed {
		if i == 0 || c.Changed[i-1].Scenario != step.Scenario {
			t.wrap(bold, "", step.Scenario+" ("+c.heading()+")")
			t.labelled("", step.Title)
		}
		t.wrap("", "  * ", step.Step)
		t.side(fmt.Sprintf("    - %-*s  ", width, from), step.From)
		t.side(fmt.Sprintf("    + %-*s  ", width, to), step.To)
		if i == len(c.Changed)-1 || c.Changed[i+1].Scenario != step.Scenario {
			t.labelled("why  ", step.Why)
			t.labelled("fix  ", step.Fix)
			t.out.WriteString("\n")
		}
	}
}

func (t *terminal) labelled(label, text string) {
	if text != "" {
		t.wrap("", "  "+label, text)
	}
}

func (t *terminal) side(prefix string, cell *Cell) {
	text := plain.Clip(cmp.Or(cell.Answer, cell.Label), 600)
	if !strings.HasPrefix(text, string(cell.Behaviour)) {
		text = string(cell.Behaviour) + ": " + text
	}
	if cell.Verdict == scenario.Deviates {
		text += " (deviates)"
	}
	t.wrap(styleOf(*cell), prefix, text)
	if o := cell.Observation; o != nil {
		for _, said := range append([]string{o.Message, o.DecodeError}, o.Warnings...) {
			if said != "" {
				t.wrap(dim, strings.Repeat(" ", len(prefix)), plain.Clip(said, 240))
			}
		}
	}
}

// notCompared lists the scenarios once for each cause.
func (t *terminal) notCompared(c Comparison) {
	from, to := c.sides()
	var causes []string
	scenarios := map[string][]string{}
	for _, step := range c.NotCompared {
		cause := strings.Trim(unanswered(from, step.From)+"; "+unanswered(to, step.To), "; ")
		if scenarios[cause] == nil {
			causes = append(causes, cause)
		}
		scenarios[cause] = slices.Compact(append(scenarios[cause], step.Scenario))
	}
	for _, cause := range causes {
		t.wrap(dim, "", fmt.Sprintf("Not compared (%s)", cause))
		t.wrap(dim, "  ", "steps of "+strings.Join(scenarios[cause], ", "))
		t.out.WriteString("\n")
	}
}

func unanswered(side string, cell *Cell) string {
	switch {
	case cell == nil:
		return side + ": not in the results"
	case cell.Answered():
		return ""
	case cell.Verdict == scenario.NotApplicable || cell.Reason == "":
		return side + ": " + string(cell.Verdict)
	}
	return fmt.Sprintf("%s: %s, %s", side, cell.Verdict, plain.Clip(cell.Reason, 240))
}
