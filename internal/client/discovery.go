package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is where the objects of a kind live.
type Resource struct {
	APIVersion string
	Plural     string
	Namespaced bool
	Served     bool // false if Plural and Namespaced are guesses
}

// Resource looks a kind up. A kind that discovery lacks gets its guessed plural, so that it can still be sent.
func (c *Client) Resource(ctx context.Context, apiVersion, kind string) (Resource, error) {
	if cached, ok := c.discovery.Load(apiVersion); ok {
		if resource := findKind(cached.([]metav1.APIResource), apiVersion, kind); resource.Served {
			return resource, nil
		}
	}
	resources, err := c.Resources(ctx, apiVersion)
	return findKind(resources, apiVersion, kind), err
}

// Resources asks discovery for the resources of a group's version. One that is not served has none.
func (c *Client) Resources(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	response, err := c.Get(ctx, groupPath(apiVersion))
	if err != nil || response.Code == http.StatusNotFound {
		return nil, err
	}
	if err := response.Err(); err != nil {
		return nil, err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(response.Body, &list); err != nil {
		return nil, err
	}
	c.discovery.Store(apiVersion, list.APIResources)
	return list.APIResources, nil
}

func findKind(resources []metav1.APIResource, apiVersion, kind string) Resource {
	for _, resource := range resources {
		if resource.Kind == kind && !strings.Contains(resource.Name, "/") {
			return Resource{APIVersion: apiVersion, Plural: resource.Name, Namespaced: resource.Namespaced, Served: true}
		}
	}
	guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return Resource{APIVersion: apiVersion, Plural: guess.Resource, Namespaced: true}
}

// Path is the address of the collection or, given a name, of an object or its subresource.
func (r Resource) Path(namespace, name, subresource string) string {
	path := groupPath(r.APIVersion)
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	for _, part := range []string{r.Plural, name, subresource} {
		if part != "" {
			path += "/" + url.PathEscape(part)
		}
	}
	return path
}

func groupPath(apiVersion string) string {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
	}
	return "/api/" + url.PathEscape(apiVersion)
}
