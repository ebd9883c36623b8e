package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

const kustomizeGroup = "kustomize.config.k8s.io"

// toolGroups configure tools in files that look like objects. No server serves them.
var toolGroups = []string{kustomizeGroup, "kind.x-k8s.io", "kpt.dev", "skaffold"}

// field gives the value of a mapping's key, or nil.
func field(node *yaml.Node, key string) *yaml.Node {
	var value *yaml.Node
	for _, entry := range yamlnode.Entries(node) {
		if entry.Key.Value == key {
			value = entry.Value
		}
	}
	return value
}

func text(node *yaml.Node, key string) string {
	if value := field(node, key); value != nil && !yamlnode.IsNull(value) {
		return value.Value
	}
	return ""
}

func group(node *yaml.Node) string {
	name, _, _ := strings.Cut(text(node, "apiVersion"), "/")
	return name
}

// isManifest asks for two of the three keys, so that a manifest that lacks one is reported and not skipped.
func isManifest(node *yaml.Node) bool {
	missing := slices.DeleteFunc([]string{"apiVersion", "kind", "metadata"}, func(key string) bool { return field(node, key) != nil })
	return len(missing) <= 1 && !slices.Contains(toolGroups, group(node))
}

func whyNoManifest(file string, node *yaml.Node) string {
	switch {
	case group(node) == kustomizeGroup, strings.HasPrefix(filepath.Base(file), "kustomization."):
		return "it is a kustomization; to have it applied, pipe in the output of `kubectl kustomize`"
	case slices.Contains(toolGroups, group(node)):
		return "it configures a tool and is no manifest"
	}
	return "it is no manifest (it lacks apiVersion or kind)"
}

// typeMeta is what the items of a list such as a PodList may leave out.
type typeMeta struct{ apiVersion, kind string }

// appendObjects adds the object at node or, if that is a list, its items.
func appendObjects(objects []Object, file string, node *yaml.Node, inherited typeMeta) ([]Object, error) {
	meta := typeMeta{cmp.Or(text(node, "apiVersion"), inherited.apiVersion), cmp.Or(text(node, "kind"), inherited.kind)}
	switch {
	case node.Kind == yaml.SequenceNode:
		return nil, yamlnode.Errorf(file, node, "a list is no manifest; part the objects with ---, or put them under the items of a kind: List")
	case inherited == typeMeta{} && !isManifest(node):
		return nil, yamlnode.Errorf(file, node, "%s", whyNoManifest(file, node))
	case meta.apiVersion == "":
		return nil, yamlnode.Errorf(file, node, "the object needs an apiVersion")
	case strings.Count(meta.apiVersion, "/") > 1, strings.Trim(meta.apiVersion, "/.") != meta.apiVersion:
		return nil, yamlnode.Errorf(file, node, "the apiVersion %q must be VERSION or GROUP/VERSION", meta.apiVersion)
	case meta.kind == "":
		return nil, yamlnode.Errorf(file, node, "the object needs a kind")
	}
	itemKind, listLike := strings.CutSuffix(meta.kind, "List")
	items := field(node, "items")
	if !listLike || items == nil && itemKind != "" {
		found, err := newObject(file, node, meta)
		return append(objects, found), err
	}
	if items == nil || yamlnode.IsNull(items) {
		return objects, nil
	}
	if items.Kind != yaml.SequenceNode {
		return nil, yamlnode.Errorf(file, items, "items must be a list of objects")
	}
	if meta.kind = itemKind; itemKind == "" {
		meta = typeMeta{}
	}
	for _, item := range items.Content {
		var err error
		if objects, err = appendObjects(objects, file, yamlnode.Resolve(item), meta); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func newObject(file string, node *yaml.Node, meta typeMeta) (Object, error) {
	value, err := yamlnode.Value(file, node)
	if err != nil {
		return Object{}, err
	}
	o := Object{Value: object.At[map[string]any](value), File: file, Line: node.Line, node: node}
	if o.Value == nil {
		return o, yamlnode.Errorf(file, node, "an item must be an object")
	}
	o.Value["apiVersion"], o.Value["kind"] = meta.apiVersion, meta.kind
	for _, path := range []object.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		found, _ := path.Lookup(o.Value)
		switch text, isText := found.(string); {
		case found != nil && !isText:
			return o, &yamlnode.Error{File: file, Line: o.LineOf(path), Message: path.String() + " must be text; put it in quotes"}
		case strings.Contains(text, "{{"), strings.Contains(text, "${"):
			return o, unrendered(file, o.LineOf(path))
		}
	}
	if o.Name() == "" && object.At[string](o.Value, "metadata", "generateName") == "" {
		return o, yamlnode.Errorf(file, node, "the %s needs a metadata.name", meta.kind)
	}
	return o, nil
}
