package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/release"
)

// Guard is a change to a field's schema.
type Guard struct {
	// Schema has the keys to set. Its rules go beside any that the field has.
	Schema poison.Schema `json:"schema"`
	// Remove has the keys to take out.
	Remove []string `json:"remove,omitempty"`
	// Markers make controller-gen write Schema, and Note says where they fall short.
	Markers  []string          `json:"markers"`
	Note     string            `json:"note,omitempty"`
	ProvedOn []release.Version `json:"provedOn"`
}

func (g Guard) key() string { return object.JSON(g.Schema) + strings.Join(g.Remove, ",") }

// guardsFor lists the guards to try on a field, the best first.
func guardsFor(s suspect, rules bool) []Guard {
	rule := func(rule, message string) []poison.Rule { return []poison.Rule{{Rule: rule, Message: message}} }
	var guards []Guard
	switch s.Type {
	case decode.Duration:
		// The format hands a rule what the loose parser made of the value. It stays only if other rules need it.
		byRule := poison.Schema{Rules: rule(poison.DurationRule, "must be a Go duration, such as 90s or 168h")}
		byPattern := poison.Schema{Pattern: poison.DurationPattern, MinLength: 1}
		guards = []Guard{
			{Schema: byRule, Remove: present(s, "format")}, {Schema: byRule, Remove: present(s, "format", "pattern")},
			{Schema: byPattern, Remove: present(s, "format")}, {Schema: byPattern},
		}
	case decode.Quantity:
		guards = []Guard{{Schema: poison.Schema{Pattern: poison.QuantityPattern}}}
	case decode.Time, decode.MicroTime:
		pattern := map[decode.Type]string{decode.Time: poison.TimePattern, decode.MicroTime: poison.MicroTimePattern}[s.Type]
		guards = []Guard{
			{Schema: poison.Schema{Format: "date-time", Pattern: pattern, Rules: rule(poison.TimeRule, "must be a time")}},
			{Schema: poison.Schema{Format: "date-time", Pattern: pattern, MinItems: new(int64(1)), MaxItems: new(int64(0))}},
		}
	case decode.IntOrString:
		const message = "must be a string or a 32-bit integer"
		guards = []Guard{
			{Schema: poison.Schema{Rules: rule(poison.IntOrStringRule, message)}},
			{Schema: poison.Schema{Rules: rule(poison.CheapIntOrStringRule, message)}}, {Schema: missingBounds(s)},
		}
	default:
		ruled := missingBounds(s)
		ruled.Rules = rule(poison.IntegerRule, "must be a whole number")
		guards = []Guard{{Schema: missingBounds(s)}, {Schema: ruled}}
	}
	guards = slices.DeleteFunc(guards, func(g Guard) bool { return g.key() == Guard{}.key() || !rules && len(g.Schema.Rules) > 0 })
	return slices.CompactFunc(guards, func(a, b Guard) bool { return a.key() == b.key() })
}

func present(s suspect, keys ...string) []string {
	values := map[string]string{"format": s.schema.Format, "pattern": s.schema.Pattern}
	return slices.DeleteFunc(keys, func(key string) bool { return values[key] == "" })
}

// missingBounds gives those of the type's bounds that the field does not keep already. The server keeps int64's.
func missingBounds(s suspect) poison.Schema {
	var bounds poison.Schema
	least, most := poison.Bounds(s.Type)
	if s.Type != "int64" && (s.schema.Minimum == nil || *s.schema.Minimum < float64(least)) {
		bounds.Minimum = &least
	}
	if s.Type != "int64" && s.Type != "uint64" && (s.schema.Maximum == nil || *s.schema.Maximum > float64(most)) {
		bounds.Maximum = &most
	}
	return bounds
}

func (g Guard) apply(s *schema) {
	if slices.Contains(g.Remove, "format") || g.Schema.Format != "" {
		s.Format = g.Schema.Format
	}
	if slices.Contains(g.Remove, "pattern") || g.Schema.Pattern != "" {
		s.Pattern = g.Schema.Pattern
	}
	if g.Schema.MinLength > 0 {
		s.MinLength = &g.Schema.MinLength
	}
	if g.Schema.MaxItems != nil {
		s.MinItems, s.MaxItems = g.Schema.MinItems, g.Schema.MaxItems
	}
	if g.Schema.Minimum != nil {
		s.Minimum = new(float64(*g.Schema.Minimum))
	}
	if g.Schema.Maximum != nil {
		s.Maximum = new(float64(*g.Schema.Maximum))
	}
	for _, rule := range g.Schema.Rules {
		s.XValidations = append(s.XValidations, validationRule{Rule: rule.Rule, Message: rule.Message})
	}
}

// withMarkers words the guard for controller-gen.
func (g Guard) withMarkers(s suspect) Guard {
	prefix := "// +kubebuilder:validation:"
	switch {
	case s.step == listItem && s.parent == s.property():
		prefix += "items:"
	case s.field != s.property():
		g.Note = "The markers go on a named Go type for the elements."
	}
	g.Markers = []string{}
	mark := func(format string, args ...any) { g.Markers = append(g.Markers, prefix+fmt.Sprintf(format, args...)) }
	if g.Schema.Pattern != "" {
		// controller-gen checks a marker before it has looked up the field's type.
		if s.schema.XIntOrString {
			mark("XIntOrString")
		} else {
			mark("Type=string")
		}
		mark("Pattern=`%s`", g.Schema.Pattern)
	}
	if g.Schema.MinLength > 0 {
		mark("MinLength=%d", g.Schema.MinLength)
	}
	if g.Schema.Minimum != nil && !s.schema.XIntOrString {
		mark("Minimum=%d", *g.Schema.Minimum)
	}
	if g.Schema.Maximum != nil && !s.schema.XIntOrString {
		mark("Maximum=%d", *g.Schema.Maximum)
	}
	for _, rule := range g.Schema.Rules {
		mark("XValidation:rule=%q,message=%q", rule.Rule, rule.Message)
	}
	switch {
	case len(g.Markers) == 0:
		g.Note = "controller-gen has no marker that bounds an IntOrString; patch the schema."
	case g.Schema.MaxItems != nil:
		g.Note = "controller-gen has no marker for a string's minItems and maxItems, which keep [] out; patch the schema."
	}
	return g
}
