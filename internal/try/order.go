package try

import (
	"context"
	"fmt"

	"github.com/kubequirks/kubequirks/internal/client"
)

// order finds the objects that the files put before what they need.
type order struct {
	namespaces map[string]int // the position of the first object that defines each
	crds       map[groupKind]int
	// What the server said of an object before its namespace or its CRD was sent.
	withoutNamespace map[string]string
	withoutCRD       map[int]string
}

func newOrder(items []item) *order {
	o := &order{map[string]int{}, map[groupKind]int{}, map[string]string{}, map[int]string{}}
	for i := len(items) - 1; i >= 0; i-- {
		if it := items[i]; it.isNamespace() {
			o.namespaces[it.Name()] = i
		} else if it.isCRD() {
			o.crds[it.defines()] = i
		}
	}
	return o
}

func (s *session) missingNamespaces(ctx context.Context, o *order) error {
	for name, i := range o.namespaces {
		if unsendable(s.new[i], s.Via) != "" || name == "" {
			continue
		}
		response, err := s.client.Send(ctx, client.Operation{Verb: client.Get, Object: stub("v1", "Namespace", name, nil)})
		if err != nil {
			return err
		}
		o.withoutNamespace[name] = response.Status().Message
	}
	return nil
}

// missingCRDs tries, as dry runs, the objects that come before their CRDs. The old release's CRD may do for them.
func (s *session) missingCRDs(ctx context.Context, o *order) error {
	for i, it := range s.new {
		if o.crds[it.groupKind()] > i {
			a, err := s.send(ctx, it, it.Value, s.Via, true)
			if err != nil {
				return err
			}
			o.withoutCRD[i] = a.message
		}
	}
	return nil
}

func (s *session) misplaced(o *order, i int, d delivery) []finding {
	var findings []finding
	it, first := s.new[i], d.answers[0]
	report := func(what string, needed int, said string) finding {
		at := s.new[needed]
		return finding{
			kind: misordered, said: said,
			what: fmt.Sprintf("in the files' order it would fail: it comes before its %s (%s:%d)", what, at.File, at.Line),
			why:  "kubectl sends objects in the order of the files, and a folder's files by name.",
			fix:  "Put the " + what + " first.",
		}
	}
	if needed, said := o.namespaces[it.namespace], o.withoutNamespace[it.namespace]; needed > i && said != "" && first.namespaced {
		findings = append(findings, report("Namespace", needed, said))
	}
	if said := o.withoutCRD[i]; said != "" && said != first.message {
		findings = append(findings, s.explained(report("CRD", o.crds[it.groupKind()], said), said))
	}
	return findings
}
