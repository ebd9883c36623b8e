package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
)

// maxExpansion bounds what variables may add to one value. A server takes 3 MiB in a request.
const maxExpansion = 16 << 20

type variables map[string]any

var reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)

// expander fills in variables, and keeps the first fault.
type expander struct {
	variables variables
	added     int
	err       error
}

func (e *expander) value(value any) any { return object.MapStrings(value, e.typed) }

func (e *expander) text(text string) string { return object.Text(e.typed(text)) }

// typed keeps the type of a saved value that is the whole text.
func (e *expander) typed(text string) any {
	if !strings.Contains(text, "${") {
		return text
	}
	if reference.FindString(text) == text {
		return e.resolve(text)
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string { return object.Text(e.resolve(ref)) })
}

func (e *expander) resolve(ref string) any {
	if ref == "$${" {
		return "${"
	}
	name, closed := strings.CutSuffix(ref[2:], "}")
	words := strings.Fields(name)
	value, defined := e.variables[strings.TrimSpace(name)]
	switch {
	case !closed:
		return e.fail("a ${ is never closed; write $${ for a literal one")
	case defined && e.fits(len(object.Text(value)), 1):
		return value
	case len(words) == 0 || words[0] != "repeat":
		return e.fail("%s is not defined here (these are: %s); write $${ for a literal one", ref, strings.Join(slices.Sorted(maps.Keys(e.variables)), ", "))
	}
	count, err := strconv.Atoi(words[len(words)-1])
	if len(words) != 3 || err != nil || count < 0 {
		return e.fail("%s is not of the form ${repeat a 300}", ref)
	}
	if !e.fits(len(words[1]), count) {
		return ""
	}
	return strings.Repeat(words[1], count)
}

func (e *expander) fits(size, times int) bool {
	if e.added += size * min(times, maxExpansion+1); e.added > maxExpansion {
		e.fail("variables expand to more than the limit of %d MiB", maxExpansion>>20)
	}
	return e.added <= maxExpansion
}

func (e *expander) fail(format string, args ...any) string {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
	return ""
}

// lookup finds the value at a path that may use variables.
func (e *expander) lookup(path string, in any) (any, bool) {
	parsed, err := object.ParsePath(e.text(path))
	if err != nil {
		e.fail("%v", err)
		return nil, false
	}
	return parsed.Lookup(in)
}

// Expand gives the step with the variables of its request filled in, and its expectations as they are.
func (s Step) Expand(values map[string]any) (Step, error) {
	e := expander{variables: values}
	if s.Object != nil {
		s.Object = e.value(s.Object).(map[string]any)
	}
	if s.Ops != nil {
		s.Ops = e.value(s.Ops).([]any)
	}
	s.Request.Path, s.Request.Body = e.text(s.Request.Path), e.value(s.Request.Body)
	s.Query = maps.Clone(s.Query)
	for key, value := range s.Query {
		s.Query[key] = e.text(value)
	}
	return s, e.err
}
