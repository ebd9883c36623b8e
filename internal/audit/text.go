package audit

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/group"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/release"
)

const width = 100

// page collects lines that are inert on a terminal and in a CI log.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) detail(label, text string) {
	if text != "" {
		p.WriteString(plain.Wrap(fmt.Sprintf("  %-8s", label), text, width))
	}
}

// Text prints the findings up to the rank in full, and folds the rest into one line.
func (r *Report) Text(unfolded poison.Rank) string {
	var p page
	shown := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Rank > unfolded })
	for _, alike := range group.By(shown, func(f Finding) string {
		return object.JSON([]any{f.Type, f.Witness, f.Error, f.Also, f.Servers, f.Guard})
	}) {
		p.findings(alike)
	}
	if folded := r.Findings[len(shown):]; len(folded) > 0 {
		var witnesses []poison.Value
		for _, alike := range group.By(folded, func(f Finding) string { return string(f.Kind) }) {
			witnesses = append(witnesses, alike[0].Witness)
		}
		p.line("rank 3: oddities such as %s (%s); --fail-on 3 lists them", list(witnesses), plain.Count(len(folded), "finding"))
		p.line("")
	}
	p.untested(r.Untested)
	if len(r.Lookalikes) > 0 {
		p.line("not taken for Go durations, and not tested")
		p.fields(r.Lookalikes, "")
		p.line("")
	}
	p.WriteString(plain.Wrap("", r.summary(), width))
	for _, note := range r.Notes {
		p.line("%s", note)
	}
	return p.String()
}

func (p *page) findings(alike []Finding) {
	f := alike[0]
	if f.Kind == reencoding {
		p.line("rank %d: %s is admitted, and a controller cannot update the object", f.Rank, f.Witness)
	} else {
		p.line("rank %d: %s is admitted, and %s cannot decode it", f.Rank, plain.Clip(string(f.Witness), width/2), f.Type)
	}
	var fields []Typed
	for _, each := range alike {
		fields = append(fields, each.Typed)
	}
	p.fields(fields, string(f.Type)+", going by ")
	p.detail("error", plain.Clip(f.Error, 3*width))
	p.detail("also", list(f.Also))
	p.detail("on", list(f.Servers))
	p.guard(f.Guard)
	p.line("")
}

func (p *page) fields(fields []Typed, basisPrefix string) {
	for _, version := range group.By(fields, func(t Typed) string { return t.CRD + " " + t.Version + " " + t.File }) {
		p.line("  %s %s", version[0].CRD, version[0].Version)
		for _, t := range version {
			p.line("    %s:%d  %s  (%s%s)", t.File, t.Line, t.Field, basisPrefix, t.Basis)
		}
	}
}

func (p *page) guard(g *Guard) {
	if g == nil {
		p.detail("guard", "none held on every chosen version; a CEL rule needs 1.25, and room in the CRD's cost budget")
		return
	}
	how := "proved on " + list(g.ProvedOn) + "."
	if len(g.Remove) > 0 {
		how += " Remove the field's " + strings.Join(g.Remove, " and ") + "."
	}
	p.detail("guard", how+" "+g.Note)
	text, _ := yaml.Marshal(g.Schema) // a plain struct always marshals
	for _, block := range [][]string{g.Markers, strings.Split(strings.TrimSpace(string(text)), "\n")} {
		for i, line := range block {
			if i == 0 {
				p.line("")
			}
			p.line("          %s", line)
		}
	}
}

func (p *page) untested(all []Untested) {
	const most = 10
	for _, alike := range group.By(all, func(u Untested) string { return object.JSON([]any{u.CRD, u.Version, u.File, u.Reason, u.Servers}) }) {
		u := alike[0]
		p.line("untested: %s %s", u.CRD, u.Version)
		for _, each := range alike[:min(len(alike), most)] {
			if each.File != "" {
				p.line("    %s:%d  %s", each.File, each.Line, each.Field)
			}
		}
		if len(alike) > most {
			p.line("    and %d more; --format json lists them", len(alike)-most)
		}
		p.detail("reason", plain.Clip(u.Reason, 6*width))
		p.detail("on", list(u.Servers))
		p.line("")
	}
}

func (r *Report) summary() string {
	var ranks [poison.Oddity + 1]int
	for _, f := range r.Findings {
		ranks[f.Rank]++
	}
	untested := len(group.By(r.Untested, func(u Untested) string { return object.JSON(u.Place) }))
	return fmt.Sprintf("On %s: %s of rank 1, %d of rank 2 and %d of rank 3; %s clean, %d untested. Taken for plain strings: %s; --as settles a type.",
		list(r.Servers), plain.Count(ranks[poison.Typed], "finding"), ranks[poison.TooLarge], ranks[poison.Oddity],
		plain.Count(len(r.Clean), "field"), untested, plain.Count(r.plainStrings, "field"))
}

func list[T poison.Value | release.Version](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, plain.Clip(fmt.Sprint(item), width/3))
	}
	return strings.Join(texts, ", ")
}
