package manifest

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

var (
	anyAction = regexp.MustCompile(`\{\{`)
	// bareAction stands where YAML expects a key or a value. In a string, as in an alert's text, {{ is only text.
	bareAction = regexp.MustCompile(`(?m)^[^#"'\n]*?\{[{%]`)
)

// documents parses a file, and tells a template from YAML that is merely broken.
func documents(file string, data []byte) ([]*yaml.Node, error) {
	if line := firstLine(anyAction, data); line > 0 && inChartTemplates(file) {
		return nil, unrendered(file, line)
	}
	roots, err := yamlnode.Documents(file, data)
	if err == nil {
		return roots, nil
	}
	// If the lines before the action fail in the same way, or the action is inside a block of text, it is not the cause.
	for _, match := range bareAction.FindAllIndex(data, 20) {
		through, _, _ := bytes.Cut(data[match[0]:], []byte("\n"))
		_, before := yamlnode.Documents(file, data[:match[0]])
		_, after := yamlnode.Documents(file, data[:match[0]+len(through)])
		if before == nil && after != nil {
			return nil, unrendered(file, lineAt(data, match[0]))
		}
	}
	return nil, err
}

func firstLine(pattern *regexp.Regexp, data []byte) int {
	if match := pattern.FindIndex(data); match != nil {
		return lineAt(data, match[0])
	}
	return 0
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// inChartTemplates reports whether Helm would render the file.
func inChartTemplates(file string) bool {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "templates" {
			_, err := os.Stat(filepath.Join(filepath.Dir(folder), "Chart.yaml"))
			return err == nil
		}
	}
	return false
}

func unrendered(file string, line int) error {
	return &yamlnode.Error{File: file, Line: line,
		Message: "this is an unrendered template; render it first and pipe it in, as in `helm template NAME CHART | kubequirks try -`"}
}
