package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

const (
	terminalWidth = 80
	cellWidth     = 12
	maxSpans      = 4 // side by side; more go into further blocks
)

// ANSI styles.
const (
	bold    = "1"
	dim     = "2"
	alarm   = "1;31"
	green   = "32"
	yellow  = "33"
	magenta = "35"
)

type terminal struct {
	*Results
	out    strings.Builder
	colour bool
}

// WriteText writes the matrix for a terminal of 80 columns, folding the versions that agree.
// Colour only repeats what the text says.
func WriteText(w io.Writer, r *Results, colour bool) error {
	t := &terminal{Results: r, colour: colour}
	for _, s := range r.Scenarios {
		t.scenario(s)
	}
	t.wrap(dim, "", t.legend())
	t.out.WriteString("\n")
	for _, p := range r.problems() {
		t.problem(p)
	}
	t.servers()
	for _, remark := range r.remarks() {
		t.wrap("", "", remark)
	}
	t.wrap(bold, "", r.Summary())
	_, err := io.WriteString(w, t.out.String())
	return err
}

func (t *terminal) scenario(s Scenario) {
	rows := s.NamedRows()
	// Why nothing was answered is told once, below the matrix.
	if !slices.ContainsFunc(rows, func(row Row) bool { return slices.ContainsFunc(row.Cells, Cell.Answered) }) {
		return
	}
	t.wrap(bold, "", s.Name)
	if s.Title != "" {
		t.wrap("", "  ", s.Title)
	}
	spans := t.fold(rows, maxSpans-1)
	for block := range slices.Chunk(spans, maxSpans) {
		var headings []string
		for _, span := range block {
			headings = append(headings, t.heading(span))
		}
		t.line("", headings, slices.Repeat([]string{bold}, len(block)))
		for _, row := range rows {
			t.row(row, block)
		}
	}
	t.out.WriteString("\n")
}

func (t *terminal) row(row Row, block []span) {
	var texts, styles []string
	for _, span := range block {
		cell := row.Cells[span.first]
		text := plain.Clip(cell.text(), cellWidth-2)
		if row.starred(span.first) {
			text += "*"
		}
		texts, styles = append(texts, text), append(styles, styleOf(cell))
	}
	t.line(row.title(), texts, styles)
	for _, span := range block {
		if note := row.note(span.first); note != "" && row.Differs() {
			t.wrap(dim, "      ", plain.Clip("from "+t.shortName(span.first)+": "+note, 140))
		} else if note != "" {
			t.wrap(dim, "      ", plain.Clip(note, 140))
		}
	}
}

// line puts the cells beside the first line of a name, which wraps in the room that they leave.
func (t *terminal) line(name string, cells, styles []string) {
	room := terminalWidth - cellWidth*len(cells)
	var words []string
	for _, word := range strings.Fields(name) {
		for piece := range slices.Chunk([]rune(word), room-6) {
			words = append(words, string(piece))
		}
	}
	first, rest, _ := strings.Cut(plain.Wrap("  ", strings.Join(words, " "), room-3), "\n")
	t.out.WriteString(first)
	at := utf8.RuneCountInString(first)
	for i, cell := range cells {
		width := utf8.RuneCountInString(cell)
		gap := max(1, min(room+i*cellWidth, terminalWidth-width)-at)
		t.out.WriteString(strings.Repeat(" ", gap) + t.styled(styles[i], cell))
		at += gap + width
	}
	t.out.WriteString("\n")
	for line := range strings.Lines(rest) {
		t.out.WriteString("  " + line)
	}
}

func styleOf(cell Cell) string {
	switch {
	case cell.Verdict == scenario.Deviates || cell.Verdict == scenario.Error:
		return alarm
	case !cell.Answered():
		return dim
	case cell.Behaviour == scenario.Accepted:
		return green
	case cell.Behaviour == scenario.Warned || cell.Behaviour == scenario.Changed:
		return yellow
	}
	return magenta
}

func (t *terminal) problem(p problem) {
	t.wrap(styleOf(Cell{Verdict: p.verdict}), "", p.headline())
	for _, d := range p.details {
		t.wrap("", fmt.Sprintf("  %-9s", d.label), d.text)
	}
	if p.rerun != "" { // on one line, to be pasted
		t.out.WriteString("  rerun    " + plain.Line(p.rerun) + "\n")
	}
	t.out.WriteString("\n")
}

func (t *terminal) servers() {
	for _, column := range t.Columns {
		t.wrap(dim, fmt.Sprintf("%-8s ", column.Name()), column.origin())
		if headline, log, _ := strings.Cut(column.Error, "\n"); headline != "" {
			t.wrap(alarm, "  error: ", headline)
			for line := range strings.Lines(log) {
				t.out.WriteString("    | " + plain.Clip(strings.TrimSpace(line), 500) + "\n")
			}
		}
	}
	t.out.WriteString("\n")
}

func (t *terminal) wrap(style, prefix, text string) {
	t.out.WriteString(t.styled(style, strings.TrimSuffix(plain.Wrap(prefix, text, terminalWidth), "\n")) + "\n")
}

func (t *terminal) styled(style, text string) string {
	if !t.colour || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
