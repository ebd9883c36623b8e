package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubequirks/kubequirks/internal/object"
)

// ErrNoPatch marks a fault of the object, such as a list's item without its merge key, that stops kubectl apply too.
var ErrNoPatch = errors.New("computing the client-side patch")

// clientApply creates the object or patches it as kubectl apply does. Where kubectl would say
// "unchanged" it sends the empty patch, so that the answer is still the server's.
func (c *Client) clientApply(ctx context.Context, resource Resource, op Operation) (*Response, error) {
	read, err := Operation{Verb: Get, Object: op.Object, Namespace: op.Namespace}.Request(resource)
	if err != nil {
		return nil, err
	}
	current, err := c.Do(ctx, read)
	if err != nil || !current.OK() && current.Code != http.StatusNotFound {
		return current, err
	}
	if !resource.Namespaced {
		op.Namespace = ""
	}
	op.Object = withLastApplied(op.Object, op.Namespace)
	if op.Verb = Patch; !current.OK() {
		op.Verb = Create
	}
	request, err := op.Request(resource)
	if err != nil {
		return nil, err
	}
	if op.Verb == Patch {
		kind := schema.FromAPIVersionAndKind(resource.APIVersion, object.At[string](op.Object, "kind"))
		original := object.At[string](current.Object(), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		patchType, patch, err := threeWayPatch(kind, []byte(original), request.Body, current.Body)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoPatch, err)
		}
		request.ContentType, request.Body = string(patchType), patch
	}
	return c.Do(ctx, request)
}

// withLastApplied copies the object and records it in its own annotation.
func withLastApplied(manifest map[string]any, namespace string) map[string]any {
	manifest = maps.Clone(manifest)
	metadata := maps.Clone(object.At[map[string]any](manifest, "metadata"))
	annotations := map[string]any{}
	maps.Copy(annotations, object.At[map[string]any](metadata, "annotations"))
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	if delete(metadata, "namespace"); namespace != "" {
		metadata["namespace"] = namespace
	}
	manifest["metadata"], metadata["annotations"] = metadata, annotations
	annotations[corev1.LastAppliedConfigAnnotation] = object.JSON(manifest) + "\n"
	return manifest
}

func threeWayPatch(kind schema.GroupVersionKind, original, modified, current []byte) (types.PatchType, []byte, error) {
	typed, err := scheme.Scheme.New(kind)
	if err != nil { // not built in, so nothing says how its lists merge
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	lists, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, lists, true)
	return types.StrategicMergePatchType, patch, err
}
