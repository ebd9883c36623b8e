package update

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// redacted stands in stored evidence for a secret.
const redacted = "(redacted)"

// sample is one release's answer to a step.
type sample struct {
	*scenario.Observation
	version  release.Version
	cell     *reports.Cell
	recorded *scenario.Expectation // what the file says of this release, if anything
}

// describe gives an expectation that the sample meets, if possible one that the step has already.
// warns says that the step draws a warning on some release, so that drawing none is worth recording.
func (s sample) describe(existing []scenario.Expectation, warns bool) scenario.Expectation {
	if s.recorded != nil && len(s.failures(*s.recorded)) == 0 {
		return s.withShown(*s.recorded)
	}
	distance := func(e scenario.Expectation) int {
		if e.Kubernetes.Contains(s.version) {
			return -1
		}
		return max(e.Kubernetes.From.Minor-s.version.Minor, 0) + max(s.version.Minor-e.Kubernetes.To.Minor, 0)*min(e.Kubernetes.To.Minor, 1)
	}
	nearest := slices.SortedStableFunc(slices.Values(existing), func(a, b scenario.Expectation) int { return distance(a) - distance(b) })
	if len(nearest) == 0 {
		return s.amend(scenario.Expectation{}, warns)
	}
	amended := s.amend(nearest[0], warns)
	for _, e := range nearest {
		looser := e.Warnings == nil && len(s.Warnings) > 0 || len(missing(wording(amended), wording(e))) > 0 ||
			e.Causes == nil && nearest[0].Causes != nil && len(s.Causes) > 0
		if !looser && len(s.failures(e)) == 0 {
			return s.withShown(e)
		}
	}
	return amended
}

// amend describes the whole answer, and keeps those checks of old that are still true.
func (s sample) amend(old scenario.Expectation, warns bool) scenario.Expectation {
	failed := s.failures(old)
	e := scenario.Expectation{Line: old.Line, Code: strconv.Itoa(s.Code), Reason: s.Reason, Causes: s.causes(old.Causes)}
	if old.Code != "" && !slices.Contains(failed, "code") {
		e.Code = old.Code
	}
	if !slices.Contains(failed, "message") {
		e.Message = old.Message
	}
	sameClass := old.Code == "" || old.Code[0] == e.Code[0]
	switch {
	case old.Warnings != nil && !slices.Contains(failed, "warnings") && (sameClass || len(s.Warnings) > 0):
		e.Warnings = old.Warnings
	case len(s.Warnings) > 0 || s.Code/100 == 2 && (warns || old.Warnings != nil):
		e.Warnings = s.warnings(old.Warnings)
	}
	if sameClass {
		s.amendPaths(&e, old, failed)
	}
	return s.withShown(e)
}

// causes keeps each message check with a cause that still says it.
func (s sample) causes(old []scenario.Cause) []scenario.Cause {
	var causes []scenario.Cause
	old = slices.Clone(old)
	for _, got := range s.Causes {
		cause := scenario.Cause{Field: object.Text(s.Symbolic(got.Field)), Type: got.Type}
		for _, sameField := range []bool{true, false} {
			i := slices.IndexFunc(old, func(c scenario.Cause) bool {
				return c.Message != "" && (c.Field == cause.Field) == sameField && strings.Contains(got.Message, s.expand(c.Message))
			})
			if i >= 0 && cause.Message == "" {
				cause.Message = old[i].Message
				old = slices.Delete(old, i, i+1)
			}
		}
		causes = append(causes, cause)
	}
	// Servers list the causes of some checks in any order.
	slices.SortFunc(causes, func(a, b scenario.Cause) int { return strings.Compare(object.JSON(a), object.JSON(b)) })
	return causes
}

// warnings is a count, unless a text that the author chose still fits; then the others are spelled out.
func (s sample) warnings(old *scenario.Warnings) *scenario.Warnings {
	w, rest := &scenario.Warnings{Count: len(s.Warnings)}, slices.Clone(s.Warnings)
	if old == nil {
		return w
	}
	for _, text := range old.Texts {
		if i := slices.IndexFunc(rest, func(got string) bool { return strings.Contains(got, s.expand(text)) }); i >= 0 {
			w.Texts, rest = append(w.Texts, text), slices.Delete(rest, i, i+1)
		}
	}
	for i := 0; i < len(rest) && w.Texts != nil; i++ {
		w.Texts = append(w.Texts, object.Text(s.Symbolic(rest[i])))
	}
	return w
}

