package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/plain"
)

type listEntry struct {
	Name       string   `json:"name"`
	Title      string   `json:"title"`
	Tags       []string `json:"tags"`
	Kubernetes string   `json:"kubernetes,omitempty"`
	File       string   `json:"file,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	var format string
	var tags []string
	cmd := &cobra.Command{
		Use:   "list [NAME|FILE|DIR...]",
		Short: "List the catalogue, or check scenario files without running them",
		Example: `  kubequirks list --tag storage
  kubequirks list my-scenarios/`,
		ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, args []string) error {
			probes, err := new(fuzzFlags).probes()
			if err != nil {
				return err
			}
			chosen, err := selectIndexed(args, tags, probes)
			if err != nil {
				return err
			}
			if format == "json" {
				return a.printJSON(chosen.entries())
			}
			var out strings.Builder
			for _, entry := range chosen.entries() {
				out.WriteString(plain.Line(fmt.Sprintf("%s  [%s]", entry.Name, strings.Join(entry.Tags, ", "))) + "\n")
				out.WriteString(plain.Wrap("    ", entry.Title, 80))
			}
			return a.print(out.String())
		},
	}
	formatFlag(cmd, &format)
	tagFlag(cmd, &tags)
	return cmd
}

func (s *selection) entries() []listEntry {
	var entries []listEntry
	for _, chosen := range s.scenarios {
		entries = append(entries, listEntry{chosen.Name, chosen.Title, chosen.Tags, chosen.Kubernetes.String(), chosen.File})
	}
	for _, probe := range s.probes {
		entries = append(entries, listEntry{Name: probe.Scenario.Name, Title: probe.Scenario.Title, Tags: probe.Scenario.Tags})
	}
	return entries
}
