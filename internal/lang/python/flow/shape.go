package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
)

// A shape is a way to use an attribute: any way, by one call, or neither. A call
// whose arguments do not fit a function fails before the function runs.
type shape struct {
	any  bool
	call *summary.Instr
}

var anyShape = shape{any: true}

// shapeOf returns how the result of an instruction is used.
func shapeOf(f *frame, read *summary.Instr) shape {
	if read.Flags&summary.NeverCalled != 0 {
		return shape{}
	}
	if read.Flags&summary.OnlyCalled == 0 {
		return anyShape
	}
	call := &f.def.Code[read.B]
	if slices.ContainsFunc(call.Args, func(arg summary.Arg) bool { return arg.Kind >= summary.Spread }) {
		return anyShape
	}
	return shape{call: call}
}

// within reports whether other can call all that the shape can.
func (sh shape) within(other shape) bool {
	if other.any || !sh.any && sh.call == nil {
		return true
	}
	return sh.call != nil && other.call != nil &&
		slices.EqualFunc(sh.call.Args, other.call.Args, func(a, b summary.Arg) bool { return a.Name == b.Name })
}

// reaches reports whether a use of this shape can do anything with v.
func (sh shape) reaches(v *value) bool {
	if v.kind != functionValue && v.kind != boundValue {
		return true
	}
	if sh.call == nil {
		return sh.any
	}
	// A method can also be read from its class, and be given its object.
	return v.frame.accepts(sh.call.Args, 0) || v.kind == boundValue && v.frame.accepts(sh.call.Args, 1)
}

// accepts reports whether arguments without * or ** fit f, after the bound ones.
func (f *frame) accepts(args []summary.Arg, bound int) bool {
	given := bound
	for _, arg := range args {
		if arg.Kind == summary.Plain {
			given++
		} else if f.paramIndex(arg.Name) < 0 && !f.takesKeywords() {
			return false
		}
	}
	for _, p := range f.def.Params {
		named := func(arg summary.Arg) bool { return arg.Name == p.Name }
		switch {
		case p.Kind == summary.VarArgs:
			given = 0
		case p.Kind == summary.KwArgs:
		case p.Kind == summary.Positional && given > 0:
			given--
		case !slices.ContainsFunc(args, named) && !slices.ContainsFunc(f.made.Args, named):
			return false
		}
	}
	return given == 0
}
