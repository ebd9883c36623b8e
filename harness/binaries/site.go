package binaries

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/release"
)

const (
	listingLife    = 24 * time.Hour
	listingTimeout = 4 * time.Second
	// oldestMinor is the first with CRDs at apiextensions.k8s.io/v1 that we have run.
	oldestMinor = 17
)

// A catalog is a place on the network with prebuilt binaries.
type catalog interface {
	name() string
	address() string // tells its listing from a mirror's
	list(ctx context.Context) ([]offer, error)
	fetch(ctx context.Context, o offer, program Program, dir string) error
}

// offer is one download. An offer of etcd alone has no Version.
type offer struct {
	Version  release.Version `json:"version,omitzero"`
	Programs []Program       `json:"programs"`
	URL      string          `json:"url"`
	Digest   string          `json:"digest,omitempty"`
}

// site asks a catalog for its listing at most once a day, and once a run if that fails.
type site struct {
	catalog
	cache *cache
	log   *progress.Printer

	once   sync.Once
	listed []offer
}

type savedListing struct {
	Address string  `json:"address"`
	Offers  []offer `json:"offers"`
}

func (s *site) listing(ctx context.Context) []offer {
	s.once.Do(func() {
		path := filepath.Join(s.cache.listings(), s.name()+"-"+platform()+".json")
		var saved savedListing
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() < listingLife {
			if data, _ := os.ReadFile(path); json.Unmarshal(data, &saved) == nil && saved.Address == s.address() {
				s.listed = saved.Offers
				return
			}
		}
		s.log.Status(s.name(), "listing")
		defer s.log.Done(s.name())
		var err error
		if s.listed, err = s.list(ctx); err != nil {
			s.log.Linef("skipping source %s: %v", s.name(), err)
			return
		}
		// A cache that cannot be written only costs the next run a listing.
		data, _ := json.Marshal(savedListing{s.address(), s.listed})
		_ = os.MkdirAll(s.cache.listings(), 0o755)
		_ = renameio.WriteFile(path, data, 0o644)
	})
	return s.listed
}

func (s *site) releases(ctx context.Context) []release.Version {
	var versions []release.Version
	for _, o := range s.listing(ctx) {
		if slices.Contains(o.Programs, APIServer) && o.Version.Minor >= oldestMinor {
			versions = append(versions, o.Version)
		}
	}
	return versions
}

// choose finds the release's own offer or, for etcd, the newest.
func (s *site) choose(ctx context.Context, v release.Version, program Program) (offer, bool) {
	offers := slices.DeleteFunc(slices.Clone(s.listing(ctx)), func(o offer) bool {
		return !slices.Contains(o.Programs, program) || o.Version != v && program != Etcd
	})
	if len(offers) == 0 {
		return offer{}, false
	}
	return slices.MaxFunc(offers, func(a, b offer) int { return a.Version.Compare(b.Version) }), true
}

func (s *site) offers(ctx context.Context, v release.Version, program Program) bool {
	_, ok := s.choose(ctx, v, program)
	return ok
}

func (s *site) supply(ctx context.Context, v release.Version, program Program, dir string) error {
	o, ok := s.choose(ctx, v, program)
	if !ok {
		return ErrNotFound
	}
	s.log.Linef("downloading %s from %s", label(v, program), s.name())
	return s.fetch(ctx, o, program, dir)
}

// stableRelease reads 1.34.3 or v1.34.3, and no pre-release.
func stableRelease(text string) (release.Version, bool) {
	v, err := release.Parse(text)
	return v, err == nil && (text == v.String() || text == "v"+v.String())
}
