package audit

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

// inference is a field's Go type and what that rests on.
// A Basis without a Type says why a field that looks like a duration is not taken for one.
type inference struct {
	Type  decode.Type
	Basis string
}

// Types settles the Go types of fields, by paths such as spec.hooks[].timeout. The rest are inferred.
type Types map[string]decode.Type

func (t Types) of(f *field) inference {
	switch settled, ok := t[f.String()]; {
	case !ok:
		return infer(f)
	case settled == decode.String:
		return inference{}
	default:
		return inference{settled, "--as"}
	}
}

func infer(f *field) inference {
	s := f.schema
	switch {
	case len(s.Enum) > 0:
		return inference{}
	case s.Type == "integer":
		return inferInteger(s)
	case isQuantityPattern(patternOf(s)):
		return inference{decode.Quantity, "its pattern, which spells quantities"}
	case s.XIntOrString && f.step == mapValue && slices.Contains([]string{"limits", "requests"}, f.property().step):
		return inference{decode.Quantity, "its name"}
	case s.XIntOrString:
		return inference{decode.IntOrString, "x-kubernetes-int-or-string"}
	case s.Type != "string":
		return inference{}
	case s.Format == "date-time" && microseconds.MatchString(description(f)):
		return inference{decode.MicroTime, "format: date-time and its description"}
	case s.Format == "date-time":
		return inference{decode.Time, "format: date-time"}
	case s.Format == "" || s.Format == "duration" || s.Format == "string":
		return inferDuration(f)
	}
	return inference{}
}

func inferInteger(s *schema) inference {
	// controller-gen writes format: int32 for a uint32 too.
	exceeds := func(limit float64) bool { return s.Maximum != nil && *s.Maximum > limit }
	switch {
	case s.Format == "int32" && exceeds(math.MaxInt32) && !exceeds(math.MaxUint32):
		return inference{"uint32", "format: int32 with a larger maximum"}
	case s.Format == "int32" && !exceeds(math.MaxInt32), s.Format != "int32" && decode.Type(s.Format).IsInteger():
		return inference{decode.Type(s.Format), "format: " + s.Format}
	}
	return inference{"int64", "type: integer"}
}

// patternOf also looks into allOf, where controller-gen puts them when a field and its type both have one.
func patternOf(s *schema) string {
	pattern := s.Pattern
	for _, branch := range s.AllOf {
		pattern = cmp.Or(pattern, branch.Pattern)
	}
	return pattern
}

func isQuantityPattern(pattern string) bool {
	if !strings.Contains(pattern, "i") {
		return false
	}
	re, err := regexp.Compile(pattern)
	return err == nil && admitted(re, "1Gi", "100m", "2") == 3 && admitted(re, "http", "50%", "1q") == 0
}

func admitted(re *regexp.Regexp, values ...string) int {
	return len(slices.DeleteFunc(values, func(value string) bool { return !re.MatchString(value) }))
}

var (
	microseconds = regexp.MustCompile(`(?i)microtime|microsecond`)

	spanName = regexp.MustCompile(`(?i)(timeout|interval|duration|period|lifetime|lifespan|delay|backoff|cooldown|frequency|` +
		`(hold|keepalive|wait|idle|connect|retry|life|sleep|drain|stale|lease|ban|pause|response|ejection|refresh|cache)_?time|timetolive)s?$|` +
		`(?-i:(^ttl|_ttl|TTL|Ttl|^m(ax|in)Age|M(ax|in)Age|^renewBefore)$)`)
	// A string with such a name is about a duration, at most.
	otherName = regexp.MustCompile(`(?i)(name|type|kind|mode|policy|strategy|unit|format|message|reason|description|state|status|phase|` +
		`path|key|id|url|schedule|expression|query|timestamp|date|zone|percent|percentage|action|operator|class|effect)s?$`)
	spanWords = regexp.MustCompile(`(?i)\bduration\b|ParseDuration|\bhow (long|often|frequently)\b|\b(amount|length|period) of time\b|\btime to wait\b`)
	goWords   = regexp.MustCompile(`(?i)ParseDuration|\b(time|metav1)\.Duration|\bgo(lang)? (time )?duration`)
	// What only another grammar would document.
	otherWords = regexp.MustCompile(`(?i:ISO[- ]?8601|RFC ?3339|\bcron\b|\bHH:MM\b)|\bPT?[0-9]+[DHMS]\b|(?:^|[\s"'(\x60])[0-9]+[dwy]\b`)
	wordOnly   = regexp.MustCompile(`^[A-Za-z]{3,}$`)
)

func description(f *field) string {
	return cmp.Or(f.schema.Description, f.property().schema.Description)
}

// inferDuration weighs what the schema enforces above what its prose says.
func inferDuration(f *field) inference {
	s, name, prose := f.schema, f.property().step, description(f)
	pattern, _ := regexp.Compile(patternOf(s))
	strict := pattern != nil && admitted(pattern, "7q", "banana") == 0
	units := strict && admitted(pattern, "30s", "5m", "1h") >= 2
	var preset string
	if s.Default != nil {
		value, _ := object.Decode(s.Default.Raw)
		preset = object.At[string](value)
	}
	_, presetErr := time.ParseDuration(preset)

	var signs []string
	for _, sign := range []struct {
		holds bool
		what  string
	}{
		{s.Format == "duration", "format: duration"},
		{units, "its pattern"},
		{slices.ContainsFunc(s.XValidations, func(v validationRule) bool { return strings.Contains(v.Rule, "duration(self)") }), "its CEL rule"},
		{spanName.MatchString(name), "its name"},
		{spanWords.MatchString(firstSentence(prose)) && !otherName.MatchString(name) || goWords.MatchString(prose), "its description"},
		{presetErr == nil && strings.ContainsAny(preset, "sh"), "its default"},
	} {
		if sign.holds {
			signs = append(signs, sign.what)
		}
	}
	switch {
	case len(signs) == 0:
		return inference{}
	case strict && ownGrammar(pattern) != "":
		return inference{Basis: fmt.Sprintf("its pattern admits %q on purpose", ownGrammar(pattern))}
	case strict && !slices.ContainsFunc(matching(patternOf(s), 32, 2), isGoDuration):
		return inference{Basis: "its pattern admits no Go duration"}
	case preset != "" && presetErr != nil:
		return inference{Basis: fmt.Sprintf("its default is %q", preset)}
	case s.Format != "duration" && !units && !goWords.MatchString(prose) && otherWords.MatchString(prose):
		return inference{Basis: fmt.Sprintf("its description speaks of %q", strings.Trim(otherWords.FindString(prose), " \n\"'(`"))}
	}
	return inference{decode.Duration, strings.Join(signs, ", ")}
}

// ownGrammar gives a value that a pattern spells out and no Go duration has: days, or a word such as Never.
func ownGrammar(pattern *regexp.Regexp) string {
	for _, value := range []string{"7d", "1w", "1y", "P1D", "PT1H"} {
		if pattern.MatchString(value) {
			return value
		}
	}
	for _, value := range matching(pattern.String(), 32, 2) {
		if wordOnly.MatchString(value) && strings.Contains(pattern.String(), value) {
			return value
		}
	}
	return ""
}

func isGoDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}

var sentenceEnd = regexp.MustCompile(`[a-z)]{2}\.\s`)

func firstSentence(prose string) string {
	if end := sentenceEnd.FindStringIndex(prose); end != nil {
		prose = prose[:end[1]]
	}
	return strings.Join(strings.Fields(prose), " ")
}
