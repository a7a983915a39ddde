package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// conclusion returns the error that sets the exit code of a triage whose reports
// are written. It holds the first cause, since warnings may be off.
func (f *triageFlags) conclusion(done *analysis) error {
	switch result, broken := done.result, done.brokenFiles(); {
	case result.CheckedNothing():
		return fmt.Errorf("no dependency could be checked: %s", result.Faults[0].Why)
	case len(broken) > 0 && f.policy != "" && len(f.from) == 0:
		return status.WithHint(errors.New(broken[0].String()), "under --policy, breaking a file must not hide its findings; repair it, or exclude it in the policy")
	case f.gate.Refuses(result):
		return status.WithHint(incompleteError(result.Faults), "put that right and run again, or accept a partial result with --allow-incomplete")
	case !f.gate.Passes(result):
		return status.ErrGateFailed
	}
	return nil
}

// brokenFiles returns the dependency files that gave nothing.
func (a *analysis) brokenFiles() []vuln.Unchecked {
	return slices.DeleteFunc(slices.Clone(a.inventory.Unchecked), func(u vuln.Unchecked) bool {
		return u.Name != "" || !slices.Contains(a.inventory.Unreadable, u.File)
	})
}

func incompleteError(faults []vuln.Fault) error {
	if len(faults) > 1 {
		return fmt.Errorf("the triage is incomplete, by %d faults; the first: %s", len(faults), faults[0].Why)
	}
	return fmt.Errorf("the triage is incomplete: %s", faults[0].Why)
}

// analyzeForFix triages a fix's project, or its upgraded copy. It fails where
// the triage could not look, so that this never reads as nothing left to upgrade.
func analyzeForFix(ctx context.Context, s fixSettings, f *triageFlags, sink status.Sink) (*analysis, error) {
	done, err := analyze(ctx, f, sink)
	if err != nil {
		return nil, err
	}
	faults := done.result.FaultsAgainstVerifying()
	if f.dir == s.Dir {
		done.result.AddFaults(triage.Filter{CVEs: s.CVEs, Packages: s.Packages}.Check(ctx, done.result, done.db, status.Discard)...)
		faults = done.result.FaultsAgainstPlanning()
	}
	switch {
	case done.result.CheckedNothing():
		err = f.conclusion(done)
	case len(faults) == 0:
	case s.AllowIncomplete:
		sink.Warn(incompleteError(faults).Error())
	default:
		err = status.WithHint(incompleteError(faults), "put that right and run again, or upgrade what could be checked with --allow-incomplete")
	}
	if err != nil {
		return nil, errors.Join(err, done.db.Close())
	}
	return done, nil
}
