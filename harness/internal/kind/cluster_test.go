package kind_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
)

const oneRequest = "title: The server answers\nsteps:\n- name: ask\n  request: {path: /version}\n"

const endless = `title: It waits for what never comes
steps:
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: begun, namespace: default}}
- name: wait
  request: {path: /version}
  until: {code: 404}
  timeout: 5m
`

func TestCreateAndDelete(t *testing.T) {
	for _, engine := range []string{"docker", "podman", "nerdctl"} {
		t.Run(engine, func(t *testing.T) {
			s := newStandIn(t, engine)
			gates := map[string]bool{"InPlacePodVerticalScaling": false, "CBORServingAndStorage": true}
			asked := maps.Clone(gates)
			cluster := s.start(gates)
			if cluster.Provider != harness.Kind || !cluster.Live || cluster.Shared || cluster.Source != s.image() || cluster.GitVersion != s.node.GitVersion {
				t.Errorf("the cluster is %+v", cluster)
			}
			if !maps.Equal(gates, asked) {
				t.Errorf("the caller's gates became %v", gates)
			}
			wantTexts(t, s.file(s.running()[0], "/kind/kubeadm.conf"), "CBORServingAndStorage=true,InPlacePodVerticalScaling=false")
			wantTexts(t, strings.Join(s.called(engine+" run "), ""), "--publish=127.0.0.1:", s.image())
			if pulls := s.called(engine + " pull "); len(pulls) != 1 {
				t.Errorf("pulled %q, want the image once", pulls)
			}
			name := s.clusters()[0]
			if info, err := os.Stat(filepath.Join(s.claims, engine, name)); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the kubeconfig's folder is not private: %v, %v", info, err)
			}

			must(t, cluster.Stop())
			wantTexts(t, strings.Join(s.called(" rm "), ""), engine+" rm -f -v "+name+"-control-plane")
			if exported := s.called("journalctl"); len(exported) > 0 {
				t.Errorf("logs were exported though nothing failed: %q", exported)
			}
			s.wantNothingLeft()
		})
	}
}

func TestTheFiveTraps(t *testing.T) {
	s := newStandIn(t, "docker")
	out := t.TempDir()
	kubequirks(t, 0, s.run("--tag", "classic", "--strict", "--out", out)...)
	wantClassicTrapsOnKind(t, out)
	s.wantNothingLeft()
}

// The one test that needs a real engine. Where none answers, asking for its version is all that it does.
func TestTheFiveTrapsOnARealEngine(t *testing.T) {
	if _, err := testbed.Harness(t, harness.Options{Provider: harness.Kind}).Resolve(t.Context(), "latest"); errors.Is(err, harness.ErrUnreachable) {
		t.Skipf("no real kind cluster can be started: %v", err)
	}
	cache, out := t.TempDir(), t.TempDir()
	t.Setenv("KUBEQUIRKS_CACHE", cache)
	t.Setenv("KUBEQUIRKS_OFFLINE", "") // the node image must be pulled
	kubequirks(t, 0, "run", "--provider", "kind", "--k8s", "latest", "--tag", "classic", "--out", out)
	wantClassicTrapsOnKind(t, out)
	if claims, _ := filepath.Glob(filepath.Join(cache, "kind", "*", "*")); len(claims) > 0 {
		t.Errorf("not deleted: %q", claims)
	}
}

func wantClassicTrapsOnKind(t *testing.T, out string) {
	t.Helper()
	results, err := reports.Read(out)
	must(t, err)
	t.Log(results.Summary())
	if len(results.Columns) != 1 || results.Columns[0].Provider != harness.Kind {
		t.Fatalf("the columns are %+v", results.Columns)
	}
	answered := map[string]bool{}
	for _, s := range results.Scenarios {
		for _, row := range s.NamedRows() {
			answered[s.Name] = answered[s.Name] || row.Cells[0].Answered()
		}
	}
	for _, trap := range []string{"pvc-replace-real-binder", "storageclass-parameters", "duration-days", "cr-before-crd", "pod-deadline"} {
		if !answered[trap] {
			t.Errorf("%s did not run", trap)
		}
	}
}

func wantLog(t *testing.T, out, file string, texts ...string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(out, "logs", "kubequirks-*", file))
	if len(paths) != 1 {
		t.Fatalf("want one %s among the logs, got %q", file, paths)
	}
	log, err := os.ReadFile(paths[0])
	must(t, err)
	wantTexts(t, string(log), texts...)
}

