package taint

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// A place is what can be written to: a *types.Var for a field of all instances, or the ssa.Value that makes a variable or a container.
type place = any

// A write puts a value into a place, or hands the place to a call that may fill it.
type write struct {
	value ssa.Value
	// field is set if the place is a struct of the standard library's.
	field *types.Var

	call ssa.CallInstruction
	// operand is the index of the place among the call's spread operands.
	operand int
}

// An index holds the calls and the writes of the code outside the standard library.
type index struct {
	callers  map[*ssa.Function][]ssa.CallInstruction
	closures map[*ssa.Function]*ssa.MakeClosure
	writes   map[place][]write
	// aliased holds the places that have other names, and indirect the writes through such names, by [contentOf].
	aliased  map[place]bool
	indirect typeutil.Map
	// tables holds the variables that a new map or slice is put into. Those are its other names,
	// unless shared has one: what was loaded from such a place has gone elsewhere.
	tables map[place][]*ssa.Global
	shared map[place]bool
	// lost holds the places that code may write to unseen, as through reflection.
	lost map[place]bool
	// lostTypes holds the types whose fields are all lost already.
	lostTypes map[types.Type]bool
	// fileWrites are the project's calls that write a file.
	fileWrites []ssa.CallInstruction
}

func (t *Tracer) buildIndex() {
	t.index = &index{
		callers: map[*ssa.Function][]ssa.CallInstruction{}, closures: map[*ssa.Function]*ssa.MakeClosure{},
		writes: map[place][]write{}, aliased: map[place]bool{}, lost: map[place]bool{}, lostTypes: map[types.Type]bool{},
		tables: map[place][]*ssa.Global{}, shared: map[place]bool{},
	}
	var read []ssa.Instruction
	for _, fn := range t.funcs {
		std := t.program.IsStd(fn)
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				switch instr := instr.(type) {
				case *ssa.MakeClosure:
					t.closures[instr.Fn.(*ssa.Function)] = instr
				case ssa.CallInstruction:
					for _, callee := range t.program.Callees(instr) {
						if !t.program.IsStd(callee) {
							t.callers[callee] = append(t.callers[callee], instr)
						}
					}
				}
			}
			if !std {
				read = append(read, block.Instrs...)
			}
		}
	}
	for _, instr := range read {
		t.record(instr)
	}
	// A caller that is not seen fills the structs that it passes.
	for _, fn := range t.funcs {
		if !t.program.IsStd(fn) && (len(t.callers[fn]) == 0 || t.program.Given(fn) != Constant) {
			t.loseFields(fn.Signature.Params())
		}
	}
}

func (t *Tracer) record(instr ssa.Instruction) {
	store := func(into ssa.Value, values ...ssa.Value) {
		for _, v := range values {
			t.add(into, write{value: v})
			t.alias(v)
		}
	}
	switch instr := instr.(type) {
	case *ssa.Store:
		if element, ok := instr.Addr.(*ssa.IndexAddr); ok && isVarargs(element.X) {
			t.add(instr.Addr, write{value: instr.Val}) // its call decides what becomes of it
		} else if global, ok := instr.Addr.(*ssa.Global); ok && isTable(instr.Val) {
			at, _ := t.placeOf(instr.Val)
			t.add(global, write{value: instr.Val})
			t.tables[at] = append(t.tables[at], global)
		} else {
			store(instr.Addr, instr.Val)
		}
	case *ssa.MapUpdate, *ssa.Send, *ssa.Select:
		EachPut(instr, store)
	case *ssa.Phi:
		t.alias(instr.Edges...)
	case *ssa.Return:
		t.alias(instr.Results...)
	case *ssa.MakeClosure:
		if instr.Fn.Parent() == nil { // a method value
			at, _ := t.placeOf(instr.Bindings[0])
			t.lost[at] = t.lost[at] || isReference(instr.Bindings[0].Type())
		}
	case *ssa.TypeAssert: // reflection may have made it
		t.loseFields(instr.AssertedType)
	case *ssa.ChangeType:
		t.recordConversion(instr)
	case *ssa.Convert:
		if types.Identical(instr.X.Type().Underlying(), types.Typ[types.UnsafePointer]) {
			t.loseFields(instr.Type())
		}
	case ssa.CallInstruction:
		t.recordCall(instr)
	}
}

// recordConversion notes that a struct gets its fields from one of another type.
func (t *Tracer) recordConversion(change *ssa.ChangeType) {
	if fields, ok := contentOf(change.Type()).Underlying().(*types.Struct); ok && fields != contentOf(change.X.Type()).Underlying() {
		for field := range fields.Fields() {
			t.lost[field.Origin()] = true
		}
	}
}

func (t *Tracer) recordCall(site ssa.CallInstruction) {
	operands := Spread(site.Common())
	if builtin, ok := site.Common().Value.(*ssa.Builtin); ok {
		switch builtin.Name() {
		case "copy":
			t.add(operands[0], write{value: operands[1]})
		case "append":
			t.alias(operands...)
		}
		return
	}
	called, followed := t.called(site), t.follows(site)
	effect := t.effectOf(called)
	if effect == writesFile && t.program.IsOwn(site.Parent()) {
		t.fileWrites = append(t.fileWrites, site)
	}
	for i, operand := range operands {
		if _, constant := operand.(*ssa.Const); constant || !isReference(operand.Type()) || isPlumbing(operand.Type()) {
			continue
		}
		box, boxed := operand.(*ssa.MakeInterface)
		if boxed && !isReference(box.X.Type()) {
			continue
		}
		fills := writesTo(called, i)
		switch {
		case followed:
			t.alias(operand)
			fills = fills && boxed
		case effect == passesOn || effect == fetches:
			// Whatever wraps a writer may be written to later.
			if at, _ := t.placeOf(operand); !fills && hasMethod(operand.Type(), "Write") {
				t.lost[at] = true
			}
		default:
			fills = fills || !isSlice(operand.Type()) || isAllocated(operand)
		}
		if !fills {
			continue
		}
		filling := write{call: site, operand: i}
		if t.add(operand, filling); boxed && isEmptyInterface(box.Type()) {
			eachField(box.X.Type(), map[types.Type]bool{}, func(field *types.Var) { t.writes[field] = append(t.writes[field], filling) })
		}
	}
}

