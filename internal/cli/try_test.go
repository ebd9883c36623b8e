package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
)

const tryExamples = "../../docs/examples/try/"

func TestTryFindsTheFiveTraps(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	kubequirks(t, "", "try", tryExamples+"new", "--from", tryExamples+"old", "--k8s", testbed.Recent, "--out", out).want(t, 1,
		"claim.yaml:10: refused: spec.volumeName changes", "explain pvc-apply-empty-volumename",
		`class.yaml:7: refused: parameters.format changes from "thin" to "thick"`, "explain storageclass-parameters",
		"pod.yaml:6: refused: spec.activeDeadlineSeconds", "explain pod-deadline",
		`sandbox.yaml:27: spec.lifetime is stored as "7d"`, "explain duration-days",
		"widget.yaml:1: in the files' order it would fail", "explain cr-before-crd",
		"7 objects on 1 server: 2 passed, 5 failed")
	if results, err := reports.Read(out); err != nil || results.Tally().Deviates != 5 {
		t.Errorf("the stored results differ: %v", err)
	}
}

func TestTryPassesTheMendedRelease(t *testing.T) {
	t.Parallel()
	kubequirks(t, "", "try", tryExamples+"mended", "--from", tryExamples+"old", "--k8s", testbed.Recent, "--strict").
		want(t, 0, "7 objects on 1 server: 7 passed")
}

func TestTryFailsAWarningIfStrict(t *testing.T) {
	t.Parallel()
	kubequirks(t, "{apiVersion: v1, kind: Endpoints, metadata: {name: e, namespace: shop}}", "try", "-", "--k8s", testbed.Recent, "--strict").
		want(t, 1, "stdin:1: the server warns", "deprecated", "the namespaces shop")
}

func TestTryRefusesBadUsageBeforeAnyBoot(t *testing.T) {
	kubequirks(t, "", "try").want(t, 2, "name your manifests")
	kubequirks(t, "", "try", "-", "--from", "-").want(t, 2, "only once")
	kubequirks(t, "", "try", "-", "--via", "helm").want(t, 2, "apply, server-side, replace")
	kubequirks(t, "", "try", "-", "--provider", "kind").want(t, 2, "only the provider envtest")
	kubequirks(t, "", "try", "-", "--full-control-plane").want(t, 2, "would race them")
	kubequirks(t, "", "try", "-", "--kubeconfig", os.DevNull).want(t, 2, "--kubeconfig")
	kubequirks(t, "", "try", "-", "-n", "Shop").want(t, 2, "--namespace")
	kubequirks(t, "name: {{ .Values.name }}", "try", "-").want(t, 2, "stdin:1:", "render it first")
	kubequirks(t, "", "try", tryExamples+"new", "--from", filepath.Join(t.TempDir(), "absent")).want(t, 2, "--from:", "no such file")
}
