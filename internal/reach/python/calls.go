package python

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/python/flow"
	"salve/internal/reach/python/program"
	"salve/internal/reach/python/summary"
	"salve/internal/vuln"
)

// A sighting is the worst use found of one suspect.
type sighting struct {
	flaw.Suspect
	flow.Use
	// conditional is set when a note's condition applies to the suspect.
	conditional bool
}

// A search is the outcome of looking for all the suspects of a flaw.
type search struct {
	// worst holds the most telling sighting of each phase.
	worst map[flow.Phase]sighting
	// refuted is a call in production whose condition is shown false.
	refuted *sighting
	// searched names the suspects that the release has, and absent the others.
	searched, absent []string
	symbols          []flow.Symbol
	// uses are production's uses that are not shown harmless.
	uses []flow.Use
}

// byCall returns the verdict on a flaw in a package that production code loads.
func (j *judge) byCall(pkg vuln.Package, f flaw.Flaw) vuln.Verdict {
	o := j.owner(pkg)
	loaded := j.pathToLoad(o).Steps()
	trigger, verdict := j.excuse(o, f, loaded)
	if verdict != nil {
		return *verdict
	}
	found := j.search(o, f)
	if seen, ok := found.worst[flow.Production]; ok {
		verdict := reached(seen, f, o, trigger)
		if len(verdict.Evidence) == 0 {
			verdict.Evidence = append(verdict.Evidence, loaded...)
		}
		if verdict.Exploitable == vuln.Exploitable {
			verdict.AddCalls(j.solver.Entrances(found.uses))
		}
		return verdict
	}
	if why := j.unproven(f, found); why != "" {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("%s is loaded, and %s.", pkg.Name, why), loaded)
	}
	if gap := j.gapFor(o, f, found); gap != nil {
		return unread(gap)
	}
	if seen, ok := found.worst[flow.Doubt]; ok {
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("Code that was not read, or a program that the project starts, may reach %s.", seen.Name), seen.Path.Steps())
	}
	if seen := found.refuted; seen != nil {
		return reach.Dismissed(vuln.Medium, vuln.ReasonConditionNotMet,
			fmt.Sprintf("%s is called, but no call meets the condition in %s%s.", seen.Name, f.Origin, facts(": here ", seen.Facts)), seen.Path.Steps())
	}
	if seen, ok := found.worst[flow.Tooling]; ok {
		return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly,
			fmt.Sprintf("Only tests and tooling reach %s (from %s).", seen.Name, f.Origin), seen.Path.Steps())
	}
	return j.dismiss(vuln.ReasonNotCalled,
		fmt.Sprintf("%s is loaded, but no path leads to %s (from %s).", pkg.Name, flaw.List(found.searched), f.Origin),
		loaded, j.assumed(o, f, found))
}

// excuse returns the verdict on a note's flaw that is not in play whatever is
// reached. Otherwise it says where the flaw's feature is turned on, if it has to be.
func (j *judge) excuse(o *program.Owner, f flaw.Flaw, loaded []vuln.Evidence) (trigger string, _ *vuln.Verdict) {
	dismiss := func(format string, args ...any) *vuln.Verdict {
		return new(reach.Dismissed(vuln.Medium, vuln.ReasonConditionNotMet, fmt.Sprintf(format, args...), loaded))
	}
	if f.Note != nil && f.Note.Platform == notes.Windows && j.notWindows != "" {
		return "", dismiss("By %s, the flaw exists only on Windows. This assumes that the project runs elsewhere, since %s.", f.Origin, j.notWindows)
	}
	if f.Note == nil || len(f.Note.Triggers) == 0 {
		return "", nil
	}
	except := append([]string{o.Package.Name}, f.Note.HarmlessUsers...)
	if at, named := j.solver.Names(f.Note.Triggers, except); named {
		return fmt.Sprintf("%s is named at %s", at.Symbol, place(at)), nil
	}
	if at, made := j.solver.UnseenTemplate(o, f.Note.Triggers); made {
		return fmt.Sprintf("the template made at %s could use %s", place(at), at.Symbol), nil
	}
	if gap := j.gap(o); gap != nil {
		return "", new(unread(gap))
	}
	return "", dismiss("By %s, the flaw is in a feature that must be asked for, and no code that runs, template or setting outside %s names %s. "+
		"This assumes that none is supplied from elsewhere.", f.Origin, strings.Join(except, " and "), flaw.List(f.Note.Triggers))
}

func (j *judge) search(o *program.Owner, f flaw.Flaw) search {
	found := search{worst: map[flow.Phase]sighting{}}
	for _, s := range f.Suspects {
		symbols := j.resolve(o, s)
		if len(symbols) == 0 {
			found.absent = append(found.absent, s.Name)
			continue
		}
		if !slices.Contains(found.searched, s.Name) {
			found.searched = append(found.searched, s.Name)
		}
		found.symbols = append(found.symbols, symbols...)
		for _, symbol := range symbols {
			for _, seen := range j.sight(o, f, s, symbol) {
				found.add(seen)
			}
		}
	}
	return found
}

func (j *judge) resolve(o *program.Owner, s flaw.Suspect) []flow.Symbol {
	if s.Module {
		return j.solver.ResolveModule(s.Name)
	}
	symbols := j.solver.Resolve(s.Name)
	if top, _, _ := strings.Cut(s.Name, "."); len(symbols) == 0 && s.Weight == flaw.Stated && len(j.solver.ResolveModule(top)) == 0 {
		// Advisories also name a function without its module.
		return j.solver.ResolveWithin(o, s.Name)
	}
	return symbols
}

