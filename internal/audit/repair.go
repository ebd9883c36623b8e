package audit

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// lead is a refused attempt with the changes to it that are left to try.
type lead struct {
	attempt
	changes []draft
}

// repair changes a refused draft, as the server's causes suggest, until it is admitted or the budget of requests
// is spent. It always follows the attempt with the least wrong with it, and gives that if none was admitted.
// The target stays in the draft and, if pinned is set, keeps that value.
func (in *installed) repair(ctx context.Context, refused attempt, target *field, pinned poison.Value, budget int) (attempt, error) {
	first := signature(refused)
	follow := func(a attempt) *lead {
		changes := in.changes(a.causes, pinned)
		if remedy, ok := in.remedies[signature(a)]; ok {
			changes = slices.Insert(changes, 0, remedy)
		}
		return &lead{a, changes}
	}
	leads, met, sent := []*lead{follow(refused)}, map[string]bool{first: true}, map[string]bool{object.JSON(in.build(refused.draft, "")): true}
	for budget > 0 {
		i := slices.IndexFunc(leads, func(l *lead) bool { return len(l.changes) > 0 })
		if i < 0 {
			break
		}
		next := leads[i].draft.with(leads[i].changes[0]).with(set(target, pinned))
		leads[i].changes = leads[i].changes[1:]
		body := object.JSON(in.build(next, ""))
		if sent[body] {
			continue
		}
		sent[body], budget = true, budget-1
		a, err := in.submit(ctx, next)
		if err != nil || a.stored != nil {
			in.remedies[first] = next.since(refused.draft)
			return a, err
		}
		if !met[signature(a)] {
			met[signature(a)], leads = true, slices.Insert(leads, 0, follow(a))
			slices.SortStableFunc(leads, func(a, b *lead) int { return badness(a.attempt) - badness(b.attempt) })
		}
	}
	return leads[0].attempt, nil
}

var refusedValue = regexp.MustCompile(`^(Invalid|Unsupported) value: ("(\\.|[^"\\])*"|[^ :]*): `)

// signature tells refusals apart by what they object to, whatever the values were.
func signature(a attempt) string {
	var parts []string
	for _, cause := range a.causes {
		parts = append(parts, cause.Field+" "+refusedValue.ReplaceAllString(cause.Message, ""))
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

func badness(a attempt) int {
	const hidden = 10 // what the rules might say, once they are run
	if slices.ContainsFunc(a.causes, func(c metav1.StatusCause) bool { return strings.Contains(c.Message, "rules were not checked") }) {
		return len(a.causes) + hidden
	}
	return len(a.causes)
}

// changes lists what might answer the causes. A pinned value is offered to its siblings, for rules such as min <= max.
func (b *builder) changes(causes []metav1.StatusCause, pinned poison.Value) []draft {
	var changes []draft
	for _, cause := range causes {
		at := b.locate(cause.Field)
		for owner := at; owner != nil; owner = owner.parent {
			for _, rule := range owner.schema.XValidations {
				if failed(rule, cause) {
					changes = append(changes, b.satisfying(owner, rule.Rule, pinned)...)
				}
			}
		}
		if at != b.root {
			changes = append(changes, b.alternatives(at, nil)...)
		}
	}
	return changes
}

func failed(rule validationRule, cause metav1.StatusCause) bool {
	return rule.MessageExpression != "" || strings.Contains(cause.Message, strings.TrimSpace(rule.Rule)) ||
		rule.Message != "" && strings.Contains(cause.Message, strings.TrimSpace(rule.Message))
}

// locate follows a cause's field as far as the schema goes. Old servers leave out the indexes of lists.
func (b *builder) locate(path string) *field {
	at := b.root
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if item := at.child(listItem); item != nil {
			if at = item; strings.Trim(step, "0123456789") == "" {
				continue
			}
		}
		next := at.member(step)
		if next == nil {
			break
		}
		at = next
	}
	return at
}

// alternatives gives the field each of its samples or, if it is no scalar, a place and then each of its members.
func (b *builder) alternatives(f *field, hints []poison.Value) []draft {
	const most = 16
	changes := []draft{}
	if !f.isScalar() && f.schema.Type != "boolean" {
		changes = append(changes, set(f, ""))
		for _, child := range f.children() {
			changes = append(changes, set(child, ""))
		}
	} else {
		for _, v := range samples(f, b.types[f.String()], hints) {
			changes = append(changes, set(f, v))
		}
	}
	return changes[:min(len(changes), most)]
}

var ruleToken = regexp.MustCompile(`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[A-Za-z_]\w*|[0-9]+`)

// satisfying does not evaluate the rule. It tries the fields that the rule names with the values that it spells.
func (b *builder) satisfying(owner *field, rule string, pinned poison.Value) []draft {
	var names []string
	var hints []poison.Value
	for _, token := range ruleToken.FindAllString(rule, -1) {
		if n, err := strconv.Atoi(token); err == nil {
			hints = append(hints, poison.Of(n), poison.Of(n+1), poison.Of(n-1))
		} else if literal := strings.Trim(token, `'"`); literal == token {
			// CEL escapes a keyword as __namespace__, and a dash as __dash__.
			names = append(names, strings.Trim(strings.ReplaceAll(token, "__dash__", "-"), "_"))
		} else if strings.ContainsAny(literal, "^[") {
			hints = append(hints, asValues(matching(strings.ReplaceAll(literal, `\\`, `\`), 4, 2))...)
		} else {
			hints = append(hints, poison.Of(literal), poison.Of(literal+"a"))
		}
	}
	// First each field left out or with its likeliest value, then all of the fields at once, then the rest.
	var likeliest, rest []draft
	together := draft{}
	for _, f := range mentioned(owner, names) {
		if pinned != "" && f.isScalar() && fitter(f.schema)(pinned) {
			likeliest = append(likeliest, set(f, pinned))
		}
		if changes := b.alternatives(f, hints); len(changes) > 0 {
			likeliest = append(likeliest, draft{f.String(): absent}, changes[0])
			rest, together = append(rest, changes[1:]...), together.with(set(f, ""))
		}
	}
	return slices.Concat(likeliest, []draft{together}, rest)
}

// mentioned lists the fields from f down that a rule with these names could mean.
func mentioned(f *field, names []string) []*field {
	found := []*field{f}
	for _, child := range f.children() {
		if child.step == listItem || child.step == mapValue || slices.Contains(names, child.step) {
			found = append(found, mentioned(child, names)...)
		}
	}
	return found
}
