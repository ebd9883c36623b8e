package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
)

// patience only keeps a broken test from hanging.
const patience = 3 * time.Minute

// sandbox is a temporary folder of its own, by which the processes of its runs are known.
type sandbox struct {
	*WithT
	t   *testing.T
	tmp string
	env []string
}

func newSandbox(t *testing.T, env ...string) *sandbox {
	t.Parallel()
	return &sandbox{WithT: NewWithT(t), t: t, tmp: t.TempDir(), env: env}
}

// invocation is a running kubequirks.
type invocation struct {
	*exec.Cmd
	out    string
	mutex  sync.Mutex
	output bytes.Buffer
}

func (i *invocation) Write(data []byte) (int, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.output.Write(data)
}

func (i *invocation) said() string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return i.output.String()
}

// command prepares `kubequirks run`, with a folder for its results.
func (s *sandbox) command(args ...string) *invocation {
	i := &invocation{out: s.t.TempDir()}
	i.Cmd = exec.CommandContext(s.t.Context(), "kubequirks", append([]string{"run", "--out", i.out}, args...)...)
	i.Env = append(append(os.Environ(), "TMPDIR="+s.tmp), s.env...)
	i.Stdout, i.Stderr = i, i
	return i
}

func (s *sandbox) start(args ...string) *invocation {
	i := s.command(args...)
	s.Expect(i.Start()).To(Succeed())
	return i
}

func (s *sandbox) finish(i *invocation, code int) *reports.Results {
	s.t.Helper()
	_ = i.Wait()
	s.Expect(i.ProcessState.ExitCode()).To(Equal(code), i.said())
	results, err := reports.Read(i.out)
	s.Expect(err).NotTo(HaveOccurred(), i.said())
	return results
}

func (s *sandbox) expectNothingLeft() {
	s.t.Helper()
	s.Eventually(s.processes, 5*time.Second).Should(BeEmpty())
	s.Expect(os.ReadDir(s.tmp)).To(BeEmpty())
}

type process struct {
	pid  int
	args []string
}

func (p process) flag(name string) string {
	for _, arg := range p.args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}

// processes lists the servers and wrappers that the sandbox's runs have started.
func (s *sandbox) processes() []process {
	var found []process
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte(s.tmp+"/kubequirks-")) {
			pid, _ := strconv.Atoi(strings.Split(file, "/")[2])
			found = append(found, process{pid, strings.Split(string(line), "\x00")})
		}
	}
	return found
}

// await finds the first process whose program and flags pass the test.
func (s *sandbox) await(matches func(process) bool) (found process) {
	s.t.Helper()
	s.Eventually(func() bool {
		for _, found = range s.processes() {
			if found.args[0] != "/bin/sh" && matches(found) {
				return true
			}
		}
		return false
	}, patience, 50*time.Millisecond).Should(BeTrue())
	return found
}

func (s *sandbox) apiServer(minor string) process {
	return s.await(func(p process) bool {
		return strings.Contains(p.args[0], "/"+minor+".") && p.flag("etcd-servers") != ""
	})
}

func (s *sandbox) etcdOf(apiServer process) process {
	return s.await(func(p process) bool { return p.flag("listen-client-urls") == apiServer.flag("etcd-servers") })
}

// slowScenario stores a ServiceAccount, which awaitReplay looks for, and then gives the test time to act.
// Its last step is one that a sick server could pass by accident.
func (s *sandbox) slowScenario(pause string) string {
	return testbed.WriteFile(s.t, "slow.yaml", fmt.Sprintf(`title: slow
steps:
- {name: before, request: {path: /version}}
- create: &account {apiVersion: v1, kind: ServiceAccount, metadata: {name: marker}}
- pause: %s
- {name: after, delete: *account}
- name: an expected 500
  apply: {<<: *account, metadata: {name: other}, unknown: field}
  expect: {code: 500}
`, pause))
}

// awaitReplay asks the server's etcd, since the test has no credentials.
func (s *sandbox) awaitReplay(apiServer process) {
	s.t.Helper()
	const accounts = `{"key":"L3JlZ2lzdHJ5L3NlcnZpY2VhY2NvdW50cy8=","range_end":"L3JlZ2lzdHJ5L3NlcnZpY2VhY2NvdW50czA=","count_only":true}`
	s.Eventually(func() (*http.Response, error) {
		return http.Post(apiServer.flag("etcd-servers")+"/v3/kv/range", "application/json", strings.NewReader(accounts))
	}, patience, 100*time.Millisecond).Should(HaveHTTPBody(ContainSubstring(`"count"`)))
}