// sight returns the uses of a symbol: one, or one for each phase until a
// condition is no longer shown false.
func (j *judge) sight(o *program.Owner, f flaw.Flaw, s flaw.Suspect, symbol flow.Symbol) []sighting {
	question := flow.Question{Symbol: symbol}
	if f.Note != nil {
		question.Clauses = f.Note.ClausesOn(s.Name)
	}
	if s.Direct {
		question.Except = o
	}
	if len(question.Clauses) == 0 && !s.Direct {
		return []sighting{{Suspect: s, Use: flow.Use{Outcome: flow.Shown, Path: j.solver.Reach(symbol)}}}
	}
	var all []sighting
	for question.Until = flow.Production; question.Until <= flow.Tooling; question.Until++ {
		use := j.solver.Ask(question)
		if use.Outcome > flow.Refuted {
			// The call may be production's, with an argument that only a later phase passes.
			use.Path.Phase = question.Until
		}
		if all = append(all, sighting{s, use, len(question.Clauses) > 0}); use.Outcome > flow.Refuted {
			break
		}
	}
	return all
}

func (found *search) add(seen sighting) {
	phase := seen.Path.Phase
	if phase == flow.Production && seen.Outcome != flow.Refuted && seen.Weight != flaw.AmongMany {
		found.uses = append(found.uses, seen.Use)
	}
	switch known, ok := found.worst[phase]; {
	case phase == flow.Unreached:
	case seen.Outcome == flow.Refuted:
		if phase == flow.Production && (found.refuted == nil || seen.Path.Before(found.refuted.Path)) {
			found.refuted = &seen
		}
	case !ok || seen.outranks(known):
		found.worst[phase] = seen
	}
}

func (s sighting) outranks(other sighting) bool {
	switch {
	case s.Weight != other.Weight:
		return s.Weight > other.Weight
	case s.Path.Guessed() == other.Path.Guessed() && s.Outcome != other.Outcome:
		return s.Outcome > other.Outcome
	}
	return s.Path.Before(other.Path)
}

// reached returns the verdict for a suspect that production code reaches.
func reached(seen sighting, f flaw.Flaw, o *program.Owner, trigger string) vuln.Verdict {
	told := flaw.Sighting{
		Suspect: seen.Suspect, Steps: seen.Path.Steps(), Guessed: seen.Path.Guessed(),
		Unshown: seen.Outcome == flow.Open, Known: facts("", seen.Facts), Trigger: trigger,
	}
	if seen.conditional && seen.Outcome == flow.Shown {
		told.Shown = told.Known
	}
	return f.Reached(told, o.Package)
}

func facts(lead string, all []string) string {
	if len(all) == 0 {
		return ""
	}
	return lead + strings.Join(all, " and ")
}

// unproven says why finding no path to the suspects shows nothing, or returns "".
func (j *judge) unproven(f flaw.Flaw, found search) string {
	for _, name := range found.absent {
		if why := j.solver.Unread(name); why != "" {
			return fmt.Sprintf("%s could not be searched for: %s", name, why)
		}
	}
	// A note lists the spellings of several releases.
	if f.Open == "" && f.Note == nil && len(found.absent) > 0 {
		return fmt.Sprintf("this release lacks %s (from %s), so the flaw may lie elsewhere in it", flaw.First(found.absent), f.Origin)
	}
	if f.Open != "" || f.Note != nil {
		return f.Open
	}
	changed := func(symbol flow.Symbol) bool {
		return slices.ContainsFunc(f.Suspects, func(s flaw.Suspect) bool { return s.Weight < flaw.Stated && s.Name == symbol.String() })
	}
	// A fix is often made in the one subclass that the package itself uses.
	for _, symbol := range found.symbols {
		for _, base := range j.solver.Bases(symbol) {
			if steps := j.solver.Reach(base).Steps(); len(steps) == 1 && steps[0].Package == "" && strings.HasPrefix(steps[0].Symbol, base.String()) && changed(symbol) {
				return fmt.Sprintf("the project uses %s, and the fix changed %s in a subclass of it", base, symbol)
			}
		}
	}
	return ""
}

// gapFor returns unread code that could reach the suspects, or nil. A note's
// symbols are checked against the whole package, so its native code counts only
// if it names one of them.
func (j *judge) gapFor(o *program.Owner, f flaw.Flaw, found search) *flow.Gap {
	if gap := j.gap(o); gap != nil {
		return gap
	}
	var names []string
	for _, s := range f.Suspects {
		if f.Note != nil && !s.Direct && slices.Contains(found.searched, s.Name) {
			names = append(names, summary.LastPart(s.Name))
		}
	}
	return j.solver.NativeGap(o, names...)
}

// assumed returns what the dismissal of a flaw in a loaded package assumes, or "".
func (j *judge) assumed(o *program.Owner, f flaw.Flaw, found search) string {
	if f.Note == nil {
		return "these are all the vulnerable symbols"
	}
	if j.solver.UsesNative(o) {
		return "its native code calls only what it names"
	}
	for _, symbol := range found.symbols {
		if at, ok := j.solver.ComputedLookup(symbol); ok {
			return fmt.Sprintf("the computed lookup at %s finds only what the program and its templates name", place(at))
		}
	}
	return ""
}
