package audit

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

// BadValue is a value that its field's Go type cannot decode.
type BadValue struct {
	Path  object.Path
	Type  decode.Type
	Value any
	Err   error
	Basis string // what the type was inferred from, such as "format: duration, its name"

	field *field
}

// Undecodable lists the values in a custom resource that its controller could not decode,
// going by the Go types that the schema suggests.
func Undecodable(schema *apiextensionsv1.JSONSchemaProps, obj map[string]any) []BadValue {
	return newInspector(schema, nil).inspect(obj)
}

// inspector infers each field's type once, however many objects it is shown.
type inspector struct {
	root     *field
	types    Types
	inferred map[string]inference
}

func newInspector(root *schema, types Types) *inspector {
	return &inspector{&field{schema: root}, types, map[string]inference{}}
}

func (in *inspector) inspect(obj map[string]any) []BadValue {
	if in.root.schema == nil {
		return nil
	}
	return in.walk(in.root, nil, obj)
}

func (in *inspector) walk(f *field, path object.Path, value any) []BadValue {
	if f == nil || f.isServers() {
		return nil
	}
	if f.isScalar() {
		return in.judge(f, path, value)
	}
	var found []BadValue
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, in.walk(f.member(key), path.Child(key), value[key])...)
		}
	case []any:
		for i, item := range value {
			found = append(found, in.walk(f.child(listItem), path.Child(i), item)...)
		}
	}
	return found
}

func (in *inspector) judge(f *field, path object.Path, value any) []BadValue {
	name := f.String()
	inferred, known := in.inferred[name]
	if !known {
		inferred = in.types.of(f)
		in.inferred[name] = inferred
	}
	if inferred.Type == "" {
		return nil
	}
	if err := inferred.Type.Decode([]byte(object.JSON(value))); err != nil {
		return []BadValue{{path, inferred.Type, value, err, inferred.Basis, f}}
	}
	return nil
}
