package try

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
)

// notes say what was skipped, left out or assumed. They are the same for every server.
func (t *trial) notes() []string {
	notes := slices.Concat(t.Old.Notes, t.New.Notes)
	add := func(format string, name func(item) string) {
		var names []string
		for _, it := range slices.Concat(t.old, t.new) {
			names = append(names, name(it))
		}
		slices.Sort(names)
		if names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }); len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, some(names)))
		}
	}
	titleIf := func(chosen func(item) bool) func(item) string {
		return func(it item) string {
			if chosen(it) {
				return it.title()
			}
			return ""
		}
	}
	add("Left out, and never called or enforced (only checked by a dry run): %s.", titleIf(item.leftOut))
	add("The conversion webhook is left out of %s.", titleIf(func(it item) bool { return it.converted }))
	add("Read as exports, without their uid and resourceVersion: %s.", titleIf(func(it item) bool { return it.export != nil }))

	oldOrder, newOrder := newOrder(t.old), newOrder(t.new)
	add("Created, as the manifests only assume them: the namespaces %s.", func(it item) string {
		_, inOld := oldOrder.namespaces[it.namespace]
		_, inNew := newOrder.namespaces[it.namespace]
		if inOld || inNew || slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, it.namespace) {
			return ""
		}
		return it.namespace
	})
	if slices.ContainsFunc(t.old, item.isClaim) {
		notes = append(notes, "The old release's claims were bound, each to the volume that either release names, if one does. A StorageClass that they only assume was taken to allow expansion.")
	}
	if slices.ContainsFunc(t.new, func(it item) bool {
		_, inOld := oldOrder.crds[it.groupKind()]
		_, inNew := newOrder.crds[it.groupKind()]
		return inNew && !inOld
	}) {
		notes = append(notes, "The CRDs were sent first and waited for. kubectl looks up every kind before it sends anything, so give it the CRDs in a command of their own.")
	}
	return append(notes, t.scope())
}

// scope counts the upgrades, since a release in another namespace would pass without being one.
func (t *trial) scope() string {
	if len(t.old) == 0 {
		return "Tried as a first install, via " + t.Via + "."
	}
	old := map[identity]bool{}
	for _, it := range t.old {
		old[it.identity()] = true
	}
	upgrades := len(slices.DeleteFunc(slices.Clone(t.new), func(it item) bool { return !old[it.identity()] }))
	note := fmt.Sprintf("Tried as an upgrade, via %s: the old release has %d of the %s.", t.Via, upgrades, plain.Count(len(t.new), "object"))
	if upgrades == 0 {
		note += " If only one release names its namespace, pass that as --namespace."
	}
	return note
}

func some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
