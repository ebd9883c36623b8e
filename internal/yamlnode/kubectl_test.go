package yamlnode_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

func TestValuesAreWhatKubectlReads(t *testing.T) {
	scalars := strings.Fields(`yes No on OFF y n yEs true ~ null 0644 0o17 0x1F 1_000 1e3 1.0 1.20 .5 -0 +1 08 1:30 2001-12-14
		9223372036854775807 '1' "yes" 'null' text 1.0000000001 = 0b11`)
	scalars = append(scalars, "!!str 5", "!!binary aGk=", "*anchor", "{<<: *anchor, p: 2}", "{<<: [*anchor, {q: 3, r: 4}]}")
	random := rand.New(rand.NewPCG(2, 2))
	var generate func(depth int) string
	generate = func(depth int) string {
		switch choice := random.IntN(4); {
		case depth < 3 && choice == 0:
			return fmt.Sprintf("[%s, %s]", generate(depth+1), generate(depth+1))
		case depth < 3 && choice == 1:
			return fmt.Sprintf("{%s: %s, k: %s}", []string{"a", "on", "5", "'n'"}[random.IntN(4)], generate(depth+1), generate(depth+1))
		}
		return scalars[random.IntN(len(scalars))]
	}
	for range 1500 {
		text := "base: &anchor {p: 1, q: no}\nvalue: " + generate(0) + "\n"
		data, err := kubeyaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(text, err)
		}
		want, _ := object.Decode(data)
		documents, err := yamlnode.Documents("f", []byte(text))
		if err != nil {
			t.Fatal(text, err)
		}
		if got, err := yamlnode.Value("f", documents[0]); err != nil || !object.Equal(got, want) {
			t.Fatalf("%s was read as %s (%v), but kubectl reads %s", text, object.JSON(got), err, data)
		}
	}
}
