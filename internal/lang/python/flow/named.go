package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

// A naming says how a computed import comes to a module, which decides what a
// framework may go on to import below it.
type naming uint8

const (
	// byItself: a string holds its name. It may be an application, whose "models"
	// or "templatetags" are imported next.
	byItself naming = 1 << iota
	// asContainer: it holds plugins, which are listed and imported.
	asContainer
	// asMember: nothing below it follows from it.
	asMember
)

// nameModule imports a module for a framework, which may use all that it defines.
func (s *Solver) nameModule(pm *program.Module, at site, how naming) {
	m := s.loadModule(pm, at)
	if m == s.tool || m.named&how == how {
		return
	}
	first := m.named == 0
	m.named |= how
	if s.escapeModule(m, at); first && (pm.Parent.Owner != nil || !pm.IsPackage() && at.how == byEntryPoint) {
		s.exposeDefinitions(m, site{node: m.node, how: byLookup})
	}
	if !pm.IsPackage() {
		return
	}
	if first {
		s.namedPackages = append(s.namedPackages, m)
	}
	if how == byItself {
		for _, p := range s.suffixes {
			s.importSuffix(m, p)
		}
		for _, child := range pm.Children() {
			if s.childNames[summary.LastPart(child.Name)] && !isTest(child) {
				s.nameModule(child, m.below(), asMember)
			}
		}
	}
	s.reviewFolders()
}

// below is the site from which the modules below a named package are reached.
func (m *module) below() site { return site{node: m.node, how: byString} }

// nameChildren imports the module of that name below each application.
func (s *Solver) nameChildren(name string) {
	if s.childNames[name] {
		return
	}
	s.childNames[name] = true
	for _, pkg := range s.namedPackages {
		if child := pkg.Child(name); child != nil && !isTest(child) && pkg.named&byItself != 0 {
			s.nameModule(child, pkg.below(), asMember)
		}
	}
}

// exposeDefinitions lets the functions and classes that a module defines escape,
// with whatever else it lists in __all__.
func (s *Solver) exposeDefinitions(m *module, at site) {
	for _, name := range m.variableNames() {
		listed := slices.Contains(m.code.All, name)
		s.watch(s.global(m, name), func(v *value) {
			if listed || v.frame != nil && v.frame.module == m || v.class != nil && v.class.frame.module == m {
				s.escape(v, at)
			}
		})
	}
}

func isTest(pm *program.Module) bool {
	return slices.Contains([]string{"tests", "test", "testing", "conftest", "__main__", "setup"}, summary.LastPart(pm.Name))
}

// importPattern imports the modules whose names fit a pattern.
func (s *Solver) importPattern(p pattern) {
	p.text = strings.ReplaceAll(p.text, ":", ".")
	if s.patternsTried[p.text] {
		return
	}
	s.patternsTried[p.text] = true
	parts := strings.Split(p.text, ".")
	switch {
	case parts[0] == anyName:
		// "*.*" is left to childNames.
		if len(parts) > 1 && parts[1] != anyName {
			s.suffixes, p.owner.traits = append(s.suffixes, p), p.owner.traits|buildsSuffixes
			for _, pkg := range s.namedPackages {
				s.importSuffix(pkg, p)
			}
		}
	case isPattern(parts[0]):
		for _, name := range s.program.InstalledNames() {
			if len(parts[0]) > 3 && matches(parts[0], name) {
				s.importMatching(s.program.Installed(name), parts[1:], p.at, byItself)
			}
		}
	default:
		s.importMatching(s.program.Installed(parts[0]), parts[1:], p.at, byItself)
		if p.owner.IsProject() {
			for _, pm := range s.program.Local(parts[0]) {
				s.importLocal(pm, parts[1:], p.at)
			}
		}
	}
}

// importLocal loads the project's modules that fit a pattern, which makes them
// production code even if they are named like tests.
func (s *Solver) importLocal(pm *program.Module, parts []string, at site) {
	if len(parts) == 0 {
		s.loadModule(pm, at)
		return
	}
	for _, child := range pm.Children() {
		name := summary.LastPart(child.Name)
		if name == parts[0] || matches(parts[0], name) && name != "tests" && name != "conftest" && (name != "test" || !child.IsPackage()) {
			s.importLocal(child, parts[1:], at)
		}
	}
}

func (s *Solver) importSuffix(pkg *module, p pattern) {
	// A framework is not one of its own applications.
	if pkg.named&byItself != 0 && (pkg.owner != p.owner || pkg.Parent.Owner != nil) {
		s.importMatching(pkg.Module, strings.Split(p.text, ".")[1:], pkg.below(), asContainer)
	}
}

func (s *Solver) importMatching(pm *program.Module, parts []string, at site, how naming) {
	switch {
	case pm == nil:
	case len(parts) == 0, !pm.IsPackage() && len(parts) == 1 && isPattern(parts[0]):
		s.nameModule(pm, at, how)
	case !isPattern(parts[0]):
		s.importMatching(pm.Child(parts[0]), parts[1:], at, how)
	default:
		for _, child := range pm.Children() {
			if matches(parts[0], summary.LastPart(child.Name)) && !isTest(child) {
				s.importMatching(child, parts[1:], at, how)
			}
		}
	}
}

// A folder is a package whose place on disk a module asks for. It is nil when
// the package is not known.
type folder struct {
	asker *module
	pkg   *program.Module
	at    site
	// byPath is set for __path__, which has no other use than finding modules.
	byPath bool
}

func (s *Solver) revealsFolder(asker, m *module, attribute string, at site) {
	if asker != nil && m != nil && attribute == "__file__" && !m.owner.IsProject() {
		asker.located = append(asker.located, m)
		s.startWorkers(asker)
	}
	if asker == nil || m != nil && m.owner.IsProject() {
		return
	}
	f := folder{asker: asker, at: at.as(byString), byPath: attribute == "__path__"}
	if m != nil {
		f.pkg = m.Package()
	}
	// A top-level package's __file__ is asked for to learn where it is installed.
	if f.pkg != nil && f.pkg.Owner != nil && (f.byPath || m == asker || f.pkg.Parent.Owner != nil) || m == nil && f.byPath {
		s.folders = append(s.folders, f)
		s.reviewFolders()
	}
}

// reviewFolders imports the modules in each folder that code can list and load.
func (s *Solver) reviewFolders() {
	for _, f := range s.folders {
		traits, own := f.asker.traits, f.asker.owner.traits
		// Another top-level package's path is more often a way to its data files.
		distant := f.pkg != nil && f.pkg.Parent.Owner == nil && f.pkg != f.asker.Package()
		if f.byPath && !distant {
			traits = own
		}
		switch {
		case distant && traits&listsModules == 0:
		case traits&listsFolders == 0 || traits&importsComputed == 0:
		case f.pkg != nil:
			s.enumerate(s.module(f.pkg), f.at)
		case traits&listsModules != 0:
			// Code that builds "application.plugins" lists that, not the application.
			for _, pkg := range s.namedPackages {
				if pkg.named&asContainer != 0 || pkg.named&byItself != 0 && own&buildsSuffixes == 0 && pkg.Parent.Owner != nil {
					s.enumerate(pkg, pkg.below())
				}
			}
		}
	}
}

func (s *Solver) enumerate(pkg *module, at site) {
	if !pkg.enumerated {
		pkg.enumerated = true
		s.importMatching(pkg.Module, []string{anyName}, at, asContainer)
	}
}
