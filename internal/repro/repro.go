// Package repro writes a scenario as a bash script that needs only kubectl, and as Markdown for a bug report.
//
// The script sends the scenario's very requests through kubectl proxy. kubectl's own verbs would not do:
// they validate, look kinds up and add a resourceVersion, and so hide many of the answers under test.
package repro

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// runtime is the part that every script has. It ends by calling steps.
//
//go:embed runtime.sh
var runtime string

const header = `#
# This uses kubectl's CURRENT CLUSTER. It makes a namespace, sends the requests
# below, and deletes what they created and nothing else. While it runs, a
# kubectl proxy with your credentials listens on a random port of 127.0.0.1.
#
# Exit code: 0 reproduced; 1 the server answered otherwise; 3 could not find out.
# ${ns} is that namespace, and ${id} is a random word. Written by kubequirks repro.
`

// Repro is a scenario in both forms. The Markdown holds the script.
type Repro struct {
	Script, Markdown string
}

// Write fails, with the reason, for a scenario that no script can replay safely and faithfully.
func Write(s *scenario.Scenario) (Repro, error) {
	steps, err := writeSteps(s)
	if err != nil {
		return Repro{}, fmt.Errorf("no script is written for %s: %w; `kubequirks run --keep` replays it on a server of its own", s.Name, err)
	}
	intro := comment(s.Name + ": " + s.Title)
	if len(s.FeatureGates) > 0 {
		var gates []string
		for _, name := range slices.Sorted(maps.Keys(s.FeatureGates)) {
			gates = append(gates, fmt.Sprintf("%s=%t", name, s.FeatureGates[name]))
		}
		intro += "#\n" + comment("The server must have been started with --feature-gates="+strings.Join(gates, ","))
	}
	script := "#!/usr/bin/env bash\n" + intro + header + "\nsteps() {\n" + steps + "}\n\n" + runtime
	return Repro{script, markdown(s, script)}, nil
}

func comment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(plain.Wrap("", text, 78)) {
		out.WriteString("# " + line)
	}
	return out.String()
}

var backticks = regexp.MustCompile("`{3,}")

func markdown(s *scenario.Scenario, script string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(script, -1) {
		fence = max(fence, run+"`")
	}
	return fmt.Sprintf(`### %s

%s
To reproduce it, run this script against a test cluster. It needs bash and kubectl, uses the current context, and
deletes what it creates. It exits 0 if the server answers as above, and 1 if it does not.

<details><summary>repro.sh</summary>

%sbash
%s%[3]s

</details>
`, plain.Markdown(s.Name), explain.Describe(s).Markdown(), fence, script)
}

// Pin gives the scenario with only the steps and answers of one version, to be expected of any server.
// A minor stands for its newest patch.
func Pin(s *scenario.Scenario, version release.Range) (*scenario.Scenario, error) {
	pinned := *s
	pinned.Title, pinned.Kubernetes, pinned.Steps = fmt.Sprintf("%s (the answers of %s)", s.Title, version), release.Range{}, nil
	for _, step := range s.Steps {
		if !s.AppliesTo(step, version.To) {
			continue
		}
		if step.Kubernetes = (release.Range{}); len(step.Expect) > 0 {
			e, recorded := step.ExpectationFor(version.To)
			if !recorded {
				return nil, fmt.Errorf("%s:%d: no answer is recorded for %s; `kubequirks run --update` records it", s.File, step.Line, version)
			}
			e.Kubernetes = release.Range{}
			step.Expect = []scenario.Expectation{e}
		}
		pinned.Steps = append(pinned.Steps, step)
	}
	if !slices.ContainsFunc(pinned.Steps, func(step scenario.Step) bool { return step.Name != "" }) {
		return nil, fmt.Errorf("%s is written for %s, and not for %s", s.Name, cmp.Or(s.Kubernetes.String(), "other releases"), version)
	}
	return &pinned, nil
}
