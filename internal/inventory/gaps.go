package inventory

import (
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/inventory/python"
	"salve/internal/source"
	"salve/internal/vuln"
)

// listGaps lists the parts of the project that were not looked at, and may hold
// a dependency file.
func (inv *Inventory) listGaps(project *project, formats []lockfile.Format) {
	isDependencyFile := func(file string) bool {
		return python.Matches(file) || len(unsupported([]string{file})) > 0 ||
			slices.ContainsFunc(formats, func(f lockfile.Format) bool { return f.Matches(file) })
	}
	for _, gap := range project.Gaps {
		if !gap.MayHold(isDependencyFile) {
			continue
		}
		entry := vuln.Unchecked{File: gap.Path, Why: "it " + gap.Why}
		switch gap.Kind {
		case source.OutsideLink:
			entry.Why = errOutside.Error()
		case source.Submodule:
			// Checkouts often leave out themes, documents and data on purpose.
		case source.Unreadable:
			// A folder that git ignores is no part of the project, such as a database's files.
			entry.Fault = !project.IsIgnored(gap.Path) || isDependencyFile(gap.Path)
		default:
			entry.Fault = true
		}
		inv.Unchecked = append(inv.Unchecked, entry)
		if isDependencyFile(gap.Path) {
			inv.Unreadable = append(inv.Unreadable, gap.Path)
		}
	}
}