// amendPaths keeps a check on each path that old checks. Shown paths that fail are left to withShown.
func (s sample) amendPaths(e *scenario.Expectation, old scenario.Expectation, failed []string) {
	body, err := object.Decode([]byte(s.Body))
	for _, c := range pathChecks(old) {
		_, shown := s.Shown[c.path]
		path, _ := object.ParsePath(s.expand(c.path))
		value, found := path.Lookup(body)
		switch {
		case !slices.Contains(failed, c.what()):
		case shown || slices.Contains(s.Absent, c.path):
			continue
		case err != nil: // the body was cut, so the check stays and fails
		case !found:
			c = pathCheck{"absent", c.path, nil}
		case c.key == "absent":
			c = pathCheck{"present", c.path, nil}
		default:
			c = s.valueCheck(c.path, value)
		}
		c.addTo(e)
	}
}

// withShown adds what the step shows or decodes, where e says nothing of it.
func (s sample) withShown(e scenario.Expectation) scenario.Expectation {
	checks := pathChecks(e)
	for _, c := range s.shownChecks() {
		if !slices.ContainsFunc(checks, func(other pathCheck) bool { return nested(c.path, other.path) || nested(other.path, c.path) }) {
			c.addTo(&e)
		}
	}
	if e.Decodes == nil {
		e.Decodes = s.Decodes
	}
	return e
}

func nested(inner, outer string) bool {
	rest, ok := strings.CutPrefix(inner, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (s sample) shownChecks() []pathCheck {
	var checks []pathCheck
	for _, path := range slices.Sorted(maps.Keys(s.Shown)) {
		checks = append(checks, s.valueCheck(path, s.Shown[path]))
	}
	for _, path := range s.Absent {
		checks = append(checks, pathCheck{"absent", path, nil})
	}
	return checks
}

func (s sample) valueCheck(path string, value any) pathCheck {
	if strings.Contains(object.JSON(value), redacted) {
		return pathCheck{"present", path, nil}
	}
	return pathCheck{"fields", path, s.Symbolic(value)}
}

// failures names the checks of e that the sample fails. Its stored body may be cut or redacted,
// so a path is taken on trust if the run showed it or found that very check to hold.
func (s sample) failures(e scenario.Expectation) []string {
	trusted := s.shownChecks()
	if s.recorded != nil {
		trusted = append(trusted, slices.DeleteFunc(pathChecks(*s.recorded), func(c pathCheck) bool {
			return slices.ContainsFunc(s.cell.Findings, func(f reports.Finding) bool { return f.What == c.what() })
		})...)
	}
	var failed []string
	for _, m := range e.Check(s.Observation) {
		if !slices.ContainsFunc(pathChecks(e), func(c pathCheck) bool { return c.what() == m.What && slices.ContainsFunc(trusted, c.equal) }) {
			failed = append(failed, m.What)
		}
	}
	return failed
}

// lostWording gives the texts that e drops from the recorded expectation though the server did the same.
func (s sample) lostWording(e scenario.Expectation) []string {
	if s.recorded == nil {
		return nil
	}
	unworded := *s.recorded
	unworded.Message, unworded.Causes = "", slices.Clone(unworded.Causes)
	for i := range unworded.Causes {
		unworded.Causes[i].Message = ""
	}
	if unworded.Warnings != nil {
		unworded.Warnings = &scenario.Warnings{Count: unworded.Warnings.Count}
	}
	if len(s.failures(unworded)) > 0 {
		return nil
	}
	return missing(wording(*s.recorded), wording(e))
}

// expand fills in the variables of a text.
func (s sample) expand(text string) string {
	step, _ := scenario.Step{Request: scenario.RawRequest{Path: text}}.Expand(s.Variables)
	return step.Request.Path
}
