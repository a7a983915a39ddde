package deps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A plan is every upgrade, made and not yet installed.
type plan struct {
	items []harness.Item
	// end is the state with all of them in place.
	end scratch.State
}

// A want is the chosen findings of one package version in one unit.
type want struct {
	*unit
	pkg      vuln.Package
	findings []vuln.Finding
	// installed is as in [upgrade].
	installed, remove bool
}

func (o Options) chooses(f vuln.Finding) bool {
	if len(o.CVEs)+len(o.Packages) == 0 {
		return o.All || needsAction(f)
	}
	return (len(o.CVEs) == 0 || slices.ContainsFunc(o.CVEs, f.HasID)) &&
		(len(o.Packages) == 0 || slices.ContainsFunc(o.Packages, f.Package.HasName))
}

func needsAction(f vuln.Finding) bool {
	return f.Verdict.Exploitable != vuln.Dismissed && f.Excused != vuln.ExcusedByDecision
}

// findingsOf returns the findings of a package, from the triage of the user's tree.
func (ws *workspace) findingsOf(pkg vuln.Package) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(ws.before.Findings), func(f vuln.Finding) bool {
		return f.Package.Ecosystem != pkg.Ecosystem || f.Package.Name != pkg.Name || f.Package.Version != pkg.Version
	})
}

// isUnused reports whether triage has proved that nothing loads a direct
// dependency. A development tool is run, not loaded.
func (ws *workspace) isUnused(u *unit, pkg vuln.Package) bool {
	findings := ws.findingsOf(pkg)
	return len(findings) > 0 && !pkg.Dev && !slices.ContainsFunc(findings, func(f vuln.Finding) bool {
		return f.Verdict.Reason != vuln.ReasonNotImported || f.Verdict.Confidence != vuln.High
	}) && u.Manager != nil && u.Direct(pkg)
}

// wants puts direct dependencies first, as their upgrades often bring the others
// along, and then goes by urgency.
func (ws *workspace) wants() []want {
	var all []want
	for _, u := range ws.units {
		for _, pkg := range u.group.Packages {
			w := want{unit: u, pkg: pkg, findings: ws.findingsOf(pkg)}
			named := len(ws.CVEs)+len(ws.Packages) == 0 || slices.ContainsFunc(w.findings, ws.chooses)
			if w.remove = ws.RemoveUnused && named && ws.isUnused(u, pkg); !w.remove {
				w.findings = slices.DeleteFunc(w.findings, func(f vuln.Finding) bool { return !ws.chooses(f) })
			}
			if len(w.findings) > 0 {
				all = append(all, ws.inFiles(w))
			}
		}
	}
	urgency := func(w want) int {
		return slices.IndexFunc(ws.before.Findings, func(f vuln.Finding) bool { return f.ID == w.findings[0].ID })
	}
	slices.SortStableFunc(all, func(x, y want) int { return cmp.Or(len(x.pkg.Via)-len(y.pkg.Via), urgency(x)-urgency(y)) })
	return all
}

// inFiles handles a version that comes from the user's environment. If the files
// lead to another with one of the findings, it is that one which must go.
func (ws *workspace) inFiles(w want) want {
	if w.pkg.IsAmong(ws.first().packages[w.Place]) {
		return w
	}
	for _, f := range ws.first().findings[w.Place] {
		if f.Package.Name == w.pkg.Name && holds(advisoriesOf(w.findings), f.Advisory) && !f.Package.IsAmong(w.group.Packages) {
			w.pkg = f.Package
			return w
		}
	}
	w.installed, w.remove = true, false
	return w
}

func advisoriesOf(findings []vuln.Finding) []vuln.Advisory {
	advisories := make([]vuln.Advisory, len(findings))
	for i, f := range findings {
		advisories[i] = f.Advisory
	}
	return advisories
}

func (ws *workspace) makePlan(ctx context.Context) (*plan, error) {
	ws.warnOfNames()
	ws.warnOfLoose()
	wants := ws.wants()
	for _, u := range ws.units {
		if u.Manager != nil && slices.ContainsFunc(wants, func(w want) bool { return w.unit == u }) {
			if err := u.Check(ctx); err != nil {
				return nil, err
			}
		}
	}
	task := ws.Status.Begin("Choosing versions", int64(len(wants)), status.Items)
	defer task.Done()
	choices, err := ws.chooseAll(ctx, wants, func() { task.Add(1) })
	if err != nil {
		return nil, err
	}
	p := &plan{}
	for _, c := range choices {
		p.items = lists.DistinctBy(append(p.items, c.items()...), harness.Item.Key)
	}
	if p.end, err = ws.copy.State(); err != nil {
		return nil, err
	}
	return p, ws.copy.Restore(ws.start)
}

