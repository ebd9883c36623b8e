package action

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/testbed"
)

// The server answers 201, so line 10 is wrong.
const deviating = `title: A ConfigMap
steps:
- name: read the version
  request: {path: /version}
- name: create it
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  expect:
    warnings: 0
    fields: {kind: ConfigMap}
    code: 409
`

func (j *job) want(failed bool, result string, logged ...string) {
	j.t.Helper()
	if j.failed != failed || j.outputs["result"] != result {
		j.t.Fatalf("failed = %t with the outputs %v, want %t and the result %q\n%s", j.failed, j.outputs, failed, result, j.log)
	}
	for _, text := range logged {
		if !strings.Contains(j.log, text) {
			j.t.Errorf("the log lacks %q:\n%s", text, j.log)
		}
	}
}

// The uses share one runner, so that the program is built once.
func TestAction(t *testing.T) {
	workspace, temp := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{"my traps/wrong.yaml": deviating, "right.yaml": strings.Replace(deviating, "409", "201", 1)} {
		path := filepath.Join(workspace, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("none puts the program on PATH", func(t *testing.T) {
		j := use(t, workspace, temp, map[string]string{"command": "none"})
		j.perform(step{Run: "kubequirks version"})
		j.want(false, "", "kubequirks source-")
		if _, err := os.Stat(filepath.Join(j.saved("kubequirks-program-"), "kubequirks")); err != nil {
			t.Errorf("the program is not in what was cached: %v", err)
		}
	})

	t.Run("a deviation", func(t *testing.T) {
		j := use(t, workspace, temp, map[string]string{"k8s": testbed.Recent, "paths": "'my traps'\r\n", "args": "--repeat 2"})
		j.want(true, "deviates", "\n::error file=my traps/wrong.yaml,line=10,title=wrong%3A create it::code%0Aexpected: 409%0Aobserved: 201")
		if j.outputs["deviations"] != "1" || j.outputs["as-expected"] != "1" || j.outputs["errors"] != "0" {
			t.Errorf("the outputs are %v", j.outputs)
		}
		for name, value := range j.outputs {
			if value == "" {
				t.Errorf("the output %s is empty", name)
			}
		}
		if matrix := read(t, filepath.Join(workspace, j.outputs["out"], "matrix.md")); j.summary != matrix || !strings.Contains(matrix, "1 deviation") {
			t.Errorf("the summary is:\n%s", j.summary)
		}
		if servers, _ := filepath.Glob(filepath.Join(j.saved("kubequirks-servers-"), "*", testbed.Recent+".*", "kube-apiserver")); len(servers) == 0 {
			t.Errorf("the server is not in what was cached: %v", j.used)
		}
	})

	t.Run("the matrix workflow misses the shards that its plan lists", func(t *testing.T) {
		j := use(t, workspace, temp, map[string]string{"command": "none"})
		jobs := load(t, "../../.github/workflows/matrix.yml").Jobs
		script := func(job string) step {
			return jobs[job].Steps[slices.IndexFunc(jobs[job].Steps, func(s step) bool { return s.Run != "" })]
		}
		j.perform(script("plan"))
		for _, provider := range []string{"envtest", "kind"} {
			var include []struct{ Version string }
			if err := json.Unmarshal([]byte(j.values["steps.list.outputs."+provider]), &include); err != nil || len(include) == 0 {
				t.Fatalf("the plan for %s is no matrix: %v\n%s", provider, err, j.log)
			}
			j.values["join(fromJSON(needs.plan.outputs."+provider+").*.version, ',')"] = include[0].Version
		}
		if err := os.CopyFS(filepath.Join(workspace, "out/shards/one"), os.DirFS(filepath.Join(workspace, j.outputs["out"]))); err != nil {
			t.Fatal(err)
		}
		j.perform(script("merge"))
		j.want(true, "", "the shard for envtest:1.", "the shard for kind:1.", "there are: envtest:"+testbed.Recent)
	})

	t.Run("bad input is no shell, and reports no earlier results", func(t *testing.T) {
		const shell = "$(touch expanded) `touch expanded`; touch expanded"
		for input, message := range map[string]string{
			"k8s": "not a choice of versions", "provider": "unknown provider", "tag": "nothing has the tag", "strict": "invalid argument",
			"paths": "no scenario or file is named", "args": "no scenario or file is named", "command": "must be run, try or none",
		} {
			j := use(t, workspace, temp, map[string]string{input: shell})
			j.want(true, "error", message)
			if _, err := os.Stat(filepath.Join(workspace, "expanded")); err == nil || j.saved("kubequirks-servers-") != "" {
				t.Fatalf("the input %s was run as shell, or an empty cache was saved", input)
			}
		}
		use(t, workspace, temp, map[string]string{"paths": "it's.yaml"}).want(true, "error", "a quote that is not closed")
	})

	t.Run("a manifest that is refused", func(t *testing.T) {
		manifest := testbed.WriteFile(t, "service.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  ports:\n  - port: 99999\n")
		j := use(t, workspace, temp, map[string]string{"command": "try", "k8s": testbed.Recent, "paths": manifest})
		j.want(true, "deviates", "::error file="+manifest+",line=6,")
	})

	t.Run("a pass on an existing cluster", func(t *testing.T) {
		kubeconfig := testbed.Kubeconfig(t, testbed.Start(t, testbed.Recent, harness.Options{}))
		j := use(t, workspace, temp, map[string]string{"kubeconfig": kubeconfig, "paths": "right.yaml", "strict": "true", "out": "second run"})
		j.want(false, "passed")
		if strings.Contains(j.log, "::error") || !strings.Contains(j.summary, "conformant") {
			t.Errorf("the log and the summary are:\n%s%s", j.log, j.summary)
		}
	})
}

// An expression in a script is pasted in before the shell reads it.
func TestNoScriptHoldsAnExpression(t *testing.T) {
	steps := load(t, "../../action.yml").Runs.Steps
	workflows, _ := filepath.Glob("../../.github/workflows/*.yml")
	for _, path := range workflows {
		for _, job := range load(t, path).Jobs {
			steps = append(steps, job.Steps...)
		}
	}
	if len(workflows) == 0 {
		t.Fatal("there is no workflow")
	}
	for _, s := range steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("pass the value through env: %s", s.Run)
		}
	}
}
