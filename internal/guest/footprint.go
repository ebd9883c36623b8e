package guest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

// Permission is one thing that RBAC must allow. An empty Namespace is cluster-wide.
type Permission struct {
	Verb, Group, Resource, Subresource, Namespace string
}

// Footprint is what a scenario would do to a cluster, worked out without writing to it.
type Footprint struct {
	// Creates has the path of each object that it would make.
	Creates     []string
	Permissions []Permission
	// Hazards says how it could disturb others.
	Hazards []string
}

// survey walks a scenario's steps.
type survey struct {
	Footprint
	*Visit
	id, namespace string
	defined       map[string]client.Resource // by the scenario's own CRDs, under group/kind
}

// Footprint works out what the scenario would do with this ${id}.
func (v *Visit) Footprint(ctx context.Context, s *scenario.Scenario, id string) (Footprint, error) {
	survey := &survey{Visit: v, id: id, namespace: cmp.Or(v.borrowed, client.NamespaceFor(id)), defined: map[string]client.Resource{}}
	if s.Exclusive {
		survey.hazard("it changes cluster-wide state")
	}
	if s.Disruptive {
		survey.hazard("it is marked as disruptive")
	}
	if v.borrowed == "" {
		survey.access(http.MethodPost, address{root: "/api/v1", resource: "namespaces"}, survey.namespace, true)
	}
	variables := map[string]any{"id": id, "ns": survey.namespace}
	for _, step := range s.Steps {
		if step.Verb != scenario.Pause && s.AppliesTo(step, v.cluster.Version) {
			expanded, err := step.Expand(variables)
			if err == nil {
				err = survey.step(ctx, expanded)
			}
			if err != nil {
				return Footprint{}, err
			}
		}
		for name := range step.Save {
			variables[name] = "saved"
		}
	}
	return survey.Footprint, nil
}

func (s *survey) step(ctx context.Context, step scenario.Step) error {
	request, body, err := s.request(ctx, step)
	if err != nil {
		return err
	}
	path, err := client.ParsePath(request.Path)
	if err != nil {
		return err
	}
	target := parseAddress(path)
	name := cmp.Or(target.name, object.At[string](body, "metadata", "name"), object.At[string](body, "metadata", "generateName"))
	creates := target.subresource == "" && !target.dryRun &&
		(request.Method == http.MethodPost || step.Verb == scenario.Apply || strings.Contains(request.ContentType, "apply-patch"))
	s.access(request.Method, target, name, creates)
	if isRead(request.Method) || target.dryRun && request.Method != http.MethodDelete {
		return nil
	}
	s.checkReach(request.Method, target, name, path.Query().Get("propagationPolicy"))
	if target.subresource == "" {
		s.checkContent(body, target.resource, creates || request.Method == http.MethodPut)
		s.checkOps(step.Ops)
	}
	s.noteDefinition(body)
	return nil
}

func (s *survey) request(ctx context.Context, step scenario.Step) (client.Request, map[string]any, error) {
	if step.Verb == scenario.Request {
		raw := step.Request
		return client.Request{Method: raw.Method, Path: client.WithQuery(raw.Path, step.Query), ContentType: raw.ContentType}, rawObject(raw.Body), nil
	}
	apiVersion, kind := object.At[string](step.Object, "apiVersion"), object.At[string](step.Object, "kind")
	group, _, _ := strings.Cut(apiVersion, "/")
	resource, defined := s.defined[group+"/"+kind]
	if resource.APIVersion = apiVersion; !defined {
		var err error
		if resource, err = s.client.Resource(ctx, apiVersion, kind); err != nil {
			return client.Request{}, nil, err
		}
	}
	request, err := client.Operation{
		Verb: client.Verb(step.Verb), Object: step.Object, Subresource: step.Subresource, Query: step.Query,
		Namespace: cmp.Or(object.At[string](step.Object, "metadata", "namespace"), s.namespace),
	}.Request(resource)
	if step.Verb == scenario.Delete {
		return request, nil, err
	}
	return request, step.Object, err
}

func (s *survey) noteDefinition(body map[string]any) {
	if spec := body["spec"]; body["kind"] == "CustomResourceDefinition" && spec != nil {
		key := object.At[string](spec, "group") + "/" + object.At[string](spec, "names", "kind")
		s.defined[key] = client.Resource{Plural: object.At[string](spec, "names", "plural"), Namespaced: object.At[string](spec, "scope") != "Cluster"}
	}
}

// access notes the permissions for a request, and for removing what it creates.
func (s *survey) access(method string, target address, name string, creates bool) {
	verb := map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}[method]
	if verb = cmp.Or(verb, "get"); target.name == "" {
		verb = cmp.Or(map[string]string{"get": "list", "delete": "deletecollection"}[verb], verb)
	}
	verbs := []string{verb}
	if target.name = name; creates {
		verbs = append(verbs, "create", "get", "patch", "delete")
		if name != "" && !slices.Contains(s.Creates, target.objectPath()) {
			s.Creates = append(s.Creates, target.objectPath())
		}
	}
	for _, verb := range verbs {
		permission := Permission{verb, target.group, target.resource, target.subresource, target.namespace}
		if target.resource != "" && !slices.Contains(s.Permissions, permission) {
			s.Permissions = append(s.Permissions, permission)
		}
	}
}

func (s *survey) hazard(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.Hazards, text) {
		s.Hazards = append(s.Hazards, text)
	}
}
