package try

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/object"
)

const (
	crdGroup         = "apiextensions.k8s.io"
	aggregationGroup = "apiregistration.k8s.io"
	admissionGroup   = "admissionregistration.k8s.io"
)

// item is an object whose Value is ready to be sent.
type item struct {
	manifest.Object
	namespace string         // where it goes if its kind is namespaced
	export    map[string]any // as it was read, if it came from a cluster

	converted bool   // a CRD whose conversion webhook was taken out
	storage   string // of a CRD that was given a stand-in storage version, its own
}

func itemsOf(set manifest.Set, namespace string) []item {
	items := make([]item, len(set.Objects))
	for i, o := range set.Objects {
		items[i] = item{Object: o, namespace: cmp.Or(o.Namespace(), namespace)}
		if isExport(o.Value) {
			items[i].export, items[i].Value = o.Value, portable(o.Value)
		}
	}
	return items
}

func (it item) group() string { return groupOf(it.APIVersion()) }

func (it item) version() string { return it.APIVersion()[strings.Index(it.APIVersion(), "/")+1:] }

func groupOf(apiVersion string) string {
	return apiVersion[:max(0, strings.Index(apiVersion, "/"))]
}

func (it item) is(group, kind string) bool { return it.Kind() == kind && it.group() == group }

func (it item) isCRD() bool { return it.is(crdGroup, "CustomResourceDefinition") }

func (it item) isNamespace() bool { return it.is("", "Namespace") }

func (it item) isClaim() bool { return it.is("", "PersistentVolumeClaim") }

func (it item) isClass() bool { return it.is(storageGroup, "StorageClass") }

func isBuiltIn(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == crdGroup || group == aggregationGroup
}

// groupKind is what a CRD defines.
type groupKind struct{ group, kind string }

func (it item) groupKind() groupKind { return groupKind{it.group(), it.Kind()} }

func (it item) defines() groupKind {
	return groupKind{object.At[string](it.Value, "spec", "group"), object.At[string](it.Value, "spec", "names", "kind")}
}

// identity is the same for an object in both releases, even if its kind has moved to another built-in group.
type identity struct {
	groupKind
	namespace, name string
}

func (it item) identity() identity {
	id := identity{it.groupKind(), it.namespace, it.Name()}
	if isBuiltIn(id.group) {
		id.group = ""
	}
	return id
}

// title names the object in a report.
func (it item) title() string {
	name := cmp.Or(it.Name(), object.At[string](it.Value, "metadata", "generateName")+"*")
	return it.Kind() + " " + strings.TrimPrefix(it.Namespace()+"/"+name, "/")
}

// with copies an object along the path and sets the value there; nil removes it.
// Each index in the path must exist.
func with(value map[string]any, path object.Path, leaf any) map[string]any {
	return object.At[map[string]any](replaced(value, path, leaf))
}

func replaced(value any, path object.Path, leaf any) any {
	if len(path) == 0 {
		return leaf
	}
	if index, ok := path[0].(int); ok {
		items := slices.Clone(object.At[[]any](value))
		items[index] = replaced(items[index], path[1:], leaf)
		return items
	}
	key, fields := object.Text(path[0]), map[string]any{}
	maps.Copy(fields, object.At[map[string]any](value))
	if _, found := fields[key]; !found && leaf == nil {
		return fields
	}
	if fields[key] = replaced(fields[key], path[1:], leaf); fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

// stub is an object with a name and these further fields.
func stub(apiVersion, kind, name string, fields map[string]any) map[string]any {
	value := map[string]any{"apiVersion": apiVersion, "kind": kind}
	maps.Copy(value, fields)
	return with(value, object.Path{"metadata", "name"}, name)
}
