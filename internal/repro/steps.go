package repro

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// writer writes the body of the script's steps function, in the commands of runtime.sh.
type writer struct {
	scenario *scenario.Scenario
	out      strings.Builder
	indent   string
}

func writeSteps(s *scenario.Scenario) (string, error) {
	if s.Exclusive || s.Disruptive {
		return "", errors.New("it could disturb the other users of a cluster")
	}
	w := &writer{scenario: s, indent: "  "}
	if s.Kubernetes != (release.Range{}) {
		w.line(condition(s.Kubernetes) + " || give_up " + quote("this is written for Kubernetes "+s.Kubernetes.String()))
	}
	if len(s.Controllers) > 0 {
		w.line("controllers_run || give_up " + quote("this needs controllers: "+strings.Join(s.Controllers, ", ")))
	}
	if s.BareOnly {
		w.line("controllers_run && give_up 'this needs a server without controllers'")
	}
	w.command("make_namespace")
	for _, step := range s.Steps {
		var err error
		w.out.WriteString("\n")
		w.within(step.Kubernetes, func() { err = w.step(step) })
		if err != nil {
			return "", fmt.Errorf("the step on line %d %w", step.Line, err)
		}
	}
	return w.out.String(), nil
}

func (w *writer) line(text string) { w.out.WriteString(w.indent + text + "\n") }

func (w *writer) command(name string, args ...string) {
	for _, arg := range args {
		name += " " + quote(arg)
	}
	w.line(name)
}

func (w *writer) block(opening string, body func()) {
	w.line(opening)
	w.indent += "  "
	body()
	w.indent = w.indent[2:]
}

func (w *writer) within(r release.Range, body func()) {
	if r == (release.Range{}) {
		body()
		return
	}
	w.block("if "+condition(r)+"; then", body)
	w.line("fi")
}

func condition(r release.Range) string {
	var tests []string
	if r.From != (release.Version{}) {
		tests = append(tests, "since "+strings.TrimPrefix(release.Range{From: r.From}.String(), ">="))
	}
	if r.To != (release.Version{}) {
		tests = append(tests, "up_to "+strings.TrimPrefix(release.Range{To: r.To}.String(), "<="))
	}
	return strings.Join(tests, " && ")
}

func (w *writer) step(step scenario.Step) error {
	if step.Verb == scenario.Pause {
		w.command("sleep", strconv.FormatFloat(step.Pause.Seconds(), 'f', -1, 64))
		return nil
	}
	send, err := w.sender(step)
	if err != nil {
		return err
	}
	if step.Name == "" {
		w.command("set_up")
	} else {
		w.command("step", plain.Line(step.Name))
	}
	if step.Until == nil {
		send()
	} else {
		w.block(fmt.Sprintf("while retrying_for %.0f; do", math.Ceil(step.Timeout.Seconds())), func() {
			send()
			w.checks(step, *step.Until)
		})
		w.line("done")
	}
	if step.Until == nil || step.Until.Code == "" || len(step.Expect) > 0 {
		w.expectations(step)
	}
	w.command("judge")
	w.settle(step)
	return nil
}

// sender gives what writes the step's request and its saves.
func (w *writer) sender(step scenario.Step) (func(), error) {
	r, err := requestOf(w.scenario, step)
	name, args := "send", []string{r.method, r.path}
	if step.ClientSide {
		path, _, _ := strings.Cut(r.path, "?")
		name, args = "kubectl_apply", []string{path}
		if step.Query["dryRun"] == "All" {
			args = append(args, "--dry-run=server")
		}
		if step.Subresource != "" || len(step.Query) > len(args)-1 {
			err = errors.New("gives a client-side apply options that kubectl apply lacks")
		}
	} else if r.contentType != "" {
		args = append(args, r.contentType)
	}
	return func() {
		switch text, isText := r.body.(string); {
		case isText:
			w.command(name, append(args, text)...)
		case r.body != nil:
			w.command(name, append(args, indentedJSON(r.body, w.indent))...)
		default:
			w.command(name, args...)
		}
		for _, variable := range slices.Sorted(maps.Keys(step.Save)) {
			w.command("save", variable, canonical(step.Save[variable]))
		}
	}, err
}

