package harness

import (
	"testing"

	"github.com/kubequirks/kubequirks/harness/binaries"
)

// Each runs test as a parallel subtest on a fresh API server of each version in spec, such as "1.30,1.34".
// It finds the servers as the command does, honouring the KUBEQUIRKS_ variables.
// A server that cannot be had fails the test.
func Each(t *testing.T, spec string, test func(t *testing.T, cluster *Cluster)) {
	t.Helper()
	h, err := New(Options{Binaries: binaries.OptionsFromEnv(), Log: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	versions, err := h.Resolve(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range versions {
		t.Run(v.String(), func(t *testing.T) {
			t.Parallel()
			cluster, err := h.Start(t.Context(), v, nil)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := cluster.Stop(); err != nil {
					t.Error(err)
				}
			})
			test(t, cluster)
		})
	}
}
