package run

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubequirks/kubequirks/internal/buildinfo"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

func emptyResults(plan Plan) *reports.Results {
	results := &reports.Results{
		FormatVersion: reports.FormatVersion, Tool: buildinfo.Version(), Started: time.Now().UTC().Truncate(time.Second),
		Catalogue: plan.Digest(),
	}
	for _, v := range plan.Versions {
		results.Columns = append(results.Columns, reports.Column{Version: v, Provider: plan.Harness.Provider(), Flags: "--k8s " + v.String()})
	}
	for _, s := range plan.Scenarios {
		described := reports.Scenario{
			Name: s.Name, Title: s.Title, File: s.File, Tags: s.Tags, Refs: s.Refs, Why: s.Why, Fix: s.Fix,
			Command: "kubequirks run " + shellescape.Quote(s.File),
		}
		for _, step := range s.Steps {
			described.Rows = append(described.Rows, reports.Row{Name: step.Name, Line: step.Line, ProvesFix: step.ProvesFix})
		}
		results.Scenarios = append(results.Scenarios, described)
	}
	for _, probe := range plan.Probes {
		probe.Scenario.Rows = slices.Clone(probe.Scenario.Rows)
		results.Scenarios = append(results.Scenarios, probe.Scenario)
	}
	for _, s := range results.Scenarios {
		for i := range s.Rows {
			s.Rows[i].Cells = make([]reports.Cell, len(plan.Versions))
		}
	}
	return results
}

// Digest identifies the chosen scenarios, whatever line endings a checkout gave them.
func (p Plan) Digest() string {
	digest := sha256.New()
	for _, s := range p.Scenarios {
		fmt.Fprintf(digest, "%q %q\n", s.Name, strings.ReplaceAll(string(s.Source), "\r\n", "\n"))
	}
	for _, probe := range p.Probes {
		fmt.Fprintf(digest, "%q\n", probe.Scenario.Name)
	}
	return fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

func cellsOf(s *scenario.Scenario, v release.Version, recording scenario.Recording) []reports.Cell {
	cells := make([]reports.Cell, len(s.Steps))
	for i, judgement := range scenario.Judge(s, v, recording) {
		cells[i] = reports.Cell{Verdict: judgement.Verdict, Reason: judgement.Reason}
		if o := recording.Observations[i]; o != nil {
			o = Evidence(o)
			cells[i].Behaviour, cells[i].Answer, cells[i].Observation = o.Behaviour, o.Answer(), o
		}
		for _, m := range judgement.Mismatches {
			cells[i].Findings = append(cells[i].Findings, reports.Finding{File: s.File, Line: m.Line, What: m.What, Expected: withoutTokens(m.Expected), Observed: withoutTokens(m.Observed)})
		}
	}
	// Only named steps count, so set-up that fails after the last of them is charged to that one.
	for i, step := range slices.Backward(s.Steps) {
		if step.Name != "" && cells[i].Verdict != scenario.NotApplicable {
			if recording.Err != nil {
				cells[i].Verdict, cells[i].Reason = scenario.Error, recording.Err.Error()
			}
			break
		}
	}
	return cells
}

func failing(cells []reports.Cell) bool {
	return slices.ContainsFunc(cells, func(c reports.Cell) bool { return c.Verdict == scenario.Error || c.Verdict == scenario.Deviates })
}

// reconcile keeps the first round's cells unless a later round failed or answered otherwise.
func reconcile(first, later []reports.Cell, round int) []reports.Cell {
	for i, cell := range later {
		if cell.Answered() && first[i].Answered() && !cell.SameAnswer(first[i]) {
			later[i].Verdict, later[i].Reason = scenario.Deviates, ""
			later[i].Findings = append(cell.Findings, reports.Finding{
				What:     fmt.Sprintf("flaky: repeat %d differs from the first", round+1),
				Expected: fmt.Sprintf("%s (%s)", first[i].Answer, first[i].Behaviour), Observed: fmt.Sprintf("%s (%s)", cell.Answer, cell.Behaviour),
			})
		}
	}
	if failing(later) {
		return later
	}
	return first
}
