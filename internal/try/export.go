package try

import (
	"context"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// serverMetadata ties an object to the cluster that it came from.
var serverMetadata = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	"selfLink", "managedFields", "clusterName",
}

// isExport recognises the output of kubectl get -o yaml.
func isExport(value map[string]any) bool {
	return object.At[string](value, "metadata", "uid") != "" || object.At[string](value, "metadata", "resourceVersion") != ""
}

// portable is an export that another cluster will take.
func portable(export map[string]any) map[string]any {
	value := with(export, object.Path{"status"}, nil)
	for _, key := range serverMetadata {
		value = with(value, object.Path{"metadata", key}, nil)
	}
	// A Job's generated selector holds its uid, and ours will have another.
	if value["apiVersion"] == "batch/v1" && value["kind"] == "Job" && object.At[map[string]any](value, "spec", "selector") != nil {
		value = with(value, object.Path{"spec", "manualSelector"}, true)
	}
	return value
}

// restore gives a stored export back the parts of its state that decide later answers.
// A part that this version will not take is left as the server made it.
func (s *session) restore(ctx context.Context, it item) error {
	var status map[string]any
	switch {
	case it.isCRD() && it.storage == "":
		status = with(nil, object.Path{"storedVersions"}, object.At[any](it.export, "status", "storedVersions"))
	case it.isClaim(), it.is("batch", "Job"):
		status = object.At[map[string]any](it.export, "status")
	}
	if len(status) > 0 {
		if _, err := s.patch(ctx, it, "status", map[string]any{"status": status}); err != nil {
			return err
		}
	}
	if owners := owners(it.export); owners != nil {
		_, err := s.patch(ctx, it, "", map[string]any{"metadata": map[string]any{"managedFields": owners}})
		return err
	}
	return nil
}

// owners is nil for an export that was made without --show-managed-fields.
func owners(export map[string]any) []any {
	return object.At[[]any](export, "metadata", "managedFields")
}

// patch changes a stored object as a controller would.
func (s *session) patch(ctx context.Context, it item, subresource string, fields map[string]any) (*client.Response, error) {
	return s.client.Send(ctx, client.Operation{
		Verb: client.Patch, Object: stub(it.APIVersion(), it.Kind(), it.Name(), fields), Namespace: it.namespace,
		Subresource: subresource, Query: map[string]string{"fieldManager": "kube-controller-manager"},
	})
}
