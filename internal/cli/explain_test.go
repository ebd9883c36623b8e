package cli_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	kubequirks(t, "", "explain", "configmap-immutable").want(t, 0, "Why ", "Fix ", "new answers from 1.20", "<=1.18 201", "kubequirks run configmap-immutable")
	kubequirks(t, "\ufeffError: updates to\r\nparameters are forbidden.\r\n", "explain", "-").want(t, 0, "kubequirks run storageclass-parameters")
	kubequirks(t, "", "explain", "time:", "unknown", "unit", "d", "in", "duration").want(t, 0, "kubequirks run duration-days")
	kubequirks(t, "", "explain", "connection refused").want(t, 1, "Nothing in the catalogue matches")
	kubequirks(t, "", "explain").want(t, 2, "nothing to explain")
	kubequirks(t, " \n", "explain", "-").want(t, 2, "2>&1")
	kubequirks(t, strings.Repeat("x", 16<<20+1), "explain", "-").want(t, 2, "16 MiB")
}

func TestExplainAsJSON(t *testing.T) {
	var entries []struct{ Name, Fix string }
	out := kubequirks(t, "", "explain", "--format=json", `no matches for kind "Ingress" in version "extensions/v1beta1"`).want(t, 0).stdout
	if err := json.Unmarshal([]byte(out), &entries); err != nil || len(entries) < 2 || entries[0].Name != "ingress-v1beta1-removed" || entries[1].Fix == "" {
		t.Errorf("%v: %s", err, out)
	}
	kubequirks(t, "", "explain", "--format=json", "connection refused").want(t, 1, "[]")
}
