package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
)

const maxQuoted = 400

// Check gives each way in which the observation fails the expectation, whatever its versions.
func (e Expectation) Check(o *Observation) []Mismatch {
	c := checker{Expectation: e, expander: expander{variables: o.Variables}}
	code := strconv.Itoa(o.Code)
	if e.Code != "" && e.Code != code && e.Code != code[:1]+"xx" {
		c.mismatch("code", e.Code, strings.TrimSuffix(code+": "+o.Message, ": "))
	}
	if e.Reason != "" && e.Reason != o.Reason {
		c.mismatch("reason", e.Reason, cmp.Or(o.Reason, "none"))
	}
	if want := c.text(e.Message); !strings.Contains(o.Message, want) {
		c.mismatch("message", "text with "+strconv.Quote(want), cmp.Or(o.Message, "none"))
	}
	c.checkCauses(o.Causes)
	c.checkWarnings(o.Warnings)
	c.checkPaths(o.Body)
	if e.Decodes != nil && (o.Decodes == nil || *o.Decodes != *e.Decodes) {
		observed := "no object"
		if o.Decodes != nil {
			observed = cmp.Or(o.DecodeError, "true")
		}
		c.mismatch("decodes", strconv.FormatBool(*e.Decodes), observed)
	}
	if c.err != nil {
		c.mismatch("variables", "a saved value", c.err.Error())
	}
	return c.found
}

type checker struct {
	Expectation
	expander
	found []Mismatch
}

func (c *checker) mismatch(what, expected, observed string) {
	c.found = append(c.found, Mismatch{cmp.Or(c.lines[what], c.Line), what, plain.Clip(expected, maxQuoted), plain.Clip(observed, maxQuoted)})
}

func (c *checker) checkCauses(got []Cause) {
	if c.Causes == nil {
		return
	}
	want := make([]Cause, len(c.Causes))
	for i, cause := range c.Causes {
		want[i] = Cause{Field: c.text(cause.Field), Type: cause.Type, Message: c.text(cause.Message)}
	}
	unpaired := pairUp(want, got, func(w, g Cause) bool {
		return cmp.Or(w.Field, g.Field) == g.Field && cmp.Or(w.Type, g.Type) == g.Type && strings.Contains(g.Message, w.Message)
	})
	if unpaired >= 0 || len(want) != len(got) {
		c.mismatch("causes", describeCauses(want, true), describeCauses(got, true))
		if line := c.lines["causes "+strconv.Itoa(unpaired)]; line != 0 {
			c.found[len(c.found)-1].Line = line
		}
	}
}

func (c *checker) checkWarnings(got []string) {
	if c.Warnings == nil {
		return
	}
	want := make([]string, len(c.Warnings.Texts))
	for i, text := range c.Warnings.Texts {
		want[i] = c.text(text)
	}
	if c.Warnings.Count != len(got) || pairUp(want, got, func(w, g string) bool { return strings.Contains(g, w) }) >= 0 {
		describe := func(count int, texts []string) string {
			return strings.TrimSuffix(strconv.Itoa(count)+": "+strings.Join(texts, " | "), ": ")
		}
		c.mismatch("warnings", describe(c.Warnings.Count, want), describe(len(got), got))
	}
}

func (c *checker) checkPaths(text string) {
	if len(c.Fields)+len(c.Differs)+len(c.Present)+len(c.Absent) == 0 {
		return
	}
	body, _ := object.Decode([]byte(text))
	check := func(key, path, expected string, holds func(value any, found bool) bool) {
		value, found := c.lookup(path, body)
		switch {
		case holds(value, found):
		case found:
			c.mismatch(key+" "+path, expected, object.JSON(value))
		default:
			c.mismatch(key+" "+path, expected, "no such field")
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Fields)) {
		want := c.value(c.Fields[path])
		check("fields", path, object.JSON(want), func(got any, found bool) bool { return found && object.Equal(want, got) })
	}
	for _, path := range slices.Sorted(maps.Keys(c.Differs)) {
		other := c.value(c.Differs[path])
		check("differs", path, "anything but "+object.JSON(other), func(got any, found bool) bool { return found && !object.Equal(other, got) })
	}
	for _, path := range c.Present {
		check("present", path, "any value", func(_ any, found bool) bool { return found })
	}
	for _, path := range c.Absent {
		check("absent", path, "no such field", func(_ any, found bool) bool { return !found })
	}
}

// pairUp gives each wanted item a partner of its own, and returns the first that is left without one, or -1.
// Taking the first fit would not do: a loose item could take the only partner of a strict one.
func pairUp[T any](want, got []T, fits func(want, got T) bool) int {
	partner := slices.Repeat([]int{-1}, len(got))
	var place func(w int, tried []bool) bool
	place = func(w int, tried []bool) bool {
		for g := range got {
			if !tried[g] && fits(want[w], got[g]) {
				if tried[g] = true; partner[g] < 0 || place(partner[g], tried) {
					partner[g] = w
					return true
				}
			}
		}
		return false
	}
	for w := range want {
		if !place(w, make([]bool, len(got))) {
			return w
		}
	}
	return -1
}
