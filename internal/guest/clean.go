package guest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/client"
)

var runID = regexp.MustCompile(`^kq[a-z0-9]{8}$`)

// Leftovers is what killed runs left on a cluster, in an order in which it could have been made.
type Leftovers struct {
	visit   *Visit
	objects []owned
}

// FindLeftovers starts from the namespaces with our labels. Each names an ${id}, by which the scenario's
// cluster-wide objects and further namespaces are known. In the context's own namespace, an object is ours
// if we manage fields of it, as we write to no others. Whatever is younger than minAge is left to the run that may still be using it.
func (v *Visit) FindLeftovers(ctx context.Context, minAge time.Duration) (Leftovers, error) {
	found := Leftovers{visit: v}
	old := func(m metav1.ObjectMeta) bool { return minAge == 0 || time.Since(m.CreationTimestamp.Time) >= minAge }
	var ids []string
	namespaces := address{root: "/api/v1", resource: "namespaces"}
	err := found.collect(ctx, namespaces, func(m metav1.ObjectMeta) bool {
		id := m.Labels[client.InstanceLabel]
		ours := m.Labels[client.ManagedByLabel] == client.UserAgent && runID.MatchString(id) && m.Name == client.NamespaceFor(id) && old(m)
		if ours {
			ids = append(ids, id)
		}
		return ours
	})
	if err != nil {
		return found, err
	}
	hasID := func(name string) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(name, id) })
	}
	clusterWide, namespaced, err := v.collections(ctx)
	for _, collection := range clusterWide {
		// An APIService follows its CRD by itself.
		if len(ids) > 0 && collection.resource != "apiservices" {
			err = errors.Join(err, found.collect(ctx, collection, func(m metav1.ObjectMeta) bool { return hasID(m.Name) || hasID(collection.group) }))
		}
	}
	for _, collection := range namespaced {
		if collection.namespace = v.borrowed; len(ids) == 0 && v.borrowed == "" {
			break
		}
		err = errors.Join(err, found.collect(ctx, collection, func(m metav1.ObjectMeta) bool {
			if hasID(m.Namespace) {
				// Controllers would only make the rest again; the namespace's deletion takes it.
				return !v.cluster.Live || len(m.Finalizers) > 0
			}
			return m.Namespace == v.borrowed && old(m) && len(m.OwnerReferences) == 0 &&
				slices.ContainsFunc(m.ManagedFields, func(f metav1.ManagedFieldsEntry) bool { return f.Manager == client.UserAgent })
		}))
	}
	return found, err
}

// collections lists each resource that can be listed and deleted, in its group's preferred version.
func (v *Visit) collections(ctx context.Context) (clusterWide, namespaced []address, err error) {
	response, err := client.Must(v.client.Get(ctx, "/apis"))
	if err != nil {
		return nil, nil, err
	}
	var list metav1.APIGroupList
	if err := json.Unmarshal(response.Body, &list); err != nil {
		return nil, nil, err
	}
	for _, group := range append(list.Groups, metav1.APIGroup{PreferredVersion: metav1.GroupVersionForDiscovery{GroupVersion: "v1"}}) {
		// A broken aggregated API is common, and holds nothing of ours.
		resources, _ := v.client.Resources(ctx, group.PreferredVersion.GroupVersion)
		for _, r := range resources {
			if !slices.Contains(r.Verbs, "list") || !slices.Contains(r.Verbs, "delete") || r.Name == "events" {
				continue
			}
			a := parseAddress(&url.URL{Path: client.Resource{APIVersion: group.PreferredVersion.GroupVersion, Plural: r.Name}.Path("", "", "")})
			if r.Namespaced {
				namespaced = append(namespaced, a)
			} else {
				clusterWide = append(clusterWide, a)
			}
		}
	}
	return clusterWide, namespaced, ctx.Err()
}

// collect passes over a collection that the user may not list.
func (l *Leftovers) collect(ctx context.Context, collection address, ours func(metav1.ObjectMeta) bool) error {
	for next := ""; ; {
		response, err := l.visit.client.Get(ctx, client.WithQuery(collection.objectPath(), map[string]string{"limit": "250", "continue": next}))
		if err != nil || response.Code == http.StatusForbidden || response.Code == http.StatusNotFound {
			return err
		}
		var page metav1.PartialObjectMetadataList
		if err := errors.Join(response.Err(), json.Unmarshal(response.Body, &page)); err != nil {
			return err
		}
		for _, item := range page.Items {
			o := owned{collection, string(item.UID)}
			o.namespace, o.name = item.Namespace, item.Name
			if ours(item.ObjectMeta) && !slices.Contains(l.objects, o) {
				l.objects = append(l.objects, o)
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

// Paths names the leftovers.
func (l Leftovers) Paths() []string {
	paths := make([]string, len(l.objects))
	for i, o := range l.objects {
		paths[i] = o.objectPath()
	}
	return paths
}

// Remove deletes the leftovers and waits until they are gone.
func (l Leftovers) Remove(ctx context.Context) error {
	remover := l.visit.remover()
	namespaces, err := remover.removeAll(ctx, l.objects)
	for _, namespace := range namespaces {
		if err == nil {
			err = remover.await(ctx, namespace)
		}
	}
	return err
}
