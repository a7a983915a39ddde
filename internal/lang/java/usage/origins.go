package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

// maxCallers bounds the callers of one method that a trace follows.
const maxCallers = 200

func (t *trace) visitParameter(l *lead, op code.Op) {
	index := l.position(op)
	if l.caller != nil {
		t.followArgument(l, *l.caller, index, certain)
		return
	}
	m := l.Method
	switch {
	case slices.ContainsFunc(t.parameterAnnotations(m, index), t.conventions.Settings.Has), index >= 0 && t.isSettings(m.Annotations, m.Definition):
		t.fromOperator(l)
		return
	case t.isInput(m, index):
		t.attacked(l)
		return
	}
	callers := t.program.Callers(m)
	if len(callers) > maxCallers || len(callers) == 0 || t.isCalledUnseen(m) {
		t.doubt(l, "a framework or code that was not read may call %s", m.Symbol())
	}
	for _, caller := range callers[:min(len(callers), maxCallers)] {
		b := t.bodyOf(caller)
		if b == nil {
			t.doubt(l, "the values in %s could not be followed", caller.Symbol())
			continue
		}
		for at, call := range b.ops {
			if (call.Kind.IsCall() || call.Kind.IsLambda()) && call.Ref.Name == m.Name {
				if targets := t.program.Targets(&b.ops[at]); slices.Contains(targets, m) {
					t.followArgument(l, value{body: b, at: int32(at)}, index, map[bool]grade{true: likely}[len(targets) > 1 || call.Ref.Class == ""])
				}
			}
		}
	}
}

// isCalledUnseen reports whether a method may get arguments from elsewhere than the calls in the graph.
func (t *trace) isCalledUnseen(m *callgraph.Method) bool {
	if !m.Definition.IsOwn() {
		return m.Reflected
	} else if m.Flags.Has(code.Synthetic) && !m.Flags.Has(code.Bridge) {
		return false
	}
	return t.program.IsAnnotated(m) || m.IsAccessor() || m.Name == code.Constructor || !m.Flags.Has(code.Private) && t.program.IsNamedInText(m.Name) && t.files.HasWord(m.Name) ||
		slices.ContainsFunc(t.overridden(m), func(other *callgraph.Method) bool { return !other.Class.Own || t.program.IsAnnotated(other) })
}

// isSettings reports whether a member with some annotations is filled from the operator's settings.
func (t *trace) isSettings(annotations []code.Annotation, in *callgraph.Definition) bool {
	return slices.ContainsFunc(t.program.Annotations(slices.Concat(annotations, in.Annotations)), t.conventions.Settings.Has)
}

func (t *trace) fromOperator(l *lead) {
	if t.operator = true; t.goal == exactly {
		t.doubt(l, "it comes from a setting")
	}
}

// followArgument follows what a call or a lambda gives as the parameter of the lead's method that has an index.
func (t *trace) followArgument(l *lead, call value, index int, g grade) {
	op := call.ops[call.at]
	step := &lead{value: call, grade: l.grade, aside: l.aside, next: l}
	args := op.Args
	if op.Kind != code.CallStatic && op.Kind != code.LambdaStatic && (op.Kind != code.LambdaSpecial || op.Ref.Name != code.Constructor) {
		index++
	}
	if l.Flags.Has(code.Varargs) && op.Kind.IsCall() && l.position(l.ops[l.at]) == code.Arity(l.Descriptor)-1 && index <= len(args) {
		t.followAll(step, args[index:], g)
		return
	}
	if index >= 0 && index < len(args) {
		t.follow(step, args[index], g)
		return
	}
	t.doubt(l, "what the lambda at %s is given is not known", step.place())
	// It gets its arguments from the call that takes it, as from a stream.
	for _, at := range call.takers[call.at] {
		if taker := call.ops[at]; op.Kind.IsLambda() && taker.Kind == code.CallVirtual && taker.Args[0] != call.at {
			t.follow(step, taker.Args[0], likely)
		}
	}
}

