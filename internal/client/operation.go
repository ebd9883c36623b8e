package client

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubequirks/kubequirks/internal/object"
)

// Verb is a way to send an object.
type Verb string

// The verbs. Apply is server-side, and ClientApply is kubectl's three-way merge.
const (
	Create      Verb = "create"
	Replace     Verb = "replace"
	Apply       Verb = "apply"
	ClientApply Verb = "client-apply"
	Patch       Verb = "patch"
	Delete      Verb = "delete"
	Get         Verb = "get"
	List        Verb = "list"
)

const contentTypeJSON = "application/json"

// Operation is a verb applied to an object, which is sent as it is.
type Operation struct {
	Verb        Verb
	Object      map[string]any
	Namespace   string // for an object that names none
	Subresource string
	Query       map[string]string
	PatchType   types.PatchType // a merge patch if empty
	Ops         []any           // if not nil, the body of a JSON patch
}

// Send finds the object's resource and sends the operation to it.
func (c *Client) Send(ctx context.Context, op Operation) (*Response, error) {
	resource, err := c.Resource(ctx, object.At[string](op.Object, "apiVersion"), object.At[string](op.Object, "kind"))
	if err != nil {
		return nil, err
	}
	if namespace := object.At[string](op.Object, "metadata", "namespace"); namespace != "" {
		op.Namespace = namespace
	}
	if op.Verb == ClientApply {
		return c.clientApply(ctx, resource, op)
	}
	request, err := op.Request(resource)
	if err != nil {
		return nil, err
	}
	return c.Do(ctx, request)
}

// Request is the one request that the operation stands for. ClientApply has none.
func (op Operation) Request(resource Resource) (Request, error) {
	name, query := object.At[string](op.Object, "metadata", "name"), op.Query
	if op.Verb == List || op.Verb == Create && op.Subresource == "" {
		name = ""
	} else if name == "" {
		// Without a name a delete would reach the whole collection.
		return Request{}, fmt.Errorf("%s needs metadata.name", op.Verb)
	}
	request := Request{ContentType: contentTypeJSON, Body: []byte(object.JSON(op.Object))}
	switch op.Verb {
	case Create:
		request.Method = http.MethodPost
	case Replace:
		request.Method = http.MethodPut
	case Apply:
		request.Method, request.ContentType = http.MethodPatch, string(types.ApplyYAMLPatchType)
		query = map[string]string{"fieldManager": UserAgent}
		maps.Copy(query, op.Query)
	case Patch:
		request.Method, request.ContentType = http.MethodPatch, string(types.MergePatchType)
		if op.Ops != nil {
			request.ContentType, request.Body = string(types.JSONPatchType), []byte(object.JSON(op.Ops))
		} else if op.PatchType != "" {
			request.ContentType = string(op.PatchType)
		}
	case Delete:
		request = Request{Method: http.MethodDelete}
	case Get, List:
		request = Request{Method: http.MethodGet}
	default:
		return Request{}, fmt.Errorf("%q is not a single request", op.Verb)
	}
	request.Path = WithQuery(resource.Path(op.Namespace, name, op.Subresource), query)
	return request, nil
}
