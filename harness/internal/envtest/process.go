package envtest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"
)

// wrapper stands between envtest and a binary, since envtest keeps its exec.Cmd to itself.
//
// It answers envtest's --help without loading the binary, and gives the binary an empty environment.
// It also leaves a watchdog that reads from a FIFO, the lifeline, which only we hold open. However we
// end, the kernel closes it, and the watchdog kills the process group. Descriptor 4 keeps the open
// from blocking when we are gone already.
const wrapper = `#!/bin/sh
if [ "$1" = --help ]; then echo %s; exit; fi
exec 4<>%[2]s 3<%[2]s 4>&-
(trap '' TERM; read -r line <&3; kill -9 -$$) >/dev/null 2>&1 &
exec env -i %s "$@" 3<&-
`

const (
	logBytes = 64 << 10
	logLines = 15
)

// process is one wrapped binary. Whoever starts path must give it a process group of its own,
// and output as its stdout and stderr, and then call started.
type process struct {
	name   string
	path   string
	output *os.File

	lifeline *os.File
	exited   chan struct{}
	log      tail
}

// newProcess writes the wrapper. command is the binary, after any NAME=value settings.
func newProcess(dir, name, help string, command ...string) (*process, error) {
	dir, err := os.MkdirTemp(dir, name)
	if err != nil {
		return nil, err
	}
	// The watchdog goes by the script's name in ps, where it must not look like a second server.
	p := &process{name: name, path: filepath.Join(dir, "watchdog"), exited: make(chan struct{})}
	fifo := filepath.Join(dir, "lifeline")
	script := fmt.Sprintf(wrapper, shellescape.Quote(help), shellescape.Quote(fifo), shellescape.QuoteCommand(command))
	// A child forked during the write would hold the script open, and running it would fail as "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(p.path, []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	if err := errors.Join(err, unix.Mkfifo(fifo, 0o600)); err != nil {
		return nil, err
	}
	if p.lifeline, err = os.OpenFile(fifo, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, p.lifeline.Close())
	}
	p.output = writer
	go func() {
		defer close(p.exited)
		defer reader.Close()
		_, _ = io.Copy(&p.log, reader)
	}()
	return p, nil
}

// run starts the wrapper, for the programs that envtest does not know.
func (p *process) run(args ...string) error {
	defer p.started()
	cmd := exec.Command(p.path, args...)
	cmd.Stdout, cmd.Stderr = p.output, p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// started leaves the binary as the only writer of its output, whose end then tells of its exit.
func (p *process) started() { _ = p.output.Close() }

// kill does not wait. A server that we throw away has nothing to save.
func (p *process) kill() { _ = p.lifeline.Close() }

// endsWithin reports whether the binary has exited, or does so within d.
func (p *process) endsWithin(d time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(d):
		return false
	}
}

func (p *process) stop() {
	p.kill()
	p.started()
	p.endsWithin(5 * time.Second)
}

// failure is nil while the binary runs.
func (p *process) failure() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s exited; its log ends:\n%s", p.name, p.log.String())
	default:
		return nil
	}
}

// tail keeps the end of a log.
type tail struct {
	mutex sync.Mutex
	data  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.data = append(t.data, data...)
	t.data = t.data[max(0, len(t.data)-logBytes):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	lines := strings.Split(strings.TrimSpace(string(t.data)), "\n")
	return strings.Join(lines[max(0, len(lines)-logLines):], "\n")
}
