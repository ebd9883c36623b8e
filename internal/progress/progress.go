// Package progress tells a person what long work is doing:
// in a status line on a terminal, and in plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kubequirks/kubequirks/internal/plain"
)

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

// Printer is safe for concurrent use. It ignores write errors: progress is never worth failing for.
type Printer struct {
	out      io.Writer
	terminal bool

	mutex  sync.Mutex
	tasks  map[string]string
	shown  time.Time
	erases bool // a status line is on the screen
}

// New prints to out; nil discards. A Printer is returned as it is, so that all share one status line.
func New(out io.Writer) *Printer {
	if printer, ok := out.(*Printer); ok {
		return printer
	}
	if out == nil {
		out = io.Discard
	}
	return &Printer{out: out, terminal: IsTerminal(out), tasks: map[string]string{}, shown: time.Now()}
}

// IsTerminal reports whether out can move its cursor.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Write prints whole lines above the status line.
func (p *Printer) Write(lines []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	_, _ = io.WriteString(p.out, plain.Lines(string(lines)))
	p.draw()
	return len(lines), nil
}

// Linef prints one lasting line.
func (p *Printer) Linef(format string, args ...any) {
	_, _ = p.Write([]byte(plain.Line(fmt.Sprintf(format, args...)) + "\n"))
}

// Status says how far a task is, until Done.
func (p *Printer) Status(task, state string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, known := p.tasks[task]
	p.tasks[task] = state
	switch waited := time.Since(p.shown); {
	case p.terminal && (!known || waited >= redrawEvery):
		p.draw()
	case waited >= logEvery:
		p.shown = time.Now()
		_, _ = fmt.Fprintln(p.out, plain.Line(p.summary()))
	}
}

// Done takes a task off the status line.
func (p *Printer) Done(task string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.tasks, task)
	p.draw()
}

func (p *Printer) draw() {
	p.erase()
	if p.terminal && len(p.tasks) > 0 {
		_, _ = io.WriteString(p.out, plain.Clip(p.summary(), 79))
		p.shown, p.erases = time.Now(), true
	}
}

func (p *Printer) erase() {
	if p.erases {
		_, _ = io.WriteString(p.out, eraseLine)
		p.erases = false
	}
}

func (p *Printer) summary() string {
	var parts []string
	for _, task := range slices.Sorted(maps.Keys(p.tasks)) {
		parts = append(parts, task+": "+p.tasks[task])
	}
	return strings.Join(parts, "; ")
}
