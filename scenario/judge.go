package scenario

import (
	"fmt"

	"github.com/kubequirks/kubequirks/release"
)

// Verdict is how what happened compares with the scenario.
type Verdict string

// The verdicts. Only AsExpected is a pass.
const (
	AsExpected    Verdict = "as expected"
	Deviates      Verdict = "deviates"
	NotApplicable Verdict = "not applicable" // outside the scenario's versions
	Unrecorded    Verdict = "unrecorded"     // no expectation covers this version
	Skipped       Verdict = "skipped"        // a need was not met, so nothing was sent
	Error         Verdict = "error"          // we could not find out
)

// Judgement is the verdict on one step.
type Judgement struct {
	Verdict    Verdict
	Reason     string // why there is no pass or deviation
	Mismatches []Mismatch
}

// Mismatch is one check that failed.
type Mismatch struct {
	Line     int
	What     string // the key, with its path if it has one
	Expected string
	Observed string
}

func (m Mismatch) String() string {
	return fmt.Sprintf("%s: expected %s, observed %s", m.What, m.Expected, m.Observed)
}

// Judge compares a recording with the scenario, step by step. It is a pure function.
func Judge(s *Scenario, v release.Version, recording Recording) []Judgement {
	judgements := make([]Judgement, len(s.Steps))
	for i, step := range s.Steps {
		switch observation := recording.Observations[i]; {
		case !s.AppliesTo(step, v):
			judgements[i] = Judgement{Verdict: NotApplicable, Reason: "outside the versions that it is written for"}
		case observation != nil:
			judgements[i] = step.Judge(v, observation)
		case step.Verb == Pause:
			judgements[i] = Judgement{Verdict: AsExpected}
		case recording.Err == nil:
			judgements[i] = Judgement{Verdict: Error, Reason: "nothing was recorded"}
		default:
			judgements[i] = Judgement{Verdict: Error, Reason: recording.Err.Error()}
		}
	}
	return judgements
}

// Judge compares one observation with the step. For set-up, a deviation is an error.
func (s Step) Judge(v release.Version, o *Observation) Judgement {
	expectation, recorded := s.ExpectationFor(v)
	var mismatches []Mismatch
	if recorded {
		mismatches = expectation.Check(o)
	}
	if s.Until != nil && len(mismatches) == 0 {
		mismatches = s.Until.Check(o)
	}
	switch {
	case len(mismatches) > 0 && s.Name == "":
		return Judgement{Verdict: Error, Reason: fmt.Sprintf("set-up failed on line %d: %s", mismatches[0].Line, mismatches[0])}
	case len(mismatches) > 0:
		return Judgement{Verdict: Deviates, Mismatches: mismatches}
	case !recorded:
		return Judgement{Verdict: Unrecorded, Reason: fmt.Sprintf("no expectation covers %s", v)}
	}
	return Judgement{Verdict: AsExpected}
}
