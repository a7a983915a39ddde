package golang

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/lang/golang/mention"
	"salve/internal/status"
	"salve/internal/vuln"
)

// reportUndownloaded reports a fault if this platform's build needs a module that
// the go command could not get, and says whether it did.
func (a *analysis) reportUndownloaded(ctx context.Context) bool {
	at := slices.IndexFunc(a.gaps, func(gap mention.Gap) bool { return gap.Package.Absent && gap.Phase == mention.Built })
	if at >= 0 {
		status.ReportFault(ctx, vuln.FaultSource, fmt.Sprintf("%s: %s; try again, or run `go mod download`", a.file(), a.gaps[at].Why))
	}
	return at >= 0
}
