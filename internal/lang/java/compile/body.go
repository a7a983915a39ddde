package compile

import (
	"slices"
	"strconv"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// none stands where there is no step.
const none = -1

// A body gathers the steps of one method, initializer or lambda.
type body struct {
	*compiler
	class *class
	out   code.Method
	// within is the method that local classes are said to be declared in.
	within code.Ref
	ops    []code.Op
	scope  *scope
	line   int32
	// self is the step that gives "this", once there is one.
	self int32
	// hidden holds a constructor's hidden arguments.
	hidden []value

	// result is the type that it returns, and returned the types of what it does return.
	result   *typ
	returned []*typ
	// yields takes the values of the innermost switch expression.
	yields *yields
	// bindings holds the variable of each pattern that has been compiled.
	bindings map[*syntax.Pattern]*local

	// around is the body that a lambda is written in, and captures the variables from outside that it reads.
	around   *body
	captures []capture
}

// A capture is a variable from outside a lambda, with the parameter that gives it there.
type capture struct {
	*local
	parameter value
}

// A value is what an expression gives. A constant has no step until one is needed.
type value struct {
	op       int32
	typ      *typ
	constant any
	// returns is the type that a lambda or a method reference gives, if that is known.
	returns *typ
}

// A local is a variable of a body. Its step is the [code.Join] of all that it is given.
type local struct {
	value
	name string
	body *body
}

func (k *class) newBody(m *method, line int32) *body {
	return &body{
		compiler: k.compiler, class: k, scope: m.scope, line: line, self: none, result: m.result,
		out:    code.Method{Name: m.name, Descriptor: m.descriptor, Declaration: code.Declaration{Flags: m.flags, Line: line}},
		within: code.Ref{Class: k.name, Name: m.name, Descriptor: m.descriptor},
	}
}

// scratchBody returns one in which to evaluate a constant. It is never finished.
func (k *class) scratchBody(s *scope) *body {
	return k.newBody(&method{flags: code.Static, scope: s}, k.tree.Line)
}

func (b *body) isStatic() bool { return b.out.Flags.Has(code.Static) }

// add appends a step on some values, and returns its own.
func (b *body) add(op code.Op, t *typ, args ...value) value {
	if op.Line = b.line; len(args) > 0 {
		op.Args = make([]int32, len(args))
	}
	for i, arg := range args {
		op.Args[i] = b.index(arg)
	}
	b.ops = append(b.ops, op)
	return value{op: int32(len(b.ops) - 1), typ: t}
}

func (b *body) step(kind code.Kind, t *typ, args ...value) value {
	return b.add(code.Op{Kind: kind}, t, args...)
}

// index returns the step that gives a value.
func (b *body) index(v value) int32 {
	switch constant := v.constant.(type) {
	case nil:
		return v.op
	case string:
		return b.add(code.Op{Kind: code.String, Text: constant}, nil).op
	}
	return b.add(code.Op{Kind: code.Literal, Text: constantText(v.constant, v.typ)}, nil).op
}

// fixed gives a constant its step, so that it can be used many times, and is folded no further.
func (b *body) fixed(v value) value {
	v.op, v.constant = b.index(v), nil
	return v
}

func (b *body) anyOf(t *typ, values []value) value {
	if len(values) == 1 {
		return value{op: b.index(values[0]), typ: t}
	}
	return b.step(code.Join, t, values...)
}

// unknown returns a value of which only the type is known.
func (b *body) unknown(t *typ) value {
	return b.add(code.Op{Kind: code.Unknown, Ref: code.Ref{Class: t.erasure().className()}}, t)
}

// cast checks a value against a type.
func (b *body) cast(v value, t *typ) value {
	name := t.erasure().innermost().className()
	if name == "" || name == code.Object {
		return value{op: b.index(v), typ: t, returns: v.returns}
	}
	return b.add(code.Op{Kind: code.Cast, Ref: code.Ref{Class: name}}, t, v)
}

// narrow adds the cast that erasure calls for, where a value's type says more than its declaration does.
func (b *body) narrow(v value, declared, t *typ) value {
	if declared.innermost().is(classKind) || declared.is(primitiveKind) || sameErasure(declared.erasure(), t.erasure()) == yes {
		v.typ = t
		return v
	}
	return b.cast(v, t)
}

// written resolves a type that the body writes, and mentions its arguments.
func (b *body) written(tree *syntax.Type) *typ {
	t := b.scope.resolve(tree)
	if t.innermost().is(classKind) {
		b.mention(t.innermost().args...)
		b.mention(b.scope.resolveAll(tree.OuterArgs)...)
	}
	return t
}

// mentioned is as written, and mentions the type itself too.
func (b *body) mentioned(tree *syntax.Type) *typ {
	t := b.written(tree)
	if t.innermost().is(classKind) {
		b.mention(t.erasure())
	}
	return t
}

func (b *body) mention(types ...*typ) {
	for _, t := range types {
		if t.is(classKind) {
			b.add(code.Op{Kind: code.Mention, Ref: code.Ref{Class: t.class.name}}, nil)
			b.mention(t.args...)
		} else if t != nil {
			b.mention(t.element)
		}
	}
}

func (b *body) parameter(position int, t *typ) value {
	return b.add(code.Op{Kind: code.Parameter, Text: strconv.Itoa(position)}, t)
}

// receive returns a method's arguments, without its receiver.
func (b *body) receive(types []*typ) []value {
	first := 0
	if !b.isStatic() {
		b.this()
		first = 1
	}
	values := make([]value, len(types))
	for i, t := range types {
		values[i] = b.parameter(first+i, t)
	}
	return values
}

func (b *body) this() value {
	if b.isStatic() {
		return b.unknown(b.class.thisType())
	}
	if b.self == none {
		b.self = b.parameter(0, nil).op
	}
	return value{op: b.self, typ: b.class.thisType()}
}

// instanceOf returns "this" of the body's class or of one around it.
func (b *body) instanceOf(k *class) value {
	if k == b.class {
		return b.this()
	}
	return b.unknown(k.thisType())
}

// newLocal makes a variable that is not yet in scope.
func (b *body) newLocal(name string, t *typ, values ...value) *local {
	return &local{value: b.step(code.Join, t, values...), name: name, body: b}
}

func (b *body) declare(name string, t *typ, values ...value) *local {
	variable := b.newLocal(name, t, values...)
	b.enterScope(variable)
	return variable
}

func (b *body) enterScope(variable *local) {
	b.scope = b.scope.with(scope{name: variable.name, local: variable})
}

func (b *body) assign(variable *local, v value) {
	if index := b.index(v); variable.body == b {
		b.ops[variable.op].Args = append(b.ops[variable.op].Args, index)
	}
}

// read returns a variable's value. One from outside is captured, by a lambda as a parameter and by a class as a field.
func (b *body) read(variable *local) value {
	if variable.body == b || variable.constant != nil {
		return variable.value
	}
	if b.around != nil {
		i := slices.IndexFunc(b.captures, func(c capture) bool { return c.local == variable })
		if i < 0 {
			i, b.captures = len(b.captures), append(b.captures, capture{variable, b.step(code.Parameter, variable.typ)})
		}
		return b.captures[i].parameter
	}
	holder := b.class
	for holder != nil && !holder.local {
		holder = holder.outer
	}
	if holder == nil {
		return b.unknown(variable.typ)
	}
	if !slices.Contains(holder.captures, variable) {
		holder.captures = append(holder.captures, variable)
	}
	return b.add(code.Op{Kind: code.GetField, Ref: holder.captureField(variable)}, variable.typ, b.instanceOf(holder))
}

func (k *class) captureField(variable *local) code.Ref {
	return code.Ref{Class: k.name, Name: "val$" + variable.name, Descriptor: variable.typ.descriptor()}
}

// include appends the steps of the fields' initializers to a constructor's.
func (b *body) include(initializers *body) {
	self, offset := b.this().op, int32(len(b.ops))
	for i, op := range initializers.ops {
		op.Args = slices.Clone(op.Args)
		for j := range op.Args {
			op.Args[j] += offset
		}
		if int32(i) == initializers.self {
			op = code.Op{Kind: code.Join, Line: op.Line, Args: []int32{self}}
		}
		b.ops = append(b.ops, op)
	}
}

// finish adds the method to its class.
func (b *body) finish() {
	b.out.Body = withoutAliases(b.ops)
	b.class.out.Methods = append(b.class.out.Methods, b.out)
	b.ops = nil
}

// withoutAliases puts its one value in the place of each Join of an earlier step alone.
func withoutAliases(ops []code.Op) []code.Op {
	// A variable that is declared before it is given its value points forwards. That is followed if it leads to no other Join.
	isAlias := func(i int) bool {
		op := ops[i]
		return op.Kind == code.Join && len(op.Args) == 1 && (int(op.Args[0]) < i || ops[op.Args[0]].Kind != code.Join)
	}
	moved, count := make([]int32, len(ops)), int32(0)
	for i := range ops {
		if !isAlias(i) {
			moved[i], count = count, count+1
		}
	}
	if count == 0 {
		return nil
	}
	kept := make([]code.Op, 0, count)
	for i, op := range ops {
		if isAlias(i) {
			moved[i] = moved[op.Args[0]]
			continue
		}
		if op.Kind == code.Join && len(op.Args) == 0 {
			op.Kind = code.Unknown
		}
		kept = append(kept, op)
	}
	for _, op := range kept {
		for j, arg := range op.Args {
			op.Args[j] = moved[arg]
		}
	}
	return kept
}
