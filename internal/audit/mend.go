package audit

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// Mend is what a patch does with a bad value.
type Mend struct {
	// Replacement is empty if the field is removed.
	Replacement poison.Value `json:"replacement,omitempty"`
	// Guess is set unless the replacement says what the value meant.
	Guess bool `json:"guess"`
}

func (m Mend) advice() string {
	switch {
	case m.Replacement == "":
		return "remove it, as its meaning is lost; check that the controller's default will do"
	case m.Guess:
		return fmt.Sprintf("set %s, which is a guess; check it", m.Replacement)
	}
	return fmt.Sprintf("set %s, which means the same", m.Replacement)
}

// mend prefers the same meaning, then the nearest value that Go can hold, then no value, then any.
func mend(b BadValue) Mend {
	bad, fits := poison.Of(b.Value), fitter(b.field.schema)
	usable := func(v poison.Value) bool { return v.Decode(b.Type) == nil && fits(v) }
	for _, option := range []Mend{{respelled(b.Type, bad), false}, {nearest(b.Type, bad), true}} {
		spellings := []poison.Value{option.Replacement}
		if b.Type == decode.Duration {
			spellings = durationSpellings(option.Replacement)
		}
		if i := slices.IndexFunc(spellings, usable); i >= 0 && option.Replacement != "" {
			return Mend{spellings[i], option.Guess}
		}
	}
	needed := b.field.step == listItem || slices.Contains(b.field.parent.schema.Required, b.field.step)
	if others := samples(b.field, b.Type, nil); needed && len(others) > 0 {
		return Mend{others[0], true}
	}
	return Mend{Guess: true}
}

// respelled gives what a value plainly means, or "".
func respelled(t decode.Type, bad poison.Value) poison.Value {
	text, kind := bad.Text(), poison.Classify(t, bad)
	switch {
	case t == decode.Duration && slices.Contains([]poison.Kind{poison.Days, poison.UpperCase, poison.SpelledOut, poison.ISO8601}, kind):
		if d, ok := looseDuration(text); ok {
			return poison.Of(d.String())
		}
	case kind == poison.WrongUnit:
		return poison.Of(strings.Replace(strings.TrimSuffix(strings.ReplaceAll(text, " ", ""), "B"), "K", kilo(text), 1))
	case kind == poison.LowerCase || kind == poison.Precision:
		if parsed, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil && t == decode.MicroTime {
			return poison.Of(parsed.Format(metav1.RFC3339Micro))
		}
		return poison.Of(strings.ToUpper(text))
	}
	return ""
}

func kilo(quantity string) string {
	if strings.Contains(quantity, "Ki") {
		return "K"
	}
	return "k"
}

// nearest gives the closest value of the type to a number that it cannot hold, or "".
func nearest(t decode.Type, bad poison.Value) poison.Value {
	if t == decode.Duration && poison.Classify(t, bad) == poison.Overflow && !strings.HasPrefix(bad.Text(), "-") {
		return poison.Of(poison.Century.String())
	}
	number, err := strconv.ParseFloat(string(bad), 64)
	if err != nil || !t.IsInteger() && t != decode.IntOrString {
		return ""
	}
	least, most := poison.Bounds(t)
	return poison.Of(int64(min(max(math.Round(number), float64(least)), float64(most))))
}

var durationPart = regexp.MustCompile(`([0-9.]+) ?([^0-9. T]+)`)

// looseDuration reads days, weeks, words, upper case and ISO 8601. The server's own parser would take 1.5d for 5d.
func looseDuration(text string) (time.Duration, bool) {
	const day = 24 * time.Hour
	type unit struct {
		prefix string
		length time.Duration
	}
	units := []unit{
		{"n", time.Nanosecond}, {"u", time.Microsecond}, {"µ", time.Microsecond}, {"mic", time.Microsecond}, {"ms", time.Millisecond},
		{"mil", time.Millisecond}, {"s", time.Second}, {"m", time.Minute}, {"h", time.Hour}, {"d", day}, {"w", 7 * day},
	}
	if date, _, _ := strings.Cut(text, "T"); strings.HasPrefix(date, "P") && strings.ContainsAny(date, "YM") {
		return 0, false // years and months have no fixed length
	}
	total := 0.0
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		number, err := strconv.ParseFloat(part[1], 64)
		i := slices.IndexFunc(units, func(u unit) bool { return strings.HasPrefix(strings.ToLower(part[2]), u.prefix) })
		if err != nil || i < 0 {
			return 0, false
		}
		total += number * float64(units[i].length)
	}
	if strings.HasPrefix(text, "-") {
		total = -total
	}
	return time.Duration(math.Round(total)), math.Abs(total) < math.MaxInt64
}

// durationSpellings gives 168h before 168h0m0s, and smaller units for a pattern that knows no hours.
func durationSpellings(v poison.Value) []poison.Value {
	d, err := time.ParseDuration(v.Text())
	var spellings []poison.Value
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second} {
		if err == nil && d%unit == 0 {
			spellings = append(spellings, poison.Of(fmt.Sprintf("%d%c", d/unit, "hms"[i])))
		}
	}
	return append(spellings, v)
}

type patchOperation struct {
	Op    string       `json:"op"`
	Path  string       `json:"path"`
	Value poison.Value `json:"value,omitempty"`
}

// patchCommand tests each value before it changes it, so that it cannot undo someone's repair or hit a moved item.
func patchCommand(kubectl []string, values []BadValue) string {
	var operations []patchOperation
	for _, b := range values {
		pointer := ""
		for _, segment := range b.Path {
			pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(fmt.Sprint(segment))
		}
		change := patchOperation{"replace", pointer, mend(b).Replacement}
		if change.Value == "" {
			change.Op = "remove"
		}
		operations = append(operations, patchOperation{"test", pointer, poison.Of(b.Value)}, change)
	}
	return shellescape.QuoteCommand(append(slices.Clone(kubectl), "--type", "json", "--patch", asciiJSON(operations)))
}

// asciiJSON escapes what printing would otherwise have to alter to keep a stored value inert.
func asciiJSON(value any) string {
	var text strings.Builder
	for _, r := range object.JSON(value) {
		if r < unicode.MaxASCII && r != '#' {
			text.WriteRune(r)
			continue
		}
		for _, half := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, half)
		}
	}
	return text.String()
}
