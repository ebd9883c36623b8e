// Command kubequirks asks real Kubernetes API servers what they do, and prints the compatibility matrix.
package main

import (
	"os"

	"github.com/kubequirks/kubequirks/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
