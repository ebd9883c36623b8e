package try

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// maxSuspects bounds the dry runs for one refused update.
const maxSuspects = 60

// change is a difference between a stored object and its new manifest. Nil stands for unset.
type change struct {
	path     object.Path
	old, new any
}

// blame gives, for each fault of a refused update, the changes that cause it. A server often names only spec,
// and most differences from a stored object are defaults or allowed. So each is sent alone, as a dry run.
func (s *session) blame(ctx context.Context, it item, d delivery, faults []fault) ([][]change, error) {
	culprits := make([][]change, len(faults))
	inMetadata := !slices.ContainsFunc(faults, func(f fault) bool { return !strings.HasPrefix(f.field, "metadata") })
	if a := d.last(); a.method == http.MethodPost || a.code == 0 || a.code == http.StatusBadRequest || a.code >= http.StatusInternalServerError || inMetadata {
		return culprits, nil
	}
	op := client.Operation{Verb: client.Get, Object: d.sent, Namespace: it.namespace}
	response, err := s.client.Send(ctx, op)
	if err != nil || !response.OK() {
		return culprits, err
	}
	live := with(response.Object(), object.Path{"metadata", "managedFields"}, nil)
	op.Verb, op.Query = client.Replace, map[string]string{"dryRun": "All"}
	for _, c := range s.suspects(it, live, d.sent, faults) {
		if d.last().code == http.StatusConflict { // the server has named the very fields
			for i, f := range faults {
				if path, exact := locate(d.sent, f.field); exact && hasPrefix(c.path, path) {
					culprits[i] = append(culprits[i], c)
				}
			}
			continue
		}
		op.Object = with(live, c.path, c.new)
		if response, err = s.client.Send(ctx, op); err != nil {
			return culprits, err
		}
		provoked := faultsOf(answerOf(response))
		for i, f := range faults {
			if slices.ContainsFunc(provoked, f.sameRule) {
				culprits[i] = append(culprits[i], c)
			}
		}
	}
	return culprits, nil
}

// suspects lists the changes that the update asks for, those under a field that was named first.
func (s *session) suspects(it item, live, sent map[string]any, faults []fault) []change {
	// What an update removes: for a replace all that it lacks, and for an apply what was applied before.
	var previous any = live
	if s.Via == ViaApply {
		previous, _ = object.Decode([]byte(object.At[string](live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)))
	} else if old := s.before[it.identity()]; s.Via == ViaServerSide {
		if previous = old.Value; old.export != nil {
			previous = nil
		}
	}
	if it.isSecret() {
		live = with(live, object.Path{"stringData"}, map[string]any{}) // so that each key is tried alone
	}
	changes := slices.DeleteFunc(differences(nil, live, sent, previous), func(c change) bool {
		return c.path[0] == "metadata" || c.path[0] == "status"
	})
	rank := func(c change) int {
		if slices.ContainsFunc(faults, func(f fault) bool { return strings.HasPrefix(c.path.String(), f.field) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b change) int { return rank(a) - rank(b) })
	return changes[:min(len(changes), maxSuspects)]
}

func differences(path object.Path, live, sent, previous any) []change {
	var found []change
	liveFields, sentFields := object.At[map[string]any](live), object.At[map[string]any](sent)
	liveItems, sentItems := object.At[[]any](live), object.At[[]any](sent)
	switch {
	case liveFields != nil && sentFields != nil:
		keys := maps.Clone(liveFields)
		maps.Copy(keys, sentFields)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			before := object.At[any](previous, key)
			if _, named := sentFields[key]; named || before != nil {
				found = append(found, differences(path.Child(key), liveFields[key], sentFields[key], before)...)
			}
		}
	case len(liveItems) > 0 && len(liveItems) == len(sentItems):
		for i := range liveItems {
			found = append(found, differences(path.Child(i), liveItems[i], sentItems[i], object.At[any](previous, i))...)
		}
	case sentItems != nil && object.Equal(sent, previous): // others have added to the list
	case !object.Equal(live, sent):
		found = []change{{path, live, sent}}
	}
	return found
}
