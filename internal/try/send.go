package try

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
)

const (
	// maxAttempts bounds the sends of one object, each without the unknown fields that the last was refused for.
	maxAttempts = 10
	// cacheLag is how long admission may take to see what was stored.
	cacheLag = 2 * time.Second
)

// answer is what became of one send.
type answer struct {
	code     int    // zero if kubectl would have sent nothing
	message  string // empty unless it was refused
	causes   []metav1.StatusCause
	warnings []string
	stored   map[string]any

	method, path          string
	notServed, namespaced bool
}

func (a answer) ok() bool { return a.code/100 == 2 }

// delivery is the sends of one object.
type delivery struct {
	answers []answer
	sent    map[string]any // in the last of them
}

func (d delivery) last() answer { return d.answers[len(d.answers)-1] }

// deliver sends an object. Unknown fields would hide its other faults, and fail whatever depends on it,
// so after a refusal for those it is sent again without them.
func (s *session) deliver(ctx context.Context, it item, via string) (d delivery, err error) {
	if d.sent, err = s.withLocalAddresses(ctx, it); err != nil {
		return d, err
	}
	if it.leftOut() {
		via = ViaReplace // a plain create; on 1.20 a server-side apply of an APIService gets no answer
	}
	for again := true; again; {
		a, err := s.send(ctx, it, d.sent, via, it.leftOut())
		if err != nil {
			return d, err
		}
		d.answers, again = append(d.answers, a), false
		for _, field := range unknownFields(a.message) {
			if path, exact := locate(d.sent, field); exact && len(d.answers) < maxAttempts {
				d.sent, again = with(d.sent, path, nil), true
			}
		}
	}
	return d, nil
}

var (
	unknownField    = regexp.MustCompile(`unknown field "([^"]+)"`)
	undeclaredField = regexp.MustCompile(`(?m)\s\.(\S+): field not declared in schema`)
)

func unknownFields(message string) []string {
	var fields []string
	for _, pattern := range []*regexp.Regexp{unknownField, undeclaredField} {
		for _, match := range pattern.FindAllStringSubmatch(message, -1) {
			fields = append(fields, match[1])
		}
	}
	return fields
}

// unsendable gives kubectl's reason for not sending an object, if it has one.
func unsendable(it item, via string) string {
	if it.Name() == "" && via != ViaReplace {
		return "from " + object.At[string](it.Value, "metadata", "generateName") + ": cannot use generate name with apply"
	}
	switch object.At[any](it.Value, "metadata", "annotations").(type) {
	case nil, map[string]any:
	default:
		return "metadata.annotations must be a mapping"
	}
	for _, name := range []string{it.Name(), it.Namespace()} {
		if faults := rest.IsValidPathSegmentName(name); len(faults) > 0 {
			return fmt.Sprintf("invalid resource name %q: %v", name, faults)
		}
	}
	return ""
}

func (s *session) send(ctx context.Context, it item, value map[string]any, via string, dryRun bool) (answer, error) {
	if reason := unsendable(it, via); reason != "" {
		return answer{message: reason}, nil
	}
	notServed := answer{notServed: true, message: fmt.Sprintf("no matches for kind %q in version %q", it.Kind(), it.APIVersion())}
	resource, err := s.client.Resource(ctx, it.APIVersion(), it.Kind())
	if err != nil || !resource.Served {
		return notServed, err
	}
	op := client.Operation{Object: value, Query: map[string]string{"fieldValidation": metav1.FieldValidationStrict}}
	if dryRun {
		op.Query["dryRun"] = metav1.DryRunAll
	}
	if !resource.Namespaced {
		op.Object = with(value, object.Path{"metadata", "namespace"}, nil)
	} else if op.Namespace = it.namespace; !s.namespaces[it.namespace] {
		if err := s.addNamespace(ctx, it.namespace); err != nil {
			return answer{}, err
		}
	}
	response, err := s.sendSettled(ctx, it, op, via)
	switch {
	case errors.Is(err, client.ErrNoPatch):
		return answer{message: err.Error()}, nil
	case err != nil:
		return answer{}, err
	case response.NotServed():
		return notServed, nil
	case overloaded(response):
		return answer{}, response.Err()
	case response.OK() && !resource.Namespaced && !dryRun:
		s.lastClusterWrite = time.Now()
	}
	a := answerOf(response)
	a.namespaced = resource.Namespaced
	return a, nil
}

// sendSettled repeats a send whose refusal may come from a race, and not from the object.
func (s *session) sendSettled(ctx context.Context, it item, op client.Operation, via string) (response *client.Response, err error) {
	_, err = client.Poll(ctx, cacheLag, func() (bool, error) {
		stale := time.Since(s.lastClusterWrite) < cacheLag
		if response, err = s.sendVia(ctx, it, op, via); err != nil {
			return false, err
		}
		overtaken := response.Code == http.StatusConflict && via == ViaReplace
		return !overtaken && (response.Code != http.StatusForbidden || !stale), nil
	})
	return response, err
}

// sendVia makes kubectl's requests. Unlike kubectl replace, it creates an object that is not there yet.
func (s *session) sendVia(ctx context.Context, it item, op client.Operation, via string) (*client.Response, error) {
	read := client.Operation{Verb: client.Get, Object: op.Object, Namespace: op.Namespace}
	switch via {
	case ViaApply:
		op.Verb, op.Query["fieldManager"] = client.ClientApply, "kubectl-client-side-apply"
		response, err := s.client.Send(ctx, op)
		if err == nil && string(response.Request.Body) == "{}" {
			return s.client.Send(ctx, read) // kubectl says "unchanged" and sends nothing
		}
		return response, err
	case ViaServerSide:
		// An export that names no owners is owned by us alone, and a conflict with us would be none of the user's.
		export := s.before[it.identity()].export
		op.Verb, op.Query["fieldManager"], op.Query["force"] = client.Apply, "kubectl", fmt.Sprint(export != nil && owners(export) == nil)
		return s.client.Send(ctx, op)
	}
	op.Verb, op.Query["fieldManager"] = client.Create, "kubectl-create"
	if it.Name() != "" {
		current, err := s.client.Send(ctx, read)
		if err != nil {
			return nil, err
		}
		if version := (object.Path{"metadata", "resourceVersion"}); current.OK() {
			op.Verb, op.Query["fieldManager"] = client.Replace, "kubectl-replace"
			op.Object = with(op.Object, version, object.At[string](current.Object(), version...))
		}
	}
	return s.client.Send(ctx, op)
}

// overloaded tells a server in trouble from one that refuses an object with a 500, as server-side apply does.
func overloaded(response *client.Response) bool {
	return response.Code > http.StatusInternalServerError ||
		response.Code == http.StatusInternalServerError && strings.Contains(response.Status().Message, "request timed out")
}

func answerOf(response *client.Response) answer {
	status := response.Status()
	a := answer{
		code: response.Code, message: status.Message, causes: status.Details.Causes, warnings: response.Warnings,
		method: response.Request.Method, path: response.Request.Path,
	}
	if response.OK() {
		a.stored = response.Object()
	} else if a.message == "" {
		a.message = http.StatusText(a.code)
	}
	return a
}
