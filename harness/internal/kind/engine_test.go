package kind_test

import (
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/testbed"
)

func TestWithoutAnEngine(t *testing.T) {
	run := []string{"run", "pod-deadline", "--provider", "kind"}
	t.Run("none is installed", func(t *testing.T) {
		newStandIn(t)
		wantTexts(t, kubequirks(t, 3, run...), "none of them is on PATH", "--provider envtest")
		wantTexts(t, kubequirks(t, 0, "servers", "list", "--provider", "kind", "--format", "json"), `"version": "1.37.0"`)
	})
	t.Run("only its client is", func(t *testing.T) {
		s := newStandIn(t, "docker")
		s.on("docker version", failWith("Cannot connect to the Docker daemon"))
		wantTexts(t, kubequirks(t, 3, run...), "docker: Cannot connect to the Docker daemon", "--provider envtest")
	})
	t.Run("it never answers", func(t *testing.T) {
		s := newStandIn(t, "docker", "podman")
		s.stall("docker version")
		s.stall("podman version")
		wantTexts(t, kubequirks(t, 3, run...), "docker: silent for 1.5s", "podman: silent for 1.5s", "--provider envtest")
	})
}

func TestTheSearchPassesOverAClientWithoutAnEngine(t *testing.T) {
	s := newStandIn(t, "docker", "podman")
	s.on("docker version", failWith("Cannot connect to the Docker daemon"))
	must(t, s.start(nil).Stop())
	if runs := s.called(" run "); len(runs) != 1 || !strings.HasPrefix(runs[0], "podman run") {
		t.Errorf("ran %q, want podman", runs)
	}
}

func TestANamedEngineIsTheOnlyOneAsked(t *testing.T) {
	s := newStandIn(t, "docker", "podman")
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "podman")
	_, err := testbed.Harness(t, harness.Options{Provider: harness.Kind}).Resolve(t.Context(), "")
	must(t, err)
	if asked := s.called(" "); len(asked) != 1 || asked[0] != "podman version" {
		t.Errorf("asked %q", asked)
	}
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "dokcer")
	wantTexts(t, kubequirks(t, 2, "run", "--provider", "kind"), `is "dokcer"; choose from`)
}
