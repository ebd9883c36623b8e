package scenario_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

var v134 = release.Version{Minor: 34, Patch: 3}

func TestEachFailedCheckNamesItsOwnLine(t *testing.T) {
	step := parse(t, oneStep+`  decode: {a: Duration}
  expect:
    code: 4xx
    reason: Invalid
    message: in ${ns}
    causes:
    - {field: a}
    - {field: b, message: low}
    warnings: [old]
    fields:
      a: 1e3
      b: ${saved}
    differs: {c: x}
    present: [c]
    absent: [d]
    decodes: true
  save: {saved: b}
`).Steps[0]
	good := func() *scenario.Observation {
		return &scenario.Observation{
			Code: 422, Reason: "Invalid", Message: "bad in here", Warnings: []string{"too old"}, Decodes: new(true),
			Causes: []scenario.Cause{{Field: "b", Message: "too low"}, {Field: "a"}},
			Body:   `{"a":1000,"b":[1],"c":null}`, Variables: map[string]any{"ns": "here", "saved": []any{json.Number("1")}},
		}
	}
	if j := step.Judge(v134, good()); j.Verdict != scenario.AsExpected {
		t.Fatalf("%+v", j)
	}
	for line, spoil := range map[int]func(*scenario.Observation){
		7:  func(o *scenario.Observation) { o.Code = 500 },
		8:  func(o *scenario.Observation) { o.Reason = "" },
		9:  func(o *scenario.Observation) { o.Message = "bad in there" },
		10: func(o *scenario.Observation) { o.Causes = append(o.Causes, o.Causes[1]) },
		12: func(o *scenario.Observation) { o.Causes[0].Message = "too high" },
		13: func(o *scenario.Observation) { o.Warnings = append(o.Warnings, "another") },
		15: func(o *scenario.Observation) { o.Body = `{"a":"1000","b":[1],"c":null}` },
		16: func(o *scenario.Observation) { o.Body = `{"a":1000,"c":null}` },
		17: func(o *scenario.Observation) { o.Body = `{"a":1000,"b":[1],"c":"x"}` },
		19: func(o *scenario.Observation) { o.Body = `{"a":1000,"b":[1],"c":1,"d":null}` },
		20: func(o *scenario.Observation) { o.Decodes = nil },
	} {
		o := good()
		spoil(o)
		if j := step.Judge(v134, o); j.Verdict != scenario.Deviates || len(j.Mismatches) != 1 || j.Mismatches[0].Line != line {
			t.Errorf("want one mismatch on line %d, got %#v", line, j)
		}
	}
}

// The oracle tries every order.
func TestCausesMatchInAnyOrderWithDuplicatesCounted(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	causes := func(fields ...string) []scenario.Cause {
		all := make([]scenario.Cause, random.IntN(5))
		for i := range all {
			all[i] = scenario.Cause{Field: fields[random.IntN(len(fields))], Type: fields[random.IntN(len(fields))]}
		}
		return all
	}
	var matches func(want, got []scenario.Cause) bool
	matches = func(want, got []scenario.Cause) bool {
		if len(want) == 0 {
			return len(got) == 0
		}
		for i, g := range got {
			if w := want[0]; (w.Field == "" || w.Field == g.Field) && (w.Type == "" || w.Type == g.Type) && matches(want[1:], slices.Concat(got[:i], got[i+1:])) {
				return true
			}
		}
		return false
	}
	for range 5000 {
		want, got := causes("a", "b", "", ""), causes("a", "b")
		mismatches := scenario.Expectation{Causes: want}.Check(&scenario.Observation{Code: 422, Causes: got})
		if (len(mismatches) == 0) != matches(want, got) {
			t.Fatalf("%v against %v gave %v", want, got, mismatches)
		}
	}
}

func TestVerdicts(t *testing.T) {
	s := parse(t, `title: t
steps:
- {name: passes, request: &r {path: /}}
- {name: must succeed, request: *r}
- {name: for others, request: *r, kubernetes: <=1.20}
- {name: unrecorded, request: *r, expect: [{kubernetes: <=1.20, code: 200}]}
- {name: waits in vain, request: *r, until: {code: 404}, expect: {code: 200}}
- {request: *r}
- {name: never sent, request: *r}
`)
	ok, refused := &scenario.Observation{Code: 200}, &scenario.Observation{Code: 403}
	recording := scenario.Recording{Observations: []*scenario.Observation{ok, refused, nil, ok, ok, refused, nil}, Err: errors.New("set-up failed")}
	var got []scenario.Verdict
	for _, j := range scenario.Judge(s, v134, recording) {
		got = append(got, j.Verdict)
	}
	want := []scenario.Verdict{scenario.AsExpected, scenario.Deviates, scenario.NotApplicable, scenario.Unrecorded, scenario.Deviates, scenario.Error, scenario.Error}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
