package fuzz

import (
	"flag"
	"regexp"
	"testing"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/kubequirks/kubequirks/fuzz/internal/wire"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
)

var fromValid = flag.Bool("from-valid", false, "seed the targets with only the values that decode")

func FuzzDuration(f *testing.F)    { fuzz(f, decode.Duration) }
func FuzzQuantity(f *testing.F)    { fuzz(f, decode.Quantity) }
func FuzzTime(f *testing.F)        { fuzz(f, decode.Time) }
func FuzzMicroTime(f *testing.F)   { fuzz(f, decode.MicroTime) }
func FuzzIntOrString(f *testing.F) { fuzz(f, decode.IntOrString) }
func FuzzInteger(f *testing.F)     { fuzz(f, "int32") }

func fuzz(f *testing.F, goType decode.Type) {
	subject := poison.SubjectOf(goType)
	seeds := subject.Corpus()
	if *fromValid {
		seeds = poison.Valid(goType)
	}
	for _, seed := range seeds {
		f.Add(seed.Text())
	}
	models := make([]func(string) bool, len(subject.Guards))
	for i, guard := range subject.Guards {
		models[i] = modelOf(guard.Schema)
	}
	socket := needOracle(f)

	f.Fuzz(func(t *testing.T, text string) {
		if utf8.RuneCountInString(text) > poison.MaxLength {
			t.Skip("too long")
		}
		spellings := poison.Spellings(text)
		text = spellings[0].Text()
		answer := ask(t, socket, wire.Question{Subject: subject.Name, Text: text})
		for _, surprise := range answer.Surprises {
			t.Error(surprise)
		}
		for i, guard := range subject.Guards {
			if models[i] != nil && models[i](text) != answer.Admitted[i] {
				t.Errorf("%q behind %q: the server's verdict is admitted=%t, and that of our copy of its validator is not", text, guard.Name, answer.Admitted[i])
			}
			// The oracle has judged these already. Here the decoder's paths count as coverage.
			for _, value := range spellings {
				poison.Classify(guard.Type, value)
			}
		}
	})
}

// modelOf judges a string with the server's own format checks, which gives the fuzzer coverage of them.
// It is nil for a guard with a CEL rule.
func modelOf(s poison.Schema) func(string) bool {
	if len(s.Rules) > 0 {
		return nil
	}
	pattern := regexp.MustCompile(s.Pattern)
	return func(text string) bool {
		return s.Type != "integer" && (s.Format == "" || strfmt.Default.Validates(s.Format, text)) &&
			pattern.MatchString(text) && int64(utf8.RuneCountInString(text)) >= s.MinLength
	}
}
