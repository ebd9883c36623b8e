package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
)

const width = 80

func (s Step) title() string {
	if s.ProvesFix {
		return "fix: " + s.Name
	}
	return s.Name
}

// Text is the entry for a terminal.
func (e Entry) Text() string {
	out := plain.Line(e.Name) + "\n" + plain.Wrap("  ", e.Title, width) + "\n"
	for _, part := range [][2]string{{"Why", e.Why}, {"Fix", e.Fix}, {"Versions", e.Versions()}} {
		if part[1] != "" {
			out += plain.Wrap(fmt.Sprintf("%-10s", part[0]), part[1], width)
		}
	}
	for _, ref := range e.Refs {
		out += plain.Wrap("See       ", ref, width)
	}
	out += "\nRecorded answers\n"
	for _, step := range e.Steps {
		out += plain.Wrap("  ", step.title(), width)
		for _, answer := range step.Answers {
			out += plain.Wrap(fmt.Sprintf("    %-12s ", cmp.Or(answer.Kubernetes, e.Kubernetes, "all")), answer.Text, width)
		}
	}
	return out
}

var address = regexp.MustCompile(`^https?://[\w./#%?=&+~:@,-]+$`)

// Markdown is the entry without its name, to go under a heading.
func (e Entry) Markdown() string {
	var out strings.Builder
	out.WriteString(plain.Markdown(e.Title) + "\n\n")
	item := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", label, text)
		}
	}
	item("Why", plain.Markdown(e.Why))
	item("Fix", plain.Markdown(e.Fix))
	item("Versions", plain.Markdown(e.Versions()))
	var refs []string
	for _, ref := range e.Refs {
		if address.MatchString(ref) {
			refs = append(refs, "<"+ref+">")
		} else {
			refs = append(refs, plain.Markdown(ref))
		}
	}
	item("See", strings.Join(refs, ", "))
	out.WriteString("\n| step | Kubernetes | answer |\n|---|---|---|\n")
	for _, step := range e.Steps {
		title := plain.Markdown(step.title())
		for _, answer := range step.Answers {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", title, plain.Markdown(cmp.Or(answer.Kubernetes, e.Kubernetes, "all")), plain.Markdown(answer.Text))
			title = ""
		}
	}
	return out.String()
}
