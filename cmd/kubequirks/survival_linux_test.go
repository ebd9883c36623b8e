package main

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

func verdicts(results *reports.Results, column int) []scenario.Verdict {
	var all []scenario.Verdict
	for _, row := range results.Scenarios[0].NamedRows() {
		all = append(all, row.Cells[column].Verdict)
	}
	return all
}

var cutShort = []scenario.Verdict{scenario.AsExpected, scenario.Error, scenario.Error}

func TestKill9DuringBootAndReplay(t *testing.T) {
	s := newSandbox(t)
	for _, replaying := range []bool{false, true} {
		run := s.start(s.slowScenario("5m"), "--k8s", testbed.Recent)
		if server := s.apiServer(testbed.Recent); replaying {
			s.awaitReplay(server)
		}
		s.Expect(run.Process.Kill()).To(Succeed())
		_ = run.Wait()
		s.Eventually(s.processes, 5*time.Second).Should(BeEmpty())
		s.Expect(os.ReadDir(s.tmp)).To(HaveLen(1), "only the latest dead run's folder")
	}
	s.finish(s.start("pvc-replace-real-binder", "--k8s", testbed.Recent), 0)
	s.expectNothingLeft()
}

func TestCtrlCWritesWhatWasLearned(t *testing.T) {
	s := newSandbox(t)
	run := s.start(s.slowScenario("5m"), "--k8s", testbed.FirstCEL+","+testbed.Recent, "--parallel", "1")
	s.awaitReplay(s.apiServer(testbed.FirstCEL))
	s.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
	results := s.finish(run, 3)
	s.Expect(verdicts(results, 0)).To(Equal(cutShort))
	s.Expect(verdicts(results, 1)).To(HaveEach(scenario.Error))
	s.expectNothingLeft()
}

func TestALostServerGivesErrorsAndTheOthersFinish(t *testing.T) {
	for _, c := range []struct{ kill, freeze string }{{"kube-apiserver", "etcd"}, {"etcd", "kube-apiserver"}} {
		t.Run("kill "+c.kill+" and freeze "+c.freeze, func(t *testing.T) {
			s := newSandbox(t)
			minors := []string{testbed.BeforeCEL, testbed.FirstCEL, testbed.Recent}
			run := s.start(s.slowScenario("10s"), "--k8s", strings.Join(minors, ","), "--parallel", "3")
			var strikes sync.WaitGroup
			for i, victim := range []string{c.kill, c.freeze} {
				server := s.apiServer(minors[i])
				target := map[string]process{"kube-apiserver": server, "etcd": s.etcdOf(server)}[victim]
				strikes.Go(func() {
					s.awaitReplay(server)
					s.Expect(syscall.Kill(target.pid, []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP}[i])).To(Succeed())
				})
			}
			strikes.Wait()
			results := s.finish(run, 3)
			s.Expect(results.Columns[0].Error).To(ContainSubstring(c.kill + " exited; its log ends:\n"))
			s.Expect(results.Columns[1].Error).To(ContainSubstring("has not been healthy"))
			s.Expect(verdicts(results, 0)).To(Equal(cutShort))
			s.Expect(verdicts(results, 1)).To(Equal(cutShort))
			s.Expect(verdicts(results, 2)).To(HaveEach(scenario.AsExpected))
			s.expectNothingLeft()
		})
	}
}

