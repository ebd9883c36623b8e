// Package batch asks a real server about many values at once.
//
// Each guard is a map in one custom resource, and each value an entry of it. A list would do, but old
// servers leave a list's index out of their causes, and every server names a map's key.
package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/poison"
)

const (
	group   = "poison.kubequirks.example"
	crdName = "trials." + group
	// size is the most trials in a request. The server's time grows with the square of its errors.
	size = 250
)

// Trial is a value to be put in front of a guard.
type Trial struct {
	Guard *poison.Guard
	Value poison.Value
}

// Verdict is the server's answer to a Trial.
type Verdict struct {
	Admitted bool
	// Stored is the value as the server gave it back, which is what a controller would read.
	Stored poison.Value
}

// Checker sends trials as dry runs. It is safe for concurrent use.
type Checker struct {
	send   func(context.Context, client.Request) (*client.Response, error)
	fields map[string]string // by guardKey
}

func guardKey(g *poison.Guard) string { return string(g.Type) + " " + g.Name }

// Install creates the CRD that holds every guard, on a server that will be thrown away.
func Install(ctx context.Context, config *rest.Config) (*Checker, error) {
	api, err := client.New(config)
	if err != nil {
		return nil, err
	}
	c := &Checker{send: api.Do, fields: map[string]string{}}
	type guarded struct {
		Type    string        `json:"type"`
		MapType string        `json:"x-kubernetes-map-type"` // atomic spares the server a managed field for each value
		Most    int           `json:"maxProperties"`         // bounds the estimated cost of a rule
		Values  poison.Schema `json:"additionalProperties"`
	}
	properties := map[string]guarded{}
	for _, subject := range poison.Subjects() {
		for i, guard := range subject.Guards {
			name := subject.Name + strconv.Itoa(i)
			c.fields[guardKey(&guard)], properties[name] = name, guarded{"object", "atomic", size, guard.Schema}
		}
	}
	spec, err := json.Marshal(properties)
	if err != nil {
		return nil, err
	}
	if _, err := client.Must(api.Do(ctx, post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(crd, crdName, group, spec)))); err != nil {
		return nil, err
	}
	return c, api.AwaitCRD(ctx, crdName, true)
}

const crd = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": %q},
"spec": {"group": %q, "scope": "Cluster", "names": {"kind": "Trial", "plural": "trials"},
"versions": [{"name": "v1", "served": true, "storage": true,
"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": %s}}}}}]}}`

func post(path, body string) client.Request {
	return client.Request{Method: http.MethodPost, Path: path, ContentType: "application/json", Body: []byte(body)}
}

// Check gives, for each trial, the verdict that it would get in a request of its own.
func (c *Checker) Check(ctx context.Context, trials []Trial) ([]Verdict, error) {
	verdicts := make([]Verdict, len(trials))
	for start := 0; start < len(trials); start += size {
		var open []int
		for i := start; i < min(start+size, len(trials)); i++ {
			open = append(open, i)
		}
		if err := c.settle(ctx, trials, open, verdicts); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// One sends a trial alone, and also gives the answer as it came.
func (c *Checker) One(ctx context.Context, trial Trial) (Verdict, *client.Response, error) {
	trials, verdicts := []Trial{trial}, make([]Verdict, 1)
	response, err := c.ask(ctx, trials, []int{0})
	if err == nil && response.OK() {
		err = c.admit(response, trials, []int{0}, verdicts)
	}
	return verdicts[0], response, err
}

// settle drops the refused trials and asks again. A refusal may list only some errors, and one error can keep
// every CEL rule from running, so no value counts as admitted until a whole request is.
func (c *Checker) settle(ctx context.Context, trials []Trial, open []int, verdicts []Verdict) error {
	for len(open) > 0 {
		response, err := c.ask(ctx, trials, open)
		switch {
		case err != nil:
			return err
		case response.OK():
			return c.admit(response, trials, open, verdicts)
		case len(open) == 1:
			return nil
		}
		blamed, before := blame(response.Status().Details.Causes), len(open)
		if open = slices.DeleteFunc(open, func(i int) bool { return blamed[i] }); len(open) == before {
			// Nobody was named, so each half must answer for itself.
			if err := c.settle(ctx, trials, open[:before/2], verdicts); err != nil {
				return err
			}
			open = open[before/2:]
		}
	}
	return nil
}

// ask gives an admission or a refusal of the values. Any other answer is an error.
func (c *Checker) ask(ctx context.Context, trials []Trial, open []int) (*client.Response, error) {
	spec := map[string]map[string]poison.Value{}
	for _, i := range open {
		field := c.fields[guardKey(trials[i].Guard)]
		if spec[field] == nil {
			spec[field] = map[string]poison.Value{}
		}
		spec[field][strconv.Itoa(i)] = trials[i].Value
	}
	body := fmt.Sprintf(`{"apiVersion":"%s/v1","kind":"Trial","metadata":{"name":"trial"},"spec":%s}`, group, poison.Of(spec))
	response, err := c.send(ctx, post("/apis/"+group+"/v1/trials?dryRun=All", body))
	if err == nil && response.Code != http.StatusUnprocessableEntity && response.Code != http.StatusBadRequest { // 1e999 is a 400
		err = response.Err()
	}
	return response, err
}

func (c *Checker) admit(response *client.Response, trials []Trial, open []int, verdicts []Verdict) error {
	var stored struct {
		Spec map[string]map[string]json.RawMessage `json:"spec"`
	}
	if err := json.Unmarshal(response.Body, &stored); err != nil {
		return err
	}
	for _, i := range open {
		value, found := stored.Spec[c.fields[guardKey(trials[i].Guard)]][strconv.Itoa(i)]
		if !found {
			return fmt.Errorf("the server dropped %s from behind the guard %q", trials[i].Value, trials[i].Guard.Name)
		}
		verdicts[i] = Verdict{true, poison.Value(value)}
	}
	return nil
}

// entry is spec.guard.12 from the schema's validator, and spec.guard[12] from CEL.
var entry = regexp.MustCompile(`^spec\.\w+[.\[]([0-9]+)\]?$`)

// blame gives the trials that the causes refuse.
func blame(causes []metav1.StatusCause) map[int]bool {
	blamed := map[int]bool{}
	for _, cause := range causes {
		place := cause.Field
		if _, rangeError, ok := strings.Cut(cause.Message, `"": Checked value must be of type integer`); ok && !strings.HasPrefix(place, "spec.") {
			place = rangeError[strings.LastIndex(rangeError, " ")+1:] // its field is only in its message
		}
		// The rule at which the request's budget ran out did nothing wrong.
		if match := entry.FindStringSubmatch(place); match != nil && !strings.Contains(cause.Message, "cost budget") {
			i, _ := strconv.Atoi(match[1])
			blamed[i] = true
		}
	}
	return blamed
}
