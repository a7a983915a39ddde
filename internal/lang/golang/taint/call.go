package taint

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
)

// visitCall follows one of a call's results.
func (t *trace) visitCall(it item, call *ssa.Call, result int) {
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		if builtin.Name() == "recover" {
			t.report(it, Unknown)
		}
		t.follow(it, call.Call.Args...)
		return
	}
	if !t.follows(call) {
		if !it.host || !t.visitHostCall(it, call) {
			t.visitModel(it, call, Spread(call.Common()))
		}
		return
	}
	callees := t.program.Callees(call)
	if len(callees) > 1 {
		it = it.atMost(Inferred)
	}
	for _, callee := range callees {
		t.name(it, callee.Name())
		for _, block := range callee.Blocks {
			if len(block.Instrs) == 0 {
				continue
			}
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && result < len(ret.Results) {
				it.at, it.caller = ret.Results[result], call
				t.push(it)
			}
		}
	}
}

// visitFilling follows what a call may write to one of its operands.
func (t *trace) visitFilling(it item, w write) {
	called, others := t.called(w.call), slices.Delete(slices.Clone(Spread(w.call.Common())), w.operand, w.operand+1)
	switch effect := t.effectOf(called); {
	case effect == readsSetting || effect == readsFlag || effect == readsInput || writesTo(called, w.operand):
		t.visitModel(it, w.call, others)
	case effect == receives && w.operand > 0:
		t.report(it, Outside)
	default:
		t.report(it, Unknown)
	}
}

// visitModel follows what a function that is not read makes of some operands.
func (t *trace) visitModel(it item, site ssa.CallInstruction, operands []ssa.Value) {
	if it.host {
		it = it.atMost(Inferred).asData()
	}
	called := t.called(site)
	switch t.effectOf(called) {
	case passesOn:
		t.follow(it, operands...)
	case readsFlag:
		t.report(it, t.program.CommandLine(site.Parent()))
		fallthrough
	case readsSetting:
		t.report(it, Trusted)
		// An attacker who names the setting does not choose its value.
		t.follow(it.atMost(Unknown), slices.DeleteFunc(slices.Clone(operands), func(v ssa.Value) bool { return !isBasic(v.Type(), types.IsString) })...)
	case readsInput:
		t.report(it, max(t.program.CommandLine(site.Parent()), Unknown))
	case readsFile:
		t.report(it, t.fileOrigin(it, site))
	case fetches:
		t.report(it, t.answerOrigin(it, site))
	case receives:
		t.report(it, Outside)
	default:
		t.report(it, Unknown)
		if called != nil && frameworks.Has(called) {
			t.follow(it.asHint(), operands[:min(1, len(operands))]...)
			return
		}
		// A string among several operands is mostly a key, and not the data.
		for _, operand := range operands {
			if len(operands) == 1 || !isBasic(operand.Type(), types.IsString) && !isEmptyInterface(operand.Type()) {
				t.follow(it.asHint().atMost(Inferred), operand)
			}
		}
	}
}

// inner traces a value on which the origin of another depends.
func (t *trace) inner(outer item, site ssa.CallInstruction, v ssa.Value) Result {
	found, known := t.nested[v]
	if !known {
		t.nested[v] = Result{Origin: Unknown} // while it is being traced
		found = t.trace(&trace{sink: site}, item{at: v, limit: Outside})
		t.nested[v] = found
	}
	for _, name := range found.Names {
		t.name(outer, name)
	}
	return found
}

// fileOrigin takes a file for a service's configuration if its operator names it, no client makes it
// read the file, and the project does not write it.
func (t *trace) fileOrigin(it item, site ssa.CallInstruction) Origin {
	name, commandLine := t.inner(it, site, Operands(site.Common())[0]), t.program.CommandLine(site.Parent())
	switch {
	case name.Origin >= Inferred && commandLine == Outside:
		return name.Origin
	case name.Origin >= Unknown || commandLine > Trusted || t.program.Serves(site.Parent()) || slices.ContainsFunc(name.constants, t.isWritten):
		return Unknown
	}
	return Trusted
}

// isWritten reports whether a string is part of the name of a file that the project writes.
func (t *Tracer) isWritten(part string) bool {
	if t.written == nil {
		t.written = map[string]bool{}
		for _, site := range t.fileWrites {
			for _, operand := range Operands(site.Common()) {
				if isBasic(operand.Type(), types.IsString) {
					for _, text := range t.trace(&trace{sink: site, exhaustive: true}, item{at: operand, limit: Outside}).constants {
						t.written[text] = true
					}
				}
			}
		}
	}
	const separator = 1 // the length of "/" or "."
	for text := range t.written {
		if len(text) > separator && len(part) > separator && (strings.HasPrefix(part, text) || strings.HasPrefix(text, part)) {
			return true
		}
	}
	return false
}

// answerOrigin takes a server's answer for the operator's only if all of the address is:
// a fixed host may serve an attacker's file.
func (t *trace) answerOrigin(it item, site ssa.CallInstruction) Origin {
	address := addressIn(site, t.called(site))
	if address == nil {
		return Unknown
	}
	next := it.asHint()
	next.host = true
	t.follow(next, address)
	return min(max(t.inner(it, site, address).Origin, Trusted), Unknown)
}
