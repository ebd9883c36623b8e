package client

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// The labels on each namespace that we make. Their values are UserAgent and the ${id} of its scenario.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	InstanceLabel  = "app.kubernetes.io/instance"
)

// NamespaceFor names the namespace of the scenario with this ${id}.
func NamespaceFor(id string) string { return "kubequirks-" + id }

// CreateNamespace makes a namespace that is labelled as ours.
func (c *Client) CreateNamespace(ctx context.Context, name, id string) error {
	request, err := Operation{Verb: Create, Object: map[string]any{
		"apiVersion": "v1", "kind": "Namespace",
		"metadata": map[string]any{"name": name, "labels": map[string]any{ManagedByLabel: UserAgent, InstanceLabel: id}},
	}}.Request(Resource{APIVersion: "v1", Plural: "namespaces"})
	if err == nil {
		_, err = Must(c.Do(ctx, request))
	}
	return err
}

// AwaitServiceAccount waits for the account without which a live cluster admits no pod to a new namespace.
func (c *Client) AwaitServiceAccount(ctx context.Context, namespace string) error {
	const timeout = 2 * time.Minute
	found, err := Poll(ctx, timeout, func() (bool, error) {
		response, err := c.Get(ctx, "/api/v1/namespaces/"+namespace+"/serviceaccounts/default")
		return err == nil && response.Code != http.StatusNotFound, err
	})
	if err == nil && !found {
		return fmt.Errorf("the namespace %s got no default service account within %s; do the cluster's controllers run?", namespace, timeout)
	}
	return err
}