// warnOfNames keeps a typing mistake from reading as "nothing to do".
func (ws *workspace) warnOfNames() {
	for _, name := range slices.Concat(ws.CVEs, ws.Packages) {
		if !slices.ContainsFunc(ws.before.Findings, func(f vuln.Finding) bool { return f.HasID(name) || f.Package.HasName(name) }) {
			ws.Status.Warn(fmt.Sprintf("no finding matches %s", name))
		}
	}
}

// items returns one for the upgrade that was made. The findings that it does not
// clear get one for each kind of obstacle.
func (c *choice) items() []harness.Item {
	w, up, obstacles := c.want, c.made, c.obstacles
	var items []harness.Item
	if len(up.Findings) > 0 {
		items = append(items, newItem(up, ""))
	}
	left := map[manager.Cause][]vuln.Finding{}
	for _, f := range w.findings {
		if !holds(up.cleared(), f.Advisory) {
			cause := obstacles[f.ID].Cause
			left[cause] = append(left[cause], f)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(left)) {
		suffix := ""
		if len(items) > 0 {
			suffix = "/" + string(cause)
		}
		item := newItem(w.upgrade(tier{findings: left[cause]}), suffix)
		item.Title, item.Skip = fmt.Sprintf("%s %s: %s", w.pkg.Name, w.pkg.Version, prose.Some(idsOf(left[cause]))), failureOf(obstacles[left[cause][0].ID])
		items = append(items, item)
	}
	return items
}

func (w want) upgrade(t tier) upgrade {
	return upgrade{Place: w.Place, Name: w.pkg.Name, From: w.pkg.Version, Installed: w.installed, Versions: t.versions, Findings: advisoriesOf(t.findings)}
}

// withPassedOver says why a lower release with the fix was not tried. Without that, the
// obstacle would seem to stand in the way of the version that the advisory names.
func (ws *workspace) withPassedOver(blocked *manager.Blocked, pkg vuln.Package, t tier, worse []candidate) *manager.Blocked {
	own := advisoriesOf(ws.findingsOf(pkg))
	for _, c := range worse {
		i := slices.IndexFunc(c.flaws, func(flaw vuln.Advisory) bool { return !holds(own, flaw) })
		isLower := above(pkg, []string{c.version, t.versions[0]})[0] == c.version
		if i >= 0 && isLower && slices.ContainsFunc(t.findings, func(f vuln.Finding) bool { return !c.has(f.Advisory) }) {
			explained := *blocked
			explained.Why = fmt.Sprintf("%s %s would bring %s, so it takes %s; %s", pkg.Name, c.version, c.flaws[i].ID, t.versions[0], blocked.Why)
			return &explained
		}
	}
	return blocked
}

func (ws *workspace) whyNoFix(pkg vuln.Package, f vuln.Finding, worse []candidate) *manager.Blocked {
	own := advisoriesOf(ws.findingsOf(pkg))
	for _, c := range slices.Backward(worse) {
		if i := slices.IndexFunc(c.flaws, func(flaw vuln.Advisory) bool { return !holds(own, flaw) }); i >= 0 && !c.has(f.Advisory) {
			return &manager.Blocked{Cause: manager.NewFinding, Why: fmt.Sprintf("each fixed release has a flaw that %s lacks, such as %s in %s", pkg.Version, c.flaws[i].ID, c.version)}
		}
	}
	switch {
	case f.Malware:
		return &manager.Blocked{Cause: manager.NoFix, Why: "it is malware; remove it, and replace every secret that it could read"}
	case f.FixedIn == "":
		return &manager.Blocked{Cause: manager.NoFix, Why: "no fixed release is known"}
	}
	return &manager.Blocked{Cause: manager.NoFix, Why: fmt.Sprintf("the fix is in %s, and the index has no such release that is final and not withdrawn", f.FixedIn)}
}

func newItem(up upgrade, suffix string) harness.Item {
	item := harness.Item{ID: up.Name + "@" + up.From + suffix, Packages: []string{up.Name}, Category: string(up.Ecosystem), Title: up.title(up.Planned)}
	if up.Dir != "." {
		item.ID = up.Dir + ":" + item.ID
	}
	for _, f := range up.cleared() {
		item.Aliases = append(item.Aliases, f.ID)
	}
	if others := up.Planned.others(up.Name); len(others) > 0 {
		item.Notes = append(item.Notes, "with "+prose.Some(others))
	}
	item.Notes = append(item.Notes, up.Planned.Remarks...)
	for _, warning := range up.Breaks {
		item.Notes = append(item.Notes, "warning: "+warning)
	}
	item.Data, _ = json.Marshal(up) // it holds only text and numbers
	return item
}

func (up upgrade) title(e effect) string {
	title := manager.Move{Name: up.Name, From: up.From, To: e.To}.String()
	if up.Partial {
		return title + " (some copies)"
	}
	return title
}

// others describes the moves of the packages that come along.
func (e effect) others(name string) []string {
	var others []string
	for _, move := range e.Moves {
		if move.Name != name {
			others = append(others, move.String())
		}
	}
	return others
}
