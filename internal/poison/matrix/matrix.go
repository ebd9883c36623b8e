// Package matrix gives the matrix its rows of poison values: each kind, by guard, with its shortest witness.
package matrix

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/reports"
)

// Probes gives a probe for each subject. Beside the corpus, each sends generated.Inputs values.
func Probes(generated reports.Fuzz) []run.Probe {
	var installs sync.Map // the probes share one CRD on each cluster
	var probes []run.Probe
	for _, subject := range poison.Subjects() {
		rows := rowsOf(subject)
		probes = append(probes, run.Probe{
			Scenario: describe(subject, rows, generated),
			Run: func(ctx context.Context, cluster *harness.Cluster) ([]reports.Cell, error) {
				install, _ := installs.LoadOrStore(cluster, sync.OnceValues(func() (*batch.Checker, error) { return batch.Install(ctx, cluster.Config) }))
				checker, err := install.(func() (*batch.Checker, error))()
				if err != nil {
					return nil, err
				}
				s := &search{checker: checker, subject: subject, version: cluster.Version}
				return s.cells(ctx, rows, generated)
			},
		})
	}
	return probes
}

// row is one kind behind one guard. Without a kind it is any poison behind a guard of ours,
// and without a guard it is any poison that no other row has.
type row struct {
	guard *poison.Guard
	kind  poison.Kind
}

func rowsOf(subject poison.Subject) []row {
	var rows, ours []row
	for i, guard := range subject.Guards {
		if guard.Ours {
			ours = append(ours, row{guard: &subject.Guards[i]})
			continue
		}
		for _, leak := range guard.Leaks {
			rows = append(rows, row{&subject.Guards[i], leak.Kind})
		}
	}
	return slices.Concat(rows, []row{{}}, ours)
}

func (r row) name() string {
	switch {
	case r.guard == nil:
		return "any other kind of poison"
	case r.kind == "":
		return r.guard.Name + ": any poison"
	}
	return fmt.Sprintf("%s: %s", r.guard.Name, r.kind)
}

func (r row) covers(o batch.Outcome) bool {
	if r.guard == nil {
		return !o.Guard.Ours && !slices.ContainsFunc(o.Guard.Leaks, func(leak poison.Leak) bool { return leak.Kind == o.Kind })
	}
	return r.guard == o.Guard && (r.kind == "" || r.kind == o.Kind)
}

func describe(subject poison.Subject, rows []row, generated reports.Fuzz) reports.Scenario {
	goType := string(subject.Guards[0].Type)
	if subject.Guards[0].Type.IsInteger() {
		goType = "sized integer"
	}
	s := reports.Scenario{
		Name:  "poison-" + subject.Name,
		Title: fmt.Sprintf("The shortest value that gets past each guard and that a controller's %s cannot decode", goType),
		Tags:  []string{"poison", "decoding", "crd"},
		Why:   "The server checks a value against the CRD's schema, not against the Go type. One value that does not decode fails every typed LIST.",
		Fix:   "Run kubequirks audit on the CRD: it prints a guard for each field. Before 1.25 a CEL rule is dropped, so use the pattern.",
	}
	if s.Command = "kubequirks run " + s.Name; generated.Inputs > 0 {
		s.Command += fmt.Sprintf(" --fuzz %d --seed %d", generated.Inputs, generated.Seed)
	}
	for _, r := range rows {
		s.Rows = append(s.Rows, reports.Row{Name: r.name(), ProvesFix: r.guard != nil && r.guard.Ours})
	}
	return s
}
