package guest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubequirks/kubequirks/scenario"
)

// Preview is what a run would do to a cluster. Names hold ${id} in place of each scenario's own token.
type Preview struct {
	Scenarios []ScenarioPreview `json:"scenarios"`
	// Rules are what RBAC must allow for every scenario that is safe to run, whether or not this user may.
	Rules []rbacv1.PolicyRule `json:"rules"`
}

// ScenarioPreview is one scenario's part of a Preview.
type ScenarioPreview struct {
	Name    string   `json:"name"`
	Skipped string   `json:"skipped,omitempty"`
	Creates []string `json:"creates,omitempty"`
}

// Preview only reads, and asks for access reviews.
func (v *Visit) Preview(ctx context.Context, scenarios []*scenario.Scenario) (Preview, error) {
	var preview Preview
	verbs := map[[2]string][]string{} // by group and resource
	for _, s := range scenarios {
		if !s.Kubernetes.Contains(v.cluster.Version) || s.BareOnly && v.cluster.Live {
			continue
		}
		id := scenario.NewID()
		footprint, err := v.Footprint(ctx, s, id)
		if err != nil {
			return Preview{}, err
		}
		entry := ScenarioPreview{Name: s.Name}
		if entry.Skipped, err = v.Obstacle(ctx, footprint, id); err != nil {
			return Preview{}, err
		}
		for _, path := range footprint.Creates {
			if entry.Skipped == "" {
				entry.Creates = append(entry.Creates, strings.ReplaceAll(path, id, "${id}"))
			}
		}
		preview.Scenarios = append(preview.Scenarios, entry)
		for _, p := range footprint.Permissions {
			if strings.Contains(p.Group, id) {
				p.Group = rbacv1.APIGroupAll // RBAC has no pattern for a group that is named at run time
			}
			if key := [2]string{p.Group, strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/")}; len(footprint.Hazards) == 0 || v.disruptive {
				verbs[key] = append(verbs[key], p.Verb)
			}
		}
	}
	preview.Rules = rules(verbs)
	return preview, nil
}

// rules joins the resources of a group that need the same verbs.
func rules(verbs map[[2]string][]string) []rbacv1.PolicyRule {
	var all []rbacv1.PolicyRule
	byName := func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }
	for _, key := range slices.SortedFunc(maps.Keys(verbs), byName) {
		needed := slices.Compact(slices.Sorted(slices.Values(verbs[key])))
		same := slices.IndexFunc(all, func(r rbacv1.PolicyRule) bool { return r.APIGroups[0] == key[0] && slices.Equal(r.Verbs, needed) })
		if same < 0 {
			same, all = len(all), append(all, rbacv1.PolicyRule{APIGroups: []string{key[0]}, Verbs: needed})
		}
		all[same].Resources = append(all[same].Resources, key[1])
	}
	return all
}
