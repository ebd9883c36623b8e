// Package poison knows the values that an API server stores and a controller's Go type cannot decode:
// their kinds, the guards that let them through or keep them out, a corpus, and a way to make more.
//
// It talks to no server and imports little, because go test -fuzz compiles all of that again.
package poison

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

// Value is a field's value as JSON text, so that "1" is not 1, and 1 is not 1.0.
type Value string

// Of gives the Value of a plain JSON value.
func Of(plain any) Value { return Value(object.JSON(plain)) }

// Spellings gives text as a string and, if it is other JSON too, as that. Null is left out: it never fails.
func Spellings(text string) []Value {
	text = strings.ToValidUTF8(text, "?")
	values := []Value{Of(text)}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		if bare := Value(compact.String()); bare != "null" && !bare.IsString() {
			values = append(values, bare)
		}
	}
	return values
}

// IsString reports whether the value is a JSON string.
func (v Value) IsString() bool { return strings.HasPrefix(string(v), `"`) }

// Plain is the value as a string, a json.Number or another plain JSON value.
func (v Value) Plain() any {
	plain, _ := object.Decode([]byte(v)) // a Value is always JSON
	return plain
}

// Text is the value without a string's quotes and escapes.
func (v Value) Text() string { return object.Text(v.Plain()) }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v), nil }

// Decode gives the error of a controller that has this value in a field of type t.
func (v Value) Decode(t decode.Type) error { return t.Decode([]byte(v)) }

// Shorter orders values by their length.
func Shorter(a, b Value) int { return cmp.Compare(len(a), len(b)) }

// Century bounds the durations whose re-encoding a guard must admit.
const Century = 100 * 365 * 24 * time.Hour

// Reencoded gives what Go writes back after reading a duration from zero up to a Century: 60m becomes 1h0m0s.
func (v Value) Reencoded() (Value, bool) {
	d, err := time.ParseDuration(v.Text())
	return Of(d.String()), err == nil && v.IsString() && d >= 0 && d < Century
}
