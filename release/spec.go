package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Spec is a choice of releases, as --k8s takes it. The zero Spec is the newest three minors.
type Spec struct {
	ranges []Range
	latest bool
}

const defaultMinors = 3

// ParseSpec reads a comma-separated list of 1.34, v1.34.3, 1.29..1.34, latest and all.
func ParseSpec(text string) (Spec, error) {
	var spec Spec
	terms := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
	for _, term := range terms {
		switch term = strings.ToLower(strings.TrimSpace(term)); term {
		case "":
		case "latest":
			spec.latest = true
		case "all":
			spec.ranges = append(spec.ranges, Range{})
		default:
			r, err := ParseRange(term)
			if err != nil {
				return Spec{}, fmt.Errorf("%q is not a choice of versions; write 1.34, v1.34.3, 1.30,1.34, 1.29..1.34 (older first), latest or all", term)
			}
			spec.ranges = append(spec.ranges, r)
		}
	}
	return spec, nil
}

// Exact gives the releases of a spec that names each in full, and so needs no listing.
func (s Spec) Exact() ([]Version, bool) {
	var versions []Version
	for _, r := range s.ranges {
		if !r.isExact() {
			return nil, false
		}
		versions = append(versions, r.From)
	}
	return Sorted(versions), len(versions) > 0 && !s.latest
}

func (r Range) isExact() bool { return r.From == r.To && r != Range{} }

// Select applies the spec to the releases at hand. A minor means its newest patch among them.
// A release that is named in full is selected even when it is not among them.
func (s Spec) Select(available []Version) ([]Version, error) {
	if exact, ok := s.Exact(); ok {
		return exact, nil
	}
	minors := NewestPatches(available)
	if len(minors) == 0 {
		return nil, errors.New("no Kubernetes version is available")
	}
	var chosen []Version
	switch {
	case s.latest:
		chosen = append(chosen, minors[len(minors)-1])
	case len(s.ranges) == 0:
		chosen = minors[max(0, len(minors)-defaultMinors):]
	}
	for _, r := range s.ranges {
		inside := NewestPatches(slices.DeleteFunc(slices.Clone(available), func(v Version) bool { return !r.Contains(v) }))
		if r.isExact() {
			inside = []Version{r.From}
		}
		if len(inside) == 0 {
			return nil, fmt.Errorf("no server for Kubernetes %s is available; these are: %s", r, Join(minors))
		}
		chosen = append(chosen, inside...)
	}
	return Sorted(chosen), nil
}

// Sorted gives the versions from old to new, each once.
func Sorted(versions []Version) []Version {
	return slices.Compact(slices.SortedFunc(slices.Values(versions), Version.Compare))
}

// NewestPatches keeps the newest version of each minor, from old to new.
func NewestPatches(versions []Version) []Version {
	sorted := Sorted(versions)
	var newest []Version
	for i, v := range sorted {
		if i == len(sorted)-1 || sorted[i+1].Minor != v.Minor {
			newest = append(newest, v)
		}
	}
	return newest
}

// Join lists versions for a message.
func Join(versions []Version) string {
	names := make([]string, len(versions))
	for i, v := range versions {
		names[i] = v.String()
	}
	return strings.Join(names, ", ")
}

// IsZero reports whether the spec chose nothing, and so means the default.
func (s Spec) IsZero() bool { return len(s.ranges) == 0 && !s.latest }

// Filter keeps every version that the spec covers, and not just the newest patch of each minor.
func (s Spec) Filter(versions []Version) []Version {
	sorted := Sorted(versions)
	var kept []Version
	for i, v := range sorted {
		if s.latest && i == len(sorted)-1 || slices.ContainsFunc(s.ranges, func(r Range) bool { return r.Contains(v) }) {
			kept = append(kept, v)
		}
	}
	return kept
}
