package guest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// A write is seen through even after Ctrl-C, or we would not learn of the object that it made.
const writeTimeout = 65 * time.Second

// owned is an object that we created.
type owned struct {
	address
	uid string
}

// ledger sits under a scenario's client. It notes each object that is created and, unless it is
// permissive, lets no write through to any other. The requests themselves go as they are.
type ledger struct {
	client     *client.Client // not through the ledger
	prefix     string         // of every path, for a server behind a proxy
	permissive bool

	mutex   sync.Mutex
	objects []owned
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *ledger) watch(config *rest.Config) *rest.Config {
	if base, _, err := rest.DefaultServerUrlFor(config); err == nil {
		l.prefix = strings.TrimSuffix(base.Path, "/")
	}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(request *http.Request) (*http.Response, error) { return l.roundTrip(next, request) })
	})
	return config
}

func isRead(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

func (l *ledger) roundTrip(next http.RoundTripper, request *http.Request) (*http.Response, error) {
	relative := *request.URL
	relative.Path = strings.TrimPrefix(relative.Path, l.prefix)
	target := parseAddress(&relative)
	// A DELETE with a body takes its options from there, so its query proves nothing.
	if isRead(request.Method) || target.dryRun && request.Method != http.MethodDelete {
		return next.RoundTrip(request)
	}
	if err := l.allow(request.Context(), request.Method, target); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), writeTimeout)
	defer cancel()
	response, err := next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, client.MaxResponse+1))
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusCreated && target.subresource == "" {
		created, _ := object.Decode(body)
		target.name = object.At[string](created, "metadata", "name")
		l.add(owned{target, object.At[string](created, "metadata", "uid")})
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (l *ledger) allow(ctx context.Context, method string, target address) error {
	inOurNamespace := l.has(func(o owned) bool { return o.isNamespace() && o.name == target.namespace })
	if err := ctx.Err(); err != nil || l.permissive || inOurNamespace || method == http.MethodPost && target.name == "" {
		return err
	}
	if target.name != "" {
		current, err := l.client.Get(ctx, target.objectPath())
		if err != nil || current.Code == http.StatusNotFound {
			return err
		}
		if uid := object.At[string](current.Object(), "metadata", "uid"); l.has(func(o owned) bool { return o.uid == uid }) {
			return nil
		}
	}
	return fmt.Errorf("not sent, as this run did not create %s; --disruptive allows that", target.objectPath())
}

func (l *ledger) add(o owned) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if o.uid != "" { // reviews are answered with 201 but not stored
		l.objects = append(l.objects, o)
	}
}

func (l *ledger) has(matches func(owned) bool) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.ContainsFunc(l.objects, matches)
}
