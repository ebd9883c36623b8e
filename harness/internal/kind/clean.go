package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/kubequirks/kubequirks/internal/plain"
)

// forgetAfter is how long a claim outlives a cluster that cannot be found: its node may still be
// on its way, or behind another DOCKER_HOST.
const forgetAfter = 24 * time.Hour

// Clean deletes the clusters of runs that died, and gives their names.
// It asks an engine nothing unless such a run used it, and an engine that does not answer is no error.
func (p *Provider) Clean(ctx context.Context, dryRun bool) (names []string, err error) {
	for _, e := range engines {
		if claims := abandonedClaims(p.Claims, e); len(claims) > 0 {
			deleted, engineErr := p.cleanEngine(ctx, e, claims, dryRun)
			names, err = append(names, deleted...), errors.Join(err, engineErr)
		}
	}
	return names, err
}

func (p *Provider) cleanEngine(ctx context.Context, e engine, claims []*claim, dryRun bool) (names []string, failures error) {
	for _, claim := range claims {
		defer claim.release()
	}
	probing, cancel := context.WithTimeout(ctx, namedPatience)
	defer cancel()
	if err := e.probe(probing); err != nil {
		p.Log.Linef("%s does not answer, so it may still hold %s of ours: %v", e, plain.Count(len(claims), "kind cluster"), err)
		return nil, context.Cause(ctx)
	}
	log := logger{p.Log, "kind"}
	kind := e.library(log)
	existing, err := kind.List()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e, readable(err))
	}
	for _, claim := range claims {
		var err error
		switch exists := slices.Contains(existing, claim.name()); {
		case ctx.Err() != nil:
			return names, context.Cause(ctx)
		case exists && dryRun:
			names = append(names, claim.name())
		case exists:
			if err = (&ownCluster{claim: claim, kind: kind, log: log}).stop(false); err == nil {
				names = append(names, claim.name())
			}
		case !dryRun && claim.olderThan(forgetAfter):
			err = claim.drop()
		}
		failures = errors.Join(failures, err)
	}
	return names, failures
}

func (c *claim) olderThan(age time.Duration) bool {
	info, err := os.Stat(c.dir)
	return err == nil && time.Since(info.ModTime()) > age
}
