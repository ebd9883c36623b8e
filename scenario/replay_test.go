package scenario_test

import (
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/scenario"
)

func TestReplay(t *testing.T) {
	cluster := testbed.Start(t, testbed.Recent, harness.Options{})
	replay := func(t *testing.T, steps string) scenario.Recording {
		return scenario.Replay(t.Context(), parse(t, "title: t\nsteps:\n"+steps), scenario.Target{Config: cluster.Config, Version: cluster.Version})
	}

	t.Run("objects and raw bodies go as written", func(t *testing.T) {
		r := replay(t, `
- {name: a, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, big: 123456789012345678901234567890, data: null}}
- {name: b, request: {method: POST, path: '/api/v1/namespaces/${ns}/configmaps', body: ' {"a":1, "a":2} '}}`)
		want := `{"apiVersion":"v1","big":123456789012345678901234567890,"data":null,"kind":"ConfigMap","metadata":{"name":"a"}}`
		if r.Err != nil || r.Observations[0].Request.Body != want || r.Observations[1].Request.Body != ` {"a":1, "a":2} ` {
			t.Errorf("sent %+v and %+v (%v)", r.Observations[0], r.Observations[1], r.Err)
		}
	})

	t.Run("each behaviour is told apart", func(t *testing.T) {
		r := replay(t, `
- {name: accepted, create: &quota {apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {cpu: '1'}}}}
- {name: accepted with a warning, patch: {<<: *quota, typo: 1}}
- {name: accepted but changed, patch: {<<: *quota, spec: {hard: {cpu: 2000m}}}}
- {name: refused, get: {<<: *quota, metadata: {name: missing}}}
- {name: not served, create: {<<: *quota, kind: Nothing}}`)
		for i, want := range []scenario.Behaviour{scenario.Accepted, scenario.Warned, scenario.Changed, scenario.Refused, scenario.NotServed} {
			if r.Err != nil || r.Observations[i].Behaviour != want {
				t.Errorf("want %s, got %+v (%v)", want, r.Observations[i], r.Err)
			}
		}
	})

	t.Run("the answer holds saved values and run names as variables", func(t *testing.T) {
		r := replay(t, `
- {create: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: 'x-${id}'}}, save: {uid: metadata.uid}}
- {name: a, get: *map, show: [metadata.uid, metadata.name, metadata.namespace, data]}`)
		want := `200; metadata.name = "x-${id}"; metadata.namespace = "${ns}"; metadata.uid = "${uid}"; no data`
		if r.Err != nil || r.Observations[1].Answer() != want {
			t.Errorf("got %+v (%v)", r.Observations[1], r.Err)
		}
	})

	t.Run("failed set-up ends the scenario, and a deviation does not", func(t *testing.T) {
		r := replay(t, `
- {name: deviates, request: {path: /nothing}, until: {code: 200, timeout: 50ms}}
- {get: {apiVersion: v1, kind: Pod, metadata: {name: missing}}}
- {name: never sent, request: {path: /version}}`)
		if r.Err == nil || !strings.Contains(r.Err.Error(), `line 5: code: expected 2xx, observed 404: pods "missing" not found`) || r.Observations[2] != nil {
			t.Errorf("got %+v", r)
		}
	})

	t.Run("a saved value cannot take a request off the server", func(t *testing.T) {
		r := replay(t, `
- {create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {to: /127.0.0.1:1/}}, save: {to: data.to}}
- {name: a, request: {path: '/${to}'}}`)
		if r.Err == nil || !strings.Contains(r.Err.Error(), "not a path on this server") {
			t.Errorf("got %v", r.Err)
		}
	})
}
