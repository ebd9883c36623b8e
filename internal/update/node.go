package update

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
	"github.com/kubequirks/kubequirks/scenario"
)

// maxFlow is the width up to which a new mapping or list goes on one line.
const maxFlow = 80

// expectNode builds the value of an expect key. What the old one had keeps its order, its style and its lines.
func expectNode(wanted, recorded []scenario.Expectation, old *yaml.Node) *yaml.Node {
	list, oldItems := &yaml.Node{Kind: yaml.SequenceNode}, items(old)
	for _, e := range wanted {
		var model *yaml.Node
		if i := slices.IndexFunc(recorded, func(r scenario.Expectation) bool { return r.Line == e.Line && signature(r) == signature(e) }); i >= 0 {
			model = oldItems[i]
		} else if i := slices.IndexFunc(recorded, func(r scenario.Expectation) bool { return r.Line == e.Line }); i >= 0 {
			model = oldItems[i]
		}
		node := *nodeOf(written(e), model)
		if node.Anchor = ""; model == nil && slices.ContainsFunc(node.Content, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
			node.Style = 0
		}
		if causes, _ := entry(&node, "causes"); causes != nil && causes.Line == 0 && len(e.Causes) > 0 {
			node.Style, node.Content[slices.Index(node.Content, causes)+1].Style = 0, 0
		}
		list.Content = append(list.Content, &node)
	}
	if len(wanted) == 1 && wanted[0].Kubernetes.String() == "" {
		return list.Content[0]
	}
	return list
}

// nodeOf builds a plain value after a model, which may be nil.
func nodeOf(value any, model *yaml.Node) *yaml.Node {
	if model == nil {
		model = &yaml.Node{}
	} else if holds(model, value) {
		return model
	}
	node := &yaml.Node{Line: model.Line, Style: yaml.FlowStyle}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, name := range ordered(value, model) {
			key, old := entry(model, name)
			node.Content = append(node.Content, nodeOf(name, key), nodeOf(value[name], old))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		unused := items(model)
		for _, item := range value {
			var old *yaml.Node
			if i := slices.IndexFunc(unused, func(n *yaml.Node) bool { return holds(n, item) }); i >= 0 {
				old = unused[i]
				unused = slices.Delete(unused, i, i+1)
			}
			node.Content = append(node.Content, nodeOf(item, old))
		}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Line: model.Line, Tag: "!!str", Value: value, Style: styleOf(value)}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Line: model.Line, Value: object.JSON(value)}
	}
	if model.Kind == node.Kind && model.Style&yaml.FlowStyle == 0 || len(flow(node, false)) > maxFlow {
		node.Style = 0
	}
	return node
}

func holds(node *yaml.Node, value any) bool {
	got, err := yamlnode.Value("", node)
	return err == nil && node.Kind != 0 && object.Equal(got, value)
}

// ordered keeps the model's order, and puts each new key where the manual has it.
func ordered(value map[string]any, model *yaml.Node) []string {
	usual := []string{"kubernetes", "code", "reason", "field", "type", "message", "causes", "warnings", "fields", "differs", "present", "absent", "decodes"}
	rank := func(name string) int { return slices.Index(append(usual, name), name) }
	var names []string
	for _, e := range yamlnode.Entries(model) {
		if _, kept := value[e.Key.Value]; kept && !slices.Contains(names, e.Key.Value) {
			names = append(names, e.Key.Value)
		}
	}
	for _, name := range missing(slices.Sorted(maps.Keys(value)), names) {
		at := 0
		for i, other := range names {
			if rank(other) <= rank(name) && (at == 0 || rank(other) >= rank(names[at-1])) {
				at = i + 1
			}
		}
		names = slices.Insert(names, at, name)
	}
	return names
}