func isEmptyInterface(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.Empty()
}

// isTable reports whether a value is a new map or slice.
func isTable(v ssa.Value) bool {
	_, isMap := v.(*ssa.MakeMap)
	return isMap || isSlice(v.Type()) && isAllocated(v)
}

func isAllocated(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Slice:
		return isAllocated(v.X)
	case *ssa.Alloc, *ssa.MakeSlice:
		return true
	}
	return false
}

func (t *Tracer) add(into ssa.Value, w write) {
	content := contentOf(into.Type())
	if field, holder := Field(into); field != nil && t.program.IsStdPackage(field.Pkg()) {
		w.field, content = field, contentOf(holder.Type())
	} else if box, ok := into.(*ssa.MakeInterface); ok {
		content = contentOf(box.X.Type())
	}
	at, direct := t.placeOf(into)
	if t.writes[at] = append(t.writes[at], w); !direct {
		known, _ := t.indirect.At(content).([]write)
		t.indirect.Set(content, append(known, w))
	}
}

// alias notes that what some references point to can now be reached by another name.
func (t *Tracer) alias(values ...ssa.Value) {
	for _, v := range values {
		if _, constant := v.(*ssa.Const); constant || !isReference(v.Type()) {
			continue
		}
		at, direct := t.placeOf(v)
		if t.shared[at] = true; direct && !t.isSetting(at) {
			t.aliased[at] = true
		}
		box, boxed := v.(*ssa.MakeInterface)
		if !boxed || !isReference(box.X.Type()) || hasMethod(box.Type(), "Read") && !hasMethod(box.Type(), "Write") {
			continue
		}
		if t.lost[at] = true; isEmptyInterface(box.Type()) {
			t.loseFields(box.X.Type())
		}
	}
}

// isSetting reports whether a place is one that a package of flags or settings hands out.
func (t *Tracer) isSetting(at place) bool {
	call, ok := at.(*ssa.Call)
	return ok && slices.Contains([]effect{readsFlag, readsSetting}, t.effectOf(t.called(call)))
}

func (t *Tracer) loseFields(of types.Type) {
	eachField(of, t.lostTypes, func(field *types.Var) { t.lost[field] = true })
}

// placeOf returns where a write through a reference lands. It is direct unless the
// reference was loaded or handed in, and so may be another place's too.
func (t *Tracer) placeOf(v ssa.Value) (at place, direct bool) {
	switch v := v.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		field, holder := Field(v)
		if field != nil && !t.program.IsStdPackage(field.Pkg()) {
			return field, true
		}
		return t.placeOf(holder)
	case *ssa.UnOp:
		at, _ = t.placeOf(v.X)
		return at, v.Op != token.MUL && v.Op != token.ARROW
	case *ssa.Lookup, *ssa.Index, *ssa.TypeAssert:
		at, _ = t.placeOf(firstOperand(v))
		return at, false
	case *ssa.IndexAddr, *ssa.Slice, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface:
		return t.placeOf(firstOperand(v))
	case *ssa.FreeVar:
		if bound := t.binding(v); bound != nil {
			return t.placeOf(bound)
		}
		return v, false
	case *ssa.Extract:
		call, ok := v.Tuple.(*ssa.Call)
		return v, ok && !t.follows(call)
	case *ssa.Call:
		return v, !t.follows(v)
	case *ssa.Parameter, *ssa.Phi:
		return v, false
	}
	return v, true
}

func firstOperand(v ssa.Value) ssa.Value { return *v.(ssa.Instruction).Operands(nil)[0] }

// binding returns what a function literal's free variable stands for, or nil.
func (t *Tracer) binding(free *ssa.FreeVar) ssa.Value {
	// A bound method has many closures.
	if closure := t.closures[free.Parent()]; closure != nil && free.Parent().Parent() != nil {
		return closure.Bindings[slices.Index(free.Parent().FreeVars, free)]
	}
	return nil
}

// called is like [Called], and also knows a function value with one target.
func (t *Tracer) called(site ssa.CallInstruction) *types.Func {
	called := Called(site.Common())
	if callees := t.program.Callees(site); called == nil && len(callees) == 1 {
		called, _ = callees[0].Object().(*types.Func)
	}
	return called
}

// follows reports whether the bodies of a call's targets are read: those of the project, and of the caller's package.
func (t *Tracer) follows(site ssa.CallInstruction) bool {
	callees := t.program.Callees(site)
	return len(callees) > 0 && !slices.ContainsFunc(callees, func(callee *ssa.Function) bool {
		return callee.Blocks == nil || !t.program.IsOwn(callee) && t.program.Package(callee) != t.program.Package(site.Parent())
	})
}

// EachPut calls store with what an instruction puts into a map or a channel.
func EachPut(instr ssa.Instruction, store func(into ssa.Value, values ...ssa.Value)) {
	switch instr := instr.(type) {
	case *ssa.MapUpdate:
		store(instr.Map, instr.Key, instr.Value)
	case *ssa.Send:
		store(instr.Chan, instr.X)
	case *ssa.Select:
		for _, state := range instr.States {
			if state.Send != nil {
				store(state.Chan, state.Send)
			}
		}
	}
}
