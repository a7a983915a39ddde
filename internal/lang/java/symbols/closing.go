package symbols

import (
	"slices"
	"strings"
)

// A step of a pattern matches an opcode. Its name is that of a variable, which must be the
// same throughout, or of the method called. A jump must lead to the step at the index to.
type step struct {
	op   int
	name string
	to   int
}

// The code that javac writes for try-with-resources. The resource is r, and t is what the block threw.
var (
	closeCall = []step{{op: opLoad, name: "r"}, {op: opInvokeVirtual, name: "close"}}
	suppress  = []step{{op: opStore, name: "x"}, {op: opLoad, name: "t"}, {op: opLoad, name: "x"}, {op: opInvokeVirtual, name: "addSuppressed"}}
	rethrow   = []step{{op: opLoad, name: "t"}, {op: opThrow}}

	// Since version 11, the test for null is left out where the resource is a new object.
	closings = [][]step{slices.Concat(ifNull("r", 4), closeCall), closeCall}
	failures = [][]step{
		slices.Concat([]step{{op: opStore, name: "t"}}, ifNull("r", 10), closeCall, jump(10), suppress, rethrow),
		slices.Concat([]step{{op: opStore, name: "t"}}, closeCall, jump(8), suppress, rethrow),
	}

	// Up to version 8, t starts as null, a catch clause sets it, and a finally clause closes.
	oldClosing = slices.Concat(ifNull("r", 14), ifNull("t", 12), closeCall, jump(14), suppress, jump(14), closeCall)
	oldCatch   = []step{{op: opStore, name: "x"}, {op: opLoad, name: "x"}, {op: opStore, name: "t"}, {op: opLoad, name: "x"}, {op: opThrow}}
	oldStart   = []step{{op: opNull}, {op: opStore, name: "t"}}
)

func jump(to int) []step { return []step{{op: opGoto, to: to}} }

func ifNull(name string, to int) []step {
	return []step{{op: opLoad, name: name}, {op: opIfNull, to: to}}
}

// matches reports whether a pattern starts at an index, and adds the variables that it binds. Each use of a pattern has an x of its own.
func (b body) matches(start int, pattern []step, variables map[string]int) bool {
	delete(variables, "x")
	for i, want := range pattern {
		in := b.at(start + i)
		if in.op == opInvokeInterface {
			in.op = opInvokeVirtual
		}
		bound, isBound := variables[want.name]
		switch {
		case in.op != want.op,
			in.isCall() && (in.ref().Name != want.name || !strings.HasSuffix(in.operand, ")V")),
			in.isJump() && b.landing(in.targets[0]) != b.landing(start+want.to),
			in.variable >= 0 && isBound && bound != in.variable:
			return false
		case in.variable >= 0:
			variables[want.name] = in.variable
		}
	}
	return true
}

// unifyClosing leaves of each try-with-resources an [opClose] at each exit, and an [opCloseAndThrow] as its handler.
func (b *body) unifyClosing() {
	for _, h := range slices.Clone(b.handlers) {
		if h.class != "java.lang.Throwable" {
			continue
		}
		for _, failure := range failures {
			if variables := map[string]int{}; b.matches(h.target, failure, variables) {
				b.replaceClosing(h.target, len(failure), closings, variables)
			}
		}
		variables, finally := map[string]int{}, h.target+len(oldCatch)
		end := finally + 1 + len(oldClosing)
		if b.matches(h.start-len(oldStart), oldStart, variables) && b.matches(h.target, oldCatch, variables) &&
			b.at(finally).op == opStore && b.matches(finally+1, oldClosing, variables) &&
			b.matches(end, rethrow, map[string]int{"t": b.at(finally).variable}) {
			b.remove(h.start-len(oldStart), h.start)
			b.handlers = slices.DeleteFunc(b.handlers, func(other handler) bool { return other.target == finally })
			b.replaceClosing(h.target, end+len(rethrow)-h.target, [][]step{oldClosing}, variables)
		}
	}
}

// replaceClosing rewrites a handler, and each closing in the gaps of the code that it covers. Only the compiler writes there.
func (b body) replaceClosing(target, length int, forms [][]step, variables map[string]int) {
	replace := func(start, length, op int) {
		b.remove(start, start+length)
		b.code[start] = instruction{op: op, variable: variables["r"]}
	}
	own := slices.DeleteFunc(slices.Clone(b.handlers), func(h handler) bool { return h.target != target })
	if len(own) == 0 {
		return
	}
	for i := own[0].start; i < target; i++ {
		for _, form := range forms {
			if b.at(i).op == opLoad && !slices.ContainsFunc(own, func(h handler) bool { return h.covers(i) }) && b.matches(i, form, variables) {
				replace(i, len(form), opClose)
			}
		}
	}
	replace(target, length, opCloseAndThrow)
}
