package yamlnode

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/object"
)

// Resolve follows an alias.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether node is null or left empty.
func IsNull(node *yaml.Node) bool { return Resolve(node).ShortTag() == "!!null" }

// Entry is one key of a mapping.
type Entry struct {
	Key, Value *yaml.Node
	Merged     bool // it came through <<
}

// Entries gives a mapping's entries with merge keys spelled out. As in kubectl, a later entry wins.
func Entries(node *yaml.Node) []Entry {
	node = Resolve(node)
	var entries []Entry
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag != "!!merge" {
			entries = append(entries, Entry{Key: Resolve(key), Value: Resolve(value)})
		}
		merged := mergedBy(key, value)
		for j := len(merged) - 1; j >= 0; j-- {
			for _, entry := range Entries(merged[j]) {
				entries = append(entries, Entry{entry.Key, entry.Value, true})
			}
		}
	}
	return entries
}

func mergedBy(key, value *yaml.Node) []*yaml.Node {
	switch {
	case key.Tag != "!!merge":
		return nil
	case value.Kind == yaml.SequenceNode:
		return value.Content
	}
	return []*yaml.Node{value}
}

// Line gives the line of the value at path under node, or of the nearest parent that is there.
func Line(node *yaml.Node, path object.Path) int {
	line := node.Line
	for _, segment := range path {
		var next *yaml.Node
		if index, ok := segment.(int); ok && node.Kind == yaml.SequenceNode && index < len(node.Content) {
			next, line = Resolve(node.Content[index]), node.Content[index].Line
		}
		for _, entry := range Entries(node) {
			if entry.Key.Value == segment {
				next, line = entry.Value, entry.Key.Line
			}
		}
		if node = next; node == nil {
			break
		}
	}
	return line
}

// Value converts node to what kubectl would send: maps, slices, strings, booleans, nil and json.Number.
func Value(file string, node *yaml.Node) (any, error) {
	switch node = Resolve(node); node.Kind {
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = Value(file, child); err != nil {
				return nil, err
			}
		}
		return items, nil
	case yaml.MappingNode:
		fields := map[string]any{}
		for _, entry := range Entries(node) {
			key, err := scalar(file, entry.Key)
			if err != nil {
				return nil, err
			}
			if fields[fmt.Sprint(key)], err = Value(file, entry.Value); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return scalar(file, node)
}

var (
	decimalInteger = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)
	// kubectl reads YAML 1.1, where these are booleans; the node parser reads them as text.
	oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)
)

func scalar(file string, node *yaml.Node) (any, error) {
	text := node.Value
	switch {
	case node.ShortTag() == "!!str" && (node.Style != 0 || !oldBoolean.MatchString(text)), node.Tag == "!!merge":
		return text, nil
	case node.Style&yaml.TaggedStyle != 0:
		text = node.Tag + " " + strings.Join(strings.Fields(text), "")
	case decimalInteger.MatchString(text):
		return json.Number(text), nil
	}
	data, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, Errorf(file, node, "%s has no JSON form; put it in quotes", node.Value)
	}
	return object.Decode(data)
}
