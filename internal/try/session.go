package try

import (
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/scenario"
)

// session is a trial on one server.
type session struct {
	*trial
	cluster *harness.Cluster
	client  *client.Client

	before     map[identity]predecessor
	namespaces map[string]bool // those that were seen to
	addresses  addresses
	aggregated map[string]bool
	// lastClusterWrite is when a cluster-scoped object, which admission may read from a cache, was last stored.
	lastClusterWrite time.Time
	sent             int

	// Caches of what the server said.
	schemas map[string]*apiextensionsv1.JSONSchemaProps // by apiVersion and kind
	served  map[string][]string                         // the apiVersions of each kind
}

// predecessor is an object of the old release, and how it fared.
type predecessor struct {
	item
	refusal string
}

// on gives an outcome for each object of the new release.
func (t *trial) on(ctx context.Context, cluster *harness.Cluster) ([]outcome, error) {
	c, err := client.New(cluster.Config)
	if err != nil {
		return nil, err
	}
	s := &session{
		trial: t, cluster: cluster, client: c, aggregated: aggregated(t.old, t.new),
		before: map[identity]predecessor{}, namespaces: map[string]bool{}, schemas: map[string]*apiextensionsv1.JSONSchemaProps{},
	}
	if err := s.deployOld(ctx); err != nil {
		return nil, fmt.Errorf("setting up the old release: %w", err)
	}
	return s.deployNew(ctx)
}

// inOrder visits the namespaces, then the CRDs, then the rest, each as the files order them.
// The two functions run on either side of the CRDs.
func (s *session) inOrder(items []item, visit func(i int) error, beforeCRDs, afterCRDs func() error) error {
	each := func(chosen func(item) bool) func() error {
		return func() error {
			for i, it := range items {
				if !chosen(it) {
					continue
				}
				if err := visit(i); err != nil {
					return fmt.Errorf("%s:%d: %w", it.File, it.Line, err)
				}
				s.sent++
				s.Log.Status(s.cluster.Version.String(), fmt.Sprintf("%d of %d objects", s.sent, len(s.old)+len(s.new)))
			}
			return nil
		}
	}
	rest := func(it item) bool { return !it.isNamespace() && !it.isCRD() }
	for _, phase := range []func() error{each(item.isNamespace), beforeCRDs, each(item.isCRD), afterCRDs, each(rest)} {
		if err := phase(); err != nil {
			return err
		}
	}
	return nil
}

// deployOld stores the old release and lets it reach the state that it would have in a live cluster.
func (s *session) deployOld(ctx context.Context) error {
	var crds, stored []item
	visit := func(i int) error {
		it := s.old[i]
		via := s.Via
		if it.export != nil {
			via = ViaReplace // it is what is stored, not what was applied
		}
		d, err := s.deliver(ctx, it, via)
		if err != nil {
			return err
		}
		s.before[it.identity()] = predecessor{it, d.last().message}
		if !d.last().ok() || it.leftOut() || it.Name() == "" {
			return nil
		}
		if stored = append(stored, it); it.isCRD() {
			crds = append(crds, it)
		}
		if isDefaultClass(it) {
			return s.awaitDefaultClass(ctx)
		}
		return nil
	}
	err := s.inOrder(s.old, visit, func() error { return s.addDefaultClass(ctx) }, func() error { return s.awaitCRDs(ctx, crds) })
	if err != nil {
		return err
	}
	return s.settle(ctx, stored)
}

func (s *session) deployNew(ctx context.Context) ([]outcome, error) {
	outcomes := make([]outcome, len(s.new))
	order := newOrder(s.new)
	if err := s.missingNamespaces(ctx, order); err != nil {
		return nil, err
	}
	var crds []item
	refusedCRDs := map[groupKind]bool{}
	visit := func(i int) error {
		it := s.new[i]
		d, err := s.deliver(ctx, it, s.Via)
		switch {
		case err != nil:
			return err
		case it.isCRD() && d.last().ok():
			crds = append(crds, it)
		case it.isCRD():
			refusedCRDs[it.defines()] = true
		case refusedCRDs[it.groupKind()] && !d.last().ok():
			outcomes[i].skipped = "its CRD was refused"
			return nil
		case d.last().notServed && s.aggregated[it.APIVersion()]:
			outcomes[i].skipped = "the APIService that would serve it was left out"
			return nil
		}
		outcomes[i], err = s.examine(ctx, it, d)
		outcomes[i].findings = append(outcomes[i].findings, s.misplaced(order, i, d)...)
		return err
	}
	awaitCRDs := func() error {
		s.served = nil
		if err := s.awaitCRDs(ctx, crds); err != nil || len(crds) == 0 || len(s.old) == 0 {
			return err
		}
		return s.awaitSchemas(ctx)
	}
	return outcomes, s.inOrder(s.new, visit, func() error { return s.missingCRDs(ctx, order) }, awaitCRDs)
}

func (s *session) awaitCRDs(ctx context.Context, crds []item) error {
	for _, crd := range crds {
		if err := s.client.AwaitCRD(ctx, crd.Name(), true); err != nil {
			return err
		}
	}
	return nil
}

// awaitSchemas waits until changed CRDs are in force, of which no condition tells. The server learns of
// CRDs in order, so it knows of the changes once it serves a CRD that was made after them.
func (s *session) awaitSchemas(ctx context.Context) error {
	group := scenario.NewID() + ".example.com"
	name := "markers." + group
	err := s.ensure(ctx, stub(crdGroup+"/v1", "CustomResourceDefinition", name, map[string]any{"spec": map[string]any{
		"group": group, "scope": "Cluster", "names": map[string]any{"kind": "Marker", "plural": "markers"},
		"versions": []any{map[string]any{
			"name": "v1", "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object"}},
		}},
	}}))
	if err != nil {
		return err
	}
	return s.client.AwaitCRD(ctx, name, false)
}
