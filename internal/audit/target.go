package audit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

type definition = apiextensionsv1.CustomResourceDefinition

// Target is one served version of a CRD.
type Target struct {
	crd      *definition
	index    int // in the CRD's versions
	schema   *schema
	source   manifest.Object
	suspects []suspect
	// lookalikes have a duration's name or shape, and a reason not to be one.
	lookalikes   []suspect
	plainStrings int
}

// suspect is a field whose Go type can fail to decode.
type suspect struct {
	*field
	inference
}

// Load picks the CRDs out of the objects, and infers the types of their fields.
func Load(objects []manifest.Object, types Types) ([]*Target, error) {
	var targets []*Target
	var schemas []*schema
	for _, o := range objects {
		if o.Kind() != "CustomResourceDefinition" {
			continue
		}
		crd, err := readCRD(o)
		if err != nil {
			return nil, err
		}
		for i, version := range crd.Spec.Versions {
			if version.Served {
				t := &Target{crd: crd, index: i, schema: version.Schema.OpenAPIV3Schema, source: o}
				t.infer(types)
				targets, schemas = append(targets, t), append(schemas, t.schema)
			}
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("found %s, and no CustomResourceDefinition with a served version", plain.Count(len(objects), "object"))
	}
	return targets, types.check(schemas)
}

func readCRD(o manifest.Object) (*definition, error) {
	fault := func(message string, path ...any) error {
		return &yamlnode.Error{File: o.File, Line: o.LineOf(path), Message: message}
	}
	if want := apiextensionsv1.SchemeGroupVersion.String(); o.APIVersion() != want {
		return nil, fault(fmt.Sprintf("only %s CRDs can be audited; generate this one again as that", want), "apiVersion")
	}
	var crd definition
	// The status is the server's, and generators fill it with nulls.
	if err := kubejson.Unmarshal([]byte(object.JSON(map[string]any{"spec": o.Value["spec"]})), &crd); err != nil {
		return nil, fault("the CRD is malformed: "+strings.TrimPrefix(err.Error(), "json: "), "spec")
	}
	crd.Name = o.Name()
	if len(crd.Spec.Versions) == 0 {
		return nil, fault("the CRD needs spec.versions", "spec")
	}
	for i, version := range crd.Spec.Versions {
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return nil, fault("the version needs a schema.openAPIV3Schema", "spec", "versions", i)
		}
	}
	return &crd, nil
}

func (t *Target) infer(types Types) {
	for _, f := range (&field{schema: t.schema}).leaves() {
		switch inferred := types.of(f); {
		case inferred.Type != "":
			t.suspects = append(t.suspects, suspect{f, inferred})
		case inferred.Basis != "":
			t.lookalikes = append(t.lookalikes, suspect{f, inferred})
		case f.schema.Type == "string":
			t.plainStrings++
		}
	}
}

func (t *Target) version() apiextensionsv1.CustomResourceDefinitionVersion {
	return t.crd.Spec.Versions[t.index]
}

// place says where a field is; a nil field stands for the whole version.
func (t *Target) place(f *field) Place {
	path := object.Path{"spec", "versions", t.index}
	place := Place{CRD: t.crd.Name, Version: t.version().Name, File: t.source.File}
	if f != nil {
		place.Field, path = f.String(), append(path, "schema", "openAPIV3Schema")
		for _, link := range f.chain() {
			if path = append(path, link.keyword()); link.keyword() == "properties" {
				path = append(path, link.step)
			}
		}
	}
	place.Line = t.source.LineOf(path)
	return place
}

// ParseTypes reads settings such as spec.grace=Duration. A type may have its package, as in metav1.Duration.
func ParseTypes(settings []string) (Types, error) {
	types, names := Types{}, decode.Names()
	for _, setting := range settings {
		path, name, ok := strings.Cut(setting, "=")
		if path = strings.TrimPrefix(strings.TrimSpace(path), "."); !ok || path == "" {
			return nil, fmt.Errorf("--as %s: write a field and a type, as in spec.grace=Duration", setting)
		}
		for _, prefix := range []string{"*", "metav1.", "resource.", "intstr."} {
			name = strings.TrimPrefix(strings.TrimSpace(name), prefix)
		}
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if i < 0 {
			return nil, fmt.Errorf("--as %s: choose the type from %s", setting, strings.Join(names, ", "))
		}
		types[path] = decode.Type(names[i])
	}
	return types, nil
}

// check refuses a setting for a field that no schema has, since that would silently settle nothing.
func (t Types) check(schemas []*schema) (err error) {
	if len(t) == 0 {
		return nil
	}
	var known []string
	for _, s := range schemas {
		for _, f := range (&field{schema: s}).leaves() {
			known = append(known, f.String())
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t)) {
		if slices.Contains(known, path) {
			continue
		}
		hint := ""
		if len(known) > 0 {
			hint = fmt.Sprintf("; did you mean %s?", plain.Nearest(path, known))
		}
		err = errors.Join(err, fmt.Errorf("--as: no CRD has a string or a number at %s%s", path, hint))
	}
	return err
}
