// Package client asks an API server one thing and returns exactly what it said.
//
// It uses plain net/http, because client-go's rest.Request repeats writes and
// invents a Status for a plain-text 404.
package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

const (
	// UserAgent is also the field manager of our writes.
	UserAgent = "kubequirks"

	// MaxResponse is the size of the largest answer that is read.
	MaxResponse = 64 << 20

	requestTimeout = 90 * time.Second // the server's own is 60 s
	maxAttempts    = 8
	maxRetryAfter  = 30 * time.Second
)

// Client is safe for concurrent use.
type Client struct {
	http      *http.Client
	base      *url.URL
	discovery sync.Map // apiVersion to []metav1.APIResource
}

// New connects as config says. It does not limit its own rate.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = UserAgent
	config.DisableCompression = true
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	// A redirect is an answer, and following it would carry credentials elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: stay, Timeout: requestTimeout}, base: base}, nil
}

// Request is one HTTP request to the client's server.
type Request struct {
	Method      string
	Path        string // with its query
	ContentType string
	Body        []byte
}

// ParsePath accepts only a path, with an optional query, that stays on the server.
func ParsePath(path string) (*url.URL, error) {
	parsed, err := url.Parse(path)
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || parsed.Fragment != "" ||
		strings.Contains(parsed.Path+"/", "/../") {
		return nil, fmt.Errorf("%q is not a path on this server; write one such as /api/v1/namespaces", path)
	}
	return parsed, nil
}

// WithQuery adds query parameters to a path.
func WithQuery(path string, query map[string]string) string {
	if len(query) == 0 {
		return path
	}
	values := url.Values{}
	for key, value := range query {
		values.Set(key, value)
	}
	if strings.Contains(path, "?") {
		return path + "&" + values.Encode()
	}
	return path + "?" + values.Encode()
}

// Do sends the request. Any HTTP answer is a Response; an error means that there was none.
// Only throttling is retried: a 429 that asks for it with Retry-After.
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := c.once(ctx, request)
		if err != nil || !response.throttled() {
			return response, err
		}
		if attempt == maxAttempts {
			return nil, fmt.Errorf("still throttled after %d attempts: %w", attempt, response.Err())
		}
		if err := Sleep(ctx, min(response.retryAfter, maxRetryAfter)); err != nil {
			return nil, err
		}
	}
}

// Get reads a path.
func (c *Client) Get(ctx context.Context, path string) (*Response, error) {
	return c.Do(ctx, Request{Method: http.MethodGet, Path: path})
}

func (c *Client) once(ctx context.Context, request Request) (*Response, error) {
	path, err := ParsePath(request.Path)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(c.base.String(), "/") + path.EscapedPath()
	if path.RawQuery != "" {
		address += "?" + strings.ReplaceAll(path.RawQuery, " ", "%20")
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, address, bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", "application/json, */*")
	if request.ContentType != "" {
		outgoing.Header.Set("Content-Type", request.ContentType)
	}
	incoming, err := c.http.Do(outgoing)
	if err != nil {
		return nil, err
	}
	defer incoming.Body.Close()
	body, err := io.ReadAll(io.LimitReader(incoming.Body, MaxResponse+1))
	if err != nil {
		return nil, fmt.Errorf("reading the answer to %s %s: %w", request.Method, request.Path, err)
	}
	if len(body) > MaxResponse {
		return nil, fmt.Errorf("the answer to %s %s is over the limit of %d MiB", request.Method, request.Path, MaxResponse>>20)
	}
	response := &Response{Request: request, Code: incoming.StatusCode, Body: body, retryAfter: -1}
	if seconds, err := strconv.ParseUint(incoming.Header.Get("Retry-After"), 10, 16); err == nil {
		response.retryAfter = time.Duration(seconds) * time.Second
	}
	warnings, _ := utilnet.ParseWarningHeaders(incoming.Header.Values("Warning"))
	for _, warning := range warnings {
		response.Warnings = append(response.Warnings, warning.Text)
	}
	return response, nil
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Poll calls done, often at first and then less so, until it is true or fails.
// It gives false if the timeout passed first; a call that is under way is never cut short.
func Poll(ctx context.Context, timeout time.Duration, done func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(timeout)
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 250*time.Millisecond) {
		last := time.Now().After(deadline)
		if ok, err := done(); ok || err != nil || last {
			return ok, err
		}
		if err := Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}
