package kind_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestCleanRemovesOnlyTheClustersOfDeadRuns(t *testing.T) {
	s := newStandIn(t, "docker")
	s.addForeign("kind")
	s.addForeign("kubequirks-1-34-elsewhere") // a run on another machine that shares the engine
	living := s.start(nil)
	spared := s.clusters()

	stalled := s.stall("kubeadm init")
	killed := spawn(t, s.run("pod-deadline")...)
	<-stalled
	all := s.clusters()
	victim := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(spared, name) })[0]
	wantClusters := func(want []string) {
		t.Helper()
		if got := s.clusters(); !slices.Equal(got, want) {
			t.Fatalf("the clusters are %q, want %q", got, want)
		}
	}
	wantTexts(t, kubequirks(t, 0, "clean"), "removed 0 kind clusters")
	wantClusters(all)

	must(t, killed.Process.Kill())
	_ = killed.Wait()
	wantTexts(t, kubequirks(t, 0, "clean", "--dry-run"), victim, "would remove 1 kind cluster")
	s.on("docker version", failWith("Cannot connect to the Docker daemon"))
	wantTexts(t, kubequirks(t, 0, "clean"), "docker does not answer, so it may still hold 1 kind cluster")
	wantClusters(all)

	s.on("docker version", nil)
	wantTexts(t, kubequirks(t, 0, "clean"), victim, "removed 1 kind cluster")
	wantClusters(spared)
	must(t, living.Stop())
	wantClusters([]string{"kind", "kubequirks-1-34-elsewhere"})
}

func TestAFailedDeleteIsReportedAndLeftToClean(t *testing.T) {
	s := newStandIn(t, "docker")
	cluster := s.start(nil)
	s.on("docker rm", failWith("device or resource busy"))
	err := cluster.Stop()
	if err == nil {
		t.Fatal("Stop reported no error")
	}
	wantTexts(t, err.Error(), "`kubequirks clean` tries again", "device or resource busy")
	wantTexts(t, kubequirks(t, 3, "clean"), "device or resource busy")
	s.on("docker rm", nil)
	kubequirks(t, 0, "clean")
	s.wantNothingLeft()
}

func TestCleanForgetsAClusterThatStaysAway(t *testing.T) {
	s := newStandIn(t, "docker")
	kubequirks(t, 0, "clean")
	if asked := s.called(" "); len(asked) > 0 {
		t.Errorf("with no dead run, the engine was asked %q", asked)
	}
	claim := filepath.Join(s.claims, "docker", "kubequirks-1-34-never")
	must(t, os.MkdirAll(claim, 0o700))
	kubequirks(t, 0, "clean")
	longAgo := time.Now().Add(-48 * time.Hour)
	must(t, os.Chtimes(claim, longAgo, longAgo)) // fails if the young claim was dropped
	kubequirks(t, 0, "clean")
	s.wantNothingLeft()
}
