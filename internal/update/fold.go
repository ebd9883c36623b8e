package update

import (
	"maps"
	"slices"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// The minors that someone may have recorded. A range that merely reaches over others, as >=1.25
// does over those still to come, records nothing for them.
const (
	oldestMinor  = 17
	missingMinor = 19 // it is neither prebuilt nor buildable
	newestMinor  = 37 // or the newest that is available
)

// fold lays the answers over what was recorded, and joins neighbours that agree.
// Between neighbours that do not, the releases that nobody ran belong to neither.
func fold(recorded []scenario.Expectation, answers map[release.Version]scenario.Expectation, applies func(release.Version) bool, available []release.Version) []scenario.Expectation {
	changed := false
	for v, answer := range answers {
		old := covering(recorded, v)
		changed = changed || old == nil || signature(*old) != signature(answer)
	}
	if !changed {
		return recorded
	}
	points := stations(recorded, slices.Collect(maps.Keys(answers)), applies, available)
	var folded []scenario.Expectation
	var known []release.Version
	for i, v := range points {
		e, ok := answers[v]
		if old := covering(recorded, v); !ok && old != nil {
			e = *old
		} else if !ok {
			continue
		}
		// The first and the last station of a minor reach to its ends.
		e.Kubernetes = release.Minor(v.Minor)
		if i > 0 && points[i-1].Minor == v.Minor {
			e.Kubernetes.From = v
		}
		if i+1 < len(points) && points[i+1].Minor == v.Minor {
			e.Kubernetes.To = v
		}
		if last := len(folded) - 1; last >= 0 && signature(folded[last]) == signature(e) {
			folded[last].Kubernetes.To = e.Kubernetes.To
		} else {
			folded = append(folded, e)
		}
		known = append(known, v)
	}
	// An end stays closed only where the file had closed it.
	if old := covering(recorded, known[0]); old == nil || old.Kubernetes.From == (release.Version{}) {
		folded[0].Kubernetes.From = release.Version{}
	}
	if old := covering(recorded, known[len(known)-1]); old == nil || old.Kubernetes.To == (release.Version{}) {
		folded[len(folded)-1].Kubernetes.To = release.Version{}
	}
	if len(recorded) > 1 && recorded[0].Kubernetes.From.Compare(recorded[1].Kubernetes.From) > 0 {
		slices.Reverse(folded) // the author lists the newest first
	}
	return folded
}

// stations lists the releases that have a say: those that ran, the newest patch of their minors,
// those that the file names, and one for each further minor that may have been recorded.
func stations(recorded []scenario.Expectation, ran []release.Version, applies func(release.Version) bool, available []release.Version) []release.Version {
	points, newest := slices.Clone(ran), newestMinor
	has := func(minor int) bool { return slices.ContainsFunc(points, release.Minor(minor).Contains) }
	for _, v := range release.NewestPatches(append(slices.Clone(available), ran...)) {
		if newest = max(newest, v.Minor); has(v.Minor) {
			points = append(points, v)
		}
	}
	var minors []int
	for _, e := range recorded {
		// A bound inside a minor has a station on both sides.
		from, to := e.Kubernetes.From, e.Kubernetes.To
		if minors = append(minors, from.Minor, to.Minor); from.Patch > 0 {
			points = append(points, from, release.Version{Minor: from.Minor, Patch: from.Patch - 1})
		}
		if to.Minor > 0 && to.Patch != release.AnyPatch {
			points = append(points, to, release.Version{Minor: to.Minor, Patch: to.Patch + 1})
		}
	}
	for minor := oldestMinor; minor <= newest; minor++ {
		if whole := release.Minor(minor); minor != missingMinor && (applies(whole.From) || applies(whole.To)) {
			minors = append(minors, minor)
		}
	}
	for _, minor := range minors {
		if minor > 0 && !has(minor) {
			points = append(points, release.Version{Minor: minor})
		}
	}
	return release.Sorted(points)
}
