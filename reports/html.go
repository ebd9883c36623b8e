package reports

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

//go:embed page
var pageFiles embed.FS

// maxPageBody keeps a page of the whole catalogue light. results.json has more.
const maxPageBody = 6 << 10

type page struct {
	Summary, Started, Tool string
	Remarks                []string
	Columns                []pageColumn
	Scenarios              []pageScenario
	// Evidence holds each cell's labelled texts, as indexes into Texts; most are shared between versions.
	Evidence [][]int
	Texts    []string

	textIndex map[string]int
}

type pageColumn struct {
	Name, Short, Origin, Error string
}

type pageScenario struct {
	Scenario
	Search  string
	Differs bool
	Steps   []pageRow
}

type pageRow struct {
	Name               string
	Differs, ProvesFix bool
	Cells              []pageCell
}

type pageCell struct {
	Text, Class, Tip string
	Evidence         int
}

// WriteHTML writes one page that needs no other file and no network.
func WriteHTML(w io.Writer, r *Results) error {
	layout, err := template.ParseFS(pageFiles, "page/*")
	if err != nil {
		return err
	}
	p := &page{
		Summary: r.Summary(), Started: r.Started.UTC().Format("2006-01-02 15:04 MST"), Tool: r.Tool,
		Remarks: r.remarks(), textIndex: map[string]int{},
	}
	for i, column := range r.Columns {
		p.Columns = append(p.Columns, pageColumn{column.Name(), r.shortName(i), column.origin(), column.Error})
	}
	for _, s := range r.Scenarios {
		p.addScenario(s, r.Columns)
	}
	return layout.ExecuteTemplate(w, "matrix.html", p)
}

func (p *page) addScenario(s Scenario, columns []Column) {
	shown := pageScenario{Scenario: s}
	words := slices.Concat([]string{s.Name, s.Title, s.Why, s.Fix}, s.Tags)
	for _, row := range s.NamedRows() {
		step := pageRow{Name: row.Name, Differs: row.Differs(), ProvesFix: row.ProvesFix}
		words = append(words, row.Name)
		for i, cell := range row.Cells {
			class := "cell " + cell.word() + " " + strings.ReplaceAll(string(cell.Verdict), " ", "-")
			if row.ChangesAt(i) {
				class += " change"
			}
			step.Cells = append(step.Cells, pageCell{cell.text(), class, string(cell.Verdict), len(p.Evidence)})
			p.addEvidence(evidence(s, row, columns[i], cell))
			if o := cell.Observation; o != nil && (i == 0 || row.ChangesAt(i) || i == len(columns)-1) {
				words = append(append(words, fmt.Sprintf("%.300s", o.Message), o.DecodeError), o.Warnings...)
			}
		}
		shown.Steps, shown.Differs = append(shown.Steps, step), shown.Differs || step.Differs
	}
	shown.Search = strings.ToLower(strings.Join(slices.Compact(words), " "))
	p.Scenarios = append(p.Scenarios, shown)
}

func (p *page) addEvidence(details []detail) {
	var indexes []int
	for _, d := range details {
		if d.text != "" {
			indexes = append(indexes, p.intern(d.label), p.intern(d.text))
		}
	}
	p.Evidence = append(p.Evidence, indexes)
}

func (p *page) intern(text string) int {
	if _, ok := p.textIndex[text]; !ok {
		p.textIndex[text], p.Texts = len(p.Texts), append(p.Texts, text)
	}
	return p.textIndex[text]
}

func evidence(s Scenario, row Row, column Column, cell Cell) []detail {
	details := []detail{
		{"step", row.Name}, {"server", column.Name() + " (" + column.origin() + ")"},
		{"verdict", string(cell.Verdict)}, {"behaviour", string(cell.Behaviour)}, {"answer", cell.Answer},
	}
	details = append(details, cell.details()...)
	o := cell.Observation
	if o == nil {
		o = &scenario.Observation{}
	}
	details = append(details,
		detail{"message", o.Message}, detail{"warnings", strings.Join(o.Warnings, "\n")},
		detail{"changed", strings.Join(o.Changed, "\n")}, detail{"decoding", o.DecodeError},
		detail{"why", s.Why}, detail{"fix", s.Fix},
		detail{"request", strings.TrimSpace(o.Request.Method + " " + o.Request.Path + "\n" + o.Request.ContentType)},
		detail{"sent", pageBody(o.Request.Body)}, detail{"received", pageBody(o.Body)},
	)
	return append(details, detail{"source", Finding{File: s.File, Line: row.Line}.Place()}, detail{"rerun", s.Rerun(column)})
}

func pageBody(body string) string {
	if value, err := object.Decode([]byte(body)); err == nil && strings.Contains(body, `"managedFields"`) {
		delete(object.At[map[string]any](value, "metadata"), "managedFields") // as kubectl hides them
		body = object.JSON(value)
	}
	if len(body) > maxPageBody {
		return strings.ToValidUTF8(body[:maxPageBody], "") + "… (see results.json)"
	}
	return body
}
