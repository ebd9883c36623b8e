package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
)

const maxMarkdownColumns = 6

// WriteMarkdown writes GitHub-flavoured Markdown. What needs attention comes before the tables.
func WriteMarkdown(w io.Writer, r *Results) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# kubequirks\n\n**%s**\n\n", plain.Markdown(r.Summary()))
	for _, remark := range r.remarks() {
		fmt.Fprintf(&out, "%s\n\n", plain.Markdown(remark))
	}
	for _, column := range r.Columns {
		fmt.Fprintf(&out, "- %s: %s\n", column.Name(), plain.Markdown(column.origin()))
		for line := range strings.Lines(column.Error) {
			fmt.Fprintf(&out, "  - %s\n", plain.Markdown(strings.TrimSpace(line)))
		}
	}
	for _, p := range r.problems() {
		fmt.Fprintf(&out, "\n**%s**\n\n", plain.Markdown(p.headline()))
		for _, d := range append(p.details, detail{"rerun", p.rerun}) {
			if d.text != "" {
				fmt.Fprintf(&out, "- %s: %s\n", d.label, plain.Markdown(d.text))
			}
		}
	}
	for _, s := range r.Scenarios {
		fmt.Fprintf(&out, "\n## %s\n\n%s\n\n", plain.Markdown(s.Name), plain.Markdown(s.Title))
		r.markdownTable(&out, s.NamedRows())
	}
	fmt.Fprintf(&out, "\n%s Bold marks the release where an answer changes.\n", plain.Markdown(r.legend()))
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Results) markdownTable(out *strings.Builder, rows []Row) {
	spans := r.fold(rows, maxMarkdownColumns)
	out.WriteString("| " + r.rowNoun() + " |")
	for _, span := range spans {
		out.WriteString(" " + r.heading(span) + " |")
	}
	out.WriteString("\n|" + strings.Repeat("---|", len(spans)+1) + "\n")
	for _, row := range rows {
		out.WriteString("| " + plain.Markdown(row.title()) + " |")
		for _, span := range spans {
			text := row.Cells[span.first].text()
			if row.starred(span.first) {
				text += "*"
			}
			if text = plain.Markdown(text); row.ChangesAt(span.first) {
				text = "**" + text + "**"
			}
			if note := row.note(span.first); note != "" {
				text += "<br>" + plain.Markdown(plain.Clip(note, 140))
			}
			out.WriteString(" " + text + " |")
		}
		out.WriteString("\n")
	}
}
