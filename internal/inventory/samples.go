package inventory

import (
	"strings"

	"salve/internal/inventory/lockfile"
)

// excuseSamples keeps files that nobody installs from counting as faults in
// production: the input of tests, and the templates of project generators.
func (inv *Inventory) excuseSamples() {
	for i := range inv.Unchecked {
		if u := &inv.Unchecked[i]; lockfile.IsTestInput(u.File) || strings.Contains(u.File, "{{") {
			u.Dev = true
		}
	}
}