func TestAKilledDownloadAndThenFourRunsOnOneEmptyCache(t *testing.T) {
	s := newSandbox(t)
	files := map[string][]byte{}
	for _, program := range []binaries.Program{binaries.APIServer, binaries.Etcd} {
		files["controller-tools/envtest/"+string(program)], _ = os.ReadFile(testbed.Binary(t, testbed.Recent, program))
	}
	archive, cache := testbed.Archive(t, files), t.TempDir()
	var stalled atomic.Bool
	index := testbed.ServeEnvtestIndex(t, testbed.Version(t, testbed.Recent), archive, func(w http.ResponseWriter, r *http.Request) {
		if stalled.CompareAndSwap(false, true) {
			_, _ = w.Write(archive[:1<<20])
			<-r.Context().Done()
		}
		_, _ = w.Write(archive)
	})
	s.env = []string{"KUBEQUIRKS_CACHE=" + cache, "KUBEQUIRKS_OFFLINE=0", "KUBEQUIRKS_SOURCES=envtest-index", "KUBEQUIRKS_ENVTEST_INDEX_URL=" + index.URL}
	partial := func() ([]string, error) { return filepath.Glob(filepath.Join(cache, "staging", "*", "*")) }

	doomed := s.start("pod-deadline")
	s.Eventually(partial, patience).ShouldNot(BeEmpty())
	s.Expect(doomed.Process.Kill()).To(Succeed())
	_ = doomed.Wait()

	for _, run := range []*invocation{s.start("pod-deadline"), s.start("pod-deadline"), s.start("pod-deadline"), s.start("pod-deadline")} {
		s.Expect(s.finish(run, 0).Columns[0].Source).To(Equal("envtest-index"))
	}
	s.Expect(index.Downloads.Load()).To(BeEquivalentTo(2), "the killed one, and one for all four")
	s.Expect(partial()).To(BeEmpty())

	servers, _ := filepath.Glob(filepath.Join(cache, "servers", "*", "*", "kube-apiserver"))
	s.Expect(os.Truncate(servers[0], 1<<20)).To(Succeed())
	mended := s.start("pod-deadline")
	s.finish(mended, 0)
	s.Expect(mended.said()).To(ContainSubstring("is damaged"))

	s.expectReadOnlyCacheToServe(cache)
	s.expectNothingLeft()
}

// Root can write anywhere, so as root the run is made as nobody, with a home that does not exist.
func (s *sandbox) expectReadOnlyCacheToServe(cache string) {
	program, _ := exec.LookPath("kubequirks")
	s.Expect(exec.Command("cp", program, cache).Run()).To(Succeed())
	s.Expect(exec.Command("chmod", "-R", "a+rX,a-w", cache).Run()).To(Succeed())
	defer func() { s.Expect(exec.Command("chmod", "-R", "u+w", cache).Run()).To(Succeed()) }()
	run := s.command("pod-deadline")
	run.Path, run.Dir = filepath.Join(cache, "kubequirks"), cache
	if os.Geteuid() == 0 {
		s.Expect(exec.Command("chmod", "a+rwx", filepath.Dir(s.tmp), s.tmp, run.out).Run()).To(Succeed())
		run.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		run.Env = append(run.Env, "HOME="+run.out, "XDG_CACHE_HOME=")
	}
	s.Expect(run.Start()).To(Succeed())
	s.finish(run, 0)
}

func TestAPortTakenBetweenChoiceAndBind(t *testing.T) {
	s := newSandbox(t)
	// This kube-apiserver tells its flags and waits, the first time, before it becomes the real one.
	stage := testbed.WriteFile(t, "kube-apiserver", fmt.Sprintf(`#!/bin/sh
case $1 in --version) ;; *)
	[ -e "$0.go" ] || { printf '%%s\n' "$@" >"$0.tmp"; mv "$0.tmp" "$0.flags"; }
	until [ -e "$0.go" ]; do sleep 0.1; done
esac
exec '%s' "$@"
`, testbed.Binary(t, testbed.Recent, binaries.APIServer)))
	s.Expect(os.Chmod(stage, 0o700)).To(Succeed())
	run := s.start("pod-deadline", "--binaries", filepath.Dir(stage))
	s.Eventually(stage+".flags", patience).Should(BeARegularFile())
	flags, _ := os.ReadFile(stage + ".flags")
	squatter, err := net.Listen("tcp", "127.0.0.1:"+process{args: strings.Fields(string(flags))}.flag("secure-port"))
	s.Expect(err).NotTo(HaveOccurred())
	defer squatter.Close()
	s.Expect(os.WriteFile(stage+".go", nil, 0o600)).To(Succeed())
	s.finish(run, 0)
	s.expectNothingLeft()
}