func (w *writer) expectations(step scenario.Step) {
	all := explain.Expectations(step)
	if all[0].Kubernetes == (release.Range{}) {
		w.checks(step, all[0])
		return
	}
	keyword := "if "
	for _, e := range all {
		w.block(keyword+condition(e.Kubernetes)+"; then", func() { w.checks(step, e) })
		keyword = "elif "
	}
	w.block("else", func() { w.command("unrecorded") })
	w.line("fi")
}

// settle waits for what a step may have created.
func (w *writer) settle(step scenario.Step) {
	if step.NoSettle || step.Verb != scenario.Create && step.Verb != scenario.Apply || step.Query["dryRun"] != "" {
		return
	}
	name, spec := object.At[string](step.Object, "metadata", "name"), step.Object["spec"]
	if step.Object["kind"] == "Namespace" {
		w.command("await_namespace")
	} else if isCRD(step) {
		args := []string{name}
		for _, version := range object.At[[]any](spec, "versions") {
			if object.At[bool](version, "served") {
				args = append(args, object.At[string](version, "name"))
			}
		}
		w.command("await_crd", args...)
	}
}

func (w *writer) checks(step scenario.Step, e scenario.Expectation) {
	want := func(what string, args ...string) { w.command("want "+what, args...) }
	if e.Decodes != nil {
		e.Code = cmp.Or(e.Code, "2xx")
	}
	for _, check := range [][2]string{{"code", e.Code}, {"reason", e.Reason}, {"message", e.Message}} {
		if check[1] != "" {
			want(check[0], check[1])
		}
	}
	if e.Causes != nil {
		want("causes", strconv.Itoa(len(e.Causes)))
	}
	// The script pairs each with the first that fits, so the strictest go first.
	for _, c := range slices.SortedStableFunc(slices.Values(e.Causes), func(a, b scenario.Cause) int { return len(object.JSON(b)) - len(object.JSON(a)) }) {
		args := []string{c.Field, c.Type, c.Message}
		if c.Message == "" {
			args = args[:2]
		}
		want("cause", args...)
	}
	if e.Warnings != nil {
		want("warnings", strconv.Itoa(e.Warnings.Count))
		for _, text := range slices.SortedStableFunc(slices.Values(e.Warnings.Texts), func(a, b string) int { return len(b) - len(a) }) {
			want("warning", text)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.Fields)) {
		parsed, _ := object.ParsePath(path)
		w.field(path, parsed, e.Fields[path])
	}
	for _, path := range slices.Sorted(maps.Keys(e.Differs)) {
		want("differs", canonical(path), compactJSON(e.Differs[path]))
	}
	for _, path := range e.Present {
		want("present", canonical(path))
	}
	for _, path := range e.Absent {
		want("absent", canonical(path))
	}
	if e.Decodes != nil {
		var types []string
		for _, path := range slices.Sorted(maps.Keys(step.Decode)) {
			types = append(types, path+" as "+step.Decode[path])
		}
		outcome := map[bool]string{true: "decodes", false: "fails to decode"}[*e.Decodes]
		w.command("unchecked", fmt.Sprintf("a Go client with %s %s this", strings.Join(types, " and "), outcome))
	}
}

// field checks a value part by part wherever the order of its keys would matter.
func (w *writer) field(text string, path object.Path, value any) {
	if !keyOrderMatters(value) || path == nil {
		w.command("want field", canonical(text), compactJSON(value))
		return
	}
	child := func(segment, value any) { w.field(path.Child(segment).String(), path.Child(segment), value) }
	switch value := value.(type) {
	case map[string]any:
		w.command("want size", path.String(), strconv.Itoa(len(value)))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			child(key, value[key])
		}
	case []any:
		w.command("want size", path.String(), strconv.Itoa(len(value)))
		for i, item := range value {
			child(i, item)
		}
	}
}

func keyOrderMatters(value any) bool {
	if fields, ok := value.(map[string]any); ok {
		return len(fields) > 1 || slices.ContainsFunc(slices.Collect(maps.Values(fields)), keyOrderMatters)
	}
	return slices.ContainsFunc(object.At[[]any](value), keyOrderMatters)
}

// canonical spells a path as the script does. One that only parses once its variables are filled in stays as it is.
func canonical(path string) string {
	if parsed, err := object.ParsePath(path); err == nil {
		return parsed.String()
	}
	return path
}
