package deps

import (
	"fmt"
	"slices"
)

// warnOfLoose names the chosen findings that no package manager can upgrade, such
// as a script from a CDN, so that they do not read as "nothing to do".
func (b *workspace) warnOfLoose() {
	for _, pkg := range b.before.Inventory.Loose {
		if slices.ContainsFunc(b.findingsOf(pkg), b.chooses) {
			b.Status.Warn(fmt.Sprintf("%s %s is not upgraded, as %s; change %s:%d yourself", pkg.Name, pkg.Version, pkg.Unmanaged, pkg.File, pkg.Line))
		}
	}
}
