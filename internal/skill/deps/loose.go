package deps

import (
	"fmt"
	"slices"
)

// warnOfLoose names the chosen findings that no package manager can upgrade, such
// as a script from a CDN, so that they do not read as "nothing to do".
func (ws *workspace) warnOfLoose() {
	for _, pkg := range ws.before.Inventory.Loose {
		if slices.ContainsFunc(ws.findingsOf(pkg), ws.chooses) {
			ws.Status.Warn(fmt.Sprintf("%s %s is not upgraded, as %s; change %s:%d yourself", pkg.Name, pkg.Version, pkg.Unmanaged, pkg.File, pkg.Line))
		}
	}
}
