package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/vuln"
)

// Names returns a place outside a package and those excepted that names one of the
// identifiers: in production code that can run, a template or a setting. The
// project's own places come first. The code of a dependency that knows nothing
// of the package means something else by the word.
func (s *Solver) Names(pkg *program.Owner, identifiers, except []string) (vuln.Evidence, bool) {
	for _, o := range append([]*program.Owner{s.program.Project}, s.program.Dependencies...) {
		if o == pkg || slices.ContainsFunc(except, func(name string) bool { return ecosystem.PyPI.Normalize(name) == o.Package.Name }) {
			continue
		}
		for _, identifier := range identifiers {
			if at, ok := s.owner(o).names(s, identifier); ok && (s.isRelated(s.owner(o), s.owner(pkg)) || s.owner(o).mayRender(identifier)) {
				place := s.nodes[at.node].place(at.line)
				place.Symbol = identifier
				return place, true
			}
		}
	}
	return vuln.Evidence{}, false
}

// isRelated reports whether an owner knows a package, or one that is built on it.
func (s *Solver) isRelated(o, pkg *owner) bool {
	return o.knows(pkg) || slices.ContainsFunc(s.ownerOrder, func(between *owner) bool { return !between.IsProject() && between.Needs(pkg.Owner) && o.knows(between) })
}

// mayRender reports whether an identifier is in a dependency's templates, or in a string that may be one.
func (o *owner) mayRender(identifier string) bool {
	return slices.ContainsFunc(o.mentions, func(m *mention) bool { return m.Kind == summary.Code && m.Text == identifier }) ||
		slices.ContainsFunc(o.TemplateNames(), func(name string) bool { return slices.Contains(strings.Split(name, "."), identifier) })
}

func (o *owner) names(s *Solver, identifier string) (site, bool) {
	if o.identifiers == nil {
		o.indexIdentifiers(s)
	}
	if at, ok := o.identifiers[identifier]; ok {
		return at, true
	}
	i := slices.IndexFunc(o.modules, func(m *module) bool {
		return m.source.Text != nil && s.nodes[m.node].phase != Tooling && strings.Contains(m.source.Text.Packed, identifier)
	})
	if i < 0 {
		return site{}, false
	}
	return site{node: o.modules[i].node}, true
}

func (o *owner) indexIdentifiers(s *Solver) {
	o.identifiers = map[string]site{}
	add := func(text string, at site) {
		if phase := s.nodes[at.node].phase; text == "" || phase == Unreached || phase == Tooling {
			return
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(".:-*", r) }) {
			if _, known := o.identifiers[word]; !known {
				o.identifiers[word] = at
			}
		}
	}
	for _, m := range o.modules {
		for _, f := range m.frames {
			if f.running {
				f.eachIdentifier(add)
			}
		}
		if m.source.Text != nil {
			for _, name := range m.source.Text.Names {
				add(name, site{node: m.node})
			}
		}
	}
	// Prose comes last, so that a template or a setting is cited before it.
	for _, prose := range []bool{false, true} {
		for _, m := range o.mentions {
			if file := s.nodes[m.node].file; prose == (strings.HasSuffix(file, ".md") || strings.HasSuffix(file, ".rst")) {
				add(m.Text, m.site(direct))
			}
		}
	}
	if !o.IsProject() && len(o.modules) > 0 && !s.templatesRead[o] {
		for _, name := range o.TemplateNames() {
			add(name, site{node: o.modules[0].node})
		}
	}
}

func (f *frame) eachIdentifier(visit func(string, site)) {
	for i := range f.def.Code {
		in := &f.def.Code[i]
		if in.Op < summary.Collect {
			visit(in.Name, f.at(in))
		}
		for _, arg := range in.Args {
			visit(arg.Name, f.at(in))
		}
		for _, name := range in.Names {
			visit(name, f.at(in))
		}
		if in.Op == summary.MakeClass {
			for _, b := range f.module.code.Classes[in.B].Members {
				visit(b.Name, site{node: f.node, line: b.Line})
			}
		}
	}
}
