package bisect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/release"
)

const width = 80

// Text is the result for a terminal.
func (r *Result) Text() string {
	var out strings.Builder
	say := func(format string, args ...any) { out.WriteString(plain.Wrap("", fmt.Sprintf(format, args...), width)) }
	if r.Changed {
		say("%s: the first release that answers differently is %s, after %s.", r.Scenario, r.After, r.Before)
	} else {
		say("%s: the two ends agree: %s and %s give the same answers. No release between them was run, so a change that was undone would not show.", r.Scenario, r.Before, r.After)
	}
	out.WriteString("\n")
	for _, step := range r.Steps {
		out.WriteString(plain.Wrap("  ", step.Name, width))
		if r.Changed {
			out.WriteString(step.Before.text(r.Before.String()) + step.After.text(r.After.String()))
		} else {
			out.WriteString(step.After.text("both"))
		}
	}
	out.WriteString("\n")
	if len(r.Between) > 0 {
		say("The change may have come with a release between them that could not be had or was left out: %s.", strings.Join(r.Between, ", "))
	}
	if len(r.Third) > 0 {
		say("A third behaviour was seen: %s answered like neither %s nor %s.", release.Join(r.Third), r.oldest, r.newest)
	}
	if slices.Contains(r.Third, r.After) {
		say("For the next change, bisect again with --k8s %s..%s", r.After, r.newest)
	}
	for _, name := range r.Uncompared {
		say("Not compared, as it is not written for both ends: %s.", name)
	}
	for _, failure := range r.Failures {
		say("%s", failure.text())
	}
	say("%s: %s", plain.Count(len(r.Booted), "boot"), release.Join(r.Booted))
	return out.String()
}

func (a Answer) text(label string) string {
	prefix := fmt.Sprintf("    %-9s", label)
	out := plain.Wrap(prefix, string(a.Behaviour)+": "+a.Answer, width)
	for _, words := range append([]string{a.Message}, a.Warnings...) {
		if words != "" {
			out += plain.Wrap(strings.Repeat(" ", len(prefix)), plain.Clip(words, 300), width)
		}
	}
	return out
}

func (f Failure) text() string {
	return plain.Line(fmt.Sprintf("%s gave no answer: %s", f.Version, f.Reason))
}
