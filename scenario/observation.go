package scenario

import (
	"maps"
	"slices"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/object"
)

// Observation is one request and what the server said to it. It holds no header, and so no credential of ours.
type Observation struct {
	Request Sent   `json:"request"`
	Body    string `json:"body"`

	Code     int      `json:"code"`
	Reason   string   `json:"reason,omitempty"`
	Message  string   `json:"message,omitempty"`
	Causes   []Cause  `json:"causes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	Behaviour Behaviour `json:"behaviour"`
	// Changed lists the paths of values that were sent and did not come back as they were.
	Changed []string `json:"changed,omitempty"`
	// Shown and Absent divide the step's show paths between them.
	Shown  map[string]any `json:"shown,omitempty"`
	Absent []string       `json:"absent,omitempty"`
	// Decodes is set if the step decodes and the server sent an object.
	Decodes     *bool  `json:"decodes,omitempty"`
	DecodeError string `json:"decodeError,omitempty"`

	// Variables holds ns, id and what was saved up to and including this step.
	Variables map[string]any `json:"variables,omitempty"`
}

// Sent is a request as it went out.
type Sent struct {
	Method      string `json:"method"`
	Path        string `json:"path"`
	ContentType string `json:"contentType,omitempty"`
	Body        string `json:"body,omitempty"`
}

// Behaviour is what the server did, whatever was expected of it.
type Behaviour string

// The behaviours. A warning goes before a change.
const (
	Accepted  Behaviour = "accepted"
	Warned    Behaviour = "accepted with a warning"
	Changed   Behaviour = "accepted but changed"
	Refused   Behaviour = "refused"
	NotServed Behaviour = "not served"
)

// observe describes the response to a step, which is already expanded.
func observe(step Step, response *client.Response, known variables) *Observation {
	status, request := response.Status(), response.Request
	o := &Observation{
		Request: Sent{request.Method, request.Path, request.ContentType, string(request.Body)},
		Body:    string(response.Body), Code: response.Code, Warnings: response.Warnings,
		Reason: string(status.Reason), Message: status.Message, Variables: maps.Clone(known),
	}
	for _, cause := range status.Details.Causes {
		o.Causes = append(o.Causes, Cause{Field: cause.Field, Type: string(cause.Type), Message: cause.Message})
	}
	if response.OK() {
		o.inspect(step, response.Object())
	}
	switch {
	case response.NotServed():
		o.Behaviour = NotServed
	case !response.OK():
		o.Behaviour = Refused
	case len(o.Warnings) > 0:
		o.Behaviour = Warned
	case len(o.Changed) > 0:
		o.Behaviour = Changed
	default:
		o.Behaviour = Accepted
	}
	return o
}

func (o *Observation) inspect(step Step, body map[string]any) {
	e := expander{variables: o.Variables}
	if slices.Contains([]Verb{Create, Replace, Apply, Patch}, step.Verb) && step.Ops == nil && body["kind"] == step.Object["kind"] {
		for _, change := range object.Changes(step.Object, body) {
			o.Changed = append(o.Changed, change.Path.String())
		}
	}
	for _, path := range step.Show {
		if value, found := e.lookup(path, body); !found {
			o.Absent = append(o.Absent, path)
		} else if o.Shown == nil {
			o.Shown = map[string]any{path: value}
		} else {
			o.Shown[path] = value
		}
	}
	for name, path := range step.Save {
		if value, found := e.lookup(path, body); found {
			o.Variables[name] = value
		}
	}
	if len(step.Decode) > 0 {
		o.DecodeError = firstDecodeError(step, body, &e)
		o.Decodes = new(o.DecodeError == "")
	}
}

// firstDecodeError fails a list as a whole, as a typed client does.
func firstDecodeError(step Step, body map[string]any, e *expander) string {
	items := []any{body}
	if list, isList := body["items"].([]any); isList && (step.Verb == List || step.Verb == Request) {
		items = list
	}
	for _, item := range items {
		for _, path := range slices.Sorted(maps.Keys(step.Decode)) {
			if value, found := e.lookup(path, item); found {
				if err := decode.Type(step.Decode[path]).Decode([]byte(object.JSON(value))); err != nil {
					return err.Error()
				}
			}
		}
	}
	return ""
}
