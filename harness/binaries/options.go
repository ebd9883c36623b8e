// Package binaries gets kube-apiserver, etcd and their companions, and keeps them in a cache.
package binaries

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Program is an executable that a Store can get.
type Program string

// The programs.
const (
	APIServer         Program = "kube-apiserver"
	ControllerManager Program = "kube-controller-manager"
	Scheduler         Program = "kube-scheduler"
	Kubectl           Program = "kubectl"
	Etcd              Program = "etcd"
)

// Options says where binaries come from. The zero value uses every source and the user's cache folder.
type Options struct {
	// Folder holds the user's own binaries, directly or in one subfolder per release. It is tried first.
	Folder string
	// Sources pins the sources: cache, setup-envtest, envtest-index, official, conda-forge, build,
	// or the path of a folder. The cache is always read.
	Sources []string
	// Offline leaves out every source that needs the network.
	Offline bool
	// Cache is the cache's folder.
	Cache string
	// EnvtestIndexURL and ReleaseURL name mirrors of the envtest index and of the official downloads.
	EnvtestIndexURL, ReleaseURL string
	// Log receives progress; nil discards it.
	Log io.Writer
}

// OptionsFromEnv reads KUBEQUIRKS_SOURCES, KUBEQUIRKS_OFFLINE, KUBEQUIRKS_CACHE,
// KUBEQUIRKS_ENVTEST_INDEX_URL and KUBEQUIRKS_RELEASE_URL.
func OptionsFromEnv() Options {
	offline, _ := strconv.ParseBool(os.Getenv("KUBEQUIRKS_OFFLINE"))
	return Options{
		Sources:         strings.FieldsFunc(os.Getenv("KUBEQUIRKS_SOURCES"), func(r rune) bool { return r == ',' }),
		Offline:         offline,
		Cache:           os.Getenv("KUBEQUIRKS_CACHE"),
		EnvtestIndexURL: os.Getenv("KUBEQUIRKS_ENVTEST_INDEX_URL"),
		ReleaseURL:      os.Getenv("KUBEQUIRKS_RELEASE_URL"),
	}
}

func (o Options) cacheDir() (string, error) {
	if o.Cache != "" {
		return filepath.Abs(o.Cache)
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "kubequirks"), err
}

func (o Options) envtestIndexURL() string {
	return cmp.Or(o.EnvtestIndexURL, "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml")
}

func (o Options) releaseURL() string {
	return strings.TrimSuffix(cmp.Or(o.ReleaseURL, "https://dl.k8s.io/release"), "/")
}
