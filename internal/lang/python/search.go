package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/flow"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

func (u *unit) Fits(_ *reach.Graph, _ *reach.Package, note notes.Note) bool {
	return len(note.Symbols) == 0 && len(note.Via) > 0 || slices.ContainsFunc(note.Symbols, func(name string) bool { return len(u.names().Resolve(name)) > 0 })
}

func (u *unit) Search(g *reach.Graph, pkg *reach.Package, _ vuln.Finding, flaw *reach.Flaw) reach.Search {
	if flaw.Note != nil {
		return u.table.Noted[reach.Digest(*flaw.Note)]
	}
	found, symbols := u.search(u.names(), pkg, *flaw, func(s reach.Suspect, symbol flow.Symbol) []reach.Use {
		return []reach.Use{{Suspect: s, Path: u.table.Definitions.Path(symbol), Outcome: reach.Shown}}
	})
	if gap, native := u.table.Native[pkg.Package.Name]; native {
		found.Gap = cmp.Or(found.Gap, &gap)
	}
	// A fix is often made in the one subclass that the package itself uses.
	changed := map[string]bool{}
	for _, s := range flaw.Suspects {
		changed[s.Name] = changed[s.Name] || s.Weight < reach.Stated
	}
	for _, symbol := range symbols {
		if !changed[symbol.String()] || found.Unproven != "" {
			continue
		}
		for _, base := range u.names().Bases(symbol) {
			steps := g.Evidence(u.table.Definitions.Path(base).Trail)
			if found.Unproven == "" && len(steps) == 1 && steps[0].Package == "" && strings.HasPrefix(steps[0].Symbol, base.String()) {
				found.Unproven = fmt.Sprintf("%s is loaded, and the project uses %s, and the fix changed %s in a subclass of it.", pkg.Package.Name, base, symbol)
			}
		}
	}
	return found
}

// search resolves a flaw's suspects, and gathers the uses of each definition. It also returns those definitions.
func (u *unit) search(names *flow.Solver, pkg *reach.Package, flaw reach.Flaw, uses func(reach.Suspect, flow.Symbol) []reach.Use) (found reach.Search, all []flow.Symbol) {
	found = reach.Search{Steps: pkg.Steps, Gap: pkg.Gap}
	why := ""
	for _, s := range flaw.Suspects {
		symbols := resolve(names, u.owner(pkg.Package.Name), s)
		if len(symbols) == 0 {
			found.Absent = append(found.Absent, s.Name)
			if unread := names.Unread(s.Name); unread != "" && why == "" {
				why = fmt.Sprintf("%s could not be searched for: %s", s.Name, unread)
			}
		} else if !slices.Contains(found.Searched, s.Name) {
			found.Searched = append(found.Searched, s.Name)
		}
		for _, symbol := range symbols {
			found.Uses, all = append(found.Uses, uses(s, symbol)...), append(all, symbol)
		}
	}
	for i, use := range found.Uses {
		switch use.Path.Phase {
		case reach.Doubt:
			found.Uses[i].Says = fmt.Sprintf("Code that was not read, or a program that the project starts, may reach %s.", use.Suspect.Name)
		case reach.Tooling:
			found.Uses[i].Says = fmt.Sprintf("Only tests and tooling reach %s (from %s).", use.Suspect.Name, flaw.Origin)
		}
	}
	if why = cmp.Or(why, flaw.Unproven(found.Absent)); why != "" {
		found.Unproven = fmt.Sprintf("%s is loaded, and %s.", pkg.Package.Name, why)
	}
	return found, all
}

func resolve(names *flow.Solver, o *program.Owner, s reach.Suspect) []flow.Symbol {
	if s.Module {
		return names.ResolveModule(s.Name)
	}
	symbols := names.Resolve(s.Name)
	if top, _, _ := strings.Cut(s.Name, "."); len(symbols) == 0 && s.Weight == reach.Stated && len(names.ResolveModule(top)) == 0 {
		// Advisories also name a function without its module.
		return names.ResolveWithin(o, s.Name)
	}
	return symbols
}

