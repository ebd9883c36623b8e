// Package buildinfo says which kubequirks this is.
package buildinfo

import "runtime/debug"

// stamped is set by the Makefile, through the linker.
var stamped string

// Version is the release or commit that was built.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	if stamped == "" {
		return "(devel)"
	}
	return stamped
}
