package update

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubequirks/kubequirks/internal/yamlnode"
	"github.com/kubequirks/kubequirks/scenario"
)

type edit struct {
	from, to int
	text     string
}

type splicer struct {
	*source
	edits     []edit
	indentSeq bool                // the file indents a list under its key
	gone      map[*yaml.Node]bool // nodes of the blocks that are written anew
	// anchored has the new meaning of each such block, for an alias to the whole of it.
	anchored map[*yaml.Node][]scenario.Expectation
}

// splice gives the file with the wanted expectations, and every byte outside their blocks as it was.
func splice(s *scenario.Scenario, wanted [][]scenario.Expectation) ([]byte, error) {
	codec := encodingOf(s.Source)
	text, err := codec.NewDecoder().Bytes(s.Source)
	if err != nil {
		return nil, err
	}
	documents, err := yamlnode.Documents(s.File, text)
	if err != nil {
		return nil, err
	}
	root := documents[0]
	key, steps := entry(root, "steps")
	p := &splicer{
		source: newSource(string(text), root), indentSeq: steps.Column > key.Column,
		gone: map[*yaml.Node]bool{}, anchored: map[*yaml.Node][]scenario.Expectation{},
	}
	for i, node := range items(steps) {
		p.step(node, s.Steps[i].Expect, wanted[i])
	}
	// Whatever else pointed into those blocks keeps its value.
	walk(root, func(node *yaml.Node) {
		if node.Kind == yaml.AliasNode && p.gone[node.Alias] && !p.gone[node] {
			from := p.offset(node)
			p.edits = append(p.edits, edit{from, from + len("*"+node.Value), flow(node, false)})
		}
	})
	slices.SortFunc(p.edits, func(a, b edit) int { return b.from - a.from })
	for _, e := range p.edits {
		text = slices.Replace(text, e.from, e.to, []byte(strings.ReplaceAll(e.text, "\n", p.newline))...)
	}
	return codec.NewEncoder().Bytes(text)
}

// encodingOf goes by the byte order mark, as the YAML parser does.
func encodingOf(data []byte) encoding.Encoding {
	for mark, codec := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			return codec
		}
	}
	return encoding.Nop
}

// entry finds a mapping's key and value, through aliases and merges.
func entry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for _, e := range yamlnode.Entries(mapping) {
		if e.Key.Value == name {
			key, value = e.Key, e.Value
		}
	}
	return key, value
}

// items reads a list as the loader does: one item may stand for it.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil || yamlnode.IsNull(node):
		return nil
	case yamlnode.Resolve(node).Kind != yaml.SequenceNode:
		return []*yaml.Node{yamlnode.Resolve(node)}
	}
	var resolved []*yaml.Node
	for _, item := range yamlnode.Resolve(node).Content {
		resolved = append(resolved, yamlnode.Resolve(item))
	}
	return resolved
}

func (p *splicer) step(step *yaml.Node, recorded, wanted []scenario.Expectation) {
	key, old := entry(step, "expect")
	own := slices.Index(step.Content, key) // negative if there is none, or it is merged in
	inherited, rewritten := p.anchored[old]
	switch {
	case rewritten && same(inherited, wanted):
		if own >= 0 {
			p.gone[step.Content[own+1]] = true // so that this alias stays
		}
		return
	case !rewritten && same(recorded, wanted):
		return
	}
	value := expectNode(wanted, recorded, old)
	if own < 0 {
		p.insert(step, value)
		return
	}
	walk(step.Content[own+1], func(node *yaml.Node) { p.gone[node] = true })
	if step.Content[own+1] == old {
		value.Anchor, p.anchored[old] = old.Anchor, wanted
	}
	p.replace(step, key, value)
}

// insert puts expect after the step's last key.
func (p *splicer) insert(step, value *yaml.Node) {
	last := step.Content[len(step.Content)-2]
	if step.Style&yaml.FlowStyle == 0 {
		at := p.endOfLine(p.lastLine(last))
		p.edits = append(p.edits, edit{at, at, "\n" + strings.Repeat(" ", last.Column-1) + p.block(&yaml.Node{Column: last.Column}, value, nil)})
		return
	}
	at, gap := p.flowEnd(last), " "
	if before := p.text[p.starts[last.Line-1]:p.offset(last)]; strings.TrimSpace(before) == "" {
		gap = "\n" + before
	}
	p.edits = append(p.edits, edit{at, at, "," + gap + flowEntry(last, value)})
}

func (p *splicer) replace(step, key, value *yaml.Node) {
	from := p.offset(key)
	if step.Style&yaml.FlowStyle == 0 {
		last := p.lastLine(key)
		p.edits = append(p.edits, edit{from, p.endOfLine(last), p.block(key, value, p.remarks(key.Line, last))})
		return
	}
	to, text := p.flowEnd(key), ""
	for _, line := range slices.Sorted(maps.Keys(p.comments)) {
		if line >= key.Line && p.starts[line] <= to {
			text += p.comments[line] + "\n" + strings.Repeat(" ", key.Column-1)
		}
	}
	p.edits = append(p.edits, edit{from, to, text + flowEntry(key, value)})
}

// flowEntry writes JSON beside a key in double quotes, which suits a JSON file and is YAML too.
func flowEntry(beside, value *yaml.Node) string {
	if beside.Style&yaml.DoubleQuotedStyle != 0 {
		return `"expect": ` + anchor(value) + flow(value, true)
	}
	return "expect: " + anchor(value) + flow(value, false)
}
