package flow

import (
	"slices"
	"strings"

	"salve/internal/pydist"
	"salve/internal/reach/python/program"
	"salve/internal/reach/python/summary"
)

// imports is the state of imports whose names are computed. They are bounded by
// the names that the program's strings, settings and entry points hold.
type imports struct {
	roots Roots
	// computed is the first import of a name that is not known.
	computed *site
	// namedPackages are the packages that strings name, such as Django's apps.
	// Frameworks go on to import modules below them.
	namedPackages []namedPackage
	// suffixes are the patterns that begin with the name of such a package.
	suffixes []pattern
	// childImporters import "package.child" with both parts computed, and
	// childNames are the words that they and their users hold.
	childImporters []*owner
	childNames map[string]bool
	// anchors holds, by owner, the packages that it imports computed names below.
	anchors map[*owner][]*program.Module
	// folders are the packages whose place on disk running code asks for.
	folders       []folder
	patternsTried map[string]bool
	templatesRead map[*owner]bool

	// groups holds the dependencies' entry points that are not loaded yet.
	groups   map[string][]entryPoint
	commands map[string][]entryPoint
}

type namedPackage struct {
	*module
	at site
}

type entryPoint struct {
	pydist.EntryPoint
	owner *program.Owner
	// script is set for a command that is shipped as a file.
	script string
}

func (s *Solver) initImports() {
	s.searchedClasses, s.standardUsed, s.importedNames = map[*owner]site{}, map[string]bool{}, map[string]site{}
	s.childNames, s.anchors = map[string]bool{}, map[*owner][]*program.Module{}
	s.patternsTried, s.templatesRead = map[string]bool{}, map[*owner]bool{}
	s.groups, s.commands = map[string][]entryPoint{}, map[string][]entryPoint{}
	for _, o := range s.program.Dependencies {
		s.indexEntryPoints(o)
	}
}

// importComputed handles import_module and its like.
func (s *Solver) importComputed(c *call, function string) {
	at, from := c.site(), c.frame.module
	s.loseArguments(c)
	for _, text := range operandNames(c.Instr) {
		text = from.fill(text)
		if strings.HasSuffix(function, "__import__") && len(c.Args) >= 5 || slices.ContainsFunc(c.Args, func(a summary.Arg) bool { return a.Name == "level" }) {
			s.importPattern(pattern{from.Package().Name + "." + text, at.as(byString), from.owner})
		}
		if isPattern(text) {
			s.importUnknown(c, text)
			continue
		}
		name, attribute, _ := strings.Cut(text, ":")
		if !s.importName(from, name, at.as(direct), c.result) || attribute != "" {
			s.importDotted(text, at.as(direct))
			s.add(c.result, s.absent)
		}
		if top, _, dotted := strings.Cut(name, "."); dotted && strings.HasSuffix(function, "__import__") {
			s.importName(from, top, at.as(direct), c.result)
		}
		if function == "runpy.run_module" {
			s.runModule(name, at.as(direct))
		}
	}
}

func (s *Solver) importUnknown(c *call, text string) {
	at, from := c.site(), c.frame.module
	s.add(c.result, s.unknown)
	prefix, anchored := strings.CutSuffix(text, ".*")
	if pm, rest := s.program.Locate(prefix); anchored && pm != nil && len(rest) == 0 && !slices.Contains(s.anchors[from.owner], pm) {
		s.anchors[from.owner] = append(s.anchors[from.owner], pm)
		for _, m := range from.owner.mentions {
			s.importBelow(pm, m)
		}
	}
	if text[0] == '*' {
		s.acquire(from, importsComputed, at)
	}
	if text == "*.*" && !slices.Contains(s.childImporters, from.owner) {
		s.childImporters = append(s.childImporters, from.owner)
		s.reviewAll()
	}
	// A module's __getattr__ imports only what is asked for by name.
	if text != anyName && (!anchored || c.frame.def.Name != "__getattr__") {
		s.importPattern(pattern{text, at.as(byString), from.owner})
	}
}

