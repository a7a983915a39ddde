package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// A defUse finds a function's instructions by the registers that they write and read.
type defUse struct {
	writers, readers map[summary.Reg][]instruction
}

// code returns the index of a frame's instructions.
func (s *Solver) code(f *frame) *defUse {
	if s.defUses[f] != nil {
		return s.defUses[f]
	}
	index := &defUse{map[summary.Reg][]instruction{}, map[summary.Reg][]instruction{}}
	for i := range f.def.Code {
		in := instruction{&f.def.Code[i], f}
		if in.Dst != summary.Nothing {
			index.writers[in.Dst] = append(index.writers[in.Dst], in)
		}
		for _, r := range in.operands() {
			if r > summary.Unknown {
				index.readers[r] = append(index.readers[r], in)
			}
		}
	}
	s.defUses[f] = index
	return index
}

// operands returns the registers of its own frame that an instruction reads.
func (in instruction) operands() (regs []summary.Reg) {
	switch in.Op {
	case summary.Outer, summary.MakeFunc, summary.MakeClass:
	case summary.SetAttr, summary.Item, summary.SetItem, summary.Slice, summary.Super:
		regs = append(regs, in.A, in.B)
	default:
		regs = append(regs, in.A)
	}
	for _, arg := range in.Args {
		regs = append(regs, arg.Reg)
	}
	return regs
}

// writer returns the one instruction that writes a register. Its Instr is [unwritten] if there is not just one.
func (s *Solver) writer(f *frame, r summary.Reg) instruction {
	if writers := s.code(f).writers[r]; len(writers) == 1 {
		return writers[0]
	}
	return instruction{unwritten, f}
}

// spelling returns the last names by which a register is read, such as "app.route".
func (s *Solver) spelling(f *frame, r summary.Reg) string {
	switch in := s.writer(f, r); in.Op {
	case summary.Attr:
		return summary.LastPart(s.spelling(f, in.A)) + "." + in.Name
	case summary.Global:
		return in.Name
	}
	if i := int(r - summary.FirstParam); i >= 0 && i < len(f.def.Params) {
		return f.def.Params[i].Name
	}
	return ""
}

// isSpelled reports whether a spelling ends in one of some names.
func isSpelled(spelling string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("."+spelling, "."+name) })
}

// maxDenoted bounds the assignments and attributes that a name is followed through.
const maxDenoted = 8

// denote returns the definitions that an instruction names, by imports and attributes alone.
// Unlike the values of its register, they are not hidden by a decorator or by native code.
func (s *Solver) denote(in instruction, depth int) []Symbol {
	switch in.Op {
	case summary.Global:
		return s.membersOf([]Symbol{{module: in.frame.module}}, in.Name)
	case summary.Attr:
		return s.membersOf(s.denoteAll(in.frame, in.A, depth), in.Name)
	case summary.Move, summary.Declare:
		return s.denoteAll(in.frame, in.A, depth)
	case summary.Outer:
		return s.denoteAll(in.frame.outer(in.A), in.B, depth)
	case summary.Import:
		var modules []Symbol
		found, _ := s.find(in.frame.module, in.Name)
		for _, pm := range found {
			modules = append(modules, Symbol{module: s.module(pm)})
		}
		return modules
	}
	return nil
}

func (s *Solver) denoteAll(f *frame, r summary.Reg, depth int) (all []Symbol) {
	if writers := s.code(f).writers[r]; depth < maxDenoted {
		for _, in := range writers {
			// A variable that is often reassigned would be followed in every order.
			all = append(all, s.denote(in, depth+len(writers)/2+1)...)
		}
	}
	return all
}

// denoteName returns the definitions that a dotted name means in a module, as in an annotation.
func (s *Solver) denoteName(m *module, dotted string) []Symbol {
	found := []Symbol{{module: m}}
	for part := range strings.SplitSeq(dotted, ".") {
		found = s.membersOf(found, part)
	}
	return found
}

// A memberKey is a name in a module or in a class.
type memberKey struct {
	parent Symbol
	name   string
}

func (s *Solver) membersOf(parents []Symbol, name string) (all []Symbol) {
	for _, parent := range parents {
		key := memberKey{parent, name}
		found, known := s.members[key]
		if !known {
			found = resolver{Solver: s, seen: map[Symbol]bool{}}.members([]Symbol{parent}, name)
			s.members[key] = found
		}
		all = append(all, found...)
	}
	return all
}

// resolved is [Solver.Resolve] for a name that is asked for often.
func (s *Solver) resolved(dotted string) []Symbol {
	key := memberKey{name: dotted}
	found, known := s.members[key]
	if !known {
		found = s.Resolve(dotted)
		s.members[key] = found
	}
	return found
}

func (c *class) symbol() Symbol { return Symbol{c.frame.module, c.def.Name, classSymbol} }

// inherits reports whether a class is one of some, or derives from one.
func (c *class) inherits(classes []Symbol) bool {
	return slices.ContainsFunc(classes, func(sym Symbol) bool {
		return sym.kind == classSymbol && slices.ContainsFunc(c.lineage, func(ancestor *class) bool {
			return ancestor.frame.module == sym.module && ancestor.def.Name == sym.name
		})
	})
}

// inheritsNamed is inherits for dotted names, which may be the standard library's.
func (s *Solver) inheritsNamed(c *class, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.hasBase(name) || c.inherits(s.resolved(name)) })
}

// class returns the loaded class that a symbol defines, or nil.
func (sym Symbol) class() *class {
	if at := slices.IndexFunc(sym.module.classes, func(c *class) bool { return c.def.Name == sym.name }); at >= 0 && sym.kind == classSymbol {
		return sym.module.classes[at]
	}
	return nil
}
