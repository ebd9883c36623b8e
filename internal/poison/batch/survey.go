package batch

import (
	"context"
	"slices"

	"github.com/kubequirks/kubequirks/internal/poison"
)

// Outcome is how the server's verdict on a trial compares with the decoder's.
type Outcome struct {
	Trial
	Verdict
	// Kind is set if the server admitted the value and what it gave back does not decode.
	Kind poison.Kind
}

// Survey puts each value in front of each guard. The outcomes go guard by guard.
func (c *Checker) Survey(ctx context.Context, guards []poison.Guard, values []poison.Value) ([]Outcome, error) {
	var trials []Trial
	for i := range guards {
		for _, value := range values {
			trials = append(trials, Trial{&guards[i], value})
		}
	}
	verdicts, err := c.Check(ctx, trials)
	outcomes := make([]Outcome, len(verdicts))
	for i, verdict := range verdicts {
		outcomes[i] = Outcome{Trial: trials[i], Verdict: verdict}
		if verdict.Admitted {
			outcomes[i].Kind = poison.Classify(trials[i].Guard.Type, verdict.Stored)
		}
	}
	return outcomes, err
}

// Shrink gives the shortest value that it can cut from the outcome's, and of which same still holds.
func (c *Checker) Shrink(ctx context.Context, o Outcome, same func(Outcome) bool) (poison.Value, error) {
	return poison.Shrink(o.Value, func(shorter []poison.Value) (int, error) {
		outcomes, err := c.Survey(ctx, []poison.Guard{*o.Guard}, shorter)
		return slices.IndexFunc(outcomes, same), err
	})
}
