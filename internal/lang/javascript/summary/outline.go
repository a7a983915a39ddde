package summary

import (
	"slices"
)

// outline reduces a module to what it can do to others: it loads every module that any of its
// functions imports, hands all of their exports to code that is not followed, and looks up
// each name that it spells. Its own exports are unknown.
func (m *Module) outline() *Module {
	out := &Module{Registers: int(firstFree), JSX: m.JSX, Opaque: m.Opaque, Unparsed: m.Unparsed, Located: m.Located, Outlined: true}
	top := Function{Line: 1}
	type step struct {
		kind Kind
		name Pattern
	}
	steps, texts, affixes := map[step]bool{}, map[string]bool{}, map[Pattern]bool{}
	once := func(op Op) {
		if steps[step{op.Kind, op.Name}] {
			return
		}
		if steps[step{op.Kind, op.Name}] = true; op.Kind != Require && op.Kind != Import {
			top.Ops = append(top.Ops, op)
			return
		}
		op.Dst = Reg(out.Registers)
		out.Registers++
		top.Ops = append(top.Ops, op, Op{Kind: Escape, Line: op.Line, X: op.Dst})
	}
	types := map[Reg]bool{}
	for _, f := range m.Functions {
		for _, op := range f.Ops {
			if op.Kind == TypeImport || op.Kind == Load && types[op.X] { // no code runs for these
				types[op.Dst] = true
				continue
			}
			switch op.Kind {
			case Require, Import, Refer:
				once(Op{Kind: op.Kind, Line: op.Line, Name: op.Name, Guarded: op.Guarded})
			case Load, Method:
				once(Op{Kind: Load, Line: op.Line, X: Unknown, Name: op.Name})
			}
			if op.passes(RequireReg) || op.X == RequireReg && (op.Kind == Copy || op.Kind == Escape || op.Kind == Method && op.Name.Prefix != "resolve") {
				once(Op{Kind: Refer, Line: op.Line}) // by another name, require may be given any string
			}
			if op.passes(ModuleReg) {
				once(Op{Kind: Call, Line: op.Line, X: Unknown, Call: &Arguments{Regs: []Reg{ModuleReg}}})
			}
		}
		for _, text := range f.Strings {
			if !texts[text.Value] {
				texts[text.Value], top.Strings = true, append(top.Strings, text)
			}
		}
		for _, affix := range f.Affixes {
			if !affixes[affix] {
				affixes[affix], top.Affixes = true, append(top.Affixes, affix)
			}
		}
	}
	top.Ops = append(top.Ops, Op{Kind: Store, Line: 1, X: ModuleReg, Name: exactly("exports"), Y: Unknown})
	out.Functions = []Function{top}
	return out
}

// passes reports whether a step stores a register, or gives it to a call.
func (op Op) passes(r Reg) bool {
	return op.Y == r || op.Call != nil && slices.Contains(op.Call.Regs, r)
}
