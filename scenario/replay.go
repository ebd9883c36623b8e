package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/release"
)

// Target is the server that a scenario is replayed on.
type Target struct {
	Config  *rest.Config
	Version release.Version
	// ID is ${id}; empty means NewID().
	ID string
	// Namespace is ${ns}, which must exist. If it is empty, Replay makes one, and leaves it.
	Namespace string
	// Live says that controllers run, so that a new namespace is not ready until it has its service account.
	Live bool
	// Disposable allows short cuts that change no answer, but that only the server's owner may take.
	Disposable bool
}

// Recording is what a server said to a scenario.
type Recording struct {
	// Observations has an entry for each step; it is nil for a step that was not sent.
	Observations []*Observation
	// Err says why the replay ended early.
	Err error
}

// NewID makes a value for ${id}: ten characters that are valid in any name.
func NewID() string { return "kq" + rand.String(8) }

// Replay sends the steps and records the answers. It looks at expectations only to know when to stop
// repeating a step, and whether set-up has failed. It removes nothing that the steps made.
func Replay(ctx context.Context, s *Scenario, target Target) Recording {
	recording := Recording{Observations: make([]*Observation, len(s.Steps))}
	if s.Kubernetes.Contains(target.Version) {
		recording.Err = replay(ctx, s, target, recording.Observations)
	}
	if recording.Err != nil && ctx.Err() != nil {
		recording.Err = context.Cause(ctx)
	}
	return recording
}

type replayer struct {
	Target
	client    *client.Client
	variables variables
}

func replay(ctx context.Context, s *Scenario, target Target, observations []*Observation) (err error) {
	r := &replayer{Target: target}
	if r.client, err = client.New(target.Config); err != nil {
		return err
	}
	if r.ID = cmp.Or(r.ID, NewID()); r.Namespace == "" {
		r.Namespace = client.NamespaceFor(r.ID)
		if err := r.client.CreateNamespace(ctx, r.Namespace, r.ID); err != nil {
			return fmt.Errorf("making the scenario's namespace: %w", err)
		}
		if err := r.awaitNamespace(ctx, r.Namespace); err != nil {
			return err
		}
	}
	r.variables = variables{"id": r.ID, "ns": r.Namespace}
	for i, step := range s.Steps {
		if !s.AppliesTo(step, r.Version) {
			continue
		}
		if observations[i], err = r.step(ctx, step); err != nil {
			return fmt.Errorf("the step on line %d: %w", step.Line, err)
		}
		if o := observations[i]; o != nil && step.Name == "" {
			if judgement := step.Judge(r.Version, o); judgement.Verdict == Error {
				return errors.New(judgement.Reason)
			}
		}
	}
	return nil
}

func (r *replayer) step(ctx context.Context, step Step) (*Observation, error) {
	if step.Verb == Pause {
		return nil, client.Sleep(ctx, step.Pause)
	}
	step, err := step.Expand(r.variables)
	if err != nil {
		return nil, err
	}
	var response *client.Response
	var observation *Observation
	_, err = client.Poll(ctx, step.Timeout, func() (bool, error) {
		if response, err = r.send(ctx, step); err != nil {
			return false, err
		}
		observation = observe(step, response, r.variables)
		return step.Until == nil || len(step.Until.Check(observation)) == 0, nil
	})
	if err != nil {
		return nil, err
	}
	r.variables = observation.Variables
	if response.Code == http.StatusCreated && !step.NoSettle && !strings.Contains(response.Request.Path, "dryRun=") {
		err = r.settle(ctx, response.Object())
	}
	return observation, err
}

func (r *replayer) send(ctx context.Context, step Step) (*client.Response, error) {
	if step.Verb == Request {
		raw := step.Request
		request := client.Request{Method: raw.Method, Path: client.WithQuery(raw.Path, step.Query), ContentType: raw.ContentType}
		if raw.Body != nil {
			request.Body, request.ContentType = []byte(object.Text(raw.Body)), cmp.Or(raw.ContentType, "application/json")
		}
		return r.client.Do(ctx, request)
	}
	operation := client.Operation{
		Verb: client.Verb(step.Verb), Object: step.Object, Namespace: r.Namespace,
		Subresource: step.Subresource, Query: step.Query, Ops: step.Ops,
	}
	if step.ClientSide {
		operation.Verb = client.ClientApply
	}
	if step.Strategic {
		operation.PatchType = types.StrategicMergePatchType
	}
	return r.client.Send(ctx, operation)
}

// settle waits until a new object can be used.
func (r *replayer) settle(ctx context.Context, created map[string]any) error {
	switch name := object.At[string](created, "metadata", "name"); created["kind"] {
	case "CustomResourceDefinition":
		return r.client.AwaitCRD(ctx, name, r.Disposable)
	case "Namespace":
		return r.awaitNamespace(ctx, name)
	}
	return nil
}

func (r *replayer) awaitNamespace(ctx context.Context, name string) error {
	if !r.Live {
		return nil
	}
	return r.client.AwaitServiceAccount(ctx, name)
}
