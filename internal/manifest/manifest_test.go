package manifest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/object"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"

func read(text string) (*manifest.Set, error) {
	return manifest.Read([]string{manifest.Stdin}, strings.NewReader(text))
}

func places(set *manifest.Set) string {
	var all []string
	for _, o := range set.Objects {
		all = append(all, fmt.Sprintf("%s:%d %s %s", o.File, o.Line, o.Kind(), o.Name()))
	}
	return strings.Join(all, ", ")
}

func TestAnyFormGivesTheSameObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 300 {
		var want []any
		var asYAML, asJSON []string
		for i := range 1 + random.IntN(4) {
			text := []string{"yes", "007", "a: b\n---\n{{ c }}\n", "é😀", ""}[random.IntN(5)]
			value := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": fmt.Sprint("c", i)}, "data": map[string]any{"on": text}}
			data, _ := kubeyaml.Marshal(value)
			want, asYAML, asJSON = append(want, value), append(asYAML, string(data)), append(asJSON, object.JSON(value))
		}
		list, _ := kubeyaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": want})
		text := []string{
			strings.Join(asYAML, "---\n"), "---\n" + strings.Join(asYAML, "--- # next\n# nothing\n---\n") + "---\n",
			strings.Join(asJSON, "\n"), strings.Join(asJSON, "\n---\n"), string(list),
		}[random.IntN(5)]
		text = []string{"", "\ufeff"}[random.IntN(2)] + strings.ReplaceAll(text, "\n", []string{"\n", "\r\n"}[random.IntN(2)])
		set, err := read(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var got []any
		for _, o := range set.Objects {
			got = append(got, o.Value)
		}
		if !object.Equal(got, want) {
			t.Fatalf("%q was read as %s", text, object.JSON(got))
		}
	}
}

func TestListsAnchorsAndLines(t *testing.T) {
	set, err := read(`apiVersion: v1
kind: ConfigMapList
items:
- metadata: {name: a}
  data: &data
    key: value
- metadata: {name: b}
  data: {<<: *data}
---
{apiVersion: v1, kind: List, items: []}
---
{apiVersion: example.com/v1, kind: AccessList, metadata: {name: c}}
`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := places(set), "stdin:4 ConfigMap a, stdin:7 ConfigMap b, stdin:12 AccessList c"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if b := set.Objects[1]; b.LineOf(object.Path{"data", "key"}) != 6 || b.LineOf(object.Path{"data", "absent"}) != 8 {
		t.Error("a merged key is at its anchor, and an absent one at its parent")
	}
}

func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFolderSkipsWhatIsNoManifest(t *testing.T) {
	inFolder(t, map[string]string{
		"a.yaml": configMap, "setup/b.YML": configMap, ".github/c.yaml": "{{", "README.md": "# x", "empty.yaml": "# nothing\n",
		"Chart.yaml": "apiVersion: v2\nname: shop\n", "values.yaml": "kind: DaemonSet\n", "ops.json": `[{"op": "add"}]`,
		"kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
	})
	set, err := manifest.Read([]string{"setup", "."}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := places(set), "setup/b.YML:1 ConfigMap a, a.yaml:1 ConfigMap a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var skipped []string
	for _, note := range set.Notes {
		file, _, _ := strings.Cut(note, ": skipped")
		skipped = append(skipped, file)
	}
	if got, want := strings.Join(skipped, " "), "Chart.yaml empty.yaml kustomization.yaml ops.json values.yaml"; got != want {
		t.Errorf("skipped %s, want %s", got, want)
	}
}

func TestAFolderHidesNoFault(t *testing.T) {
	inFolder(t, map[string]string{
		"plain/a.yaml": "kind: Pod\nmetadata: {name: a}\n", "chart/Chart.yaml": "name: shop\n",
		"chart/templates/a.yaml": configMap + "data: {a: '{{ .Values.a }}'}\n",
	})
	for path, want := range map[string]string{
		"plain": "plain/a.yaml:1: the object needs an apiVersion", "chart": "chart/templates/a.yaml:5: this is an unrendered template",
		"chart/Chart.yaml": "chart/Chart.yaml:1: it is no manifest", "absent": "no such file",
	} {
		if _, err := manifest.Read([]string{path}, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", path, err, want)
		}
	}
}

func TestBadInputNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"": "no manifests in stdin",
		"{{- if .Values.on }}\n" + configMap + "{{- end }}\n":    "stdin:1: this is an unrendered template",
		configMap + "data:\n  a: {{ .Values.a }}\n":              "stdin:6: this is an unrendered template",
		configMap + "  namespace: '{{ .Release.Namespace }}'":    "stdin:5: this is an unrendered template",
		configMap + "  namespace: ${NAMESPACE}":                  "stdin:5: this is an unrendered template",
		configMap + "data:\n  a: |\n    {{ $x }}\n b: [\n":       "not valid YAML",
		configMap + "  namespace: 2024\n":                        "stdin:5: metadata.namespace must be text",
		configMap + "---\napiVersion: v1\nkind: Pod\n":           "stdin:6: the Pod needs a metadata.name",
		configMap + "---\n- a\n":                                 "stdin:6: a list is no manifest",
		"apiVersion: a/b/c\nkind: Pod\nmetadata: {name: a}\n":    "must be VERSION or GROUP/VERSION",
		"apiVersion: v1\nkind: PodList\nitems: [text]\n":         "stdin:3: an item must be an object",
		strings.Repeat(configMap+"---\n", manifest.MaxObjects+1): "over the limit of 20000 objects",
		strings.Repeat("#", manifest.MaxBytes+1):                 "over the limit of 64 MiB",
	} {
		if _, err := read(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80q gave %v, want %s", text, err, want)
		}
	}
}
