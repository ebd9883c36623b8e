package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

// The limits of one Read.
const (
	MaxBytes   = 64 << 20
	MaxObjects = 20_000
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const stdinName = "stdin"

var extensions = []string{".yaml", ".yml", ".json"}

// Read reads each path: a file, Stdin, or a folder with all that is below it. In a folder, a file that is
// no manifest is skipped with a note. A fault is reported as "file:line: what to do", and so is finding nothing.
func Read(paths []string, stdin io.Reader) (*Set, error) {
	r := &reader{seen: map[string]bool{}}
	for _, path := range paths {
		if err := r.path(path, stdin); err != nil {
			return nil, err
		}
	}
	if len(r.Objects) == 0 {
		names := slices.Clone(paths)
		if i := slices.Index(names, Stdin); i >= 0 {
			names[i] = stdinName
		}
		return nil, errors.New(strings.Join(append([]string{"no manifests in " + strings.Join(names, ", ")}, r.Notes...), "\n"))
	}
	return &r.Set, nil
}

type reader struct {
	Set
	bytes int
	seen  map[string]bool // by absolute path
}

func (r *reader) path(path string, stdin io.Reader) error {
	if path == Stdin {
		data, err := yamlnode.Read(stdinName, stdin, MaxBytes)
		if err != nil {
			return err
		}
		return r.add(stdinName, data, false)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return r.folder(path)
	}
	return r.file(path, false)
}

func (r *reader) folder(root string) error {
	// Unlike filepath.WalkDir, this follows a root that is a link.
	return fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, relative)
		switch hidden := relative != "." && strings.HasPrefix(filepath.Base(relative), "."); {
		case err != nil:
			return fmt.Errorf("in %s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir():
			return nil
		}
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			r.skip(path, "it is a link to a folder; name it to have it read")
		case !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
		case err == nil && !info.Mode().IsRegular():
			r.skip(path, "it is not a regular file")
		default:
			return r.file(path, true)
		}
		return nil
	})
}

func (r *reader) file(path string, inFolder bool) error {
	absolute, err := filepath.Abs(path)
	if err != nil || r.seen[absolute] {
		return err
	}
	r.seen[absolute] = true
	data, err := yamlnode.ReadFile(path, MaxBytes)
	if err != nil {
		return err
	}
	return r.add(path, data, inFolder)
}

func (r *reader) add(file string, data []byte, inFolder bool) error {
	if r.bytes += len(data); r.bytes > MaxBytes {
		return &yamlnode.Error{File: file, Message: fmt.Sprintf("the files so far are over the limit of %d MiB; give fewer at once", MaxBytes>>20)}
	}
	documents, err := documents(file, data)
	switch {
	case err != nil:
		return err
	case len(documents) == 0:
		r.skip(file, "it is empty")
		return nil
	case inFolder && !slices.ContainsFunc(documents, isManifest):
		r.skip(file, whyNoManifest(file, documents[0]))
		return nil
	}
	for _, document := range documents {
		if r.Objects, err = appendObjects(r.Objects, file, document, typeMeta{}); err != nil {
			return err
		}
	}
	if len(r.Objects) > MaxObjects {
		return &yamlnode.Error{File: file, Message: fmt.Sprintf("the files so far are over the limit of %d objects; give fewer at once", MaxObjects)}
	}
	return nil
}

func (r *reader) skip(file, why string) { r.Notes = append(r.Notes, file+": skipped, as "+why) }
