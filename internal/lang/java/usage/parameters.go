package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

func (t *trace) visitParameter(l *lead) {
	m, index := l.Method, l.position(*l.op())
	switch {
	case l.caller != nil:
		t.followArgument(l, *l.caller, certain)
		return
	case t.isInput(m, index):
		t.attacked(l)
		return
	case index >= 0 && (t.isSetting(t.parameterAnnotations(m, index)) || t.isSetting(m.Annotations) || isWriter(m) && t.isSetting(m.Definition.Annotations)):
		t.fromOperator(l)
	case t.mayBeLibrary && t.exported(m) != nil:
		t.doubt("the project may be a library, whose users call %s", m.Symbol())
	case len(t.program.Callers(m)) > 0 && !t.isCalledUnseen(m):
	case index < 0 && !l.fields.isEmpty():
		t.followAnyInstance(l)
	default:
		t.doubt("a framework or code that was not read may call %s", m.Symbol())
	}
	t.eachCall(m, func(call value, g grade) { t.followArgument(l, call, g) })
}

// isWriter reports whether a method is one by which a framework fills an object.
func isWriter(m *callgraph.Method) bool {
	return m.Name == code.Constructor || m.IsAccessor()
}

// eachCall visits the calls and lambdas that may run a method, each with how sure it is to.
func (t *trace) eachCall(m *callgraph.Method, visit func(value, grade)) {
	callers := t.program.Callers(m)
	if len(callers) > maxCallers {
		t.doubt("%s has too many callers to follow", m.Symbol())
	}
	for _, caller := range callers[:min(len(callers), maxCallers)] {
		b := t.read(caller)
		for at := 0; b != nil && at < len(b.ops); at++ {
			op := &b.ops[at]
			if !op.Kind.IsCall() && !op.Kind.IsLambda() || op.Ref.Name != m.Name || !slices.Contains(t.targets(op), m) {
				continue
			}
			g := certain
			if op.Ref.Class == "" || t.program.Class(op.Ref.Class).JDK {
				g = possible
			} else if len(t.targets(op)) > 1 {
				g = likely
			}
			visit(value{body: b, at: int32(at)}, g)
		}
	}
}

// isCalledUnseen reports whether a method may get arguments from elsewhere than the calls in the graph.
func (c *Checker) isCalledUnseen(m *callgraph.Method) bool {
	switch {
	case !m.Definition.IsOwn():
		return m.Reflected
	case c.entries[m] != nil:
		return true
	case m.Flags.Has(code.Synthetic) && !m.Flags.Has(code.Bridge):
		return false
	case m.Name == code.Constructor:
		return c.isManaged(m) || c.mayBeBound(m.Class)
	}
	return m.IsAccessor() || !m.Flags.Has(code.Private) && c.program.IsNamedInText(m.Name) && c.files.HasWord(m.Name) ||
		slices.ContainsFunc(c.overridden(m), func(other *callgraph.Method) bool { return !other.Class.Own || c.isManaged(other) })
}

// isManaged reports whether a method has an annotation for which a framework may call it.
func (c *Checker) isManaged(m *callgraph.Method) bool {
	return c.isActedOn(m.Annotations) || slices.ContainsFunc(m.Parameters, c.isActedOn)
}

func (c *Checker) isActedOn(annotations []code.Annotation) bool {
	return slices.ContainsFunc(annotations, func(a code.Annotation) bool {
		return !c.conventions.Inert.Has(a.Type) && !c.conventions.Passive.Has(a.Type)
	})
}

// mayBeBound reports whether a framework may make a class's instances: it is annotated, or it or a supertype is named.
func (c *Checker) mayBeBound(class *callgraph.Class) bool {
	d := c.program.Definitions(class)[0]
	if d.Within.Class != "" || d.Flags.Has(code.Enum) {
		return false
	}
	return c.isActedOn(d.Annotations) || slices.ContainsFunc(c.program.Supertypes(class), func(super *callgraph.Class) bool {
		return super.Own && (len(super.Namers) > 0 || slices.ContainsFunc(super.Users, func(use callgraph.Use) bool { return use.Op.Kind == code.ClassLiteral }))
	})
}

// isSetting reports whether some annotations fill their member from the operator's settings. An expression may read anything.
func (c *Checker) isSetting(annotations []code.Annotation) bool {
	return slices.ContainsFunc(c.program.Annotations(annotations), c.conventions.Settings.Has) && !slices.ContainsFunc(annotations, func(a code.Annotation) bool {
		return slices.ContainsFunc(a.Values("value"), func(text string) bool { return strings.Contains(text, "#{") && !strings.Contains(text, "${") })
	})
}

// hasReceiver reports whether the first value that a call or a function passes is the receiver.
func hasReceiver(op *code.Op) bool {
	return op.Kind != code.CallStatic && op.Kind != code.LambdaStatic && (op.Kind != code.LambdaSpecial || op.Ref.Name != code.Constructor)
}

// followArgument follows what a call or a lambda gives for the parameter that a lead is.
func (t *trace) followArgument(l *lead, call value, g grade) {
	op, step, index := call.op(), l.via(call), l.position(*l.op())
	isRest := l.Flags.Has(code.Varargs) && op.Kind.IsCall() && index == code.Arity(l.Descriptor)-1
	if hasReceiver(op) {
		index++
	}
	switch {
	case index < 0: // a constructor's reference makes the instance
	case isRest && index <= len(op.Args):
		t.follow(step, op.Args[index:], g)
	case index < len(op.Args):
		t.add(step.to(op.Args[index]).atBest(g))
	case op.Kind.IsLambda() && !t.isException(t.typeOf(l.body, l.at)):
		t.followGiven(step, index-len(op.Args), g)
	default:
		t.doubt("what %s is given at %s is not known", l.Symbol(), call.place())
	}
}

// passOn follows one of the values that a call or a function passes into the methods that it runs, in a lead's role.
func (t *trace) passOn(l *lead, call value, index int) {
	if !hasReceiver(call.op()) {
		index++
	}
	targets := t.targets(call.op())
	caller, g := t.enter(call)
	if len(targets) > 1 {
		g = max(g, likely)
	}
	for _, m := range targets {
		if b := t.read(m); b != nil {
			for _, at := range b.parameter(min(index, code.Arity(m.Descriptor)) - 1) {
				t.add(l.in(value{b, at, caller}).as(l.role).atBest(g))
			}
		}
	}
}

// pathFrom returns the way from an entry point to where the attacker's data is read, and on to the call of a symbol that takes it.
func (c *Checker) pathFrom(source *lead, symbol string) callgraph.Path {
	path := c.program.PathTo(source.Method)
	last := source
	for l := source.next; l != nil; last, l = l, l.next {
		// The data leaves a method by a call, or by a store.
		if op := last.op(); l.body != last.body && (op.Kind.IsCall() || op.Kind.IsLambda() || op.Kind.IsAccess()) && l.caller == nil && last.caller == nil {
			path.Steps = append(path.Steps, last.Definition.Place(op.Line, strings.TrimSuffix(l.Symbol(), "."+code.Constructor)))
		}
	}
	path.Steps = append(path.Steps, last.Definition.Place(last.op().Line, symbol))
	return path
}
