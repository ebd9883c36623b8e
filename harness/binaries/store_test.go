package binaries_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/release"
)

const platform = runtime.GOOS + "-" + runtime.GOARCH

var v130 = release.Version{Minor: 30, Patch: 2}

func open(t *testing.T, options binaries.Options) *binaries.Store {
	t.Helper()
	store, err := binaries.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func wantBinary(t *testing.T, store *binaries.Store, program binaries.Program, source, content string) binaries.Binary {
	t.Helper()
	binary, err := store.Get(t.Context(), v130, program)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(binary.Path); string(got) != content || binary.Source != source {
		t.Fatalf("%s is %q from %s, want %q from %s", program, got, binary.Source, content, source)
	}
	return binary
}

func put(t *testing.T, content string, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func envtestArchive(t *testing.T) []byte {
	return testbed.Archive(t, map[string][]byte{"controller-tools/envtest/kube-apiserver": []byte("server"), "controller-tools/envtest/etcd": []byte("etcd")})
}

func fromIndex(t *testing.T, index *testbed.EnvtestIndex) binaries.Options {
	return binaries.Options{Cache: t.TempDir(), Sources: []string{"envtest-index"}, EnvtestIndexURL: index.URL}
}

func TestEnvtestIndex(t *testing.T) {
	index := testbed.ServeEnvtestIndex(t, v130, envtestArchive(t), nil)
	options := fromIndex(t, index)
	store := open(t, options)
	if got := release.Join(binaries.Versions(store.Available(t.Context()))); got != "1.30.2" {
		t.Errorf("it lists %s; want no pre-release and no other platform", got)
	}
	server := wantBinary(t, store, binaries.APIServer, "envtest-index", "server")
	wantBinary(t, store, binaries.Etcd, "envtest-index", "etcd")
	if _, err := store.Get(t.Context(), v130, binaries.ControllerManager); !errors.Is(err, binaries.ErrNotFound) {
		t.Errorf("a controller-manager: %v", err)
	}
	open(t, options).Available(t.Context())
	if index.Listings.Load() != 1 || index.Downloads.Load() != 1 {
		t.Errorf("%d listings and %d downloads, want one of each", index.Listings.Load(), index.Downloads.Load())
	}

	yesterday := time.Now().Add(-25 * time.Hour)
	if err := os.Chtimes(filepath.Join(options.Cache, "listings", "envtest-index-"+platform+".json"), yesterday, yesterday); err != nil {
		t.Fatal(err)
	}
	put(t, "sorver", server.Path)
	options.Offline = true
	if _, err := open(t, options).Get(t.Context(), v130, binaries.APIServer); err == nil || index.Listings.Load() != 1 {
		t.Errorf("offline, a damaged binary gave %v, after %d listings", err, index.Listings.Load())
	}
	options.Offline = false
	if wantBinary(t, open(t, options), binaries.APIServer, "envtest-index", "server"); index.Listings.Load() != 2 {
		t.Error("a listing of yesterday was not renewed")
	}
}

func TestABadDownloadInstallsNothing(t *testing.T) {
	good := envtestArchive(t)
	escaping := testbed.Archive(t, map[string][]byte{"../../kube-apiserver": []byte("server")})
	for want, index := range map[string]*testbed.EnvtestIndex{
		"was published": testbed.ServeEnvtestIndex(t, v130, good, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(escaping) }),
		"unexpected EOF": testbed.ServeEnvtestIndex(t, v130, good, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(good)))
			_, _ = w.Write(good[:100])
		}),
		"points outside its folder": testbed.ServeEnvtestIndex(t, v130, escaping, nil),
		"holds no kube-apiserver":   testbed.ServeEnvtestIndex(t, v130, testbed.Archive(t, nil), nil),
	} {
		options := fromIndex(t, index)
		if _, err := open(t, options).Get(t.Context(), v130, binaries.APIServer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		_ = filepath.WalkDir(options.Cache, func(path string, entry os.DirEntry, _ error) error {
			if name := entry.Name(); strings.HasPrefix(name, "kube-apiserver") || strings.HasSuffix(name, ".gz") {
				t.Errorf("%s: %s was left", want, path)
			}
			return nil
		})
	}
}

