package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A mention is a string in code that can run, or a word in a project's file.
type mention struct {
	summary.Mention
	node shortest.Node
	// module is nil for a word.
	module *module
	owner  *owner
	// These record what has been done with it.
	used, stored, imported, ranLocal, started, ranWorker bool
}

func (m *mention) site(how link) site { return site{node: m.node, line: m.Line, how: how} }

// A trait is a reflective thing that a module or a distribution does, such as importing a
// computed name. It decides what the strings in that code are taken to name.
type trait uint16

const (
	looksUp trait = 1 << iota
	assigns
	importsComputed
	importsChildren
	buildsSuffixes
	unpickles
	generatesCode
	listsFolders
	listsModules
	startsPrograms
	startsInterpreter
	readsEnvironment
)

// addTrait records that a module does something reflective, and reviews its strings, which may
// now name code.
func (s *Solver) addTrait(m *module, h trait, at site) {
	if m == nil || m.traits&h == h {
		return
	}
	o, newToOwner := m.owner, m.owner.traits&h != h
	m.traits, o.traits = m.traits|h, o.traits|h
	if h&(importsComputed|generatesCode) != 0 && s.computed == nil {
		s.computed = &at
		s.reviewAll()
	}
	if h == unpickles && newToOwner {
		s.unpickle(m, at)
	}
	known := m.mentions
	if newToOwner {
		known = o.mentions
	}
	for _, said := range known {
		s.review(said)
	}
	s.reviewFolders()
	s.startWorkers(m)
}

// unpickle imports what a distribution's own pickles name. The project's may come
// from anywhere, which makes loading one a computed import.
func (s *Solver) unpickle(m *module, at site) {
	if m.owner.IsProject() {
		s.addTrait(m, importsComputed, at)
		s.noteOutside(at, "a pickle is loaded")
		s.doubtDeclared(func(m *module) { s.escapeModule(m, at.as(byString)) })
		return
	}
	if s.phase == Production {
		m.owner.unpickledAt = &at
	}
	for _, name := range m.owner.PickleNames() {
		s.importDotted(name, at.as(byString))
	}
}

func (s *Solver) opensLookups(at site) {
	if s.lookups == nil {
		s.lookups = &at
		s.reviewAll()
	}
	m := s.nodes[at.node].module
	if m != nil && m.owner.traits&looksUp == 0 && !m.owner.IsProject() {
		s.readTemplates(m.owner)
	}
	s.addTrait(m, looksUp, at)
}

func (s *Solver) opensStores(at site) {
	if s.stores == nil {
		s.stores = &at
		s.reviewAll()
	}
	s.addTrait(s.nodes[at.node].module, assigns, at)
}

// readTemplates takes the names in a dependency's templates as used.
func (s *Solver) readTemplates(o *owner) {
	if s.templatesRead[o] || len(o.modules) == 0 {
		return
	}
	s.templatesRead[o] = true
	for _, name := range o.TemplateNames() {
		s.mention(&mention{Mention: summary.Mention{Text: name, Kind: summary.Field}, node: o.modules[0].node, owner: o})
	}
}

func (s *Solver) mention(m *mention) {
	if strings.ContainsAny(m.Text, summary.OwnName+summary.OwnPackage) {
		m.Text = m.module.fill(m.Text)
	}
	if m.Kind <= summary.Label {
		s.words[m.Text] = true
	}
	m.owner.mentions = append(m.owner.mentions, m)
	if m.module != nil {
		m.module.mentions = append(m.module.mentions, m)
	}
	s.review(m)
}

// fill puts the module's own name into a name that is built from it, and resolves
// the dots of a relative name that follows.
func (m *module) fill(text string) string {
	text = strings.NewReplacer(summary.OwnName, m.Name, summary.OwnPackage, m.Package().Name).Replace(text)
	for {
		before, after, found := strings.Cut(text, "..")
		if !found || !strings.Contains(before, ".") {
			return text
		}
		text = before[:strings.LastIndexByte(before, '.')] + "." + after
	}
}

