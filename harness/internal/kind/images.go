package kind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/release"
)

// publishedDigests are the node images in the release notes of the kind that go.mod names.
// A tag alone would not do: kind pushes it again for each of its own releases.
var publishedDigests = map[release.Version]string{
	{Minor: 34, Patch: 11}: "44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d",
	{Minor: 35, Patch: 8}:  "07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0",
	{Minor: 36, Patch: 4}:  "099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed",
	{Minor: 37, Patch: 0}:  "a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5",
}

// offeredVersions gives the published releases or, for the user's own image, the one that its tag names.
func offeredVersions(own string) []release.Version {
	if own == "" {
		return slices.SortedFunc(maps.Keys(publishedDigests), release.Version.Compare)
	}
	name, _, _ := strings.Cut(own[strings.LastIndex(own, "/")+1:], "@")
	_, tag, _ := strings.Cut(name, ":")
	if v, err := release.Parse(tag); err == nil {
		return []release.Version{v}
	}
	return nil
}

func chooseVersions(spec release.Spec, own string) ([]release.Version, error) {
	chosen, err := spec.Select(offeredVersions(own))
	switch {
	case own != "" && (err != nil || len(chosen) != 1):
		return nil, fmt.Errorf("the image %s holds one release; name it in full with --k8s, such as 1.30.4", own)
	case err != nil:
		return nil, fmt.Errorf("%w; for another release, name its node image with --image", err)
	}
	for _, v := range chosen {
		if _, err := imageFor(v, own); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

func imageFor(v release.Version, own string) (string, error) {
	digest, published := publishedDigests[v]
	switch {
	case strings.HasPrefix(own, "-"): // the engine would take it for a flag
		return "", fmt.Errorf("%q is not the name of an image", own)
	case own != "":
		return own, nil
	case !published:
		return "", fmt.Errorf("kind publishes node images for %s; for %s, name one with --image", release.Join(offeredVersions("")), v)
	}
	return fmt.Sprintf("kindest/node:v%s@sha256:%s", v, digest), nil
}

// pull fetches the image ahead of kind, whose own pull cannot be interrupted.
// A failure is left to kind, which tries several times and then reports it.
func (p *Provider) pull(ctx context.Context, e engine, image string, log logger) error {
	if _, err := e.run(ctx, "inspect", "--type=image", withRegistry(image)); err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.Offline {
		return fmt.Errorf("%s does not have the image %s, and --offline forbids pulling it", e, image)
	}
	log.Infof("pulling %s", image)
	_, _ = e.run(ctx, "pull", withRegistry(image))
	return context.Cause(ctx)
}

// withRegistry spells out the registry that kind assumes, and Podman does not.
func withRegistry(image string) string {
	if host, _, hasPath := strings.Cut(image, "/"); hasPath && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return image
	}
	return "docker.io/" + image
}
