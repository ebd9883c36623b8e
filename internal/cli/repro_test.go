package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
)

// The scripts themselves are run by the tests of internal/repro.
func TestReproWritesBothForms(t *testing.T) {
	script := kubequirks(t, "", "repro", "field-validation").want(t, 0, "CURRENT CLUSTER", "elif since 1.25; then want code 400").stdout
	markdown := kubequirks(t, "", "repro", "field-validation", "--format", "markdown").want(t, 0, "| step | Kubernetes | answer |").stdout
	dir := filepath.Join(t.TempDir(), "new")
	kubequirks(t, "", "repro", "field-validation", "--out", dir).want(t, 0)
	for name, want := range map[string]string{"repro.sh": script, "repro.md": markdown} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s is not what is printed: %v", name, err)
		}
	}
	if pinned := kubequirks(t, "", "repro", "field-validation", "--k8s", "v1.24").want(t, 0).stdout; strings.Contains(pinned, "want code 400") {
		t.Errorf("the script for 1.24 has a later answer:\n%s", pinned)
	}
}

func TestReproRefuses(t *testing.T) {
	exclusive := testbed.WriteFile(t, "a.yaml", "{title: t, exclusive: true, steps: {name: x, request: {path: /}}}")
	kubequirks(t, "", "repro", exclusive).want(t, 3, "could disturb", "run --keep")
	kubequirks(t, "", "repro", "configmap-immutable", "--k8s", "1.19").want(t, 2, "no answer is recorded for 1.19")
	kubequirks(t, "", "repro", "configmap-immutable", "--k8s", "1.20..1.25").want(t, 2, "one version")
}
