// Package scenario is the scenario file format: Load reads a file, Replay records what a server
// says to its steps, and Judge compares that with what the file expects.
//
// Objects and their values are plain JSON values: maps, slices, strings, booleans, nil and json.Number.
// docs/scenarios.md describes the keys.
package scenario

import (
	"time"

	"github.com/kubequirks/kubequirks/release"
)

// Scenario is one file.
type Scenario struct {
	Name   string // the file's name without its extension
	File   string
	Source []byte

	Title, Why, Fix      string
	Tags, Refs, Symptoms []string

	Kubernetes   release.Range
	FeatureGates map[string]bool
	Controllers  []string
	Exclusive    bool // it changes cluster-wide state, so it runs alone
	BareOnly     bool // it does not apply where controllers run
	Disruptive   bool // it is not safe on a shared cluster

	Steps []Step
}

// Verb is what a step does.
type Verb string

// The verbs. All but Request and Pause take an object.
const (
	Create  Verb = "create"
	Replace Verb = "replace"
	Apply   Verb = "apply"
	Patch   Verb = "patch"
	Delete  Verb = "delete"
	Get     Verb = "get"
	List    Verb = "list"
	Request Verb = "request"
	Pause   Verb = "pause"
)

// Step is one request, with what to keep of its answer and what to expect of it.
type Step struct {
	Line       int
	Name       string // empty for set-up
	Kubernetes release.Range
	ProvesFix  bool

	Verb        Verb
	Object      map[string]any
	Request     RawRequest
	Pause       time.Duration
	ClientSide  bool  // applyMode: client
	Strategic   bool  // patchType: strategic
	Ops         []any // a JSON patch, if not nil
	Subresource string
	Query       map[string]string

	Until    *Expectation
	Timeout  time.Duration // of Until
	NoSettle bool          // settle: false

	Show   []string
	Decode map[string]string // path to Go type
	Save   map[string]string // variable to path
	Expect []Expectation     // their ranges do not overlap
}

// RawRequest is the request of a Request step.
type RawRequest struct {
	Method, Path, ContentType string
	Body                      any // a string goes byte for byte, nil not at all, anything else as JSON
}

// Expectation says what some versions answer. What is left zero is not checked.
type Expectation struct {
	Line       int
	Kubernetes release.Range

	Code     string // 422, or a class such as 4xx
	Reason   string
	Message  string  // a substring
	Causes   []Cause // all of them; empty but not nil for none
	Warnings *Warnings
	Fields   map[string]any
	Differs  map[string]any
	Present  []string
	Absent   []string
	Decodes  *bool

	lines map[string]int // by key, and by key and entry for causes and paths
}

// Cause is one entry of a Status's causes. In an expectation, Message is a substring, and empty matches anything.
type Cause struct {
	Field   string `json:"field,omitempty"`
	Type    string `json:"type,omitempty"`
	Message string `json:"message,omitempty"`
}

// Warnings expects Count warnings. If Texts is set, each is a substring of a different one.
type Warnings struct {
	Count int
	Texts []string
}

// AppliesTo reports whether the step is sent to release v.
func (s *Scenario) AppliesTo(step Step, v release.Version) bool {
	return s.Kubernetes.Contains(v) && step.Kubernetes.Contains(v)
}

// ExpectationFor gives the expectation that covers v. A step without any must succeed.
func (s Step) ExpectationFor(v release.Version) (Expectation, bool) {
	for _, expectation := range s.Expect {
		if expectation.Kubernetes.Contains(v) {
			return expectation, true
		}
	}
	if len(s.Expect) > 0 {
		return Expectation{}, false
	}
	if s.Until != nil && s.Until.Code != "" {
		return *s.Until, true // the answer that it waits for is its success
	}
	return Expectation{Line: s.Line, Code: "2xx"}, true
}
