package binaries

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubequirks/kubequirks/release"
)

const userFolderName = "folder"

// folder is a shelf that somebody else keeps: binaries in it, in its bin, or in one subfolder per release.
type folder struct {
	label  string
	root   string
	suffix string // of the subfolders that count

	scan sync.Once
	dirs map[release.Version]string
}

func userFolder(path string) (*folder, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := &folder{label: userFolderName, root: root}
	if len(f.holding(APIServer)) == 0 {
		return nil, fmt.Errorf("no kube-apiserver in %s or its subfolders", path)
	}
	return f, nil
}

func setupEnvtestStore() *folder {
	home, _ := os.UserHomeDir()
	data := filepath.Join(home, ".local", "share", "kubebuilder-envtest")
	if runtime.GOOS == "darwin" {
		data = filepath.Join(home, "Library", "Application Support", "io.kubebuilder.envtest")
	} else if xdg := os.Getenv("XDG_DATA_HOME"); xdg != "" {
		data = filepath.Join(xdg, "kubebuilder-envtest")
	}
	return &folder{label: "setup-envtest", root: filepath.Join(data, "k8s"), suffix: "-" + platform()}
}

func (f *folder) name() string { return f.label }

// holding lists the directories that have the program.
func (f *folder) holding(program Program) []string {
	dirs := []string{f.root}
	entries, _ := os.ReadDir(f.root)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), f.suffix) {
			dirs = append(dirs, filepath.Join(f.root, entry.Name()), filepath.Join(f.root, entry.Name(), "bin"))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !exists(filepath.Join(dir, string(program))) })
}

func (f *folder) releases(ctx context.Context) []release.Version {
	f.scan.Do(func() {
		f.dirs = map[release.Version]string{}
		for _, dir := range f.holding(APIServer) {
			if v, err := releaseIn(ctx, dir); err == nil && f.dirs[v] == "" {
				f.dirs[v] = dir
			}
		}
	})
	return release.Sorted(slices.Collect(maps.Keys(f.dirs)))
}

// releaseIn trusts a directory that is named after a release; the started server is checked anyway.
func releaseIn(ctx context.Context, dir string) (release.Version, error) {
	if v, err := release.Parse(filepath.Base(dir)); err == nil {
		return v, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, filepath.Join(dir, string(APIServer)), "--version").Output()
	if err != nil {
		return release.Version{}, err
	}
	return release.Parse(strings.TrimPrefix(string(out), "Kubernetes "))
}

func (f *folder) find(ctx context.Context, v release.Version, program Program) (Binary, bool) {
	f.releases(ctx)
	if path := filepath.Join(f.dirs[v], string(program)); f.dirs[v] != "" && exists(path) {
		return Binary{Path: path, Source: f.label}, true
	}
	if dirs := f.holding(Etcd); program == Etcd && len(dirs) > 0 {
		return Binary{Path: filepath.Join(dirs[len(dirs)-1], string(Etcd)), Source: f.label}, true
	}
	return Binary{}, false
}
