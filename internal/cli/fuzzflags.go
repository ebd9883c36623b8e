package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/poison/matrix"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/reports"
)

const maxFuzzInputs = 1_000_000

// fuzzFlags add generated values to the corpus that the poison rows send.
type fuzzFlags struct {
	generated reports.Fuzz
	seeded    bool
}

func (f *fuzzFlags) add(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.generated.Inputs, "fuzz", 0, "send `N` generated values of each Go type in the poison rows, beside the corpus")
	cmd.Flags().Func("seed", "the `number` from which --fuzz generates (default a new one, which is reported)", func(text string) (err error) {
		f.seeded = true
		if f.generated.Seed, err = strconv.ParseInt(text, 10, 64); err != nil {
			return errors.New("it is no whole number")
		}
		return nil
	})
}

func (f *fuzzFlags) probes() ([]run.Probe, error) {
	switch {
	case f.generated.Inputs < 0 || f.generated.Inputs > maxFuzzInputs:
		return nil, fmt.Errorf("--fuzz takes a number from 0 to %d", maxFuzzInputs)
	case f.seeded && f.generated.Inputs == 0:
		return nil, errors.New("--seed is for generated values; say how many with --fuzz N")
	case !f.seeded:
		f.generated.Seed, f.seeded = int64(rand.Int32()), f.generated.Inputs > 0
	}
	return matrix.Probes(f.generated), nil
}

func (f *fuzzFlags) record() *reports.Fuzz {
	if f.generated.Inputs == 0 {
		return nil
	}
	return &f.generated
}
