// Package kind runs one-node clusters through kind's library, on Docker, Podman or nerdctl.
package kind

import (
	"context"
	"errors"
	"sync"

	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/release"
)

// Provider implements provider.Provider.
type Provider struct {
	// Image replaces the images that kind publishes.
	Image string
	// Offline forbids pulling an image.
	Offline bool
	// Claims is the folder that records which clusters are ours.
	Claims string
	// LogDir gets a folder for each cluster that failed.
	LogDir string
	Log    *progress.Printer

	mutex sync.Mutex
	found engine
}

// Available implements provider.Provider. It needs no engine.
func (p *Provider) Available(context.Context) ([]release.Version, error) {
	return offeredVersions(p.Image), nil
}

// Resolve implements provider.Provider. Without an engine, the error is provider.ErrUnreachable.
func (p *Provider) Resolve(ctx context.Context, spec release.Spec) ([]release.Version, error) {
	if _, err := p.engine(ctx); err != nil {
		return nil, err
	}
	return chooseVersions(spec, p.Image)
}

// Start implements provider.Provider.
func (p *Provider) Start(ctx context.Context, v release.Version, featureGates map[string]bool) (*provider.Server, error) {
	engine, err := p.engine(ctx)
	if err != nil {
		return nil, err
	}
	image, err := imageFor(v, p.Image)
	if err != nil {
		return nil, err
	}
	log := logger{p.Log, "kind " + v.String()}
	defer p.Log.Done(log.task)
	if err := p.pull(ctx, engine, image, log); err != nil {
		return nil, err
	}
	claim, err := newClaim(p.Claims, engine, v)
	if err != nil {
		return nil, err
	}
	c := &ownCluster{claim: claim, kind: engine.library(log), logDir: p.LogDir, log: log}
	config, err := c.start(ctx, image, featureGates)
	if ctx.Err() != nil {
		return nil, errors.Join(context.Cause(ctx), c.stop(false))
	} else if err != nil {
		return nil, errors.Join(err, c.stop(true))
	}
	return &provider.Server{Config: config, Source: image, Live: true, Stop: c.stop}, nil
}

// engine looks only until it has found one, so that all of a run's clusters share it.
func (p *Provider) engine(ctx context.Context) (_ engine, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.found == "" {
		p.found, err = findEngine(ctx)
	}
	return p.found, err
}
