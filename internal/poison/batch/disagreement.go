package batch

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/release"
)

// The disagreements that are no poison.
const (
	refusesValid      = "refuses a value that decodes"
	refusesReencoding = "refuses what Go itself writes"
)

// Disagreement says how the server and the decoder differ on the trial, or is empty,
// and whether that is known of its guard on release v.
func (o Outcome) Disagreement(v release.Version) (what string, known bool) {
	switch {
	case o.Kind != "":
		return "admits " + string(o.Kind), o.Guard.Admits(o.Kind, v)
	case o.Admitted || o.Value.Decode(o.Guard.Type) != nil:
		return "", true
	}
	if again, ok := o.Value.Reencoded(); ok && again == o.Value && o.Guard.Type == decode.Duration && o.Guard.Ours {
		return refusesReencoding, false
	}
	return refusesValid, !o.Guard.Lenient || o.Value == `""` && poison.MayRefuseEmpty(v)
}

// Surprises describes each disagreement that is not known on release v, once, with a shrunk value.
func (c *Checker) Surprises(ctx context.Context, outcomes []Outcome, v release.Version) ([]string, error) {
	var seen, surprises []string
	for _, o := range outcomes {
		what, known := o.Disagreement(v)
		heading := fmt.Sprintf("%s behind %q: Kubernetes %s %s", o.Guard.Type, o.Guard.Name, v, what)
		if known || slices.Contains(seen, heading) {
			continue
		}
		shortest, err := c.Shrink(ctx, o, func(other Outcome) bool {
			otherWhat, _ := other.Disagreement(v)
			return otherWhat == what
		})
		if err != nil {
			return nil, err
		}
		seen, surprises = append(seen, heading), append(surprises, fmt.Sprintf("%s: %s, shrunk from %s", heading, shortest, o.Value))
	}
	return surprises, nil
}
