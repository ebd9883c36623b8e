package try

import (
	"context"
	"errors"
	"net/netip"
	"regexp"
	"time"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

// addresses maps the IPv4 addresses that Services ask for, which lie in the range of the user's cluster,
// into the range of ours. Equal addresses stay equal, and that is all that the server looks at.
type addresses struct {
	first, last  netip.Addr // first is that of the server's own Service
	ours, theirs map[string]string
}

func (s *session) withLocalAddresses(ctx context.Context, it item) (map[string]any, error) {
	value := it.Value
	if !it.is("", "Service") {
		return value, nil
	}
	paths := []object.Path{{"spec", "clusterIP"}}
	for i := range object.At[[]any](value, "spec", "clusterIPs") {
		paths = append(paths, object.Path{"spec", "clusterIPs", i})
	}
	for _, path := range paths {
		address, err := netip.ParseAddr(object.At[string](value, path...))
		if err != nil || !address.Is4() {
			continue
		}
		if s.addresses.ours == nil {
			if err := s.findRange(ctx); err != nil {
				return nil, err
			}
		}
		value = with(value, path, s.addresses.local(address.String(), it.namespace == "default" && it.Name() == "kubernetes"))
	}
	return value, nil
}

func (s *session) findRange(ctx context.Context) error {
	var first netip.Addr
	found, err := client.Poll(ctx, time.Minute, func() (bool, error) {
		response, err := s.client.Get(ctx, "/api/v1/namespaces/default/services/kubernetes")
		if err == nil {
			first, _ = netip.ParseAddr(object.At[string](response.Object(), "spec", "clusterIP"))
		}
		return first.IsValid(), err
	})
	if err == nil && !found {
		return errors.New("the server did not create its own Service")
	}
	s.addresses = addresses{first, first, map[string]string{}, map[string]string{}}
	return err
}

func (a *addresses) local(address string, serversOwn bool) string {
	if a.ours[address] == "" {
		local := a.first
		if !serversOwn {
			a.last = a.last.Next()
			local = a.last
		}
		a.ours[address], a.theirs[local.String()] = local.String(), address
	}
	return a.ours[address]
}

var ipv4 = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)

// restore puts the user's addresses back into a text about a Service.
func (a *addresses) restore(text string) string {
	return ipv4.ReplaceAllStringFunc(text, func(address string) string {
		if theirs, ok := a.theirs[address]; ok {
			return theirs
		}
		return address
	})
}
