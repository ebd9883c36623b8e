package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/scenario"
)

// Qualification is the verdict on a distribution as a whole, against upstream of the same version.
type Qualification struct {
	Vendor  string `json:"vendor,omitempty"`
	Product string `json:"product,omitempty"`
	// Result is conformant, partial or deviates.
	Result string `json:"result"`
	// NoLongerDeviate lists the known deviations that ran and were as expected.
	NoLongerDeviate []KnownDeviation `json:"noLongerDeviate,omitempty"`
}

// Qualify marks the known deviations and sets the results' Qualification.
func (r *Results) Qualify(vendor, product string, known []KnownDeviation) {
	q := &Qualification{Vendor: vendor, Product: product, Result: "conformant"}
	for _, deviation := range known {
		if deviated, passed := r.accept(deviation); passed && !deviated {
			q.NoLongerDeviate = append(q.NoLongerDeviate, deviation)
		} else if !deviated {
			r.Notes = append(r.Notes, "This known deviation matches no step that ran: "+deviation.name())
		}
	}
	if r.Tally().Deviates > 0 {
		q.Result = "deviates"
	} else if r.Qualification = nil; r.ExitCode(true) != 0 {
		q.Result = "partial"
	}
	r.Qualification = q
}

func (r *Results) accept(known KnownDeviation) (deviated, passed bool) {
	for _, s := range r.Scenarios {
		for _, row := range s.NamedRows() {
			if s.Name != known.Scenario || cmp.Or(known.Step, row.Name) != row.Name {
				continue
			}
			for i, cell := range row.Cells {
				if passed = passed || cell.Verdict == scenario.AsExpected; cell.Verdict == scenario.Deviates {
					row.Cells[i].Known, deviated = known.Reason, true
				}
			}
		}
	}
	return deviated, passed
}

func (r *Results) qualificationRemarks() []string {
	q := r.Qualification
	if q == nil {
		return nil
	}
	var remarks, servers []string
	for _, gone := range q.NoLongerDeviate {
		remarks = append(remarks, "No longer deviates, so remove it from the known list: "+gone.name())
	}
	for _, column := range r.Columns {
		servers = append(servers, cmp.Or(column.GitVersion, column.Name()))
	}
	result := q.Result
	if known := r.Tally().Known; known > 0 {
		result += ", with " + plain.Count(known, "known deviation")
	}
	name := cmp.Or(strings.TrimSpace(q.Vendor+" "+q.Product), "the cluster")
	return append(remarks, fmt.Sprintf("Qualification of %s (%s) against catalogue %.19s: %s", name, strings.Join(servers, ", "), r.Catalogue, result))
}

func (k KnownDeviation) name() string { return strings.TrimSuffix(k.Scenario+": "+k.Step, ": ") }
