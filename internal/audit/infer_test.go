package audit

import (
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// objectWith gives the schema of an object with one property.
func objectWith(t *testing.T, name, property string) *schema {
	t.Helper()
	var s schema
	if err := yaml.UnmarshalStrict([]byte("{type: object, properties: {"+name+": {"+property+"}}}"), &s); err != nil {
		t.Fatal(err)
	}
	return &s
}

func TestInference(t *testing.T) {
	for _, c := range []struct {
		name, property string
		want           decode.Type
	}{
		{"x", "type: string, format: duration", decode.Duration},
		{"x", "type: string, pattern: '^([0-9]+(s|m|h))+$'", decode.Duration},
		{"x", "type: string, default: 30s", decode.Duration},
		{"x", "type: string, description: How long to keep it.", decode.Duration},
		{"x", "type: string, x-kubernetes-validations: [{rule: \"duration(self) > duration('1s')\"}]", decode.Duration},
		{"cacheTTL", "type: string", decode.Duration},
		{"holdTime", "type: string", decode.Duration},
		{"timeouts", "type: object, additionalProperties: {type: string}", decode.Duration},
		{"interval", "type: string, pattern: '^[0-9]+(d|h|m|s)$'", ""},
		{"interval", "type: string, pattern: '^(([0-9]+(s|m|h))+|Never)$'", ""},
		{"interval", "type: string, pattern: '^[0-9]+$'", ""},
		{"interval", "type: string, enum: [daily]", ""},
		{"interval", "type: string, default: 7d", ""},
		{"period", "type: string, description: An ISO 8601 period.", ""},
		{"durationPolicy", "type: string, description: What to do after the duration.", ""},
		{"startTime", "type: string", ""},
		{"throttle", "type: string", ""},
		{"cpu", "type: string, default: 100m", ""},
		{"x", "type: string, format: date-time", decode.Time},
		{"x", "type: string, format: date-time, description: In microseconds.", decode.MicroTime},
		{"x", "x-kubernetes-int-or-string: true", decode.IntOrString},
		{"x", "x-kubernetes-int-or-string: true, pattern: '" + poison.QuantityPattern + "'", decode.Quantity},
		{"x", "x-kubernetes-int-or-string: true, allOf: [{pattern: '" + poison.QuantityPattern + "'}, {pattern: .}]", decode.Quantity},
		{"timeout", "type: integer", "int64"},
		{"x", "type: integer, format: int32", "int32"},
		{"x", "type: integer, format: int32, maximum: 4294967295", "uint32"},
		{"x", "type: integer, format: uint16", "uint16"},
	} {
		if got := infer((&field{schema: objectWith(t, c.name, c.property)}).leaves()[0]); got.Type != c.want || got.Type != "" && got.Basis == "" {
			t.Errorf("%s {%s} is %+v, want %q", c.name, c.property, got, c.want)
		}
	}
}

func TestMatchingSpellsWhatAPatternAdmits(t *testing.T) {
	for _, pattern := range []string{
		poison.DurationPattern, poison.QuantityPattern, poison.MicroTimePattern, `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z]+)*$`,
		`^(?i)https?://\S+`, `^[^/]+/[^/]+$`, `^\p{Greek}{3}$`, `^arn:aws:iam::\d{12}:role/.+$`, `^((a{10}){10}){10}$`,
	} {
		texts := matching(pattern, 16, 8)
		if len(texts) == 0 || !regexp.MustCompile(pattern).MatchString(texts[len(texts)-1]) {
			t.Errorf("%s: %q", pattern, texts)
		}
	}
	if texts := matching(`^(?!x)`, 16, 8); texts != nil {
		t.Errorf("a pattern that Go cannot compile gave %q", texts)
	}
}

func TestMend(t *testing.T) {
	const duration, quantity = "type: string, format: duration", "x-kubernetes-int-or-string: true, pattern: '" + poison.QuantityPattern + "'"
	for _, c := range []struct {
		property string
		bad      poison.Value
		want     Mend
	}{
		{duration, `"7d"`, Mend{`"168h"`, false}},
		{duration, `"1.5d"`, Mend{`"36h"`, false}},
		{duration, `"-1w"`, Mend{`"-168h"`, false}},
		{duration, `"1 hour 30 min"`, Mend{`"90m"`, false}},
		{duration, `"500MS"`, Mend{`"500ms"`, false}},
		{duration, `"P1DT1M"`, Mend{`"1441m"`, false}},
		{duration, `"P1M"`, Mend{"", true}},
		{duration, `"1h1q"`, Mend{"", true}},
		{duration, `"999999w"`, Mend{"", true}},
		{duration, `"2562048h"`, Mend{`"876000h"`, true}},
		{"type: string, pattern: '^([0-9]+(s|m))+$'", `"153722868m"`, Mend{`"52560000m"`, true}},
		{"type: array, items: {" + duration + "}", `[""]`, Mend{`"1h"`, true}},
		{quantity, `"2 GiB"`, Mend{`"2Gi"`, false}},
		{quantity, `"1KB"`, Mend{`"1k"`, false}},
		{quantity, `"1e-999999999"`, Mend{"", true}},
		{"type: string, format: date-time", `"2024-01-02t03:04:05z"`, Mend{`"2024-01-02T03:04:05Z"`, false}},
		{"type: integer, format: int32", `3000000000`, Mend{`2147483647`, true}},
		{"type: integer", `1.0000000001`, Mend{`1`, true}},
	} {
		bad := Undecodable(objectWith(t, "x", c.property), map[string]any{"x": c.bad.Plain()})
		if len(bad) != 1 {
			t.Errorf("%s gave %+v", c.bad, bad)
		} else if got := mend(bad[0]); got != c.want {
			t.Errorf("%s is mended by %+v, want %+v", c.bad, got, c.want)
		}
	}
}

func TestUndecodableNamesTheValue(t *testing.T) {
	s := objectWith(t, "timeouts", "type: object, additionalProperties: {type: array, items: {type: string}}")
	value, _ := object.Decode([]byte(`{"timeouts": {"a.b": ["1h", null, "7d"]}, "unknownTimeout": "7d"}`))
	if bad := Undecodable(s, value.(map[string]any)); len(bad) != 1 || bad[0].Path.String() != `timeouts["a.b"][2]` || bad[0].Basis != "its name" {
		t.Errorf("got %+v", bad)
	}
}
