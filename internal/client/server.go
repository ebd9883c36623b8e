package client

import (
	"context"
	"fmt"
	"time"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/release"
)

// Version asks the server for its release, which it also gives in the server's own spelling.
func (c *Client) Version(ctx context.Context) (release.Version, string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	response, err := Must(c.Get(ctx, "/version"))
	if err != nil {
		return release.Version{}, "", fmt.Errorf("asking the server for its version: %w", err)
	}
	gitVersion := object.At[string](response.Object(), "gitVersion")
	v, err := release.Parse(gitVersion)
	return v, gitVersion, err
}
