package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
	"salve/internal/lists"
)

// modelled returns the classes of which, by the frameworks' models, a register holds an instance.
func (s *Solver) modelled(f *frame, r summary.Reg, depth int) (classes []*class) {
	add := func(names ...string) {
		for _, name := range names {
			for _, sym := range s.resolved(name) {
				if c := sym.class(); c != nil {
					classes = append(classes, c)
				}
			}
		}
	}
	if summary.LastPart(s.spelling(f, r)) == "request" && f.module.owner.IsProject() {
		add(s.model.Request...)
	}
	for _, t := range s.model.Types {
		if t.Variable == "" && len(t.Attributes)+len(t.Methods) == 0 && s.holdsObjectOf(f, r, s.resolved(t.Of)) {
			add(t.Is)
		}
	}
	writers := s.code(f).writers[r]
	if depth += len(writers)/2 + 1; depth > 2*maxDenoted {
		return classes
	}
	for _, in := range writers {
		read := in
		switch in.Op {
		case summary.Call:
			read = s.writer(f, in.A)
		case summary.Move, summary.Declare, summary.Await:
			classes = append(classes, s.modelled(f, in.A, depth)...)
		}
		for _, t := range s.model.Types {
			names := t.Attributes
			if in.Op == summary.Call {
				names = t.Methods
			}
			if read.Op == summary.Attr && slices.Contains(names, read.Name) && s.isObjectOf(f, read.A, s.resolved(t.Of), depth) ||
				t.Variable != "" && in.Name == summary.LastPart(t.Variable) && lists.Overlap(s.denote(in, 0), s.resolved(t.Variable)) {
				add(t.Is)
			}
		}
	}
	return classes
}

// isObjectOf reports whether a register may hold one of some classes, a subclass, or an instance of either.
func (s *Solver) isObjectOf(f *frame, r summary.Reg, classes []Symbol, depth int) bool {
	return len(classes) > 0 && (s.holdsObjectOf(f, r, classes) || slices.ContainsFunc(s.modelled(f, r, depth), func(c *class) bool { return c.inherits(classes) }))
}

func (s *Solver) holdsObjectOf(f *frame, r summary.Reg, classes []Symbol) bool {
	inherits := func(c *class) bool { return c != nil && c.inherits(classes) }
	return s.holds(s.reg(f, r), func(v *value) bool { return inherits(v.class) || v.instance != nil && inherits(v.instance.class) })
}
