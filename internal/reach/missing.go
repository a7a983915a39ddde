package reach

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/status"
	"salve/internal/vuln"
)

// A MissingSource is a published release whose code could not be had.
type MissingSource struct {
	Package vuln.Package
	Why     string
	// Withheld is set when a retry would not help: the registry lacks the release,
	// or may not be asked for it, as with a private package.
	Withheld bool
}

// ReportMissing reports a fault if a production package's source is missing.
// Withheld ones count only if no source at all was read, which points to a wrong
// registry. remedy says how to supply the source.
func ReportMissing(ctx context.Context, missing []MissingSource, read int, remedy string) {
	missing = slices.DeleteFunc(slices.Clone(missing), func(m MissingSource) bool { return m.Package.Dev || m.Withheld && read > 0 })
	if len(missing) == 0 {
		return
	}
	first := missing[0]
	subject := first.Package.Name + " " + first.Package.Version
	if len(missing) > 1 {
		subject += fmt.Sprintf(" and %d more", len(missing)-1)
	}
	status.ReportFault(ctx, vuln.FaultSource, fmt.Sprintf("the source of %s was not read: %s; try again, or %s", subject, first.Why, remedy))
}
