package managers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/skill/deps/manager"
	"salve/internal/version"
	"salve/internal/vuln"
)

// maxRounds bounds the rounds of changes. Each level of parents that must be raised takes one.
const maxRounds = 20

// A pursuit is a goal, and how far it has come.
type pursuit struct {
	manager.Goal
	manager.Outcome
	// refused is set for a goal that no round may act on.
	refused bool
	// pinned is set if a script's pin was moved.
	pinned bool
	// next is its course from the files as they are, and left the releases that it is for.
	next course
	left []vuln.Package
}

// Upgrade implements [manager.Manager].
func (m *Manager) Upgrade(ctx context.Context, goal manager.Goal) ([]string, error) {
	batch, err := m.UpgradeAll(ctx, []manager.Goal{goal})
	switch {
	case err != nil:
		return nil, err
	case batch.Outcomes[0].Blocked != nil:
		return nil, batch.Outcomes[0].Blocked
	case len(batch.Faults) > 0:
		return nil, batch.Faults[0].Blocked
	}
	return nil, nil
}

// Foresee implements [manager.Batcher].
func (m *Manager) Foresee(ctx context.Context, goal manager.Goal) (err error) {
	if goal.Versions, err = m.allowed(ctx, goal); err != nil || slices.Contains(m.Scripts, goal.Package.File) {
		return err
	}
	s, err := m.survey(ctx)
	if err != nil {
		return err
	}
	p := &pursuit{Goal: goal}
	if err := s.review(ctx, p, s.locked, nil); err != nil || p.canGoOn() || len(p.next.stays) == 0 {
		return err
	}
	return p.next.blocked()
}

// UpgradeAll implements [manager.Batcher].
func (m *Manager) UpgradeAll(ctx context.Context, goals []manager.Goal) (batch manager.Batch, err error) {
	before, err := m.Packages(ctx)
	if err != nil {
		return batch, err
	}
	pursuits := make([]*pursuit, len(goals))
	for i, goal := range goals {
		if pursuits[i], err = m.begin(ctx, goal); err != nil {
			return batch, err
		}
	}
	now, err := m.pursue(ctx, slices.DeleteFunc(slices.Clone(pursuits), func(p *pursuit) bool { return p.refused }), before)
	if err != nil {
		return batch, manager.Explain(err)
	}
	batch.Outcomes = lists.Map(pursuits, m.outcome)
	engines, err := m.engineFaults(ctx, before, now)
	batch.Faults = append(m.patchFaults(before, now), engines...)
	return batch, err
}

// allowed returns those of a goal's versions that the project's settings leave it.
func (m *Manager) allowed(ctx context.Context, goal manager.Goal) ([]string, error) {
	pkg := goal.Package
	if m.tool == nil {
		return nil, m.unsupported(pkg)
	}
	versions, err := m.runnable(ctx, pkg, goal.Versions)
	if err == nil && !m.Major && slices.Contains(m.Scripts, pkg.File) && ecosystem.NPM.Rules().IsMajor(pkg.Version, versions[0]) {
		return nil, manager.BlockMajor(pkg, versions[0])
	}
	return versions, err
}

