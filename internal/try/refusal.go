package try

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

// maxFaults bounds the findings for one refusal.
const maxFaults = 20

// fault is what a refusal says of one field or, if it names none, of the whole object.
type fault struct {
	field    string
	messages []string
}

func faultsOf(a answer) []fault {
	var faults []fault
	for _, cause := range a.causes {
		message := cause.Message
		if cause.Field != "" && cause.Field != "<nil>" {
			message = cause.Field + ": " + message
		}
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			message = "Apply failed with 1 conflict: " + cause.Message + ": " + cause.Field
		}
		if i := slices.IndexFunc(faults, func(f fault) bool { return f.field == cause.Field }); i < 0 {
			faults = append(faults, fault{cause.Field, []string{message}})
		} else if !slices.Contains(faults[i].messages, message) {
			faults[i].messages = append(faults[i].messages, message)
		}
	}
	if len(faults) == 0 && !a.ok() || len(faults) == 1 && faults[0].field == "" {
		return []fault{{messages: []string{a.message}}}
	}
	return faults
}

// rule is the end of a message's first line, which comes after the value and before any diff.
func rule(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return line[strings.LastIndex(line, ": ")+1:]
}

// sameRule reports whether two faults break one rule on one field, whatever their values.
func (f fault) sameRule(other fault) bool {
	return f.field == other.field && slices.ContainsFunc(f.messages, func(a string) bool {
		return slices.ContainsFunc(other.messages, func(b string) bool { return rule(a) == rule(b) })
	})
}

func (s *session) refusalFindings(ctx context.Context, it item, d delivery) ([]finding, error) {
	faults := faultsOf(d.last())
	if len(faults) > maxFaults {
		faults = append(faults[:maxFaults], fault{messages: []string{fmt.Sprintf("and faults in %d more fields", len(faults)-maxFaults)}})
	}
	culprits, err := s.blame(ctx, it, d, faults)
	var findings []finding
	var changes []change // each once, though one can break several rules
	broken := map[string][]string{}
	for i, fault := range faults {
		if len(culprits[i]) == 0 {
			findings = append(findings, s.faultFinding(it, d, fault))
		}
		for _, c := range culprits[i] {
			if broken[c.path.String()] == nil {
				changes = append(changes, c)
			}
			broken[c.path.String()] = append(broken[c.path.String()], fault.messages...)
		}
	}
	for _, c := range changes {
		findings = append(findings, s.changeFinding(it, c, broken[c.path.String()]))
	}
	return findings, err
}

func (s *session) faultFinding(it item, d delivery, fault fault) finding {
	f := finding{kind: refused, what: "refused", said: strings.Join(fault.messages, "; ")}
	if d.last().code == 0 {
		f.what = "kubectl would not send it"
	}
	if f.path, _ = locate(d.sent, fault.field); f.path == nil {
		if f.path = locateUndecoded(d.sent, f.said); f.path != nil {
			f.what += ": " + f.path.String()
		}
	}
	if matches := s.match(it, "", fault.messages); len(matches) > 0 {
		return f.from(matches[0])
	}
	return f
}

// match gives the scenarios for a refusal as kubectl would print it, those that speak of the object's kind first.
func (s *session) match(it item, patch string, messages []string) []*scenario.Scenario {
	text := fmt.Sprintf("%s\nThe %s %q is invalid: %s", patch, it.Kind(), it.Name(), strings.Join(messages, ", "))
	var ofKind, others []*scenario.Scenario
	for _, match := range explain.Match(s.Catalogue, text) {
		if strings.Contains(match.Title+strings.Join(match.Symptoms, ""), it.Kind()) {
			ofKind = append(ofKind, match)
		} else {
			others = append(others, match)
		}
	}
	return append(ofKind, others...)
}

var frozen = regexp.MustCompile(`immutable|may not change|cannot change|may not be changed|are forbidden`)

func (s *session) changeFinding(it item, c change, messages []string) finding {
	f := finding{kind: refused, path: c.path, said: strings.Join(messages, "; ")}
	f.what = fmt.Sprintf("refused: %s changes from %s to %s", c.path, s.show(it, c.path, c.old), s.show(it, c.path, c.new))
	matches := s.matchChange(it, c, messages)
	// One message stands for many fields, so a scenario that speaks of this one goes first.
	about := slices.IndexFunc(matches, func(match *scenario.Scenario) bool {
		return slices.ContainsFunc(c.path, func(segment any) bool {
			key, isKey := segment.(string)
			return isKey && key != "spec" && strings.Contains(match.Title+match.Why+match.Fix, key)
		})
	})
	if len(matches) > 0 {
		f = f.from(matches[max(about, 0)])
	}
	switch {
	case c.old == standInNode:
		f.why = "The scheduler writes spec.nodeName into a pod, and a replace without it asks to clear it."
		f.fix = "Apply or patch the pod instead, or delete it and create it again."
	case about < 0 && frozen.MatchString(f.said):
		f.why = cmp.Or(f.why, "The field cannot be changed once the object exists.")
		f.fix = "Keep the old value, give the object a new name, or delete it and create it again."
		if len(matches) > 0 {
			f.fix += " See: kubequirks explain " + matches[0].Name
		}
	}
	return f
}

// matchChange puts first the scenarios whose symptom includes the patch, which kubectl prints before a refusal.
func (s *session) matchChange(it item, c change, messages []string) []*scenario.Scenario {
	patch := c.new
	for _, segment := range slices.Backward(c.path) {
		patch = map[string]any{fmt.Sprint(segment): patch}
	}
	general, specific := s.match(it, "", messages), s.match(it, fmt.Sprintf("%.100s", object.JSON(patch)), messages)
	return append(slices.DeleteFunc(specific, func(match *scenario.Scenario) bool { return slices.Contains(general, match) }), general...)
}
