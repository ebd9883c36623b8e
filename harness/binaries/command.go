package binaries

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// command does not wait for grandchildren, such as compilers, once ctx has ended.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	return cmd
}

// output runs cmd; a failure carries the end of what it complained of.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		lines := strings.Split(strings.TrimSpace(string(failed.Stderr)), "\n")
		err = fmt.Errorf("%s %s: %w\n%s", cmd.Args[0], cmd.Args[1], err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
	}
	return out, err
}
