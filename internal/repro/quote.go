package repro

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubequirks/kubequirks/internal/object"
)

const maxLine = 100

// quote makes text one word of bash, in which nothing is run and nothing is hidden from its reader.
func quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) && !strings.Contains(text, "##[") {
		return shellescape.Quote(text)
	}
	var out strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\#`, b) >= 0 {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

var wholeVariable = regexp.MustCompile(`^\$\{\s*([^\s}]+)\s*\}$`)

// scalarJSON writes a saved value that is a whole string as ${json name}, so that it keeps its type.
func scalarJSON(value any) string {
	text, _ := value.(string)
	if match := wholeVariable.FindStringSubmatch(text); match != nil && match[1] != "id" && match[1] != "ns" {
		return "${json " + match[1] + "}"
	}
	return object.JSON(value)
}

// members writes the entries of an object or the items of a list, and gives its brackets. A scalar has none.
func members(value any, colon string, write func(any) string) (parts []string, brackets string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, object.JSON(key)+colon+write(value[key]))
		}
		return parts, "{}"
	case []any:
		for _, item := range value {
			parts = append(parts, write(item))
		}
		return parts, "[]"
	}
	return nil, ""
}

// compactJSON is the form in which the script compares values.
func compactJSON(value any) string {
	parts, brackets := members(value, ":", compactJSON)
	if brackets == "" {
		return scalarJSON(value)
	}
	return brackets[:1] + strings.Join(parts, ",") + brackets[1:]
}

// indentedJSON keeps what is short on one line.
func indentedJSON(value any, indent string) string {
	inner := indent + "  "
	parts, brackets := members(value, ": ", func(member any) string { return indentedJSON(member, inner) })
	if brackets == "" {
		return scalarJSON(value)
	}
	if line := strings.Join(parts, ", "); len(inner+line) < maxLine-20 && !strings.Contains(line, "\n") {
		return brackets[:1] + line + brackets[1:]
	}
	return brackets[:1] + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indent + brackets[1:]
}
