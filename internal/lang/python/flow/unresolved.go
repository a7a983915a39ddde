package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/lists"
)

// mayBeRead reports whether a read from an unknown value may be of the target.
func (r *referenceSearch) mayBeRead(read instruction) bool {
	f := read.frame
	if read.Op != summary.Attr || !r.isUnresolved(read) || !f.module.knows(r.target.owner) || r.isDeclaredOther(f, read.A) {
		return false
	}
	if len(r.classes) == 0 {
		return r.native != nil || slices.ContainsFunc(r.target.owner.modules, func(m *module) bool {
			return m.escaped && lists.Overlap(r.membersOf([]Symbol{{module: m}}, read.Name), r.symbols) &&
				(r.handsOn(f.module.owner, m) || r.handsOn(r.Solver.owner(r.program.Project), m))
		}) && !r.looksBuiltIn(read)
	}
	return slices.ContainsFunc(r.classes, func(sym Symbol) bool {
		return slices.ContainsFunc(sym.classes(), func(c *class) bool { return c.instantiated && (!r.looksBuiltIn(read) || r.makes(f.module.owner, c)) })
	})
}

// isUnresolved reports whether an attribute is read from a value that is unknown, or from
// an object whose class does not have it, such as a proxy.
func (s *Solver) isUnresolved(read instruction) bool {
	return s.holds(s.reg(read.frame, read.A), func(v *value) bool {
		switch v.kind {
		case unknownValue, dataValue, nativeValue, absentValue:
			return true
		case classValue, instanceValue:
			return !v.class.has(read.Name) && s.Has(s.reg(read.frame, read.Dst), s.unknown.id)
		case superValue:
			return s.Has(s.reg(read.frame, read.Dst), s.unknown.id)
		}
		return false
	})
}

// isDeclaredOther reports whether a register is a parameter whose annotation rules the target's classes out.
func (r *referenceSearch) isDeclaredOther(f *frame, reg summary.Reg) bool {
	i := int(reg - summary.FirstParam)
	if i < 0 || i >= len(f.def.Params) || len(r.code(f).writers[reg]) > 0 {
		return false
	}
	for name := range strings.SplitSeq(f.def.Params[i].Type, "|") {
		declared := slices.DeleteFunc(r.definedBy(r.denoteName(f.module, name)), func(v *value) bool { return v.kind != classValue })
		if len(declared) == 0 { // it may be an alias
			declared = slices.DeleteFunc(r.valuesOf(f.module.globals[name]), func(v *value) bool { return v.kind != classValue })
		}
		if len(declared) == 0 || slices.ContainsFunc(declared, func(v *value) bool {
			related := v.class.hasBase("typing.Protocol") || v.class.defines("__getattr__") || v.class.inherits(r.classes)
			v.class.eachDescendant(func(sub *class) { related = related || sub.inherits(r.classes) })
			return related
		}) {
			return false
		}
	}
	return true
}

func (r *referenceSearch) looksBuiltIn(read instruction) bool {
	return read.Flags&summary.OnlyCalled != 0 && isBuiltinShape(read.Name, &read.frame.def.Code[read.B])
}

// handsOn reports whether an owner's code passes or stores a module as a value.
func (s *Solver) handsOn(o *owner, m *module) bool {
	if o.handed == nil {
		o.handed = map[*module]bool{}
		for _, own := range o.modules {
			for _, f := range own.frames {
				for i := range f.def.Code {
					in := instruction{&f.def.Code[i], f}
					if !f.running || in.Op == summary.Attr || in.Op == summary.SetGlobal || in.Op == summary.Move && in.Dst != summary.Result {
						continue
					}
					for _, r := range in.operands() {
						for object := range s.Objects(s.reg(f, r)) {
							if v := s.values[object]; v.kind == moduleValue {
								o.handed[v.module] = true
							}
						}
					}
				}
			}
		}
	}
	return o.handed[m]
}

// makes reports whether an owner's code makes instances of a class, or has a function make one for it.
func (s *Solver) makes(o *owner, c *class) bool {
	return c.frame.module.owner == o || slices.ContainsFunc(c.calls, func(made caller) bool {
		return made.frame.module.owner == o || s.Has(s.reg(made.frame, summary.Result), c.instance.id) &&
			slices.ContainsFunc(made.frame.callers, func(asker caller) bool { return asker.frame.module.owner == o })
	})
}

// knows reports whether a module's code can be expected to hold a package's objects.
func (m *module) knows(pkg *owner) bool {
	if m.owner.IsProject() || m.owner == pkg || m.owner.Needs(pkg.Owner) {
		return true
	}
	if m.imported == nil {
		m.imported = map[string]bool{}
		for _, def := range m.code.Funcs {
			for _, in := range def.Code {
				if top, _, _ := strings.Cut(in.Name, "."); in.Op == summary.Import || in.Op == summary.ImportStar {
					m.imported[top] = true
				}
			}
		}
	}
	return slices.ContainsFunc(pkg.topLevel(), func(top string) bool { return m.imported[top] })
}

func (o *owner) knows(pkg *owner) bool {
	return o.IsProject() || o.Needs(pkg.Owner) || slices.ContainsFunc(o.modules, func(m *module) bool { return m.knows(pkg) })
}

func (o *owner) topLevel() []string {
	if o.tops == nil {
		o.tops = o.TopLevel()
	}
	return o.tops
}

// builtinArity holds the most arguments that each method of a dictionary, a list or a set takes.
var builtinArity = map[string]int{
	"get": 2, "pop": 2, "setdefault": 2, "insert": 2, "update": 1, "append": 1, "extend": 1, "add": 1, "remove": 1,
	"items": 0, "keys": 0, "values": 0, "copy": 0, "clear": 0,
}

// isBuiltinShape reports whether a call looks like that of a string's or a container's method.
func isBuiltinShape(name string, call *summary.Instr) bool {
	most, known := builtinArity[name]
	if isScalarMethod(name) {
		most, known = 2, true
	}
	return known && len(call.Args) <= most && !slices.ContainsFunc(call.Args, func(arg summary.Arg) bool { return arg.Kind != summary.Plain })
}
