package try

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// This file does what the rest of a live cluster would, where that decides a later answer.
// The names of the stand-ins show up in findings.
const (
	standInClass = "default-class-of-the-cluster"
	standInNode  = "node-chosen-by-the-scheduler"

	storageGroup = "storage.k8s.io"
	defaultClass = "storageclass.kubernetes.io/is-default-class"
	classTimeout = 30 * time.Second
)

// addNamespace creates a namespace that the manifests may only assume. If its name is bad, the object's own answer tells.
func (s *session) addNamespace(ctx context.Context, name string) error {
	s.namespaces[name] = true
	_, err := s.client.Send(ctx, client.Operation{Verb: client.Create, Object: stub("v1", "Namespace", name, nil)})
	return err
}

// ensure creates a stand-in, unless something has its name.
func (s *session) ensure(ctx context.Context, value map[string]any) error {
	response, err := s.client.Send(ctx, client.Operation{Verb: client.Create, Object: value})
	if err != nil || response.Code == http.StatusConflict {
		return err
	}
	s.lastClusterWrite = time.Now()
	return response.Err()
}

func expandableClass(name string) map[string]any {
	return stub(storageGroup+"/v1", "StorageClass", name, map[string]any{"provisioner": "example.com/stand-in", "allowVolumeExpansion": true})
}

func isDefaultClass(it item) bool {
	return it.isClass() && object.At[string](it.Value, "metadata", "annotations", defaultClass) == "true"
}

// volumeOf gives the volume that either release names for a claim. One that only the new release names
// is taken to be copied from the cluster.
func (t *trial) volumeOf(claim item) string {
	return cmp.Or(object.At[string](claim.Value, "spec", "volumeName"), object.At[string](t.successors[claim.identity()].Value, "spec", "volumeName"))
}

// needsDefaultClass reports whether the old release has a claim that leaves its class and its volume to the cluster.
func (t *trial) needsDefaultClass() bool {
	return !slices.ContainsFunc(t.old, isDefaultClass) && slices.ContainsFunc(t.old, func(it item) bool {
		return it.isClaim() && it.export == nil && object.At[any](it.Value, "spec", "storageClassName") == nil && t.volumeOf(it) == ""
	})
}

func (s *session) addDefaultClass(ctx context.Context) error {
	if !s.needsDefaultClass() {
		return nil
	}
	if err := s.ensure(ctx, with(expandableClass(standInClass), object.Path{"metadata", "annotations", defaultClass}, "true")); err != nil {
		return err
	}
	return s.awaitDefaultClass(ctx)
}

// awaitDefaultClass waits until admission, which reads a cache, has seen a default class.
// It cannot tell if the user has turned that admission off, and then goes on.
func (s *session) awaitDefaultClass(ctx context.Context) error {
	claim := stub("v1", "PersistentVolumeClaim", "kubequirks-probe", map[string]any{"spec": map[string]any{
		"accessModes": []any{"ReadWriteOnce"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Gi"}},
	}})
	_, err := client.Poll(ctx, classTimeout, func() (bool, error) {
		response, err := s.client.Send(ctx, client.Operation{Verb: client.Create, Object: claim, Namespace: "kube-system", Query: map[string]string{"dryRun": "All"}})
		return err == nil && (!response.OK() || object.At[string](response.Object(), "spec", "storageClassName") != ""), err
	})
	return err
}

// settle brings the stored objects of the old release to their live state.
func (s *session) settle(ctx context.Context, stored []item) error {
	newClasses := map[string]bool{}
	for _, it := range s.new {
		newClasses[it.Name()] = newClasses[it.Name()] || it.isClass()
	}
	for _, it := range stored {
		var err error
		switch {
		case it.isClaim():
			err = s.bind(ctx, it, newClasses)
		case it.is("", "Pod"):
			err = s.schedule(ctx, it)
		case it.storage != "":
			err = s.recordStorage(ctx, it)
		}
		if err == nil && it.export != nil {
			err = s.restore(ctx, it)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", it.File, it.Line, err)
		}
	}
	if s.needsDefaultClass() && slices.ContainsFunc(s.new, isDefaultClass) { // old servers refuse claims while there are two
		_, err := s.client.Send(ctx, client.Operation{Verb: client.Replace, Object: expandableClass(standInClass)})
		return err
	}
	return nil
}

// bind gives a claim a volume and, unless the new release brings it, the class that it assumes.
func (s *session) bind(ctx context.Context, it item, newClasses map[string]bool) error {
	response, err := client.Must(s.client.Send(ctx, client.Operation{Verb: client.Get, Object: it.Value, Namespace: it.namespace}))
	if err != nil {
		return err
	}
	spec := object.At[map[string]any](response.Object(), "spec")
	if class := object.At[string](spec, "storageClassName"); class != "" && !newClasses[class] {
		if err := s.ensure(ctx, expandableClass(class)); err != nil {
			return err
		}
	}
	if object.At[string](it.export, "status", "phase") != "" {
		return nil // the export says how far it got
	}
	size := map[string]any{"storage": object.At[any](spec, "resources", "requests", "storage")}
	volume := s.volumeOf(it)
	if volume == "" {
		volume = strings.TrimRight(fmt.Sprintf("%.253s", "pv-"+it.namespace+"."+it.Name()), "-.")
		err := s.ensure(ctx, stub("v1", "PersistentVolume", volume, map[string]any{"spec": map[string]any{
			"storageClassName": spec["storageClassName"], "accessModes": spec["accessModes"], "volumeMode": spec["volumeMode"], "capacity": size,
			"claimRef": map[string]any{"namespace": it.namespace, "name": it.Name()},
			"csi":      map[string]any{"driver": "stand-in.example.com", "volumeHandle": "stand-in"},
		}}))
		if err != nil {
			return err
		}
	}
	if _, err := client.Must(s.patch(ctx, it, "", map[string]any{"spec": map[string]any{"volumeName": volume}})); err != nil {
		return err
	}
	bound := map[string]any{"phase": "Bound", "accessModes": spec["accessModes"], "capacity": size}
	_, err = client.Must(s.patch(ctx, it, "status", map[string]any{"status": bound}))
	return err
}

// schedule gives a pod a node. The server refuses that for a pod that has one or is gated, as it should.
func (s *session) schedule(ctx context.Context, pod item) error {
	binding := stub("v1", "Binding", pod.Name(), map[string]any{"target": map[string]any{"kind": "Node", "name": standInNode}})
	request, err := client.Operation{Verb: client.Create, Object: binding, Namespace: pod.namespace, Subresource: "binding"}.
		Request(client.Resource{APIVersion: "v1", Plural: "pods", Namespaced: true})
	if err == nil && pod.export == nil {
		_, err = s.client.Do(ctx, request)
	}
	return err
}
