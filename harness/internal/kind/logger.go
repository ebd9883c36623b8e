package kind

import (
	"fmt"
	"strings"

	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/kubequirks/kubequirks/internal/progress"
)

// logger shows kind's warnings as lines, and the stage that it has reached as a task's status.
type logger struct {
	out  *progress.Printer
	task string
}

func (l logger) Warn(message string)               { l.out.Linef("%s: %s", l.task, message) }
func (l logger) Warnf(format string, args ...any)  { l.Warn(fmt.Sprintf(format, args...)) }
func (l logger) Error(message string)              { l.Warn(message) }
func (l logger) Errorf(format string, args ...any) { l.Warnf(format, args...) }
func (l logger) Infof(format string, args ...any)  { l.Info(fmt.Sprintf(format, args...)) }
func (l logger) Enabled() bool                     { return true }

func (l logger) Info(message string) {
	l.out.Status(l.task, strings.Trim(message, " •.\n"))
}

func (l logger) V(level kindlog.Level) kindlog.InfoLogger {
	if level > 0 {
		return kindlog.NoopInfoLogger{}
	}
	return l
}
