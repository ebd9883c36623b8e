package binaries

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubequirks/kubequirks/release"
)

// official is the Kubernetes project's download site. It has servers for Linux only, and no etcd.
type official struct {
	web *downloader
	url string
}

func (official) name() string { return "official" }

func (o official) address() string { return o.url }

// list reads each minor's marker of its newest patch, as the site has no index.
func (o official) list(ctx context.Context) ([]offer, error) {
	if runtime.GOOS != "linux" {
		return nil, nil
	}
	newest, err := o.marker(ctx, "stable")
	if err != nil {
		return nil, err
	}
	minors := make([][]offer, newest.Minor+1)
	var markers errgroup.Group
	markers.SetLimit(32)
	for minor := oldestMinor; minor <= newest.Minor; minor++ {
		markers.Go(func() error {
			last, err := o.marker(ctx, fmt.Sprintf("stable-1.%d", minor))
			if errors.Is(err, ErrNotFound) {
				return nil
			}
			for patch := 0; err == nil && patch <= last.Patch; patch++ {
				v := release.Version{Minor: minor, Patch: patch}
				minors[minor] = append(minors[minor], offer{
					Version:  v,
					Programs: []Program{APIServer, ControllerManager, Scheduler, Kubectl},
					URL:      fmt.Sprintf("%s/v%s/bin/linux/%s/", o.url, v, runtime.GOARCH),
				})
			}
			return err
		})
	}
	if err := markers.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(minors...), nil
}

func (o official) marker(ctx context.Context, name string) (release.Version, error) {
	text, err := o.web.text(ctx, o.url+"/"+name+".txt")
	if err != nil {
		return release.Version{}, err
	}
	v, ok := stableRelease(text)
	if !ok {
		return v, fmt.Errorf("%s.txt names no release", name)
	}
	return v, nil
}

func (o official) fetch(ctx context.Context, from offer, program Program, dir string) error {
	address := from.URL + string(program)
	published, err := o.web.text(ctx, address+".sha256")
	if err != nil {
		return err
	}
	digest, _, _ := strings.Cut(published, " ")
	return o.web.save(ctx, address, filepath.Join(dir, string(program)), sha256.New(), digest)
}
