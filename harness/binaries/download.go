package binaries

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/internal/progress"
)

const (
	maxListing  = 8 << 20
	maxDownload = 2 << 30
	stallLimit  = 30 * time.Second
)

type downloader struct {
	http *http.Client
	log  *progress.Printer
}

func newDownloader(log *progress.Printer) *downloader {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: listingTimeout}).DialContext
	return &downloader{http: &http.Client{Transport: transport}, log: log}
}

func (d *downloader) open(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := d.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s cannot be reached: %w", request.URL.Host, failed.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", request.URL.Redacted(), ErrNotFound)
	}
	return nil, fmt.Errorf("%s: %s", request.URL.Redacted(), response.Status)
}

// text reads a small document, and gives up quickly.
func (d *downloader) text(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	response, err := d.open(ctx, address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxListing))
	return strings.TrimSpace(string(data)), err
}

// save downloads to a file and checks it against the publisher's digest.
func (d *downloader) save(ctx context.Context, address, file string, sum hash.Hash, digest string) error {
	name := path.Base(address)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("no data for %s", stallLimit)) })
	defer stall.Stop()
	response, err := d.open(ctx, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer d.log.Done(name)
	meter := &meter{report: func(done int64) {
		stall.Reset(stallLimit)
		d.log.Status(name, fmt.Sprintf("%d of %d MiB", done>>20, max(done, response.ContentLength)>>20))
	}}
	if err := writeFile(file, io.TeeReader(response.Body, io.MultiWriter(sum, meter))); err != nil {
		return fmt.Errorf("downloading %s: %w", name, err)
	}
	if got := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(got, digest) {
		return fmt.Errorf("%s has the checksum %.16s…, but %.16s… was published", name, got, digest)
	}
	return nil
}

func writeFile(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	written, err := io.Copy(file, io.LimitReader(content, maxDownload+1))
	if written > maxDownload {
		err = fmt.Errorf("over the limit of %d GiB", maxDownload>>30)
	}
	return errors.Join(err, file.Close())
}

type meter struct {
	done   int64
	report func(done int64)
}

func (m *meter) Write(data []byte) (int, error) {
	m.done += int64(len(data))
	m.report(m.done)
	return len(data), nil
}