func TestOfficialDownloads(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there are official servers for Linux only")
	}
	bin := "/v1.30.2/bin/linux/" + runtime.GOARCH
	files := map[string]string{
		"/stable.txt": "v1.31.0", "/stable-1.31.txt": "v1.31.0", "/stable-1.30.txt": "v1.30.2\n",
		bin + "/kube-controller-manager": "manager", bin + "/kube-controller-manager.sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("manager"))),
		bin + "/kube-scheduler": "tampered", bin + "/kube-scheduler.sha256": fmt.Sprintf("%x", sha256.Sum256([]byte("scheduler"))),
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, ok := files[r.URL.Path]; ok {
			_, _ = w.Write([]byte(content))
		} else {
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	options := fromIndex(t, testbed.ServeEnvtestIndex(t, v130, envtestArchive(t), nil))
	options.Sources, options.ReleaseURL = []string{"official", "envtest-index"}, site.URL
	store := open(t, options)
	if got := release.Join(binaries.Versions(store.Available(t.Context()))); got != "1.30.0, 1.30.1, 1.30.2, 1.31.0" {
		t.Errorf("it lists %s", got)
	}
	wantBinary(t, store, binaries.APIServer, "envtest-index", "server")
	wantBinary(t, store, binaries.ControllerManager, "official", "manager")
	if _, err := store.Get(t.Context(), v130, binaries.Scheduler); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("a tampered download gave %v", err)
	}
}

func TestASourceThatNeverAnswersCostsOneLine(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	var log strings.Builder
	store := open(t, binaries.Options{Cache: t.TempDir(), Sources: []string{"envtest-index"}, EnvtestIndexURL: silent.URL, Log: &log})
	store.Available(t.Context())
	_, err := store.Get(t.Context(), v130, binaries.APIServer)
	if !errors.Is(err, binaries.ErrNotFound) || strings.Count(log.String(), "skipping source envtest-index") != 1 {
		t.Errorf("got %v, and logged:\n%s", err, &log)
	}
}

// The cache is written by hand here, as format 1 has it: later releases must go on reading that.
func TestLocalSourcesInOrder(t *testing.T) {
	home, own, cache := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_DATA_HOME", home)
	data := map[string]string{"linux": "kubebuilder-envtest", "darwin": "Library/Application Support/io.kubebuilder.envtest"}[runtime.GOOS]
	put(t, "theirs", home, data, "k8s", "1.30.2-"+platform, "kube-apiserver")
	options := binaries.Options{Cache: cache, Offline: true}
	wantBinary(t, open(t, options), binaries.APIServer, "setup-envtest", "theirs")

	for _, slot := range []string{"1.30.2/kube-apiserver", "etcd/etcd"} {
		put(t, "123456789", cache, "servers", platform, slot)
		put(t, `{"source":"conda-forge","crc32c":3808858755}`, cache, "servers", platform, slot+".json")
	}
	wantBinary(t, open(t, options), binaries.APIServer, "conda-forge", "123456789")

	const script = "#!/bin/sh\necho Kubernetes v1.30.2-dirty\n"
	put(t, script, own, "kube-apiserver")
	options.Folder = own
	store := open(t, options)
	wantBinary(t, store, binaries.APIServer, "folder", script)
	wantBinary(t, store, binaries.Etcd, "conda-forge", "123456789")

	if err := store.Remove(t.Context(), v130); err != nil || len(store.Cached(t.Context())) != 0 {
		t.Errorf("after Remove (%v) the cache holds %v", err, store.Cached(t.Context()))
	}
}

func TestAMissingControllerManagerStartsNoBuild(t *testing.T) {
	tools := t.TempDir()
	put(t, "#!/bin/sh\necho called >&2; exit 1\n", tools, "go")
	t.Setenv("PATH", tools)
	store := open(t, binaries.Options{Cache: t.TempDir(), Sources: []string{"build"}})
	if _, err := store.Get(t.Context(), v130, binaries.ControllerManager); !errors.Is(err, binaries.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if _, err := store.Get(t.Context(), v130, binaries.APIServer); err == nil || !strings.Contains(err.Error(), "called") {
		t.Errorf("a failed build gave %v, without the go command's words", err)
	}
}