// importMention imports what a string names, if it is likely to be imported.
func (s *Solver) importMention(m mention, local habit) {
	text, at := m.Text, m.site(byString)
	importer := m.owner.habits&importsComputed != 0
	for _, anchor := range s.anchors[m.owner] {
		s.importBelow(anchor, m)
	}
	if text[0] == '.' {
		if m.module != nil && importer {
			found, _ := s.find(m.module, text)
			for _, pm := range found {
				s.nameModule(pm, at)
			}
		}
		return
	}
	pm, rest := s.program.Locate(strings.ReplaceAll(text, ":", "."))
	dotted := strings.ContainsAny(text, ".:")
	if !dotted && m.Kind == summary.Value && slices.ContainsFunc(s.childImporters, func(o *owner) bool { return o == m.owner || m.owner.Requires(o.Owner) }) {
		s.nameChildren(text)
	}
	switch {
	case pm == nil:
	case m.Kind != summary.Value && len(rest) == 0 && local&importsComputed == 0:
	case developerTools[text] && local&importsComputed == 0:
	case dotted || local&importsComputed != 0 || importer && pm.Owner == m.owner.Owner || m.owner.IsProject() || m.owner.Requires(pm.Owner):
		s.importDotted(text, at)
	}
}

// nameChildren imports the module of that name below each named package.
func (s *Solver) nameChildren(name string) {
	if s.childNames[name] {
		return
	}
	s.childNames[name] = true
	for _, pkg := range s.namedPackages {
		if child := pkg.Child(name); child != nil && !isTest(child) {
			s.nameModule(child, pkg.at)
		}
	}
}

// importBelow imports a string as a name relative to a package.
func (s *Solver) importBelow(anchor *program.Module, m mention) {
	if m.Kind > summary.Label || m.module == nil || m.module.Package() != anchor {
		return
	}
	if pm, _ := anchor.Descend(strings.Split(strings.TrimLeft(m.Text, "."), ".")); pm != anchor {
		s.importDotted(anchor.Name+"."+strings.TrimLeft(m.Text, "."), m.site(byString))
	}
}

// importDotted imports "module", "module.attribute" or "module:attribute" for
// code that the analysis cannot follow.
func (s *Solver) importDotted(text string, at site) {
	pm, rest := s.program.Locate(strings.ReplaceAll(text, ":", "."))
	if pm == nil {
		return
	}
	if len(rest) == 0 {
		s.nameModule(pm, at)
		return
	}
	// Most such strings are file names, host names or labels.
	m := s.module(pm)
	_, bound := m.bindings[rest[0]]
	_, lazy := m.bindings["__getattr__"]
	if !bound && !lazy && m.code != noCode && !m.exports(rest[0], nil) {
		return
	}
	found := constantCell(s.loadModule(pm, at).value)
	s.escapeModule(m, at)
	for _, part := range rest {
		found = s.loadAll(at, found, part)
		s.escapeAll(found, at)
	}
}

// importGenerated handles a name in a string of a distribution that runs the
// code that it builds.
func (s *Solver) importGenerated(m mention) {
	if strings.Contains(m.Text, ".") {
		s.importDotted(m.Text, m.site(byString))
	}
}

