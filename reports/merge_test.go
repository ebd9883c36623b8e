package reports_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// grid makes results of one scenario. columns is like "1.30.3 kind:1.34.11". A row is like "name 201 422!",
// where ! deviates, and a cell can also be skipped, error or n/a.
func grid(columns string, rows ...string) *reports.Results {
	r := &reports.Results{FormatVersion: 1, Catalogue: "sha256:a", Scenarios: []reports.Scenario{{Name: "trap", File: "trap.yaml"}}}
	for name := range strings.FieldsSeq(columns) {
		column := reports.Column{Provider: "envtest"}
		if provider, rest, ok := strings.Cut(name, ":"); ok {
			column.Provider, name = provider, rest
		}
		column.Version, _ = release.Parse(name)
		r.Columns = append(r.Columns, column)
	}
	for i, text := range rows {
		words := strings.Fields(text)
		row := reports.Row{Name: words[0], Line: 10 * (i + 1)}
		for _, word := range words[1:] {
			row.Cells = append(row.Cells, gridCell(word, row.Line))
		}
		r.Scenarios[0].Rows = append(r.Scenarios[0].Rows, row)
	}
	return r
}

func gridCell(word string, line int) reports.Cell {
	if verdict, ok := map[string]scenario.Verdict{"skipped": scenario.Skipped, "error": scenario.Error, "n/a": scenario.NotApplicable}[word]; ok {
		return reports.Cell{Verdict: verdict, Reason: "because"}
	}
	code, deviates := strings.CutSuffix(word, "!")
	cell := reports.Cell{Verdict: scenario.AsExpected, Behaviour: scenario.Accepted, Answer: code}
	if deviates {
		cell.Verdict, cell.Findings = scenario.Deviates, []reports.Finding{{File: "trap.yaml", Line: line + 1, What: "code", Expected: "200", Observed: code}}
	}
	return cell
}

func shardsOf(all ...*reports.Results) (shards []reports.Shard) {
	for i, r := range all {
		shards = append(shards, reports.Shard{Name: fmt.Sprint("shard", i), Results: r})
	}
	return shards
}

func TestAnySplitMergesBackIntoTheWhole(t *testing.T) {
	columns := strings.Fields("1.9.1 1.30.3 1.34.0 1.34.11 kind:1.34.11 kind:1.37.0")
	words := strings.Fields("201 201 201 201 422 422! skipped error n/a")
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		cells := make([][2]string, len(columns))
		for i := range cells {
			cells[i] = [2]string{words[random.IntN(len(words))], words[random.IntN(len(words))]}
		}
		run := func(chosen []int) *reports.Results {
			names, first, second := "", "first", "second"
			for _, i := range chosen {
				names, first, second = names+" "+columns[i], first+" "+cells[i][0], second+" "+cells[i][1]
			}
			r := grid(names, first, second)
			if seed%2 == 0 {
				r.Qualify("Acme", "Kube", []reports.KnownDeviation{{Scenario: "trap", Step: "first", Reason: "on purpose"}})
				r.Notes = nil // a shard's note names its columns
			}
			return r
		}
		var parts []*reports.Results
		for chosen := range slices.Chunk(random.Perm(len(columns)), 1+random.IntN(4)) {
			parts = append(parts, run(chosen))
		}
		merged, err := reports.Merge(shardsOf(parts...))
		if whole := run([]int{0, 1, 2, 3, 4, 5}); err != nil || !reflect.DeepEqual(merged, whole) {
			t.Fatalf("seed %d: %v\nmerged %+v\n whole %+v", seed, err, merged, whole)
		}
	}
}

func TestMergeRefusesShardsOfAnotherRun(t *testing.T) {
	for message, change := range map[string]func(*reports.Results){
		"different catalogues":     func(r *reports.Results) { r.Catalogue = "sha256:b" },
		"same scenarios and steps": func(r *reports.Results) { r.Scenarios[0].Rows = nil },
		"the same --fuzz":          func(r *reports.Results) { r.Fuzz = &reports.Fuzz{Inputs: 5, Seed: 1} },
		"the same distribution":    func(r *reports.Results) { r.Qualify("", "", nil) },
		"duplicate shard: 1.30.3":  func(r *reports.Results) { *r = *grid("kubeconfig:1.30.3", "a 201") },
		"empty shard":              func(r *reports.Results) { *r = *grid("", "a") },
	} {
		other := grid("1.34.3", "a 201")
		change(other)
		if _, err := reports.Merge(shardsOf(grid("1.30.3", "a 201"), other)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestMergedNotesSayWhereTheyHold(t *testing.T) {
	old, recent := grid("1.30.3", "a 201"), grid("1.34.3", "a 201")
	old.Notes, recent.Notes, recent.Tool = []string{"both", "one"}, []string{"both"}, "v2"
	merged, err := reports.Merge(shardsOf(recent, old))
	if want := []string{"both", "1.30.3: one", "1.34.3: run by kubequirks v2"}; err != nil || !slices.Equal(merged.Notes, want) {
		t.Errorf("got %+v, %v; want the notes %q", merged, err, want)
	}
}

func TestExpect(t *testing.T) {
	r := grid("1.30.3 1.32.1 kind:1.34.11")
	for want, message := range map[string]string{
		"1.30, v1.32.1": "", "kind:1.34": "", "envtest:1.30.3": "",
		"1.30..1.33": "1.31, 1.33 is missing", "1.30.4": "1.30.4 is missing", "1.34": "1.34 is missing", "kind:1.30": "kind:1.30 is missing",
		"": "does not name", "all": "does not name", "latest": "does not name", ">=1.30": "does not name", "knd:1.34": "unknown provider",
	} {
		if err := r.Expect(want); (err == nil) != (message == "") || err != nil && !strings.Contains(err.Error(), message) {
			t.Errorf("%q: got %v, want %q", want, err, message)
		}
	}
}
