// Package guest replays scenarios on a cluster that is not ours: it says beforehand what a scenario
// would do there, keeps it from changing other people's objects, and removes what it made.
package guest

import (
	"net/url"
	"path"
	"strings"
)

// address is what a request's path refers to. A path outside the API groups has no resource.
type address struct {
	root                                          string // /api/v1 or /apis/group/version
	group, namespace, resource, name, subresource string
	dryRun                                        bool
}

func parseAddress(u *url.URL) address {
	a := address{dryRun: u.Query().Get("dryRun") != ""}
	parts := strings.Split(strings.Trim(path.Clean(u.Path), "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		a.root, parts = "/"+path.Join(parts[:2]...), parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		a.root, a.group, parts = "/"+path.Join(parts[:3]...), parts[1], parts[3:]
	default:
		return a
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		a.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	a.resource, a.name, a.subresource = parts[0], parts[1], parts[2]
	return a
}

// objectPath leaves out any subresource.
func (a address) objectPath() string {
	scope := a.root
	if a.namespace != "" {
		scope += "/namespaces/" + url.PathEscape(a.namespace)
	}
	return path.Join(scope, a.resource, url.PathEscape(a.name))
}

func (a address) isNamespace() bool { return a.group == "" && a.resource == "namespaces" }

func (a address) qualifiedResource() string {
	return strings.TrimSuffix(strings.TrimSuffix(a.resource+"."+a.group, ".")+"/"+a.subresource, "/")
}
