package yamlnode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// jsonReader gives JSON the nodes of YAML. The YAML parser reads most JSON, but not
// an escaped emoji, and not one object after another as jq writes them.
type jsonReader struct {
	*json.Decoder
	data                 []byte
	offset, line, column int
}

// jsonDocuments gives nil unless data is wholly JSON.
func jsonDocuments(data []byte) []*yaml.Node {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || !utf8.Valid(data) {
		return nil
	}
	r := &jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1, column: 1}
	r.UseNumber()
	var roots []*yaml.Node
	for r.More() {
		root, err := r.node(0)
		if err != nil {
			return nil
		}
		roots = append(roots, root)
	}
	if _, err := r.Token(); !errors.Is(err, io.EOF) {
		return nil
	}
	return roots
}

func (r *jsonReader) node(depth int) (*yaml.Node, error) {
	before := r.InputOffset()
	token, err := r.Token()
	if err != nil || depth > maxDepth {
		return nil, errors.Join(err, errors.ErrUnsupported) // the YAML parser words the fault
	}
	r.moveTo(len(r.data) - len(bytes.TrimLeft(r.data[before:], " \t\r\n,:")))
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: r.column, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Style = yaml.DoubleQuotedStyle
	case json.Delim:
		if node.Kind, node.Style, node.Value = yaml.MappingNode, yaml.FlowStyle, ""; token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for r.More() {
			child, err := r.node(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.Token()
	}
	node.Tag = node.ShortTag()
	return node, err
}

func (r *jsonReader) moveTo(offset int) {
	for _, char := range string(r.data[r.offset:offset]) {
		if r.column++; char == '\n' {
			r.line, r.column = r.line+1, 1
		}
	}
	r.offset = offset
}
