package testbed

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/kubequirks/kubequirks/release"
)

// Archive packs files, by their paths, as an envtest release does.
func Archive(t testing.TB, files map[string][]byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	archive := tar.NewWriter(zipped)
	for name, content := range files {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		_, _ = archive.Write(content) // to memory
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.Bytes()
}

// EnvtestIndex is a loopback copy of the envtest release index, with one stable release.
type EnvtestIndex struct {
	URL                 string
	Listings, Downloads atomic.Int64
}

// ServeEnvtestIndex publishes the archive's checksum. send, if not nil, may then send something else.
func ServeEnvtestIndex(t testing.TB, v release.Version, archive []byte, send http.HandlerFunc) *EnvtestIndex {
	t.Helper()
	index, mux := &EnvtestIndex{}, http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	index.URL = server.URL + "/envtest-releases.yaml"
	listing := "releases:\n"
	entry := func(tag, platform string, hash any) {
		listing += fmt.Sprintf("  %s:\n    envtest-%[1]s-%s.tar.gz:\n      hash: %x\n      selfLink: %s/archive.tar.gz\n", tag, platform, hash, server.URL)
	}
	platform := runtime.GOOS + "-" + runtime.GOARCH
	entry("v1.99.0-alpha.1", platform, "pre-release")
	entry("v"+v.String(), platform, sha512.Sum512(archive))
	entry("v1.98.0", "plan9-mips", "another platform")
	mux.HandleFunc("/envtest-releases.yaml", func(w http.ResponseWriter, _ *http.Request) {
		index.Listings.Add(1)
		_, _ = w.Write([]byte(listing))
	})
	mux.HandleFunc("/archive.tar.gz", func(w http.ResponseWriter, r *http.Request) {
		if index.Downloads.Add(1); send != nil {
			send(w, r)
		} else {
			_, _ = w.Write(archive)
		}
	})
	return index
}
