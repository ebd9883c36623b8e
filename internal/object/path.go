// Package object looks into Kubernetes objects that are held as plain JSON values.
package object

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Path leads to a value. A segment is a key (string) or an index (int).
type Path []any

var (
	bareKey = regexp.MustCompile(`^[^.\[\]"'\s]+$`)
	segment = regexp.MustCompile(`^(?:\.([^.\[\]"'\s]+)|\[([0-9]{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\])`)
)

// ParsePath reads spec.ports[0].port or metadata.labels["a.b/c"].
func ParsePath(text string) (Path, error) {
	rest := text
	if !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		match := segment.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`%q is not a path such as spec.ports[0].port or metadata.labels["a.b/c"]`, text)
		}
		rest = rest[len(match[0]):]
		switch {
		case match[2] != "":
			index, _ := strconv.Atoi(match[2])
			path = append(path, index)
		case match[3] != "":
			key, err := strconv.Unquote(match[3])
			if err != nil {
				return nil, fmt.Errorf("the path %q has a bad escape in %s", text, match[3])
			}
			path = append(path, key)
		default:
			path = append(path, match[1]+match[4])
		}
	}
	return path, nil
}

func (p Path) String() string {
	var text strings.Builder
	for _, segment := range p {
		if key, ok := segment.(string); ok && bareKey.MatchString(key) {
			text.WriteString("." + key)
		} else {
			fmt.Fprintf(&text, "[%#v]", segment)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Child is p with one more segment. It shares no memory with p's other children.
func (p Path) Child(segment any) Path { return append(p[:len(p):len(p)], segment) }

// Lookup finds the value at the path. A null that is there counts as found.
func (p Path) Lookup(value any) (any, bool) {
	for _, segment := range p {
		found := false
		switch segment := segment.(type) {
		case string:
			fields, _ := value.(map[string]any)
			value, found = fields[segment]
		case int:
			if items, _ := value.([]any); segment < len(items) {
				value, found = items[segment], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

// At gives the T under the segments, or T's zero value.
func At[T any](value any, segments ...any) T {
	found, _ := Path(segments).Lookup(value)
	typed, _ := found.(T)
	return typed
}
