package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
)

// Strict field validation is on by default from 1.25, so the three servers do not agree.
const unknownField = `title: An unknown field under strict validation
steps:
- name: a good object
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: good}}
- name: a misspelt field
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: bad}, dta: {}}
  query: {fieldValidation: Strict}
  expect:
  - {kubernetes: <=1.24, code: 201}
  - {kubernetes: ">=1.25", code: 400}
`

func TestReportsOfThreeShards(t *testing.T) {
	file := testbed.WriteFile(t, "unknown-field.yaml", unknownField)
	minors := []string{testbed.Recent, testbed.BeforeCEL, testbed.FirstCEL}
	all, shards, whole := strings.Join(minors, ","), t.TempDir(), t.TempDir()
	for _, minor := range minors {
		kubequirks(t, "", "run", file, "--k8s", minor, "--out", filepath.Join(shards, minor)).want(t, 0)
	}
	oneRun := kubequirks(t, "", "run", file, "--k8s", all, "--out", whole).want(t, 0, "1 with differences")
	content := func(path ...string) string {
		data, err := os.ReadFile(filepath.Join(path...))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}

	t.Run("merged, they are the matrix of one run", func(t *testing.T) {
		merged := filepath.Join(shards, "merged")
		defer func() { _ = os.RemoveAll(merged) }()
		for range 2 { // the first output is no shard of the second merge
			if got := kubequirks(t, "", "report", "merge", shards, "--expect", all, "--out", merged).want(t, 0); got.stdout != oneRun.stdout {
				t.Errorf("merged:\n%s\none run:\n%s", got.stdout, oneRun.stdout)
			}
		}
		for _, name := range []string{"matrix.md", "junit.xml"} {
			if content(merged, name) != content(whole, name) {
				t.Errorf("%s differs", name)
			}
		}
		kubequirks(t, "", "report", "diff", whole, merged, "--strict").want(t, 0, "0 steps changed, 2 the same")
	})

	t.Run("a bad shard fails the merge, and nothing is written", func(t *testing.T) {
		out, one := filepath.Join(t.TempDir(), "out"), filepath.Join(shards, testbed.Recent)
		results := content(one, "results.json")
		for message, args := range map[string][]string{
			"the shard for 1.20 is missing":      {shards, "--expect", all + ",1.20"},
			"the shard for kind:1.34 is missing": {shards, "--expect", all, "--expect", "kind:1.34"},
			"does not name its versions":         {shards, "--expect", "kind:"},
			"holds no results.json":              {shards, t.TempDir()},
			"no such file":                       {shards, filepath.Join(shards, "1.20")},
			"duplicate shard":                    {shards, one},
			"is truncated":                       {testbed.WriteFile(t, "results.json", results[:len(results)/2])},
			"different catalogues":               {filepath.Join(shards, testbed.FirstCEL), testbed.WriteFile(t, "results.json", strings.Replace(results, "sha256:", "sha256:0", 1))},
		} {
			kubequirks(t, "", append([]string{"report", "merge", "--out", out}, args...)...).want(t, 2, message)
			if _, err := os.Stat(out); err == nil {
				t.Fatalf("%s: the output was written", message)
			}
		}
	})

	t.Run("diff", func(t *testing.T) {
		kubequirks(t, "", "report", "diff", whole).want(t, 1, "a misspelt field", "400 BadRequest", `unknown field "dta"`, "1 step changed, 1 the same")
		kubequirks(t, "", "report", "diff", whole, "--from", "v1.25", "--to", "1.34").want(t, 0, "0 steps changed")
		kubequirks(t, "", "report", "diff", filepath.Join(shards, testbed.BeforeCEL), filepath.Join(shards, testbed.Recent), "--format", "json").want(t, 1, `"step": "a misspelt field"`)
		kubequirks(t, "", "report", "diff", whole, "--from", "1.30").want(t, 2, "no server 1.30; they have: envtest:1.24")
		kubequirks(t, "", "report", "diff", whole, "1.24", "1.34").want(t, 2, "--from and --to")
	})

	t.Run("render gives what the run wrote", func(t *testing.T) {
		for format, want := range map[string]string{
			"text": oneRun.stdout, "json": content(whole, "results.json"), "markdown": content(whole, "matrix.md"),
			"html": content(whole, "matrix.html"), "junit": content(whole, "junit.xml"), "github-annotations": "",
		} {
			if got := kubequirks(t, "", "report", "render", whole, "--format", format).want(t, 0); got.stdout != want {
				t.Errorf("%s differs:\n%s", format, got.stdout)
			}
		}
	})
}
