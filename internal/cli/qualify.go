package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/reports"
)

// qualifyFlags turn a run into the qualification of a distribution.
type qualifyFlags struct {
	vendor, product, knownFile string
	known                      []reports.KnownDeviation
}

func (f *qualifyFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.vendor, "vendor", "", "who makes the distribution under test")
	cmd.Flags().StringVar(&f.product, "product", "", "the distribution's name")
	cmd.Flags().StringVar(&f.knownFile, "known", "", "a `file` of accepted deviations, each with its reason")
}

func (f *qualifyFlags) load() (err error) {
	if f.knownFile != "" {
		f.known, err = reports.ReadKnown(f.knownFile)
	}
	return err
}

func (f *qualifyFlags) apply(results *reports.Results, existingCluster bool) {
	if existingCluster || f.vendor != "" || f.product != "" || f.knownFile != "" {
		results.Qualify(f.vendor, f.product, f.known)
	}
}
