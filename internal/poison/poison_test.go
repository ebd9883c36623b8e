package poison

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubequirks/kubequirks/internal/decode"
)

func TestClassify(t *testing.T) {
	for goType, kinds := range map[decode.Type]map[Value]Kind{
		decode.Duration: {
			`"1h"`: "", `"7d"`: Days, `"1H"`: UpperCase, `"1 day"`: SpelledOut, `"P1D"`: ISO8601, `"1h1q"`: Junk,
			`"2562047h"`: "", `"2562048h"`: Overflow, `""`: Empty, `"30"`: NoUnit, `"1q"`: Malformed, `[]`: List,
		},
		decode.Quantity: {
			`"1Gi"`: "", `"1GB"`: WrongUnit, `"1E.5"`: BadExponent, `"1e-999999999"`: Hang, `1e-999999999`: Hang, `" 1e-999999999"`: Hang,
			`"0e-999999999"`: "", `"1e999999999"`: "", `"1e-200000"`: "", `"1234567890123456789e999999999"`: Hang,
			`"1e3294967297"`: Hang, // it wraps around to a negative exponent
		},
		decode.Time:        {`"2024-01-02T03:04:05Z"`: "", `"2024-01-02t03:04:05Z"`: LowerCase, `"2023-02-29T00:00:00Z"`: Malformed},
		decode.MicroTime:   {`"2024-01-02T03:04:05Z"`: Precision},
		decode.IntOrString: {`"2147483648"`: "", `2147483648`: Overflow},
		"int8":             {`-129`: Overflow, `1.0000000001`: Fraction},
		"uint8":            {`-1`: Negative, `255`: ""},
	} {
		for value, want := range kinds {
			if got := Classify(goType, value); got != want {
				t.Errorf("%s as %s is %q, want %q", value, goType, got, want)
			}
		}
	}
}

func TestTheCorpusHasEveryKnownKind(t *testing.T) {
	for _, subject := range Subjects() {
		corpus := subject.Corpus()
		for _, guard := range subject.Guards {
			for _, leak := range append(guard.Leaks, Leak{}) { // and a good value
				if !slices.ContainsFunc(corpus, func(v Value) bool { return Classify(guard.Type, v) == leak.Kind }) {
					t.Errorf("the corpus of %s has nothing of the kind %q", subject.Name, leak.Kind)
				}
			}
		}
	}
}

func TestGeneratedValuesAreJSONAndRepeat(t *testing.T) {
	for _, subject := range Subjects() {
		values := Generate(subject.Corpus(), 2000, 7)
		if !slices.Equal(values, Generate(subject.Corpus(), 2000, 7)) || slices.Equal(values, Generate(subject.Corpus(), 2000, 8)) {
			t.Errorf("%s: the values do not follow the seed", subject.Name)
		}
		for _, v := range append(values, subject.Corpus()...) {
			if !json.Valid([]byte(v)) || v == "null" {
				t.Errorf("%s: %s", subject.Name, v)
			}
		}
	}
}

func TestOurPatternAdmitsWhatGoWrites(t *testing.T) {
	pattern, random := regexp.MustCompile(DurationPattern), rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		if d := time.Duration(random.Int64N(int64(Century)) >> random.IntN(62)); !pattern.MatchString(d.String()) {
			t.Fatalf("it refuses %s", d)
		}
	}
	const largest = "999999.999999999h9999999.999999999m999999999.999999999s999999999999.999999999ms"
	if _, err := time.ParseDuration(largest); err != nil || !pattern.MatchString(largest) {
		t.Errorf("its largest value: %v", err)
	}
}

func TestShrink(t *testing.T) {
	got, err := Shrink(`"12h345d6m"`, func(values []Value) (int, error) {
		return slices.IndexFunc(values, func(v Value) bool { return strings.Contains(v.Text(), "5d") }), nil
	})
	if got != `"5d"` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
