package audit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// The requests that may be spent on reaching one field, and on getting one value past its siblings' rules.
const (
	reachBudget   = 200
	siblingBudget = 20
)

// reencoding is the kind of a hit that is no poison: the server admits it, and refuses what Go makes of it.
const reencoding poison.Kind = "re-encoding"

// outcome is what one server said about one field.
type outcome struct {
	untested string // why the field was not reached
	hits     []hit  // at most one of each kind, the likeliest first
	// proofs has, for each guard that the field could be reached behind, what still got through.
	proofs map[string][]hit
}

type hit struct {
	kind    poison.Kind
	rank    poison.Rank
	witness poison.Value
	err     error
	draft   draft
}

// hunt reaches a field with a good value, and then tries bad ones in its place.
// again holds hits that are sent even if the schema plainly refuses them.
func (in *installed) hunt(ctx context.Context, s suspect, again []hit) (*outcome, error) {
	s.field = in.root.find(s.field)
	good := samples(s.field, s.Type, nil)
	if len(good) == 0 {
		return &outcome{untested: fmt.Sprintf("found no %s that its schema admits", s.Type)}, nil
	}
	reached, err := in.submit(ctx, set(s.field, good[0]))
	if err == nil && reached.stored == nil {
		reached, err = in.repair(ctx, reached, s.field, "", reachBudget)
	}
	if err != nil {
		return nil, err
	}
	if reached.stored == nil {
		return &outcome{untested: "no object with this field was admitted: " + explain(reached.causes)}, nil
	}
	if _, kept := builtAt(s.field).Lookup(reached.stored); !kept {
		return &outcome{untested: "the server drops this field"}, nil
	}
	h := &hunter{installed: in, suspect: s, base: reached.draft}
	for _, v := range h.candidates(again) {
		if err := h.try(ctx, v); err != nil {
			return nil, err
		}
	}
	if s.Type == decode.Duration {
		err = h.reencode(ctx, good)
	}
	slices.SortStableFunc(h.hits, func(a, b hit) int { return int(a.rank - b.rank) })
	return &outcome{hits: h.hits}, err
}

// hunter tries values in one field of an object that is known to be good.
type hunter struct {
	*installed
	suspect suspect
	base    draft
	hits    []hit
}

// candidates is the corpus's poison, and what the field's own schema suggests.
func (h *hunter) candidates(again []hit) []poison.Value {
	s := h.suspect
	values := poison.SubjectOf(s.Type).Corpus()
	if pattern := patternOf(s.schema); pattern != "" {
		values = append(values, asValues(matching(pattern, 48, 24))...)
	}
	if s.Type == decode.Duration { // a pattern may bound the digits and not the repetitions
		values = append(values, poison.Of(strings.Repeat("99999h", 26)), poison.Of(strings.Repeat("9999h", 257)))
	}
	if good, err := strconv.ParseInt(string(h.base[s.String()]), 10, 64); err == nil {
		values = append(values, poison.Value(fmt.Sprintf("%d.0000000001", good)))
	}
	fits := fitter(s.schema)
	values = slices.DeleteFunc(values, func(v poison.Value) bool { return v.Decode(s.Type) == nil || !fits(v) })
	for _, earlier := range again {
		if earlier.kind != reencoding && !slices.Contains(values, earlier.witness) {
			values = append(values, earlier.witness)
		}
	}
	return values
}

func (h *hunter) found(kind poison.Kind) bool {
	return slices.ContainsFunc(h.hits, func(earlier hit) bool { return earlier.kind == kind })
}

func (h *hunter) put(ctx context.Context, v poison.Value) (attempt, error) {
	return h.submit(ctx, h.base.with(set(h.suspect.field, v)))
}

func (h *hunter) try(ctx context.Context, v poison.Value) error {
	s := h.suspect
	kind := poison.Classify(s.Type, v)
	if h.found(kind) {
		return nil
	}
	a, err := h.put(ctx, v)
	if err == nil && a.stored == nil && kind.Rank() < poison.Oddity && h.blamesOnlyParents(a) {
		a, err = h.repair(ctx, a, s.field, v, siblingBudget)
	}
	if err != nil || a.stored == nil {
		return err
	}
	stored, _ := builtAt(s.field).Lookup(a.stored)
	if kind = poison.Classify(s.Type, poison.Of(stored)); kind != "" && !h.found(kind) {
		h.hits = append(h.hits, hit{kind, kind.Rank(), v, poison.Of(stored).Decode(s.Type), a.draft})
	}
	return nil
}

// blamesOnlyParents reports whether other values in the rest of the object might get the value in.
func (h *hunter) blamesOnlyParents(a attempt) bool {
	for _, cause := range a.causes {
		if h.locate(cause.Field).String() == h.suspect.String() {
			return false
		}
	}
	return true
}

// reencode looks for an admitted duration that a controller could not write back.
func (h *hunter) reencode(ctx context.Context, good []poison.Value) error {
	if s := h.suspect.schema; s.Pattern == "" && s.MaxLength == nil && len(s.XValidations) == 0 && len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0 {
		return nil
	}
	good = slices.Clone(good)
	slices.SortStableFunc(good, func(a, b poison.Value) int { return int(reencodingRank(a) - reencodingRank(b)) })
	for _, v := range good {
		again, ok := v.Reencoded()
		if !ok || again == v {
			continue
		}
		written, err := h.put(ctx, again)
		if err != nil {
			return err
		}
		if written.stored != nil {
			continue
		}
		typed, err := h.put(ctx, v)
		if typed.stored != nil {
			refusal := fmt.Errorf("a Go client writes it back as %s, which the server refuses", again)
			h.hits = append(h.hits, hit{reencoding, reencodingRank(v), v, refusal, typed.draft})
		}
		if err != nil || typed.stored != nil {
			return err
		}
	}
	return nil
}

// reencodingRank puts whole seconds beside overflow: people type them, but they jam only their own object.
func reencodingRank(v poison.Value) poison.Rank {
	if d, _ := time.ParseDuration(v.Text()); d%time.Second == 0 {
		return poison.TooLarge
	}
	return poison.Oddity
}
