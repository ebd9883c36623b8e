// Package testbed gives the project's own tests real servers, found as the command finds them.
// A server that cannot be had fails the test; it never skips it.
package testbed

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/release"
)

// The minors that tests use. The Makefile's TEST_K8S pulls them, so that tests need no network.
const (
	Oldest    = "1.20" // causes inside a list name no index
	BeforeCEL = "1.24"
	FirstCEL  = "1.25"
	Recent    = "1.34"
)

// Harness is harness.New, with the binaries from the environment unless options name a cache or a kubeconfig.
func Harness(t testing.TB, options harness.Options) *harness.Harness {
	t.Helper()
	if options.Binaries.Cache == "" {
		options.Binaries = binaries.OptionsFromEnv()
	}
	h, err := harness.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// Version is the newest patch of a minor that can be had.
func Version(t testing.TB, minor string) release.Version {
	t.Helper()
	versions, err := Harness(t, harness.Options{}).Resolve(context.Background(), minor)
	if err != nil {
		t.Fatal(err)
	}
	return versions[0]
}

// Start boots a server that is stopped when the test ends.
func Start(t testing.TB, minor string, options harness.Options) *harness.Cluster {
	t.Helper()
	cluster, err := Harness(t, options).Start(t.Context(), Version(t, minor), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Stop() })
	return cluster
}

// Binary is the path of a real program, such as kubectl.
func Binary(t testing.TB, minor string, program binaries.Program) string {
	t.Helper()
	store, err := binaries.Open(binaries.OptionsFromEnv())
	if err != nil {
		t.Fatal(err)
	}
	binary, err := store.Get(t.Context(), Version(t, minor), program)
	if err != nil {
		t.Fatal(err)
	}
	return binary.Path
}

// Kubeconfig writes the cluster's kubeconfig and gives its path.
func Kubeconfig(t testing.TB, cluster *harness.Cluster) string {
	t.Helper()
	data, err := cluster.Kubeconfig()
	if err != nil {
		t.Fatal(err)
	}
	return WriteFile(t, "kubeconfig", string(data))
}

// WriteFile writes a file in a folder of its own and gives its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
