package scenario

import (
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
	"github.com/kubequirks/kubequirks/release"
)

const maxWait = 10 * time.Minute

// reader turns nodes into values. It keeps the first fault and goes on with zero values,
// so that its callers read like the format.
type reader struct {
	file      string
	err       error
	variables variables // those defined so far, with stand-in values
}

// keys says how to read each key of a mapping.
type keys map[string]func(*yaml.Node)

// into makes a keys entry that stores what read gives.
func into[T any](target *T, read func(*yaml.Node) T) func(*yaml.Node) {
	return func(node *yaml.Node) { *target = read(node) }
}

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = yamlnode.Errorf(r.file, node, format, args...)
	}
}

// mapping reads the known keys, and gives the line of each that is there. A key left empty is not there.
func (r *reader) mapping(node *yaml.Node, what string, known keys) map[string]int {
	lines := map[string]int{}
	for _, entry := range r.entries(node, what) {
		name := entry.Key.Value
		if read, ok := known[name]; !ok {
			r.fail(entry.Key, "unknown key %q in %s; did you mean %q?", name, what, plain.Nearest(name, slices.Sorted(maps.Keys(known))))
		} else if !yamlnode.IsNull(entry.Value) {
			lines[name] = entry.Key.Line
			read(entry.Value)
		}
	}
	return lines
}

func (r *reader) entries(node *yaml.Node, what string) []yamlnode.Entry {
	if node.Kind != yaml.MappingNode {
		r.fail(node, "%s must be a mapping of keys to values", what)
	}
	entries, seen := yamlnode.Entries(node), map[string]int{}
	for _, entry := range entries {
		if line, ok := seen[entry.Key.Value]; ok && !entry.Merged {
			r.fail(entry.Key, "%q is given twice, also on line %d; is a \"- \" missing?", entry.Key.Value, line)
		} else if !entry.Merged {
			seen[entry.Key.Value] = entry.Key.Line
		}
	}
	return entries
}

// listOf reads a list, or one item that stands for a list of one.
func listOf[T any](read func(*yaml.Node) T) func(*yaml.Node) []T {
	return func(node *yaml.Node) []T {
		if node.Kind != yaml.SequenceNode {
			return []T{read(node)}
		}
		items := make([]T, len(node.Content))
		for i, item := range node.Content {
			items[i] = read(yamlnode.Resolve(item))
		}
		return items
	}
}

func mapOf[T any](r *reader, key func(*yaml.Node) string, value func(*yaml.Node) T) func(*yaml.Node) map[string]T {
	return func(node *yaml.Node) map[string]T {
		values := map[string]T{}
		for _, entry := range r.entries(node, "this") {
			values[key(entry.Key)] = value(entry.Value)
		}
		return values
	}
}

// text is a scalar as it was typed, so that 1.20 is not 1.2.
func (r *reader) text(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		r.fail(node, "expected text here; put it in quotes if it holds \": \" or starts with a bracket")
	}
	return node.Value
}

func (r *reader) prose(node *yaml.Node) string { return strings.TrimSpace(r.text(node)) }

// template is text that may use variables.
func (r *reader) template(node *yaml.Node) string {
	r.expanded(node, r.text(node))
	return node.Value
}

func (r *reader) expanded(node *yaml.Node, value any) any {
	e := expander{variables: r.variables}
	if value = e.value(value); e.err != nil {
		r.fail(node, "%v", e.err)
	}
	return value
}

// value is any JSON value, which may use variables.
func (r *reader) value(node *yaml.Node) any {
	value, err := yamlnode.Value(r.file, node)
	if r.err == nil {
		r.err = err
	}
	r.eachScalar(node)
	r.expanded(node, value)
	return value
}

// eachScalar finds a bad variable on its own line.
func (r *reader) eachScalar(node *yaml.Node) {
	if strings.Contains(node.Value, "${") && r.err == nil {
		r.template(node)
	}
	for _, child := range node.Content {
		r.eachScalar(child)
	}
}

func (r *reader) boolean(node *yaml.Node) bool {
	value, ok := r.value(node).(bool)
	if !ok && node.Value != "true" && node.Value != "false" {
		r.fail(node, "expected true or false, not %q", node.Value)
	}
	return value || node.Value == "true"
}

func (r *reader) oneOf(node *yaml.Node, choices ...string) string {
	text := r.text(node)
	if !slices.Contains(choices, text) {
		r.fail(node, "%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return text
}

func (r *reader) duration(node *yaml.Node) time.Duration {
	d, err := time.ParseDuration(r.text(node))
	if err != nil || d <= 0 || d > maxWait {
		r.fail(node, "%q is not a time such as 500ms or 30s, up to 10m", node.Value)
	}
	return d
}

func (r *reader) versions(node *yaml.Node) release.Range {
	versions, err := release.ParseRange(r.text(node))
	if err != nil {
		r.fail(node, "%v", err)
	}
	return versions
}

func (r *reader) path(node *yaml.Node) string {
	if _, err := object.ParsePath(object.Text(r.expanded(node, r.text(node)))); err != nil {
		r.fail(node, "%v", err)
	}
	return node.Value
}
