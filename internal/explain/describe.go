package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// Entry is what a scenario records, in words.
type Entry struct {
	Name  string   `json:"name"`
	Title string   `json:"title"`
	Why   string   `json:"why,omitempty"`
	Fix   string   `json:"fix,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	Refs  []string `json:"refs,omitempty"`
	// Kubernetes is the range that the scenario is written for; empty for all releases.
	Kubernetes string `json:"kubernetes,omitempty"`
	// ChangesAt lists the first release of each new answer.
	ChangesAt []string `json:"changesAt,omitempty"`
	Steps     []Step   `json:"steps"`
}

// Step is a named step with its recorded answers.
type Step struct {
	Name      string   `json:"name"`
	ProvesFix bool     `json:"provesFix,omitempty"`
	Answers   []Answer `json:"answers"`
}

// Answer is one expectation.
type Answer struct {
	Kubernetes string `json:"kubernetes,omitempty"`
	Text       string `json:"answer"`
}

// Describe needs the scenario's steps.
func Describe(s *scenario.Scenario) Entry {
	entry := Entry{Name: s.Name, Title: s.Title, Why: s.Why, Fix: s.Fix, Tags: s.Tags, Refs: s.Refs, Kubernetes: s.Kubernetes.String()}
	var changes []release.Version
	for _, step := range s.Steps {
		if step.Name == "" {
			continue
		}
		described, expectations := Step{Name: step.Name, ProvesFix: step.ProvesFix}, Expectations(step)
		for i, e := range expectations {
			described.Answers = append(described.Answers, Answer{within(e.Kubernetes, step.Kubernetes).String(), words(e)})
			if i > 0 && behaviour(e) != behaviour(expectations[i-1]) {
				changes = append(changes, e.Kubernetes.From)
			}
		}
		entry.Steps = append(entry.Steps, described)
	}
	for _, v := range release.Sorted(changes) {
		entry.ChangesAt = append(entry.ChangesAt, strings.TrimPrefix(release.Range{From: v}.String(), ">="))
	}
	return entry
}

// Expectations gives a step's expectations from old to new, or the one that it implies.
func Expectations(step scenario.Step) []scenario.Expectation {
	if len(step.Expect) == 0 {
		implied, _ := step.ExpectationFor(release.Version{})
		return []scenario.Expectation{implied}
	}
	return slices.SortedFunc(slices.Values(step.Expect), func(a, b scenario.Expectation) int { return a.Kubernetes.From.Compare(b.Kubernetes.From) })
}

// within closes the open ends of a range with those of an outer one.
func within(r, outer release.Range) release.Range {
	return release.Range{From: cmp.Or(r.From, outer.From), To: cmp.Or(r.To, outer.To)}
}

// Versions says in a sentence which releases are affected.
func (e Entry) Versions() string {
	scope := "All releases"
	if e.Kubernetes != "" {
		scope = "Kubernetes " + e.Kubernetes
	}
	if len(e.ChangesAt) == 0 {
		return scope + ", with the same answers on each."
	}
	return scope + ", with new answers from " + strings.Join(e.ChangesAt, ", ") + "."
}

// behaviour is an expectation without its wording.
func behaviour(e scenario.Expectation) string {
	if e.Message = ""; e.Warnings != nil {
		e.Warnings = &scenario.Warnings{Count: e.Warnings.Count}
	}
	e.Causes = slices.Clone(e.Causes)
	for i := range e.Causes {
		e.Causes[i].Message = ""
	}
	slices.SortFunc(e.Causes, func(a, b scenario.Cause) int { return strings.Compare(a.Field+" "+a.Type, b.Field+" "+b.Type) })
	return words(e)
}

func words(e scenario.Expectation) string {
	var parts []string
	add := func(texts ...string) {
		if text := strings.Join(slices.DeleteFunc(texts, func(t string) bool { return t == "" }), " "); text != "" {
			parts = append(parts, text)
		}
	}
	add(e.Code, e.Reason, quote(e.Message))
	for _, cause := range e.Causes {
		add(cause.Field, strings.TrimPrefix(cause.Type, "FieldValue"), quote(cause.Message))
	}
	if w := e.Warnings; w != nil {
		texts := []string{strings.Replace(" "+plain.Count(w.Count, "warning"), " 0 ", " no ", 1)[1:]}
		for _, text := range w.Texts {
			texts = append(texts, quote(text))
		}
		add(texts...)
	}
	for _, path := range slices.Sorted(maps.Keys(e.Fields)) {
		add(path, "=", plain.Clip(object.JSON(e.Fields[path]), 120))
	}
	for _, path := range slices.Sorted(maps.Keys(e.Differs)) {
		add(path, "is not", plain.Clip(object.JSON(e.Differs[path]), 120))
	}
	for _, path := range e.Present {
		add("has", path)
	}
	for _, path := range e.Absent {
		add("no", path)
	}
	if e.Decodes != nil {
		add(map[bool]string{true: "decodes", false: "does not decode"}[*e.Decodes])
	}
	return strings.Join(parts, "; ")
}

func quote(text string) string {
	switch {
	case text == "":
		return ""
	case strings.Contains(text, `"`):
		return fmt.Sprintf("'%s'", text)
	}
	return strconv.Quote(text)
}
