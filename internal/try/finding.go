package try

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// findingKind orders findings from the gravest.
type findingKind int

const (
	unserved findingKind = iota
	refused
	undecodable
	dropped
	misordered
	warned
	notUpgraded
)

// fails reports whether the kind fails a run that is not strict.
func (k findingKind) fails() bool { return k < warned }

type finding struct {
	kind           findingKind
	path           object.Path // in the manifest
	what, why, fix string
	said           string // the server's words
}

// outcome is what one server made of one object of the new release.
type outcome struct {
	answer   answer // the first, which is the one that the user would get
	findings []finding
	skipped  string // why it could not be tried
}

func (s *session) examine(ctx context.Context, it item, d delivery) (outcome, error) {
	var findings []finding
	for _, a := range d.answers {
		findings = append(findings, s.unknownFieldFindings(it, a)...)
	}
	var more []finding
	var err error
	switch last := d.last(); {
	case last.notServed:
		more, err = s.unservedFindings(ctx, it, last)
	case last.ok():
		more, err = s.storedFindings(ctx, it, d)
	case unknownFields(last.message) == nil:
		more, err = s.refusalFindings(ctx, it, d)
	}
	findings = append(findings, more...)
	for _, warning := range d.last().warnings {
		field, _, _ := strings.Cut(warning, ": ")
		path, _ := locate(it.Value, field)
		findings = append(findings, s.explained(finding{kind: warned, path: path, what: "the server warns", said: warning}, "Warning: "+warning))
	}
	if old := s.before[it.identity()]; old.refusal != "" && d.last().ok() {
		findings = append(findings, finding{
			kind: notUpgraded, said: old.refusal,
			what: fmt.Sprintf("tried as a first install, since this version refuses the old object (%s:%d)", old.File, old.Line),
		})
	}
	o := outcome{answer: d.answers[0], findings: findings}
	o.answer.stored = nil // or every object would be held once for each server
	if it.is("", "Service") {
		o.reword(s.addresses.restore)
	}
	return o, err
}

// reword passes each text that may quote the object or the server through change.
func (o *outcome) reword(change func(string) string) {
	o.answer.message = change(o.answer.message)
	for i, f := range o.findings {
		o.findings[i].what, o.findings[i].said = change(f.what), change(f.said)
	}
}

func (s *session) unknownFieldFindings(it item, a answer) []finding {
	var findings []finding
	for _, field := range unknownFields(a.message) {
		path, _ := locate(it.Value, field)
		said := fmt.Sprintf("strict decoding error: unknown field %q", field)
		if !unknownField.MatchString(a.message) {
			said = "." + field + ": field not declared in schema"
		}
		findings = append(findings, s.explained(finding{kind: refused, path: path, what: "this version has no field " + field, said: said}, said))
	}
	return findings
}

// explained takes the why and the fix from the scenario that best matches the text, if any does.
func (s *session) explained(f finding, text string) finding {
	if matches := explain.Match(s.Catalogue, text); len(matches) > 0 {
		return f.from(matches[0])
	}
	return f
}

func (f finding) from(s *scenario.Scenario) finding {
	f.why, f.fix = s.Why, s.Fix+" See: kubequirks explain "+s.Name
	return f
}

// show gives a value of an object for a report.
func (t *trial) show(it item, path object.Path, value any) string {
	switch {
	case value == nil:
		return "unset"
	case it.holdsSecretAt(path):
		return hidden
	}
	return plain.Clip(t.secrets.hide(object.JSON(value)), 160)
}

func hasPrefix(path, prefix object.Path) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
