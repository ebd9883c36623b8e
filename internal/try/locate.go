package try

import (
	"encoding/json"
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

var (
	wrongType      = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type`)
	wrongApplyType = regexp.MustCompile(`\s\.(\S+): expected `)
)

// locateWrongType finds the value that a decoding error is about, if the message is one.
func locateWrongType(value map[string]any, message string) object.Path {
	if match := wrongApplyType.FindStringSubmatch(message); match != nil {
		path, _ := locate(value, match[1])
		return path
	}
	if match := wrongType.FindStringSubmatch(message); match != nil {
		// Go names embedded structs in the path, and no indexes.
		keys := slices.DeleteFunc(strings.Split(match[2], "."), func(key string) bool { return key < "a" })
		return firstOfType(value, nil, keys, match[1])
	}
	return nil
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
