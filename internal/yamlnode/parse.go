// Package yamlnode reads YAML and JSON with kubectl's meaning while keeping line numbers.
package yamlnode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth = 200
	// maxAliasGrowth bounds the nodes and the characters that aliases may add to a document.
	maxAliasGrowth = 4_000_000
)

// Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf reports a fault at node.
func Errorf(file string, node *yaml.Node, format string, args ...any) error {
	return &Error{file, node.Line, fmt.Sprintf(format, args...)}
}

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file, limit)
}

// Read reads at most limit bytes.
func Read(name string, r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, &Error{File: name, Message: fmt.Sprintf("the file is over the limit of %d MiB; split it", limit>>20)}
	}
	return data, err
}

// Documents gives the root of each document that is not empty.
// They are within the limits on nesting and aliases, so walking them is safe.
func Documents(file string, data []byte) ([]*yaml.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{File: file, Message: err.Error()}
	}
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n")) // files that were joined keep their BOMs
	roots := jsonDocuments(data)
	if roots != nil {
		return roots, nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	bounds := limits{file: file}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(file, data, err)
		}
		root := document.Content[0]
		if err := bounds.check(root, 0, nil); err != nil {
			return nil, err
		}
		if !IsNull(root) {
			roots = append(roots, root)
		}
	}
}

var syntaxLine = regexp.MustCompile(`^line (\d+): `)

// slips are what people paste or type into YAML, and that the parser's own words do not name.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^ *\t\s*\S`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(^ *|:|-)\x{a0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile(`^\s*(//|/\*)`), "remove the comment; only # starts one"},
}

func syntaxError(file string, data []byte, err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if match := syntaxLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	lines := strings.Split(string(data), "\n")
	for _, near := range []int{1, line - 1, line, line + 1} { // the parser notices a slip late
		for _, slip := range slips {
			if near >= 1 && near <= len(lines) && slip.pattern.MatchString(lines[near-1]) {
				return &Error{file, near, "not valid YAML: " + message + "; " + slip.advice}
			}
		}
	}
	return &Error{file, line, "not valid YAML: " + message + "; check the quotes, and indent with spaces"}
}

type limits struct {
	file   string
	growth int
}

// check walks node; alias is the outermost alias that led to it, if any.
func (l *limits) check(node *yaml.Node, depth int, alias *yaml.Node) error {
	if depth > maxDepth {
		return Errorf(l.file, node, "nested more than %d levels deep", maxDepth)
	}
	if alias != nil {
		if l.growth += 1 + len(node.Value); l.growth > maxAliasGrowth {
			return Errorf(l.file, alias, "aliases expand to more than %d characters", maxAliasGrowth)
		}
	}
	if node.Kind == yaml.AliasNode {
		if alias == nil {
			alias = node
		}
		return l.check(node.Alias, depth+1, alias)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if err := l.checkKey(child, node.Content[i+1]); err != nil {
				return err
			}
		}
		if err := l.check(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}

func (l *limits) checkKey(key, value *yaml.Node) error {
	if Resolve(key).Kind != yaml.ScalarNode {
		return Errorf(l.file, key, "a key must be text; if this is a template, render it first")
	}
	for _, merged := range mergedBy(key, value) {
		if Resolve(merged).Kind != yaml.MappingNode {
			return Errorf(l.file, key, "<< merges mappings only")
		}
	}
	return nil
}
