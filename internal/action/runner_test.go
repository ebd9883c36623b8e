// Package action tests the composite action in action.yml, by running its own steps.
package action

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type step struct {
	ID, If, Uses, Run string
	Env, With         map[string]string
}

type definition struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
	Jobs    map[string]struct{ Steps []step } // of a workflow
}

func load(t *testing.T, path string) (d definition) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, path)), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// job is one use of the action, on as much of a GitHub runner as that takes. Another's action is
// recorded and not run, so every cache misses.
type job struct {
	t               *testing.T
	workspace, temp string
	values          map[string]string // what an expression can name
	path            string

	failed       bool
	log, summary string
	outputs      map[string]string
	used         []step
}

func use(t *testing.T, workspace, temp string, inputs map[string]string) *job {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	action := load(t, filepath.Join(root, "action.yml"))
	j := &job{t: t, workspace: workspace, temp: temp, path: os.Getenv("PATH"), outputs: map[string]string{}}
	j.values = map[string]string{"github.action_path": root, "runner.os": "Linux", "runner.arch": "X64"}
	for name, input := range action.Inputs {
		j.values["inputs."+name] = cmp.Or(inputs[name], input.Default)
	}
	for _, s := range action.Runs.Steps {
		j.values["steps."+s.ID+".outcome"] = j.perform(s)
	}
	for name, output := range action.Outputs {
		j.outputs[name] = j.expand(output.Value)
	}
	return j
}

func (j *job) perform(s step) (outcome string) {
	if !j.holds(s.If) {
		return "skipped"
	}
	if s.Uses != "" {
		s.With = maps.Clone(s.With)
		for name, value := range s.With {
			s.With[name] = j.expand(value)
		}
		j.used, j.values["steps."+s.ID+".outputs.cache-primary-key"] = append(j.used, s), s.With["key"]
		return "success"
	}
	files := j.t.TempDir()
	cmd := exec.CommandContext(j.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
	cmd.Dir = j.workspace
	cmd.Env = append(os.Environ(), "PATH="+j.path, "RUNNER_TEMP="+j.temp, "GITHUB_ACTION_PATH="+j.values["github.action_path"])
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"} {
		cmd.Env = append(cmd.Env, name+"="+filepath.Join(files, name))
		if err := os.WriteFile(filepath.Join(files, name), nil, 0o600); err != nil {
			j.t.Fatal(err)
		}
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	log, err := cmd.CombinedOutput()
	j.log += string(log)
	j.summary += read(j.t, filepath.Join(files, "GITHUB_STEP_SUMMARY"))
	for line := range strings.Lines(read(j.t, filepath.Join(files, "GITHUB_PATH"))) {
		j.path = strings.TrimSpace(line) + ":" + j.path
	}
	for line := range strings.Lines(read(j.t, filepath.Join(files, "GITHUB_OUTPUT"))) {
		name, value, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		if j.values["steps."+s.ID+".outputs."+name] = value; !ok {
			j.t.Errorf("%q is not an output", line)
		}
	}
	if err != nil {
		j.failed = true
		return "failure"
	}
	return "success"
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	comparison = regexp.MustCompile(`^([\w.-]+) ([=!])= '(\w*)'$`)
)

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string { return j.values[expression.FindStringSubmatch(match)[1]] })
}

// holds knows comparisons joined by &&. As on GitHub, a step needs success so far unless it asks about cancelled().
func (j *job) holds(condition string) bool {
	condition, always := strings.CutPrefix(expression.ReplaceAllString(condition, "$1"), "!cancelled() && ")
	holds := always || !j.failed
	for term := range strings.SplitSeq(condition, " && ") {
		if match := comparison.FindStringSubmatch(term); match != nil {
			holds = holds && (j.values[match[1]] == match[3]) == (match[2] == "=")
		} else if term != "" {
			j.t.Fatalf("cannot evaluate %q", term)
		}
	}
	return holds
}

// saved gives the folder that was saved under a key with this prefix.
func (j *job) saved(prefix string) string {
	for _, s := range j.used {
		if strings.HasPrefix(s.Uses, "actions/cache/save@") && strings.HasPrefix(s.With["key"], prefix) {
			return s.With["path"]
		}
	}
	return ""
}
