package flow

import (
	"fmt"

	"salve/internal/lang/javascript/program"
)

const (
	// largeFiles is the number of files from which a package is large.
	largeFiles = 100
	// maxToolFiles is the number of development tools' files that are read.
	maxToolFiles = 1000
)

// A demand says whose functions are followed. The other packages are outlined: see
// [summary.Module.Outlined].
type demand struct {
	// leading holds the packages with a finding, and those that need one of them at any depth.
	leading map[*program.Package]bool
	// imported holds the packages that the project's production code imports, and all that they need.
	imported map[*program.Package]bool
	details  map[*program.Package]detail
	// toolFiles counts the files of development tools that were asked for.
	toolFiles int
	// refusedAt is where the first was asked for that is not read.
	refusedAt site
}

func (s *Solver) findDemand() {
	d := demand{leading: map[*program.Package]bool{}, imported: map[*program.Package]bool{}, details: map[*program.Package]detail{}}
	neededBy := map[*program.Package][]*program.Package{}
	for _, pkg := range s.Program.All {
		for _, needed := range s.Program.Needs(pkg) {
			neededBy[needed] = append(neededBy[needed], pkg)
		}
	}
	for _, pkg := range s.Program.All {
		if s.roots.Watched[pkg.Label()] {
			mark(d.leading, pkg, func(pkg *program.Package) []*program.Package { return neededBy[pkg] })
		}
	}
	s.demand = d
}

// mark adds a package to a set, with all that it leads to.
func mark(set map[*program.Package]bool, pkg *program.Package, next func(*program.Package) []*program.Package) {
	if !set[pkg] {
		set[pkg] = true
		for _, other := range next(pkg) {
			mark(set, other, next)
		}
	}
}

// isTool reports whether a package is a development package that the project's production code does not import.
func (s *Solver) isTool(pkg *program.Package) bool { return pkg.Dev && !s.demand.imported[pkg] }

// admits reports whether a file is read. Once development tools have loaded maxToolFiles, no more
// of theirs are, and any development package may be running.
func (s *Solver) admits(file program.File, at site) bool {
	if !s.isTool(file.Package) {
		return true
	}
	if s.demand.toolFiles++; s.demand.toolFiles == maxToolFiles+1 {
		s.demand.refusedAt = at
		why := fmt.Sprintf("production starts development tools that load over %d files, and those were not all read", maxToolFiles)
		for _, pkg := range s.Program.All {
			if pkg.Dev {
				s.extend(pkg, Gap{Why: why, at: at, tools: true})
			}
		}
	}
	return s.demand.toolFiles <= maxToolFiles
}

// detailOf says how a package is read. Outlined are a development tool, a framework that
// generates the code that runs, and a package that leads to no finding, if it is large
// or an outlined one loads it first.
func (s *Solver) detailOf(pkg *program.Package, importer *module) detail {
	chosen, known := s.demand.details[pkg]
	switch {
	case known || pkg.IsProject():
	case s.isTool(pkg), generates(pkg),
		s.Program.Locked() && !s.demand.leading[pkg] && (len(pkg.Files) >= largeFiles || importer != nil && importer.Outlined):
		chosen = noFunction
	case s.roots.Watched[pkg.Label()]:
		chosen = allButHuge
	default:
		chosen = allButLarge
	}
	s.demand.details[pkg] = chosen
	return chosen
}

// readAhead starts to read a file that a module may load. A tool's may not be admitted, and waits.
func (s *Solver) readAhead(file program.File, importer *module) {
	if !s.isTool(file.Package) {
		s.reader.readAhead(file, s.detailOf(file.Package, importer))
	}
}
