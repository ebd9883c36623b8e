package client

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubequirks/kubequirks/internal/object"
)

// Response is the server's answer to Request.
type Response struct {
	Request  Request
	Code     int
	Warnings []string
	Body     []byte

	retryAfter time.Duration // negative without the header
}

// OK reports a 2xx code.
func (r *Response) OK() bool { return r.Code/100 == 2 }

// Object is the body as a plain value, or nil if it is no JSON object.
func (r *Response) Object() map[string]any {
	value, _ := object.Decode(r.Body)
	return object.At[map[string]any](value)
}

// Status is the refusal that the server sent. For a body that is no Status, only Message is set.
// Details is never nil.
func (r *Response) Status() metav1.Status {
	var status metav1.Status
	if !r.OK() && (json.Unmarshal(r.Body, &status) != nil || status.Kind != "Status") {
		status = metav1.Status{Message: strings.TrimSpace(string(r.Body))}
	}
	if status.Details == nil {
		status.Details = &metav1.StatusDetails{}
	}
	return status
}

// NotServed reports a 404 for the resource as a whole, not for one object.
func (r *Response) NotServed() bool {
	return r.Code == http.StatusNotFound && r.Status().Details.Name == ""
}

// Err is nil for a 2xx answer, and else carries the server's words.
func (r *Response) Err() error {
	if r.OK() {
		return nil
	}
	return fmt.Errorf("%s %s: %d %s", r.Request.Method, r.Request.Path, r.Code, r.Status().Message)
}

// Must turns a refusal into an error, for requests whose answer is not under test.
func Must(response *Response, err error) (*Response, error) {
	if err == nil {
		err = response.Err()
	}
	return response, err
}

// throttled tells load shedding from a 429 that is an answer, such as an eviction that a budget forbids.
func (r *Response) throttled() bool {
	return r.Code == http.StatusTooManyRequests && r.retryAfter >= 0 && len(r.Status().Details.Causes) == 0
}
