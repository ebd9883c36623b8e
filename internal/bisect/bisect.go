// Package bisect finds the first release on which a scenario's answers change.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// maxFailures is how many releases may give no answer before the search gives up.
const maxFailures = 5

// Result is the outcome of a search.
type Result struct {
	Scenario string `json:"scenario"`
	// Changed says that Before and After are the two sides of a boundary. Otherwise they are the ends, which agree.
	Changed bool            `json:"changed"`
	Before  release.Version `json:"before"`
	After   release.Version `json:"after"`
	// Steps has the steps that differ between the two or, if none does, all that were compared.
	Steps []Step `json:"steps"`
	// Between names the releases from Before to After that could not be asked.
	Between []string `json:"between,omitempty"`
	// Third lists the releases that answered like neither end.
	Third []release.Version `json:"thirdBehaviour,omitempty"`
	// Uncompared names the steps that are not written for both ends.
	Uncompared []string  `json:"uncompared,omitempty"`
	Failures   []Failure `json:"failures,omitempty"`
	// Booted lists the releases in the order in which they were tried.
	Booted []release.Version `json:"booted"`

	oldest, newest release.Version
}

// Step is one step's answers on both sides.
type Step struct {
	Name   string `json:"name"`
	Before Answer `json:"before"`
	After  Answer `json:"after"`
}

// Answer is what one release said. Only Behaviour and Answer are compared.
type Answer struct {
	Behaviour scenario.Behaviour `json:"behaviour"`
	Answer    string             `json:"answer"`
	Message   string             `json:"message,omitempty"`
	Warnings  []string           `json:"warnings,omitempty"`
}

// Failure is a release that gave no answer.
type Failure struct {
	Version release.Version `json:"version"`
	Reason  string          `json:"reason"`
}

// Run searches the plan's Versions, which are sorted, with its one scenario.
func Run(ctx context.Context, plan run.Plan) (*Result, error) {
	return find(plan.Scenarios[0], plan.Versions, func(v release.Version) ([]reports.Cell, error) {
		one := plan
		one.Versions = []release.Version{v}
		var cells []reports.Cell
		for _, row := range run.Run(ctx, one).Scenarios[0].Rows {
			cells = append(cells, row.Cells[0])
		}
		return cells, context.Cause(ctx)
	})
}

// search holds the releases that are still usable, and the answers of those that were asked.
type search struct {
	Result
	scenario *scenario.Scenario
	ask      func(release.Version) ([]reports.Cell, error)
	usable   []release.Version
	answers  map[release.Version][]reports.Cell
	compared []int // steps
}

func find(file *scenario.Scenario, versions []release.Version, ask func(release.Version) ([]reports.Cell, error)) (*Result, error) {
	s := &search{scenario: file, ask: ask, usable: slices.Clone(versions), answers: map[release.Version][]reports.Cell{}}
	if err := s.askEnds(); err != nil {
		return nil, err
	}
	s.Scenario, s.Before, s.After, s.Changed = file.Name, s.oldest, s.newest, !s.agree(s.oldest, s.newest)
	for s.Changed {
		v, more := s.next()
		if !more {
			break
		}
		switch answered, err := s.try(v); {
		case err != nil:
			return nil, err
		case !answered:
		case s.agree(v, s.oldest):
			s.Before = v
		case s.agree(v, s.newest):
			s.After = v
		default:
			s.After, s.Third = v, release.Sorted(append(s.Third, v))
		}
	}
	for _, i := range s.compared {
		if before, after := s.answers[s.Before][i], s.answers[s.After][i]; !s.Changed || !before.SameAnswer(after) {
			s.Steps = append(s.Steps, Step{file.Steps[i].Name, answerOf(before), answerOf(after)})
		}
	}
	if s.Changed {
		s.Between = between(s.Before, s.After)
	}
	return &s.Result, nil
}

// askEnds moves inwards past releases that give no answer.
func (s *search) askEnds() error {
	for s.answers[s.oldest] == nil || s.answers[s.newest] == nil {
		if len(s.usable) < 2 {
			return s.givenUp("fewer than two releases gave an answer")
		}
		s.oldest, s.newest = s.usable[0], s.usable[len(s.usable)-1]
		end := s.oldest
		if s.answers[end] != nil {
			end = s.newest
		}
		if _, err := s.try(end); err != nil {
			return err
		}
	}
	for i, step := range s.scenario.Steps {
		switch {
		case step.Name == "":
		case s.answers[s.oldest][i].Answered() && s.answers[s.newest][i].Answered():
			s.compared = append(s.compared, i)
		default:
			s.Uncompared = append(s.Uncompared, step.Name)
		}
	}
	if len(s.compared) == 0 {
		return fmt.Errorf("no named step applies to both %s and %s, so nothing can be compared; narrow --k8s", s.oldest, s.newest)
	}
	return nil
}

// next halves the minors, and then the patches of the minor that changed.
// Most changes come with a minor's first release, so that goes before its other patches.
func (s *search) next() (release.Version, bool) {
	inside := slices.DeleteFunc(slices.Clone(s.usable), func(v release.Version) bool { return v.Compare(s.Before) <= 0 || v.Compare(s.After) >= 0 })
	minors := slices.DeleteFunc(release.NewestPatches(inside), release.Minor(s.After.Minor).Contains)
	switch {
	case len(inside) == 0:
		return release.Version{}, false
	case len(minors) > 0:
		return minors[len(minors)/2], true
	case s.Before.Minor != s.After.Minor:
		return inside[0], true
	}
	return inside[len(inside)/2], true
}

// try asks a release, and drops it from the search if some step is left without an answer.
func (s *search) try(v release.Version) (answered bool, err error) {
	cells, err := s.ask(v)
	if s.Booted = append(s.Booted, v); err != nil {
		return false, err
	}
	failed := slices.IndexFunc(cells, func(c reports.Cell) bool { return c.Verdict == scenario.Error || c.Verdict == scenario.Skipped })
	if failed < 0 {
		s.answers[v] = cells
		return true, nil
	}
	s.Failures = append(s.Failures, Failure{v, cells[failed].Reason})
	s.usable = slices.DeleteFunc(s.usable, func(other release.Version) bool { return other == v })
	if len(s.Failures) == maxFailures {
		return false, s.givenUp(fmt.Sprintf("%d releases gave no answer; mend the scenario, or narrow --k8s", maxFailures))
	}
	return false, nil
}

func (s *search) givenUp(why string) error {
	for _, failure := range s.Failures {
		why += "\n" + failure.text()
	}
	return errors.New(why)
}

func (s *search) agree(a, b release.Version) bool {
	return !slices.ContainsFunc(s.compared, func(i int) bool { return !s.answers[a][i].SameAnswer(s.answers[b][i]) })
}

func answerOf(cell reports.Cell) Answer {
	return Answer{cell.Behaviour, cell.Answer, cell.Observation.Message, cell.Observation.Warnings}
}

// between names the releases that certainly exist between two. How many patches a's minor had, we cannot know.
func between(a, b release.Version) []string {
	var names []string
	span := func(first, last string) {
		if first != last {
			first += " to " + last
		}
		names = append(names, first)
	}
	if a.Minor+1 < b.Minor {
		span(release.Version{Minor: a.Minor + 1}.MinorString(), release.Version{Minor: b.Minor - 1}.MinorString())
	}
	first := release.Version{Minor: b.Minor}
	if a.Minor == b.Minor {
		first.Patch = a.Patch + 1
	}
	if first.Patch < b.Patch {
		span(first.String(), release.Version{Minor: b.Minor, Patch: b.Patch - 1}.String())
	}
	return names
}
