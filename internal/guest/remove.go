package guest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

const removalTimeout = 5 * time.Minute

// remover deletes objects by UID, so that another's object of the same name is safe.
type remover struct {
	client *client.Client
	live   bool
}

// removeAll goes from the newest object to the oldest, so a scenario's own namespace, by which Clean
// finds the rest, is deleted last. It returns the namespaces, which take a while to go.
func (r remover) removeAll(ctx context.Context, objects []owned) (namespaces []owned, err error) {
	for _, o := range slices.Backward(objects) {
		if o.isNamespace() && err != nil {
			break
		}
		failure := r.delete(ctx, o)
		if failure == nil && o.isNamespace() {
			namespaces = append(namespaces, o)
			_, failure = r.release(ctx, o)
		} else if failure == nil {
			failure = r.await(ctx, o)
		}
		err = errors.Join(err, failure)
	}
	return namespaces, err
}

func (r remover) delete(ctx context.Context, o owned) error {
	options := map[string]any{"preconditions": map[string]any{"uid": o.uid}, "propagationPolicy": "Background"}
	return r.write(ctx, http.MethodDelete, o.objectPath(), "application/json", options)
}

// write takes a conflict or a 404 to mean that the object has moved on; await will see how.
func (r remover) write(ctx context.Context, method, path, contentType string, body any) error {
	response, err := r.client.Do(ctx, client.Request{Method: method, Path: path, ContentType: contentType, Body: []byte(object.JSON(body))})
	if err != nil || response.Code == http.StatusNotFound || response.Code == http.StatusConflict {
		return err
	}
	return response.Err()
}

func (r remover) await(ctx context.Context, o owned) error {
	gone, err := client.Poll(ctx, removalTimeout, func() (bool, error) { return r.release(ctx, o) })
	if err == nil && !gone {
		return fmt.Errorf("%s is still there after %s", o.objectPath(), removalTimeout)
	}
	return err
}

// release takes the finalizers off an object that is being deleted, and reports whether it is gone.
func (r remover) release(ctx context.Context, o owned) (gone bool, err error) {
	response, err := r.client.Get(ctx, o.objectPath())
	if err != nil || response.Code == http.StatusNotFound {
		return err == nil, err
	}
	current := response.Object()
	if !response.OK() || object.At[string](current, "metadata", "uid") != o.uid {
		return response.OK(), response.Err()
	}
	// The server's own finalizer on a CRD is what removes its objects from storage.
	finalizers := object.At[[]any](current, "metadata", "finalizers")
	kept := slices.DeleteFunc(slices.Clone(finalizers), func(f any) bool { return f != apiextensionsv1.CustomResourceCleanupFinalizer })
	if len(kept) < len(finalizers) {
		return false, r.write(ctx, http.MethodPatch, o.objectPath(), string(types.MergePatchType), map[string]any{"metadata": map[string]any{
			"resourceVersion": object.At[string](current, "metadata", "resourceVersion"), "finalizers": kept,
		}})
	}
	if !o.isNamespace() {
		return false, nil
	}
	// The namespace controller empties a namespace and then takes off its finalizer. Without one, we have emptied it.
	finalizers = object.At[[]any](current, "spec", "finalizers")
	kept = slices.DeleteFunc(slices.Clone(finalizers), func(f any) bool { return !r.live || f != "kubernetes" })
	switch len(finalizers) {
	case 0:
		return false, r.delete(ctx, o) // old servers need to be told again
	case len(kept):
		return false, nil
	}
	current["spec"] = map[string]any{"finalizers": kept}
	return false, r.write(ctx, http.MethodPut, o.objectPath()+"/finalize", "application/json", current)
}
