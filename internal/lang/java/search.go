package java

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"salve/internal/deploy"
	"salve/internal/lang/java/callgraph"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// fits reports whether a note speaks of what is on the class path.
func (a *analysis) fits(note notes.Note) bool {
	return len(note.AllSymbols()) == 0 && len(note.Via) > 0 ||
		slices.ContainsFunc(note.AllSymbols(), func(name string) bool { return a.program.Exists(a.program.Symbol(name)) })
}

var gadgetWords = regexp.MustCompile(`(?i)deserializ|deserialis|gadget|serializ|serialis|readObject`)

// isGadget reports whether a flaw may be set off by making one of its package's classes from data.
func isGadget(advisory vuln.Advisory) bool {
	return gadgetWords.MatchString(advisory.Summary + "\n" + advisory.Details)
}

// gadgetGap returns the project's deserialization, if it may run a flaw's code with no call in the graph.
func (a *analysis) gadgetGap(f vuln.Finding, note notes.Note) *reach.Gap {
	if !isGadget(f.Advisory) {
		return nil
	} else if a.deserialization != nil {
		return a.deserialization
	}
	// A note knows more ways, such as a framework's endpoints. Those that lie outside the package do not load it.
	for clause := range notes.Walk(note.Via...) {
		if clause.IsLeaf() && len(clause.Call)+len(clause.Uses) > 0 {
			if check := a.checker.Check(f.Package, clause); check.Outcome == reach.Shown {
				return &reach.Gap{Why: check.Says}
			}
		}
	}
	return nil
}

// search finds a flaw in a package that production loads.
func (a *analysis) search(pkg *reach.Package, f vuln.Finding, flaw reach.Flaw, note notes.Note) reach.Search {
	gap := cmp.Or(pkg.Gap, a.relocatedGap(f.Package, flaw))
	found := reach.Search{Steps: pkg.Steps, Gap: cmp.Or(gap, a.gadgetGap(f, note))}
	for _, suspect := range flaw.Suspects {
		s := a.program.Symbol(suspect.Name)
		if !a.program.Exists(s) {
			found.Absent = append(found.Absent, suspect.Name)
			continue
		}
		found.Searched = append(found.Searched, suspect.Name)
		if path, reached := a.program.BestPath(s); reached {
			found.Uses = append(found.Uses, a.use(suspect, s, path, flaw))
		}
	}
	if len(flaw.Suspects) > 0 || flaw.Note == nil {
		found.Unproven = unproven(f.Package, flaw, found.Absent)
	}
	if found.Unproven != "" && len(found.Absent) > 0 && a.corruptIn[reach.Label(f.Package)] != "" {
		found.Unproven = "" // the gap says why they are absent
	}
	if flaw.Assumption != "" {
		found.Assumption = flaw.Assumption + ", and that " + a.assumption()
	}
	found.Checks = reach.CheckClauses(note, func(clause notes.Clause) reach.Check {
		check := a.checker.Check(f.Package, clause)
		if gap != nil && check.Outcome == reach.Refuted && clause.Release == "" {
			return reach.Check{Outcome: reach.Open, Says: gap.Why}
		}
		return check
	})
	if flaw.Note != nil && note.Platform == notes.Windows {
		if image, ships := a.linuxImage(); ships {
			found.Excuse = fmt.Sprintf("The flaw exists only on Windows. This assumes that the project runs elsewhere, as it is deployed by %s.", image.File)
		}
	}
	return found
}

func (u *unit) linuxImage() (deploy.Image, bool) {
	return u.project.Deployment.LinuxImage(slices.DeleteFunc(slices.Clone(u.project.Tree.Files), isWrapper))
}

func unproven(pkg vuln.Package, flaw reach.Flaw, absent []string) string {
	if why := flaw.Unproven(absent); why != "" {
		return fmt.Sprintf("%s is in use, and %s.", pkg.Name, why)
	}
	return ""
}

func (a *analysis) use(suspect reach.Suspect, s callgraph.Symbol, path callgraph.Path, flaw reach.Flaw) reach.Use {
	use := reach.Use{Suspect: suspect, Outcome: reach.Shown}
	if suspect.Weight == reach.AmongMany {
		use.Path = a.checker.Store(path)
		return use
	}
	use.Path = a.checker.Store(path, a.program.Sites(a.program.Running(s))...)
	switch {
	case flaw.Note != nil && len(flaw.Note.ClausesOn(suspect.Name))+len(flaw.Note.Triggers) > 0:
		use.Outcome = reach.Open
	case flaw.Note == nil && len(path.Steps) > 1 && path.Steps[len(path.Steps)-2].Package != "":
		use.Doubts = []string{"the way through the dependency may need an option or an input that the project does not give"}
	}
	return use
}

// routes returns the best way to a symbol. One that unread code may reach has the gap's steps.
func (a *analysis) routes(symbol string) []reach.Route {
	if a.program == nil || !a.program.Exists(a.program.Symbol(symbol)) {
		return nil
	}
	route, s := reach.Route{Symbol: symbol}, a.program.Symbol(symbol)
	if path, reached := a.program.BestPath(s); reached {
		route.Path = a.checker.Store(path)
		return []reach.Route{route}
	}
	for _, archive := range s.Class.Archives() {
		if gap := a.gapOver(vuln.Package{Name: archive.Name, Version: archive.Version}); gap != nil {
			route.Path = a.checker.Store(callgraph.Path{Path: reach.Path{Phase: reach.Doubt}, Steps: append(slices.Clip(gap.Steps), vuln.Evidence{Symbol: symbol, Guess: gap.Why})})
		}
	}
	return []reach.Route{route}
}
