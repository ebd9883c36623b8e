package audit

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/poison"
)

// admissionBudget bounds the dry runs that look for the guards that a CRD has room for. Rules have a cost limit.
const admissionBudget = 10

// proposal is a guard for one field.
type proposal struct {
	suspect suspect
	outcome *outcome
	guard   Guard
}

// prove hunts again behind each field's best guard, then behind the next best where that did not hold, and so on.
// Among several servers, each also proves guards for fields that it found clean, since another may not have.
func (s *server) prove(ctx context.Context, target *Target, outcomes []*outcome) error {
	for round := 0; ; round++ {
		var proposals []proposal
		for i, suspect := range target.suspects {
			o, guards := outcomes[i], guardsFor(suspect, s.rules)
			if round >= len(guards) || o.untested != "" || s.alone && len(o.hits) == 0 {
				continue
			}
			// Another server may estimate a rule's cost differently, so among several a guard without one is held ready.
			if !slices.ContainsFunc(guards, func(g Guard) bool { return o.proves(g, o.hits) && (s.alone || len(g.Schema.Rules) == 0) }) {
				proposals = append(proposals, proposal{suspect, o, guards[round]})
			}
		}
		if len(proposals) == 0 {
			return nil
		}
		if err := s.proveRound(ctx, target, proposals); err != nil {
			return err
		}
	}
}

// proves reports whether the guard left nothing of the first two ranks, or of the rank of the likeliest hit.
func (o *outcome) proves(g Guard, hits []hit) bool {
	worst := poison.TooLarge
	if len(hits) > 0 {
		worst = max(worst, hits[0].rank)
	}
	left, reached := o.proofs[g.key()]
	return reached && (len(left) == 0 || left[0].rank > worst)
}

func (s *server) proveRound(ctx context.Context, target *Target, proposals []proposal) error {
	proposals, err := s.admissible(ctx, target, proposals)
	if err != nil || len(proposals) == 0 {
		return err
	}
	crd, err := s.install(ctx, target, guarded(target, proposals))
	if err != nil {
		return err
	}
	defer crd.remove(ctx)
	for _, p := range proposals {
		behind, err := crd.hunt(ctx, p.suspect, p.outcome.hits)
		if err != nil {
			return err
		}
		if p.outcome.proofs == nil {
			p.outcome.proofs = map[string][]hit{}
		}
		if behind.untested == "" {
			p.outcome.proofs[p.guard.key()] = behind.hits
		}
	}
	return nil
}

// admissible gives as many of the proposals as it can find that the server accepts in one CRD.
func (s *server) admissible(ctx context.Context, target *Target, proposals []proposal) ([]proposal, error) {
	// A rule is what costs, and the more so the deeper it lies in lists. An oddity's can wait.
	slices.SortStableFunc(proposals, func(a, b proposal) int { return a.burden() - b.burden() })
	var accepted []proposal
	groups := [][]proposal{proposals}
	for budget := admissionBudget; budget > 0 && len(groups) > 0; budget-- {
		group := groups[0]
		groups = groups[1:]
		response, err := s.create(ctx, crdsPath+"?dryRun=All", s.copyOf(target, guarded(target, slices.Concat(accepted, group))))
		if err != nil {
			return nil, err
		}
		if response.OK() {
			accepted = append(accepted, group...)
			continue
		}
		causes := causesOf(response)
		innocent := slices.DeleteFunc(slices.Clone(group), func(p proposal) bool { return slices.ContainsFunc(causes, p.blamedBy) })
		switch {
		case len(innocent) > 0 && len(innocent) < len(group):
			groups = slices.Insert(groups, 0, innocent)
		case len(innocent) > 1:
			groups = slices.Insert(groups, 0, group[:len(group)/2], group[len(group)/2:])
		}
	}
	return accepted, nil
}

// blamedBy reports whether the cause objects to this field's schema on its own account.
func (p proposal) blamedBy(cause metav1.StatusCause) bool {
	place := "openAPIV3Schema"
	for _, link := range p.suspect.chain() {
		if keyword := link.keyword(); keyword == "properties" {
			place += ".properties[" + link.step + "]"
		} else {
			place += "." + keyword
		}
	}
	return strings.Contains(cause.Field, place+".") && !strings.Contains(cause.Message, "contributed to")
}

func (p proposal) burden() int {
	const oddity = 100
	if len(p.guard.Schema.Rules) == 0 {
		return 0
	}
	burden := 1
	for _, link := range p.suspect.chain() {
		if link != link.property() {
			burden++
		}
	}
	if hits := p.outcome.hits; len(hits) == 0 || hits[0].rank == poison.Oddity {
		burden += oddity
	}
	return burden
}

func guarded(target *Target, proposals []proposal) *schema {
	root := target.schema.DeepCopy()
	for _, p := range proposals {
		edit(root, p.suspect.chain(), p.guard.apply)
	}
	return root
}

// edit changes the schema at the end of the chain. A property is a map's value, so it has to be put back.
func edit(s *schema, chain []*field, change func(*schema)) {
	if len(chain) == 0 {
		change(s)
		return
	}
	step := chain[0].step
	child := (&field{schema: s}).child(step).schema
	edit(child, chain[1:], change)
	if _, isProperty := s.Properties[step]; isProperty {
		s.Properties[step] = *child
	}
}
