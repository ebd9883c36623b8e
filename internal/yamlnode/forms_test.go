package yamlnode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

func TestFormsThatKubectlReads(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff{\"a\":\n\"\\ud83d\\ude00\\/\"}":           `1 {"a":"😀/"}`,
		"{\"a\":[1.0,null,true,\"no\"]}\n\n{\"<<\":{}}\n": `1 {"a":[1,null,true,"no"]} 3 {"<<":{}}`,
		"{a: 1}\n---\n{\"b\": 2}":                         `1 {"a":1} 3 {"b":2}`,
		"\ufeffa: 1\n---\n\ufeffb: 2\n":                   `1 {"a":1} 3 {"b":2}`,
		"\xff\xfea\x00:\x00 \x001\x00":                    `1 {"a":1}`,
	} {
		documents, err := yamlnode.Documents("f", []byte(text))
		var got []string
		for _, document := range documents {
			value, _ := yamlnode.Value("f", document)
			got = append(got, fmt.Sprint(document.Line, " ", object.JSON(value)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q was read as %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestASlipIsNamedAtItsLine(t *testing.T) {
	for text, want := range map[string][2]string{
		"```yaml\na: 1\n```\n":              {"f:1:", "Markdown fence"},
		"// why\n{\n\"a\": 1\n}":            {"f:1:", "remove the comment"},
		"a:\n\tb: 1\n":                      {"f:2:", "not tabs"},
		"a:\u00a01\nb: 2\n":                 {"f:1:", "no-break space"},
		"{\n// why\n\"a\": 1,\n\"b\": 2\n}": {"f:2:", "remove the comment"},
		"{\"a\": 1}\n]":                     {"f:", "not valid YAML"},
		"{\"a\": [1":                        {"f:", "not valid YAML"},
		strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300): {"f:1:", "levels deep"},
	} {
		_, err := yamlnode.Documents("f", []byte(text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("%.40q gave %s, want %s", text, got, want)
		}
	}
}
