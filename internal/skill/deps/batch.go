package deps

import (
	"context"
	"errors"
	"slices"

	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
)

// maxSplits is how often a batch is halved when nothing tells which upgrade spoilt it.
// A tool that refuses everything so costs at most 15 runs.
const maxSplits = 3

// A share is what came of one upgrade in a batch. One that was not made can be tried alone.
type share struct {
	made bool
	effect
}

func (ws *workspace) batcher(place Place) (manager.Batcher, bool) {
	u := ws.unit(place)
	if u == nil {
		return nil, false
	}
	b, ok := u.Manager.(manager.Batcher)
	return b, ok
}

// goal returns what an upgrade asks of the package manager, unless it has nothing to ask.
func (ws *workspace) goal(up upgrade, now *reading) (manager.Goal, bool) {
	pkg, left := ws.remaining(up, now)
	goal := manager.Goal{Package: pkg, Versions: above(pkg, up.Versions), Partial: up.ByCopy}
	return goal, left && len(goal.Versions) > 0 && !up.Remove && !up.Installed
}

// applyAll makes at once as many of one unit's upgrades as it can, under the checks of
// [workspace.apply]. The copy holds no trace of the others.
func (ws *workspace) applyAll(ctx context.Context, ups []upgrade) ([]share, error) {
	shares := make([]share, len(ups))
	if len(ups) < 2 {
		return shares, nil
	}
	if _, ok := ws.batcher(ups[0].Place); !ok {
		return shares, nil
	}
	members := make([]member, len(ups))
	for i, up := range ups {
		members[i] = member{up, &shares[i]}
	}
	return shares, ws.applyMembers(ctx, members, maxSplits)
}

type member struct {
	upgrade
	share *share
}

// applyMembers tries the batch again without those that spoil it.
func (ws *workspace) applyMembers(ctx context.Context, members []member, splits int) error {
	before, err := ws.read(ctx)
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		_, asks := ws.goal(m.upgrade, before)
		return !asks
	})
	if len(members) < 2 || ws.drift[members[0].Place] != nil {
		return nil
	}
	culprits, err := ws.attempt(ctx, members, before)
	if err == nil && len(culprits) == 0 {
		return nil
	}
	_, refused := errors.AsType[*manager.Blocked](err)
	if failure := ws.copy.Restore(before.state); failure != nil || err != nil && !refused {
		return errors.Join(err, failure)
	}
	if !refused {
		for _, i := range slices.Backward(culprits) {
			members = slices.Delete(members, i, i+1)
		}
		return ws.applyMembers(ctx, members, splits)
	}
	if stray, ok := errors.AsType[*strayFault](err); ok && splits == maxSplits {
		if err := ws.probeDrift(ctx, stray, before); err != nil {
			return err
		}
	}
	if splits == 0 || ws.drift[members[0].Place] != nil {
		return nil
	}
	half := len(members) / 2
	if err := ws.applyMembers(ctx, members[:half], splits-1); err != nil {
		return err
	}
	return ws.applyMembers(ctx, members[half:], splits-1)
}

// A strayFault is a fault in a release that none of the upgrades led to.
type strayFault struct {
	blocked *manager.Blocked
	// active are the upgrades that changed something.
	active []upgrade
}

func (f *strayFault) Error() string { return f.blocked.Why }
func (f *strayFault) Unwrap() error { return f.blocked }

// probeDrift finds out whether the tool brings a fault whenever it resolves, as it does for
// a range such as "latest". It takes that to be so if two upgrades each bring it alone.
func (ws *workspace) probeDrift(ctx context.Context, stray *strayFault, before *reading) error {
	if len(stray.active) < 2 {
		return nil
	}
	for _, up := range []upgrade{stray.active[0], stray.active[len(stray.active)-1]} {
		_, err := ws.attempt(ctx, []member{{up, &share{}}}, before)
		_, refused := errors.AsType[*manager.Blocked](err)
		if failure := ws.copy.Restore(before.state); failure != nil || err != nil && !refused {
			return errors.Join(err, failure)
		}
		if again, ok := errors.AsType[*strayFault](err); !ok || again.blocked.Why != stray.blocked.Why {
			return nil
		}
	}
	drift := *stray.blocked
	drift.Why = "the package manager also moves an unrelated package whenever it resolves: " + drift.Why
	ws.drift[stray.active[0].Place] = &drift
	return nil
}

// attempt fills in the members' shares, unless the files must not be kept. It then returns
// the indexes of the members to blame, ascending, or a [*manager.Blocked] if it cannot tell.
func (ws *workspace) attempt(ctx context.Context, members []member, before *reading) (culprits []int, _ error) {
	ups := lists.Map(members, func(m member) upgrade { return m.upgrade })
	place := ups[0].Place
	b, _ := ws.batcher(place)
	batch, err := b.UpgradeAll(ctx, lists.Map(ups, func(up upgrade) manager.Goal {
		goal, _ := ws.goal(up, before)
		return goal
	}))
	if err != nil {
		return nil, err
	}
	after, err := ws.read(ctx)
	if err != nil {
		return nil, err
	}
	l := newLineage(before.packages[place], after.packages[place], batch.Outcomes)
	faults := append(batch.Faults, ws.newFindings(after)...)
	for _, fault := range faults {
		culprits = lists.Set(culprits, l.causes(fault.Package.Name, fault.Package.Version))
	}
	met := make([]bool, len(ups))
	for i, outcome := range batch.Outcomes {
		_, left := ws.remaining(ups[i], after)
		if met[i] = outcome.Blocked == nil && (!left && outcome.Stays == nil || ups[i].Partial && outcome.Stays != nil); !met[i] && len(outcome.Raised) > 0 {
			culprits = lists.Set(culprits, []int{i})
		}
	}
	if len(culprits) > 0 {
		return culprits, nil
	} else if len(faults) > 0 {
		stray := &strayFault{blocked: faults[0].Blocked}
		for i, outcome := range batch.Outcomes {
			if len(outcome.Raised) > 0 {
				stray.active = append(stray.active, ups[i])
			}
		}
		return nil, stray
	}
	for i, moves := range l.share(differences(place, before, after), ups, batch.Outcomes) {
		if s := members[i].share; met[i] {
			s.made = true
			s.To, s.Moves = movesOf(ups[i], before, after, moves)
			s.leave(ups[i], batch.Outcomes[i].Stays)
		}
	}
	return nil, nil
}

// resolvePartly moves the copies that can move, and says which stay, if any do.
func (ws *workspace) resolvePartly(ctx context.Context, up upgrade, now *reading) (after *reading, stays *manager.Blocked, _ error) {
	b, ok := ws.batcher(up.Place)
	goal, asks := ws.goal(up, now)
	if !ok || !asks {
		after, _, err := ws.resolve(ctx, up, now)
		return after, nil, err
	}
	batch, err := b.UpgradeAll(ctx, []manager.Goal{goal})
	switch {
	case err != nil:
		return nil, nil, err
	case batch.Outcomes[0].Blocked != nil:
		return nil, nil, batch.Outcomes[0].Blocked
	case len(batch.Faults) > 0:
		return nil, nil, batch.Faults[0].Blocked
	}
	if after, err = ws.read(ctx); err != nil {
		return nil, nil, err
	}
	if stays = batch.Outcomes[0].Stays; stays != nil && !up.Partial {
		return nil, nil, stays // the plan said that none would
	}
	if pkg, left := ws.remaining(up, after); left && stays == nil {
		return nil, nil, manager.Block(manager.Unmoved, "%s %s stays in %s", pkg.Name, pkg.Version, pkg.File)
	}
	return after, stays, nil
}
