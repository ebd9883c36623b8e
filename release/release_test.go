package release_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/release"
)

func version(t *testing.T, text string) release.Version {
	t.Helper()
	v, err := release.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRangeContains(t *testing.T) {
	for _, c := range []struct{ text, in, out string }{
		{"1.20", "1.20.0 1.20.15", "1.2.0 1.21.0"},
		{"v1.30", "v1.30.4-eks-a737599 v1.30.2+k3s1", "1.29.9"},
		{"<=1.25", "1.17.0 1.25.3", "1.26.0"},
		{">= 1.34.3", "1.34.3 1.35.0", "1.34.2"},
		{"1.21 - 1.24", "1.21.0 1.24.17", "1.20.9 1.25.0"},
		{"1.34.0", "1.34.0", "1.34.1"},
		{"<=1.34.0", "1.33.9 1.34.0", "1.34.1"},
	} {
		r, err := release.ParseRange(c.text)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Fields(c.in + " " + c.out) {
			if want := slices.Contains(strings.Fields(c.in), text); r.Contains(version(t, text)) != want {
				t.Errorf("%q contains %s: want %t", c.text, text, want)
			}
		}
	}
	for _, bad := range []string{"", "1", "2.1", "<1.25", "1.24 - 1.21", "1.2.3.4", "1.020", "1.30 1.31"} {
		if r, err := release.ParseRange(bad); err == nil {
			t.Errorf("%q was read as %q", bad, r)
		}
	}
}

func TestRangesOverlapExactlyWhenTheyShareARelease(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func() release.Range {
		from := release.Version{Minor: 20 + random.IntN(3), Patch: random.IntN(3)}
		to := release.Version{Minor: from.Minor + random.IntN(2), Patch: []int{2, 3, release.AnyPatch}[random.IntN(3)]}
		return []release.Range{{From: from}, {To: to}, {From: from, To: to}, {From: from, To: from}}[random.IntN(4)]
	}
	for range 2000 {
		a, b, shared := pick(), pick(), false
		for i := range 60 {
			v := release.Version{Minor: 19 + i/6, Patch: i % 6}
			shared = shared || a.Contains(v) && b.Contains(v)
		}
		if a.Overlaps(b) != shared {
			t.Fatalf("%q overlaps %q: want %t", a, b, shared)
		}
		if again, err := release.ParseRange(a.String()); err != nil || again != a {
			t.Fatalf("%#v was written as %q and read as %#v (%v)", a, a, again, err)
		}
	}
}

var available = []release.Version{{Minor: 34, Patch: 3}, {Minor: 25, Patch: 3}, {Minor: 30, Patch: 3}, {Minor: 34}, {Minor: 33, Patch: 4}}

func TestSelect(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "1.30.3, 1.33.4, 1.34.3",
		"latest":           "1.34.3",
		"all":              "1.25.3, 1.30.3, 1.33.4, 1.34.3",
		"v1.34, 1.30,":     "1.30.3, 1.34.3",
		"1.26..1.33":       "1.30.3, 1.33.4",
		"1.34.0,1.34":      "1.34.0, 1.34.3",
		"1.37.2":           "1.37.2",
		"1.34,1.34,LATEST": "1.34.3",
		"1.19":             "no server for Kubernetes 1.19 is available; these are: 1.25.3, 1.30.3, 1.33.4, 1.34.3",
	} {
		spec, err := release.ParseSpec(text)
		if err != nil {
			t.Fatal(err)
		}
		chosen, err := spec.Select(available)
		got := release.Join(chosen)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q selects %q, want %q", text, got, want)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	for _, seed := range []string{"1.20", "<=1.25.0", ">=v1.29", "1.21 - 1.24.3", "1.3.x..1.30", "1.20.0-1.20.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := release.ParseRange(text)
		if err != nil {
			return
		}
		if again, err := release.ParseRange(r.String()); err != nil || again != r || !r.Overlaps(r) {
			t.Errorf("%q became %q and then %q (%v)", text, r, again, err)
		}
	})
}

func FuzzParseSpec(f *testing.F) {
	for _, seed := range []string{"", "all,latest", "1.29..1.34", "v1.34.3, 1.30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := release.ParseSpec(text)
		if err != nil {
			return
		}
		if chosen, err := spec.Select(available); err == nil && (len(chosen) == 0 || !slices.Equal(chosen, release.Sorted(chosen))) {
			t.Errorf("%q selects %v", text, chosen)
		}
	})
}
