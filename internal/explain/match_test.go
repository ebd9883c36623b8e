package explain_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

func index(t testing.TB) []*scenario.Scenario {
	t.Helper()
	index, err := fixtures.Index()
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func TestErrorsFindTheirTrapHoweverTheyArePasted(t *testing.T) {
	index, random := index(t), rand.New(rand.NewPCG(1, 2))
	forms := map[string]func(string) string{
		"as it is": func(text string) string { return text },
		"Helm":     func(text string) string { return "Error: UPGRADE FAILED: cannot patch \"x\" with kind X: " + text },
		"a JSON log": func(text string) string {
			line, _ := json.Marshal(map[string]string{"level": "error", "error": "sync: " + strconv.Quote(text)})
			return string(line)
		},
		"Terraform": func(text string) string {
			return "╷\n" + regexp.MustCompile(`(?m)^`).ReplaceAllString(plain.Wrap("", "Error: "+text, 30), "\x1b[31m│\x1b[0m ") + "╵"
		},
		"Argo CD's YAML": func(text string) string {
			return "message: 'one or more objects failed to apply, reason: " + plain.Wrap("  ", text, 40) + "'"
		},
		"a narrow terminal": func(text string) string {
			var lines []string
			for line := range slices.Chunk([]rune(text), 5+random.IntN(30)) {
				lines = append(lines, string(line))
			}
			return strings.Join(lines, "\r\n")
		},
	}
	for text, want := range map[string]string{
		`Failure executing: PUT at: https://k8s.example:6443/api/v1/namespaces/shop/persistentvolumeclaims/db. Message: PersistentVolumeClaim "db" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests for bound claims`: "pvc-replace",

		`The StorageClass "fast" is invalid: parameters: Forbidden: updates to parameters are forbidden.`:              "storageclass-parameters",
		`failed to list *v1.Backup: time: unknown unit "d" in duration "30d"`:                                          "duration-days",
		`Error from server (NotFound): customresourcedefinitions.apiextensions.k8s.io "widgets.example.com" not found`: "cr-before-crd",
		`no matches for kind "Widget" in version "example.com/v1"`:                                                     "cr-before-crd",
		`no matches for kind "Ingress" in version "extensions/v1beta1"`:                                                "ingress-v1beta1-removed",
		`spec.activeDeadlineSeconds: Invalid value: -1: must be greater than 0`:                                        "pod-deadline",
	} {
		for form, paste := range forms {
			if got := explain.Match(index, paste(text)); len(got) == 0 || got[0].Name != want {
				t.Errorf("%s: %q does not find %s first, but %v", form, paste(text), want, names(got))
			}
		}
	}
}

func names(matches []*scenario.Scenario) (names []string) {
	for _, s := range matches {
		names = append(names, s.Name)
	}
	return names
}

func TestUnrelatedErrorsFindNothing(t *testing.T) {
	index := index(t)
	for _, text := range []string{
		"", "*", "field is immutable", "is invalid", "not found", "Forbidden", "Invalid value",
		`The connection to the server localhost:8080 was refused - did you specify the right host or port?`,
		`Error from server (NotFound): pods "web" not found`,
		`error: You must be logged in to the server (Unauthorized)`,
		`Back-off pulling image "nginx:lates": ImagePullBackOff`,
		`0/3 nodes are available: 3 Insufficient cpu.`,
		`x509: certificate signed by unknown authority`,
		`Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress`,
		`panic: runtime error: invalid memory address or nil pointer dereference`,
		`The Deployment "web" is invalid: spec.replicas: Invalid value: -1: must be greater than or equal to 0`,
	} {
		if got := explain.Match(index, text); got != nil {
			t.Errorf("%q finds %v", text, names(got))
		}
	}
}

func TestAStarIsOneNameOrValue(t *testing.T) {
	index := []*scenario.Scenario{{Symptoms: []string{"a.b: Invalid value: *: field is immutable", "widget * not found"}}}
	for text, want := range map[string]bool{
		"a.b: Invalid value: core.Spec{" + strings.Repeat("X:nil, ", 900) + "}: field is immutable":  true,
		"[a.b: Invalid value: 1: too small, c: Invalid value: 2: field is immutable]":                false,
		"[a.b: Invalid value: 1: too small, a.b: Invalid value: 1: field is immutable]":              true,
		"widget w made\n" + strings.Repeat("all is well\n", 40) + "pod p not found":                  false,
		`widget "w" made {"n": 1}` + strings.Repeat("\nall is {well}", 40) + `pod "p" not found`:     false,
		"widget w made\n" + strings.Repeat("all is well\n", 40) + "and then: widget other not found": true,
	} {
		if got := explain.Match(index, text) != nil; got != want {
			t.Errorf("%.80q: matched is %t", text, got)
		}
	}
}

// BenchmarkLookUp is all that explain does for one error, next to loading the whole catalogue.
func BenchmarkLookUp(b *testing.B) {
	b.Run("explain", func(b *testing.B) {
		for b.Loop() {
			if _, err := fixtures.Load(explain.Match(index(b), "updates to parameters are forbidden")[0]); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("load all", func(b *testing.B) {
		for b.Loop() {
			if _, err := fixtures.All(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
