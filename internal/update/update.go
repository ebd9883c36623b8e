// Package update writes what servers did into a scenario's expectations.
//
// Each answer gets an expectation (amend.go), those are folded into ranges (fold.go), and the
// blocks that differ are spliced into the file (splice.go). The result is loaded and checked first.
package update

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// Revision is a scenario with the answers of a run written into it.
type Revision struct {
	// Steps counts the steps whose expectations changed.
	Steps int
	// Notes say what needs its author's eye.
	Notes []string

	before, after *scenario.Scenario
	rows          []reports.Row
	recorded      [][]sample // by step
}

// Revise works out the new file from the scenario's rows of a run, and changes nothing yet.
// available tells whether a release that ran is the newest of its minor, and so speaks for it.
func Revise(s *scenario.Scenario, columns []reports.Column, rows []reports.Row, available []release.Version) (*Revision, error) {
	r := &Revision{before: s, after: s, rows: rows, recorded: make([][]sample, len(s.Steps))}
	wanted := make([][]scenario.Expectation, len(s.Steps))
	for i, step := range s.Steps {
		if wanted[i] = step.Expect; step.Name == "" {
			continue
		}
		applies := func(v release.Version) bool { return s.AppliesTo(step, v) }
		var notes []string
		wanted[i], r.recorded[i], notes = reviseStep(step, samplesOf(step, columns, rows[i]), applies, available)
		for _, note := range notes {
			r.Notes = append(r.Notes, fmt.Sprintf("%q %s", step.Name, note))
		}
		if !same(wanted[i], step.Expect) {
			r.Steps++
		}
	}
	if r.Steps == 0 {
		return r, nil
	}
	source, err := splice(s, wanted)
	if err == nil {
		r.after, err = scenario.Parse(s.File, source)
	}
	if err == nil {
		err = r.verify(wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is left as it is, since the edit would not read back as meant (%w); write its steps and expect keys in plain block style", s.File, err)
	}
	return r, nil
}

// Source is the new file.
func (r *Revision) Source() []byte { return r.after.Source }

// samplesOf leaves out what no expectation could put right: errors, skips, flaky answers and a wait that ran out.
func samplesOf(step scenario.Step, columns []reports.Column, row reports.Row) []sample {
	var samples []sample
	for i, cell := range row.Cells {
		flaky := slices.ContainsFunc(cell.Findings, func(f reports.Finding) bool { return strings.HasPrefix(f.What, "flaky") })
		if !cell.Answered() || flaky || cell.Verdict == scenario.Deviates && step.Until != nil && len(step.Until.Check(cell.Observation)) > 0 {
			continue
		}
		samples = append(samples, sample{version: columns[i].Version, Observation: cell.Observation, cell: &row.Cells[i], recorded: covering(step.Expect, columns[i].Version)})
	}
	return samples
}

// reviseStep gives the step's new expectations, and the samples that they describe.
func reviseStep(step scenario.Step, samples []sample, applies func(release.Version) bool, available []release.Version) ([]scenario.Expectation, []sample, []string) {
	warns := slices.ContainsFunc(samples, func(s sample) bool { return len(s.Warnings) > 0 }) ||
		slices.ContainsFunc(step.Expect, func(e scenario.Expectation) bool { return e.Warnings != nil && e.Warnings.Count > 0 })
	answers := map[release.Version]scenario.Expectation{}
	var described []sample
	var notes []string
	for _, s := range samples {
		e := s.describe(step.Expect, warns)
		if failed := s.failures(e); len(failed) > 0 {
			notes = append(notes, fmt.Sprintf("is left as it is for %s: the answer was too large to keep, so edit %s yourself", s.version, failed[0]))
			continue
		}
		answers[s.version], described = e, append(described, s)
	}
	folded := fold(step.Expect, answers, applies, available)
	for i, s := range described {
		lost := s.lostWording(answers[s.version])
		if len(lost) > 0 && !slices.ContainsFunc(folded, func(e scenario.Expectation) bool { return slices.Contains(wording(e), lost[0]) }) {
			// No release would be left to check it, and wording is never ours to write.
			folded, described, notes = reviseStep(step, slices.Delete(described, i, i+1), applies, available)
			return folded, described, append(notes, fmt.Sprintf("still checks for %q, which %s does not say; edit that yourself", lost[0], s.version))
		} else if len(lost) > 0 {
			notes = append(notes, fmt.Sprintf("no longer checks for %q on %s, which words it otherwise", lost[0], s.version))
		}
	}
	return folded, described, notes
}

func (r *Revision) verify(wanted [][]scenario.Expectation) error {
	if !reflect.DeepEqual(apartFromExpectations(*r.before), apartFromExpectations(*r.after)) {
		return errors.New("more than expectations would change")
	}
	for i, step := range r.after.Steps {
		if !same(step.Expect, wanted[i]) {
			return fmt.Errorf("the step on line %d would expect something else", r.before.Steps[i].Line)
		}
		for _, s := range r.recorded[i] {
			if e := covering(step.Expect, s.version); e == nil || len(s.failures(*e)) > 0 {
				return fmt.Errorf("the step on line %d would not hold on %s", r.before.Steps[i].Line, s.version)
			}
		}
	}
	return nil
}

func apartFromExpectations(s scenario.Scenario) []any {
	parts := []any{}
	for _, step := range s.Steps {
		if step.Until != nil {
			parts = append(parts, written(*step.Until))
		}
		step.Line, step.Expect, step.Until = 0, nil, nil
		parts = append(parts, step)
	}
	s.Name, s.Source, s.Steps = "", nil, nil
	return append(parts, s)
}

// Save replaces the file at one stroke, and then brings the rows' verdicts and lines up to date.
func (r *Revision) Save() error {
	if r.Steps == 0 {
		return nil
	}
	path, err := filepath.EvalSymlinks(r.before.File)
	if err != nil {
		return err
	}
	if now, err := os.ReadFile(path); err != nil {
		return err
	} else if !bytes.Equal(now, r.before.Source) {
		return fmt.Errorf("%s was edited during the run, so it is left as it is; run --update again", r.before.File)
	}
	if err := renameio.WriteFile(path, r.after.Source, 0o644, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	for i, row := range r.rows {
		r.rows[i].Line = r.after.Steps[i].Line
		for _, s := range r.recorded[i] {
			s.cell.Verdict, s.cell.Reason, s.cell.Findings = scenario.AsExpected, "", nil
		}
		for j := range row.Cells {
			r.renumber(&row.Cells[j])
		}
	}
	return nil
}

var lineOfStep = regexp.MustCompile(`^(set-up failed|the step) on line (\d+)`)

func (r *Revision) renumber(cell *reports.Cell) {
	for i, finding := range cell.Findings {
		cell.Findings[i].Line = r.moved(finding.Line)
	}
	if match := lineOfStep.FindStringSubmatch(cell.Reason); match != nil {
		line, _ := strconv.Atoi(match[2])
		cell.Reason = fmt.Sprintf("%s on line %d%s", match[1], r.moved(line), cell.Reason[len(match[0]):])
	}
}

// moved takes a line along with its step.
func (r *Revision) moved(line int) int {
	for i, step := range slices.Backward(r.before.Steps) {
		if step.Line <= line {
			return line + r.after.Steps[i].Line - step.Line
		}
	}
	return line
}