// begin rewrites commands such as `npm install -g pm2@5.0.0`, unless the goal is refused outright.
func (m *Manager) begin(ctx context.Context, goal manager.Goal) (p *pursuit, err error) {
	p = &pursuit{Goal: goal}
	p.Versions, err = m.allowed(ctx, goal)
	if p.Blocked, p.refused = errors.AsType[*manager.Blocked](err); p.refused {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	scripts := func() []string {
		return lists.Map(m.Scripts, func(name string) string {
			data, _ := m.Read(name) // MovePins reports it
			return string(data)
		})
	}
	old := scripts()
	err = m.MovePins(goal.Package, p.Versions[0])
	if p.pinned = !slices.Equal(old, scripts()); p.pinned {
		p.Raised = []vuln.Package{goal.Package}
	}
	return p, err
}

// pursue makes rounds of changes until no goal can go on, or the lockfile no longer
// changes. A goal that is blocked is looked at again in each round, as another's
// change may have freed it. It returns the packages that are then locked.
func (m *Manager) pursue(ctx context.Context, pursuits []*pursuit, before []vuln.Package) ([]vuln.Package, error) {
	if len(pursuits) == 0 {
		return before, nil
	}
	for tried := map[string]bool{}; ; {
		s, err := m.survey(ctx)
		if err != nil {
			return nil, err
		}
		var changes []change
		for _, p := range pursuits {
			if err := s.review(ctx, p, before, pursuits); err != nil {
				return nil, err
			}
			if p.canGoOn() {
				changes = append(changes, p.next.changes...)
			}
		}
		lock, _ := m.Read(m.Path(m.tool.lockfile()))
		if len(changes) == 0 || tried[string(lock)] || len(tried) == maxRounds {
			return s.locked, nil
		}
		tried[string(lock)] = true
		for _, p := range pursuits {
			if p.canGoOn() {
				p.Raised = lists.DistinctBy(append(p.Raised, lists.Map(p.next.changes, func(c change) vuln.Package { return c.pkg })...), label)
			}
		}
		if err := m.tool.move(ctx, reconcile(changes)); err != nil {
			return nil, err
		}
	}
}

func (p *pursuit) canGoOn() bool {
	return len(p.next.changes) > 0 && (p.Partial || len(p.next.stays) == 0)
}

// review sets a goal's next course: for its own release, and for any other unfit one
// that the tool has put in its place.
func (s *survey) review(ctx context.Context, p *pursuit, before []vuln.Package, all []*pursuit) error {
	p.next, p.left = s.unlistedCopies(ctx, p.Package), nil
	for _, pkg := range s.locked {
		if pkg.Name != p.Package.Name {
			continue
		}
		isAimedAt := slices.ContainsFunc(all, func(other *pursuit) bool {
			return other.Package.Name == pkg.Name && slices.Contains(other.Versions, pkg.Version)
		})
		isUnfit := !isAimedAt && !pkg.IsAmong(before) && isBelow(p.Package.Version, pkg.Version)
		versions := slices.DeleteFunc(slices.Clone(p.Versions), func(v string) bool { return !isBelow(pkg.Version, v) })
		if len(versions) == 0 || !pkg.SameRelease(p.Package) && !isUnfit {
			continue
		}
		c, err := s.course(ctx, pkg, versions)
		if err != nil {
			return err
		}
		p.next.add(c)
		p.left = append(p.left, pkg)
	}
	return nil
}

// reconcile keeps one change for each copy and each declaration: the one that goes
// highest. The next round sees to whatever that leaves undone.
func reconcile(changes []change) (kept []change) {
	clash := func(a, b change) bool {
		return lists.Overlap(a.declarations, b.declarations) ||
			a.pkg.SameRelease(b.pkg) && (len(a.holders) == 0 || len(b.holders) == 0 || lists.Overlap(lists.Map(a.holders, label), lists.Map(b.holders, label)))
	}
	slices.SortStableFunc(changes, func(a, b change) int {
		order, _ := version.Compare(ecosystem.NPM, b.to, a.to) // they come from lists that were sorted so
		return cmp.Or(cmp.Compare(a.pkg.Name, b.pkg.Name), order)
	})
	for _, c := range changes {
		if !slices.ContainsFunc(kept, func(other change) bool { return clash(c, other) }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// outcome judges a goal by its last review.
func (m *Manager) outcome(p *pursuit) manager.Outcome {
	if p.refused || len(p.left)+len(p.next.stays) == 0 {
		return p.Outcome
	}
	if p.canGoOn() || len(p.next.stays) == 0 {
		pkg := p.left[0]
		why := obstacle(manager.Unmoved, "%s keeps %s at %s", m.tool.name(), pkg.Name, pkg.Version)
		if len(pkg.RequiredBy) > 0 {
			why.Why += " for " + prose.Some(pkg.RequiredBy)
		}
		p.next.stays = append(p.next.stays, why)
	}
	if p.Partial && p.hasMoved() {
		p.Stays = p.next.blocked()
	} else {
		p.Blocked = p.next.blocked()
	}
	return p.Outcome
}

// hasMoved reports whether something that held the goal's release has a fit one now, or none.
func (p *pursuit) hasMoved() bool {
	var holding []string
	for _, pkg := range p.left {
		holding = lists.Set(holding, pkg.RequiredBy)
	}
	return p.pinned || len(p.Raised) > 0 && len(holding) < len(p.Package.RequiredBy)
}
