package reports_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubequirks/kubequirks/reports"
)

func forGitHub(t *testing.T, write func(io.Writer, *reports.Results) error, r *reports.Results) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnnotations(t *testing.T) {
	setUp := grid("1.34.3", "set-up error", "a error", "b error")
	setUp.Scenarios[0].Rows[0].Name = ""
	lost := grid("1.34.3", "a error", "b error")
	lost.Columns[0].Error = "because\nthe log"
	known := grid("1.34.3", "a 422!")
	known.Qualify("", "", []reports.KnownDeviation{{Scenario: "trap", Reason: "on purpose"}})
	hostile := grid("1.34.3", "a 422!")
	hostile.Scenarios[0].Rows[0].Cells[0].Findings[0] = reports.Finding{File: "a,b:100%.yaml", Line: 3, What: "x\r\n::stop-commands::y ##[z] %0A"}

	for want, r := range map[string]*reports.Results{
		"": grid("1.34.3", "a 201", "b n/a"),
		"::error file=trap.yaml,line=21,title=trap%3A b::code%0Aexpected: 200%0Aobserved: 422%0Aon: 1.30.3, 1.34.3\n": grid("1.30.3 1.31.4 1.34.3", "a 201 201 201", "b 422! 200 422!"),

		"::warning file=trap.yaml,line=10,title=trap%3A a::skipped: because%0Aon: 1.34.3\n": grid("1.30.3 1.34.3", "a 201 skipped", "b 201 skipped"),
		"::error file=trap.yaml,line=10,title=trap::error: because%0Aon: 1.34.3\n":          setUp,
		"::error title=A server failed::reason: because%0Aon: 1.34.3\n":                     lost,

		"::error title=Nothing ran::results: 1 scenario on 1 server: 0 as expected, 1 not applicable, nothing ran\n":               grid("1.34.3", "a n/a"),
		"::notice file=trap.yaml,line=11,title=trap%3A a::code%0Aexpected: 200%0Aobserved: 422%0Aknown: on purpose%0Aon: 1.34.3\n": known,
		"::error file=a%2Cb%3A100%25.yaml,line=3,title=trap%3A a::x  ::stop-commands::y ##\\[z] %250A%0Aon: 1.34.3\n":              hostile,
	} {
		if got := forGitHub(t, reports.WriteGitHubAnnotations, r); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func deviatingRows(count int) *reports.Results {
	var rows []string
	for i := range count {
		rows = append(rows, fmt.Sprintf("step%d%s 422!", i, strings.Repeat("é", 100)))
	}
	return grid("1.34.3", rows...)
}

func TestAnnotationsStayWithinTheLimit(t *testing.T) {
	if got := forGitHub(t, reports.WriteGitHubAnnotations, deviatingRows(10)); strings.Count(got, "::error file=") != 10 {
		t.Errorf("ten fit, but got:\n%s", got)
	}
	r := deviatingRows(30)
	last := grid("1.34.3", "a 422!").Scenarios[0]
	last.Name = "last"
	r.Scenarios = append(r.Scenarios, last)
	got := forGitHub(t, reports.WriteGitHubAnnotations, r)
	if strings.Count(got, "\n") != 10 || !strings.Contains(got, "title=last") || !strings.HasSuffix(got, "22 more are in the summary\n") {
		t.Errorf("want nine that cover both scenarios, and a count of the rest:\n%s", got)
	}
}

func TestTheSummaryStaysWithinTheLimit(t *testing.T) {
	r := deviatingRows(3000)
	whole, got := forGitHub(t, reports.WriteMarkdown, r), forGitHub(t, reports.WriteGitHubSummary, r)
	kept, _, cut := strings.Cut(got, "\n**The rest does not fit")
	if len(whole) <= 1<<20 || len(got) > 1<<20 || !cut || !utf8.ValidString(got) || !strings.HasPrefix(whole, kept) || !strings.HasSuffix(kept, "\n") {
		t.Errorf("%d bytes became %d, ending in %q", len(whole), len(got), got[len(got)-300:])
	}
	if problems := strings.Count(kept, "**deviates on"); problems != 3000 {
		t.Errorf("only %d problems were kept", problems)
	}
}

func TestTheResultOutput(t *testing.T) {
	for row, want := range map[string]string{
		"a 201 n/a": "passed", "a 201 skipped": "partial", "a 422! skipped": "deviates", "a 422! error": "error", "a n/a skipped": "error",
	} {
		if got := forGitHub(t, reports.WriteGitHubOutputs, grid("1.30.3 1.34.3", row)); !strings.HasPrefix(got, "result="+want+"\n") {
			t.Errorf("%s: want %s, got:\n%s", row, want, got)
		}
	}
}
