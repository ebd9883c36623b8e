package main

import (
	"os"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/scenario"
)

func TestPageIsCurrent(t *testing.T) {
	all, err := fixtures.All()
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile(pagePath)
	if err != nil || strings.ReplaceAll(string(committed), "\r\n", "\n") != page(all) {
		t.Fatalf("docs/catalogue.md is stale; run `go generate ./...` and commit it (read error: %v)", err)
	}
}

func TestPageCountsBehaviourAndNotWording(t *testing.T) {
	var all []*scenario.Scenario
	for _, file := range [][2]string{{"a/behaviour", "code: 422"}, {"b/wording", "code: 400, message: new"}} {
		s, err := scenario.Parse("fixtures/"+file[0]+".yaml", []byte(`{title: "a | b", steps: {name: x, request: {path: /},
  expect: [{kubernetes: ">=1.25", `+file[1]+`}, {kubernetes: <=1.24, code: 400, message: old}]}}`))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	for _, want := range []string{
		"2 scenarios, of which 1 record", "[a](#a), [b](#b)",
		`| [behaviour](../fixtures/a/behaviour.yaml) | a \| b |  | all | 1.25 |`, `| [wording](../fixtures/b/wording.yaml) | a \| b |  | all |  |`,
	} {
		if got := page(all); !strings.Contains(got, want) {
			t.Errorf("the page lacks %q:\n%s", want, got)
		}
	}
}
