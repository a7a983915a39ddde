package deps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
	"salve/internal/version"
	"salve/internal/vuln"
)

// An upgrade is an item's data. Its JSON is stored in the run's log.
type upgrade struct {
	Place
	Name string `json:"name"`
	From string `json:"from"`
	// Versions clear the findings, and are ascending. A removal has none.
	Versions []string `json:"versions,omitempty"`
	Remove   bool     `json:"remove,omitempty"`
	// Installed is set when From is only in the user's environment: the files
	// allow it, and a fresh install would take another.
	Installed bool            `json:"installed,omitempty"`
	Findings  []vuln.Advisory `json:"findings"`
	// ByCopy moves whichever copies of From can move. Partial is set if some then stay,
	// and with them the findings.
	ByCopy  bool `json:"by_copy,omitempty"`
	Partial bool `json:"partial,omitempty"`
	// Carried has the ids of the findings that go with the copies to another version, which
	// the project had before and keeps.
	Carried []string `json:"carried,omitempty"`
	// Planned is what the upgrade did in the plan, and Breaks the calls at risk.
	Planned effect   `json:"planned,omitzero"`
	Breaks  []string `json:"breaks,omitempty"`
}

// An effect is what an upgrade changed.
type effect struct {
	To string `json:"to,omitempty"`
	// Moves has the upgrade's own package first. It is empty if an earlier
	// upgrade had already done the job.
	Moves   []manager.Move `json:"moves,omitempty"`
	Remarks []string       `json:"remarks,omitempty"`
	// stays says which copies a partial upgrade left behind, if any.
	stays *manager.Blocked
}

// leave notes the copies that stay. With nil, there are none.
func (e *effect) leave(up upgrade, stays *manager.Blocked) {
	if e.stays = stays; stays != nil {
		e.Remarks = append(e.Remarks, fmt.Sprintf("this clears no finding, as a copy of %s %s stays: %s", up.Name, up.From, stays.Why))
	}
}

// cleared returns the findings that are gone once the upgrade is made.
func (up upgrade) cleared() []vuln.Advisory {
	if up.Partial {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(up.Findings), func(f vuln.Advisory) bool { return slices.Contains(up.Carried, f.ID) })
}

// key tells the upgrade from any other that would change the files differently.
func (up upgrade) key() string {
	return fmt.Sprint(up.Place, up.Name, up.From, up.Versions, up.Remove, up.ByCopy, len(up.Findings))
}

func upgradeOf(item harness.Item) (up upgrade, err error) {
	if err := json.Unmarshal(item.Data, &up); err != nil {
		return up, fmt.Errorf("the run's record of %s cannot be read: %w", item.ID, err)
	}
	return up, nil
}

// newest returns the highest version of the same major one as the lowest.
func (up upgrade) newest() string {
	for _, v := range slices.Backward(up.Versions) {
		if !up.Ecosystem.Rules().IsMajor(up.Versions[0], v) {
			return v
		}
	}
	return ""
}

// from returns the upgrade without its versions below one.
func (up upgrade) from(version string) upgrade {
	up.Versions = up.Versions[max(0, slices.Index(up.Versions, version)):]
	return up
}

// remaining returns the package that still has one of the upgrade's findings. Other
// versions that the project had from the start are the business of other upgrades.
func (ws *workspace) remaining(up upgrade, r *reading) (vuln.Package, bool) {
	for _, f := range r.findings[up.Place] {
		if f.Package.Name == up.Name && holds(up.Findings, f.Advisory) &&
			(f.Package.Version == up.From || !f.Package.IsAmong(ws.first().packages[up.Place])) {
			return f.Package, true
		}
	}
	return vuln.Package{}, false
}

// A resolution is what came of one upgrade from one state. The plan's are used
// again by the work, which so gets the very files that the user agreed to.
type resolution struct {
	from, to scratch.State
	key      string
	effect
	err error
}

// apply makes an upgrade in the copy, and checks it against the advisories. After
// an error the copy is as it was.
func (ws *workspace) apply(ctx context.Context, up upgrade) (resolution, error) {
	before, err := ws.read(ctx)
	if err != nil {
		return resolution{}, err
	}
	key := up.key()
	i := slices.IndexFunc(ws.resolutions, func(r resolution) bool { return r.key == key && r.from.Equal(before.state) })
	if i < 0 {
		r := resolution{from: before.state, to: before.state, key: key}
		var after *reading
		var stays *manager.Blocked
		if up.ByCopy {
			after, stays, r.err = ws.resolvePartly(ctx, up, before)
		} else {
			after, r.Remarks, r.err = ws.resolve(ctx, up, before)
		}
		if r.err == nil {
			r.to = after.state
			r.To, r.Moves = movesOf(up, before, after, differences(up.Place, before, after))
			r.leave(up, stays)
			r.err = ws.check(up, before, after, r.Moves)
		}
		if _, blocked := errors.AsType[*manager.Blocked](r.err); r.err != nil && !blocked {
			return resolution{}, errors.Join(r.err, ws.copy.Restore(before.state))
		} else if blocked {
			r.to = before.state
		}
		i, ws.resolutions = len(ws.resolutions), append(ws.resolutions, r)
	}
	if err := ws.copy.Restore(ws.resolutions[i].to); err != nil {
		return resolution{}, err
	}
	return ws.resolutions[i], ws.resolutions[i].err
}

