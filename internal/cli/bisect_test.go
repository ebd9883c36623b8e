package cli_test

import (
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
)

func TestBisectFindsStrictValidation(t *testing.T) {
	var versions []string
	for _, minor := range []string{testbed.Oldest, testbed.BeforeCEL, testbed.FirstCEL, testbed.Recent} {
		versions = append(versions, testbed.Version(t, minor).String())
	}
	kubequirks(t, "", "bisect", "../../docs/examples/reproducing/misspelt-field.yaml", "--k8s", strings.Join(versions, ",")).want(t, 0,
		"answers differently is "+versions[2], versions[1]+" accepted but changed: 201", versions[2]+" refused: 400 BadRequest", `unknown field "dta"`, "4 boots")
}

func TestBisectRefusesWhatItCannotSearch(t *testing.T) {
	kubequirks(t, "", "bisect").want(t, 2, "takes one scenario")
	kubequirks(t, "", "bisect", "pvc-replace", "--k8s", "latest").want(t, 2, "needs two releases")
	kubequirks(t, "", "bisect", "pvc-replace", "--k8s", "1.34..1.25").want(t, 2, "older first")
	kubequirks(t, "", "bisect", "pvc-replace", "--kubeconfig", "x").want(t, 2, "--kubeconfig")
}
