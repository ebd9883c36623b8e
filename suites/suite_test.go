package suites_test

import (
	"context"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

func TestCatalogue(t *testing.T) {
	g := NewWithT(t)
	catalogue, err := fixtures.All()
	g.Expect(err).NotTo(HaveOccurred())
	h, err := harness.New(harness.Options{Binaries: binaries.OptionsFromEnv(), Log: t.Output()})
	g.Expect(err).NotTo(HaveOccurred())
	versions, err := h.Resolve(t.Context(), os.Getenv("KUBEQUIRKS_K8S"))
	g.Expect(err).NotTo(HaveOccurred())

	for _, v := range versions {
		describeVersion(h, v, catalogue)
	}
	RegisterFailHandler(Fail)
	suite, reporter := GinkgoConfiguration()
	suite.FailOnEmpty = true
	RunSpecs(t, "kubequirks", suite, reporter)
}

// describeVersion boots once, and only if the label filter leaves one of its specs.
func describeVersion(h *harness.Harness, v release.Version, catalogue []*scenario.Scenario) {
	versionLabels := Label(v.MinorString(), v.String())
	Describe("Kubernetes "+v.String(), versionLabels, Ordered, ContinueOnFailure, func() {
		var cluster *harness.Cluster
		var results *reports.Results
		var chosen []*scenario.Scenario

		BeforeAll(func(ctx context.Context) {
			keep := func(started *harness.Cluster) {
				DeferCleanup(started.Stop)
				cluster = started
			}
			var kept []*harness.Cluster
			results = run.Run(ctx, run.Plan{
				Harness: h, Versions: []release.Version{v}, Scenarios: chosen,
				Keep: func(started *harness.Cluster) { kept = append(kept, started) },
			})
			for _, started := range kept {
				keep(started)
			}
			Expect(results.Columns[0].Error).To(BeEmpty())
			if cluster == nil {
				started, err := h.Start(ctx, v, nil)
				Expect(err).NotTo(HaveOccurred())
				keep(started)
			}
		})

		for _, s := range catalogue {
			if !s.Kubernetes.Contains(v) {
				continue
			}
			index := len(chosen)
			if Label(slices.Concat(s.Tags, []string(versionLabels))...).MatchesLabelFilter(GinkgoLabelFilter()) {
				chosen = append(chosen, s)
			}
			It(s.Name+": "+s.Title, Label(s.Tags...), func() { expectAsExpected(results.Scenarios[index]) })
		}
		describeClients(func() *harness.Cluster { return cluster })
	})
}

func expectAsExpected(s reports.Scenario) {
	var notJudged string
	for _, row := range s.NamedRows() {
		cell := row.Cells[0]
		Expect(cell.Findings).To(BeEmpty(), "the step %q deviates", row.Name)
		Expect(cell.Verdict).NotTo(Equal(scenario.Error), cell.Reason)
		if cell.Verdict == scenario.Skipped || cell.Verdict == scenario.Unrecorded {
			notJudged = cell.Reason
		}
	}
	if notJudged != "" {
		Skip(notJudged)
	}
}
