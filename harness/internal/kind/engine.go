package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/plain"
)

const (
	// engineVariable is kind's own way to name an engine. Its command reads it; its library does not.
	engineVariable = "KIND_EXPERIMENTAL_PROVIDER"
	// A search must end soon, while an engine that was named is worth waiting for.
	searchPatience = 1500 * time.Millisecond
	namedPatience  = 30 * time.Second
)

// engine is the command of a container engine.
type engine string

// engines are in kind's order of preference.
var engines = []engine{"docker", "nerdctl", "finch", "nerdctl.lima", "podman"}

// findEngine gives the first engine that answers. kind's own search settles for a client with no engine behind it.
func findEngine(ctx context.Context) (engine, error) {
	candidates, patience := engines, searchPatience
	if named := engine(os.Getenv(engineVariable)); slices.Contains(engines, named) {
		candidates, patience = []engine{named}, namedPatience
	} else if named != "" {
		return "", fmt.Errorf("%s is %q; choose from %s", engineVariable, named, engines)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		fmt.Errorf("silent for %s (an engine named in %s is given %s)", patience, engineVariable, namedPatience))
	defer cancel()
	answers := make([]chan error, len(candidates))
	for i, candidate := range candidates {
		answers[i] = make(chan error, 1)
		go func() { answers[i] <- candidate.probe(ctx) }()
	}
	problems := ""
	for i, candidate := range candidates {
		if err := <-answers[i]; err == nil {
			return candidate, nil
		} else if !errors.Is(err, exec.ErrNotFound) || len(candidates) == 1 {
			problems += fmt.Sprintf("\n  %s: %v", candidate, err)
		}
	}
	return "", fmt.Errorf("%w from a container engine, and kind needs Docker, Podman or nerdctl:%s\nStart one, or use --provider envtest, which needs none",
		provider.ErrUnreachable, cmp.Or(problems, "\n  none of them is on PATH"))
}

// probe gives nil if the engine answers. Unlike -v, the subcommand version asks the engine itself.
func (e engine) probe(ctx context.Context) error {
	if _, err := e.run(ctx, "version"); err != nil || e != "docker" {
		return err
	}
	// Podman installs a docker command too, which kind cannot drive as Docker.
	identity, err := e.run(ctx, "-v")
	if err == nil && !strings.HasPrefix(identity, "Docker version") {
		return fmt.Errorf("it is %s", plain.Clip(identity, 80))
	}
	return err
}

func (e engine) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.WaitDelay = 100 * time.Millisecond // a helper of the killed command may hold its output open
	out, err := cmd.Output()
	if err != nil && ctx.Err() != nil && !errors.Is(err, exec.ErrNotFound) {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", errors.New(plain.Clip(strings.TrimSpace(string(exit.Stderr)), 300))
	}
	if errors.Is(err, exec.ErrWaitDelay) { // the command itself succeeded
		err = nil
	}
	return strings.TrimSpace(string(out)), err
}

// library is kind, working through this engine.
func (e engine) library(log logger) *cluster.Provider {
	runtime := cluster.ProviderWithNerdctl(string(e))
	switch e {
	case "docker":
		runtime = cluster.ProviderWithDocker()
	case "podman":
		runtime = cluster.ProviderWithPodman()
	}
	return cluster.NewProvider(cluster.ProviderWithLogger(log), runtime)
}
