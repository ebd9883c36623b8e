package batch

import (
	"context"

	"github.com/kubequirks/kubequirks/internal/client"
)

// Through gives a checker that passes each of the real server's answers through edit.
func (c *Checker) Through(edit func(*client.Response)) *Checker {
	return &Checker{fields: c.fields, send: func(ctx context.Context, request client.Request) (*client.Response, error) {
		response, err := c.send(ctx, request)
		if err == nil {
			edit(response)
		}
		return response, err
	}}
}
