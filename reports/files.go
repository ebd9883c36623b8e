package reports

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
)

const (
	resultsFile    = "results.json"
	maxResultsSize = 1 << 30
)

// WriteJSON writes the results format.
func WriteJSON(w io.Writer, r *Results) error { return plain.JSON(w, r) }

// WriteDir writes results.json, matrix.html, matrix.md and junit.xml.
// No earlier file is replaced until all four are written whole.
func WriteDir(dir string, r *Results) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var written []*renameio.PendingFile
	for name, render := range map[string]func(io.Writer, *Results) error{
		resultsFile: WriteJSON, "matrix.html": WriteHTML, "matrix.md": WriteMarkdown, "junit.xml": WriteJUnit,
	} {
		file, err := renameio.NewPendingFile(filepath.Join(dir, name), renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
		if err != nil {
			return err
		}
		defer func() { _ = file.Cleanup() }()
		buffer := bufio.NewWriter(file)
		if err = render(buffer, r); err == nil {
			err = buffer.Flush()
		}
		if err != nil {
			return fmt.Errorf("writing %s: %w", filepath.Join(dir, name), err)
		}
		written = append(written, file)
	}
	for _, file := range written {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}

// Read loads a results file, or the one in a folder.
func Read(path string) (*Results, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, resultsFile)
	}
	data, err := yamlnode.ReadFile(path, maxResultsSize)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	var r Results
	err = json.Unmarshal(data, &r)
	switch {
	case r.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this kubequirks reads up to %d; upgrade it", path, r.FormatVersion, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is truncated, or not a results file: %w", path, err)
	case r.FormatVersion < 1:
		return nil, fmt.Errorf("%s is not a results file: it has no formatVersion", path)
	}
	for _, s := range r.Scenarios {
		for _, row := range s.Rows {
			if len(row.Cells) != len(r.Columns) {
				return nil, fmt.Errorf("%s is damaged: a row of %s has %d cells for %d columns", path, s.Name, len(row.Cells), len(r.Columns))
			}
		}
	}
	return &r, nil
}
