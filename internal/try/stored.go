package try

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubequirks/kubequirks/internal/audit"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

// storedFindings looks at what the server made of an object that it accepted.
func (s *session) storedFindings(ctx context.Context, it item, d delivery) ([]finding, error) {
	crdSchema, err := s.schemaOf(ctx, it)
	if err != nil {
		return nil, err
	}
	var findings []finding
	for _, path := range droppedFields(d.sent, d.last().stored, crdSchema != nil) {
		f := finding{
			kind: dropped, path: path, what: fmt.Sprintf("%s is silently dropped", path),
			said: "the object is accepted, and stored without the field",
			why:  "The server discards a field that it does not know, or whose feature is off in this version.",
			fix:  "Correct the field's name or indentation, or do without it on this version.",
		}
		if crdSchema != nil {
			f.why, f.fix = "The server prunes a field that the CRD's schema lacks.", "Correct the field's name or indentation, or add it to the CRD."
		}
		findings = append(findings, f)
	}
	for _, bad := range audit.Undecodable(crdSchema, d.last().stored) {
		findings = append(findings, s.undecodableFinding(it, bad))
	}
	return findings, nil
}

func (s *session) undecodableFinding(it item, bad audit.BadValue) finding {
	f := s.explained(finding{
		kind: undecodable, path: bad.Path, said: "the object is accepted, and decoding it gives: " + bad.Err.Error(),
		what: fmt.Sprintf("%s is stored as %s, which a controller cannot decode as %s (going by %s)", bad.Path, s.show(it, bad.Path, bad.Value), bad.Type, bad.Basis),
		why:  "A typed client decodes a list as a whole, so one such object stops the controller's informer.",
		fix:  "`kubequirks audit` suggests a guard for the CRD.",
	}, bad.Err.Error())
	if bad.Type == decode.Duration {
		f.fix = "Write the value in h, m and s, such as 168h for 7d. If it is deployed already: " + f.fix
	} else {
		f.fix = fmt.Sprintf("Write a valid %s. %s", bad.Type, f.fix)
	}
	return f
}

// schemaOf gives a custom resource's schema as the server has it, and nil for any other object.
func (s *session) schemaOf(ctx context.Context, it item) (*apiextensionsv1.JSONSchemaProps, error) {
	key := it.APIVersion() + " " + it.Kind()
	if found, asked := s.schemas[key]; asked || isBuiltIn(it.group()) {
		return found, nil
	}
	resource, err := s.client.Resource(ctx, it.APIVersion(), it.Kind())
	if err != nil {
		return nil, err
	}
	response, err := s.client.Get(ctx, "/apis/"+crdGroup+"/v1/customresourcedefinitions/"+resource.Plural+"."+it.group())
	if s.schemas[key] = nil; err != nil || !response.OK() {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	err = json.Unmarshal(response.Body, &crd)
	for _, version := range crd.Spec.Versions {
		if version.Name == it.version() && version.Schema != nil {
			s.schemas[key] = version.Schema.OpenAPIV3Schema
		}
	}
	return s.schemas[key], err
}

// droppedFields lists the values that were sent and are not stored. A value that came back rewritten is not lost.
func droppedFields(sent, stored map[string]any, custom bool) []object.Path {
	sent = with(with(sent, object.Path{"status"}, nil), object.Path{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}, nil)
	kept := with(sent, object.Path{"metadata"}, nil)
	if !custom {
		kept = throughGoType(sent)
	}
	var paths []object.Path
	for _, c := range object.Changes(object.At[map[string]any](markZeros(sent, kept)), stored) {
		if c.Got == nil && !storedElsewhere(sent, stored, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// throughGoType gives what the newest Go type keeps of a built-in object, or nil.
func throughGoType(value map[string]any) map[string]any {
	typed, err := asGoType(value)
	if err != nil {
		return nil
	}
	kept, _ := object.Decode([]byte(object.JSON(typed)))
	return object.At[map[string]any](kept)
}

func asGoType(value map[string]any) (any, error) {
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(object.At[string](value, "apiVersion"), object.At[string](value, "kind")))
	if err != nil {
		return nil, err
	}
	return typed, json.Unmarshal([]byte(object.JSON(value)), typed)
}

// markZeros replaces each false and 0 that differs from leaving the field out, as in hostUsers: false,
// since object.Changes would not miss them.
func markZeros(value, kept any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = markZeros(field, object.At[any](kept, key))
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = markZeros(item, object.At[any](kept, i))
		}
		return items
	}
	if (value == false || value == json.Number("0")) && value == kept {
		return "zero"
	}
	return value
}

// storedElsewhere reports whether the path is stored after all, under a list's item that a merge has moved.
func storedElsewhere(sent, stored any, path object.Path) bool {
	if len(path) == 0 || stored == nil {
		return stored != nil
	}
	sent = object.At[any](sent, path[0])
	if _, isIndex := path[0].(int); isIndex && object.At[string](sent, "name") != "" {
		return slices.ContainsFunc(object.At[[]any](stored), func(item any) bool {
			return object.At[string](item, "name") == object.At[string](sent, "name") && storedElsewhere(sent, item, path[1:])
		})
	}
	return storedElsewhere(sent, object.At[any](stored, path[0]), path[1:])
}
