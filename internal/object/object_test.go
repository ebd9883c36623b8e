package object_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/object"
)

func decode(t *testing.T, text string) any {
	t.Helper()
	value, err := object.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestLookup(t *testing.T) {
	in := decode(t, `{"spec":{"ports":[{"port":80}],"none":null},"labels":{"a.b/c":"x","0":"y"}}`)
	for text, want := range map[string]string{
		"spec.ports[0].port": "80", ".spec.none": "null", `labels["a.b/c"]`: `"x"`, `labels['a.b/c']`: `"x"`, "labels.0": `"y"`,
		"spec.ports[1]": "", "labels[0]": "", "spec.none.x": "",
	} {
		path, err := object.ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		if value, found := path.Lookup(in); found != (want != "") || found && object.JSON(value) != want {
			t.Errorf("%s is %v (found: %t), want %q", text, value, found, want)
		}
	}
	for _, bad := range []string{"", "a..b", "a[", "a[-1]", "a[b]", "a b", "a."} {
		if path, err := object.ParsePath(bad); err == nil {
			t.Errorf("%q was read as %s", bad, path)
		}
	}
}

func TestEqualComparesNumbersByValue(t *testing.T) {
	for pair, want := range map[string]bool{
		"1000 1e3": true, "[1.0] [1]": true, `1 "1"`: false, "9007199254740993 9007199254740992": false, "1 1.0000000001": false, "{} []": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if object.Equal(decode(t, a), decode(t, b)) != want {
			t.Errorf("%s equal: want %t", pair, want)
		}
	}
}

func TestChanges(t *testing.T) {
	sent := decode(t, `{"a":"1000m","gone":1,"empty":{"x":false},"list":[{"n":"b"},{"n":"a"}],"null":null,"$patch":"merge"}`)
	got := decode(t, `{"a":"1","added":true,"list":[{"n":"a","more":1},{"n":"b"}]}`)
	var paths []string
	for _, change := range object.Changes(sent.(map[string]any), got.(map[string]any)) {
		paths = append(paths, change.Path.String())
	}
	if !slices.Equal(paths, []string{"a", "gone"}) {
		t.Errorf("the changes are %v", paths)
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"spec.ports[0].port", `metadata.labels["a.b/c"]`, `a['x"y'][3]`, `[""]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := object.ParsePath(text)
		if err != nil {
			return
		}
		if again, err := object.ParsePath(path.String()); err != nil || !slices.Equal(again, path) {
			t.Errorf("%q became %q and then %q (%v)", text, path, again, err)
		}
	})
}
