package managers

import (
	"io/fs"
	"os"
	"strings"

	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// patchFaults returns the releases that went though patch-package patches them. The patch
// would no longer apply, and outside CI that does not even fail the install. pnpm and Yarn
// refuse as much for their own patches.
func (m *Manager) patchFaults(before, now []vuln.Package) (faults []manager.Fault) {
	patches, _ := fs.Glob(os.DirFS(m.Runner.Dir), "patches/*.patch") // the pattern is valid
	if len(patches) == 0 {
		return nil
	}
	for _, pkg := range before {
		if pkg.IsAmong(now) {
			continue
		}
		// The name is "parent++@scope+name+1.0.0", and then ".dev" or "+001+title".
		stem := "+" + strings.ReplaceAll(pkg.Name, "/", "+") + "+" + pkg.Version
		for _, patch := range patches {
			if name := strings.Replace(patch, "/", "+", 1); strings.Contains(name, stem+".") || strings.Contains(name, stem+"+") {
				faults = append(faults, manager.Fault{Package: pkg, Blocked: obstacle(manager.LocalPatch, "it would move %s %s, which %s patches", pkg.Name, pkg.Version, m.Path(patch))})
			}
		}
	}
	return faults
}
