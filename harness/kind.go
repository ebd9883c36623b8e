package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/harness/internal/kind"
	"github.com/kubequirks/kubequirks/internal/progress"
)

func newKind(options Options) (*Harness, error) {
	provider, err := kindProvider(options)
	return &Harness{Kind, provider}, err
}

func kindProvider(options Options) (*kind.Provider, error) {
	if options.Binaries.Folder != "" {
		return nil, fmt.Errorf("kind cannot run the binaries in %s; build a node image from them, and name it with --image", options.Binaries.Folder)
	}
	store, err := binaries.Open(binaries.Options{Cache: options.Binaries.Cache, Offline: true})
	if err != nil {
		return nil, err
	}
	return &kind.Provider{
		Image: options.Image, Offline: options.Binaries.Offline,
		// Nodes come back after a reboot, so their record cannot be kept among temporary files.
		Claims: filepath.Join(store.CacheDir(), "kind"),
		LogDir: cmp.Or(options.LogDir, os.TempDir()), Log: progress.New(options.Log),
	}, nil
}

// CleanKind deletes the kind clusters that killed runs with the same cache folder left, and gives their names.
// It never touches the cluster of a living run, or one that something else created. With dryRun it only names them.
func CleanKind(ctx context.Context, options Options, dryRun bool) ([]string, error) {
	provider, err := kindProvider(options)
	if err != nil {
		return nil, err
	}
	return provider.Clean(ctx, dryRun)
}
