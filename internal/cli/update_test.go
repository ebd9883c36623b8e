package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
)

func TestUpdateRecordsRealAnswers(t *testing.T) {
	const steps = `title: A misspelt field
steps:
# The body of this answer is too large to be stored whole.
- name: send it
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {big: '${repeat a 70000}'}, dta: 1}
  query: {fieldValidation: Strict}
  show: [metadata.namespace]
`
	const answers = `  expect:
  - kubernetes: <=1.24
    code: 201
    fields: {metadata.namespace: '${ns}'}
  - {kubernetes: '>=1.25', code: 400, reason: BadRequest}
`
	file := testbed.WriteFile(t, "trap.yaml", steps)
	kubequirks(t, "", "run", file, "--update", "--strict", "--k8s", testbed.BeforeCEL+","+testbed.FirstCEL).want(t, 0, "updated 1 step", "2 as expected")
	kubequirks(t, "", "run", file, "--update", "--k8s", testbed.BeforeCEL).want(t, 0, "trap.yaml: unchanged", "1 as expected")
	if got, err := os.ReadFile(file); string(got) != steps+answers {
		t.Errorf("%v; the file ends with\n%s", err, strings.TrimPrefix(string(got), steps))
	}
}

func TestUpdateRefusesWhatIsBuiltIn(t *testing.T) {
	kubequirks(t, "", "run", "pvc-replace", "--update").want(t, 2, "is built in", "fixtures/storage/pvc-replace.yaml")
	kubequirks(t, "", "run", "--update").want(t, 2, "is built in")
}
