package binaries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/internal/scratch"
	"github.com/kubequirks/kubequirks/release"
)

// cache is laid out as docs/servers.md says. Users keep it between releases, so the layout is a stored format.
type cache struct {
	root    string
	log     *progress.Printer
	swept   sync.Once
	damaged sync.Map // paths already reported
}

// receipt lies beside each binary and is written after it, so a binary without one is not installed.
// Downloads are checked against the publisher's hash; this checksum only has to notice damage, at each start.
type receipt struct {
	Source string `json:"source"`
	CRC32C uint32 `json:"crc32c"`
}

const sharedEtcd = "etcd"

func platform() string { return runtime.GOOS + "-" + runtime.GOARCH }

func (c *cache) name() string { return "cache" }

func (c *cache) staging() string { return filepath.Join(c.root, "staging") }

func (c *cache) listings() string { return filepath.Join(c.root, "listings") }

func (c *cache) slot(name string) string { return filepath.Join(c.root, "servers", platform(), name) }

// home is the slot that a program is fetched into.
func (c *cache) home(v release.Version, program Program) string {
	if program == Etcd {
		return c.slot(sharedEtcd)
	}
	return c.slot(v.String())
}

func (c *cache) releases(context.Context) []release.Version {
	var versions []release.Version
	slots, _ := os.ReadDir(c.slot(""))
	for _, slot := range slots {
		v, err := release.Parse(slot.Name())
		if err == nil && exists(filepath.Join(c.slot(slot.Name()), string(APIServer)+".json")) {
			versions = append(versions, v)
		}
	}
	return release.Sorted(versions)
}

func (c *cache) find(_ context.Context, v release.Version, program Program) (Binary, bool) {
	c.swept.Do(func() { scratch.Sweep(c.staging()) })
	// A release that came with an etcd of its own keeps using it.
	if binary, ok := c.verified(filepath.Join(c.slot(v.String()), string(program))); ok || program != Etcd {
		return binary, ok
	}
	return c.verified(filepath.Join(c.slot(sharedEtcd), string(program)))
}

func (c *cache) verified(path string) (Binary, bool) {
	data, err := os.ReadFile(path + ".json")
	if err != nil {
		return Binary{}, false
	}
	var want receipt
	if sum, err := checksum(path); err != nil || json.Unmarshal(data, &want) != nil || sum != want.CRC32C {
		if _, told := c.damaged.LoadOrStore(path, true); !told {
			c.log.Linef("%s is damaged and will not be used", path)
		}
		return Binary{}, false
	}
	return Binary{Path: path, Source: want.Source}, true
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// lock makes runs that want the same download take turns.
func (c *cache) lock(ctx context.Context, v release.Version, program Program) (unlock func(), err error) {
	lock := flock.New(c.home(v, program) + ".lock")
	if err = os.MkdirAll(c.slot(""), 0o755); err == nil {
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("the cache cannot be written (%w); set KUBEQUIRKS_CACHE to a folder that can", err)
	}
	return func() { _ = lock.Unlock() }, err
}

// install moves every program in staging into the cache, kube-apiserver last as it marks a release present.
func (c *cache) install(v release.Version, wanted Program, staging, source string) (Binary, error) {
	if !exists(filepath.Join(staging, string(wanted))) {
		return Binary{}, fmt.Errorf("the download holds no %s", wanted)
	}
	home := c.home(v, wanted)
	if err := os.MkdirAll(home, 0o755); err != nil {
		return Binary{}, err
	}
	for _, program := range []Program{Etcd, Kubectl, Scheduler, ControllerManager, APIServer} {
		from, to := filepath.Join(staging, string(program)), filepath.Join(home, string(program))
		if !exists(from) || program != wanted && (wanted == Etcd || exists(to+".json")) {
			continue
		}
		sum, err := checksum(from)
		data, _ := json.Marshal(receipt{Source: source, CRC32C: sum})
		if err := errors.Join(err, os.Chmod(from, 0o755)); err != nil {
			return Binary{}, err
		}
		if err := os.Rename(from, to); err != nil {
			return Binary{}, err
		}
		if err := renameio.WriteFile(to+".json", data, 0o644, renameio.WithTempDir(staging)); err != nil {
			return Binary{}, err
		}
	}
	return Binary{Path: filepath.Join(home, string(wanted)), Source: source}, nil
}

func (c *cache) remove(ctx context.Context, v release.Version) error {
	unlock, err := c.lock(ctx, v, APIServer)
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.RemoveAll(c.slot(v.String())); err != nil || len(c.releases(ctx)) > 0 {
		return err
	}
	scratch.Sweep(c.staging())
	return errors.Join(os.RemoveAll(c.slot(sharedEtcd)), os.RemoveAll(c.listings()))
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