func (s *Solver) reviewAll() {
	for _, o := range s.ownerOrder {
		for _, m := range o.mentions {
			s.review(m)
		}
	}
}

// review acts on a mention as far as the traits seen so far ask. It is called
// again when they grow.
func (s *Solver) review(m *mention) {
	local, own := trait(0), m.owner.traits
	if m.module != nil {
		local = m.module.traits
	} else if m.Kind == summary.Label {
		local = own & looksUp
	}
	s.reviewWorker(m)
	switch m.Kind {
	case summary.Field:
		s.useParts(m)
	case summary.Code:
		if own&generatesCode != 0 {
			s.useParts(m)
			s.importGenerated(m)
		}
	case summary.Subject:
		if s.importsChildren {
			s.nameChildren(m.Text)
		}
		if pm, rest := s.program.Locate(m.Text); s.computed != nil && pm != nil && len(rest) == 0 && pm.Parent.Owner != nil {
			s.nameModule(pm, m.site(byString), asContainer)
		}
	case summary.Command:
		s.reviewCommand(m)
	case summary.Pattern:
		if isAttributePattern(m.Text) && (local&looksUp != 0 || own&looksUp != 0 && strings.Contains(m.Text, "_*")) {
			s.usePattern(pattern{m.Text, m.site(byLookup), m.owner})
		}
		s.reviewEntryPoints(m)
		if s.computed != nil && isModulePattern(m.Text, local, own) {
			s.importPattern(pattern{m.Text, m.site(byString), m.owner})
		}
	case summary.Value, summary.Key, summary.Label:
		if s.lookups != nil && (m.Kind == summary.Value || m.Kind == summary.Key && own&looksUp != 0 || local&looksUp != 0) {
			s.useParts(m)
		}
		if s.stores != nil && m.Kind != summary.Label && (local&assigns != 0 || m.Kind == summary.Value && (own&assigns != 0 || m.owner.IsProject())) {
			s.storeByString(m)
		}
		s.reviewEntryPoints(m)
		s.reviewCommand(m)
		if s.computed != nil {
			s.importMention(m, local)
		}
	}
}

func (s *Solver) storeByString(m *mention) {
	if !m.stored {
		m.stored = true
		s.store(m.Text)
	}
}

// useParts takes each part of a dotted string as the use of a name. Most name
// nothing, so they wait until some object has such an attribute.
func (s *Solver) useParts(m *mention) {
	if m.used {
		return
	}
	m.used = true
	for rest := m.Text; rest != ""; {
		part := rest
		if end := strings.IndexAny(rest, ".:"); end >= 0 {
			part, rest = rest[:end], rest[end+1:]
		} else {
			rest = ""
		}
		part = strings.ReplaceAll(part, "-", "_")
		if n := s.names[part]; n != nil && len(n.holders) > 0 {
			if len(n.opaque) == 0 || m.owner.IsProject() {
				s.use(part, m.site(byLookup), m.owner)
			}
		} else if s.unheld[part] == nil {
			s.unheld[part] = m
		}
	}
}

// isAttributePattern reports whether a pattern is narrow enough to mean attributes,
// as "visit_*" and "*Handler" are.
func isAttributePattern(text string) bool {
	fixed := strings.Trim(text, "*")
	return len(fixed) >= 3 && !strings.ContainsAny(text, ".:-") && (strings.Contains(fixed, "_") || strings.ToLower(fixed) != fixed)
}

// isModulePattern reports whether a built name is likely to be imported, given the
// traits of its module and of its distribution. "app.*" alone is as often the name
// of a logger, an event or a metric.
func isModulePattern(text string, local, own trait) bool {
	switch dots := strings.Count(text, "."); {
	case text[0] == '.':
		return false
	case dots == 0:
		return own&listsModules != 0 && text[0] != '*'
	case text[0] == '*':
		return own&importsComputed != 0
	default:
		return dots > 1 || local&importsComputed != 0
	}
}