func (t *trace) visitField(l *lead, op code.Op) {
	// An object that the attacker sent has their data in each field.
	if len(op.Args) > 0 && t.goal != exactly {
		t.add(l, value{l.body, op.Args[0], l.caller}, certain, true)
	}
	class, field := t.program.Field(op.Ref)
	if field == nil || op.Ref.Class == "" {
		t.doubt(l, "the field %s at %s is not known", op.Ref.Name, l.place())
		return
	}
	d := t.program.Definitions(class)[0]
	switch {
	case field.Constant != "" && field.Flags.Has(code.Final):
		t.constants = append(t.constants, literalOf(field))
		return
	case d.IsJDK():
		if op.Ref.Name == "in" && class.Name == "java.lang.System" && l.Definition.IsOwn() {
			t.attacked(l)
		}
		return
	case t.isSettings(field.Annotations, d):
		t.fromOperator(l)
	case len(field.Annotations) > 0 || !field.Flags.Has(code.Static|code.Final) && !slices.ContainsFunc(t.program.Annotations(d.Annotations), t.conventions.Components.Has):
		t.doubt(l, "a framework may fill the field %s.%s", class.Name, field.Name)
	case t.goal == exactly && !field.Flags.Has(code.Final):
		t.doubt(l, "the field %s.%s may be left unset", class.Name, field.Name)
	}
	// A store into another instance of a class of data says little of this one.
	g := likely
	if op.Kind == code.GetField && !slices.ContainsFunc(t.program.Annotations(d.Annotations), t.conventions.Components.Has) {
		g = possible
	}
	t.eachAccess(l, class, field.Name, func(b *body, at int32) {
		if set := b.ops[at]; (set.Kind == code.SetField || set.Kind == code.SetStatic) && len(set.Args) > 0 {
			t.add(&lead{value: value{body: b, at: at}, grade: l.grade, next: l}, value{body: b, at: set.Args[len(set.Args)-1]}, g, l.aside)
		}
	})
	if !t.isImmutable(field.Descriptor) && t.goal != exactly {
		t.followReaders(l, op.Ref)
	}
}

// followReaders follows what is put into a value by the code that reads it from a field.
func (t *trace) followReaders(l *lead, ref code.Ref) {
	class, _ := t.program.Field(ref)
	if class == nil || ref.Class == "" {
		t.doubt(l, "it is kept in the field %s, which is not known", ref.Name)
		return
	}
	t.eachAccess(l, class, ref.Name, func(b *body, at int32) {
		if kind := b.ops[at].Kind; kind == code.GetField || kind == code.GetStatic {
			if slices.ContainsFunc(b.takers[at], func(taker int32) bool { return b.ops[taker].Kind == code.Return }) {
				t.doubt(l, "%s hands out the field %s", b.Symbol(), ref.Name)
			}
			t.add(l, value{body: b, at: at}, possible, l.aside)
		}
	})
}

// eachAccess visits the steps of running code that may read or write a field.
func (t *trace) eachAccess(l *lead, class *callgraph.Class, name string, visit func(*body, int32)) {
	uses := slices.Clone(t.program.Untyped[name])
	for _, sub := range t.program.Subtypes(class) {
		uses = append(uses, sub.Users...)
	}
	for _, use := range uses {
		if !use.Op.Kind.IsAccess() || use.Op.Ref.Name != name {
			continue
		}
		b := t.bodyOf(use.In)
		if b == nil {
			t.doubt(l, "the values in %s could not be followed", use.In.Symbol())
			continue
		}
		for _, at := range b.find(use.Op) {
			visit(b, at)
		}
	}
}

// pathFrom returns the way from an entry point to where the attacker's data is read, and on to the call of a symbol that takes it.
func (c *Checker) pathFrom(source *lead, symbol string) callgraph.Path {
	path := c.program.PathTo(source.Method)
	last := source
	for l := source.next; l != nil; last, l = l, l.next {
		// The data leaves a method by a call, or by a store.
		if op := last.ops[last.at]; l.body != last.body && (op.Kind.IsCall() || op.Kind.IsLambda() || op.Kind.IsAccess()) && l.caller == nil && last.caller == nil {
			path.Steps = append(path.Steps, last.Definition.Place(op.Line, strings.TrimSuffix(l.Symbol(), "."+code.Constructor)))
		}
	}
	path.Steps = append(path.Steps, last.Definition.Place(last.ops[last.at].Line, symbol))
	return path
}
