package calls

import (
	"cmp"
	"context"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
	"salve/internal/lang/golang/taint"
	"salve/internal/notes"
	"salve/internal/reach/shortest"
)

// A Watch names the functions and fields whose uses a graph records, each with what is asked of a call's arguments.
type Watch map[string][]Test

// A Test asks about one argument.
type Test struct {
	// Argument is a parameter's name, a position from "1", "0" for the receiver, or [notes.AnyPositional].
	Argument string
	// From is that of a [notes.Clause]. If it is empty, the argument's literals are asked for.
	From string
}

// lastNames returns the identifiers that the symbols end with.
func (w Watch) lastNames() map[string]bool {
	names := map[string]bool{}
	for symbol := range w {
		names[symbol[strings.LastIndex(symbol, ".")+1:]] = true
	}
	return names
}

// A Use is a place outside a symbol's package that calls it, holds it as a value, or sets it if it is a field.
// Its fields are exported for a codec.
type Use struct {
	// Package is the import path of the code there, and Own is set if that is the project's.
	Package string
	Own     bool
	// Called is set for a call. Vague is set where a field gets a value that may be its default.
	Called, Vague bool
	// Answers holds one for each of the symbol's tests. It is empty unless it is called.
	Answers []Answer

	// In holds the nodes that run the place, and Step is what happens there.
	In   []shortest.Node
	Step step
}

// An Answer is what was found of an argument.
type Answer struct {
	Origin   taint.Origin
	Literals []string
	// Names are those of a [taint.Result], if the origin is known to be harmless.
	Names []string
}

// A watcher finds the uses of what is watched.
type watcher struct {
	*entries
	attacks *shortest.Paths[step]
	tracer  *taint.Tracer
	watched map[*ssa.Function]bool
	// heldAsValue holds the functions that may be called unseen.
	heldAsValue map[*ssa.Function]bool
	uses        map[string][]Use
}

func (e *entries) findUses(ctx context.Context, attacks *shortest.Paths[step]) map[string][]Use {
	w := &watcher{entries: e, attacks: attacks, watched: map[*ssa.Function]bool{}, heldAsValue: map[*ssa.Function]bool{}, uses: map[string][]Use{}}
	w.tracer = taint.New(w, e.funcs[1:])
	for _, fn := range e.funcs[1:] {
		if _, watched := e.watch[e.symbol(fn)]; watched {
			w.watched[fn] = true
		}
		for _, c := range slices.Concat(e.unseenCalls(fn), e.doubtful[fn]) {
			w.heldAsValue[c.callee] = true
		}
	}
	for _, fn := range e.funcs[1:] {
		if ctx.Err() == nil && !isWrapper(fn) && w.Package(fn) != nil {
			w.read(fn)
		}
	}
	return w.uses
}

func (w *watcher) read(fn *ssa.Function) {
	isForeign := func(callee *ssa.Function) bool { return w.watched[callee] && w.Package(callee) != w.Package(fn) }
	var operands []*ssa.Value
	for instr := range instructions(fn) {
		var called *ssa.Value
		if site, ok := instr.(ssa.CallInstruction); ok {
			called = &site.Common().Value
			callees := w.targets.Callees(site)
			for _, callee := range callees {
				if isForeign(callee) {
					c := w.dispatch(site, callees)
					w.record(fn, w.symbol(callee), Use{Called: true, Answers: w.answers(site, w.symbol(callee), callee.Object()), Step: step{At: site.Pos(), Guess: c.guess, Likely: c.likely}})
				}
			}
			if method := site.Common().Method; method != nil && w.watchedNames[method.Name()] && method.Pkg() != nil && method.Pkg() != w.Package(fn) {
				symbol := method.Pkg().Path() + "." + frameworks.Name(method)
				if _, watched := w.watch[symbol]; watched {
					w.record(fn, symbol, Use{Called: true, Answers: w.answers(site, symbol, method), Step: step{At: site.Pos()}})
				}
			}
		}
		if box, ok := instr.(*ssa.MakeInterface); ok && w.isOwn(fn) {
			w.readBox(box)
		}
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			switch v := (*operand).(type) {
			case *ssa.Function:
				if operand != called && isForeign(v) {
					w.record(fn, w.symbol(v), Use{Step: step{At: instr.Pos()}})
				}
			case *ssa.FieldAddr:
				w.readField(instr, v)
			}
		}
	}
	for _, c := range w.unseenCalls(fn) {
		if c.guess != guessValue && isForeign(c.callee) {
			w.record(fn, w.symbol(c.callee), Use{Step: step{At: c.at, Guess: c.guess}})
		}
	}
	for _, c := range w.doubtful[fn] {
		if isForeign(c.callee) {
			w.record(fn, w.symbol(c.callee), Use{Step: step{At: c.at, Guess: c.guess, Doubtful: true}})
		}
	}
}

