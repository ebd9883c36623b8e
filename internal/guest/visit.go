package guest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

// Visit is one run's stay on a cluster. It is safe for concurrent use.
type Visit struct {
	cluster    *harness.Cluster
	client     *client.Client
	disruptive bool
	// borrowed is the namespace of a user who may not make their own.
	borrowed string
	admin    bool
	reviews  sync.Map // Permission to bool

	mutex      sync.Mutex
	namespaces []owned // deleted, and not yet seen gone
	failures   []error
}

// Begin finds out what the user may do. With disruptive, hazards skip no scenario and writes are not held back.
func Begin(ctx context.Context, cluster *harness.Cluster, disruptive bool) (*Visit, error) {
	c, err := client.New(cluster.Config)
	if err != nil {
		return nil, err
	}
	v := &Visit{cluster: cluster, client: c, disruptive: disruptive, admin: !cluster.Shared}
	if v.admin, err = v.allowed(ctx, Permission{Verb: "*", Group: "*", Resource: "*"}); err != nil {
		return nil, err
	}
	for _, permission := range []Permission{{Verb: "create", Resource: "namespaces"}, {Verb: "delete", Resource: "namespaces"}, {Verb: "create", Resource: "configmaps"}} {
		if ok, err := v.allowed(ctx, permission); err != nil {
			return nil, err
		} else if !ok {
			v.borrowed = cluster.Namespace
		}
	}
	return v, nil
}

// Borrowed names the namespace that all scenarios share, and so must take turns in, if they do.
func (v *Visit) Borrowed() string { return v.borrowed }

func (v *Visit) allowed(ctx context.Context, p Permission) (bool, error) {
	if known, ok := v.reviews.Load(p); ok || v.admin {
		return known != false, nil
	}
	response, err := client.Must(v.client.Send(ctx, client.Operation{Verb: client.Create, Object: map[string]any{
		"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
		"spec": map[string]any{"resourceAttributes": map[string]any{
			"verb": p.Verb, "group": p.Group, "resource": p.Resource, "subresource": p.Subresource, "namespace": p.Namespace,
		}},
	}}))
	if err != nil {
		return false, fmt.Errorf("reviewing access: %w", err)
	}
	allowed := object.At[bool](response.Object(), "status", "allowed")
	v.reviews.Store(p, allowed)
	return allowed, nil
}

// Obstacle says why the scenario must be skipped here, or nothing if it can run.
func (v *Visit) Obstacle(ctx context.Context, footprint Footprint, id string) (string, error) {
	for _, p := range footprint.Permissions {
		if ok, err := v.allowed(ctx, p); err != nil {
			return "", err
		} else if !ok {
			resource := address{group: p.Group, resource: p.Resource, subresource: p.Subresource}.qualifiedResource()
			if strings.Contains(p.Group, id) {
				resource = "custom resources"
			}
			return fmt.Sprintf("this user may not %s %s", p.Verb, resource), nil
		}
	}
	if len(footprint.Hazards) > 0 && !v.disruptive {
		return footprint.Hazards[0] + "; --disruptive allows that", nil
	}
	for _, path := range footprint.Creates {
		if v.borrowed == "" {
			break
		}
		if response, err := v.client.Get(ctx, path); err != nil {
			return "", err
		} else if response.Code == http.StatusOK {
			return path + " exists already", nil
		}
	}
	return "", nil
}

// Replay runs the scenario and then removes what it made, even if ctx has ended.
func (v *Visit) Replay(ctx context.Context, s *scenario.Scenario, target scenario.Target) scenario.Recording {
	ledger := &ledger{client: v.client, permissive: v.disruptive}
	target.Config, target.Namespace = ledger.watch(target.Config), v.borrowed
	recording := scenario.Replay(ctx, s, target)
	if !v.cluster.Shared && ctx.Err() != nil {
		return recording // the whole server is about to go
	}
	namespaces, err := v.remover().removeAll(context.WithoutCancel(ctx), ledger.objects)

	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.namespaces, v.failures = append(v.namespaces, namespaces...), append(v.failures, err)
	return recording
}

// End waits until all that the visit made is gone, even if ctx has ended.
func (v *Visit) End(ctx context.Context) error {
	for _, namespace := range v.namespaces {
		if err := v.remover().await(context.WithoutCancel(ctx), namespace); err != nil {
			v.failures = append(v.failures, err)
			break
		}
	}
	if err := errors.Join(v.failures...); err != nil {
		return fmt.Errorf("not everything could be removed; run `kubequirks clean`:\n%w", err)
	}
	return nil
}

func (v *Visit) remover() remover { return remover{v.client, v.cluster.Live} }
