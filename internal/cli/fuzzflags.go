package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/reports"
)

type fuzzFlags struct{}

func (f *fuzzFlags) add(*cobra.Command) {}

func (f *fuzzFlags) probes() ([]run.Probe, error) { return nil, nil }

func (f *fuzzFlags) record() *reports.Fuzz { return nil }
