package hostcve

import (
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// The causes of skill.yaml, beside those of the package managers.
const (
	causeFiltered    = harness.Filtered
	causeUnknownID   = "unknown_advisory"
	causeNoFix       = "no_fix"
	causeOwnsData    = "owns_data"
	causeRemoves     = "removes"
	causeDowngrades  = "downgrades"
	causeExcluded    = "excluded"
	causeNoWayBack   = "no_way_back"
	causeNoSnapshot  = "no_snapshot"
	causeUnhealthy   = "unhealthy"
	causeHealth      = "health"
	causeServiceDown = "service_down"
	causeBadConfig   = "bad_config"
	causeTooOld      = "too_old"
	causeStillListed = "still_listed"
)

// explain turns a package manager's fault, or a full disk, into a failure.
func (tx *transaction) explain(err error, installed packages.Inventory) error {
	if full, ok := errors.AsType[*host.SpaceError](err); ok {
		return &harness.Failure{Outcome: harness.CleanFailure, Cause: string(packages.DiskFull), Detail: full.Error(), TargetWide: full.Free < headroom}
	}
	fault, ok := errors.AsType[*packages.Fault](err)
	if !ok {
		return err
	}
	mentioned := fault.Mentioned(installed)
	failure := &harness.Failure{
		Outcome: harness.CleanFailure, Cause: string(fault.Cause), Detail: fault.Detail, Output: fault.Output,
		Facts: tx.facts(), Suspects: tx.suspects(mentioned...),
	}
	switch fault.Cause {
	case packages.Locked, packages.DiskFull, packages.RepoDown:
		failure.TargetWide, failure.Suspects = true, nil
	case packages.BadSignature:
		failure.Outcome = harness.PolicyViolation
	case packages.Unresolvable, packages.FileConflict, packages.OnHold:
		failure.Outcome = harness.PackageConflict
		if i := slices.IndexFunc(mentioned, func(name string) bool { return tx.suspects(name) == nil }); i >= 0 {
			failure.Facts["blocker"] = mentioned[i]
		}
	}
	return failure
}

// facts are those of any failure of the change.
func (tx *transaction) facts() map[string]string {
	if !tx.single() {
		return map[string]string{}
	}
	return map[string]string{"package": tx.work[0].Source}
}

// suspects returns the keys of the items that upgrade one of the packages.
func (tx *transaction) suspects(names ...string) []string {
	var keys []string
	for _, w := range tx.work {
		if lists.Overlap(packages.Names(w.Fixes), names) {
			keys = append(keys, w.key)
		}
	}
	return keys
}

// withoutSuperseded drops the removal of a build while a newer one of the same
// name stays, which is how old kernels go.
func withoutSuperseded(changes []packages.Change, installed packages.Inventory) []packages.Change {
	staying := packages.Inventory{Format: installed.Format, Packages: slices.Clone(installed.Packages)}
	for _, c := range changes {
		staying.Packages = append(slices.DeleteFunc(staying.Packages, func(p packages.Package) bool { return p == c.From }), c.To)
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c packages.Change) bool {
		newest, found := staying.Newest(c.From)
		return c.Removes() && found && installed.Format.Compare(newest.Version, c.From.Version) > 0
	})
}

// violation returns the first rule that the changes break. It is asked of the
// plan, and again of what really happened.
func (tx *transaction) violation(changes []packages.Change) *harness.Failure {
	for _, c := range changes {
		failure := &harness.Failure{Outcome: harness.PolicyViolation, Facts: tx.facts(), Suspects: tx.suspects(c.Name(), c.By)}
		switch p, settings := c.From, tx.Settings; {
		case c.Adds():
			continue
		case c.Removes() && !matches(settings.AllowRemove, p.Name):
			failure.Cause, failure.Detail = causeRemoves, "the upgrade removes "+p.String()
			if c.By == "" {
				failure.Facts["blocker"] = p.Name
			}
		case !c.Removes() && tx.manager.Format().Compare(c.To.Version, p.Version) < 0:
			failure.Cause, failure.Detail = causeDowngrades, fmt.Sprintf("the upgrade takes %s down to %s", p, c.To.Version)
		case matches(settings.Exclude, p.Name, p.Source):
			failure.Cause, failure.Detail = causeExcluded, fmt.Sprintf("the upgrade changes %s, which --exclude-package names", p.Name)
		case !settings.mayChangeData(p):
			return dataRefusal(p)
		case settings.ownsData(p) && !tx.single():
			failure.Cause, failure.Detail = causeOwnsData, fmt.Sprintf("the batch changes %s, which owns data and must go alone", p.Name)
		default:
			continue
		}
		return failure
	}
	return nil
}
