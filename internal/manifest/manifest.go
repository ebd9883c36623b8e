// Package manifest reads Kubernetes objects from files as kubectl does, and remembers where each came from.
package manifest

import (
	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

// Set is what Read found.
type Set struct {
	Objects []Object // in the order in which kubectl would send them
	Notes   []string // on what was skipped, each as "file: why"
}

// Object is one manifest. It has an apiVersion, a kind, and a name or a generateName.
type Object struct {
	Value map[string]any // numbers are json.Number
	File  string
	Line  int

	node *yaml.Node
}

// APIVersion is the object's group and version.
func (o Object) APIVersion() string { return object.At[string](o.Value, "apiVersion") }

// Kind is the object's kind.
func (o Object) Kind() string { return object.At[string](o.Value, "kind") }

// Name is empty if the object has only a generateName.
func (o Object) Name() string { return object.At[string](o.Value, "metadata", "name") }

// Namespace is empty if the object names none.
func (o Object) Namespace() string { return object.At[string](o.Value, "metadata", "namespace") }

// LineOf gives the line of the value at path, or of its nearest parent that the file has.
func (o Object) LineOf(path object.Path) int { return yamlnode.Line(o.node, path) }
