package try

import (
	"context"
	"slices"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// standInVersion stores the objects of a CRD whose conversion webhook was taken out.
const standInVersion = "kubequirks"

// leftOut reports an object that is only ever sent as a dry run: a webhook or an APIService, which the server
// would call, or an admission policy, which would start to act at no foreseeable moment.
func (it item) leftOut() bool { return it.group() == admissionGroup || it.group() == aggregationGroup }

// dropConversionWebhooks leaves no CRD with a webhook to call.
//
// Without conversion, the server would prune each object to the storage version's schema. So such a CRD,
// in both releases, stores its objects in a further version that keeps every field.
func dropConversionWebhooks(releases ...[]item) {
	converted := map[string]bool{}
	for _, items := range releases {
		for i, it := range items {
			if it.isCRD() && object.At[string](it.Value, "spec", "conversion", "strategy") == "Webhook" {
				items[i].Value, items[i].converted = with(it.Value, object.Path{"spec", "conversion"}, nil), true
				converted[it.Name()] = true
			}
		}
	}
	for _, items := range releases {
		for i, it := range items {
			if it.isCRD() && it.version() == "v1" && converted[it.Name()] {
				items[i].Value, items[i].storage = withStandInStorage(it.Value)
			}
		}
	}
}

// withStandInStorage also names the CRD's own storage version. If there is none, the server is left to say so.
func withStandInStorage(crd map[string]any) (map[string]any, string) {
	versions := slices.Clone(object.At[[]any](crd, "spec", "versions"))
	i := slices.IndexFunc(versions, func(version any) bool { return object.At[bool](version, "storage") })
	if i < 0 {
		return crd, ""
	}
	versions[i] = replaced(versions[i], object.Path{"storage"}, false)
	versions = append(versions, map[string]any{
		"name": standInVersion, "served": false, "storage": true,
		"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
	})
	return with(crd, object.Path{"spec", "versions"}, versions), object.At[string](versions[i], "name")
}

// recordStorage lists a CRD's own storage versions as stored, so that a release that drops one is still refused.
func (s *session) recordStorage(ctx context.Context, crd item) error {
	stored := slices.Concat([]any{standInVersion}, object.At[[]any](crd.export, "status", "storedVersions"))
	if !slices.Contains(stored, any(crd.storage)) {
		stored = append(stored, crd.storage)
	}
	_, err := client.Must(s.patch(ctx, crd, "status", map[string]any{"status": map[string]any{"storedVersions": stored}}))
	return err
}

// aggregated gives the API versions that the releases' APIServices would have served.
func aggregated(releases ...[]item) map[string]bool {
	served := map[string]bool{}
	for _, it := range slices.Concat(releases...) {
		if spec := it.Value["spec"]; it.is(aggregationGroup, "APIService") && object.At[any](spec, "service") != nil {
			served[object.At[string](spec, "group")+"/"+object.At[string](spec, "version")] = true
		}
	}
	return served
}
