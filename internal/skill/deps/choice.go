package deps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// maxConflicts is how often a package manager may refuse one package before its
// smaller upgrades are given up too.
const maxConflicts = 4

// A choice is the search for the upgrade that clears the most of a want's findings.
type choice struct {
	want
	// options are the upgrades to try, the best first.
	options []option
	worse   []candidate
	// obstacles has, by id, what stands in the way of each finding.
	obstacles map[string]*manager.Blocked
	conflicts int
	// made has no findings until an option is in place in the copy.
	made upgrade
}

// An option is an upgrade, with the findings that it is for.
type option struct {
	upgrade
	tier tier
}

func (c *choice) isOpen() bool {
	return len(c.options) > 0 && len(c.made.Findings) == 0 && c.conflicts < maxConflicts
}

// chooseAll leaves each want's best upgrade in place. It calls progress once for each.
func (ws *workspace) chooseAll(ctx context.Context, wants []want, progress func()) ([]*choice, error) {
	choices := make([]*choice, len(wants))
	for _, group := range lists.GroupBy(wants, func(w want) Place { return w.Place }) {
		if b, ok := ws.batcher(group[0].Place); ok {
			b.Prefetch(ctx, lists.Map(group, func(w want) vuln.Package { return w.pkg }))
		}
	}
	for i, w := range wants {
		var err error
		if choices[i], err = ws.newChoice(ctx, w); err != nil {
			return nil, err
		}
	}
	// A commit takes the files as one upgrade leaves them.
	if !ws.Commit {
		for _, group := range lists.GroupBy(choices, func(c *choice) Place { return c.Place }) {
			if err := ws.chooseTogether(ctx, group); err != nil {
				return nil, err
			}
		}
	}
	for _, c := range choices {
		for c.isOpen() {
			if err := ws.tryNext(ctx, c); err != nil {
				return nil, err
			}
		}
		progress()
	}
	end, err := ws.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range choices {
		c.noteCarried(end, choices)
	}
	return choices, nil
}

// noteCarried takes back the findings that an upgrade only moved to another version.
func (c *choice) noteCarried(end *reading, all []*choice) {
	for _, f := range end.findings[c.Place] {
		i := slices.IndexFunc(c.made.cleared(), func(flaw vuln.Advisory) bool { return holds([]vuln.Advisory{flaw}, f.Advisory) })
		if i < 0 || f.Package.Name != c.pkg.Name || f.Package.Version != c.made.Planned.To {
			continue
		}
		blocked := &manager.Blocked{Cause: manager.Unmoved, Why: fmt.Sprintf("its copies move to %s %s, which has the flaw too", f.Package.Name, f.Package.Version)}
		for _, other := range all {
			if known := other.obstacles[f.ID]; known != nil && other.Place == c.Place && other.pkg.SameRelease(f.Package) {
				blocked.Cause, blocked.Why = known.Cause, blocked.Why+"; "+known.Why
			}
		}
		id := c.made.cleared()[i].ID
		c.made.Carried, c.obstacles[id] = append(c.made.Carried, id), blocked
		c.made.Planned.Remarks = append(c.made.Planned.Remarks, fmt.Sprintf("this does not clear %s, which %s %s has too", id, f.Package.Name, f.Package.Version))
	}
}

func (ws *workspace) newChoice(ctx context.Context, w want) (*choice, error) {
	c := &choice{want: w, obstacles: map[string]*manager.Blocked{}}
	err := ws.listOptions(ctx, c)
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		for _, f := range w.findings {
			c.obstacles[f.ID] = blocked
		}
		return c, nil
	}
	return c, err
}

// listOptions puts the upgrades of every copy before those of some, which clear nothing.
func (ws *workspace) listOptions(ctx context.Context, c *choice) error {
	if c.Manager == nil {
		return manager.Block(manager.Unsupported, "salve does not upgrade %s packages", c.Ecosystem)
	}
	if all := (tier{findings: c.findings}); c.remove {
		c.options = []option{{c.upgrade(all), all}}
		c.options[0].Remove = true
		return nil
	}
	var fixes []string
	for _, f := range ws.findingsOf(c.pkg) {
		fixes = append(append(fixes, f.FixVersions...), f.FixedIn)
	}
	versions, err := c.Versions(ctx, c.pkg, fixes)
	if err != nil {
		return err
	}
	clean, worse, err := candidates(ctx, ws.Advisories, c.pkg, versions)
	if err != nil {
		return err
	}
	for _, f := range c.findings {
		c.obstacles[f.ID] = ws.whyNoFix(c.pkg, f, worse)
	}
	c.worse, c.options = worse, lists.Map(tiers(c.findings, clean), func(t tier) option { return option{c.upgrade(t), t} })
	if _, hasCopies := ws.batcher(c.Place); hasCopies && !c.installed {
		for _, o := range slices.Clone(c.options) {
			o.ByCopy, o.Partial = true, true
			c.options = append(c.options, o)
		}
	}
	return nil
}

