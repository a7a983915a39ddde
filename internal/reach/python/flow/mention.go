package flow

import (
	"strings"

	"salve/internal/reach/graph"
	"salve/internal/reach/python/summary"
)

// A mention is a string in code that can run, or a word in a project's file.
type mention struct {
	summary.Mention
	node graph.Node
	// module is nil for a word.
	module *module
	owner  *owner
}

func (m mention) site(how link) site { return site{node: m.node, line: m.Line, how: how} }

// A habit is something that a module or a distribution does with strings. It
// decides what the strings there are taken to name.
type habit uint16

const (
	looksUp habit = 1 << iota
	assigns
	importsComputed
	generatesCode
	listsFolders
	listsModules
	startsPrograms
)

// acquire records that a module has a habit, and reads its strings in that light.
func (s *Solver) acquire(m *module, h habit, at site) {
	if m == nil || m.habits&h == h {
		return
	}
	o, newToOwner := m.owner, m.owner.habits&h != h
	m.habits, o.habits = m.habits|h, o.habits|h
	if h&(importsComputed|generatesCode) != 0 && s.computed == nil {
		s.computed = &at
		s.reviewAll()
	}
	for _, known := range o.mentions {
		if newToOwner || known.module == m {
			s.review(known)
		}
	}
	s.reviewFolders()
}

func (s *Solver) opensLookups(at site) {
	if s.lookups == nil {
		s.lookups = &at
		s.reviewAll()
	}
	m := s.nodes[at.node].module
	if m != nil && m.owner.habits&looksUp == 0 && !m.owner.IsProject() {
		s.readTemplates(m.owner)
	}
	s.acquire(m, looksUp, at)
}

func (s *Solver) opensStores(at site) {
	if s.stores == nil {
		s.stores = &at
		s.reviewAll()
	}
	s.acquire(s.nodes[at.node].module, assigns, at)
}

// readTemplates takes the names in a dependency's templates as used.
func (s *Solver) readTemplates(o *owner) {
	if s.templatesRead[o] || len(o.modules) == 0 {
		return
	}
	s.templatesRead[o] = true
	for _, name := range o.TemplateNames() {
		s.mention(mention{summary.Mention{Text: name, Kind: summary.Field}, o.modules[0].node, nil, o})
	}
}

func (s *Solver) mention(m mention) {
	if strings.ContainsAny(m.Text, summary.OwnName+summary.OwnPackage) {
		m.Text = m.module.fill(m.Text)
	}
	m.owner.mentions = append(m.owner.mentions, m)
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

// review acts on a mention as far as the habits seen so far ask. It is called
// again when they grow.
func (s *Solver) review(m mention) {
	local, own := habit(0), m.owner.habits
	if m.module != nil {
		local = m.module.habits
	}
	switch m.Kind {
	case summary.Field:
		s.useParts(m)
	case summary.Code:
		if own&generatesCode != 0 {
			s.useParts(m)
			s.importGenerated(m)
		}
	case summary.Command:
		s.reviewCommand(m)
	case summary.Pattern:
		if isAttributePattern(m.Text) && (local&looksUp != 0 || own&looksUp != 0 && strings.Contains(m.Text, "_*")) {
			s.usePattern(pattern{m.Text, m.site(byLookup), m.owner})
		}
		s.reviewEntryPoints(m)
		if s.computed != nil && m.Text[0] != '.' && (strings.Contains(m.Text, ".") && (m.Text[0] != '*' || own&importsComputed != 0) || own&listsModules != 0 && m.Text[0] != '*') {
			s.importPattern(pattern{m.Text, m.site(byString), m.owner})
		}
	case summary.Value, summary.Key, summary.Label:
		if s.lookups != nil && (m.Kind == summary.Value || m.Kind == summary.Key && own&looksUp != 0 || local&looksUp != 0) {
			s.useParts(m)
		}
		if s.stores != nil && m.Kind != summary.Label && (local&assigns != 0 || m.Kind == summary.Value && (own&assigns != 0 || m.owner.IsProject())) {
			s.store(m.Text, m.site(byLookup))
		}
		s.reviewEntryPoints(m)
		s.reviewCommand(m)
		if s.computed != nil {
			s.importMention(m, local)
		}
	}
}

func (s *Solver) useParts(m mention) {
	for part := range strings.FieldsFuncSeq(m.Text, func(r rune) bool { return r == '.' || r == ':' }) {
		if n := s.names[part]; n == nil || len(n.opaque) == 0 || m.owner.IsProject() {
			s.use(strings.ReplaceAll(part, "-", "_"), m.site(byLookup), m.owner)
		}
	}
}

// isAttributePattern reports whether a pattern is narrow enough to mean attributes,
// as "visit_*" and "*Handler" are.
func isAttributePattern(text string) bool {
	fixed := strings.Trim(text, "*")
	return len(fixed) >= 3 && !strings.ContainsAny(text, ".:-") && (strings.Contains(fixed, "_") || strings.ToLower(fixed) != fixed)
}
