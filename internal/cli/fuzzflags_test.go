package cli_test

import (
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
)

func TestPoisonRows(t *testing.T) {
	kubequirks(t, "", "run", "--tag", "poison", "--k8s", testbed.Oldest+","+testbed.FirstCEL, "--fuzz", "50", "--seed", "7", "--strict").
		want(t, 0, "--fuzz 50 --seed 7", `"2562048h"`, "kept out", "poison-quantity")
}

func TestFuzzFlagsAreChecked(t *testing.T) {
	kubequirks(t, "", "run", "--fuzz", "-1").want(t, 2, "--fuzz takes a number")
	kubequirks(t, "", "run", "--seed", "1").want(t, 2, "say how many with --fuzz")
	kubequirks(t, "", "run", "--fuzz", "1", "--seed", "x").want(t, 2, "no whole number")
}