func TestAFullDiskKeepsTheEarlierResults(t *testing.T) {
	s := newSandbox(t)
	run := s.command(s.slowScenario("5s"), "--k8s", testbed.Recent)
	earlier := filepath.Join(run.out, "results.json")
	s.Expect(os.WriteFile(earlier, []byte("earlier"), 0o600)).To(Succeed())
	s.Expect(run.Start()).To(Succeed())
	s.awaitReplay(s.apiServer(testbed.Recent))
	// From now on no file of the run can grow past 1 KiB.
	s.Expect(unix.Prlimit(run.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1024, Max: 1024}, nil)).To(Succeed())
	s.Expect(run.Wait()).To(MatchError("exit status 3"), run.said())
	s.Expect(run.said()).To(And(ContainSubstring("file too large"), ContainSubstring("3 as expected")))
	s.Expect(os.ReadFile(earlier)).To(BeEquivalentTo("earlier"))
	s.Expect(os.ReadDir(run.out)).To(HaveLen(1))
}

func TestAClosedStdoutStillCleansUpAndWritesTheFiles(t *testing.T) {
	s := newSandbox(t)
	reader, writer, err := os.Pipe()
	s.Expect(err).NotTo(HaveOccurred())
	defer writer.Close()
	s.Expect(reader.Close()).To(Succeed())
	run := s.command("pod-deadline", "--k8s", testbed.Recent)
	run.Stdout = writer
	s.Expect(run.Start()).To(Succeed())
	s.Expect(verdicts(s.finish(run, 3), 0)).To(HaveEach(scenario.AsExpected))
	s.Expect(run.said()).To(ContainSubstring("broken pipe"))
	s.expectNothingLeft()
}

func TestARunIsPrivateAndIgnoresItsEnvironment(t *testing.T) {
	s := newSandbox(t)
	var lured atomic.Int64
	decoy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { lured.Add(1) }))
	defer decoy.Close()
	kubeconfig := testbed.WriteFile(t, "config", fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '%s'}}]}", decoy.URL))
	s.env = []string{
		"USE_EXISTING_CLUSTER=true", "KUBECONFIG=" + kubeconfig, "KUBEBUILDER_ASSETS=/nowhere", "TEST_ASSET_KUBE_APISERVER=/bin/false",
		"ETCD_DATA_DIR=/nowhere", "HTTP_PROXY=" + decoy.URL, "HTTPS_PROXY=" + decoy.URL, "ALL_PROXY=" + decoy.URL, "NO_PROXY=", "KUBEQUIRKS_OFFLINE=1",
	}
	// The oldest servers are the ones with insecure ports.
	run := s.start("pod-deadline", "--k8s", testbed.Oldest, "--full-control-plane", "--keep")
	s.Eventually(run.said, patience).Should(ContainSubstring("press Ctrl-C"))

	s.Expect(s.listeningAddresses()).To(And(HaveLen(3), HaveEach(HavePrefix("0100007F:"))))
	folders, _ := os.ReadDir(s.tmp)
	s.Expect(folders).To(HaveLen(2), "the server's and the kubeconfig's")
	for _, folder := range folders {
		info, _ := folder.Info()
		s.Expect(info.Mode().Perm()).To(Equal(fs.FileMode(0o700)))
	}
	_, rest, _ := strings.Cut(run.said(), "KUBECONFIG=")
	kubectl := exec.Command(testbed.Binary(t, testbed.Recent, binaries.Kubectl), "--kubeconfig", strings.Fields(rest)[0], "--cache-dir", t.TempDir(), "get", "pods", "-A")
	s.Expect(kubectl.Output()).To(ContainSubstring("web"))

	s.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
	s.finish(run, 0)
	s.Expect(lured.Load()).To(BeZero())
	s.expectNothingLeft()
}

// listeningAddresses gives the sandbox's TCP listeners as the kernel writes them, in hexadecimal.
func (s *sandbox) listeningAddresses() []string {
	var sockets, addresses []string
	for _, p := range s.processes() {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			sockets = append(sockets, target)
		}
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			if f := strings.Fields(line); f[3] == "0A" && slices.Contains(sockets, "socket:["+f[9]+"]") {
				addresses = append(addresses, f[1])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}
