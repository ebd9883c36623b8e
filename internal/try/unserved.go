package try

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/object"
)

// unservedFindings names the replacement of an API by asking the server where it has the kind.
func (s *session) unservedFindings(ctx context.Context, it item, a answer) ([]finding, error) {
	if s.served == nil {
		if err := s.discover(ctx); err != nil {
			return nil, err
		}
	}
	builtIn := isBuiltIn(it.group())
	others := slices.DeleteFunc(slices.Clone(s.served[it.Kind()]), func(apiVersion string) bool {
		group := groupOf(apiVersion)
		return group != it.group() && (!builtIn || !isBuiltIn(group))
	})
	f := finding{
		kind: unserved, path: object.Path{"apiVersion"}, said: a.message,
		what: fmt.Sprintf("%s %s is not served", it.APIVersion(), it.Kind()),
		why:  "The API was removed before this release, came after it, or is off by default.",
	}
	switch {
	case len(others) > 0:
		f.what += "; use " + strings.Join(others, " or ")
		f.fix = "Change the apiVersion and try again, since the fields may differ too."
		if !builtIn {
			f.why = "Its CRD does not serve this version."
		}
	case it.Kind() == "PodSecurityPolicy":
		f.what += "; Pod Security admission replaces it"
		f.fix = "Remove the policy, and label its namespaces with pod-security.kubernetes.io/enforce."
	case builtIn:
		f.fix = "Check the kind's spelling, or leave the object out on this version. --apiserver-flag runtime-config=... turns an API on."
	default:
		f = s.explained(f, a.message)
		f.what += "; if your cluster has its CRD, name that file first, too"
		return []finding{f}, nil
	}
	// A scenario about a missing CRD matches the same words.
	for _, match := range explain.Match(s.Catalogue, a.message) {
		if slices.Contains(match.Tags, "removed") && strings.Contains(strings.Join(match.Symptoms, ""), it.Kind()) {
			return []finding{f.from(match)}, nil
		}
	}
	return []finding{f}, nil
}

// discover lists the apiVersions of each kind, each group's preferred one first.
func (s *session) discover(ctx context.Context) error {
	response, err := client.Must(s.client.Get(ctx, "/apis"))
	if err != nil {
		return err
	}
	var list metav1.APIGroupList
	if err := json.Unmarshal(response.Body, &list); err != nil {
		return err
	}
	apiVersions := []string{"v1"}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			apiVersions = append(apiVersions, version.GroupVersion)
		}
	}
	s.served = map[string][]string{}
	for _, apiVersion := range apiVersions {
		resources, err := s.client.Resources(ctx, apiVersion)
		if err != nil {
			return err
		}
		for _, resource := range resources {
			if !strings.Contains(resource.Name, "/") {
				s.served[resource.Kind] = append(s.served[resource.Kind], apiVersion)
			}
		}
	}
	return nil
}
