package index

import (
	"slices"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A Use is something that code outside a package does with its exports.
type Use struct {
	// Entry is the path after the package's name, and Members are the properties read since.
	Entry   string
	Members []string
	// Escaped is set when the member, and all that is in it, may be called anywhere.
	Escaped bool
	// Returned is set when the member was read from something that the package
	// returned, or if Escaped is set too, when Importer lost sight of such a thing.
	Returned bool
	Importer string
	// Holds lists the properties of an entry that escaped. HoldsAny is set if it may have others.
	Holds    []string
	HoldsAny bool
	At       Site
}

// A Site is a line, with the path to the function that holds it.
type Site struct {
	Path reach.Path
	Line vuln.Evidence
}

// Move updates the project's lines in the index.
func (ix *Package) Move(moves reach.Moves) {
	move := func(s Site) Site {
		steps := []vuln.Evidence{s.Line}
		moves.Steps(steps)
		return Site{s.Path, steps[0]}
	}
	for i, use := range ix.Uses {
		ix.Uses[i].At = move(use.At)
	}
	for _, sites := range ix.Lookups {
		for name, site := range sites {
			sites[name] = move(site)
		}
	}
}

// PathTo returns the path through the site to a symbol, and adds its last step to the graph.
func (s Site) PathTo(g *reach.Graph, symbol string) reach.Path {
	if s.Line.Symbol = symbol; s.Line.File != "" {
		s.Path.Trail = g.Extend(s.Path.Trail, s.Line)
	}
	if s.Line.File != "" && s.Line.Package == "" {
		s.Path.Ends = []reach.Node{g.AddNode(symbol)}
		g.AddSite(s.Line, s.Path.Ends[0])
	}
	return s.Path
}

// UsesOf returns what code outside the package does with one of its exports.
func (ix *Package) UsesOf(symbol string) (found []Use) {
	parts := segments(inPackage(ix.source, symbol))
	for _, use := range ix.Uses {
		if use.matches(parts) {
			found = append(found, use)
		} else if use.Returned && use.Escaped && len(parts) > 0 {
			if at, used := ix.Lookups[use.Importer][parts[len(parts)-1]]; used {
				at.Path.Phase = max(at.Path.Phase, use.At.Path.Phase)
				found = append(found, Use{Escaped: true, Returned: true, At: at})
			}
		}
	}
	return found
}

// path spells what is used: the entry's segments, then the members.
func (use Use) path() []string {
	entry := use.Entry
	if summary.IsCode(entry) {
		entry = program.ModuleName("", entry)
	}
	return append(segments(entry), use.Members...)
}

// matches reports whether a use may be of the export that parts spell. A package
// often offers one function in several places, so the parts may be only the last.
func (use Use) matches(parts []string) bool {
	path := use.path()
	switch {
	case use.Returned && use.Escaped:
		return false
	case use.Returned:
		return len(parts) > 0 && use.Members[0] == parts[len(parts)-1]
	case len(parts) == 0:
		return len(use.Members) == 0
	}
	for start := range path {
		rest := path[start:]
		if common := min(len(rest), len(parts)); slices.Equal(rest[:common], parts[:common]) && (common == len(parts) || use.Escaped) {
			return true
		}
	}
	// An entry such as lodash/fp holds the function, where lodash/get does not.
	return use.Escaped && len(use.Members) == 0 && (use.Entry == "" || use.HoldsAny || slices.Contains(use.Holds, parts[0]))
}
