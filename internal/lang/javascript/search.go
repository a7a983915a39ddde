package javascript

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/index"
	"salve/internal/lang/javascript/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

func (sub *subproject) index(pkg *reach.Package) *index.Package {
	return cmp.Or(sub.table.Indexes[reach.Label(pkg.Package)], &index.Package{}).Open(pkg.Source, sub.roots.Summaries)
}

// Fits holds for any release if the note lists only exports, or only ways in.
func (sub *subproject) Fits(_ *reach.Graph, pkg *reach.Package, note notes.Note) bool {
	return len(note.Symbols) == 0 && len(note.DirectSymbols)+len(note.Via) > 0 ||
		slices.ContainsFunc(note.Symbols, func(name string) bool { return len(sub.index(pkg).Resolve(name)) > 0 })
}

func (sub *subproject) Search(g *reach.Graph, pkg *reach.Package, finding vuln.Finding, flaw *reach.Flaw) reach.Search {
	ix, name := sub.index(pkg), pkg.Package.Name
	reweigh(ix, finding, flaw)
	found := reach.Search{Steps: pkg.Steps, Gap: pkg.Gap}
	if note, known := sub.frontEnd.Notes.For(finding.Package, finding.Advisory); known {
		found.Checks, found.Excuse = sub.table.Checks[noted{reach.Label(pkg.Package), note}.key()], sub.excuse(pkg, note)
	}
	for _, s := range flaw.Suspects {
		var definitions []index.Definition
		if !s.Direct {
			definitions = ix.Resolve(s.Name)
		}
		for _, definition := range definitions {
			found.Uses = append(found.Uses, reach.Use{Suspect: s, Path: definition.Path, Outcome: reach.Shown})
		}
		if s.Weight == reach.Stated {
			found.Uses = append(found.Uses, exportUses(g, ix, s, flaw.Note, found.Checks, len(definitions) > 0)...)
		}
		if len(definitions) == 0 && !s.Direct {
			found.Absent = append(found.Absent, s.Name)
		} else if !slices.Contains(found.Searched, s.Name) {
			found.Searched = append(found.Searched, s.Name)
		}
	}
	for i, use := range found.Uses {
		if use.Path.Phase == reach.Doubt {
			found.Uses[i].Says = fmt.Sprintf("Code that was not read may reach %s.", use.Suspect.Name)
		} else if use.Suspect.Module && ix.Hiding(use.Suspect.Name) != "" {
			found.Uses[i].Says = fmt.Sprintf("%s is loaded, and its functions cannot be told apart: %s.", name, ix.Hiding(use.Suspect.Name))
		}
	}
	if why := unproven(ix, *flaw, found.Absent); why != "" {
		found.Unproven = fmt.Sprintf("%s is loaded, and %s.", name, why)
	}
	switch {
	case flaw.Note == nil:
	case len(flaw.Note.DirectSymbols) > 0:
		found.Assumption = "they are called only by their names, on the package or on what it returns"
	case ix.ByTooling:
		found.Assumption = "tests and tooling, which also use it, do not count"
	}
	return found
}

// reweigh weighs a fix by the files that are loaded. A package often ships the
// same code in several builds, which would make a small fix look large.
func reweigh(ix *index.Package, finding vuln.Finding, flaw *reach.Flaw) {
	if flaw.Fix == nil {
		return
	}
	narrow := *flaw.Fix
	// Nor can a data file hold the flaw, if nothing that runs reads it.
	narrow.Data = slices.DeleteFunc(slices.Clone(narrow.Data), func(file string) bool {
		return path.Ext(file) == ".json" && path.Base(file) != "package.json" && !ix.Reads(file)
	})
	flaw.Open = reach.Derived(finding.Advisory, &narrow, nil, symbols.Named).Open
	narrow.Changed = slices.DeleteFunc(slices.Clone(narrow.Changed), func(symbol fixdiff.Symbol) bool {
		return !slices.ContainsFunc(ix.Resolve(symbol.Name), func(d index.Definition) bool { return d.Loaded })
	})
	for _, weighed := range reach.Derived(finding.Advisory, &narrow, nil, symbols.Named).Suspects {
		for i, s := range flaw.Suspects {
			if s.Name == weighed.Name {
				flaw.Suspects[i].Weight = max(s.Weight, weighed.Weight)
			}
		}
	}
}

// exportUses returns the calls of an export. If it is defined, the paths to its
// definition already cover every use but for how it is spelled.
func exportUses(g *reach.Graph, ix *index.Package, s reach.Suspect, note *notes.Note, checks reach.Checks, defined bool) (uses []reach.Use) {
	condition := reach.Check{Outcome: reach.Shown}
	if note != nil && s.Direct {
		if clause, given := conditionOn(*note, s.Name); given {
			condition = checks[reach.Digest(clause)]
		}
	}
	for _, found := range ix.UsesOf(s.Name) {
		use := reach.Use{Suspect: s, Path: found.At.PathTo(g, s.Name), Outcome: condition.Outcome, Facts: condition.Says}
		switch {
		case defined && (found.Escaped || found.Returned):
			continue
		case found.Returned && condition.Says != "": // as a method, it takes other arguments
			use.Outcome, use.Facts = reach.Open, ""
		case condition.Outcome == reach.Shown && condition.Path.Phase == reach.Production:
			use.Path = condition.Path
		}
		uses = append(uses, use)
	}
	return uses
}

// unproven says why finding no path to the suspects shows nothing, or returns "".
func unproven(ix *index.Package, flaw reach.Flaw, absent []string) string {
	for _, s := range flaw.Suspects {
		switch {
		case flaw.Open != "" || s.Direct:
		case ix.Hiding(s.Name) != "":
			return "its functions cannot be told apart: " + ix.Hiding(s.Name)
		case ix.Native != "":
			return "its native code (" + ix.Native + ") may call any of its functions"
		}
	}
	return flaw.Unproven(absent)
}

// Routes takes a symbol that starts with its package's name, in any of the
// spellings that advisories and notes use.
func (sub *subproject) Routes(_ context.Context, g *reach.Graph, symbol string) (routes []reach.Route) {
	symbol = strings.NewReplacer("(", "", ")", "").Replace(symbol)
	for i, pkg := range g.Packages {
		if rest, ok := strings.CutPrefix(symbol+".", pkg.Package.Name); !ok || rest[0] != '.' && rest[0] != '/' || sub.table.Indexes[reach.Label(pkg.Package)] == nil {
			continue
		}
		ix := sub.index(&g.Packages[i])
		for _, use := range ix.UsesOf(symbol) {
			routes = append(routes, reach.Route{Symbol: symbol, Path: use.At.PathTo(g, symbol)})
		}
		for _, definition := range ix.Resolve(symbol) {
			routes = append(routes, reach.Route{Symbol: definition.Name, Path: definition.Path})
		}
	}
	return routes
}
