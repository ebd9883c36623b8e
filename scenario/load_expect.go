package scenario

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

func (r *reader) expectations(node *yaml.Node) []Expectation {
	all := listOf(func(n *yaml.Node) Expectation {
		var e Expectation
		r.expectation(n, &e, "an expectation", "kubernetes", into(&e.Kubernetes, r.versions))
		return e
	})(node)
	for i, e := range all {
		for _, earlier := range all[:i] {
			if e.Kubernetes.Overlaps(earlier.Kubernetes) {
				r.fail(&yaml.Node{Line: e.Line}, "the versions of this expectation overlap those on line %d; give each its own kubernetes range", earlier.Line)
			}
		}
	}
	return all
}

func (r *reader) until(node *yaml.Node, timeout *time.Duration) *Expectation {
	var e Expectation
	r.expectation(node, &e, "until", "timeout", into(timeout, r.duration))
	return &e
}

// expectation reads the checks, and one more key that is none.
func (r *reader) expectation(node *yaml.Node, e *Expectation, what, extraKey string, readExtra func(*yaml.Node)) {
	entryLines := map[string]int{}
	located := func(key string) func(*yaml.Node) string {
		return func(n *yaml.Node) string {
			entryLines[key+" "+n.Value] = n.Line
			return r.path(n)
		}
	}
	e.Line = node.Line
	e.lines = r.mapping(node, what, keys{
		extraKey:   readExtra,
		"code":     into(&e.Code, r.code),
		"reason":   into(&e.Reason, r.text),
		"message":  into(&e.Message, r.template),
		"warnings": into(&e.Warnings, r.warnings),
		"fields":   into(&e.Fields, mapOf(r, located("fields"), r.value)),
		"differs":  into(&e.Differs, mapOf(r, located("differs"), r.value)),
		"present":  into(&e.Present, listOf(located("present"))),
		"absent":   into(&e.Absent, listOf(located("absent"))),
		"decodes":  func(n *yaml.Node) { e.Decodes = new(r.boolean(n)) },
		"causes": func(n *yaml.Node) {
			e.Causes = listOf(r.cause)(n)
			for i := range e.Causes {
				entryLines["causes "+strconv.Itoa(i)] = yamlnode.Line(n, []any{i})
			}
		},
	})
	if delete(e.lines, extraKey); len(e.lines) == 0 {
		r.fail(node, "%s must check something, such as code", what)
	}
	for entry, line := range entryLines {
		e.lines[entry] = line
	}
}

var statusCode = regexp.MustCompile(`^[1-5]([0-9][0-9]|xx)$`)

func (r *reader) code(node *yaml.Node) string {
	code := strings.ToLower(r.text(node))
	if !statusCode.MatchString(code) {
		r.fail(node, "%q is not a status code such as 422, or a class such as 4xx", node.Value)
	}
	return code
}

func (r *reader) cause(node *yaml.Node) Cause {
	var c Cause
	r.mapping(node, "a cause", keys{
		"field":   into(&c.Field, r.template),
		"type":    into(&c.Type, r.text),
		"message": into(&c.Message, r.template),
	})
	return c
}

func (r *reader) warnings(node *yaml.Node) *Warnings {
	if count, err := strconv.Atoi(node.Value); err == nil {
		if count < 0 {
			r.fail(node, "a count of warnings cannot be negative")
		}
		return &Warnings{Count: count}
	}
	texts := listOf(r.template)(node)
	return &Warnings{Count: len(texts), Texts: texts}
}
