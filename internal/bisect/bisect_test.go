package bisect

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// releases has twenty minors with twelve patches each.
func releases() (all []release.Version) {
	for minor := 17; minor <= 37; minor++ {
		for patch := 0; patch < 12 && minor != 19; patch++ {
			all = append(all, release.Version{Minor: minor, Patch: patch})
		}
	}
	return all
}

// searchFor takes an empty answer for a server that does not start.
func searchFor(versions []release.Version, answer func(release.Version) string) (*Result, error) {
	return find(&scenario.Scenario{Name: "trap", Steps: []scenario.Step{{Name: "send it"}}}, versions, func(v release.Version) ([]reports.Cell, error) {
		if answer(v) == "" {
			return []reports.Cell{{Verdict: scenario.Error, Reason: "it crashed"}}, nil
		}
		return []reports.Cell{{Behaviour: scenario.Accepted, Answer: answer(v), Observation: &scenario.Observation{}}}, nil
	})
}

func TestFindsEveryBoundary(t *testing.T) {
	all := releases()
	for i, first := range all[1:] {
		r, err := searchFor(all, func(v release.Version) string {
			return map[bool]string{true: "old", false: "new"}[v.Compare(first) < 0]
		})
		if err != nil {
			t.Fatal(err)
		}
		limit := 8
		if first.Patch > 0 {
			limit += 4
		}
		if !r.Changed || r.Before != all[i] || r.After != first || len(r.Booted) > limit || len(release.Sorted(r.Booted)) != len(r.Booted) || r.Third != nil {
			t.Errorf("for a change in %s: %+v", first, r)
		}
	}
}

func TestSaysWhatItCannotKnow(t *testing.T) {
	byMinor := func(answers map[int]string) func(release.Version) string {
		return func(v release.Version) string {
			for minor := v.Minor; ; minor-- {
				if answer, ok := answers[minor]; ok {
					return answer
				}
			}
		}
	}
	few := slices.DeleteFunc(releases(), func(v release.Version) bool { return v.Patch != 3 })
	for want, answers := range map[string]map[int]string{
		"the two ends agree: 1.17.3 and 1.37.3":                                     {17: "a", 25: "b", 26: "a"},
		"send it 1.18.3 accepted: a 1.20.3 accepted: b":                             {17: "a", 20: "b"},
		"left out: 1.19, 1.20.0 to 1.20.2.":                                         {17: "a", 20: "b"},
		"1.25.3 answered like neither 1.17.3 nor 1.37.3. For the next change":       {17: "a", 25: "b", 26: "c"},
		"left out: 1.25 to 1.26, 1.27.0 to 1.27.2. 1.26.3 gave no answer: it crash": {17: "a", 25: "", 27: "b"},
		"is 1.30.3, after 1.29.3":                                                   {17: "", 18: "a", 30: "b", 37: ""},
		"5 releases gave no answer":                                                 {17: ""},
	} {
		var text string
		if r, err := searchFor(few, byMinor(answers)); err != nil {
			text = err.Error()
		} else {
			text = r.Text()
		}
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("the text lacks %q:\n%s", want, text)
		}
	}
}
