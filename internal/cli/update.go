package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/internal/update"
	"github.com/kubequirks/kubequirks/reports"
)

// checkUpdatable refuses, before any server starts, what is not a file on disk.
func checkUpdatable(chosen *selection) error {
	for _, s := range chosen.scenarios {
		if chosen.builtIn[s] {
			return fmt.Errorf("--update rewrites files, and %s is built in; name a file or a folder, such as %s in a checkout", s.Name, s.File)
		}
		if info, err := os.Stat(s.File); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("--update cannot rewrite %s; save it as a file first", s.File)
		}
	}
	if len(chosen.probes) > 0 {
		return fmt.Errorf("--update rewrites files, and %s has none", chosen.probes[0].Scenario.Name)
	}
	return nil
}

// update rewrites each file that it can, and makes the results agree with the new files.
func (a *app) update(ctx context.Context, plan run.Plan, results *reports.Results) error {
	if ctx.Err() != nil {
		a.log.Linef("the run was cut short, so no file is updated")
		return nil
	}
	available, failures := plan.Harness.Available(ctx)
	if failures != nil {
		return cannotRun(failures)
	}
	for i, s := range plan.Scenarios {
		revision, err := update.Revise(s, results.Columns, results.Scenarios[i].Rows, available)
		if err == nil {
			err = revision.Save()
		}
		if failures = errors.Join(failures, err); err != nil {
			continue
		}
		if s.Source = revision.Source(); revision.Steps > 0 {
			a.log.Linef("%s: updated %s", s.File, plain.Count(revision.Steps, "step"))
		} else {
			a.log.Linef("%s: unchanged", s.File)
		}
		for _, note := range revision.Notes {
			a.log.Linef("%s: %s", s.File, note)
		}
	}
	results.Catalogue = plan.Digest()
	return cannotRun(failures)
}
