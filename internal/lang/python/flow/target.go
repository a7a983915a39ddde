package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/lists"
)

// A target is a dependency's symbol whose uses outside its package are looked for.
type target struct {
	dotted string
	// symbols are its definitions. Those of a class include its package's subclasses.
	symbols []Symbol
	// classes are those that it is an attribute of, if it is one.
	classes []Symbol
	// native is the compiled module that it lies in, or nil.
	native *module
	owner  *owner
}

// target resolves a dotted name. It returns nil if no installed release has it.
func (s *Solver) target(dotted string) *target {
	t := &target{dotted: dotted, symbols: slices.Clone(s.resolved(dotted))}
	name := summary.LastPart(dotted)
	if parent, nested := strings.CutSuffix(dotted, "."+name); nested {
		t.classes = slices.DeleteFunc(slices.Clone(s.resolved(parent)), func(sym Symbol) bool { return sym.kind != classSymbol })
	}
	pm, _ := s.program.Locate(dotted)
	switch {
	case pm == nil:
		return nil
	case len(t.symbols) > 0 || slices.ContainsFunc(t.classes, func(c Symbol) bool { return s.hasField(c, name, 0) }):
	case pm.Native != "":
		t.native = s.module(pm)
	default:
		return nil
	}
	t.owner = s.owner(pm.Owner)
	for _, sym := range t.symbols {
		for _, c := range sym.classes() {
			if sym.kind == classSymbol && c.frame.module.owner == t.owner && !slices.Contains(t.symbols, c.symbol()) {
				t.symbols = append(t.symbols, c.symbol())
			}
		}
	}
	return t
}

// Defines reports whether an installed release has a symbol that takes an argument, which
// may be empty. Of native code and of **kwargs that is presumed.
func (s *Solver) Defines(dotted, argument string) bool {
	t := s.target(dotted)
	if t == nil || argument == "" || argument[0] <= '9' {
		return t != nil
	}
	for _, sym := range s.resolved(dotted) {
		if initializers := s.membersOf([]Symbol{sym}, "__init__"); sym.kind == classSymbol && len(initializers) > 0 {
			sym = initializers[0]
		}
		if sym.kind != functionSymbol || slices.ContainsFunc(sym.module.code.Funcs, func(def summary.Func) bool {
			return def.Name == sym.name && slices.ContainsFunc(def.Params, func(p summary.Param) bool { return p.Name == argument || p.Kind == summary.KwArgs })
		}) {
			return true
		}
	}
	return t.native != nil
}

func (s *Solver) hasField(c Symbol, name string, depth int) bool {
	return slices.ContainsFunc(c.module.code.Classes, func(def summary.Class) bool { return def.Name == c.name && slices.Contains(def.Fields, name) }) ||
		depth < maxDenoted && slices.ContainsFunc(s.Bases(c), func(base Symbol) bool { return s.hasField(base, name, depth+1) })
}

// isRead reports whether a read is resolved to a target.
func (s *Solver) isRead(t *target, read instruction) bool {
	f := read.frame
	if len(t.classes) > 0 && read.Op == summary.Attr {
		return read.Name == summary.LastPart(t.dotted) && s.isObjectOf(f, read.A, t.classes, 0)
	}
	return lists.Overlap(s.denote(read, 0), t.symbols) ||
		s.holds(s.reg(f, read.Dst), func(v *value) bool {
			return v.frame != nil && slices.Contains(t.symbols, Symbol{v.frame.module, v.frame.def.Name, functionSymbol}) ||
				v.kind == classValue && slices.Contains(t.symbols, v.class.symbol()) || v.kind == nativeValue && v.module == t.native
		}) ||
		read.Op == summary.Attr && s.holds(s.reg(f, read.A), func(v *value) bool {
			return v.kind == moduleValue && (v.module == t.native || lists.Overlap(s.membersOf([]Symbol{{module: v.module}}, read.Name), t.symbols))
		})
}
