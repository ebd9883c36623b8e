// Command catalogue writes docs/catalogue.md from the fixtures.
package main

//go:generate go run .

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path"
	"strings"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// pagePath is relative to this folder, where go generate and go test both run.
const pagePath = "../../docs/catalogue.md"

func main() {
	all, err := fixtures.All()
	if err == nil {
		err = os.WriteFile(pagePath, []byte(page(all)), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// page takes the scenarios by topic.
func page(all []*scenario.Scenario) string {
	var topics []string
	var tables strings.Builder
	differing := 0
	for i, s := range all {
		if topic := topicOf(s); i == 0 || topic != topicOf(all[i-1]) {
			topics = append(topics, fmt.Sprintf("[%s](#%[1]s)", topic))
			fmt.Fprintf(&tables, "\n## %s\n\n| scenario | what happens | fix | written for | new answers from |\n|---|---|---|---|---|\n", topic)
		}
		entry := explain.Describe(s)
		if len(entry.ChangesAt) > 0 {
			differing++
		}
		fmt.Fprintf(&tables, "| [%s](../%s) | %s | %s | %s | %s |\n", s.Name, s.File, plain.Markdown(s.Title), plain.Markdown(s.Fix),
			plain.Markdown(cmp.Or(entry.Kubernetes, "all")), strings.Join(entry.ChangesAt, ", "))
	}
	return fmt.Sprintf(`<!-- Generated from fixtures/ by "go generate ./...". Do not edit. -->

# The catalogue

%s, of which %d record different behaviour on different releases; a change of wording alone is not counted.
`+"`kubequirks explain NAME`"+` gives the reason and the answer to each step, and `+"`kubequirks run NAME`"+` asks real servers again.
No 1.19 server can be had, so a new answer from 1.20 may have come with 1.19.

Topics: %s
%s`, plain.Count(len(all), "scenario"), differing, strings.Join(topics, ", "), &tables)
}

func topicOf(s *scenario.Scenario) string { return path.Base(path.Dir(s.File)) }
