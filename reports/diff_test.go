package reports_test

import (
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/reports"
)

func diffText(t *testing.T, diff *reports.Diff, err error) string {
	t.Helper()
	var out strings.Builder
	if err == nil {
		err = reports.WriteDiff(&out, diff, false)
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestDiffOfTwoRuns(t *testing.T) {
	for _, test := range []struct {
		before, after string // rows, beside one that stays the same
		code, strict  int
		text          string
	}{
		{"a 201", "a 201", 0, 0, "0 steps changed, 2 the same"},
		{"a 201", "a 422", 1, 1, "* a - before accepted: 201 + after accepted: 422"},
		{"a 201", "a 201!", 1, 1, "+ after accepted: 201 (deviates)"},
		{"a 201!", "a 201!", 0, 0, "2 the same"},
		{"a 201", "a skipped", 0, 1, "Not compared (after: skipped, because) steps of trap"},
		{"a 201", "a error", 3, 3, "1 not compared"},
		{"a error", "a 201", 3, 3, "(before: error, because)"},
		{"a n/a", "a 201", 0, 0, "(before: not applicable)"},
		{"a n/a", "a n/a", 0, 0, "0 steps changed, 1 the same"},
		{"", "a 201", 0, 0, "(before: not in the results)"},
		{"a 201", "", 0, 1, "(after: not in the results)"},
		{"a 201,a 409,b 200", "b 200,a 201,a 409", 0, 0, "0 steps changed, 4 the same"},
	} {
		run := func(rows string) *reports.Results {
			return grid("1.34.3", strings.FieldsFunc("steady 200,"+rows, func(r rune) bool { return r == ',' })...)
		}
		diff, err := reports.CompareRuns(run(test.before), run(test.after))
		if text := diffText(t, diff, err); !strings.Contains(text, test.text) || diff.ExitCode(false) != test.code || diff.ExitCode(true) != test.strict {
			t.Errorf("%+v: got the exit codes %d and %d, and: %s", test, diff.ExitCode(false), diff.ExitCode(true), text)
		}
	}
}

func TestADiffThatComparedNothingIsNoPass(t *testing.T) {
	if diff, err := reports.CompareRuns(grid("1.34.3", "a 201"), grid("1.34.3", "b 201")); err != nil || diff.ExitCode(false) != 3 {
		t.Errorf("got %+v, %v; want exit code 3", diff, err)
	}
}

func TestDiffPairsColumns(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"1.33.4 1.34.0 1.34.3", "1.34.3 1.34.9 1.35.1", "first results: 1.33.4 Only in the second results: 1.35.1 1.34.0 to 1.34.9: 0 steps changed, 0 the same 1.34.3:"},
		{"1.34.3 kind:1.34.11", "kind:1.34.11", "Only in the first results: 1.34.3 kind 1.34.11:"},
		{"1.34.3", "kubeconfig:1.30.1", "1.34.3 to 1.30.1"},
		{"1.30.3 1.31.4", "1.34.3", "choose two with --from and --to"},
	} {
		diff, err := reports.CompareRuns(grid(test.before), grid(test.after))
		if text := diffText(t, diff, err); !strings.Contains(text, test.want) {
			t.Errorf("%+v: got %s", test, text)
		}
	}
}

func TestDiffChoosesServers(t *testing.T) {
	r := grid("1.30.1 1.30.3 1.34.3 kind:1.34.11 kind:1.37.0")
	for _, test := range []struct{ from, to, want string }{
		{"", "", "1.30.1 to 1.34.3"},
		{"1.30", "1.37", "1.30.3 to kind 1.37.0"},
		{"1.34", "kind:1.34", "1.34.3 to kind 1.34.11"},
		{"1.34", "", "compares 1.34.3 with itself"},
		{"1.30..1.34", "", "does not name one server"},
	} {
		diff, err := reports.CompareServers(r, test.from, r, test.to)
		if text := diffText(t, diff, err); !strings.Contains(text, test.want) {
			t.Errorf("%+v: got %s", test, text)
		}
	}
}
