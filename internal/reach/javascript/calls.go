package javascript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/reach/flaw"
	"salve/internal/reach/javascript/flow"
	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/summary"
	"salve/internal/reach/javascript/symbols"
	"salve/internal/vuln"
)

// A clue is a flaw, with the fix that it was derived from if there is one.
type clue struct {
	flaw.Flaw
	fix *fixdiff.Fix
}

// A sighting is one way to a suspect.
type sighting struct {
	flaw.Sighting
	path flow.Path
}

// A search is the outcome of looking for all the suspects of a flaw.
type search struct {
	// seen holds the ways in production, and refuted those whose condition is shown false.
	seen, refuted []sighting
	doubted       *sighting
	// searched names the suspects that the release has, and absent the others.
	searched, absent []string
}

// fits reports whether a note speaks of this release. One that lists only exports does of any.
func (j *judge) fits(locked vuln.Package, note notes.Note) bool {
	pkg := j.packages[label(locked)]
	return len(note.Symbols) == 0 && len(note.DirectSymbols) > 0 ||
		slices.ContainsFunc(note.Symbols, func(name string) bool { return len(j.solver.Resolve(pkg, name)) > 0 })
}

// byCall returns the verdict on a flaw in a package that production code loads.
func (j *judge) byCall(finding vuln.Finding, c clue) vuln.Verdict {
	pkg := j.packages[label(finding.Package)]
	loaded, f := j.solver.Loaded(pkg).Steps, j.reweigh(pkg, finding, c)
	found := j.search(pkg, f)
	if len(found.seen) > 0 {
		return j.reached(pkg, f, found.seen)
	}
	if why := j.unproven(pkg, f, found); why != "" {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("%s is loaded, and %s.", pkg.Name, why), loaded)
	}
	if verdict, found := j.gap(pkg); found {
		return verdict
	}
	if seen := found.doubted; seen != nil {
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("Code that was not read may reach %s.", seen.Name), seen.Steps)
	}
	if len(found.refuted) > 0 {
		seen := found.refuted[0]
		return reach.Dismissed(vuln.Medium, vuln.ReasonConditionNotMet,
			fmt.Sprintf("%s is called, but no call meets the condition in %s: its input is constant at each.", seen.Name, f.Origin), seen.Steps)
	}
	return j.dismiss(vuln.ReasonNotCalled,
		fmt.Sprintf("%s is loaded, but no path leads to %s (from %s).", pkg.Name, flaw.List(found.searched), f.Origin), loaded, j.assumed(pkg, f))
}

// reweigh weighs a fix by the files that are loaded. A package often ships the
// same code in several builds, which would make a small fix look large.
func (j *judge) reweigh(pkg *program.Package, finding vuln.Finding, c clue) flaw.Flaw {
	if c.fix == nil {
		return c.Flaw
	}
	narrow := *c.fix
	narrow.Changed = slices.DeleteFunc(slices.Clone(narrow.Changed), func(symbol fixdiff.Symbol) bool {
		return !slices.ContainsFunc(j.solver.Resolve(pkg, symbol.Name), j.solver.IsLoaded)
	})
	f := c.Flaw
	f.Suspects = slices.Clone(f.Suspects)
	for _, weighed := range flaw.Derived(finding.Advisory, &narrow, nil, symbols.Named).Suspects {
		for i, s := range f.Suspects {
			if s.Name == weighed.Name {
				f.Suspects[i].Weight = max(s.Weight, weighed.Weight)
			}
		}
	}
	return f
}

func (j *judge) search(pkg *program.Package, f flaw.Flaw) search {
	var found search
	for _, s := range f.Suspects {
		present := s.Direct
		if !s.Direct {
			for _, definition := range j.solver.Resolve(pkg, s.Name) {
				present = true
				path := j.solver.Reach(definition)
				found.add(sighting{flaw.Sighting{Suspect: s, Steps: path.Steps}, path})
			}
		}
		if s.Weight == flaw.Stated {
			found.addUses(s, f.Note, j.solver.Uses(pkg, s.Name), present && !s.Direct)
		}
		if !present {
			found.absent = append(found.absent, s.Name)
		} else if !slices.Contains(found.searched, s.Name) {
			found.searched = append(found.searched, s.Name)
		}
	}
	return found
}

