// Package scratch makes private temporary folders that do not pile up after a kill -9:
// each is locked while its owner lives, and making one removes those that nobody holds.
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const prefix = "kubequirks-scratch-"

// Dir is a folder that only its owner can read.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New makes a folder in parent.
func New(parent string) (*Dir, error) {
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	Sweep(parent)
	for {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		dir, err := claim(path)
		if dir != nil || err != nil {
			return dir, err
		}
		// Another run's sweep came between making the folder and locking it.
	}
}

// claim gives nil if the folder is another's, or gone.
func claim(path string) (*Dir, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	held, err := lock.TryLock()
	if held {
		if _, err = os.Stat(path); err == nil {
			return &Dir{Path: path, lock: lock}, nil
		}
		_ = lock.Unlock()
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return nil, err
}

// Sweep removes the folders in parent whose owners are dead.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if dir, _ := claim(filepath.Join(parent, entry.Name())); dir != nil {
			dir.Remove()
		}
	}
}

// Join names a file in the folder.
func (d *Dir) Join(name ...string) string {
	return filepath.Join(append([]string{d.Path}, name...)...)
}

// Remove deletes the folder. Whatever resists is left to the next sweep.
func (d *Dir) Remove() {
	_ = os.RemoveAll(d.Path)
	_ = d.lock.Unlock()
}
