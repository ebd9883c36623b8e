package cli

import (
	"errors"
	"fmt"
)

const (
	exitOK        = 0
	exitFinding   = 1
	exitUsage     = 2
	exitCannotRun = 3
)

// exitError carries an exit code. Any other error is bad usage or input.
type exitError struct {
	code int
	err  error // nil if the output has said it all
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d: %v", e.code, e.err) }

// exitWith ends a command with a code and no further message.
func exitWith(code int) error { return exitError{code: code} }

// cannotRun marks an error, if there is one, as not the user's.
func cannotRun(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitCannotRun, err}
}

func exitCodeOf(err error) (int, error) {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code, exit.err
	}
	if err != nil {
		return exitUsage, err
	}
	return exitOK, nil
}
