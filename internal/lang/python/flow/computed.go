package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/summary"
)

// imports is the state of imports whose names are computed. They are bounded by
// the names that the program's strings, settings and entry points hold.
type imports struct {
	roots Roots
	// scripts holds the project's modules that a command runs as the main program.
	scripts map[*program.Module]bool
	// applications holds the project's packages that were loaded whole, as a string names them.
	applications map[*program.Module]bool
	outside
	// computed is the first import of a name that is not known.
	computed *site
	// namedPackages are the packages that strings name, such as Django's apps.
	// Frameworks go on to import modules below them.
	namedPackages []*module
	// suffixes are the patterns that begin with the name of such a package.
	suffixes []pattern
	// importsChildren is set once code imports "package.child" with both parts
	// computed. childNames are the words that the child is likely to be.
	importsChildren bool
	childNames      map[string]bool
	// anchors holds, by owner, the packages that it imports computed names below.
	anchors map[*owner][]*program.Module
	// folders are the packages whose place on disk running code asks for.
	folders       []folder
	patternsTried map[string]bool
	templatesRead map[*owner]bool

	// pluginGroups holds the dependencies' entry points that are not loaded yet.
	pluginGroups map[string][]entryPoint
	commands     map[string][]entryPoint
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
	s.keywords, s.sharedCalls = map[keywordUse]bool{}, map[site]bool{}
	s.setByName, s.guardedImports = map[string]bool{}, map[site]bool{}
	s.words, s.stored, s.unheld = map[string]bool{}, map[string]bool{}, map[string]*mention{}
	s.patternsTried, s.templatesRead = map[string]bool{}, map[*owner]bool{}
	s.pluginGroups, s.commands = map[string][]entryPoint{}, map[string][]entryPoint{}
	s.scripts, s.applications = map[*program.Module]bool{}, map[*program.Module]bool{}
	for _, o := range s.program.Dependencies {
		s.indexEntryPoints(o)
	}
}

// importComputed handles import_module and its like.
func (s *Solver) importComputed(c *call, function string) {
	at, from := c.site(), c.frame.module
	s.loseArguments(c, libraryCall)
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
	if text[0] == '*' || anchored && c.Flags&summary.Fixed != 0 {
		s.addTrait(from, importsComputed, at)
	}
	if text[0] == '*' && c.Flags&summary.Fixed == 0 && s.phase == Production {
		s.openImports = append(s.openImports, c)
	}
	if text == "*.*" {
		s.addTrait(from, importsChildren, at)
		if !s.importsChildren {
			s.importsChildren = true
			s.reviewAll()
		}
	}
	// A module's __getattr__ imports only what is asked for by name, and a loop over
	// the package's own table only what its strings name.
	bounded := c.frame.def.Name == "__getattr__" || c.Flags&summary.Fixed != 0 && from.Package().Name == prefix
	if text != anyName && (!anchored || !bounded) {
		s.importPattern(pattern{text, at.as(byString), from.owner})
	}
}

// importMention imports what a string names, if it is likely to be imported.
func (s *Solver) importMention(m *mention, local trait) {
	text, at := m.Text, m.site(byString)
	importer := m.owner.traits&importsComputed != 0
	if m.module == nil {
		local = m.owner.traits & importsComputed
	}
	for _, anchor := range s.anchors[m.owner] {
		s.importBelow(anchor, m)
	}
	if text[0] == '.' {
		if m.module != nil && importer {
			found, _ := s.find(m.module, text)
			for _, pm := range found {
				s.nameModule(pm, at, byItself)
			}
		}
		return
	}
	pm, rest := s.program.Locate(strings.ReplaceAll(text, ":", "."))
	dotted := strings.ContainsAny(text, ".:")
	if m.Kind == summary.Value && m.module != nil && m.owner.IsProject() && !m.ranLocal &&
		(dotted || local&importsComputed != 0 || slices.ContainsFunc(s.program.Local(text), isApplication)) {
		m.ranLocal = true
		s.runLocal(text, at)
	}
	if m.module == nil && m.owner.IsProject() && importer && dotted && !m.ranLocal {
		m.ranLocal = true
		s.runSetting(text, at)
	}
	if !dotted && m.Kind == summary.Value && local&importsChildren != 0 {
		s.nameChildren(text)
	}
	switch {
	case pm == nil:
	case m.Kind != summary.Value && len(rest) == 0 && local&importsComputed == 0:
	case developerTools[text] && local&importsComputed == 0:
	case m.imported:
	case dotted || local&importsComputed != 0 || importer && pm.Owner == m.owner.Owner || m.owner.IsProject() || m.owner.Requires(pm.Owner):
		m.imported = true
		s.importDotted(text, at)
	}
}

// importBelow imports a string as a name relative to a package.
func (s *Solver) importBelow(anchor *program.Module, m *mention) {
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
		s.nameModule(pm, at, byItself)
		return
	}
	if s.isOnlyTool(pm.Owner) {
		s.loadTool(pm, at)
		return
	}
	// Most such strings are file names, host names or labels.
	m := s.module(pm)
	_, bound := m.bindings[rest[0]]
	_, lazy := m.bindings["__getattr__"]
	if !bound && !lazy && m.code != noCode && !m.exports(rest[0], nil) {
		return
	}
	found := s.constant(s.loadModule(pm, at).value)
	s.escapeModule(m, at)
	for _, part := range rest {
		found = s.loadAll(at, found, part)
		s.escapeAll(found, at)
	}
}

// importGenerated handles a name in a string of a distribution that runs the
// code that it builds.
func (s *Solver) importGenerated(m *mention) {
	if strings.Contains(m.Text, ".") {
		s.importDotted(m.Text, m.site(byString))
	}
}

// loadedModules handles sys.modules[name], which imports nothing.
func (s *Solver) loadedModules(f *frame, in *summary.Instr, result Var) {
	for _, text := range operandNames(in) {
		if text == summary.OwnName {
			s.add(result, f.module.value)
			continue
		}
		s.add(result, s.unknown)
		if pm, rest := s.program.Locate(f.module.fill(text)); pm != nil && len(rest) == 0 {
			s.whenLoaded(pm, func(m *module) { s.add(result, m.value) })
		}
	}
}