// addUses adds the calls of an export. If it is defined, the paths to its
// definition already cover every use but for how it is spelled.
func (found *search) addUses(s flaw.Suspect, note *notes.Note, uses []flow.Sighting, defined bool) {
	for _, use := range uses {
		if defined && (use.Escaped || use.Returned) {
			continue
		}
		seen := sighting{flaw.Sighting{Suspect: s, Steps: use.Path.Steps}, use.Path}
		var clauses []notes.Clause
		if note != nil && s.Direct {
			clauses = note.ClausesOn(s.Name)
		}
		refuted := false
		for _, clause := range clauses {
			origin := originOf(use.Arguments, clause)
			refuted = refuted || origin == summary.Constant
			seen.Unshown = seen.Unshown || origin != summary.Outside
		}
		if len(clauses) > 0 && !seen.Unshown {
			seen.Shown = "its input comes from a request or the command line"
		}
		if refuted {
			found.refuted = append(found.refuted, seen)
		} else {
			found.add(seen)
		}
	}
}

// originOf returns where the arguments that a clause is on come from.
func originOf(arguments *summary.Arguments, clause notes.Clause) summary.Origin {
	first, andRest, ok := clause.Position()
	if !ok || arguments == nil || first >= len(arguments.Origins) {
		return summary.Unsure
	}
	origins := arguments.Origins[first : first+1]
	if andRest {
		origins = arguments.Origins[first:]
	}
	switch {
	case slices.Contains(origins, summary.Outside):
		return summary.Outside
	case slices.Contains(origins, summary.Unsure), andRest && arguments.Open:
		return summary.Unsure
	}
	return summary.Constant
}

func (found *search) add(seen sighting) {
	switch seen.path.Phase {
	case flow.Production:
		found.seen = append(found.seen, seen)
	case flow.Doubt:
		found.doubted = &seen
	}
}

func (s sighting) outranks(other sighting) bool {
	switch {
	case s.Weight != other.Weight:
		return s.Weight > other.Weight
	case (s.Shown == "") != (other.Shown == ""):
		return s.Shown != ""
	}
	return s.path.Before(other.path)
}

// reached returns the verdict by the most telling of the ways to a flaw.
func (j *judge) reached(pkg *program.Package, f flaw.Flaw, all []sighting) vuln.Verdict {
	best := all[0]
	for _, seen := range all[1:] {
		if seen.outranks(best) {
			best = seen
		}
	}
	if file := j.solver.Opaque(pkg); best.Module && file != "" {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("%s is loaded, and its functions cannot be told apart: %s.", pkg.Name, file), best.Steps)
	}
	verdict := f.Reached(best.Sighting, pkg.Package)
	if verdict.Exploitable == vuln.Exploitable {
		var calls []vuln.Evidence
		for _, seen := range all {
			if seen.Weight > flaw.AmongMany {
				calls = append(calls, j.solver.Calls(seen.path)...)
			}
		}
		slices.SortStableFunc(calls, func(a, b vuln.Evidence) int {
			return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Symbol, b.Symbol))
		})
		verdict.AddCalls(calls)
	}
	return verdict
}

// unproven says why finding no path to the suspects shows nothing, or returns "".
func (j *judge) unproven(pkg *program.Package, f flaw.Flaw, found search) string {
	inside := slices.ContainsFunc(f.Suspects, func(s flaw.Suspect) bool { return !s.Direct })
	switch {
	case f.Open != "":
		return f.Open
	case inside && j.solver.Opaque(pkg) != "":
		return "its functions cannot be told apart: " + j.solver.Opaque(pkg)
	case inside && pkg.Native() != "":
		return "its native code (" + pkg.Native() + ") may call any of its functions"
	case f.Note == nil && len(found.absent) > 0: // a note lists the spellings of several releases
		return fmt.Sprintf("this release lacks %s (from %s), so the flaw may lie elsewhere in it", flaw.First(found.absent), f.Origin)
	}
	return ""
}

// assumed returns what the dismissal of a flaw in a loaded package assumes, or "".
func (j *judge) assumed(pkg *program.Package, f flaw.Flaw) string {
	_, byTooling := j.solver.Tooling(pkg)
	switch {
	case f.Note == nil:
		return "these are all the vulnerable symbols"
	case len(f.Note.DirectSymbols) > 0:
		return "they are called only by their names, on the package or on what it returns"
	case byTooling:
		return "tests and tooling, which also use it, do not count"
	}
	return ""
}
