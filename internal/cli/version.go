package cli

import "runtime/debug"

// release is set by the linker for a release build; see the Makefile.
var release string

// buildVersion returns the release, or else what Go recorded of the commit.
func buildVersion() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
