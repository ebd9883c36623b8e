package scenario

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

const maxFileSize = 1 << 20

// Load reads a scenario file. A fault is reported as "file:line: what to do".
func Load(path string) (*Scenario, error) {
	data, err := yamlnode.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file that is already in memory.
func Parse(file string, data []byte) (*Scenario, error) {
	documents, err := yamlnode.Documents(file, data)
	switch {
	case err != nil:
		return nil, err
	case len(documents) == 0:
		return nil, &yamlnode.Error{File: file, Line: 1, Message: "the file is empty; a scenario needs a title and steps"}
	case len(documents) > 1:
		return nil, yamlnode.Errorf(file, documents[1], "a second document; put each scenario in a file of its own")
	}
	r := &reader{file: file, variables: variables{"ns": "ns", "id": "id"}}
	s := r.scenario(documents[0])
	if r.err != nil {
		return nil, r.err
	}
	s.File, s.Source = file, data
	s.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return s, nil
}

func (r *reader) scenario(root *yaml.Node) *Scenario {
	if slices.ContainsFunc(yamlnode.Entries(root), func(e yamlnode.Entry) bool { return e.Key.Value == "apiVersion" }) {
		r.fail(root, "this is a manifest, not a scenario; `kubequirks try` takes manifests")
	}
	s := &Scenario{}
	r.mapping(root, "a scenario", keys{
		"title":        into(&s.Title, r.prose),
		"why":          into(&s.Why, r.prose),
		"fix":          into(&s.Fix, r.prose),
		"tags":         into(&s.Tags, listOf(r.word)),
		"refs":         into(&s.Refs, listOf(r.prose)),
		"symptoms":     into(&s.Symptoms, listOf(r.prose)),
		"kubernetes":   into(&s.Kubernetes, r.versions),
		"featureGates": into(&s.FeatureGates, mapOf(r, r.word, r.boolean)),
		"controllers":  into(&s.Controllers, listOf(r.word)),
		"exclusive":    into(&s.Exclusive, r.boolean),
		"bareOnly":     into(&s.BareOnly, r.boolean),
		"disruptive":   into(&s.Disruptive, r.boolean),
		"steps":        into(&s.Steps, listOf(r.step)),
	})
	named := map[string]int{}
	for _, step := range s.Steps {
		if line, taken := named[step.Name]; taken {
			r.fail(&yaml.Node{Line: step.Line}, "the step on line %d is also named %q; a name is a row of the matrix", line, step.Name)
		} else if step.Name != "" {
			named[step.Name] = step.Line
		}
	}
	switch {
	case s.Title == "":
		r.fail(root, "a scenario needs a title")
	case len(named) == 0:
		r.fail(root, "a scenario needs a step with a name; unnamed steps are only set-up")
	case s.BareOnly && len(s.Controllers) > 0:
		r.fail(root, "bareOnly forbids controllers; remove one of the two")
	}
	return s
}

var word = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// word is safe in a flag's list and in a Ginkgo label.
func (r *reader) word(node *yaml.Node) string {
	if !word.MatchString(r.text(node)) {
		r.fail(node, "%q must be one word of letters, digits and dashes; write a list as [a, b]", node.Value)
	}
	return node.Value
}
