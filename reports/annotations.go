package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

const (
	// GitHub keeps this many annotations of each level for a step, and silently drops the rest.
	maxAnnotations = 10
	// The runner cuts a message at 4,096 characters; this leaves room for each of its lines.
	maxAnnotationLine = 500
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotation is one message at one place, for all the columns that share it.
type annotation struct {
	level   string // error, warning or notice
	file    string
	line    int
	title   string
	details []detail

	columns []string
	rerun   string
	rank    int // how many of its level come before it in its scenario
}

// WriteGitHubAnnotations writes the workflow commands that put each problem on its line.
// Past GitHub's limit, each scenario's first problem is preferred, and the last annotation counts the rest.
func WriteGitHubAnnotations(w io.Writer, r *Results) error {
	all := r.serverAnnotations()
	for _, s := range r.Scenarios {
		all = append(all, r.scenarioAnnotations(s)...)
	}
	slices.SortStableFunc(all, func(a, b annotation) int { return a.rank - b.rank })
	var out strings.Builder
	for _, level := range []string{"error", "warning", "notice"} {
		shown := slices.DeleteFunc(slices.Clone(all), func(a annotation) bool { return a.level != level })
		if len(shown) > maxAnnotations {
			rest := fmt.Sprintf("%d more are in the summary", len(shown)-maxAnnotations+1)
			shown = append(shown[:maxAnnotations-1], annotation{level: level, title: "kubequirks", details: []detail{{"not shown", rest}}})
		}
		for _, a := range shown {
			out.WriteString(a.command())
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Results) serverAnnotations() []annotation {
	var all []annotation
	for _, column := range r.Columns {
		if headline, _, _ := strings.Cut(column.Error, "\n"); headline != "" {
			all = addAnnotation(all, annotation{level: "error", title: "A server failed", details: []detail{{"reason", headline}}}, column)
		}
	}
	if t := r.Tally(); len(all)+t.Errors+t.answered() == 0 {
		all = append(all, annotation{level: "error", title: "Nothing ran", details: []detail{{"results", r.Summary()}}})
	}
	return all
}

func (r *Results) scenarioAnnotations(s Scenario) []annotation {
	var all []annotation
	for i, column := range r.Columns {
		// An error or a skip fills every later row; it is told on the first, which may be set-up.
		told := map[scenario.Verdict]bool{}
		for _, row := range s.Rows {
			cell := row.Cells[i]
			if cell.Verdict == scenario.Error || cell.Verdict == scenario.Skipped {
				if told[cell.Verdict] || column.Error != "" && strings.HasPrefix(column.Error, cell.Reason) {
					continue
				}
				told[cell.Verdict] = true
			} else if row.Name == "" {
				continue
			}
			for _, a := range cellAnnotations(s, row, cell) {
				if a.level == "error" {
					a.rerun = s.Rerun(column)
				}
				all = addAnnotation(all, a, column)
			}
		}
	}
	earlier := map[string]int{}
	for i, a := range all {
		all[i].rank = earlier[a.level]
		earlier[a.level]++
	}
	return all
}

func cellAnnotations(s Scenario, row Row, cell Cell) []annotation {
	a := annotation{level: "warning", file: s.File, line: row.Line, title: strings.TrimSuffix(s.Name+": "+row.Name, ": ")}
	switch {
	case cell.Verdict == scenario.NotApplicable, cell.Verdict == scenario.AsExpected && len(cell.Findings) == 0:
		return nil
	case cell.Known != "":
		a.level = "notice"
	case cell.Verdict == scenario.Deviates || cell.Verdict == scenario.Error:
		a.level = "error"
	}
	if len(cell.Findings) == 0 {
		a.details = []detail{{string(cell.Verdict), cell.Reason}, {"observed", cell.Answer}, {"known", cell.Known}}
		return []annotation{a}
	}
	var all []annotation
	for _, f := range cell.Findings {
		found := a
		if f.File != "" {
			found.file, found.line = f.File, f.Line
		}
		found.details = []detail{{"", f.What}, {"expected", f.Expected}, {"observed", f.Observed}, {"why", f.Why}, {"fix", f.Fix}, {"known", cell.Known}}
		all = append(all, found)
	}
	return all
}

func addAnnotation(all []annotation, a annotation, column Column) []annotation {
	at := slices.IndexFunc(all, func(other annotation) bool {
		return a.line == other.line && a.level == other.level && a.file == other.file && a.title == other.title && slices.Equal(a.details, other.details)
	})
	if at < 0 {
		at, all = len(all), append(all, a)
	}
	all[at].columns = slices.Compact(append(all[at].columns, column.Name()))
	return all
}

func (a annotation) command() string {
	var properties, lines []string
	if a.file != "" {
		properties = append(properties, "file="+commandProperty.Replace(plain.Line(a.file)))
	}
	if a.file != "" && a.line > 0 {
		properties = append(properties, fmt.Sprintf("line=%d", a.line))
	}
	properties = append(properties, "title="+commandProperty.Replace(plain.Clip(a.title, 200)))
	for _, d := range slices.Concat(a.details, []detail{{"on", strings.Join(a.columns, ", ")}, {"rerun", a.rerun}}) {
		if d.text != "" {
			lines = append(lines, plain.Clip(strings.TrimPrefix(d.label+": "+d.text, ": "), maxAnnotationLine))
		}
	}
	return fmt.Sprintf("::%s %s::%s\n", a.level, strings.Join(properties, ","), commandData.Replace(strings.Join(lines, "\n")))
}
