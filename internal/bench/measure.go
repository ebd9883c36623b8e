package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// plainEnvtest is what a user of envtest pays for each version before any test runs.
// Its two flags only let it start on a machine without a default route.
func plainEnvtest(apiServer, etcd string) {
	environment := &envtest.Environment{UseExistingCluster: new(false)}
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	server := environment.ControlPlane.GetAPIServer()
	server.Path = apiServer
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	must(environment.Start())
	check(environment.Stop())
}

type measurement struct {
	took   time.Duration
	peakKB int // of the process itself, on Linux; its resource usage would count its servers too
}

// measure runs a command, which must succeed: a failed run says nothing of speed.
func measure(args []string) (m measurement) {
	var output strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	started, done := time.Now(), make(chan error)
	check(cmd.Start())
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if m.took = time.Since(started); err != nil {
				log.Fatalf("%s\n%v: %v", output.String()[max(0, output.Len()-4000):], args, err)
			}
			return m
		case <-time.After(20 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			_, peak, _ := strings.Cut(string(status), "VmHWM:")
			_, _ = fmt.Sscan(peak, &m.peakKB)
		}
	}
}

// sideBySide has the commands take turns, so that all meet the same noise, and gives each one's median.
func sideBySide(rounds int, commands ...[]string) []time.Duration {
	samples := make([][]time.Duration, len(commands))
	for range rounds {
		for i, command := range commands {
			samples[i] = append(samples[i], measure(command).took)
		}
	}
	medians := make([]time.Duration, len(commands))
	for i := range samples {
		slices.Sort(samples[i])
		medians[i] = samples[i][rounds/2]
	}
	return medians
}
