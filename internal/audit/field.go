package audit

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type (
	schema         = apiextensionsv1.JSONSchemaProps
	validationRule = apiextensionsv1.ValidationRule
)

// The steps of a field's path that are no property.
const (
	listItem = "[]"
	mapValue = "*"
)

// field is a place in a schema. The root has no parent.
type field struct {
	parent *field
	step   string // a property's name, listItem or mapValue
	schema *schema
}

// child gives nil if the schema has nothing there.
func (f *field) child(step string) *field {
	s := f.schema
	if property, ok := s.Properties[step]; ok {
		return &field{f, step, &property}
	}
	switch {
	case step == listItem && s.Items != nil && s.Items.Schema != nil:
		return &field{f, step, s.Items.Schema}
	case step == mapValue && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return &field{f, step, s.AdditionalProperties.Schema}
	}
	return nil
}

// member gives the field that a key of an object belongs to, or nil.
func (f *field) member(key string) *field {
	if _, ok := f.schema.Properties[key]; ok {
		return f.child(key)
	}
	return f.child(mapValue)
}

func (f *field) children() []*field {
	var children []*field
	for _, step := range append(slices.Sorted(maps.Keys(f.schema.Properties)), listItem, mapValue) {
		if child := f.child(step); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// find gives the field below f at the place that other has in a schema of the same shape.
func (f *field) find(other *field) *field {
	for _, link := range other.chain() {
		f = f.child(link.step)
	}
	return f
}

// leaves lists the fields that hold a string or a number, outside the server's own metadata.
func (f *field) leaves() []*field {
	if f.isScalar() {
		return []*field{f}
	}
	var found []*field
	for _, child := range f.children() {
		if !child.isServers() {
			found = append(found, child.leaves()...)
		}
	}
	return found
}

func (f *field) isScalar() bool {
	return f.schema.Type == "string" || f.schema.Type == "integer" || f.schema.Type == "number" || f.schema.XIntOrString
}

func (f *field) isServers() bool {
	return f.parent != nil && f.parent.parent == nil && slices.Contains([]string{"apiVersion", "kind", "metadata"}, f.step)
}

// chain lists the fields from the root's child down to f.
func (f *field) chain() []*field {
	if f.parent == nil {
		return nil
	}
	return append(f.parent.chain(), f)
}

// property is the nearest field that has a name, which is also where a list's or a map's description is.
func (f *field) property() *field {
	if f.parent != nil && (f.step == listItem || f.step == mapValue) {
		return f.parent.property()
	}
	return f
}

// keyword is the key of the parent's schema under which the field is.
func (f *field) keyword() string {
	switch f.step {
	case listItem:
		return "items"
	case mapValue:
		return "additionalProperties"
	}
	return "properties"
}

// String gives spec.hooks[].timeout or spec.limits.*.
func (f *field) String() string {
	var path strings.Builder
	for i, link := range f.chain() {
		if i > 0 && link.step != listItem {
			path.WriteString(".")
		}
		path.WriteString(link.step)
	}
	return path.String()
}
