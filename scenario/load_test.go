package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/scenario"
)

// oneStep ends on line 4, inside its step.
const oneStep = "title: t\nsteps:\n- name: s\n  get: {apiVersion: v1, kind: Pod, metadata: {name: p}}\n"

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFaultsNameTheLineAndTheRemedy(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	request := "title: t\nsteps:\n- name: s\n  request: "
	for text, want := range map[string]string{
		"":                                                  "f.yaml:1: the file is empty",
		"apiVersion: v1\nkind: Pod":                         "f.yaml:1: this is a manifest",
		"title: t\n\tsteps: []":                             "not valid YAML",
		"title: t\nsteps: []":                               "needs a step with a name",
		oneStep + "---\n" + oneStep:                         "f.yaml:6: a second document",
		oneStep + "  expct: {code: 200}":                    `f.yaml:5: unknown key "expct" in a step; did you mean "expect"?`,
		oneStep + "  name: again":                           `f.yaml:5: "name" is given twice, also on line 3`,
		oneStep + "  list: {}":                              "f.yaml:5: a step has one verb",
		oneStep + "  ops: []":                               "f.yaml:5: ops belongs only on a patch",
		oneStep + "  expect: {code: ok}":                    `f.yaml:5: "ok" is not a status code`,
		oneStep + "  expect: {kubernetes: 1.20}":            "f.yaml:5: an expectation must check something",
		oneStep + "  expect: {decodes: true}":               "f.yaml:5: decodes needs the step to say how",
		oneStep + "  show: ['a[']":                          `f.yaml:5: "a[" is not a path`,
		oneStep + "  decode: {a: Durration}":                `f.yaml:5: "Durration" is not one of Duration`,
		oneStep + "  query: {a: '${nope}'}":                 "f.yaml:5: ${nope} is not defined here (these are: id, ns)",
		oneStep + "  query: {a: '${repeat a 99999999999}'}": "f.yaml:5: variables expand to more than the limit",
		oneStep + "  kubernetes: 1.30 - 1.20":               "f.yaml:5: the range",
		oneStep + "  expect:\n  - {kubernetes: <=1.25, code: 200}\n  - {kubernetes: '>=1.25.3', code: 404}": "f.yaml:7: the versions of this expectation overlap those on line 6",
		oneStep + "- {name: s, request: {path: /}}":                                                         `f.yaml:5: the step on line 3 is also named "s"`,
		oneStep + "- delete: {apiVersion: v1, kind: Pod}":                                                   "f.yaml:5: delete needs metadata.name",
		request + "{path: 'https://example.invalid/'}":                                                      "is not a path on this server",
		request + "{path: //example.invalid/}":                                                              "is not a path on this server",
		request + "{path: '@example.invalid/'}":                                                             "is not a path on this server",
		request + "{path: /api/%2e%2e/../other}":                                                            "is not a path on this server",
		request + strings.Repeat("[", 300) + strings.Repeat("]", 300):                                       "f.yaml:4: nested more than 200 levels",
		"a: &a [*a]": "nested more than 200 levels",
		bomb:         "aliases expand to more than",
	} {
		if _, err := scenario.Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngave %v, want %q", text, err, want)
		}
	}
	if _, err := scenario.Load(testbed.WriteFile(t, "big.yaml", oneStep+strings.Repeat("# x\n", 300_000))); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("a large file gave %v", err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := oneStep + "  kubernetes: 1.20\n  expect: {code: 404}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": wide,
		"empty documents": "# note\n---\n---\n" + clean + "---\n# end\n",
		"v and quotes":    strings.NewReplacer("1.20", "v1.20", "404", "'404'").Replace(clean),
		"JSON": "{\n\t\"title\": \"t\",\n\t\"steps\": [{\"name\": \"s\", \"kubernetes\": 1.20, \"expect\": {\"code\": 404},\n" +
			"\t\"get\": {\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"p\"}}}]\n}",
	} {
		step := parse(t, text).Steps[0]
		got := fmt.Sprint(step.Kubernetes, " ", step.Expect[0].Code, " ", object.JSON(step.Object))
		if want := `1.20 404 {"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"}}`; got != want {
			t.Errorf("%s was read as %s", name, got)
		}
	}
}

func TestExpand(t *testing.T) {
	step := scenario.Step{Object: map[string]any{"${id}": []any{"${port}", "p${port}", "$${id}", "${repeat ab 2}", "${tricky}"}}}
	expanded, err := step.Expand(map[string]any{"id": "x", "port": 80, "tricky": "${id}"})
	if got, want := object.JSON(expanded.Object), `{"x":[80,"p80","${id}","abab","${id}"]}`; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func FuzzVariables(f *testing.F) {
	for _, seed := range []string{"${id}", "a$${b}${repeat a 3}", "${", "$$${ns}}", "${repeat a -1}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expand := func(text string) (string, error) {
			step, err := scenario.Step{Request: scenario.RawRequest{Path: text}}.Expand(map[string]any{"id": "x"})
			return step.Request.Path, err
		}
		if got, _ := expand(text); len(got) > len(text)+16<<20 {
			t.Errorf("%q grew to %d bytes", text, len(got))
		}
		if got, err := expand(strings.ReplaceAll(text, "${", "$${")); err != nil || got != text {
			t.Errorf("%q, escaped, came back as %q (%v)", text, got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(oneStep + "  until: {code: 2xx}\n  save: {a: b}\n  expect: [{kubernetes: 1.20, causes: [{}], fields: {a: '${a}'}, warnings: [x]}]")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := scenario.Parse("f.yaml", []byte(text)); err == nil && len(s.Steps) == 0 || err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Errorf("%q gave %v", text, err)
		}
	})
}