// readField records an instruction that sets a field, or that hands on its address.
func (w *watcher) readField(instr ssa.Instruction, address *ssa.FieldAddr) {
	field, holder := taint.Field(address)
	if field == nil || !w.watchedNames[field.Name()] || field.Pkg() == w.Package(instr.Parent()) {
		return
	}
	owner := frameworks.TypeName(holder.Type())
	if owner == nil {
		return
	}
	symbol, use := field.Pkg().Path()+"."+owner.Name()+"."+field.Name(), Use{Vague: true, Step: step{At: cmp.Or(instr.Pos(), address.Pos())}}
	if _, watched := w.watch[symbol]; !watched {
		return
	}
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return
	case *ssa.Store:
		if instr.Addr != address {
			break
		}
		if isZero(instr.Val) || isCopyOf(instr.Val, field) {
			return
		}
		_, constant := instr.Val.(*ssa.Const)
		use.Vague = !constant && isNumeric(field.Type())
	}
	w.record(instr.Parent(), symbol, use)
}

// readBox records the fields that a decoder may set, if the project puts a pointer into an empty interface.
func (w *watcher) readBox(box *ssa.MakeInterface) {
	pointer, ok := box.X.Type().Underlying().(*types.Pointer)
	if !ok || !box.Type().Underlying().(*types.Interface).Empty() {
		return
	}
	eachType(pointer.Elem(), map[*types.Named]bool{}, func(t types.Type) {
		named, isNamed := t.(*types.Named)
		fields, isStruct := t.Underlying().(*types.Struct)
		if !isNamed || !isStruct {
			return
		}
		for field := range fields.Fields() {
			if !w.watchedNames[field.Name()] {
				continue
			}
			symbol := field.Pkg().Path() + "." + named.Obj().Name() + "." + field.Name()
			if _, watched := w.watch[symbol]; watched {
				w.record(box.Parent(), symbol, Use{Vague: true, Step: step{At: box.Pos()}})
			}
		}
	})
}

func isZero(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && (c.Value == nil || slices.Contains([]string{"0", "false", `""`}, c.Value.ExactString()))
}

// isCopyOf reports whether a value is read from the same field of another instance.
func isCopyOf(v ssa.Value, field *types.Var) bool {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		v = load.X
	}
	read, _ := taint.Field(v)
	return read == field
}

func (w *watcher) record(fn *ssa.Function, symbol string, use Use) {
	use.Package, use.Own, use.In = w.Package(fn).Path(), w.isOwn(fn), []shortest.Node{w.ids[fn]}
	use.Step.At = cmp.Or(use.Step.At, fn.Pos())
	for _, p := range w.stretches[fn] {
		if p.from <= use.Step.At && use.Step.At <= p.to {
			use.In = append(use.In, p.node)
		}
	}
	w.uses[symbol] = append(w.uses[symbol], use)
}

func (w *watcher) answers(site ssa.CallInstruction, symbol string, callee types.Object) (answers []Answer) {
	for _, test := range w.watch[symbol] {
		var answer Answer
		arguments, found := argumentsOf(site, callee, test.Argument)
		if !found {
			answer.Origin = taint.Unknown
		}
		for _, argument := range arguments {
			var traced taint.Result
			switch test.From {
			case notes.FromOutside:
				traced = w.tracer.Data(site, argument)
			case notes.FromOutsideHost:
				traced = w.tracer.Host(site, argument)
			default:
				var literals []string
				literals, traced = w.tracer.Literals(argument)
				answer.Literals = append(answer.Literals, literals...)
			}
			// The code that computes a number is not kept.
			if _, constant := argument.(*ssa.Const); !constant && test.From != "" && isNumeric(argument.Type()) {
				traced.Origin = taint.Unknown
			}
			answer.Origin, answer.Names = max(answer.Origin, traced.Origin), append(answer.Names, traced.Names...)
		}
		if answer.Origin >= taint.Unknown {
			answer.Names = nil
		}
		answers = append(answers, answer)
	}
	return answers
}

// argumentsOf returns the operands of a call that a test is on, and whether the callee takes them.
func argumentsOf(site ssa.CallInstruction, callee types.Object, argument string) ([]ssa.Value, bool) {
	object, ok := callee.(*types.Func)
	if !ok {
		return nil, false
	}
	params, operands := slices.Collect(object.Signature().Params().Variables()), taint.Operands(site.Common())
	first := len(operands) - len(params)
	if argument == notes.AnyPositional {
		return operands[first:], true
	}
	position, err := strconv.Atoi(argument)
	if err != nil {
		if position = 1 + slices.IndexFunc(params, func(param *types.Var) bool { return param.Name() == argument }); position == 0 {
			return nil, false
		}
	}
	if at := first + position - 1; at >= 0 && at < len(operands) {
		return operands[at : at+1], true
	}
	return nil, false
}
