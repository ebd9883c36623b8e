package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Shard is the results of a run on some of a matrix's servers.
type Shard struct {
	Name    string // for messages
	Results *Results
}

// ReadShards loads results files, and reports every bad one at once. A folder stands for each
// results.json in it or below it, which is how a CI system lays out downloaded artifacts.
// Those in the folder skip are left out, unless it is itself among the paths; skip may be empty.
func ReadShards(paths []string, skip string) ([]Shard, error) {
	var shards []Shard
	var failures error
	for _, path := range paths {
		files, err := resultsFiles(path, skip)
		failures = errors.Join(failures, err)
		for _, file := range files {
			results, err := Read(file)
			shards, failures = append(shards, Shard{file, results}), errors.Join(failures, err)
		}
	}
	if failures != nil {
		return nil, failures
	}
	return shards, nil
}

func resultsFiles(root, skip string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil
	}
	skipped, _ := os.Stat(skip)
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && path != "." && os.SameFile(info, skipped) {
			return fs.SkipDir
		}
		if entry.Name() == resultsFile {
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no %s, so a shard is missing", root, resultsFile)
	}
	return files, err
}
