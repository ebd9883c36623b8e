package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
)

// Answer is the part of an observation that versions are compared by, in one line: the code, the reason,
// the causes, the number of warnings, the shown values and whether it decodes. Wording is left out,
// and the run's own names are written as variables, so equal behaviour gives equal text.
func (o *Observation) Answer() string {
	parts := []string{strings.TrimSpace(strconv.Itoa(o.Code) + " " + o.Reason)}
	if len(o.Causes) > 0 {
		parts = append(parts, describeCauses(o.Causes, false))
	}
	if len(o.Warnings) > 0 {
		parts = append(parts, plain.Count(len(o.Warnings), "warning"))
	}
	for _, path := range slices.Sorted(maps.Keys(o.Shown)) {
		parts = append(parts, path+" = "+object.JSON(o.Symbolic(o.Shown[path])))
	}
	for _, path := range o.Absent {
		parts = append(parts, "no "+path)
	}
	if o.Decodes != nil {
		parts = append(parts, describeDecodes(*o.Decodes))
	}
	return o.withoutRunNames(strings.Join(parts, "; "))
}

// Symbolic rewrites a value of the response as a scenario would: with ${ns}, ${id} and saved texts as variables.
func (o *Observation) Symbolic(value any) any {
	return object.MapStrings(value, func(text string) any {
		for _, name := range slices.Sorted(maps.Keys(o.Variables)) {
			if text != "" && o.Variables[name] == any(text) {
				return "${" + name + "}"
			}
		}
		return o.withoutRunNames(strings.ReplaceAll(text, "${", "$${"))
	})
}

func (o *Observation) withoutRunNames(text string) string {
	for _, name := range []string{"ns", "id"} { // ns holds id
		if value, _ := o.Variables[name].(string); value != "" {
			text = strings.ReplaceAll(text, value, "${"+name+"}")
		}
	}
	return text
}

func describeCauses(causes []Cause, withMessages bool) string {
	if len(causes) == 0 {
		return "none"
	}
	texts := make([]string, len(causes))
	for i, cause := range causes {
		texts[i] = strings.TrimSpace(cause.Field + " " + cause.Type)
		if withMessages && cause.Message != "" {
			texts[i] += fmt.Sprintf(" (%s)", plain.Clip(cause.Message, 200))
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

func describeDecodes(decodes bool) string {
	if decodes {
		return "decodes"
	}
	return "does not decode"
}
