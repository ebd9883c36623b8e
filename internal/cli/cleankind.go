package cli

import "context"

func (a *app) cleanKind(context.Context, bool) error { return nil }
