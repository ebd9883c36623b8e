package poison

import (
	"math"
	"slices"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/release"
)

// The patterns that we recommend. Each bounds its digits, so nothing that it admits can overflow.
const (
	// DurationPattern also matches the empty string, so it goes with minLength: 1.
	DurationPattern = `^(0|([0-9]{1,6}(\.[0-9]{1,9})?h)?([0-9]{1,7}(\.[0-9]{1,9})?m)?([0-9]{1,9}(\.[0-9]{1,9})?s)?` +
		`([0-9]{1,12}(\.[0-9]{1,9})?(ms|us|µs|ns))?)$`
	QuantityPattern = `^[+-]?([0-9]{1,19}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`
	// The time patterns leave the calendar to format: date-time. Any format lets a list pass for a string,
	// so they go with TimeRule, or with minItems: 1 and maxItems: 0.
	TimePattern      = upToSeconds + `(\.[0-9]{1,9})?(Z|` + offset + `)$`
	MicroTimePattern = upToSeconds + `\.[0-9]{6}(Z|` + offset + `)$`

	upToSeconds = `^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}`
)

// The CEL rules that we recommend. Each works by failing to evaluate on what Go would not read.
const (
	DurationRule = `duration(self) >= duration('0s')`
	IntegerRule  = `type(self) == int`
	TimeRule     = `self >= timestamp('0001-01-01T00:00:00Z')`
	// With == in place of in, the server estimates the cost of comparing two strings of 3 MB.
	IntOrStringRule = `type(self) in [string] || (self >= -2147483648 && self <= 2147483647)`
	// CheapIntOrStringRule just fits the cost limit inside an unbounded list, and reads less well.
	CheapIntOrStringRule = `size(self) >= 0 || self / 2147483648 == 0`
)

// FirstCEL is the first release that enforces CEL rules. Older ones drop them without a word.
var FirstCEL = release.Version{Minor: 25}

// Schema is the part of a CRD's schema that guards use.
type Schema struct {
	Type        string `json:"type,omitempty"`
	IntOrString bool   `json:"x-kubernetes-int-or-string,omitempty"`
	Format      string `json:"format,omitempty"`
	Pattern     string `json:"pattern,omitempty"`
	MinLength   int64  `json:"minLength,omitempty"`
	MinItems    *int64 `json:"minItems,omitempty"`
	MaxItems    *int64 `json:"maxItems,omitempty"`
	Minimum     *int64 `json:"minimum,omitempty"`
	Maximum     *int64 `json:"maximum,omitempty"`
	Rules       []Rule `json:"x-kubernetes-validations,omitempty"`
}

// Rule is a CEL rule.
type Rule struct {
	Rule    string `json:"rule"`
	Message string `json:"message,omitempty"`
}

// Guard is a schema in front of a Go type, and the poison that is known to get past it.
type Guard struct {
	Name   string
	Type   decode.Type
	Schema Schema
	Leaks  []Leak
	// Ours marks a guard that we recommend. It has Leaks only where its rule is dropped.
	Ours bool
	// Lenient marks a guard that is known to admit all that decodes.
	Lenient bool
}

// Leak is a kind of poison that gets past a guard on some releases.
type Leak struct {
	Kind Kind
	On   release.Range
}

// Admits reports whether the kind is known to get past the guard on release v.
func (g Guard) Admits(kind Kind, v release.Version) bool {
	return slices.ContainsFunc(g.Leaks, func(leak Leak) bool { return leak.Kind == kind && leak.On.Contains(v) })
}

// MayRefuseEmpty reports whether release v may refuse "" whatever the guard. 1.20.3 takes it for null in any field.
func MayRefuseEmpty(v release.Version) bool { return v.Minor == 20 }

// Bounds gives the range of an integer type or an IntOrString, as far as JSON numbers in a schema are exact.
func Bounds(t decode.Type) (least, most int64) {
	switch t {
	case "int8":
		return math.MinInt8, math.MaxInt8
	case "int16":
		return math.MinInt16, math.MaxInt16
	case "int32", decode.IntOrString:
		return math.MinInt32, math.MaxInt32
	case "uint8":
		return 0, math.MaxUint8
	case "uint16":
		return 0, math.MaxUint16
	case "uint32":
		return 0, math.MaxUint32
	case "uint64":
		return 0, 1<<53 - 1
	}
	return 1 - 1<<53, 1<<53 - 1
}
