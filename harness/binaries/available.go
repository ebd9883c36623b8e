package binaries

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kubequirks/kubequirks/release"
)

// Release is a kube-apiserver that can be had without a build.
type Release struct {
	Version release.Version `json:"version"`
	Source  string          `json:"source"` // the first that has it
	Local   bool            `json:"local"`  // it needs no download
}

// Available lists the releases of every enabled source, from old to new.
// A source that cannot be reached is logged and left out.
func (s *Store) Available(ctx context.Context) []Release {
	var listings sync.WaitGroup
	for _, site := range s.sites {
		listings.Go(func() { site.listing(ctx) })
	}
	listings.Wait()
	all := s.local(ctx)
	for _, site := range s.sites {
		for _, v := range site.releases(ctx) {
			all = append(all, Release{Version: v, Source: site.name()})
		}
	}
	slices.SortStableFunc(all, func(a, b Release) int { return a.Version.Compare(b.Version) })
	return slices.CompactFunc(all, func(a, b Release) bool { return a.Version == b.Version })
}

func (s *Store) local(ctx context.Context) []Release {
	var all []Release
	for _, shelf := range s.shelves {
		for _, v := range shelf.releases(ctx) {
			all = append(all, Release{Version: v, Source: shelf.name(), Local: true})
		}
	}
	return all
}

// Versions gives just the versions of releases.
func Versions(releases []Release) []release.Version {
	versions := make([]release.Version, len(releases))
	for i, r := range releases {
		versions[i] = r.Version
	}
	return versions
}

// Resolve turns a spec into releases that Get can be asked for. An unknown one is an error that lists
// those available. The zero spec means the releases in the user's folders, if there are any.
func (s *Store) Resolve(ctx context.Context, spec release.Spec) ([]release.Version, error) {
	local := s.local(ctx)
	exact, isExact := spec.Exact()
	if isExact && !slices.ContainsFunc(exact, func(v release.Version) bool { return !slices.Contains(Versions(local), v) }) {
		return exact, nil
	}
	own := slices.DeleteFunc(local, func(r Release) bool { return r.Source != userFolderName })
	if spec.IsZero() && len(own) > 0 {
		return release.Sorted(Versions(own)), nil
	}
	available := Versions(s.Available(ctx))
	if len(available) == 0 && !isExact {
		return nil, fmt.Errorf("%w: no prebuilt server can be reached; install micromamba, name a folder with --binaries, or have one built with --k8s 1.34.3", ErrNotFound)
	}
	chosen, err := spec.Select(available)
	if err != nil {
		return nil, fmt.Errorf("%w; a release named in full, such as 1.28.15, can be built from source", err)
	}
	for _, v := range chosen {
		if !slices.Contains(available, v) && (s.builder == nil || !s.builder.has(ctx, v)) {
			return nil, fmt.Errorf("no enabled source has Kubernetes %s; these are available: %s", v, release.Join(available))
		}
	}
	return chosen, nil
}

// Cached lists the releases in the cache.
func (s *Store) Cached(ctx context.Context) []release.Version { return s.cache.releases(ctx) }

// Remove deletes a release from the cache. The shared etcd and the listings go with the last one.
func (s *Store) Remove(ctx context.Context, v release.Version) error { return s.cache.remove(ctx, v) }
