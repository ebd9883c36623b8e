package matrix

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// search looks for one subject's poison on one server.
type search struct {
	checker *batch.Checker
	subject poison.Subject
	version release.Version
	// witnesses has the shortest poison of each guard and kind.
	witnesses []batch.Outcome
}

func (s *search) cells(ctx context.Context, rows []row, generated reports.Fuzz) ([]reports.Cell, error) {
	corpus := s.subject.Corpus()
	for values := range slices.Chunk(slices.Concat(corpus, poison.Generate(corpus, generated.Inputs, uint64(generated.Seed))), 1000) {
		outcomes, err := s.checker.Survey(ctx, s.subject.Guards, values)
		if err != nil {
			return nil, err
		}
		for _, o := range outcomes {
			s.keep(o)
		}
	}
	slices.SortStableFunc(s.witnesses, func(a, b batch.Outcome) int { return poison.Shorter(a.Value, b.Value) })
	cells := make([]reports.Cell, len(rows))
	for i, r := range rows {
		var err error
		if cells[i], err = s.cell(ctx, r); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (s *search) keep(o batch.Outcome) {
	switch i := slices.IndexFunc(s.witnesses, func(w batch.Outcome) bool { return w.Guard == o.Guard && w.Kind == o.Kind }); {
	case o.Kind == "":
	case i < 0:
		s.witnesses = append(s.witnesses, o)
	case poison.Shorter(o.Value, s.witnesses[i].Value) < 0:
		s.witnesses[i] = o
	}
}

func (s *search) cell(ctx context.Context, r row) (reports.Cell, error) {
	found := slices.DeleteFunc(slices.Clone(s.witnesses), func(o batch.Outcome) bool { return !r.covers(o) })
	if i := slices.IndexFunc(found, func(o batch.Outcome) bool { return !o.Guard.Admits(o.Kind, s.version) }); i >= 0 {
		return s.surprise(ctx, found[i])
	}
	if len(found) > 0 {
		return s.witnessed(ctx, found[0].Trial)
	}
	cell := reports.Cell{Verdict: scenario.AsExpected, Behaviour: scenario.Refused, Answer: "no poison", Label: "kept out"}
	if r.guard != nil && slices.ContainsFunc(r.guard.Leaks, func(leak poison.Leak) bool {
		return (r.kind == "" || r.kind == leak.Kind) && leak.On.Contains(s.version) && (leak.Kind != poison.Empty || !poison.MayRefuseEmpty(s.version))
	}) {
		cell.Verdict = scenario.Deviates
		cell.Findings = []reports.Finding{{What: r.name(), Expected: "a value that is admitted and does not decode", Observed: "none"}}
	}
	return cell, nil
}

// surprise is the cell of poison that was not known to get through.
func (s *search) surprise(ctx context.Context, o batch.Outcome) (reports.Cell, error) {
	shortest, err := s.checker.Shrink(ctx, o, func(other batch.Outcome) bool { return other.Kind == o.Kind })
	if err != nil {
		return reports.Cell{}, err
	}
	cell, err := s.witnessed(ctx, batch.Trial{Guard: o.Guard, Value: shortest})
	cell.Verdict = scenario.Deviates
	cell.Findings = []reports.Finding{{
		What: fmt.Sprintf("%s: %s", o.Guard.Name, o.Kind), Expected: "refused", Observed: fmt.Sprintf("%s is admitted and does not decode", shortest),
	}}
	return cell, err
}

// witnessed sends the witness again on its own, which is the cell's evidence.
func (s *search) witnessed(ctx context.Context, trial batch.Trial) (reports.Cell, error) {
	verdict, response, err := s.checker.One(ctx, trial)
	if err != nil {
		return reports.Cell{}, err
	}
	if !verdict.Admitted || verdict.Stored.Decode(trial.Guard.Type) == nil {
		return reports.Cell{}, fmt.Errorf("%s got past %q in a batch, and not on its own", trial.Value, trial.Guard.Name)
	}
	request := response.Request
	return reports.Cell{
		Verdict: scenario.AsExpected, Behaviour: scenario.Accepted, Answer: string(trial.Value), Label: label(trial),
		Observation: &scenario.Observation{
			Request: scenario.Sent{Method: request.Method, Path: request.Path, ContentType: request.ContentType, Body: string(request.Body)},
			Code:    response.Code, Body: string(response.Body), Behaviour: scenario.Accepted, Decodes: new(false),
		},
	}, nil
}

// label fits a witness into a cell. A longer one is cut down to where it first differs from a good value.
func label(trial batch.Trial) string {
	const width, lead = 10, 3
	text := string(trial.Value)
	if utf8.RuneCountInString(text) <= width {
		return plain.Line(text)
	}
	runes, good := []rune(trial.Value.Text()), []rune(poison.Valid(trial.Guard.Type)[0].Text())
	same := 0
	for same < min(len(runes), len(good)) && runes[same] == good[same] {
		same++
	}
	if len(runes) <= width || same <= lead {
		return plain.Clip(string(runes), width)
	}
	return plain.Clip("…"+string(runes[min(same-lead, len(runes)-width+1):]), width)
}
