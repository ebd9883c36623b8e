package guest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/object"
)

// checkReach holds a write to the scenario's own namespace and names.
func (s *survey) checkReach(method string, target address, name, propagation string) {
	ours := strings.Contains(target.group+"/"+target.namespace, s.id)
	switch {
	case ours || strings.HasSuffix(target.resource, "reviews"):
	case target.namespace == "" && !strings.Contains(name, s.id):
		s.hazard("it writes to cluster-wide %s without ${id} in the name", target.qualifiedResource())
	case target.namespace == "":
	case target.namespace != s.namespace:
		s.hazard("it writes to the namespace %s", target.namespace)
	case method == http.MethodDelete && (name == "" || propagation == "Orphan"):
		s.hazard("it deletes a collection, or orphans objects, in a namespace that is not its own")
	}
}

// checkContent looks for what a cluster would act on. whole is false for a patch, which may leave fields out.
func (s *survey) checkContent(body map[string]any, resource string, whole bool) {
	spec := object.At[map[string]any](body, "spec")
	templates := map[string]object.Path{
		"pods": {}, "cronjobs": {"jobTemplate", "spec", "template", "spec"},
		"deployments": {"template", "spec"}, "replicasets": {"template", "spec"}, "replicationcontrollers": {"template", "spec"},
		"statefulsets": {"template", "spec"}, "daemonsets": {"template", "spec"}, "jobs": {"template", "spec"},
	}
	if path, ok := templates[resource]; ok {
		s.checkPod(object.At[map[string]any](spec, path...), whole)
	}
	switch resource {
	case "persistentvolumeclaims":
		s.checkClaim(spec, whole)
	case "statefulsets":
		for _, claim := range object.At[[]any](spec, "volumeClaimTemplates") {
			if s.checkClaim(object.At[map[string]any](claim, "spec"), whole); s.borrowed != "" && spec["replicas"] != json.Number("0") {
				s.hazard("its StatefulSet would leave claims in a namespace that is not its own")
			}
		}
	case "persistentvolumes":
		if whole && spec["claimRef"] == nil && !strings.Contains(object.At[string](spec, "storageClassName"), s.id) {
			s.hazard("it makes a volume that another's claim could bind")
		}
	case "services":
		if spec["type"] == string(corev1.ServiceTypeLoadBalancer) || spec["externalIPs"] != nil {
			s.hazard("it asks for a load balancer or an external address")
		}
	case "nodes", "apiservices":
		s.hazard("it registers %s", resource)
	case "validatingwebhookconfigurations", "mutatingwebhookconfigurations", "validatingadmissionpolicybindings", "mutatingadmissionpolicybindings":
		if whole && !strings.Contains(object.JSON([]any{body["webhooks"], spec["matchResources"]}), s.id) {
			s.hazard("it adds admission that is not limited to its own objects")
		}
	}
}

func (s *survey) checkPod(spec map[string]any, whole bool) {
	scheduler := spec["schedulerName"]
	if spec["nodeName"] != nil || scheduler == corev1.DefaultSchedulerName || whole && spec["containers"] != nil && scheduler == nil {
		s.hazard("its pods could be run, as they do not name a scheduler that does not exist")
	}
	for _, volume := range object.At[[]any](spec, "volumes") {
		s.checkClaim(object.At[map[string]any](volume, "ephemeral", "volumeClaimTemplate", "spec"), whole)
	}
}

func (s *survey) checkClaim(spec map[string]any, whole bool) {
	class, named := spec["storageClassName"].(string)
	if whole && spec != nil && !named || class != "" && !strings.Contains(class, s.id) {
		s.hazard("it could provision a disk, as a claim names no StorageClass of its own")
	}
}

var sensitiveOp = regexp.MustCompile(`LoadBalancer|externalIPs|nodeName|schedulerName|storageClassName`)

// checkOps is coarse, since what a JSON patch does depends on the object.
func (s *survey) checkOps(ops []any) {
	if field := sensitiveOp.FindString(object.JSON(ops)); field != "" {
		s.hazard("a JSON patch of its own touches %s", field)
	}
}

// rawObject reads a raw request's body as the server might.
func rawObject(body any) map[string]any {
	if text, ok := body.(string); ok {
		data, _ := yaml.YAMLToJSON([]byte(text))
		body, _ = object.Decode(data)
	}
	return object.At[map[string]any](body)
}
