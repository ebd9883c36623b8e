package try

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// rows has one row for each object of the new release.
func (t *trial) rows() []reports.Row {
	rows := make([]reports.Row, len(t.new))
	seen := map[[2]string]int{}
	for i, it := range t.new {
		rows[i] = reports.Row{Name: it.title(), Line: it.Line}
		key := [2]string{it.File, it.title()}
		if seen[key]++; seen[key] > 1 {
			rows[i].Name += fmt.Sprintf(" (%d)", seen[key])
		}
	}
	return rows
}

func (t *trial) byFile(rows []reports.Row) []reports.Scenario {
	var files []reports.Scenario
	for i, it := range t.new {
		if i == 0 || it.File != t.new[i-1].File {
			files = append(files, reports.Scenario{Name: it.File, File: it.File})
		}
		file := &files[len(files)-1]
		file.Rows = append(file.Rows, rows[i])
	}
	return files
}

// cell is the one way from an outcome into a report. It keeps no request or response body.
func (t *trial) cell(it item, o outcome) reports.Cell {
	if o.skipped != "" {
		return reports.Cell{Verdict: scenario.Skipped, Reason: o.skipped}
	}
	hide := t.secrets.hide
	if it.isSecret() {
		hide = t.secrets.hideAll
	}
	o.reword(func(text string) string { return shorten(hide(text)) })
	slices.SortStableFunc(o.findings, func(a, b finding) int { return cmp.Compare(a.kind, b.kind) })

	cell := reports.Cell{Verdict: scenario.AsExpected, Behaviour: scenario.Accepted}
	if it.leftOut() {
		cell.Label = "left out"
	}
	if len(o.findings) > 0 {
		gravest := o.findings[0].kind
		cell.Behaviour, cell.Label = gravest.appearance()
		if gravest.fails() || t.Strict {
			cell.Verdict = scenario.Deviates
		}
	}
	var answers []string
	for _, f := range o.findings {
		answers = append(answers, f.path.String())
		cell.Findings = append(cell.Findings, reports.Finding{
			File: it.File, Line: it.LineOf(f.path), What: f.what, Observed: f.said, Why: f.why, Fix: f.fix,
		})
	}
	cell.Answer = strings.Trim(string(cell.Behaviour)+": "+strings.Join(answers, " "), ": ")
	if a := o.answer; a.code != 0 {
		cell.Observation = &scenario.Observation{
			Request: scenario.Sent{Method: a.method, Path: a.path}, Code: a.code, Message: a.message, Behaviour: cell.Behaviour,
		}
	}
	return cell
}

// appearance gives no label where the behaviour and the code say it.
func (k findingKind) appearance() (behaviour scenario.Behaviour, label string) {
	switch k {
	case unserved:
		return scenario.NotServed, ""
	case refused:
		return scenario.Refused, ""
	case undecodable:
		return scenario.Accepted, "no decode"
	case dropped:
		return scenario.Changed, "drops"
	case misordered:
		return scenario.Refused, "order"
	case warned:
		return scenario.Warned, ""
	}
	return scenario.Accepted, "new only"
}

var (
	// Some refusals print the whole value, or end in a diff of Go structs. The finding names the change instead.
	longValue = regexp.MustCompile(`(Invalid value: )[^;]{200,}(: [^:;]+)`)
	goDiff    = regexp.MustCompile(`(?s)\n(?:[\s\x{a0}]*&?[\w.]+\{|@@ ).*`)
)

func shorten(text string) string {
	return plain.Clip(longValue.ReplaceAllString(goDiff.ReplaceAllString(text, ""), "$1…$2"), 1000)
}
