package cli_test

import (
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/cli"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// kubequirks runs a command line in this process.
func kubequirks(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), cli.Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr}, args)
	return outcome{code, stdout.String(), stderr.String()}
}

// want checks the exit code, and that each text is in the output, however that was wrapped.
func (o outcome) want(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	flat := strings.Join(strings.Fields(o.stdout+" "+o.stderr), " ")
	if o.code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(flat, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}
