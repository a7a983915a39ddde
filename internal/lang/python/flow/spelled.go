package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/lists"
)

// A spelledName is a dotted name in a string, a template or an annotation.
type spelledName struct {
	text string
	at   site
	// module is set for an annotation, and is where its names are looked up.
	module  *module
	inField bool
}

// findInText finds the strings and annotations that name the target, and the templates that may.
func (r *referenceSearch) findInText(name string) {
	for _, said := range r.spelledNames()[name] {
		how := direct
		switch o := r.nodes[said.at.node].owner(); {
		case !r.isIn(said.at):
			continue
		case said.module != nil && lists.Overlap(r.denoteName(said.module, said.text), r.symbols):
			if !o.IsProject() {
				how = byFramework
			}
		case said.module == nil && strings.Contains(said.text, ".") && (strings.HasPrefix(said.text+".", r.dotted+".") || lists.Overlap(r.resolved(said.text), r.symbols)):
			if o != nil && !o.IsProject() {
				how = byString
			}
		case said.inField && len(r.classes) > 0 && (o == nil || o.IsProject()) && !isCommonName(name):
			how = byLookup
		default:
			continue
		}
		r.found = append(r.found, reference{at: said.at, how: how, text: true})
	}
}

// spelledNames returns the names in running code's strings and annotations, by each of their parts.
func (s *Solver) spelledNames() map[string][]spelledName {
	if s.spelled != nil {
		return s.spelled
	}
	s.spelled = map[string][]spelledName{}
	add := func(said spelledName) {
		for part := range strings.FieldsFuncSeq(said.text, func(r rune) bool { return r == '.' || r == ':' }) {
			s.spelled[part] = append(s.spelled[part], said)
		}
	}
	annotate := func(m *module, types []string, at site) {
		for _, name := range types {
			add(spelledName{text: name, at: at, module: m})
		}
	}
	for _, o := range s.ownerOrder {
		for _, said := range o.mentions {
			if inField := said.Kind == summary.Field; inField && o.IsProject() || strings.Contains(said.Text, ".") && said.Kind != summary.Label {
				add(spelledName{text: said.Text, at: said.site(direct), inField: inField})
			}
		}
		for _, m := range o.modules {
			for _, c := range m.classes {
				annotate(m, c.def.Types, site{node: c.node, line: c.def.Line, how: direct})
			}
		}
	}
	for _, f := range s.frames {
		// Only a decorator's framework acts on a dependency's annotations, and then the function has escaped.
		if f.module.owner.IsProject() || len(f.hidden) > 0 {
			annotate(f.module, f.def.Types, site{node: f.node, line: f.def.Line, how: direct})
		}
	}
	return s.spelled
}
