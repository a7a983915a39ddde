package deps

import (
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
	"salve/internal/vuln"
)

// An outcome is what this process saw of the run, beyond what the harness logs.
type outcome struct {
	testRuns int
	// unhealthy is the output of a first check that failed. output has, by item
	// key, that of the first trial which the item failed alone.
	unhealthy string
	output    map[string]string
	after     *Triage
	published bool
	commits   []string
	// fault is an error for which no upgrade is to blame. Nothing is published after it.
	fault error
}

// Fault returns what kept the run from its job, if it was neither the project nor an upgrade.
func (s *Skill) Fault() error { return s.outcome.fault }

// Report adds to the harness's result what is particular to upgrades.
func (s *Skill) Report(result *harness.Result) *Result {
	fix := &Result{
		SchemaVersion: result.SchemaVersion, Run: result.Run, Targets: result.Targets,
		Items: []Upgrade{}, Unused: []vuln.Package{}, Commits: append([]string{}, s.outcome.commits...),
		Test: s.Secrets.Output(s.Test), TestRuns: s.outcome.testRuns, Output: s.outcome.unhealthy,
	}
	for _, item := range result.Items {
		fix.Items = append(fix.Items, s.describe(item))
		fix.DryRun = fix.DryRun || item.Outcome == harness.Planned
	}
	var changes []scratch.Change
	switch {
	case s.outcome.published:
		changes = changesOf(s.steps)
	case fix.DryRun && s.plan != nil:
		changes = s.workspace.start.Changes(s.plan.end)
	}
	fix.Diff, fix.Files = scratch.Diff(changes, s.Secrets), []string{}
	for _, c := range changes {
		fix.Files = append(fix.Files, c.Path)
	}
	if s.workspace != nil {
		s.workspace.describe(fix)
		if s.outcome.published && s.outcome.after != nil {
			fix.After = tally(slices.Concat(s.workspace.onlyInstalled(fix), s.unlisted(), s.outcome.after.Findings))
		}
	}
	return fix
}

func (s *Skill) describe(item harness.ItemResult) Upgrade {
	up, _ := upgradeOf(item.Item) // one that cannot be read is shown by its id
	made := up.Planned
	described := Upgrade{ItemResult: item, Ecosystem: up.Ecosystem, Dir: up.Dir, Name: up.Name, From: up.From, Findings: up.Findings}
	if i := slices.IndexFunc(s.steps, func(st step) bool { return st.Key == item.Item.Key() }); i >= 0 && item.Outcome.Kept() {
		made = s.steps[i].effect
		described.Title, described.Tested = up.title(made), s.steps[i].Untested == ""
		if !described.Tested {
			described.Detail = "not tested: " + s.steps[i].Untested
		}
	}
	if described.Partial = up.Partial; item.Outcome.Kept() || item.Outcome == harness.Planned {
		// The plan may have counted on another upgrade, since undone, to take the new version further.
		described.Findings = slices.DeleteFunc(up.cleared(), func(flaw vuln.Advisory) bool { return s.stillHas(up, made.To, flaw) })
		described.Aliases = lists.Map(described.Findings, func(f vuln.Advisory) string { return f.ID })
	}
	described.To, described.Moves = made.To, append([]manager.Move{}, made.Moves...)
	described.Warnings = append(append([]string{}, up.Breaks...), made.Remarks...)
	if !item.Outcome.Kept() {
		described.Output = s.outcome.output[item.Item.Key()]
		if item.Item.Skip != nil {
			described.Output = item.Item.Skip.Output
		}
	}
	return described
}

// stillHas reports whether the closing triage found a flaw in a version of an upgrade's package.
func (s *Skill) stillHas(up upgrade, version string, flaw vuln.Advisory) bool {
	return s.outcome.after != nil && slices.ContainsFunc(s.outcome.after.Findings, func(f vuln.Finding) bool {
		return f.Package.Ecosystem == up.Ecosystem && f.Package.Name == up.Name && f.Package.Version == version && f.HasID(flaw.ID)
	})
}

// describe adds what the first triage says.
func (ws *workspace) describe(fix *Result) {
	fix.Before = tally(ws.before.Findings)
	var usual []string
	for _, u := range ws.units {
		if u.Manager != nil && !slices.Contains(usual, u.UsualTest()) && slices.ContainsFunc(fix.Items, func(item Upgrade) bool {
			return item.Item.Skip == nil && u.Place == Place{item.Ecosystem, item.Dir}
		}) {
			usual = append(usual, inFolder(u.Dir, u.UsualTest()))
		}
		for _, pkg := range u.group.Packages {
			removed := slices.ContainsFunc(fix.Items, func(item Upgrade) bool { return item.Name == pkg.Name && item.To == "" })
			if (!ws.RemoveUnused || !removed) && ws.isUnused(u, pkg) {
				fix.Unused = append(fix.Unused, pkg)
			}
		}
	}
	if ws.Test == "" {
		fix.SuggestedTest = strings.Join(usual, " && ")
	}
	for _, f := range ws.before.Findings {
		if !ws.chooses(f) {
			fix.PassedOver++
		}
	}
}

func inFolder(dir, line string) string {
	if dir == "." {
		return line
	}
	return `(cd "` + dir + `" && ` + line + ")"
}

// onlyInstalled returns the findings that a triage of the copy cannot have, being
// in the user's environment alone, and that no upgrade has cleared.
func (ws *workspace) onlyInstalled(fix *Result) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(ws.before.Findings), func(f vuln.Finding) bool {
		return slices.ContainsFunc(ws.units, func(u *unit) bool {
			return slices.ContainsFunc(ws.first().findings[u.Place], func(other vuln.Finding) bool {
				return other.Package.Name == f.Package.Name && other.ID == f.ID
			})
		}) || slices.ContainsFunc(fix.Items, func(item Upgrade) bool {
			return item.Outcome.Kept() && item.Name == f.Package.Name && holds(item.Findings, f.Advisory)
		})
	})
}

// unlisted returns the findings of the copies that stay and that a triage cannot see,
// as pnpm's lockfile leaves out the bundled ones.
func (s *Skill) unlisted() (findings []vuln.Finding) {
	for _, st := range s.steps {
		for _, f := range s.workspace.before.Findings {
			isSeen := func(other vuln.Finding) bool { return other.ID == f.ID && other.Package.SameRelease(f.Package) }
			if up := st.upgrade; up.Partial && f.Package.Name == up.Name && f.Package.Version == up.From &&
				!slices.ContainsFunc(s.outcome.after.Findings, isSeen) && !slices.ContainsFunc(findings, isSeen) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func tally(findings []vuln.Finding) *Tally {
	counts := map[vuln.Class]int{}
	for _, f := range findings {
		counts[f.Verdict.Class()]++
	}
	reachable := counts[vuln.ClassReachable]
	return &Tally{Findings: len(findings), Exploitable: counts[vuln.ClassExploitable], Undecided: reachable + counts[vuln.ClassUndecided], Reachable: reachable}
}
