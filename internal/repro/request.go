package repro

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

// clusterWide lists the built-in kinds that have no namespace. A test holds it to a real server's discovery.
var clusterWide = strings.Fields(`APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle
	ComponentStatus CSIDriver CSINode CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IngressClass IPAddress
	MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume
	PodSecurityPolicy PriorityClass PriorityLevelConfiguration ResourceClass ResourceSlice RuntimeClass
	SelfSubjectAccessReview SelfSubjectReview SelfSubjectRulesReview ServiceCIDR StorageClass StorageVersion
	StorageVersionMigration SubjectAccessReview TokenReview ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
	ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// resourceOf stands in for discovery: a kind is one that the scenario defines, or else follows the conventions.
func resourceOf(s *scenario.Scenario, apiVersion, kind string) client.Resource {
	group, _, _ := strings.Cut(apiVersion, "/")
	for _, step := range s.Steps {
		spec := step.Object["spec"]
		if isCRD(step) && object.At[string](spec, "group") == group && object.At[string](spec, "names", "kind") == kind {
			return client.Resource{APIVersion: apiVersion, Plural: object.At[string](spec, "names", "plural"), Namespaced: object.At[string](spec, "scope") != "Cluster"}
		}
	}
	guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return client.Resource{APIVersion: apiVersion, Plural: guess.Resource, Namespaced: !slices.Contains(clusterWide, kind)}
}

func isCRD(step scenario.Step) bool { return step.Object["kind"] == "CustomResourceDefinition" }

// request is what a step sends, with its variables still in it.
type request struct {
	method, path, contentType string
	body                      any // as in scenario.RawRequest
}

var escapedVariable = regexp.MustCompile(`(\$|%24)%7B.*?%7D`)

func requestOf(s *scenario.Scenario, step scenario.Step) (request, error) {
	raw := step.Request
	r := request{raw.Method, client.WithQuery(raw.Path, step.Query), raw.ContentType, raw.Body}
	if step.Verb != scenario.Request {
		op := client.Operation{
			Verb: client.Verb(step.Verb), Object: step.Object, Subresource: step.Subresource, Query: step.Query, Ops: step.Ops,
			Namespace: cmp.Or(object.At[string](step.Object, "metadata", "namespace"), "${ns}"),
		}
		if step.Strategic {
			op.PatchType = types.StrategicMergePatchType
		}
		built, err := op.Request(resourceOf(s, object.At[string](step.Object, "apiVersion"), object.At[string](step.Object, "kind")))
		if err != nil {
			return request{}, err
		}
		r = request{method: built.Method, path: built.Path, contentType: built.ContentType}
		r.body, _ = object.Decode(built.Body)
	}
	if r.body != nil {
		r.contentType = cmp.Or(r.contentType, "application/json")
	}
	r.path = escapedVariable.ReplaceAllStringFunc(r.path, func(escaped string) string {
		variable, _ := url.QueryUnescape(escaped)
		return variable
	})
	return r, r.check()
}

var (
	ownName    = regexp.MustCompile(`(^|[^$])\$\{\s*(id|ns)\s*\}`)
	notProxied = regexp.MustCompile(`^/api/.*/pods/.*/(exec|attach)`)
)

// check refuses what a script cannot send, and a write that could reach an object of the cluster's own.
func (r request) check() error {
	path, query, _ := strings.Cut(r.path, "?")
	values, _ := url.ParseQuery(query)
	target := path
	if r.method == http.MethodPost && !strings.Contains(path, "/namespaces/") {
		text, isText := r.body.(string)
		body := r.body
		if isText {
			body, _ = object.Decode([]byte(text))
		}
		target += "/" + cmp.Or(object.At[string](body, "metadata", "name"), object.At[string](body, "metadata", "generateName"))
	}
	switch {
	case strings.ContainsAny(r.contentType, "\r\n\x00"), strings.Contains(object.Text(r.body), "\x00"):
		return errors.New("sends bytes that a script cannot hold")
	case notProxied.MatchString(path):
		return errors.New("reaches into a pod, which kubectl proxy rightly refuses")
	case slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.method), ownName.MatchString(target):
	// A DELETE with a body takes its options from there, so its query proves nothing.
	case values.Get("dryRun") != "" && (r.method != http.MethodDelete || r.body == nil):
	case r.method == http.MethodPost && strings.HasSuffix(path, "reviews"):
	default:
		return fmt.Errorf("writes to %s, which may be someone else's, as its name has no ${id}", strings.TrimSuffix(target, "/"))
	}
	return nil
}
