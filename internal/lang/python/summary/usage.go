package summary

import (
	"slices"
	"strings"
)

// inspectors are the built-in functions that neither call nor keep their arguments.
var inspectors = []string{"isinstance", "issubclass", "len", "str", "int", "float", "bool", "repr", "hasattr", "range"}

// markUsage flags each attribute read by what is done with its result, since
// reading x.name runs a method of that name only if the result is called.
func (fn *function) markUsage() {
	kept := make([]bool, fn.Regs)
	keep := func(r Reg) {
		if r >= 0 {
			kept[r] = true
		}
	}
	keep(Result)
	for _, r := range fn.captured {
		keep(r)
	}
	calls, inspector := map[Reg]int{}, map[Reg]bool{}
	for i, in := range fn.Code {
		switch in.Op {
		case Global:
			inspector[in.Dst] = slices.Contains(inspectors, in.Name)
		case Outer:
			keep(in.Dst)
		case Move, Guard:
		case Attr:
			if strings.HasPrefix(in.Name, "__") {
				keep(in.A)
			}
		case SetAttr, Item, SetItem, Slice:
			keep(in.B)
		case Call:
			if _, again := calls[in.A]; again {
				keep(in.A)
			}
			calls[in.A] = i
		case MakeFunc, MakeClass:
		default:
			keep(in.A)
		}
		if in.Op != Call && in.Flags&Operator == 0 || in.Op == Call && !inspector[in.A] {
			for _, arg := range in.Args {
				keep(arg.Reg)
			}
		}
	}
	// A value that moves to a variable shares that variable's uses.
	called := make([]bool, fn.Regs)
	for changed := true; changed; {
		changed = false
		for _, in := range slices.Backward(fn.Code) {
			if in.Op != Move || in.A < 0 {
				continue
			}
			_, calledThere := calls[in.Dst]
			calledThere = calledThere || called[in.Dst]
			if calledThere && !called[in.A] || kept[in.Dst] && !kept[in.A] {
				kept[in.A], called[in.A], changed = true, called[in.A] || calledThere, true
			}
		}
	}
	for i := range fn.Code {
		in := &fn.Code[i]
		if in.Op != Attr && (in.Op != Call || len(in.Names) == 0) {
			continue
		}
		at, direct := calls[in.Dst]
		if direct || called[in.Dst] {
			in.Flags |= CalledHere
		}
		switch {
		case kept[in.Dst]:
		case direct:
			in.Flags, in.B = in.Flags|OnlyCalled, Reg(at)
		default:
			in.Flags |= NeverCalled
		}
	}
}