// chooseTogether settles one unit's choices in two batches. The first has the best option of
// each. The second has, for the rest, the best that the metadata then allows.
func (ws *workspace) chooseTogether(ctx context.Context, choices []*choice) error {
	b, ok := ws.batcher(choices[0].Place)
	if !ok {
		return nil
	}
	// A removal may make other upgrades needless.
	for _, c := range choices {
		if c.remove && c.isOpen() {
			if err := ws.tryNext(ctx, c); err != nil {
				return err
			}
		}
	}
	if err := ws.tryAll(ctx, choices); err != nil {
		return err
	}
	// An option that looks possible and was not made needs a trial of its own, which tells why.
	for _, c := range choices {
		if !c.isOpen() {
			continue
		}
		blocked, err := ws.foresee(ctx, b, c.options[0].upgrade)
		if err == nil && blocked == nil {
			err = ws.tryNext(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range choices {
		for c.isOpen() {
			blocked, err := ws.foresee(ctx, b, c.options[0].upgrade)
			if err != nil {
				return err
			} else if blocked == nil {
				break
			}
			ws.reject(c, blocked)
		}
	}
	return ws.tryAll(ctx, choices)
}

// foresee returns what is known to stand in an upgrade's way before it is tried, or nil.
func (ws *workspace) foresee(ctx context.Context, b manager.Batcher, up upgrade) (*manager.Blocked, error) {
	now, err := ws.read(ctx)
	if err != nil {
		return nil, err
	}
	if goal, asks := ws.goal(up, now); asks {
		if err = b.Foresee(ctx, goal); err == nil {
			return ws.drift[up.Place], nil
		}
	}
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return blocked, nil
	}
	return nil, err
}

// tryAll tries the next option of each open choice, in one batch.
func (ws *workspace) tryAll(ctx context.Context, choices []*choice) error {
	open := slices.DeleteFunc(slices.Clone(choices), func(c *choice) bool { return !c.isOpen() })
	shares, err := ws.applyAll(ctx, lists.Map(open, func(c *choice) upgrade { return c.options[0].upgrade }))
	if err != nil {
		return err
	}
	for i, c := range open {
		if shares[i].made {
			ws.accept(ctx, c, c.options[0].upgrade, shares[i].effect)
		}
	}
	return nil
}

// tryNext tries a choice's next option alone. It gives a second chance to an upgrade whose
// own requirements have flaws, which a later release may have left behind.
func (ws *workspace) tryNext(ctx context.Context, c *choice) error {
	up := c.options[0].upgrade
	r, err := ws.apply(ctx, up)
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause == manager.NewFinding && !up.Remove && up.newest() != up.Versions[0] {
		up = up.from(up.newest())
		r, err = ws.apply(ctx, up)
	}
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		ws.reject(c, blocked)
		return nil
	}
	if err == nil {
		ws.accept(ctx, c, up, r.effect)
	}
	return err
}

// accept notes that the next option is in place.
func (ws *workspace) accept(ctx context.Context, c *choice, up upgrade, made effect) {
	if up.Partial = made.stays != nil; up.Partial {
		for _, f := range c.options[0].tier.findings {
			c.obstacles[f.ID] = made.stays
		}
	}
	if forecaster, ok := c.Manager.(manager.Forecaster); ok && !up.Remove {
		up.Breaks = forecaster.Breaks(ctx, made.Moves, ws.before.Explorers[c.Ecosystem])
	}
	up.Planned = made
	c.made = up
}

// reject drops the next option, and notes what stood in its way. What stops some copies
// adds nothing to what stopped them all.
func (ws *workspace) reject(c *choice, blocked *manager.Blocked) {
	o := c.options[0]
	c.options = c.options[1:]
	if blocked.Output != "" {
		c.conflicts++
	}
	if o.Partial {
		return
	}
	if !o.Remove && (blocked.Cause == manager.Conflict || blocked.Cause == manager.ParentCap || blocked.Cause == manager.Runtime) {
		blocked = ws.withPassedOver(blocked, c.pkg, o.tier, c.worse)
	}
	for _, f := range o.tier.findings {
		// Of the obstacles of one kind, that to clearing the most tells the most.
		if known := c.obstacles[f.ID]; known == nil || known.Cause != blocked.Cause || blocked.Cause == manager.NewFinding {
			c.obstacles[f.ID] = blocked
		}
	}
	// Unless a copy was held, the partial upgrade is the one that has just failed.
	if !blocked.Held {
		c.options = slices.DeleteFunc(c.options, func(other option) bool { return other.Partial && slices.Equal(other.Versions, o.Versions) })
	}
}
