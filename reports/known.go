package reports

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

const maxKnownSize = 1 << 20

// KnownDeviation accepts the deviations of one step or, without Step, of a whole scenario.
type KnownDeviation struct {
	Scenario string `json:"scenario"`
	Step     string `json:"step,omitempty"`
	Reason   string `json:"reason"`
}

// ReadKnown loads a YAML or JSON list of known deviations.
func ReadKnown(path string) ([]KnownDeviation, error) {
	data, err := yamlnode.ReadFile(path, maxKnownSize)
	if err != nil {
		return nil, err
	}
	documents, err := yamlnode.Documents(path, data)
	if err != nil {
		return nil, err
	}
	var all []KnownDeviation
	for _, document := range documents {
		if document.Kind != yaml.SequenceNode {
			return nil, yamlnode.Errorf(path, document, "expected a list of entries such as `- {scenario: NAME, reason: WHY}`")
		}
		for _, node := range document.Content {
			known, err := readKnownDeviation(path, node)
			if err != nil {
				return nil, err
			}
			all = append(all, known)
		}
	}
	return all, nil
}

func readKnownDeviation(path string, node *yaml.Node) (known KnownDeviation, err error) {
	fields := map[string]*string{"scenario": &known.Scenario, "step": &known.Step, "reason": &known.Reason}
	for _, entry := range yamlnode.Entries(node) {
		name := entry.Key.Value
		switch field, ok := fields[name]; {
		case !ok:
			return known, yamlnode.Errorf(path, entry.Key, "unknown key %q; did you mean %q?", name, plain.Nearest(name, []string{"scenario", "step", "reason"}))
		case entry.Value.Kind != yaml.ScalarNode || *field != "" && !entry.Merged && name == "scenario":
			return known, yamlnode.Errorf(path, entry.Key, "%s takes one text; start another entry with \"- \"", name)
		case !yamlnode.IsNull(entry.Value):
			*field = strings.TrimSpace(entry.Value.Value)
		}
	}
	if known.Scenario == "" || known.Reason == "" {
		return known, yamlnode.Errorf(path, node, "a known deviation needs a scenario and a reason")
	}
	return known, nil
}
