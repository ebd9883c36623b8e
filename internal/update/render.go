package update

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

// remark is the comments that belong to a line.
type remark struct {
	above  []string
	beside string
}

// remarks gathers the comments of a block by the line that they are about.
func (s *source) remarks(first, last int) map[int]remark {
	remarks := map[int]remark{}
	var above []string
	for line := first; line <= last; line++ {
		if text := s.comments[line]; !s.blank(line) {
			remarks[line], above = remark{above, text}, nil
		} else if text != "" {
			above = append(above, text)
		}
	}
	return remarks
}

// blockWriter writes block style. The library's encoder would misplace comments, and quote by YAML 1.2.
type blockWriter struct {
	lines     []string
	remarks   map[int]remark // not yet written
	indentSeq bool
}

// block writes an expect key at the column of key, without the first line's indent.
// A comment stays with its line; if that is gone, it moves to the top of the block.
func (p *splicer) block(key, value *yaml.Node, remarks map[int]remark) string {
	w := &blockWriter{remarks: remarks, indentSeq: p.indentSeq}
	indent := strings.Repeat(" ", key.Column-1)
	w.entry(indent, key.Line, "expect:"+strings.TrimRight(" "+anchor(value), " "), value)
	var orphans []string
	for _, line := range slices.Sorted(maps.Keys(w.remarks)) {
		for _, text := range missing(append(w.remarks[line].above, w.remarks[line].beside), []string{""}) {
			orphans = append(orphans, indent+text)
		}
	}
	return strings.TrimPrefix(strings.Join(append(orphans, w.lines...), "\n"), indent)
}

func (w *blockWriter) line(lead string, from int, text string) {
	r := w.remarks[from]
	delete(w.remarks, from)
	for _, above := range r.above {
		w.lines = append(w.lines, strings.Repeat(" ", len(lead)-len(strings.TrimLeft(lead, " ")))+above)
	}
	w.lines = append(w.lines, strings.TrimRight(lead+text+" "+r.beside, " "))
}

// entry writes a key and its value. lead is the indent, with the dash of a list's item.
func (w *blockWriter) entry(lead string, from int, key string, value *yaml.Node) {
	if value = yamlnode.Resolve(value); inline(value) {
		w.line(lead, from, key+" "+flow(value, false))
		return
	}
	w.line(lead, from, key)
	indent := strings.Repeat(" ", len(lead))
	if value.Kind == yaml.MappingNode || w.indentSeq {
		indent += "  "
	}
	w.collection(indent, value)
}

func (w *blockWriter) collection(lead string, node *yaml.Node) {
	indent := strings.Repeat(" ", len(lead))
	if node.Kind == yaml.MappingNode {
		for _, e := range distinct(node) {
			w.entry(lead, e.Key.Line, flow(e.Key, false)+":", e.Value)
			lead = indent
		}
		return
	}
	for _, item := range items(node) {
		if inline(item) {
			w.line(lead+"- ", item.Line, flow(item, false))
		} else {
			w.collection(lead+"- ", item)
		}
		lead = indent
	}
}

func inline(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 || len(node.Content) == 0 }

// distinct gives a mapping's entries without those that a later one overrides.
func distinct(node *yaml.Node) []yamlnode.Entry {
	var entries []yamlnode.Entry
	for _, e := range yamlnode.Entries(node) {
		entries = append(slices.DeleteFunc(entries, func(earlier yamlnode.Entry) bool { return earlier.Key.Value == e.Key.Value }), e)
	}
	return entries
}

func anchor(node *yaml.Node) string {
	if node.Anchor == "" {
		return ""
	}
	return "&" + node.Anchor + " "
}

// flow writes a node on one line, with its aliases spelled out.
func flow(node *yaml.Node, asJSON bool) string {
	var parts []string
	switch node = yamlnode.Resolve(node); node.Kind {
	case yaml.MappingNode:
		for _, e := range distinct(node) {
			parts = append(parts, flow(e.Key, asJSON)+": "+flow(e.Value, asJSON))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, flow(item, asJSON))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	value, _ := yamlnode.Value("", node)
	text, isText := value.(string)
	switch {
	case value == nil:
		return "null"
	case !isText && node.Style == 0:
		return node.Value
	case !isText || asJSON:
		return object.JSON(value)
	case node.Style == yaml.DoubleQuotedStyle || styleOf(text) == yaml.DoubleQuotedStyle:
		return strconv.Quote(text)
	case node.Style == yaml.SingleQuotedStyle || styleOf(text) == yaml.SingleQuotedStyle:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}

var bare = regexp.MustCompile(`^(<=)?[\pL\pN/]([\pL\pN_./=+() -]*[\pL\pN_./=)])?$`)

// styleOf gives the lightest quoting under which text reads back the same, in flow style too.
func styleOf(text string) yaml.Style {
	switch {
	case strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return yaml.DoubleQuotedStyle
	case bare.MatchString(text) && holds(&yaml.Node{Kind: yaml.ScalarNode, Value: text}, text):
		return 0
	}
	return yaml.SingleQuotedStyle
}
