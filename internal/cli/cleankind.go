package cli

import (
	"context"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/plain"
)

func (a *app) cleanKind(ctx context.Context, dryRun bool) error {
	names, err := harness.CleanKind(ctx, harness.Options{Binaries: binaries.OptionsFromEnv(), Log: a.log}, dryRun)
	for _, name := range names {
		if err := a.print(plain.Line(name) + "\n"); err != nil {
			return err
		}
	}
	verb := "removed"
	if dryRun {
		verb = "would remove"
	}
	a.log.Linef("%s %s", verb, plain.Count(len(names), "kind cluster"))
	return cannotRun(err)
}
