package flow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
)

// A Gap is code that may run, and was not followed.
type Gap struct {
	Why string
	pkg *program.Package
	at  site
	// generator is the framework or the compiler's library whose generated code it is, or nil.
	generator *program.Package
	// bundled is set if it is a part of what a build writes, and so holds none of the build's tools.
	bundled bool
	// tools is set if it is code of the development tools that production starts.
	tools bool
}

type gaps struct {
	// byPackage holds the first gap of each kind that could run any part of each package.
	byPackage map[*program.Package][]Gap
	missing   map[*program.Package]bool
	// unexplained holds the gap of each package that only a name from outside could load.
	unexplained map[*program.Package]Gap
	// absent lists the project's imports that find nothing.
	absent []AbsentImport
	// virtual is the project's first import of a module that a bundler's plugin writes.
	virtual *Gap
	// blind could reach any package at all.
	blind *Gap
	// called is where code that was not read is first given the program's objects.
	called *site
	// undeclared is the project's first import that nothing provides.
	undeclared *Gap
}

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// unread records code that runs with the program, and that may use all of a
// package and of what that needs.
func (s *Solver) unread(pkg *program.Package, why string, at site) {
	s.gaps.missing[pkg] = s.gaps.missing[pkg] || !generates(pkg) && pkg.Missing != nil
	s.callsUnseen(pkg, why, at)
	s.served(pkg, why, at)
}

// callsUnseen records that code of a package which was not read may call the program's.
func (s *Solver) callsUnseen(pkg *program.Package, why string, at site) {
	if s.gaps.called == nil && at.function != nil {
		s.gaps.called = new(at.because("code that was not read may call it"))
	}
	// Without a lockfile, nothing says what the package needs.
	if (pkg.IsProject() || !s.Program.Locked()) && s.gaps.blind == nil {
		s.gaps.blind = &Gap{Why: why, at: at}
	}
}

// served records that any part of a package may run, apart from the program.
func (s *Solver) served(pkg *program.Package, why string, at site) {
	s.extend(pkg, Gap{Why: why, at: at})
}

// extend gives a gap to a package, and to all that may run with it.
func (s *Solver) extend(pkg *program.Package, gap Gap) {
	// A framework gets its own gap, which covers what else may use it.
	if slices.ContainsFunc(s.gaps.byPackage[pkg], func(known Gap) bool {
		return known.generator == gap.generator && known.tools == gap.tools && known.bundled == gap.bundled
	}) ||
		generates(pkg) && gap.generator != pkg && slices.Contains(s.Program.Direct, pkg) {
		return
	}
	s.gaps.byPackage[pkg] = append(s.gaps.byPackage[pkg], gap)
	for _, needed := range s.shippedWith(pkg) {
		if (pkg.Dev || !needed.Dev) && (!gap.bundled || !servesBuild(needed)) {
			s.extend(needed, gap)
		}
	}
	// Not every lockfile lists peers, nor the packages from git that lie between.
	for _, other := range s.Program.All {
		if !other.Dev && pkg.Manifest.PeerDependencies[other.Name] != nil && generates(pkg) && !isSealed(pkg) ||
			pkg.Version == "" && !pkg.IsProject() && other.NeededByUnlisted() {
			s.extend(other, gap)
		}
	}
}

// servePeers extends the gap of a package that was not read to all that the project
// installs beside it. Any of those may be its peer, which not every lockfile says.
func (s *Solver) servePeers(pkg *program.Package) {
	gaps := s.gaps.byPackage[pkg]
	for _, other := range s.Program.Direct {
		if len(gaps) > 0 && (pkg.Dev || !other.Dev) {
			s.served(other, gaps[0].Why, gaps[0].at)
		}
	}
}

// noteAsset looks for a path into node_modules, by which a package's files are
// served or copied.
func (s *Solver) noteAsset(text string, at site) {
	_, inside, found := strings.Cut(text, "node_modules/")
	if name, _ := program.SplitName(inside); found && !notScript.MatchString(inside) && !strings.Contains(inside, "/bin/") {
		for _, pkg := range s.Program.Named(name) {
			s.served(pkg, "a path leads into the files of "+name+", which may be served or run", at)
		}
	}
}

var notScript = regexp.MustCompile(`\.(s?css|less|json|svg|png|woff2?|ts)$|/(s?css|fonts)/?$`)

// noteScriptPath looks at a path in a template or in another language's source,
// which may be a package's script by another route.
func (s *Solver) noteScriptPath(text string, at site) {
	if s.noteAsset(text, at); !strings.HasSuffix(text, ".js") || strings.HasPrefix(text, "//") {
		return
	}
	stem, _, _ := strings.Cut(path.Base(text), ".")
	for _, pkg := range s.Program.Direct {
		if strings.Contains("/"+text, "/"+pkg.Name+"/") || stem == strings.TrimSuffix(pkg.Name, ".js") {
			s.served(pkg, "a page may load "+pkg.Name+" as a script", at)
		}
	}
}

// doubt adds what code that was not read may do.
func (s *Solver) doubt() {
	for _, gap := range s.shipped {
		// A build also names what the project imports, to say how it is split up.
		if len(s.loaded[gap.pkg]) == 0 {
			s.served(gap.pkg, gap.Why, gap.at)
		}
	}
	for _, pkg := range s.plugins {
		if s.gaps.virtual != nil && !buildTools[pkg.Name] {
			s.served(pkg, s.gaps.virtual.Why, s.gaps.virtual.at)
		}
	}
	s.doubtGenerated()
	s.doubtOutsideNames()
	if s.gaps.called != nil {
		s.useAll(*s.gaps.called)
	}
}
