// Package decode reads JSON values as a controller's Go types would.
package decode

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Type is a Go type that a field of a custom resource may have.
type Type string

// The types that have rules of their own. The sized integers go by their Go names.
const (
	Duration    Type = "Duration"
	Quantity    Type = "Quantity"
	Time        Type = "Time"
	MicroTime   Type = "MicroTime"
	IntOrString Type = "IntOrString"
	String      Type = "string"
)

// ErrHangs stands in for a decode that would run for seconds to hours and cannot be interrupted.
var ErrHangs = errors.New("the decoder would hang on this exponent")

var decoders = map[Type]func([]byte) error{
	Duration:    into[metav1.Duration],
	Quantity:    quantity,
	Time:        into[metav1.Time],
	MicroTime:   into[metav1.MicroTime],
	IntOrString: into[intstr.IntOrString],
	String:      into[string],
	"int8":      into[int8],
	"int16":     into[int16],
	"int32":     into[int32],
	"int64":     into[int64],
	"uint8":     into[uint8],
	"uint16":    into[uint16],
	"uint32":    into[uint32],
	"uint64":    into[uint64],
}

// Names lists the known types.
func Names() []string {
	var names []string
	for t := range maps.Keys(decoders) {
		names = append(names, string(t))
	}
	slices.Sort(names)
	return names
}

// IsInteger reports whether t is one of the sized integers.
func (t Type) IsInteger() bool {
	return decoders[t] != nil && strings.HasPrefix(strings.TrimPrefix(string(t), "u"), "int")
}

// Decode gives the error that client-go would give for this JSON value in a field of type t.
func (t Type) Decode(value []byte) error {
	decoder, ok := decoders[t]
	if !ok {
		return errors.New("unknown type " + string(t))
	}
	return decoder(value)
}

// into decodes through a pointer, as optional fields are: null never fails.
func into[T any](value []byte) error {
	var target *T
	return kubejson.Unmarshal(value, &target)
}

var exponent = regexp.MustCompile(`^[+-]?0*([0-9]*)(?:\.([0-9]*))?[eE]([+-]?[0-9]+)$`)

// quantity screens out exponents whose power of ten the decoder would compute in full.
func quantity(value []byte) error {
	// Powers of ten that take the decoder about a millisecond, and seconds.
	const instant, bearable = 100_000, 10_000_000
	match := exponent.FindStringSubmatch(strings.TrimSpace(strings.Trim(strings.TrimSpace(string(value)), `"`)))
	if match == nil || strings.Trim(match[1]+match[2], "0") == "" {
		return into[resource.Quantity](value)
	}
	// The decoder truncates the exponent to 32 bits, and has a short cut for positive ones on up to 18 digits.
	parsed, err := strconv.ParseInt(match[3], 10, 64)
	power := int64(int32(parsed))
	if power > 0 && max(len(match[1]), 1)+len(match[2]) <= 18 {
		power = 0
	}
	switch power = max(power, -power); {
	case err != nil || power <= instant:
		return into[resource.Quantity](value)
	case power <= bearable:
		return nil
	}
	return ErrHangs
}
