package try

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
)

// locate follows a field, as a server spells it, as far as the object has it. Servers do not quote
// the dots in a key, so only the object can tell where a key ends.
func locate(value any, field string) (path object.Path, exact bool) {
	rest := "." + strings.TrimPrefix(field, ".")
	for rest != "" {
		segment, length := nextSegment(value, rest)
		if length == 0 {
			return path, false
		}
		path, rest = path.Child(segment), rest[length:]
		value, _ = object.Path{segment}.Lookup(value)
	}
	return path, true
}

func nextSegment(value any, rest string) (segment any, length int) {
	for key := range object.At[map[string]any](value) {
		for _, spelling := range []string{"." + key, "[" + key + "]"} {
			after, found := strings.CutPrefix(rest, spelling)
			if found && len(spelling) > length && (after == "" || after[0] == '.' || after[0] == '[') {
				segment, length = key, len(spelling)
			}
		}
	}
	selector, _, closed := strings.Cut(rest[1:], "]")
	for i, item := range object.At[[]any](value) {
		if closed && (selector == strconv.Itoa(i) || selects(selector, item)) {
			return i, len(selector) + 2
		}
	}
	return segment, length
}

// selects reads server-side apply's [containerPort=80,protocol="TCP"]. A key that the item lacks was defaulted.
func selects(selector string, item any) bool {
	matched := false
	for pair := range strings.SplitSeq(selector, ",") {
		key, want, _ := strings.Cut(pair, "=")
		if got := object.At[any](item, key); got != nil && object.JSON(got) != want {
			return false
		} else if got != nil {
			matched = true
		}
	}
	return matched
}

var appliedField = regexp.MustCompile(`\s\.(\S+): `)

// locateUndecoded finds the value for which a server could not read an object. Only server-side apply names it in full.
func locateUndecoded(value map[string]any, message string) object.Path {
	if match := appliedField.FindStringSubmatch(message); match != nil {
		path, _ := locate(value, match[1])
		return path
	}
	_, err := asGoType(value)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return nil
	}
	// Go's path has the names of embedded structs, and no indexes.
	keys := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(key string) bool { return key < "a" })
	jsonType, _, _ := strings.Cut(wrong.Value, " ")
	return firstOfType(value, nil, keys, jsonType)
}

func firstOfType(value any, path object.Path, keys []string, jsonType string) object.Path {
	var children []any
	var own string
	switch value := value.(type) {
	case map[string]any:
		if own = "object"; len(keys) > 0 {
			return firstOfType(value[keys[0]], path.Child(keys[0]), keys[1:], jsonType)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			children = append(children, key)
		}
	case []any:
		own = "array"
		for i := range value {
			children = append(children, i)
		}
	case string:
		own = "string"
	case bool:
		own = "bool"
	case json.Number:
		own = "number"
	}
	if len(keys) == 0 && own == jsonType {
		return path
	}
	for _, child := range children {
		if found := firstOfType(object.At[any](value, child), path.Child(child), keys, jsonType); found != nil {
			return found
		}
	}
	return nil
}