func TestAFailedCreateExportsItsLogsAndIsDeleted(t *testing.T) {
	s := newStandIn(t, "docker")
	s.on("kubeadm init", failWith("the first line\n"+strings.Repeat("waiting\n", 40)+"the kubelet is not running"))
	out := t.TempDir()
	output := kubequirks(t, 3, s.run("pod-deadline", "--out", out)...)
	wantTexts(t, output, "failed to init node with kubeadm", "the kubelet is not running", "the logs of the kind cluster are in "+out)
	wantLog(t, out, "*-control-plane/journal.log", "the node's journal")
	wantLog(t, out, "failed-command.log", "the first line")
	s.wantNothingLeft()
}

func TestAFailedContainerDoesNotTellAProxysPassword(t *testing.T) {
	s := newStandIn(t, "docker")
	t.Setenv("HTTPS_PROXY", "http://user:hunter2@127.0.0.1:0")
	s.on("docker run", failWith("no space left on device"))
	output := kubequirks(t, 3, s.run("pod-deadline", "--out", t.TempDir())...)
	wantTexts(t, output, "`docker run`", "no space left on device")
	if len(s.called("hunter2")) == 0 || strings.Contains(output, "hunter2") {
		t.Errorf("the password must reach the engine, and not the output:\n%s", output)
	}
	s.wantNothingLeft()
}

func TestADeviationExportsTheLogsWithoutOutToo(t *testing.T) {
	s := newStandIn(t, "docker")
	file, out := testbed.WriteFile(t, "wrong.yaml", oneRequest+"  expect: {code: 404}\n"), t.TempDir()
	must(t, os.Mkdir(filepath.Join(out, "logs"), 0o700))
	t.Setenv("TMPDIR", filepath.Join(out, "logs"))
	kubequirks(t, 1, s.run(file)...)
	wantLog(t, out, "*-control-plane/kubelet.log", "the node's journal")
	s.wantNothingLeft()
}

func TestAPublishedImageIsPinnedAndItsReleaseChecked(t *testing.T) {
	s := newStandIn(t, "docker")
	output := kubequirks(t, 3, "run", "pod-deadline", "--provider", "kind", "--k8s", "1.36", "--out", t.TempDir())
	wantTexts(t, output, "asked for Kubernetes 1.36.", "says that it is "+s.node.GitVersion)
	wantTexts(t, strings.Join(s.called("docker run "), ""), " kindest/node:v1.36.", "@sha256:")
	s.wantNothingLeft()
}

func TestOfflinePullsNothing(t *testing.T) {
	s := newStandIn(t, "docker")
	wantTexts(t, kubequirks(t, 3, s.run("pod-deadline", "--offline")...), "--offline forbids pulling it")
	if pulls := s.called(" pull "); len(pulls) > 0 {
		t.Errorf("pulled: %q", pulls)
	}
	s.wantNothingLeft()
}

// The signal goes to kubequirks alone, so the engine's command does not end by itself.
func TestCtrlC(t *testing.T) {
	for stage, call := range map[string]string{"while pulling": "docker pull", "while creating": "kubeadm init"} {
		t.Run(stage, func(t *testing.T) {
			s := newStandIn(t, "docker")
			stalled := s.stall(call)
			run := spawn(t, s.run("pod-deadline")...)
			<-stalled
			s.interrupt(run)
		})
	}
	t.Run("while replaying", func(t *testing.T) {
		s := newStandIn(t, "docker")
		run := spawn(t, s.run(testbed.WriteFile(t, "endless.yaml", endless))...)
		c, err := client.New(s.node.Config)
		must(t, err)
		begun, err := client.Poll(t.Context(), 2*time.Minute, func() (bool, error) {
			response, err := c.Get(t.Context(), "/api/v1/namespaces/default/configmaps/begun")
			return err == nil && response.OK(), err
		})
		if !begun {
			t.Fatalf("the scenario never began: %v", err)
		}
		s.interrupt(run)
	})
}

func (s *standIn) interrupt(run *exec.Cmd) {
	s.t.Helper()
	must(s.t, run.Process.Signal(os.Interrupt))
	if err := run.Wait(); run.ProcessState.ExitCode() != 3 {
		s.t.Errorf("ended with %v, want exit code 3", err)
	}
	s.wantNothingLeft()
}
