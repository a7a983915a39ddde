package inventory

import (
	"salve/internal/source"
	"salve/internal/vuln"
)

// listGaps lists the parts of the project that were not looked at, and may hold
// a dependency file.
func (r *reading) listGaps() {
	isDependencyFile := func(file string) bool {
		return r.isRead(file) || unreadKind(file) != nil
	}
	for _, gap := range r.project.Gaps {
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
			entry.Fault = !r.project.IsIgnored(gap.Path) || isDependencyFile(gap.Path)
		default:
			entry.Fault = true
		}
		r.Unchecked = append(r.Unchecked, entry)
		if isDependencyFile(gap.Path) {
			r.Unreadable = append(r.Unreadable, gap.Path)
		}
	}
}
