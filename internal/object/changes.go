package object

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Change is a value that was sent and did not come back as it was.
type Change struct {
	Path      Path
	Sent, Got any // Got is nil if the value was dropped
}

// Changes compares an object with the server's copy of it. What the server added is no change,
// and neither is an empty value that it left out, or metadata that is the server's to set.
func Changes(sent, got map[string]any) []Change {
	return slices.DeleteFunc(changes(nil, sent, got), func(c Change) bool {
		switch c.Path.String() {
		case "apiVersion", "kind", "metadata.resourceVersion", "metadata.namespace", "stringData":
			return true
		}
		return false
	})
}

func changes(path Path, sent, got any) []Change {
	var found []Change
	switch sent := sent.(type) {
	case nil:
		return nil
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(sent)) {
				if !strings.HasPrefix(key, "$") { // a patch directive
					found = append(found, changes(path.Child(key), sent[key], got[key])...)
				}
			}
			return found
		}
	case []any:
		if got, ok := got.([]any); ok {
			for i, item := range sent {
				found = append(found, itemChanges(path.Child(i), item, got, i)...)
			}
			return found
		}
	}
	if Equal(sent, got) || got == nil && isEmpty(sent) {
		return nil
	}
	return []Change{{path, sent, got}}
}

// itemChanges looks beyond the item's own position, because merges and admission reorder lists.
func itemChanges(path Path, item any, got []any, position int) []Change {
	counterpart, _ := Path{position}.Lookup(got)
	found := changes(path, item, counterpart)
	for i := 0; i < len(got) && len(found) > 0; i++ {
		if len(changes(path, item, got[i])) == 0 {
			return nil
		}
	}
	return found
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(v any) bool { return !isEmpty(v) })
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == json.Number("0")
}
