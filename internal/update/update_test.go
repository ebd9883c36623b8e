package update

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// answers has, for each release, what the steps observed. The last one stands for the remaining steps.
type answers map[string][]scenario.Observation

var (
	created = scenario.Observation{Code: 201, Body: "{}"}
	warned  = scenario.Observation{Code: 201, Body: "{}", Warnings: []string{"so be it"}}
	refused = scenario.Observation{Code: 422, Reason: "Invalid", Message: "spec: is immutable", Causes: []scenario.Cause{{Field: "spec", Type: "Forbidden", Message: "is immutable"}}}
	bad     = scenario.Observation{Code: 400, Reason: "BadRequest", Message: "no good"}
)

func version(t *testing.T, text string) release.Version {
	t.Helper()
	v, err := release.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// judged makes the rows that a run would. An observation without a code is an error cell.
func judged(t *testing.T, s *scenario.Scenario, ran answers) ([]reports.Column, []reports.Row) {
	t.Helper()
	var columns []reports.Column
	rows := make([]reports.Row, len(s.Steps))
	for name, observations := range ran {
		v := version(t, name)
		columns = append(columns, reports.Column{Version: v})
		for i, step := range s.Steps {
			o, cell := observations[min(i, len(observations)-1)], reports.Cell{Verdict: scenario.Error}
			if o.Code != 0 && s.AppliesTo(step, v) {
				judgement := step.Judge(v, &o)
				cell = reports.Cell{Verdict: judgement.Verdict, Behaviour: scenario.Accepted, Observation: &o}
				for _, m := range judgement.Mismatches {
					cell.Findings = append(cell.Findings, reports.Finding{What: m.What, Line: m.Line})
				}
			}
			rows[i].Cells = append(rows[i].Cells, cell)
		}
	}
	return columns, rows
}

func revise(t *testing.T, file, text string, ran answers) *Revision {
	t.Helper()
	s, err := scenario.Parse(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	columns, rows := judged(t, s, ran)
	r, err := Revise(s, columns, rows, []release.Version{{Minor: 34, Patch: 0}, {Minor: 34, Patch: 3}})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return r
}

const head = "title: t\nsteps:\n- name: a\n  request: {path: /}\n"

func TestEdits(t *testing.T) {
	shown := scenario.Observation{
		Code: 200, Body: `{"a": "cut`, Variables: map[string]any{"id": "kq1"}, Absent: []string{"gone"},
		Shown: map[string]any{"a": "pv-kq1", "b": "no", "c": "1.20", "d": "x\n${y}", "token": redacted},
	}
	for _, c := range []struct {
		name, before string
		ran          answers
		after        string
	}{
		{"one answer needs no range", head + "\n# end\n", answers{"1.30.3": {created}, "1.34.3": {created}}, head + "  expect: {code: 201}\n\n# end\n"},
		{"no final newline", strings.TrimSpace(head), answers{"1.34.3": {created}}, head + "  expect: {code: 201}"},
		{"an empty key", head + "  expect: # to do\n", answers{"1.34.3": {created}}, head + "  expect: {code: 201} # to do\n"},
		{"a gap that nobody ran", head, answers{"1.18.8": {created}, "1.19.1": {{}}, "1.20.3": {refused}}, head + `  expect:
  - {kubernetes: <=1.18, code: 201}
  - kubernetes: '>=1.20'
    code: 422
    reason: Invalid
    causes:
    - {field: spec, type: Forbidden}
`},
		{"patches that differ", head, answers{"1.33.4": {created}, "1.34.0": {warned}, "1.34.3": {created}}, head + `  expect:
  - {kubernetes: <=1.33, code: 201, warnings: 0}
  - {kubernetes: 1.34.0, code: 201, warnings: 1}
  - {kubernetes: '>=1.34.3', code: 201, warnings: 0}
`},
		{"an older patch does not speak for its minor", head + "  expect: {code: 201}\n", answers{"1.34.0": {bad}}, head + `  expect:
  - {kubernetes: <=1.33, code: 201}
  - {kubernetes: 1.34.0, code: 400, reason: BadRequest}
  - {kubernetes: '>=1.34.3', code: 201}
`},
		{"an open end records nothing before 1.17, and nothing for 1.19", head + "  expect: {code: 201}\n", answers{"1.17.5": {bad}, "1.18.8": {bad}}, head + `  expect:
  - {kubernetes: <=1.18, code: 400, reason: BadRequest}
  - {kubernetes: '>=1.20', code: 201}
`},
		{"a boundary moves, with its comments", head + `  expect:   # both
  # old
  - {kubernetes: <=1.24, code: 2xx} # loose
  - code: 400 # first
    # why
    kubernetes: ">=1.25"
    message: "no good" # by hand
  # after
  show: []
`, answers{"1.25.3": {created}}, head + `  expect: # both
  # old
  - {kubernetes: <=1.25, code: 2xx} # loose
  - code: 400 # first
    # why
    kubernetes: '>=1.26'
    message: "no good" # by hand
  # after
  show: []
`},
		{"a comment outlives its entry", head + "  expect:\n  - {kubernetes: <=1.17, code: 500} # was '#1'\n  - {kubernetes: '>=1.18', code: 201}\n",
			answers{"1.17.5": {created}}, head + "  # was '#1'\n  expect: {code: 201}\n"},
		{"wording outlives a wrong code", "kubernetes: 1.34\n" + head + "  expect:\n    message: immutable\n    code: 400\n    causes: [{field: specs, message: is imm}]\n",
			answers{"1.34.3": {refused}}, "kubernetes: 1.34\n" + head + "  expect:\n    message: immutable\n    code: 422\n    reason: Invalid\n    causes: [{field: spec, type: Forbidden, message: is imm}]\n"},
		{"wording stays where it holds", head + "  expect: {code: 400, message: other}\n", answers{"1.17.5": {bad}}, head + `  expect:
  - {kubernetes: <=1.17, code: 400, reason: BadRequest}
  - {kubernetes: '>=1.18', code: 400, message: other}
`},
		{"wording that holds nowhere is left to its author", "kubernetes: 1.34\n" + head + "  expect: {code: 400, message: typo}\n", answers{"1.34.3": {bad}}, ""},
		{"a loose check that holds", head + "  expect:   {code: 4xx}\n", answers{"1.34.3": {refused}}, ""},
		{"an error", head + "  expect: {code: 200}\n", answers{"1.34.3": {{}}}, ""},
		{"a wait that ran out", head + "  until: {code: 2xx}\n", answers{"1.34.3": {bad}}, ""},
		{"shown values of a body that was cut", head, answers{"1.34.3": {shown}}, head + `  expect:
    code: 200
    fields: {a: 'pv-${id}', b: 'no', c: '1.20', d: "x\n$${y}"}
    present: [token]
    absent: [gone]
`},
		{"paths stay checked", "kubernetes: 1.34\n" + head + "  expect: {code: 200, fields: {a: 1, b: 2, c: 3}, absent: [d]}\n",
			answers{"1.34.3": {{Code: 200, Body: `{"a": 1, "b": 5, "d": 0}`}}}, "kubernetes: 1.34\n" + head + "  expect: {code: 200, fields: {a: 1, b: 5}, present: [d], absent: [c]}\n"},
		{"aliases follow or keep their value", "kubernetes: 1.34\n" + head + `  expect: &old {code: &code 201}
- {name: follows, request: {path: /}, expect: *old}
- name: stays
  request: {path: /}
  until: *old
  expect: *old
- {request: {path: /, body: [*code]}}
`, answers{"1.34.3": {bad, bad, created}}, "kubernetes: 1.34\n" + head + `  expect: &old {code: 400, reason: BadRequest}
- {name: follows, request: {path: /}, expect: *old}
- name: stays
  request: {path: /}
  until: {code: 201}
  expect: {code: 201}
- {request: {path: /, body: [201]}}
`},
		{"a merged step", "kubernetes: 1.34\ntitle: t\nsteps:\n- &a {name: é, request: {path: /}, expect: {code: 201}}\n- {<<: *a, name: b}\n", answers{"1.34.3": {bad, created}},
			"kubernetes: 1.34\ntitle: t\nsteps:\n- &a {name: é, request: {path: /}, expect: {code: 400, reason: BadRequest}}\n- {<<: *a, name: b, expect: {code: 201}}\n"},
		{"indented lists and a block scalar", "title: t\nsteps:\n  - name: a\n    request:\n      path: /\n      body: |\n        a\n        # b\n...\n", answers{"1.34.3": {refused}},
			"title: t\nsteps:\n  - name: a\n    request:\n      path: /\n      body: |\n        a\n        # b\n    expect:\n      code: 422\n      reason: Invalid\n      causes:\n        - {field: spec, type: Forbidden}\n...\n"},
		{"JSON", "{\"title\": \"t\", \"steps\": [{\n\t\"name\": \"a}\",\n\t\"request\": {\"path\": \"/\"}\n}]}\n", answers{"1.34.3": {bad}},
			"{\"title\": \"t\", \"steps\": [{\n\t\"name\": \"a}\",\n\t\"request\": {\"path\": \"/\"},\n\t\"expect\": {\"code\": 400, \"reason\": \"BadRequest\"}\n}]}\n"},
	} {
		if c.after == "" {
			c.after = c.before
		}
		for form, save := range map[string]func(string) string{
			"LF":           func(text string) string { return text },
			"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"UTF-16": func(text string) string {
				text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return text
			},
		} {
			t.Run(c.name+"/"+form, func(t *testing.T) {
				if got := string(revise(t, "t.yaml", save(c.before), c.ran).after.Source); got != save(c.after) {
					t.Errorf("got\n%s\nwant\n%s", got, c.after)
				}
			})
		}
	}
}

// Runs of random releases pile up in one file, while a model keeps the last answer of each.
func TestFoldingProperties(t *testing.T) {
	var all []string
	for minor := oldestMinor; minor <= newestMinor; minor++ {
		if minor == 34 {
			all = append(all, "1.34.0")
		}
		if minor != missingMinor {
			all = append(all, fmt.Sprintf("1.%d.3", minor))
		}
	}
	for seed := range uint64(100) {
		random, text, model := rand.New(rand.NewPCG(seed, 0)), head, map[string]string{}
		for range 5 {
			ran, code := answers{}, 400
			for _, name := range all {
				if random.IntN(4) == 0 {
					code = 400 + random.IntN(3)
				}
				if random.IntN(3) == 0 {
					ran[name], model[name] = []scenario.Observation{{Code: code}}, strconv.Itoa(code)
				}
			}
			if ran["1.34.3"] != nil && ran["1.34.0"] == nil && !strings.Contains(text, "1.34.") {
				delete(model, "1.34.0") // the newest patch speaks for a minor that the file does not divide
			}
			r := revise(t, "t.yaml", text, ran)
			text = string(r.after.Source)
			check := func(holds bool, property string) {
				if !holds {
					t.Fatalf("seed %d: not so: %s\n%s\nfrom\n%s\nwith %v", seed, property, text, r.before.Source, ran)
				}
			}
			before, after := r.before.Steps[0].Expect, r.after.Steps[0].Expect
			for _, name := range all {
				old, now := covering(before, version(t, name)), covering(after, version(t, name))
				check(model[name] == "" || now != nil && now.Code == model[name], name+" expects its last answer")
				check(ran[name] != nil || old == nil || name == "1.34.0" || now != nil && now.Code == old.Code, name+" keeps what was recorded")
			}
			for i := 1; i < len(after); i++ {
				check(after[i].Code != after[i-1].Code, "neighbours differ")
				check(after[i].Kubernetes.From.Minor != missingMinor && after[i-1].Kubernetes.To.Minor != missingMinor, "no bound is 1.19")
				check(after[i].Kubernetes.From.Patch%3 == 0, "no bound is a patch that nobody has")
			}
			check(revise(t, "t.yaml", text, ran).Steps == 0, "a second update changes nothing")
		}
	}
}

// The catalogue has every style of anchor and merge. Revise fails unless the edited file reads back as meant.
func TestEachFixtureCanBeRewritten(t *testing.T) {
	all, err := fixtures.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		for parity := range 2 {
			observations := make([]scenario.Observation, len(s.Steps))
			for i := parity; i < len(observations); i += 2 {
				observations[i] = scenario.Observation{Code: 418}
			}
			after := revise(t, s.File, string(s.Source), answers{"1.21.2": observations, "1.34.3": observations}).after
			if strings.Count(string(after.Source), " # ") < strings.Count(string(s.Source), " # ") {
				t.Errorf("%s lost a comment:\n%s", s.File, after.Source)
			}
		}
	}
}

func TestSave(t *testing.T) {
	dir := t.TempDir()
	file, link, text := filepath.Join(dir, "file.yaml"), filepath.Join(dir, "link.yaml"), head+"- {name: b, request: {path: /}, until: {code: 2xx}}\n"
	if os.WriteFile(file, []byte(text), 0o600) != nil || os.Symlink(file, link) != nil {
		t.Fatal("no file")
	}
	r := revise(t, link, text, answers{"1.34.3": {bad}})
	if err := r.Save(); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(file)
	if info, _ := os.Stat(file); !slices.Equal(saved, r.after.Source) || info.Mode().Perm() != 0o600 {
		t.Errorf("the link's target has mode %v and holds\n%s", info.Mode(), saved)
	}
	if a, b := r.rows[0].Cells[0], r.rows[1].Cells[0]; a.Verdict != scenario.AsExpected || b.Verdict != scenario.Deviates || b.Findings[0].Line != 6 {
		t.Errorf("the cells are %+v and %+v", a, b)
	}
	if err := revise(t, link, text, answers{"1.34.3": {created}}).Save(); err == nil || !strings.Contains(err.Error(), "edited during the run") {
		t.Errorf("a file that has changed since it was read gives %v", err)
	}
}
