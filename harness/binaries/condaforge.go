package binaries

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// condaForge has micromamba find and unpack packages. Their programs are static, so no environment is made.
type condaForge struct {
	web *downloader
}

type condaPackage struct {
	Version     string `json:"version"`
	BuildNumber int    `json:"build_number"`
	URL         string `json:"url"`
	SHA256      string `json:"sha256"`
}

func (condaForge) name() string { return "conda-forge" }

func (condaForge) address() string { return "conda-forge" }

func (c condaForge) list(ctx context.Context) ([]offer, error) {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return nil, errors.New("micromamba is not on PATH")
	}
	var offers []offer
	for name, programs := range map[string][]Program{
		"kubernetes-server": {APIServer, ControllerManager, Scheduler},
		"kubernetes-client": {Kubectl},
		"etcd":              {Etcd},
	} {
		packages, err := c.search(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, p := range packages {
			if v, stable := stableRelease(p.Version); stable || name == "etcd" {
				offers = append(offers, offer{v, programs, p.URL, p.SHA256})
			}
		}
	}
	return offers, nil
}

// search gives a package's builds, newest first.
func (condaForge) search(ctx context.Context, name string) ([]condaPackage, error) {
	// The first search downloads the channel's index, so only connecting has a short limit.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	search := command(ctx, "micromamba", "search", "--json", "--override-channels", "--channel", "conda-forge", name)
	search.Env = append(os.Environ(), "MAMBA_REMOTE_CONNECT_TIMEOUT_SECS=3", "MAMBA_REMOTE_MAX_RETRIES=0")
	out, err := search.Output()
	var answer struct {
		Result struct {
			Packages []condaPackage `json:"pkgs"`
		} `json:"result"`
	}
	if err != nil || json.Unmarshal(out, &answer) != nil || name == "etcd" && len(answer.Result.Packages) == 0 {
		return nil, fmt.Errorf("`micromamba search -c conda-forge %s` failed", name)
	}
	packages := slices.DeleteFunc(answer.Result.Packages, func(p condaPackage) bool {
		_, err := version.ParseGeneric(p.Version)
		return err != nil || p.SHA256 == ""
	})
	slices.SortStableFunc(packages, func(a, b condaPackage) int {
		newer, _ := version.MustParseGeneric(b.Version).Compare(a.Version)
		return cmp.Or(newer, b.BuildNumber-a.BuildNumber)
	})
	return packages, nil
}

func (c condaForge) fetch(ctx context.Context, o offer, _ Program, dir string) error {
	archive, unpacked := filepath.Join(dir, path.Base(o.URL)), filepath.Join(dir, "package")
	if err := c.web.save(ctx, o.URL, archive, sha256.New(), o.Digest); err != nil {
		return err
	}
	if _, err := output(command(ctx, "micromamba", "package", "extract", archive, unpacked)); err != nil {
		return err
	}
	for _, program := range o.Programs {
		err := os.Rename(filepath.Join(unpacked, "bin", string(program)), filepath.Join(dir, string(program)))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