// searchNote checks a note's platform, triggers and condition.
func (u *unit) searchNote(solver *flow.Solver, pkg *reach.Package, flaw reach.Flaw) reach.Search {
	o, note := u.owner(pkg.Package.Name), flaw.Note
	if sign := notOnWindows(u.env, u.roots); note.Platform == notes.Windows && sign != "" {
		return reach.Search{Steps: pkg.Steps, Excuse: fmt.Sprintf("By %s, the flaw exists only on Windows. This assumes that the project runs elsewhere, since %s.", flaw.Origin, sign)}
	}
	except := append([]string{o.Package.Name}, note.HarmlessUsers...)
	trigger, named := findTrigger(solver, o, note.Triggers, note.HarmlessUsers)
	switch {
	case len(note.Triggers) == 0 || trigger != "":
	case pkg.Gap != nil:
		return reach.Search{Gap: pkg.Gap}
	default:
		return reach.Search{Steps: pkg.Steps, Excuse: fmt.Sprintf("By %s, the flaw is in a feature that must be asked for, and no code that runs, template or setting outside %s names %s. "+
			"This assumes that none is supplied from elsewhere.", flaw.Origin, strings.Join(except, " and "), reach.List(note.Triggers))}
	}
	found, symbols := u.search(solver, pkg, flaw, func(s reach.Suspect, symbol flow.Symbol) []reach.Use {
		return u.checkCondition(solver, o, note, s, symbol)
	})
	// A note's symbols are checked against the whole package, so its native code counts only if it names one.
	var names []string
	for _, s := range flaw.Suspects {
		if !s.Direct && slices.Contains(found.Searched, s.Name) {
			names = append(names, summary.LastPart(s.Name))
		}
	}
	for i := range found.Uses {
		if !named && trigger != "" {
			found.Uses[i].Doubts = append(found.Uses[i].Doubts, "the project is not seen to use it")
		}
	}
	found.Trigger, found.Gap = trigger, cmp.Or(found.Gap, solver.NativeGap(o, names...))
	if solver.UsesNative(o) {
		found.Assumption = "its native code calls only what it names"
	}
	if len(symbols) == 0 && len(flaw.Suspects) == 0 || found.Gap != nil || found.Unproven != "" ||
		slices.ContainsFunc(found.Uses, func(use reach.Use) bool { return use.Path.Phase == reach.Production || use.Path.Phase == reach.Doubt }) {
		found.Checks = reach.CheckClauses(*note, func(c notes.Clause) reach.Check { return u.check(solver, pkg, c) })
	}
	for _, symbol := range symbols {
		if at, ok := solver.ComputedLookup(symbol); ok && found.Assumption == "" {
			found.Assumption = fmt.Sprintf("the computed lookup at %s finds only what the program and its templates name", reach.Place(at))
		}
		found.Assumption = cmp.Or(found.Assumption, solver.Assumption(symbol))
	}
	return found
}

// check decides a clause. Many notes share one, as they do a fact.
func (u *unit) check(solver *flow.Solver, pkg *reach.Package, c notes.Clause) reach.Check {
	key := reach.Digest(pkg.Package.Name, c)
	if check, known := u.checks[key]; known {
		return check
	}
	o := u.owner(pkg.Package.Name)
	check := solver.Check(c, o)
	// Compiled code uses a symbol by its name.
	names := lists.Map(slices.Concat(c.Call, c.Uses, c.Filter, c.Names, c.Command, strings.Fields(c.Setting)), summary.LastPart)
	switch gap := u.gapOf(solver, o, names...); {
	case check.Outcome != reach.Refuted:
	case gap != nil:
		check = reach.Check{Outcome: reach.Open, Says: gap.Why}
	case solver.Unexplained(o) != nil:
		check.Assumption = strings.TrimPrefix(check.Assumption+", and that no setting loads a declared package which nothing imports", ", and that ")
	}
	u.checks[key] = check
	return check
}

// findTrigger says where a flaw's feature is named, or else where it may be turned on. It is
// empty if neither holds. named is set if the project itself names it.
func findTrigger(solver *flow.Solver, o *program.Owner, triggers, except []string) (where string, named bool) {
	if len(triggers) == 0 {
		return "", false
	}
	if at, named := solver.Names(o, triggers, except); named {
		return fmt.Sprintf("%s is named at %s", at.Symbol, reach.Place(at)), at.Package == ""
	}
	if at, made := solver.UnseenTemplate(o, triggers); made {
		return fmt.Sprintf("the template made at %s could use %s", reach.Place(at), at.Symbol), false
	}
	return "", false
}

// checkCondition returns the uses of a symbol: one, or one for each phase until the
// note's condition is no longer shown false.
func (u *unit) checkCondition(solver *flow.Solver, o *program.Owner, note *notes.Note, s reach.Suspect, symbol flow.Symbol) (uses []reach.Use) {
	question := flow.Question{Symbol: symbol, Clauses: note.ClausesOn(s.Name)}
	if s.Direct {
		question.Except = o
	} else if len(question.Clauses) == 0 {
		return []reach.Use{{Suspect: s, Path: u.table.Definitions.Path(symbol), Outcome: reach.Shown}}
	}
	for question.Until = reach.Production; question.Until <= reach.Tooling; question.Until++ {
		found := solver.Ask(question)
		use := reach.Use{Suspect: s, Path: solver.Record(found), Outcome: found.Outcome, Facts: strings.Join(found.Facts, " and ")}
		if found.Outcome > reach.Refuted {
			// The call may be production's, with an argument that only a later phase passes.
			if use.Path.Phase = question.Until; found.Inferred {
				use.Limits = append(use.Limits, flow.InfersData)
			}
			return append(uses, use)
		}
		if use.Facts != "" {
			use.Facts = "here " + use.Facts
		}
		if found.Trusted {
			use.Facts += ". This assumes that " + flow.TrustsOperator
		}
		uses = append(uses, use)
	}
	return uses
}
