package reach

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"salve/internal/limit"
	"salve/internal/reach/loadable"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A Fallback is a [Unit] that can say, without solving anything, what could load each of
// its packages. It is asked when its Build exceeded a limit. The answer is never stored.
// The findings of any other unit then stay undecided.
type Fallback interface {
	// Parts returns the project's files and the unit's packages. A package that it leaves
	// out is undecided, so it returns none if unread code could load anything. The context
	// ends once the parts have been searched.
	Parts(ctx context.Context) []loadable.Part
}

const fallbackAssumption = "all the code that runs is in the checkout and its dependencies, and loads only what it names or requires"

// within runs a step of the analysis. If that exceeds the budget, it returns the limit in
// the place of an error, and tells the user the first time.
func (d *Driver) within(ctx context.Context, budget limit.Budget, step func(context.Context) error) (*limit.Exceeded, error) {
	err := budget.Run(ctx, step)
	exceeded, ok := errors.AsType[*limit.Exceeded](err)
	if !ok {
		return nil, err
	}
	if d.exceeded == nil {
		d.exceeded = exceeded
		why := fmt.Sprintf("the analysis exceeded the %s, so some findings are judged only by whether their package can be loaded; raise %s", exceeded.Limit, exceeded.Flag)
		cmp.Or(d.Status, status.Discard).Warn(why)
		status.ReportFault(ctx, vuln.FaultLimit, why)
	}
	return exceeded, nil
}

func stoppedBy(cause *limit.Exceeded) string {
	return fmt.Sprintf("Calls were not followed, as the analysis exceeded the %s (%s).", cause.Limit, cause.Flag)
}

// fallBack returns the verdicts on a unit that has no graph, by the findings' index.
func (d *Driver) fallBack(ctx context.Context, unit Unit, findings []vuln.Finding, cause *limit.Exceeded) map[int]vuln.Verdict {
	var idle map[string]loadable.Use
	if fallback, ok := unit.(Fallback); ok {
		err := d.Budget.WithGrace().Run(ctx, func(ctx context.Context) error {
			idle = loadable.Idle(ctx, fallback.Parts(ctx))
			return ctx.Err()
		})
		if err != nil {
			idle = nil
		}
	}
	stopped := stoppedBy(cause)
	verdicts := map[int]vuln.Verdict{}
	for i, f := range findings {
		if !unit.Has(f.Package) {
			continue
		}
		switch idle[Label(f.Package)] {
		case loadable.Never:
			verdicts[i] = dismiss(vuln.ReasonNotImported, fmt.Sprintf("%s No import, string or requirement names %s.", stopped, f.Package.Name), nil, fallbackAssumption)
		case loadable.ByTooling:
			verdicts[i] = dismiss(vuln.ReasonTestsOnly, fmt.Sprintf("%s Only tests and tooling can load %s.", stopped, f.Package.Name), nil, fallbackAssumption)
		default:
			verdicts[i] = Undecided(vuln.ReasonNotAnalyzed, fmt.Sprintf("%s %s may be loaded.", stopped, f.Package.Name), nil)
		}
	}
	return verdicts
}