// nameModule imports a module for a framework, which may use all that it defines.
func (s *Solver) nameModule(pm *program.Module, at site) {
	m := s.loadModule(pm, at)
	if m.named {
		return
	}
	m.named = true
	s.escapeModule(m, at)
	inside := site{node: m.node, how: byLookup}
	if pm.Parent.Owner != nil || !pm.IsPackage() && at.how == byEntryPoint {
		s.exposeDefinitions(m, inside)
	}
	if !pm.IsPackage() {
		return
	}
	pkg := namedPackage{m, inside.as(byString)}
	s.namedPackages = append(s.namedPackages, pkg)
	for _, p := range s.suffixes {
		s.importSuffix(pkg, p)
	}
	for _, child := range pm.Children() {
		if s.childNames[summary.LastPart(child.Name)] && !isTest(child) {
			s.nameModule(child, pkg.at)
		}
	}
	s.reviewFolders()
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
	name := summary.LastPart(pm.Name)
	return name == "tests" || name == "test" || name == "conftest" || name == "__main__" || name == "setup"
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
		s.suffixes = append(s.suffixes, p)
		for _, pkg := range s.namedPackages {
			s.importSuffix(pkg, p)
		}
	case isPattern(parts[0]):
		for _, name := range s.program.InstalledNames() {
			if len(parts[0]) > 3 && matches(parts[0], name) {
				s.importMatching(s.program.Installed(name), parts[1:], p.at)
			}
		}
	default:
		s.importMatching(s.program.Installed(parts[0]), parts[1:], p.at)
	}
}

func (s *Solver) importSuffix(pkg namedPackage, p pattern) {
	// "*.*" is left to childNames.
	if parts := strings.Split(p.text, ".")[1:]; len(parts) > 0 && parts[0] != anyName {
		s.importMatching(pkg.Module, parts, pkg.at)
	}
}

func (s *Solver) importMatching(pm *program.Module, parts []string, at site) {
	switch {
	case pm == nil:
	case len(parts) == 0:
		s.nameModule(pm, at)
	case !pm.IsPackage():
		if len(parts) == 1 && isPattern(parts[0]) {
			s.nameModule(pm, at)
		}
	case !isPattern(parts[0]):
		s.importMatching(pm.Child(parts[0]), parts[1:], at)
	default:
		for _, child := range pm.Children() {
			if matches(parts[0], summary.LastPart(child.Name)) && !isTest(child) {
				s.importMatching(child, parts[1:], at)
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
	if asker == nil || asker.owner.IsProject() && (m == nil || m.owner.IsProject()) {
		return
	}
	f := folder{asker: asker, at: at.as(byString), byPath: attribute == "__path__"}
	if m != nil {
		f.pkg = m.Package()
	}
	if f.pkg != nil && f.pkg.Owner != nil || m == nil && f.byPath {
		s.folders = append(s.folders, f)
		s.reviewFolders()
	}
}

// reviewFolders imports the modules in each folder that code can list and load.
func (s *Solver) reviewFolders() {
	for _, f := range s.folders {
		habits := f.asker.habits
		if f.byPath {
			habits = f.asker.owner.habits
		}
		switch {
		case habits&listsFolders == 0 || f.asker.owner.habits&importsComputed == 0:
		case f.pkg != nil:
			if f.byPath || habits&importsComputed != 0 {
				s.enumerate(s.module(f.pkg), f.at)
			}
		case habits&listsModules != 0:
			for _, pkg := range s.namedPackages {
				if pkg.Parent.Owner != nil {
					s.enumerate(pkg.module, pkg.at)
				}
			}
		}
	}
}

func (s *Solver) enumerate(pkg *module, at site) {
	if !pkg.enumerated {
		pkg.enumerated = true
		s.importMatching(pkg.Module, []string{anyName}, at)
	}
}

// loadedModules handles sys.modules[name], which imports nothing.
func (s *Solver) loadedModules(f *frame, in *summary.Instr, result *cell) {
	for _, text := range operandNames(in) {
		if text == summary.OwnName {
			s.add(result, f.module.value)
			continue
		}
		s.add(result, s.unknown)
		if pm, rest := s.program.Locate(f.module.fill(text)); pm != nil && len(rest) == 0 {
			m := s.module(pm)
			if give := func() { s.add(result, m.value) }; m.loaded {
				give()
			} else {
				m.onLoad = append(m.onLoad, give)
			}
		}
	}
}
