// Package taint finds whose data a value holds, by a backward slice over SSA.
//
// The slice ignores the order of statements, merges a field's values over all instances,
// and matches a return with its call one level deep. It reads the project's code, and a
// dependency's up to the edge of the package. Beyond that it has models, in library.go.
// Whatever it cannot follow is [Unknown], so [Trusted] holds for every way to a value.
// It takes numbers other than bytes and runes to carry no data, and needs no code on them.
package taint

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
)

// An Origin says whose a value may be. Of several, the greatest counts.
type Origin uint8

// The origins.
const (
	Constant Origin = iota
	// Trusted is the operator's: settings, and what fixed hosts and files hold.
	Trusted
	Unknown
	// Inferred is an attacker's, by way of a merged field or of a function that has no model.
	Inferred
	Outside
)

// A Program is what a trace has to know of the code.
type Program interface {
	Callees(ssa.CallInstruction) []*ssa.Function
	Package(*ssa.Function) *types.Package
	IsOwn(*ssa.Function) bool
	IsStd(*ssa.Function) bool
	IsStdPackage(*types.Package) bool
	// Given returns the origin of what a function gets from callers that are not seen, and Constant if it has none.
	Given(*ssa.Function) Origin
	// CommandLine returns whose the options are that a function reads.
	CommandLine(*ssa.Function) Origin
	// Serves reports whether an entry point leads to a function.
	Serves(*ssa.Function) bool
	// IsExposed reports whether code that is not seen can set a field or a variable.
	IsExposed(types.Object) bool
}

// A Tracer answers for one program. It is not safe for concurrent use.
type Tracer struct {
	program Program
	funcs   []*ssa.Function
	// index is nil until a trace needs it.
	*index
	effects map[*types.Func]effect
	// nested holds the traces of files' names and of servers' addresses.
	nested map[ssa.Value]Result
	// written holds the constants in the names of the files that the project writes, once asked for.
	written map[string]bool
}

// New returns a tracer for a program in which only funcs run.
func New(program Program, funcs []*ssa.Function) *Tracer {
	return &Tracer{program: program, funcs: funcs, effects: map[*types.Func]effect{}, nested: map[ssa.Value]Result{}}
}

// A Result is what a trace found.
type Result struct {
	Origin Origin
	// Names are those of the functions, fields and variables on the way. More code that has one of them may change the result.
	Names []string
	// constants are the strings that were met.
	constants []string
}

// Data returns the origin of an operand of a call.
func (t *Tracer) Data(call ssa.CallInstruction, operand ssa.Value) Result {
	return t.trace(&trace{sink: call}, item{at: operand, limit: Outside})
}

// Host is like [Tracer.Data] for the host in a URL, an address or a request.
func (t *Tracer) Host(call ssa.CallInstruction, operand ssa.Value) Result {
	return t.trace(&trace{sink: call}, item{at: operand, limit: Outside, host: true})
}

// maxItems bounds one trace. What lies beyond is unknown.
const maxItems = 20_000

// An item is a value or a field that may flow into the traced value.
type item struct {
	at place
	// limit is the greatest origin that it can show.
	limit Origin
	// host is set if only its host matters, and hint if only an attacker's data does: other items cover the rest.
	host, hint bool
	// caller is the call whose result led into its function, or nil.
	caller *ssa.Call
}

type trace struct {
	*Tracer
	Result
	// sink is the call whose operand is traced. What that writes comes too late to count.
	sink ssa.CallInstruction
	// exhaustive is set if it goes on once the origin is settled.
	exhaustive bool
	seen       map[item]bool
	queue      []item
}

func (t *Tracer) trace(tr *trace, start item) Result {
	if _, constant := start.at.(*ssa.Const); !constant && t.index == nil {
		t.buildIndex()
	}
	tr.Tracer, tr.seen = t, map[item]bool{}
	for tr.push(start); len(tr.queue) > 0; tr.queue = tr.queue[1:] {
		if len(tr.seen) > maxItems {
			tr.Origin = max(tr.Origin, Unknown)
			break
		}
		switch it := tr.queue[0]; at := it.at.(type) {
		case *types.Var:
			tr.visitVariable(it, at)
		case ssa.Value:
			tr.visit(it, at)
		}
	}
	slices.Sort(tr.Names)
	tr.Names = slices.Compact(tr.Names)
	return tr.Result
}

func (t *trace) push(it item) {
	if !t.seen[it] && (it.limit > t.Origin || t.exhaustive) {
		t.seen[it], t.queue = true, append(t.queue, it)
	}
}

// follow adds the values that flow into an item.
func (t *trace) follow(it item, values ...ssa.Value) {
	from, _ := it.at.(ssa.Value)
	for _, v := range values {
		next := it
		if next.at = v; from == nil || v.Parent() != from.Parent() {
			next.caller = nil
		}
		t.push(next)
	}
}

func (t *trace) report(it item, origin Origin) {
	if !it.hint || origin >= Inferred {
		t.Origin = max(t.Origin, min(origin, it.limit))
	}
}

func (t *trace) name(it item, name string) {
	if !it.hint {
		t.Names = append(t.Names, name)
	}
}

func (it item) atMost(limit Origin) item {
	it.limit = min(it.limit, limit)
	return it
}

func (it item) asHint() item {
	it.hint = true
	return it
}

func (it item) asData() item {
	it.host = false
	return it
}

