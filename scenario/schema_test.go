package scenario_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
	"github.com/kubequirks/kubequirks/scenario"
)

const schemaFile = "../docs/scenario.schema.json"

// schemaValidator gives the schema's verdict on a file.
func schemaValidator(t *testing.T) func(source []byte) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	return func(source []byte) error {
		documents, err := yamlnode.Documents("", source)
		if err != nil {
			t.Fatalf("%v:\n%s", err, source)
		}
		value, err := yamlnode.Value("", documents[0])
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

// schemaKeys gives the keys of each of the schema's mappings; the file's own are under "".
func schemaKeys(t *testing.T) map[string][]string {
	t.Helper()
	data, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	root, _ := object.Decode(data)
	keysOf := func(path ...any) []string {
		return slices.Sorted(maps.Keys(object.At[map[string]any](root, append(path, "properties")...)))
	}
	keys := map[string][]string{"": keysOf()}
	for _, name := range []string{"step", "request", "expectation", "until", "cause"} {
		keys[name] = keysOf("definitions", name)
	}
	return keys
}

func TestSchemaAcceptsTheCatalogue(t *testing.T) {
	all, err := fixtures.All()
	if err != nil {
		t.Fatal(err)
	}
	validate := schemaValidator(t)
	for _, s := range all {
		if err := validate(s.Source); err != nil {
			t.Errorf("%s: %v", s.File, err)
		}
	}
}

// The loader's keys are read from its source: those of its keys literals, and its verbs.
func TestSchemaAndManualHaveEveryKeyOfTheLoader(t *testing.T) {
	var known []string
	collect := func(expression ast.Expr) {
		if literal, ok := expression.(*ast.BasicLit); ok {
			key, _ := strconv.Unquote(literal.Value)
			known = append(known, key)
		}
	}
	named := func(expression ast.Expr, name string) bool {
		ident, ok := expression.(*ast.Ident)
		return ok && ident.Name == name
	}
	files, _ := filepath.Glob("*.go")
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && named(spec.Type, "Verb") && len(spec.Values) > 0 {
				collect(spec.Values[0])
			}
			if literal, ok := node.(*ast.CompositeLit); ok && named(literal.Type, "keys") {
				for _, element := range literal.Elts {
					collect(element.(*ast.KeyValueExpr).Key)
				}
			}
		}
	}
	slices.Sort(known)
	inSchema := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(schemaKeys(t)))...))))
	if known = slices.Compact(known); !slices.Equal(known, inSchema) {
		t.Errorf("the loader has\n%v\nand the schema has\n%v", known, inSchema)
	}
	manual, err := os.ReadFile("../docs/scenarios.md")
	for _, key := range append(known, decode.Names()...) {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("docs/scenarios.md does not describe %s (read error: %v)", key, err)
		}
	}
}

// Every key is tried in every mapping, and where it belongs with values of every shape.
func TestSchemaAndLoaderAgree(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"
	values := []string{
		"null", "true", "-1", "404", "word", "two words", "4xx", "30s", "1.25", "'>=1.25.3'", "1.21 - 1.24", "'>1.25'", "client", "strategic", "PUT", "/api",
		"[a, b]", "[[a]]", "{}", "{a: b}", "{a: true}", "{ns: a}", "{code: 200}", "[{code: 2xx}]", "{field: a}", "{path: /}", "{apiVersion: v1, kind: Pod}", pod,
	}
	for _, name := range decode.Names() {
		values = append(values, "{a: "+name+"}")
	}
	// file puts the key in its mapping, beside what the loader's rules between keys ask for.
	file := func(mapping, key, value string) string {
		with := func(entries map[string]string) string {
			entries[key] = value
			var texts []string
			for name, text := range entries {
				texts = append(texts, name+": "+text)
			}
			return "{" + strings.Join(texts, ", ") + "}"
		}
		const decoding = "name: x, decode: {a: string}, get: " + pod
		var step string
		switch verb := strings.Contains(" create replace apply patch delete get list request pause ", " "+key+" "); {
		case mapping == "":
			return with(map[string]string{"title": "t", "steps": "{" + decoding + "}"})
		case mapping == "step" && verb:
			step = with(map[string]string{})
		case mapping == "step" && key == "applyMode":
			step = with(map[string]string{"apply": pod})
		case mapping == "step":
			step = with(map[string]string{"name": "y", "patch": pod, "until": "{code: 200}"})
		case mapping == "request":
			step = "{request: " + with(map[string]string{"path": "/"}) + "}"
		case mapping == "cause":
			step = "{get: " + pod + ", expect: {causes: " + with(map[string]string{}) + "}}"
		default:
			step = "{decode: {a: string}, get: " + pod + ", " + strings.TrimSuffix(mapping, "ation") + ": " + with(map[string]string{"code": "200"}) + "}"
		}
		return "{title: t, steps: [{" + decoding + "}, " + step + "]}"
	}
	validate, keys := schemaValidator(t), schemaKeys(t)
	everyKey := slices.Concat(slices.Collect(maps.Values(keys))...)
	for mapping, own := range keys {
		for _, key := range everyKey {
			accepted, tried := 0, values
			if !slices.Contains(own, key) {
				tried = values[:1]
			}
			for _, value := range append(tried[:len(tried):len(tried)], "{name: x, pause: null, request: {path: /}}") {
				source := []byte(file(mapping, key, value))
				_, loaderErr := scenario.Parse("t.yaml", source)
				if schemaErr := validate(source); (loaderErr == nil) != (schemaErr == nil) {
					t.Errorf("%s: %s in %q: the loader says %v, and the schema's verdict is valid=%t", key, value, mapping, loaderErr, schemaErr == nil)
				} else if loaderErr == nil && value != "null" {
					accepted++
				}
			}
			if accepted == 0 && slices.Contains(own, key) {
				t.Errorf("no value was accepted for %s in %q", key, mapping)
			}
		}
	}
}
