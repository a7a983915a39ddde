package python

import (
	"context"
	"errors"

	"salve/internal/archive"
	"salve/internal/download"
	"salve/internal/lang/python/pypi"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// reportFailures reports the pinned releases whose source could not be fetched.
// failures holds each one's error, or nil. A release past a size limit is no fault.
func reportFailures(ctx context.Context, pinned []vuln.Package, failures []error) {
	var missing []reach.MissingSource
	read := 0
	for i, pkg := range pinned {
		switch err := failures[i]; {
		case err == nil:
			read++
		case !errors.Is(err, download.ErrTooLarge) && !errors.Is(err, archive.ErrLimit):
			withheld := errors.Is(err, pypi.ErrNotListed) || errors.Is(err, pypi.ErrIndexNotAllowed)
			missing = append(missing, reach.MissingSource{Package: pkg, Why: err.Error(), Withheld: withheld})
		}
	}
	reach.ReportMissing(ctx, missing, read, "install the project and name its environment with --python-env")
}