func (t *trace) visit(it item, v ssa.Value) {
	if _, constant := v.(*ssa.Const); constant {
		if text, ok := Text(v); ok && !it.hint {
			t.constants = append(t.constants, text)
		}
		return
	}
	if isCharacter(v.Type()) || isPlumbing(v.Type()) || v.Parent() != nil && t.program.IsStd(v.Parent()) {
		t.report(it, Unknown)
		return
	}
	if isBasic(v.Type(), types.IsNumeric|types.IsBoolean) {
		return
	}
	// All of a struct is more than the fields that are followed.
	if name := frameworks.TypeName(v.Type()); name == nil || !t.program.IsStdPackage(name.Pkg()) {
		if _, whole := contentOf(v.Type()).Underlying().(*types.Struct); whole {
			t.report(it, Unknown)
		}
	}
	t.visitWrites(it, v.Type())
	switch v := v.(type) {
	case *ssa.Parameter:
		t.visitParameter(it, v)
	case *ssa.FreeVar:
		if bound := t.binding(v); bound != nil {
			t.follow(it, bound)
		} else {
			t.report(it, Unknown)
		}
	case *ssa.Global:
		t.visitGlobal(it, v)
	case *ssa.FieldAddr, *ssa.Field:
		t.visitField(it, v)
	case *ssa.Call:
		t.visitCall(it, v, 0)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			t.visitCall(it, call, v.Index)
		} else {
			t.follow(it, v.Tuple)
		}
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		// A buffer is filled by code on numbers.
		if isCharacter(contentOf(v.Type())) {
			t.report(it, Unknown)
		}
	case *ssa.BinOp:
		if it.host && v.Op == token.ADD {
			t.visitAddress(it, summands(v))
		} else {
			t.follow(it, v.X, v.Y)
		}
	case *ssa.Convert:
		if isBasic(v.X.Type(), types.IsNumeric) {
			t.report(it, Unknown)
		}
		t.follow(it, v.X)
	case *ssa.Phi:
		t.follow(it, v.Edges...)
	case *ssa.Select:
		for _, state := range v.States {
			t.follow(it.atMost(Unknown), state.Chan)
		}
	case *ssa.UnOp:
		if global, ok := v.X.(*ssa.Global); ok && slices.Contains([]string{"os.Args", "os.Stdin"}, global.String()) {
			t.report(it, t.program.CommandLine(v.Parent()))
		}
		t.follow(it, v.X)
	case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.Range, *ssa.Next,
		*ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.TypeAssert:
		t.follow(it, firstOperand(v))
	default:
		t.report(it, Unknown)
	}
}

func (t *trace) visitParameter(it item, param *ssa.Parameter) {
	fn := param.Parent()
	at := slices.Index(fn.Params, param)
	callers := t.callers[fn]
	if it.caller != nil {
		callers = []ssa.CallInstruction{it.caller}
	} else {
		given := t.program.Given(fn)
		if request, kind := frameworks.Request(fn.Signature); request != nil && request == param.Object() && kind != frameworks.Command {
			given = Outside
		} else if isLast := at == len(fn.Params)-1; request != nil && !isLast || at == 0 && fn.Signature.Recv() != nil {
			// Of a handler's other parameters, only one after the request is the client's: a route's variables, or a command's arguments.
			given = min(given, Unknown)
		}
		if len(callers) == 0 {
			given = max(given, Unknown)
		}
		t.report(it, given)
		t.name(it, fn.Name())
	}
	it.caller = nil
	for _, site := range callers {
		next := it
		if len(t.program.Callees(site)) > 1 {
			next = it.atMost(Inferred)
		}
		if operands := Operands(site.Common()); at < len(operands) && !t.program.IsStd(site.Parent()) {
			t.follow(next, operands[at])
		} else {
			t.report(it, Unknown)
		}
	}
}

func (t *trace) visitGlobal(it item, global *ssa.Global) {
	if t.name(it, global.Name()); global.Object() == nil || global.Pkg.Pkg.Path() == "os" || t.program.IsExposed(global.Object()) {
		t.report(it, Unknown)
	}
}

func (t *trace) visitField(it item, selection ssa.Value) {
	field, holder := Field(selection)
	switch {
	case field == nil:
		t.report(it, Unknown)
	case t.program.IsStdPackage(field.Pkg()):
		it.host = it.host && slices.Contains(hostFields, field.Name())
		t.follow(it, holder)
	case !it.hint || !isReference(field.Type()):
		t.push(item{at: field, limit: min(it.limit, Inferred), host: it.host, hint: it.hint})
		fallthrough
	default:
		// Each field of a message is its sender's.
		t.follow(it.asHint().asData(), holder)
	}
}

func (t *trace) visitVariable(it item, field *types.Var) {
	if t.name(it, field.Name()); t.program.IsExposed(field) {
		t.report(it, Unknown)
	}
	t.visitWrites(it, types.NewPointer(field.Type()))
}

// visitWrites follows what is put into an item, which has a type.
func (t *trace) visitWrites(it item, of types.Type) {
	if t.lost[it.at] {
		t.report(it, Unknown)
	}
	name := frameworks.TypeName(of)
	onlyFields := it.host && name != nil && (name.Name() == "Request" || name.Name() == "URL") && t.program.IsStdPackage(name.Pkg())
	visit := func(it item, writes []write) {
		for _, w := range writes {
			switch {
			case w.call != nil:
				if w.call != t.sink && (!onlyFields || t.effectOf(t.called(w.call)) != passesOn) {
					t.visitFilling(it, w)
				}
			case !onlyFields || w.field == nil || slices.Contains(hostFields, w.field.Name()):
				t.follow(it, w.value)
			}
		}
	}
	visit(it, t.writes[it.at])
	aliased := t.aliased[it.at]
	for _, global := range t.tables[it.at] {
		t.follow(it.atMost(Unknown), global)
		aliased = aliased || t.shared[global]
	}
	if aliased && !it.hint && t.Origin < Unknown {
		writes, _ := t.indirect.At(contentOf(of)).([]write)
		visit(it.atMost(Unknown), writes)
	}
}
