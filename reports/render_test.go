package reports_test

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

const hostile = "</script><img src=x onerror=\"document.title='owned'\"> [a](javascript:x) `b` | **c** ]]>\n::error::boom\r\n##[error]boom \x1b[31m $(id)"

// twentyVersions has a row that changes at 1.25, one that changes at every version, and one that never does.
func twentyVersions(text string) *reports.Results {
	r := &reports.Results{FormatVersion: reports.FormatVersion}
	rows := []reports.Row{{Name: "flips " + text}, {Name: "restless " + strings.Repeat("long-", 30)}, {Name: "steady"}}
	for minor := 17; minor < 37; minor++ {
		r.Columns = append(r.Columns, reports.Column{Version: release.Version{Minor: minor, Patch: 11}, Provider: "envtest", Source: text})
		accepted := reports.Cell{Verdict: scenario.AsExpected, Behaviour: scenario.Accepted, Answer: "201", Observation: &scenario.Observation{
			Code: 201, Body: text, Request: scenario.Sent{Method: "POST", Path: "/api/v1/x", Body: `{"sent":1}`},
		}}
		flipped, restless := accepted, accepted
		if restless.Answer = strings.Repeat("x", minor-16); minor >= 25 {
			flipped = reports.Cell{
				Verdict: scenario.Deviates, Behaviour: scenario.Refused, Answer: "422", Observation: &scenario.Observation{Code: 422, Message: text},
				Findings: []reports.Finding{{File: "a.yaml", Line: 7, What: "code", Expected: "201", Observed: text}},
			}
		}
		for i, cell := range []reports.Cell{flipped, restless, accepted} {
			rows[i].Cells = append(rows[i].Cells, cell)
		}
	}
	for i, name := range []string{"first", "second", "third"} {
		r.Scenarios = append(r.Scenarios, reports.Scenario{
			Name: name, Title: text, Why: "because " + text, Fix: "mend it", Tags: []string{text}, Refs: []string{"javascript:alert(1)"},
			Command: "kubequirks run " + name, Rows: rows[i : i+1],
		})
	}
	return r
}

func rendered(t *testing.T, write func(io.Writer, *reports.Results) error, r *reports.Results) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func writePlain(w io.Writer, r *reports.Results) error { return reports.WriteText(w, r, false) }

func TestTerminalFoldsInto80Columns(t *testing.T) {
	text := rendered(t, writePlain, twentyVersions("a title"))
	for line := range strings.Lines(text) {
		if utf8.RuneCountInString(line) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, want := range []string{
		`1.17–1.24 +1.25–1.36\n +flips a title +ok 201 +!deny 422\n`, `1.17–1.36\n +steady +ok 201\n`, `ok 201\*`,
		`at +a.yaml:7: code\n +expected 201\n +observed a title\n +rerun +kubequirks run first\n`,
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no match for %q in:\n%s", want, text)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	r := twentyVersions(hostile)
	r.Columns[0].Error, r.Notes = hostile, []string{hostile, "::error::first"}
	command := regexp.MustCompile(`(?m)^\s*::|##\[|\x1b|\r`)
	for name, write := range map[string]func(io.Writer, *reports.Results) error{"text": writePlain, "JSON": reports.WriteJSON, "Markdown": reports.WriteMarkdown} {
		if found := command.FindString(rendered(t, write, r)); found != "" {
			t.Errorf("the %s holds %q", name, found)
		}
	}
	unescaped := regexp.MustCompile(`\\.`).ReplaceAllString(rendered(t, reports.WriteMarkdown, r), "")
	for _, markup := range []string{"<img", "[a]", "`", "| **c"} {
		if strings.Contains(unescaped, markup) {
			t.Errorf("the Markdown holds %q as markup", markup)
		}
	}
	var junit struct {
		Suites []struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(rendered(t, reports.WriteJUnit, r)), &junit); err != nil || junit.Suites[19].Tests != 3 || junit.Suites[19].Failures != 1 {
		t.Errorf("the JUnit is %+v (%v)", junit, err)
	}
}

func TestExitCode(t *testing.T) {
	const ok, skip, unknown = scenario.AsExpected, scenario.Skipped, scenario.Unrecorded
	for _, c := range []struct {
		verdicts     []scenario.Verdict
		code, strict int
		result       string
	}{
		{[]scenario.Verdict{ok, scenario.NotApplicable}, 0, 0, "conformant"},
		{[]scenario.Verdict{ok, skip}, 0, 1, "partial"},
		{[]scenario.Verdict{unknown}, 0, 1, "partial"},
		{[]scenario.Verdict{ok, skip, scenario.Deviates}, 1, 1, "deviates"},
		{[]scenario.Verdict{scenario.Deviates, scenario.Error}, 3, 3, "deviates"},
		{[]scenario.Verdict{skip, scenario.NotApplicable}, 3, 3, "partial"},
		{nil, 3, 3, "partial"},
	} {
		rows := []reports.Row{{Cells: []reports.Cell{{Verdict: ok}}}} // set-up is no pass
		for _, verdict := range c.verdicts {
			rows = append(rows, reports.Row{Name: "step", Cells: []reports.Cell{{Verdict: verdict}}})
		}
		r := &reports.Results{Columns: []reports.Column{{}}, Scenarios: []reports.Scenario{{Rows: rows}}}
		if r.Qualify("", "", nil); r.ExitCode(false) != c.code || r.ExitCode(true) != c.strict || r.Qualification.Result != c.result {
			t.Errorf("%q gives %d, strictly %d, and %s", c.verdicts, r.ExitCode(false), r.ExitCode(true), r.Qualification.Result)
		}
	}
}

// testdata/format-1.json is a real run's output. It must never be regenerated: users have files like it.
func TestFormat1OpensWhole(t *testing.T) {
	const path = "testdata/format-1.json"
	r, err := reports.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(path)
	if again := rendered(t, reports.WriteJSON, r); again != string(stored) {
		t.Errorf("reading and writing it gave:\n%s", again)
	}
	dir := t.TempDir()
	if err := reports.WriteDir(dir, r); err != nil {
		t.Fatal(err)
	}
	if back, err := reports.Read(dir); err != nil || !reflect.DeepEqual(back, r) {
		t.Errorf("it did not survive a folder: %v", err)
	}
	for want, content := range map[string][]byte{
		"truncated":        stored[:len(stored)/2],
		"upgrade it":       bytes.Replace(stored, []byte(`"formatVersion": 1`), []byte(`"formatVersion": 99`), 1),
		"no formatVersion": []byte("{}"),
	} {
		_ = os.WriteFile(filepath.Join(dir, "results.json"), content, 0o600)
		if _, err := reports.Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
