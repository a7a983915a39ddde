package javascript

import (
	"context"
	"errors"

	"salve/internal/archive"
	"salve/internal/download"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/npm"
	"salve/internal/reach"
)

// reportMissing reports the locked releases that code asks for, and whose source
// could not be fetched. One from git, or past a size limit, is no fault.
func reportMissing(ctx context.Context, solver *flow.Solver) {
	var missing []reach.MissingSource
	for _, pkg := range solver.Missing() {
		err := pkg.Missing
		if pkg.Version == "" || errors.Is(err, npm.ErrNotPublished) || errors.Is(err, download.ErrTooLarge) || errors.Is(err, archive.ErrLimit) {
			continue
		}
		withheld := errors.Is(err, download.ErrNotFound) || errors.Is(err, npm.ErrNotAllowed)
		missing = append(missing, reach.MissingSource{Package: pkg.Package, Why: err.Error(), Withheld: withheld})
	}
	reach.ReportMissing(ctx, missing, len(solver.Sources()), "install the project's packages, as with `npm ci --ignore-scripts`")
}