func (ws *workspace) resolve(ctx context.Context, up upgrade, now *reading) (after *reading, remarks []string, err error) {
	u := ws.unit(up.Place)
	if u == nil || u.Manager == nil {
		return nil, nil, manager.Block(manager.Unsupported, "%s no longer has %s packages", up.Dir, up.Ecosystem)
	}
	pkg, left := ws.remaining(up, now)
	if i := slices.IndexFunc(u.group.Packages, func(p vuln.Package) bool { return p.Name == up.Name && p.Version == up.From }); up.Installed && i >= 0 {
		pkg, left = u.group.Packages[i], true
		pkg.Resolved = true
	}
	for done := []vuln.Package{}; left; pkg, left = ws.remaining(up, now) {
		versions := above(pkg, up.Versions)
		switch {
		case pkg.IsAmong(done), len(versions) == 0 && !up.Remove:
			return nil, nil, manager.Block(manager.Unmoved, "%s %s stays in %s", pkg.Name, pkg.Version, pkg.File)
		case up.Remove:
			err = u.Remove(ctx, pkg)
		default:
			remarks, err = u.Upgrade(ctx, manager.Goal{Package: pkg, Versions: versions})
		}
		if err == nil {
			now, err = ws.read(ctx)
		}
		if err != nil {
			return nil, nil, err
		}
		done = append(done, pkg)
	}
	return now, remarks, nil
}

// check refuses a change that leaves the project worse off in some way.
func (ws *workspace) check(up upgrade, before, after *reading, moves []manager.Move) error {
	if up.Installed && before == after {
		return manager.Block(manager.NotPinned, "only your environment has %s %s, and no file decides its version", up.Name, up.From)
	}
	if faults := ws.newFindings(after); len(faults) > 0 {
		return faults[0].Blocked
	}
	for _, move := range moves {
		// An unpinned version is nobody's choice.
		pinned := slices.ContainsFunc(before.packages[up.Place], func(p vuln.Package) bool { return p.Name == move.Name && !p.Resolved })
		if order, err := version.Compare(up.Ecosystem, move.To, move.From); err == nil && order < 0 && pinned && !ws.Tools[up.Ecosystem].SeveralVersions {
			return manager.Block(manager.Downgrade, "it would take %s down from %s to %s", move.Name, move.From, move.To)
		}
	}
	return nil
}

// newFindings returns the releases with a flaw that the project did not have at first.
func (ws *workspace) newFindings(now *reading) (faults []manager.Fault) {
	for place, findings := range now.findings {
		for _, f := range findings {
			if !slices.ContainsFunc(ws.first().findings[place], func(old vuln.Finding) bool {
				return old.Package.Name == f.Package.Name && slices.ContainsFunc(f.IDs(), old.HasID)
			}) {
				why := fmt.Sprintf("it would bring %s in %s %s", f.ID, f.Package.Name, f.Package.Version)
				faults = append(faults, manager.Fault{Package: f.Package, Blocked: &manager.Blocked{Cause: manager.NewFinding, Why: why}})
			}
		}
	}
	return faults
}

// outcomes gives the outcome of the obstacles that are no PACKAGE_CONFLICT.
var outcomes = map[manager.Cause]harness.Outcome{
	manager.NeedsMajor:  harness.PolicyViolation,
	manager.OwnCap:      harness.PolicyViolation,
	manager.NewFinding:  harness.PolicyViolation,
	manager.Downgrade:   harness.PolicyViolation,
	manager.LocalPatch:  harness.PolicyViolation,
	manager.BuildFails:  harness.HealthFailure,
	manager.Unmoved:     harness.StillVulnerable,
	manager.NoFix:       harness.NotAttempted,
	manager.NotPinned:   harness.NotAttempted,
	manager.Unsupported: harness.NotAttempted,
}

func failureOf(blocked *manager.Blocked) *harness.Failure {
	outcome, listed := outcomes[blocked.Cause]
	if !listed {
		outcome = harness.PackageConflict
	}
	return &harness.Failure{Outcome: outcome, Cause: string(blocked.Cause), Detail: blocked.Why, Output: blocked.Output}
}
