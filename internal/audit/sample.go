package audit

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// formatSamples go by a format's name without its dashes, as the server looks formats up.
var formatSamples = map[string]string{
	"datetime": "2024-01-02T03:04:05Z", "date": "2024-01-02", "duration": "1h", "byte": "YQ==",
	"uri": "https://example.com", "email": "a@example.com", "hostname": "example.com",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "mac": "00:00:5e:00:53:01",
	"uuid": "123e4567-e89b-42d3-a456-426614174000", "uuid4": "123e4567-e89b-42d3-a456-426614174000",
}

// commonStrings are what patterns and rules most often ask for.
var commonStrings = []string{"a", "b", "c", "1", "https://example.com", "192.0.2.1", "192.0.2.0/24", "example.com/a", "/a", "1h", "1.0.0"}

// samples gives values for a scalar field that its own schema is likely to admit, the likeliest first.
// They all decode as t, unless t is empty. hints come from the rules that an earlier value has failed.
func samples(f *field, t decode.Type, hints []poison.Value) []poison.Value {
	s := f.schema
	values := slices.Clone(hints)
	for _, given := range slices.Concat([]*apiextensionsv1.JSON{s.Default}, pointers(s.Enum), []*apiextensionsv1.JSON{s.Example}) {
		if given != nil {
			values = append(values, poison.Value(given.Raw))
		}
	}
	if t != "" && !t.IsInteger() {
		values = append(values, poison.Valid(t)...)
	}
	switch s.Type {
	case "boolean":
		values = append(values, "false", "true")
	case "integer", "number":
		values = append(values, numberSamples(s)...)
	default:
		values = append(values, stringSamples(s)...)
		values = append(values, "1")
	}
	fits := fitter(s)
	var usable []poison.Value
	for _, v := range values {
		if !slices.Contains(usable, v) && fits(v) && (t == "" || v.Decode(t) == nil) {
			usable = append(usable, v)
		}
	}
	return usable
}

func pointers(values []apiextensionsv1.JSON) []*apiextensionsv1.JSON {
	var all []*apiextensionsv1.JSON
	for i := range values {
		if len(values[i].Raw) > 0 { // null has no bytes
			all = append(all, &values[i])
		}
	}
	return all
}

func numberSamples(s *schema) []poison.Value {
	numbers := []float64{1, 2, 0, 10, 1000}
	if s.Minimum != nil {
		numbers = append(numbers, *s.Minimum, math.Floor(*s.Minimum)+1, math.Floor(*s.Minimum)+2)
	}
	if s.Maximum != nil {
		numbers = append(numbers, *s.Maximum, math.Ceil(*s.Maximum)-1, *s.Maximum/2)
	}
	var values []poison.Value
	for _, n := range numbers {
		if s.MultipleOf != nil && *s.MultipleOf > 0 {
			n = math.Ceil(n / *s.MultipleOf) * *s.MultipleOf
		}
		values = append(values, poison.Value(strconv.FormatFloat(n, 'f', -1, 64)))
	}
	return values
}

func stringSamples(s *schema) []poison.Value {
	const longest = 4096
	texts := slices.Clone(commonStrings)
	// A format may also be one of several, as in anyOf: [{format: ipv4}, {format: ipv6}].
	for _, branch := range slices.Backward(slices.Concat([]schema{*s}, s.AnyOf, s.OneOf, s.AllOf)) {
		if text, ok := formatSamples[strings.ReplaceAll(branch.Format, "-", "")]; ok {
			texts = slices.Insert(texts, 0, text)
		}
		if branch.Pattern != "" {
			texts = append(texts, matching(branch.Pattern, 16, 2)...)
		}
	}
	if s.MinLength != nil && *s.MinLength > 1 && *s.MinLength <= longest {
		texts = append(texts, strings.Repeat("a", int(*s.MinLength)))
		texts = append(texts, matching(s.Pattern, 64, 2*int(*s.MinLength))...)
	}
	return asValues(texts)
}

func asValues(texts []string) []poison.Value {
	values := make([]poison.Value, len(texts))
	for i, text := range texts {
		values[i] = poison.Of(text)
	}
	return values
}

// fitter tells the values that a scalar's type, enum, pattern, length or bounds refuse for certain,
// which saves their requests. On all others the server has the say.
func fitter(s *schema) func(poison.Value) bool {
	pattern, err := regexp.Compile(patternOf(s))
	return func(v poison.Value) bool {
		if len(s.Enum) > 0 {
			return slices.ContainsFunc(s.Enum, func(allowed apiextensionsv1.JSON) bool { return string(allowed.Raw) == string(v) })
		}
		if v.IsString() {
			text := v.Text()
			length := int64(utf8.RuneCountInString(text))
			return (s.Type == "string" || s.Type == "") && (err != nil || pattern.MatchString(text)) && within(length, s.MinLength, s.MaxLength)
		}
		if number, err := strconv.ParseFloat(string(v), 64); err == nil {
			nearlyWhole := math.Abs(number-math.Round(number)) < 1e-3
			return (s.Type == "number" || nearlyWhole && (s.Type == "integer" || s.Type == "")) && within(number, s.Minimum, s.Maximum) &&
				(!s.ExclusiveMinimum || s.Minimum == nil || number != *s.Minimum) && (!s.ExclusiveMaximum || s.Maximum == nil || number != *s.Maximum)
		}
		return s.Type == "boolean" && (v == "true" || v == "false") || v == "[]" && s.Type == "string" && s.Format != ""
	}
}

func within[T int64 | float64](n T, least, most *T) bool {
	return (least == nil || n >= *least) && (most == nil || n <= *most)
}
