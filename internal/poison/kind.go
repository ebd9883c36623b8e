package poison

import (
	"errors"
	"regexp"
	"strings"

	"github.com/kubequirks/kubequirks/internal/decode"
)

// Kind is the reason for which a value does not decode. A value that decodes has none.
type Kind string

// The kinds. Malformed is all that no other explains, so only a field without a guard is expected to admit it.
const (
	Empty     Kind = "the empty string"
	Overflow  Kind = "overflow"
	List      Kind = "a list"
	Malformed Kind = "other text"

	Days       Kind = "days and weeks"
	NoUnit     Kind = "a bare number"
	UpperCase  Kind = "upper case"
	SpelledOut Kind = "spelled-out units"
	ISO8601    Kind = "ISO 8601"
	Junk       Kind = "ignored junk"

	WrongUnit   Kind = "an unknown unit"
	BadExponent Kind = "a bad exponent"
	Hang        Kind = "a decoder hang"

	NoZone    Kind = "no time zone"
	Precision Kind = "not six decimals"
	LowerCase Kind = "lower case"
	BadOffset Kind = "an impossible offset"

	Negative Kind = "a negative number"
	Fraction Kind = "a near-integer"
)

// Rank says how likely a person is to type a value.
type Rank int

// The ranks, likeliest first.
const (
	Typed Rank = iota + 1
	TooLarge
	Oddity
)

// Rank is the rank of the kind's values.
func (k Kind) Rank() Rank {
	switch k {
	case Empty, Days, NoUnit, UpperCase, SpelledOut, ISO8601, WrongUnit, NoZone, Precision, Negative:
		return Typed
	case Overflow:
		return TooLarge
	}
	return Oddity
}

// Classify gives the kind of poison that v is in a field of type t, or "" if it decodes.
func Classify(t decode.Type, v Value) Kind {
	err := v.Decode(t)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, decode.ErrHangs):
		return Hang
	case v == `""`:
		return Empty
	case strings.HasPrefix(string(v), "["):
		return List
	case t.IsInteger() || t == decode.IntOrString:
		return firstShape(integerShapes(t), string(v))
	case !v.IsString():
		return Malformed
	case t == decode.Duration:
		return firstShape(durationShapes(), v.Text())
	case t == decode.Quantity:
		return firstShape(quantityShapes(), v.Text())
	case t == decode.MicroTime && v.Decode(decode.Time) == nil:
		return Precision
	}
	return firstShape(timeShapes(), v.Text())
}

// shape is what the undecodable values of one kind look like, unless an earlier shape has claimed them.
type shape struct {
	kind    Kind
	pattern *regexp.Regexp
}

func like(kind Kind, pattern string) shape { return shape{kind, regexp.MustCompile(pattern)} }

func firstShape(shapes []shape, text string) Kind {
	for _, s := range shapes {
		if s.pattern.MatchString(text) {
			return s.kind
		}
	}
	return Malformed
}
