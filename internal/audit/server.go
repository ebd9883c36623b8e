package audit

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// server is a disposable API server.
type server struct {
	api    *client.Client
	rules  bool // every chosen version enforces CEL rules
	alone  bool // it is the only chosen version
	copies atomic.Int64
}

// copyOf gives a CRD that validates as the target does with this schema, and has nothing else of it.
//
// Its one version is stored, so nothing is converted or pruned to another version. It has no status subresource,
// so that a create carries the status. Its group is its own, so that CRDs of the same name do not collide.
func (s *server) copyOf(target *Target, root *schema) *definition {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: target.version().Name, Served: true, Storage: true,
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root.DeepCopy()},
	}
	dropDescriptions(version.Schema.OpenAPIV3Schema)
	if subresources := target.version().Subresources; subresources != nil {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{Scale: subresources.Scale} // it bounds the replicas
	}
	group := fmt.Sprintf("copy%d.kubequirks.example", s.copies.Add(1))
	return &definition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: "objects." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.ClusterScoped, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: target.crd.Spec.Names.Kind, Plural: "objects"},
		},
	}
}

// dropDescriptions spares the server most of a CRD's bytes.
func dropDescriptions(s *schema) {
	s.Description = ""
	for name, property := range s.Properties {
		dropDescriptions(&property)
		s.Properties[name] = property
	}
	for _, step := range []string{listItem, mapValue} {
		if child := (&field{schema: s}).child(step); child != nil {
			dropDescriptions(child.schema)
		}
	}
}

// create gives an admission or a refusal of the body. Any other answer is an error.
func (s *server) create(ctx context.Context, path string, body any) (*client.Response, error) {
	response, err := s.api.Do(ctx, client.Request{Method: http.MethodPost, Path: path, ContentType: "application/json", Body: []byte(object.JSON(body))})
	if err == nil && response.Code != http.StatusUnprocessableEntity && response.Code != http.StatusBadRequest {
		err = response.Err()
	}
	return response, err
}

// installed is a copy of a target that a server serves.
type installed struct {
	*server
	*builder
	crd *definition
	// remedies remembers what got past a set of causes, because a field's neighbours meet the same ones.
	remedies map[string]draft
}

func (s *server) install(ctx context.Context, target *Target, root *schema) (*installed, error) {
	crd := s.copyOf(target, root)
	response, err := s.create(ctx, crdsPath, crd)
	if err != nil {
		return nil, err
	}
	if !response.OK() {
		return nil, fmt.Errorf("the server refuses the CRD: %s", explain(causesOf(response)))
	}
	return &installed{s, newBuilder(target, root), crd, map[string]draft{}}, s.api.AwaitCRD(ctx, crd.Name, true)
}

// remove keeps the server small. If it fails, the CRD goes when the server does.
func (in *installed) remove(ctx context.Context) {
	_, _ = in.api.Do(ctx, client.Request{Method: http.MethodDelete, Path: crdsPath + "/" + in.crd.Name})
}

// attempt is a draft with the server's answer to it: the object as it would be stored, or causes.
type attempt struct {
	draft  draft
	stored map[string]any
	causes []metav1.StatusCause
}

func (in *installed) submit(ctx context.Context, d draft) (attempt, error) {
	apiVersion := in.crd.Spec.Group + "/" + in.crd.Spec.Versions[0].Name
	response, err := in.create(ctx, "/apis/"+apiVersion+"/objects?dryRun=All", in.build(d, apiVersion))
	switch {
	case err != nil:
		return attempt{}, err
	case response.OK():
		return attempt{draft: d, stored: response.Object()}, nil
	}
	return attempt{draft: d, causes: causesOf(response)}, nil
}

// causesOf gives at least one cause.
func causesOf(refusal *client.Response) []metav1.StatusCause {
	status := refusal.Status()
	if len(status.Details.Causes) == 0 {
		return []metav1.StatusCause{{Message: status.Message}}
	}
	return status.Details.Causes
}

func explain(causes []metav1.StatusCause) string {
	const most = 3
	var parts []string
	for _, cause := range causes[:min(len(causes), most)] {
		parts = append(parts, strings.TrimPrefix(strings.TrimPrefix(cause.Field, "<nil>")+": "+cause.Message, ": "))
	}
	if len(causes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(causes)-most))
	}
	return strings.Join(parts, "; ")
}
