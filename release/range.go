package release

import (
	"fmt"
	"strings"
)

// AnyPatch as the patch number of a Range's To makes it reach the end of that minor.
const AnyPatch = 1 << 20

// Range is an interval of releases, both ends included.
// A zero From or To leaves that end open, so the zero Range holds every release.
type Range struct {
	From, To Version
}

// Minor is the range of all patch releases of 1.minor.
func Minor(minor int) Range { return Range{Version{minor, 0}, Version{minor, AnyPatch}} }

// ParseRange reads 1.20, <=1.25, >=1.29.3 or 1.21 - 1.24.
func ParseRange(text string) (Range, error) {
	text = strings.TrimSpace(text)
	from, to := text, text
	if rest, ok := strings.CutPrefix(text, "<="); ok {
		r, err := parseTyped(strings.TrimSpace(rest))
		return Range{To: r.To}, err
	}
	if rest, ok := strings.CutPrefix(text, ">="); ok {
		r, err := parseTyped(strings.TrimSpace(rest))
		return Range{From: r.From}, err
	}
	for _, dash := range []string{"..", "-", "–"} {
		if before, after, ok := strings.Cut(text, dash); ok {
			from, to = strings.TrimSpace(before), strings.TrimSpace(after)
		}
	}
	first, firstErr := parseTyped(from)
	last, lastErr := parseTyped(to)
	if firstErr != nil || lastErr != nil {
		return Range{}, fmt.Errorf("%q is not a version range; write 1.20, <=1.25, >=1.29 or 1.21 - 1.24", text)
	}
	if first.From.Compare(last.To) > 0 {
		return Range{}, fmt.Errorf("the range %q runs backwards; put the older version first", text)
	}
	return Range{first.From, last.To}, nil
}

// Contains reports whether v is in the range.
func (r Range) Contains(v Version) bool { return r.From.Compare(v) <= 0 && r.reaches(v) }

// Overlaps reports whether some release is in both ranges.
func (r Range) Overlaps(other Range) bool { return r.reaches(other.From) && other.reaches(r.From) }

func (r Range) reaches(v Version) bool { return r.To == Version{} || v.Compare(r.To) <= 0 }

// String gives the form that ParseRange reads; the zero Range is "".
func (r Range) String() string {
	from, to := r.From.String(), r.To.String()
	if r.From.Patch == 0 && r.From != r.To {
		from = r.From.MinorString()
	}
	if r.To.Patch == AnyPatch {
		to = r.To.MinorString()
	}
	switch {
	case r == Range{}:
		return ""
	case r.From == Version{}:
		return "<=" + to
	case r.To == Version{}:
		return ">=" + from
	case from == to:
		return from
	}
	return from + " - " + to
}
