package audit

import (
	"slices"

	"github.com/kubequirks/kubequirks/internal/decode"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/release"
)

// Report is the result of an audit.
type Report struct {
	Servers  []release.Version `json:"servers"`
	Findings []Finding         `json:"findings"`
	Untested []Untested        `json:"untested"`
	// Clean has the fields that were tested on every server and let nothing through.
	Clean []Typed `json:"clean"`
	// Lookalikes were not tested, being no Go durations for the reason in their Basis.
	Lookalikes []Typed  `json:"lookalikes"`
	Notes      []string `json:"notes"`

	plainStrings int
}

// Place is a field of a CRD's version.
type Place struct {
	CRD     string `json:"crd"`
	Version string `json:"version"`
	Field   string `json:"field"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Typed is a field with its Go type, and what that was inferred from.
type Typed struct {
	Place
	Type  decode.Type `json:"type,omitempty"`
	Basis string      `json:"basis"`
}

// Finding is the likeliest poison of a field, or a duration whose re-encoding the field refuses.
type Finding struct {
	Typed
	Rank    poison.Rank  `json:"rank"`
	Kind    poison.Kind  `json:"kind"`
	Witness poison.Value `json:"witness"`
	Error   string       `json:"error"`
	// Also has a witness of each further kind.
	Also []poison.Value `json:"also,omitempty"`
	// Servers admitted poison of this kind, and Object is what the first of them was sent.
	Servers []release.Version `json:"servers"`
	Object  map[string]any    `json:"object"`
	// Guard is nil if none held on all servers.
	Guard *Guard `json:"guard"`
}

// Untested is a field of which nothing is known on some servers.
type Untested struct {
	Place
	Reason  string            `json:"reason"`
	Servers []release.Version `json:"servers,omitempty"`

	failed bool // the audit could not run, as opposed to not reaching one field
}

func newReport(servers []release.Version) *Report {
	notes := []string{"Admission webhooks were not consulted, and no conversion webhook was called."}
	if servers[0].Compare(poison.FirstCEL) < 0 {
		notes = append(notes, "Before 1.25 a server drops CEL rules, so no guard here relies on one.")
	}
	return &Report{Servers: servers, Findings: []Finding{}, Untested: []Untested{}, Clean: []Typed{}, Lookalikes: []Typed{}, Notes: notes}
}

// Fails reports whether a finding has this rank or a likelier one.
func (r *Report) Fails(rank poison.Rank) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rank <= rank })
}

// Incomplete reports whether a CRD could not be installed, a server was lost, or none of the fields was reached.
func (r *Report) Incomplete() bool {
	return slices.ContainsFunc(r.Untested, func(u Untested) bool { return u.failed }) || len(r.Untested) > 0 && len(r.Findings)+len(r.Clean) == 0
}

// add takes a target's trials, one for each server.
func (r *Report) add(target *Target, trials []trial) {
	r.plainStrings += target.plainStrings
	for _, s := range target.lookalikes {
		r.Lookalikes = append(r.Lookalikes, Typed{Place: target.place(s.field), Basis: s.Basis})
	}
	for i, s := range target.suspects {
		outcomes := make([]*outcome, len(trials))
		for column, t := range trials {
			if t.err != nil {
				outcomes[column] = &outcome{untested: t.err.Error()}
			} else {
				outcomes[column] = t.outcomes[i]
			}
			if reason := outcomes[column].untested; reason != "" {
				r.addUntested(Untested{target.place(s.field), reason, r.Servers[column : column+1 : column+1], t.err != nil})
			}
		}
		r.addField(target, s, outcomes)
	}
}

func (r *Report) addUntested(u Untested) {
	if last := len(r.Untested) - 1; last >= 0 && r.Untested[last].Place == u.Place && r.Untested[last].Reason == u.Reason {
		r.Untested[last].Servers = append(r.Untested[last].Servers, u.Servers...)
	} else {
		r.Untested = append(r.Untested, u)
	}
}

func (r *Report) addField(target *Target, s suspect, outcomes []*outcome) {
	var hits []hit
	servers, complete := map[poison.Kind][]release.Version{}, true
	for column, o := range outcomes {
		complete = complete && o.untested == ""
		for _, h := range o.hits {
			if servers[h.kind] == nil {
				hits = append(hits, h)
			}
			servers[h.kind] = append(servers[h.kind], r.Servers[column])
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return int(a.rank - b.rank) })
	typed := Typed{target.place(s.field), s.Type, s.Basis}
	if len(hits) == 0 && complete {
		r.Clean = append(r.Clean, typed)
	}
	guard := r.provedGuard(s, outcomes, hits)
	lead := -1 // the finding that further kinds of poison are added to
	for _, h := range hits {
		if h.kind != reencoding && lead >= 0 {
			r.Findings[lead].Also = append(r.Findings[lead].Also, h.witness)
			continue
		}
		if h.kind != reencoding {
			lead = len(r.Findings)
		}
		r.Findings = append(r.Findings, Finding{
			Typed: typed, Rank: h.rank, Kind: h.kind, Witness: h.witness, Error: h.err.Error(), Servers: servers[h.kind], Guard: guard,
			Object: newBuilder(target, target.schema).build(h.draft, target.crd.Spec.Group+"/"+typed.Version),
		})
	}
}

// provedGuard gives the best guard that held on each server that reached the field.
func (r *Report) provedGuard(s suspect, outcomes []*outcome, hits []hit) *Guard {
	for _, g := range guardsFor(s, true) {
		held := true
		for column, o := range outcomes {
			if o.untested == "" {
				held, g.ProvedOn = held && o.proves(g, hits), append(g.ProvedOn, r.Servers[column])
			}
		}
		if held {
			return new(g.withMarkers(s))
		}
	}
	return nil
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return int(a.Rank - b.Rank) })
}
