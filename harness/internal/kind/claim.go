package kind

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/kubequirks/kubequirks/release"
)

const namePrefix = "kubequirks-"

// claim is the private folder <engine>/<cluster>. It is made before the cluster, removed after it,
// and locked while the run lives. A name alone could not tell our dead run's cluster from that of a
// living run on another machine that shares the engine.
type claim struct {
	dir  string
	lock *flock.Flock
}

func claimAt(dir string) *claim {
	return &claim{dir: dir, lock: flock.New(dir, flock.SetFlag(os.O_RDONLY))}
}

func newClaim(root string, e engine, v release.Version) (*claim, error) {
	name := fmt.Sprintf("%s1-%d-%s", namePrefix, v.Minor, strings.ToLower(rand.Text()[:10]))
	c := claimAt(filepath.Join(root, string(e), name))
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set KUBEQUIRKS_CACHE to a folder that you can write", err)
	}
	return c, c.lock.Lock()
}

// abandonedClaims takes over the claims of dead runs. The caller must release or drop each.
func abandonedClaims(root string, e engine) []*claim {
	var abandoned []*claim
	entries, _ := os.ReadDir(filepath.Join(root, string(e)))
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), namePrefix) {
			continue
		}
		c := claimAt(filepath.Join(root, string(e), entry.Name()))
		if held, _ := c.lock.TryLock(); held {
			abandoned = append(abandoned, c)
		}
	}
	return abandoned
}

// name is the cluster's.
func (c *claim) name() string { return filepath.Base(c.dir) }

// kubeconfig goes to every Create and Delete; without it, kind edits the user's.
func (c *claim) kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

func (c *claim) release() { _ = c.lock.Unlock() }

func (c *claim) drop() error {
	defer c.release()
	return os.RemoveAll(c.dir)
}
