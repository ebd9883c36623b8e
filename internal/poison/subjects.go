package poison

import (
	"embed"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/release"
)

// Subject is a Go type, or the family of sized integers, with the guards that are tried in front of it.
type Subject struct {
	Name   string
	Guards []Guard
}

// Subjects is everything that is fuzzed.
func Subjects() []Subject {
	return []Subject{
		durations(), quantities(),
		times(decode.Time, TimePattern), times(decode.MicroTime, MicroTimePattern, Precision),
		intOrStrings(), integers(),
	}
}

// SubjectOf gives the subject that a type belongs to. t must not be string.
func SubjectOf(t decode.Type) Subject {
	for _, s := range Subjects() {
		if s.Guards[0].Type == t {
			return s
		}
	}
	return integers()
}

//go:embed corpus
var corpus embed.FS

// Corpus gives the subject's seed values, good and bad, with those first that people are likelier to type.
func (s Subject) Corpus() []Value {
	file := strings.NewReplacer("microtime", "time", "intorstring", "integer").Replace(s.Name)
	data, _ := corpus.ReadFile("corpus/" + file + ".txt") // a test reads each
	var values []Value
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			values = append(values, Value(line))
		}
	}
	return values
}

// Valid is the part of the corpus that decodes as t.
func Valid(t decode.Type) []Value {
	return slices.DeleteFunc(SubjectOf(t).Corpus(), func(v Value) bool { return v.Decode(t) != nil })
}

// rangeChecked is the minor from which an integer's digits are checked, against its format or else against int64.
const rangeChecked = 36

func always(kinds ...Kind) []Leak { return before(0, kinds...) }

// before gives leaks that end with the release before 1.minor; zero is never.
func before(minor int, kinds ...Kind) []Leak {
	var on release.Range
	if minor > 0 {
		on.To = release.Minor(minor - 1).To
	}
	var leaks []Leak
	for _, kind := range kinds {
		leaks = append(leaks, Leak{kind, on})
	}
	return leaks
}

func durations() Subject {
	const t, popular = decode.Duration, `^([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$`
	loose := []Kind{Days, UpperCase, SpelledOut, ISO8601, Junk, Overflow}
	all := slices.Concat([]Kind{Empty, NoUnit}, loose, []Kind{Malformed})
	return Subject{"duration", []Guard{
		{Name: "no guard", Type: t, Schema: Schema{Type: "string"}, Leaks: always(all...), Lenient: true},
		{Name: "format: duration", Type: t, Schema: Schema{Type: "string", Format: "duration"}, Leaks: always(append(loose, List)...), Lenient: true},
		{Name: "the popular pattern", Type: t, Schema: Schema{Type: "string", Pattern: popular}, Leaks: always(Overflow)},
		{Name: "our pattern", Type: t, Schema: Schema{Type: "string", Pattern: DurationPattern, MinLength: 1}, Ours: true},
		{Name: "our CEL rule", Type: t, Schema: Schema{Type: "string", Rules: []Rule{{Rule: DurationRule}}}, Leaks: before(FirstCEL.Minor, all...), Ours: true},
	}}
}

func quantities() Subject {
	const t = decode.Quantity
	const generated = `^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`
	return Subject{"quantity", []Guard{
		{Name: "no guard", Type: t, Schema: Schema{IntOrString: true}, Leaks: always(Empty, WrongUnit, BadExponent, Hang, Malformed)},
		{Name: "controller-gen's pattern", Type: t, Schema: Schema{IntOrString: true, Pattern: generated}, Leaks: always(BadExponent, Hang)},
		{Name: "our pattern", Type: t, Schema: Schema{IntOrString: true, Pattern: QuantityPattern}, Ours: true},
	}}
}

func times(t decode.Type, pattern string, further ...Kind) Subject {
	loose := slices.Concat(further, []Kind{LowerCase, BadOffset, Junk})
	noItems := Schema{Type: "string", Format: "date-time", Pattern: pattern, MinItems: new(int64(1)), MaxItems: new(int64(0))}
	ruled := Schema{Type: "string", Format: "date-time", Pattern: pattern, Rules: []Rule{{Rule: TimeRule}}}
	return Subject{strings.ToLower(string(t)), []Guard{
		{Name: "no guard", Type: t, Schema: Schema{Type: "string"}, Leaks: always(slices.Concat([]Kind{Empty, NoZone}, loose, []Kind{Malformed})...), Lenient: true},
		{Name: "format: date-time", Type: t, Schema: Schema{Type: "string", Format: "date-time"}, Leaks: always(append(loose, List)...)},
		{Name: "our pattern, no items", Type: t, Schema: noItems, Ours: true},
		{Name: "our pattern and rule", Type: t, Schema: ruled, Leaks: before(FirstCEL.Minor, List), Ours: true},
	}}
}

func intOrStrings() Subject {
	const t = decode.IntOrString
	least, most := Bounds(t)
	return Subject{"intorstring", []Guard{
		{Name: "no guard", Type: t, Schema: Schema{IntOrString: true}, Leaks: always(Overflow, Fraction), Lenient: true},
		{Name: "bounds", Type: t, Schema: Schema{IntOrString: true, Minimum: &least, Maximum: &most}, Leaks: always(Fraction), Lenient: true},
		{Name: "our CEL rule", Type: t, Schema: Schema{IntOrString: true, Rules: []Rule{{Rule: IntOrStringRule}}}, Leaks: before(FirstCEL.Minor, Overflow, Fraction), Ours: true},
		{Name: "our cheaper rule", Type: t, Schema: Schema{IntOrString: true, Rules: []Rule{{Rule: CheapIntOrStringRule}}}, Leaks: before(FirstCEL.Minor, Overflow, Fraction), Ours: true},
	}}
}

func integers() Subject {
	plain := Schema{Type: "integer"}
	return Subject{"integer", slices.Concat(
		[]Guard{
			{Name: "int32, no guard", Type: "int32", Schema: plain, Leaks: append(always(Overflow), before(rangeChecked, Fraction)...), Lenient: true},
			{Name: "format: int32", Type: "int32", Schema: Schema{Type: "integer", Format: "int32"}, Leaks: before(rangeChecked, Overflow, Fraction), Lenient: true},
			{Name: "format: int64", Type: "int64", Schema: Schema{Type: "integer", Format: "int64"}, Leaks: before(rangeChecked, Fraction), Lenient: true},
			{Name: "uint16, no guard", Type: "uint16", Schema: plain, Leaks: append(always(Negative, Overflow), before(rangeChecked, Fraction)...), Lenient: true},
		},
		bounded("int32"), bounded("uint16"),
	)}
}

// bounded gives the type's bounds alone, and with the rule that also keeps 1.0000000001 out.
func bounded(t decode.Type) []Guard {
	least, most := Bounds(t)
	s := Schema{Type: "integer", Minimum: &least, Maximum: &most}
	ruled := s
	ruled.Rules = []Rule{{Rule: IntegerRule}}
	return []Guard{
		{Name: string(t) + ", bounds", Type: t, Schema: s, Leaks: before(rangeChecked, Fraction), Lenient: true},
		{Name: string(t) + ", our bounds and rule", Type: t, Schema: ruled, Leaks: before(FirstCEL.Minor, Fraction), Ours: true},
	}
}
