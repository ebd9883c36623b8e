package scenario

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

const defaultUntilTimeout = 15 * time.Second

func (r *reader) step(node *yaml.Node) Step {
	s := Step{Line: node.Line}
	// What a step saves is defined after its request and before its expectations, so those are read last.
	var expect *yaml.Node
	known := keys{
		"name":        into(&s.Name, r.prose),
		"kubernetes":  into(&s.Kubernetes, r.versions),
		"provesFix":   into(&s.ProvesFix, r.boolean),
		"applyMode":   func(n *yaml.Node) { s.ClientSide = r.oneOf(n, "server", "client") == "client" },
		"patchType":   func(n *yaml.Node) { s.Strategic = r.oneOf(n, "merge", "strategic") == "strategic" },
		"ops":         into(&s.Ops, listOf(r.value)),
		"subresource": into(&s.Subresource, r.word),
		"query":       into(&s.Query, mapOf(r, r.text, r.template)),
		"until":       func(n *yaml.Node) { s.Until = r.until(n, &s.Timeout) },
		"timeout":     into(&s.Timeout, r.duration),
		"settle":      func(n *yaml.Node) { s.NoSettle = !r.boolean(n) },
		"show":        into(&s.Show, listOf(r.path)),
		"decode":      into(&s.Decode, mapOf(r, r.path, func(n *yaml.Node) string { return r.oneOf(n, decode.Names()...) })),
		"save":        into(&s.Save, mapOf(r, r.variableName, r.path)),
		"expect":      func(n *yaml.Node) { expect = n },
	}
	for _, verb := range []Verb{Create, Replace, Apply, Patch, Delete, Get, List, Request, Pause} {
		known[string(verb)] = func(n *yaml.Node) { r.verb(&s, verb, n) }
	}
	lines := r.mapping(node, "a step", known)
	for name := range s.Save {
		r.variables[name] = name
	}
	if expect != nil {
		s.Expect = r.expectations(expect)
	}
	if s.Until != nil {
		s.Timeout = cmp.Or(s.Timeout, defaultUntilTimeout)
	}
	r.checkStep(s, node, lines)
	return s
}

func (r *reader) verb(s *Step, verb Verb, node *yaml.Node) {
	if s.Verb != "" {
		r.fail(node, "a step has one verb, but this has %s and %s; is a \"- \" missing?", s.Verb, verb)
	}
	switch s.Verb = verb; verb {
	case Pause:
		s.Pause = r.duration(node)
	case Request:
		s.Request = r.request(node)
	default:
		s.Object, _ = r.value(node).(map[string]any)
		if object.At[string](s.Object, "apiVersion") == "" || object.At[string](s.Object, "kind") == "" {
			r.fail(node, "%s takes an object with an apiVersion and a kind", verb)
		}
		if verb != Create && verb != List && object.At[string](s.Object, "metadata", "name") == "" {
			r.fail(node, "%s needs metadata.name, as text", verb)
		}
	}
}

func (r *reader) request(node *yaml.Node) RawRequest {
	request := RawRequest{Method: http.MethodGet}
	r.mapping(node, "a request", keys{
		"method": func(n *yaml.Node) {
			request.Method = r.oneOf(&yaml.Node{Kind: n.Kind, Line: n.Line, Value: strings.ToUpper(n.Value)},
				"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
		},
		"path":        into(&request.Path, r.template),
		"contentType": into(&request.ContentType, r.text),
		"body":        into(&request.Body, r.value),
	})
	if _, err := client.ParsePath(object.Text(r.expanded(node, request.Path))); err != nil {
		r.fail(node, "%v", err)
	}
	return request
}

// checkStep refuses keys that would be ignored, since their author expects something of them.
func (r *reader) checkStep(s Step, node *yaml.Node, lines map[string]int) {
	if s.Verb == "" {
		r.fail(node, "a step needs a verb: create, replace, apply, patch, delete, get, list, request or pause")
	}
	only := func(allowed bool, where string, names ...string) {
		for _, name := range names {
			if line, given := lines[name]; given && !allowed {
				r.fail(&yaml.Node{Line: line}, "%s belongs only on %s", name, where)
			}
		}
	}
	only(s.Verb == Apply, "an apply", "applyMode")
	only(s.Verb == Patch, "a patch", "ops", "patchType")
	only(s.Ops == nil, "a patch without ops", "patchType")
	only(s.Object != nil && s.Verb != List, "a step that names one object", "subresource")
	only(s.Until != nil, "a step with until", "timeout")
	only(s.Name != "", "a named step", "provesFix")
	only(s.Verb != Pause, "a step that sends something", "name", "expect", "until", "show", "save", "decode", "query")
	checks := s.Expect
	if s.Until != nil {
		checks = append([]Expectation{*s.Until}, checks...)
	}
	for _, e := range checks {
		if e.Decodes != nil && len(s.Decode) == 0 {
			r.fail(&yaml.Node{Line: e.lines["decodes"]}, "decodes needs the step to say how, as in decode: {spec.lifetime: Duration}")
		}
	}
}

func (r *reader) variableName(node *yaml.Node) string {
	if name := r.word(node); name == "ns" || name == "id" || name == "repeat" {
		r.fail(node, "${%s} is built in; save under another name", name)
	}
	return node.Value
}
