package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubequirks/kubequirks/scenario"
)

// Diff is what changes from one set of results to another, or from one server to another.
type Diff struct {
	FormatVersion int          `json:"formatVersion"`
	Comparisons   []Comparison `json:"comparisons"`
	// OnlyFrom and OnlyTo name the columns that have no counterpart.
	OnlyFrom []string `json:"onlyFrom,omitempty"`
	OnlyTo   []string `json:"onlyTo,omitempty"`
}

// Comparison is the steps of one server beside those of another.
type Comparison struct {
	From Column `json:"from"`
	To   Column `json:"to"`
	// Same counts the steps that both answered alike.
	Same int `json:"same"`
	// Changed holds the steps whose answer differs, or that deviate on one side alone.
	Changed []StepDiff `json:"changed"`
	// NotCompared holds the steps that lack an answer on a side, unless they apply to neither.
	NotCompared []StepDiff `json:"notCompared"`
}

// StepDiff is one step on both sides. A side is nil if its results do not have the step.
type StepDiff struct {
	Scenario string `json:"scenario"`
	Title    string `json:"title,omitempty"`
	Step     string `json:"step"`
	Why      string `json:"why,omitempty"`
	Fix      string `json:"fix,omitempty"`
	From     *Cell  `json:"from"`
	To       *Cell  `json:"to"`
}

// CompareRuns compares each column of from with its counterpart in to: the same release or else the
// same minor, on the same provider. Results that have one column each are compared whatever they ran.
func CompareRuns(from, to *Results) (*Diff, error) {
	counterpart := pairColumns(from.Columns, to.Columns)
	diff := &Diff{FormatVersion: FormatVersion}
	for i, column := range from.Columns {
		if counterpart[i] < 0 {
			diff.OnlyFrom = append(diff.OnlyFrom, column.Name())
		} else {
			diff.Comparisons = append(diff.Comparisons, compareColumns(from, i, to, counterpart[i]))
		}
	}
	for i, column := range to.Columns {
		if !slices.Contains(counterpart, i) {
			diff.OnlyTo = append(diff.OnlyTo, column.Name())
		}
	}
	if len(diff.Comparisons) == 0 {
		return nil, fmt.Errorf("the results share no version (%s against %s); choose two with --from and --to", from.choices(), to.choices())
	}
	return diff, nil
}

// CompareServers compares one column of from with one of to, which may be the same results.
// Each is named as [PROVIDER:]VERSION, such as 1.30 or kind:1.34.11; by default the oldest and the newest.
func CompareServers(from *Results, fromServer string, to *Results, toServer string) (*Diff, error) {
	i, fromErr := from.findColumn(fromServer, -1)
	j, toErr := to.findColumn(toServer, +1)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	if from == to && i == j {
		return nil, fmt.Errorf("that compares %s with itself; name a second results file, or two of: %s", from.Columns[i].Name(), from.choices())
	}
	return &Diff{FormatVersion: FormatVersion, Comparisons: []Comparison{compareColumns(from, i, to, j)}}, nil
}

// findColumn prefers the first provider that has the version, and then the newest patch.
// Without a name it gives that provider's oldest release if direction is -1, and its newest if it is +1.
func (r *Results) findColumn(name string, direction int) (int, error) {
	var choice columnChoice
	if name != "" {
		choices, err := parseChoices(name)
		if err != nil || len(choices) != 1 {
			return 0, fmt.Errorf("%q does not name one server; choose from %s", name, r.choices())
		}
		choice, direction = choices[0], +1
	}
	found := -1
	for i, column := range r.Columns {
		if choice.matches(column) && (found < 0 || column.Provider == r.Columns[found].Provider && column.Version.Compare(r.Columns[found].Version) == direction) {
			found = i
		}
	}
	if found < 0 {
		return 0, fmt.Errorf("the results have no server %s; they have: %s", name, cmp.Or(r.choices(), "none"))
	}
	return found, nil
}

// pairColumns gives, for each column of from, the index of one in to, or -1.
func pairColumns(from, to []Column) []int {
	counterpart := slices.Repeat([]int{-1}, len(from))
	for _, alike := range []func(a, b Column) bool{
		func(a, b Column) bool { return a.Provider == b.Provider && a.Version == b.Version },
		func(a, b Column) bool { return a.Provider == b.Provider && a.Version.Minor == b.Version.Minor },
		func(_, _ Column) bool { return len(from) == 1 && len(to) == 1 },
	} {
		for i := range from {
			for j := range to {
				if counterpart[i] < 0 && !slices.Contains(counterpart, j) && alike(from[i], to[j]) {
					counterpart[i] = j
				}
			}
		}
	}
	return counterpart
}

func compareColumns(from *Results, i int, to *Results, j int) Comparison {
	c := Comparison{From: from.Columns[i], To: to.Columns[j], Changed: []StepDiff{}, NotCompared: []StepDiff{}}
	for _, step := range alignSteps(from, i, to, j) {
		switch {
		case step.each(func(cell *Cell) bool { return cell == nil || cell.Verdict == scenario.NotApplicable }):
		case !step.each(func(cell *Cell) bool { return cell != nil && cell.Answered() }):
			c.NotCompared = append(c.NotCompared, step)
		case step.From.SameAnswer(*step.To) && (step.From.Verdict == scenario.Deviates) == (step.To.Verdict == scenario.Deviates):
			c.Same++
		default:
			c.Changed = append(c.Changed, step)
		}
	}
	return c
}

// alignSteps matches steps by name, so that a baseline outlasts additions to the catalogue.
func alignSteps(from *Results, i int, to *Results, j int) []StepDiff {
	var steps []StepDiff
	waiting := map[[2]string][]int{} // by scenario and step: those of to that are not matched yet
	to.eachStep(j, func(step StepDiff, cell *Cell) {
		key := [2]string{step.Scenario, step.Step}
		step.To, waiting[key] = cell, append(waiting[key], len(steps))
		steps = append(steps, step)
	})
	from.eachStep(i, func(step StepDiff, cell *Cell) {
		key := [2]string{step.Scenario, step.Step}
		if step.From = cell; len(waiting[key]) == 0 {
			steps = append(steps, step)
			return
		}
		steps[waiting[key][0]].From, waiting[key] = cell, waiting[key][1:]
	})
	return steps
}

func (r *Results) eachStep(column int, visit func(StepDiff, *Cell)) {
	for _, s := range r.Scenarios {
		for _, row := range s.NamedRows() {
			visit(StepDiff{Scenario: s.Name, Title: s.Title, Step: row.Name, Why: s.Why, Fix: s.Fix}, &row.Cells[column])
		}
	}
}

func (s StepDiff) each(holds func(*Cell) bool) bool { return holds(s.From) && holds(s.To) }

func (s StepDiff) has(verdict scenario.Verdict) bool {
	return s.From != nil && s.From.Verdict == verdict || s.To != nil && s.To.Verdict == verdict
}

// ExitCode is 3 if an error kept a step from being compared or nothing was compared, else 1 for a change, else 0.
// With strict, a step that was skipped or is gone gives 1 too, and so does a column that is gone.
func (d *Diff) ExitCode(strict bool) int {
	code := 0
	if strict && len(d.OnlyFrom) > 0 {
		code = 1
	}
	for _, c := range d.Comparisons {
		if c.Same+len(c.Changed) == 0 {
			return 3
		}
		if len(c.Changed) > 0 {
			code = 1
		}
		for _, step := range c.NotCompared {
			if step.has(scenario.Error) {
				return 3
			}
			if strict && (step.To == nil || step.has(scenario.Skipped)) {
				code = 1
			}
		}
	}
	return code
}
