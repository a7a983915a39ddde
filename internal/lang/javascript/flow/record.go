package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/javascript/index"
	"salve/internal/lang/javascript/program"
	"salve/internal/reach"
)

// Record adds the calls and the paths to the graph, and returns the index of each package that runs.
func (s *Solver) Record() map[string]*index.Package {
	all := map[string]*index.Package{}
	for _, pkg := range s.Sources() {
		all[pkg.Label()] = s.newIndex(pkg)
	}
	for file, m := range s.modules {
		if ix := all[file.Package.Label()]; ix != nil {
			ix.Functions[m.Path] = map[int32]reach.Path{}
		}
	}
	s.Graph.AddNode("")
	for _, f := range s.nodes[1:] {
		s.Graph.AddNode(f.label())
		if ix := all[f.module.Package.Label()]; ix != nil && f.phase != Unreached {
			ix.Functions[f.module.Path][f.index] = s.pathTo(f)
		}
	}
	for _, e := range s.edges {
		switch from := e.from.function; {
		case e.call == nil || e.phase != Production || e.to.module.Package.IsProject():
		case from.module.Package.IsProject():
			s.Graph.AddSite(e.from.evidence(""), reach.Node(e.to.node))
		default:
			s.Graph.AddCall(reach.Node(from.node), reach.Node(e.to.node))
		}
	}
	return all
}

func (s *Solver) newIndex(pkg *program.Package) *index.Package {
	ix := &index.Package{Functions: map[string]map[int32]reach.Path{}, Native: pkg.Native(), Lookups: map[string]map[string]index.Site{}}
	for _, m := range s.loaded[pkg] {
		if ix.Loaded = append(ix.Loaded, m.Path); m.Opaque != "" {
			ix.Opaque = append(ix.Opaque, index.Opaque{File: m.Path, Why: m.Path + " " + m.Opaque})
		} else if m.Outlined {
			ix.Opaque = append(ix.Opaque, index.Opaque{File: m.Path, Why: "only the imports and names in " + m.Path + " were followed"})
		}
	}
	_, ix.ByTooling = s.tooling[pkg]
	if s.roots.Watched[pkg.Label()] {
		s.recordExports(pkg, ix)
		s.recordUses(pkg, ix)
	}
	return ix
}

// recordExports copies the objects that a package's main modules export, with all that they hold.
func (s *Solver) recordExports(pkg *program.Package, ix *index.Package) {
	var objects []*object
	places := map[*object]int32{}
	number := func(list []*object) (found []int32) {
		for _, o := range list {
			if _, known := places[o]; !known {
				places[o], objects = int32(len(objects)), append(objects, o)
			}
			if o != s.unknown && o != s.primitive {
				found = append(found, places[o])
			}
		}
		return found
	}
	for _, esm := range []bool{false, true} {
		for _, file := range s.Program.Resolve(program.File{Package: pkg, Path: "package.json"}, ".", esm).Files {
			if m := s.modules[file]; m != nil {
				ix.Exports = append(ix.Exports, number(s.objectsOf(m.exports)))
			}
		}
	}
	for i := 0; i < len(objects); i++ {
		o, copied := objects[i], index.Object{Fields: map[string][]int32{}}
		if o.kind == functionKind {
			copied.Function, copied.Path = o.function.label(), s.pathTo(o.function)
		}
		for _, own := range slices.SortedFunc(slices.Values(o.fields), func(a, b field) int { return strings.Compare(a.name, b.name) }) {
			if s.Len(own.values) > 0 {
				copied.Fields[own.name] = number(s.objectsOf(own.values))
			}
		}
		ix.Objects = append(ix.Objects, copied)
	}
}

func (s *Solver) recordUses(pkg *program.Package, ix *index.Package) {
	for _, use := range s.uses[pkg] {
		stored := index.Use{Escaped: use.Escaped, Returned: use.Returned, Entry: use.handle.entry, Members: use.members, At: s.recordSite(use.at, use.phase)}
		switch importer := use.handle.importer; {
		case use.Returned && use.Escaped:
			if stored.Importer = importer.Label(); ix.Lookups[stored.Importer] == nil {
				ix.Lookups[stored.Importer] = s.lookupsIn(importer)
			}
		case use.Escaped && len(use.members) == 0 && stored.Entry != "":
			for _, o := range s.objectsOf(use.handle.from.exports) {
				stored.HoldsAny = stored.HoldsAny || o == s.unknown || o.dynamic || s.Len(o.sources) > 0
				for _, own := range o.fields {
					if slices.ContainsFunc(s.objectsOf(own.values), func(v *object) bool { return v != s.unknown && v != s.primitive }) {
						stored.Holds = append(stored.Holds, own.name)
					}
				}
			}
		}
		ix.Uses = append(ix.Uses, stored)
	}
}

// lookupsIn returns where a package first looks each name up on a value of unknown type.
func (s *Solver) lookupsIn(pkg *program.Package) map[string]index.Site {
	sites := map[string]index.Site{}
	for name, at := range s.names.usedBy[pkg] {
		sites[name] = s.recordSite(at, at.function.phase)
	}
	return sites
}

func (s *Solver) recordSite(at site, phase reach.Phase) index.Site {
	if at.function == nil {
		return index.Site{Path: reach.Path{Phase: phase}}
	}
	path := s.pathTo(at.function)
	if path.Phase, path.Cost = phase, path.Cost+stepCost; at.guess != "" {
		path.Cost, path.Guessed = path.Cost+guessCost, true
	}
	return index.Site{Path: path, Line: at.evidence("")}
}
