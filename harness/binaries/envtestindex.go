package binaries

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"
)

// envtestIndex is controller-tools' list of archives, each with kube-apiserver, etcd and kubectl.
type envtestIndex struct {
	web *downloader
	url string
}

func (envtestIndex) name() string { return "envtest-index" }

func (e envtestIndex) address() string { return e.url }

func (e envtestIndex) list(ctx context.Context) ([]offer, error) {
	text, err := e.web.text(ctx, e.url)
	if err != nil {
		return nil, err
	}
	var index struct {
		Releases map[string]map[string]struct {
			Hash     string `json:"hash"`
			SelfLink string `json:"selfLink"`
		} `json:"releases"`
	}
	if yaml.Unmarshal([]byte(text), &index) != nil || len(index.Releases) == 0 {
		return nil, errors.New("its answer is not an envtest index")
	}
	var offers []offer
	for tag, archives := range index.Releases {
		v, stable := stableRelease(tag)
		if archive, ok := archives["envtest-"+tag+"-"+platform()+".tar.gz"]; ok && stable {
			offers = append(offers, offer{v, []Program{APIServer, Etcd, Kubectl}, archive.SelfLink, archive.Hash})
		}
	}
	return offers, nil
}

func (e envtestIndex) fetch(ctx context.Context, o offer, _ Program, dir string) error {
	archive := filepath.Join(dir, "archive.tar.gz")
	if err := e.web.save(ctx, o.URL, archive, sha512.New(), o.Digest); err != nil {
		return err
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return untar(tar.NewReader(unzipped), o.Programs, dir)
}

// untar takes the programs out by their base names, so no entry chooses where it lands.
func untar(archive *tar.Reader, programs []Program, dir string) error {
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !filepath.IsLocal(entry.Name) {
			return fmt.Errorf("the archive's entry %q points outside its folder", entry.Name)
		}
		if name := path.Base(entry.Name); entry.Typeflag == tar.TypeReg && slices.Contains(programs, Program(name)) {
			if err := writeFile(filepath.Join(dir, name), archive); err != nil {
				return err
			}
		}
	}
}
