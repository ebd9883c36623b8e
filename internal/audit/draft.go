package audit

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/poison"
)

// draft is what an object has beyond what its schema requires, by the fields' paths.
// The empty value leaves the choice to the builder.
type draft map[string]poison.Value

// absent, in a change to a draft, takes a field out again.
const absent poison.Value = "absent"

// set gives a draft that has the field, and so all that leads to it.
func set(f *field, v poison.Value) draft {
	d := draft{}
	for _, link := range f.chain() {
		d[link.String()] = ""
	}
	d[f.String()] = v
	return d
}

func (d draft) with(change draft) draft {
	merged := maps.Clone(d)
	for path, v := range change {
		if v == absent {
			delete(merged, path)
		} else if v != "" || merged[path] == "" {
			merged[path] = v
		}
	}
	return merged
}

// since gives what d has gained over an earlier draft.
func (d draft) since(earlier draft) draft {
	gained := maps.Clone(d)
	maps.DeleteFunc(gained, func(path string, v poison.Value) bool {
		old, had := earlier[path]
		return had && old == v
	})
	return gained
}

func (d draft) has(f *field) bool {
	if f == nil {
		return false
	}
	_, ok := d[f.String()]
	return ok
}

// builder makes the smallest object that has all of a draft.
type builder struct {
	root    *field
	kind    string
	types   Types // as first inferred: a guard takes signs away
	sampled map[string][]poison.Value
}

// mostItems bounds what minItems and minProperties can make us build.
const mostItems = 64

func newBuilder(target *Target, root *schema) *builder {
	// A schema need not mention the name, and its rules may still ask for a certain one.
	named := *root
	name := root.Properties["metadata"].Properties["name"]
	name.Type = "string"
	named.Properties = map[string]schema{}
	maps.Copy(named.Properties, root.Properties)
	named.Properties["metadata"] = schema{Type: "object", Required: []string{"name"}, Properties: map[string]schema{"name": name}}
	named.Required = append(slices.Clone(root.Required), "metadata")

	b := &builder{root: &field{schema: &named}, kind: target.crd.Spec.Names.Kind, types: Types{}, sampled: map[string][]poison.Value{}}
	for _, s := range target.suspects {
		b.types[s.String()] = s.Type
	}
	return b
}

func (b *builder) build(d draft, apiVersion string) map[string]any {
	built := b.object(b.root, d, 0)
	built["apiVersion"], built["kind"] = apiVersion, b.kind
	return built
}

// value gives the nth value of a field. They differ, as the items of a set or a keyed list must.
func (b *builder) value(f *field, d draft, nth int) any {
	switch s := f.schema; {
	case f.isScalar() || s.Type == "boolean":
		return b.scalar(f, d, nth)
	case s.Type == "array":
		return b.list(f, d, nth)
	}
	return b.object(f, d, nth)
}

func (b *builder) scalar(f *field, d draft, nth int) poison.Value {
	path := f.String()
	if d[path] != "" && nth == 0 {
		return d[path]
	}
	if b.sampled[path] == nil {
		b.sampled[path] = append(samples(f, b.types[path], nil), `"a"`) // if nothing fits, the server will say why
	}
	return b.sampled[path][nth%len(b.sampled[path])]
}

func (b *builder) list(f *field, d draft, nth int) []any {
	items, item := []any{}, f.child(listItem)
	distinct := f.schema.XListType != nil && *f.schema.XListType != "atomic"
	for item != nil && (len(items) < atLeast(f.schema.MinItems) || len(items) == 0 && d.has(item)) {
		if distinct {
			items = append(items, b.value(item, d, nth+len(items)))
		} else {
			items = append(items, b.value(item, d, nth))
		}
	}
	return items
}

func (b *builder) object(f *field, d draft, nth int) map[string]any {
	s, built := f.schema, map[string]any{}
	names, required := slices.Sorted(maps.Keys(s.Properties)), requiredIn(f, d)
	for _, name := range names {
		if child := f.child(name); d.has(child) || slices.Contains(required, name) {
			built[name] = b.value(child, d, nth)
		}
	}
	entry := f.child(mapValue)
	for i := 0; entry != nil && (len(built) < atLeast(s.MinProperties) || i == 0 && d.has(entry)); i++ {
		built[mapKey(i)] = b.value(entry, d, nth)
	}
	for _, name := range names {
		if built[name] == nil && len(built) < atLeast(s.MinProperties) {
			built[name] = b.value(f.child(name), d, nth)
		}
	}
	if s.XEmbeddedResource {
		maps.Copy(built, map[string]any{"apiVersion": "example.com/v1", "kind": "Example"})
	}
	return built
}

// requiredIn adds to an object's required names those of one branch of oneOf and of anyOf,
// and prefers a branch that the draft is in already.
func requiredIn(f *field, d draft) []string {
	s := f.schema
	required := slices.Clone(s.Required)
	for _, branch := range s.AllOf {
		required = append(required, branch.Required...)
	}
	for _, branches := range [][]schema{s.OneOf, s.AnyOf} {
		if len(branches) > 0 {
			entered := slices.IndexFunc(branches, func(branch schema) bool {
				return slices.ContainsFunc(branch.Required, func(name string) bool { return d.has(f.child(name)) })
			})
			required = append(required, branches[max(entered, 0)].Required...)
		}
	}
	return required
}

func atLeast(n *int64) int {
	if n == nil {
		return 0
	}
	return int(min(*n, mostItems))
}

func mapKey(i int) string { return "key" + strconv.Itoa(i) }

// builtAt is where the builder puts a field's value.
func builtAt(f *field) object.Path {
	var path object.Path
	for _, link := range f.chain() {
		switch link.step {
		case listItem:
			path = append(path, 0)
		case mapValue:
			path = append(path, mapKey(0))
		default:
			path = append(path, link.step)
		}
	}
	return path
}
