package kind_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/cli"
	"github.com/kubequirks/kubequirks/internal/testbed"
)

// asCommand has the test binary act as kubequirks, for the tests that send it signals.
const asCommand = "KUBEQUIRKS_TEST_AS_COMMAND"

// sharedNode is booted by the first test that needs it. The tests set variables, so they run one by one.
var sharedNode *harness.Cluster

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	m.Run()
	if sharedNode != nil {
		_ = sharedNode.Stop()
	}
}

func node(t *testing.T) *harness.Cluster {
	t.Helper()
	if sharedNode == nil {
		var err error
		sharedNode, err = testbed.Harness(t, harness.Options{FullControlPlane: true}).Start(context.Background(), testbed.Version(t, testbed.Recent), nil)
		must(t, err)
	}
	return sharedNode
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

// kubequirks runs a command line, checks its exit code, and gives all that it printed.
func kubequirks(t *testing.T, code int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(t.Context(), cli.Streams{Out: &stdout, Err: &stderr}, args)
	if got != code {
		t.Fatalf("%q: exit code %d, want %d\n%s%s", args, got, code, &stdout, &stderr)
	}
	return stdout.String() + stderr.String()
}

// spawn starts a command line as a process of its own.
func spawn(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	must(t, cmd.Start())
	return cmd
}

// image names the release that the stand-in's node really is.
func (s *standIn) image() string { return "kindest/node:v" + s.node.Version.String() }

// run is the command line that runs on the stand-in.
func (s *standIn) run(args ...string) []string {
	return append([]string{"run", "--provider", "kind", "--image", s.image()}, args...)
}

func (s *standIn) start(gates map[string]bool) *harness.Cluster {
	s.t.Helper()
	cluster, err := testbed.Harness(s.t, harness.Options{Provider: harness.Kind, Image: s.image()}).Start(s.t.Context(), s.node.Version, gates)
	must(s.t, err)
	return cluster
}
