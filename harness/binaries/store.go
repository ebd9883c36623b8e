package binaries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/internal/scratch"
	"github.com/kubequirks/kubequirks/release"
)

// ErrNotFound says that no enabled source has a program.
var ErrNotFound = errors.New("no enabled source has it")

// Binary is a program that is ready to run.
type Binary struct {
	Path   string
	Source string // where it first came from
}

// A shelf holds binaries on this machine.
type shelf interface {
	name() string
	releases(ctx context.Context) []release.Version
	find(ctx context.Context, v release.Version, program Program) (Binary, bool)
}

// A supplier puts a program, and any that come with it, into a folder. Lacking it, it gives ErrNotFound.
type supplier interface {
	name() string
	supply(ctx context.Context, v release.Version, program Program, dir string) error
}

// Store gets each binary from the first source that has it. It is safe for concurrent use,
// also by several processes on one cache.
type Store struct {
	cache   *cache
	shelves []shelf
	sites   []*site
	builder *builder // nil if not enabled
	log     *progress.Printer
}

var sourceNames = []string{"cache", "setup-envtest", "envtest-index", "official", "conda-forge", "build"}

// Open checks the options. It touches neither the network nor the cache.
func Open(options Options) (*Store, error) {
	dir, err := options.cacheDir()
	if err != nil {
		return nil, fmt.Errorf("%w; set KUBEQUIRKS_CACHE to a folder for the servers", err)
	}
	log := progress.New(options.Log)
	s := &Store{cache: &cache{root: dir, log: log}, log: log}

	var pinned, folders []string
	if options.Folder != "" {
		folders = append(folders, options.Folder)
	}
	for _, source := range options.Sources {
		switch source = strings.TrimSpace(source); {
		case slices.Contains(sourceNames, source):
			pinned = append(pinned, source)
		case strings.Contains(source, "/"):
			folders = append(folders, source)
		default:
			return nil, fmt.Errorf("unknown source %q; choose from %s, or give a folder's path such as ./bin", source, strings.Join(sourceNames, ", "))
		}
	}
	enabled := func(name string) bool { return len(options.Sources) == 0 || slices.Contains(pinned, name) }

	for _, path := range folders {
		folder, err := userFolder(path)
		if err != nil {
			return nil, err
		}
		s.shelves = append(s.shelves, folder)
	}
	s.shelves = append(s.shelves, s.cache)
	if enabled("setup-envtest") {
		s.shelves = append(s.shelves, setupEnvtestStore())
	}
	if options.Offline {
		return s, nil
	}
	web := newDownloader(log)
	for _, catalog := range []catalog{envtestIndex{web, options.envtestIndexURL()}, official{web, options.releaseURL()}, condaForge{web}} {
		if enabled(catalog.name()) {
			s.sites = append(s.sites, &site{catalog: catalog, cache: s.cache, log: log})
		}
	}
	if enabled("build") {
		s.builder = &builder{log: log}
	}
	return s, nil
}

// CacheDir is the cache's folder.
func (s *Store) CacheDir() string { return s.cache.root }

// Get gives a program of release v. Any etcd serves any release.
// Only kube-apiserver and etcd are ever built, and only if nothing else has them.
func (s *Store) Get(ctx context.Context, v release.Version, program Program) (Binary, error) {
	for _, shelf := range s.shelves {
		if binary, ok := shelf.find(ctx, v, program); ok {
			return binary, nil
		}
	}
	var failures []error
	for _, supplier := range s.suppliers() {
		if site, ok := supplier.(*site); ok && !site.offers(ctx, v, program) {
			continue
		}
		binary, err := s.fetch(ctx, supplier, v, program)
		if err == nil || ctx.Err() != nil {
			return binary, err
		}
		if !errors.Is(err, ErrNotFound) {
			s.log.Linef("%s could not supply %s", supplier.name(), label(v, program))
			failures = append(failures, fmt.Errorf("%s: %w", supplier.name(), err))
		}
	}
	if len(failures) == 0 {
		failures = append(failures, ErrNotFound)
	}
	return Binary{}, fmt.Errorf("getting %s: %w", label(v, program), errors.Join(failures...))
}

func (s *Store) suppliers() []supplier {
	var suppliers []supplier
	for _, site := range s.sites {
		suppliers = append(suppliers, site)
	}
	if s.builder != nil {
		suppliers = append(suppliers, s.builder)
	}
	return suppliers
}

func (s *Store) fetch(ctx context.Context, from supplier, v release.Version, program Program) (Binary, error) {
	if _, builds := from.(*builder); builds && program != APIServer && program != Etcd {
		return Binary{}, ErrNotFound
	}
	unlock, err := s.cache.lock(ctx, v, program)
	if err != nil {
		return Binary{}, err
	}
	defer unlock()
	if binary, ok := s.cache.find(ctx, v, program); ok {
		return binary, nil // another run got it while we waited
	}
	staging, err := scratch.New(s.cache.staging())
	if err != nil {
		return Binary{}, err
	}
	defer staging.Remove()
	if err := from.supply(ctx, v, program, staging.Path); err != nil {
		return Binary{}, err
	}
	return s.cache.install(v, program, staging.Path, from.name())
}

func label(v release.Version, program Program) string {
	if program == Etcd {
		return string(program)
	}
	return fmt.Sprintf("%s %s", program, v)
}
