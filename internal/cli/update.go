package cli

import (
	"errors"

	"github.com/kubequirks/kubequirks/reports"
)

func checkUpdatable(*selection) error { return errors.New("--update is not built yet") }

func (a *app) update(*selection, *reports.Results) error { return nil }
