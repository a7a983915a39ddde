package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
	"salve/internal/notes"
)

// pass carries a demand on f's parameters over to the arguments of one call.
func (in *inquiry) pass(d demand, f *frame, c caller) demand {
	out := demand{clause: d.clause, floor: d.floor, fact: d.fact}
	if d.floor == Refuted {
		out.fact = ""
	}
	for _, wanted := range d.inputs {
		position := f.paramIndex(wanted.name)
		if position >= 0 {
			wanted.omitted, wanted.omittedFact = in.defaultOf(f, wanted.name, d.clause)
			if f.def.Params[position].Kind != summary.Positional {
				position = -1
			}
		}
		out.join(in.argumentFor(c, position, wanted, d.clause))
	}
	if out.floor == Shown {
		out.inputs = nil
	}
	return out
}

func (d *demand) join(other demand) {
	d.raise(other.floor, other.fact)
	for _, more := range other.inputs {
		if !slices.Contains(d.inputs, more) {
			d.inputs = append(d.inputs, more)
		}
	}
}

func (in *inquiry) defaultOf(f *frame, name string, clause *notes.Clause) (Outcome, string) {
	for _, d := range f.made.Args {
		if d.Name == name {
			found := unseen([]demand{in.trace(f.parent, d.Reg, clause)})[0]
			return found.floor, found.fact
		}
	}
	// A call that lacks a required argument is a call of some other function.
	return Refuted, ""
}

// argumentFor traces what a call gives the parameter at a position, or at -1 the
// keyword alone.
func (in *inquiry) argumentFor(c caller, position int, wanted input, clause *notes.Clause) demand {
	if position >= 0 && position < c.bound {
		return demand{floor: Open}
	}
	next := c.bound
	omitted := demand{floor: wanted.omitted, fact: wanted.omittedFact}
	for _, arg := range c.call.Args {
		switch {
		case arg.Kind == summary.Plain && next == position, arg.Kind == summary.Named && arg.Name == wanted.name:
			return in.trace(c.frame, arg.Reg, clause)
		case arg.Kind == summary.Plain:
			next++
		case arg.Kind == summary.Spread && position >= next:
			return demand{floor: Open}
		case arg.Kind == summary.SpreadNamed && !c.frame.forwards(arg.Reg, wanted.name):
			if in.threat == nil || in.mayHaveKey(c.frame, arg.Reg, wanted.name) {
				omitted = demand{floor: Open}
			}
		case arg.Kind == summary.SpreadNamed && c.frame.paramIndex(wanted.name) < 0 && omitted.floor == wanted.omitted:
			omitted = demand{inputs: []input{wanted}}
		}
	}
	return omitted
}

// forwards reports whether reg is f's own **kwargs, with a keyword left as the
// caller gave it.
func (f *frame) forwards(reg summary.Reg, keyword string) bool {
	if !f.takesKeywords() || reg != summary.FirstParam+summary.Reg(len(f.def.Params)-1) {
		return false
	}
	if f.usedWithin(reg, func(_, _ summary.Instr) bool { return true }) {
		return false
	}
	otherKey := func(r summary.Reg) bool {
		literal, ok := r.Literal()
		return ok && f.module.code.Literals[literal] != summary.StringLiteral(keyword)
	}
	for _, in := range f.def.Code {
		var safe bool
		switch {
		case in.Op == summary.Attr && in.A == reg && in.Name == "setdefault":
			safe = slices.ContainsFunc(f.def.Code, func(call summary.Instr) bool {
				return call.Op == summary.Call && call.A == in.Dst && len(call.Args) > 0 && otherKey(call.Args[0].Reg)
			})
		case in.Op == summary.Attr && in.A == reg:
			safe = in.Name == "get" || in.Name == "pop" || in.Name == "items" || in.Name == "keys"
		case in.Op == summary.SetItem && in.A == reg:
			safe = otherKey(in.B)
		case in.Op == summary.Item || in.Op == summary.Slice || in.Op == summary.Outer:
			safe = true
		default:
			safe = in.Dst != reg && in.A != reg && (in.Op != summary.SetAttr || in.B != reg) &&
				!slices.ContainsFunc(in.Args, func(arg summary.Arg) bool { return arg.Reg == reg && arg.Kind != summary.SpreadNamed })
		}
		if !safe {
			return false
		}
	}
	return true
}
