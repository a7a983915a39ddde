package compile

import (
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A candidate is a method as a member of the type that a call is made on.
type candidate struct {
	*method
	route *route
	// free holds the variables that the call infers. They are still in takes and gives.
	free  []*typ
	takes []*typ
	gives *typ
	// earliest is the first phase in which it may apply to the arguments, and surely the first in which it does.
	earliest, surely phase
}

// A phase is one of the rounds in which Java looks for a method that applies. The first to find any decides.
type phase uint8

const (
	bySubtyping phase = iota
	byBoxing
	byVarargs
	never
)

func (c *compiler) newCandidate(m *method, site *typ, r *route) *candidate {
	found := &candidate{method: m, route: r, free: m.variables, takes: m.parameters, gives: m.result}
	if m.isStatic() {
		return found
	}
	view := c.asSuper(site, m.owner)
	found.takes, found.gives = make([]*typ, len(m.parameters)), c.seenFrom(view, m.result, m.variables)
	for i, t := range m.parameters {
		found.takes[i] = c.seenFrom(view, t, m.variables)
	}
	return found
}

// parameter returns the type that an argument is passed as, in some phase.
func (c *candidate) parameter(i int, in phase) *typ {
	last := len(c.takes) - 1
	if in != byVarargs || i < last {
		return c.takes[i]
	}
	if array := c.takes[last]; array.is(arrayKind) {
		return array.element
	}
	return nil
}

// An argument's value is not there while it is pending, because it waits for the type that is wanted of it.
type argument struct {
	value
	tree    syntax.Node
	pending bool
}

func argumentsOf(trees []syntax.Node) []argument {
	args := make([]argument, len(trees))
	for i, tree := range trees {
		args[i] = argument{tree: tree, pending: true}
	}
	return args
}

// A callSite is a call whose overloads are being narrowed down.
type callSite struct {
	*overloads
	args     []argument
	typeArgs []*typ
	want     *typ
	// anyArguments says that not even their number is known, as for some method references.
	anyArguments bool
	// doubtful says that no candidate seemed to apply, so that none is ruled out.
	doubtful bool
}

func (s *callSite) values() []value {
	values := make([]value, len(s.args))
	for i, arg := range s.args {
		values[i] = arg.value
	}
	return values
}

// isClosed reports whether the method is surely among the candidates.
func (s *callSite) isClosed() bool { return len(s.candidates) > 0 && len(s.open) == 0 && !s.doubtful }

// chosen returns the one method that the call can mean, or nil.
func (s *callSite) chosen() *candidate {
	if !s.isClosed() || len(s.candidates) > 1 {
		return nil
	}
	return s.candidates[0]
}

// resolve compiles a call's arguments, and rules out the candidates that javac would not choose.
func (b *body) resolve(s *callSite) {
	waiting := false
	for i := range s.args {
		if arg := &s.args[i]; arg.pending && needsTarget(arg.tree) {
			waiting = true
		} else if arg.pending {
			arg.value, arg.pending = b.expression(arg.tree, nil), false
		}
	}
	if b.eliminate(s); !waiting {
		return
	}
	for i := range s.args {
		if arg := &s.args[i]; arg.pending {
			arg.value = b.targeted(arg.tree, b.wanted(s, i))
			arg.pending = false
		}
	}
	b.eliminate(s)
}

// needsTarget reports whether an argument has a function in it, whose types come from the parameter's.
func needsTarget(tree syntax.Node) bool {
	switch tree := tree.(type) {
	case *syntax.Call:
		return slices.ContainsFunc(tree.Args, needsTarget)
	case *syntax.New:
		return tree.Type.Diamond && (tree.Body != nil || slices.ContainsFunc(tree.Args, needsTarget))
	}
	return isFunction(tree)
}

func isFunction(tree syntax.Node) bool {
	switch tree := tree.(type) {
	case *syntax.Lambda, *syntax.MethodRef:
		return true
	case *syntax.Conditional:
		return isFunction(tree.Then) || isFunction(tree.Else)
	}
	return false
}

// wanted returns the type that each candidate wants of an argument.
func (b *body) wanted(s *callSite, i int) (types []*typ) {
	if !s.isClosed() {
		return nil
	}
	for _, c := range s.candidates {
		types = append(types, b.infer(s, c).apply(c.parameter(i, c.earliest)))
	}
	return types
}

// targeted compiles an argument with as much as the types that may be wanted of it agree on.
func (b *body) targeted(tree syntax.Node, wanted []*typ) value {
	switch tree.(type) {
	case *syntax.Lambda, *syntax.MethodRef:
		outer := b.line
		b.line = tree.Start()
		v := b.function(tree, b.functionOf(wanted...))
		b.line = outer
		return v
	}
	if len(wanted) == 0 || slices.ContainsFunc(wanted[1:], func(t *typ) bool { return !same(t, wanted[0]) }) {
		return b.expression(tree, nil)
	}
	return b.expression(tree, wanted[0])
}

func (b *body) eliminate(s *callSite) {
	if s.anyArguments {
		return
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c *candidate) bool {
		return len(s.args) != len(c.takes) && (!c.isVariadic() || len(s.args) < len(c.takes)-1)
	})
	var applicable []*candidate
	for _, c := range s.candidates {
		if b.findPhases(c, s.args); c.earliest != never {
			applicable = append(applicable, c)
		}
	}
	var best []*candidate
	for _, c := range applicable {
		if !slices.ContainsFunc(applicable, func(other *candidate) bool { return other != c && b.beats(other, c, len(s.args)) }) {
			best = append(best, c)
		}
	}
	if s.doubtful = len(best) == 0; !s.doubtful {
		s.candidates = best
	}
}

func (c *candidate) isVariadic() bool { return c.flags.Has(code.Varargs) && len(c.takes) > 0 }

func (b *body) findPhases(c *candidate, args []argument) {
	c.earliest, c.surely = never, never
	for in := bySubtyping; in < never && c.surely == never; in++ {
		all := answerOf(in == byVarargs && c.isVariadic() || in != byVarargs && len(args) == len(c.takes))
		for i := 0; i < len(args) && all != no; i++ {
			all = min(all, b.accepts(c.parameter(i, in), c.free, args[i], in != bySubtyping))
		}
		if all != no {
			c.earliest = min(c.earliest, in)
		}
		if all == yes && !c.doubtful {
			c.surely = in
		}
	}
}

// accepts says whether an argument can be passed as a type.
func (b *body) accepts(t *typ, free []*typ, arg argument, boxing bool) answer {
	switch {
	case isFunction(arg.tree):
		return b.acceptsFunction(t, arg.tree)
	case arg.typ == nil || arg.typ == voidType:
		if boxing && t.className() == code.Object {
			return yes
		}
		return maybe
	case !boxing || t == nil || t.is(primitiveKind) == arg.typ.is(primitiveKind):
		return b.fits(arg.typ, t, free)
	case arg.typ.is(primitiveKind):
		return b.fits(b.boxed(arg.typ), t, free)
	case unboxed(arg.typ) == nil:
		return no
	}
	return b.fits(unboxed(arg.typ), t, free)
}

func (b *body) acceptsFunction(t *typ, tree syntax.Node) answer {
	if t.is(primitiveKind) || t.is(arrayKind) || t.is(classKind) && !t.class.isInterface() && !t.class.missing {
		return no
	}
	lambda, isLambda := tree.(*syntax.Lambda)
	if !isLambda || !t.is(classKind) || t.class.abstractMethod() == nil {
		return maybe
	}
	return min(maybe, answerOf(len(t.class.abstractMethod().parameters) == len(lambda.Parameters)))
}

// beats reports whether a candidate that surely applies keeps another from being chosen:
// it applies in an earlier phase, or the other is not as specific.
func (b *body) beats(winner, c *candidate, arguments int) bool {
	if winner.surely != c.earliest {
		return winner.surely < c.earliest
	}
	for i := range arguments {
		if b.fits(c.parameter(i, c.earliest), winner.parameter(i, c.earliest), winner.free) == no {
			return true
		}
	}
	return false
}

// resultOf returns the type of a resolved call, if all its candidates agree on one.
func (b *body) resultOf(s *callSite) (result *typ) {
	if !s.isClosed() {
		return nil
	}
	for i, c := range s.candidates {
		t := c.gives
		if b.isUnchecked(s, c) && c.name != code.Constructor {
			t = c.result.erasure()
		}
		switch t = b.upper(b.infer(s, c).apply(t)); {
		case i == 0:
			result = t
		case same(t, result):
		case t.is(classKind) && t.className() == result.className():
			result = b.join(result, t)
		default:
			return nil
		}
	}
	return result
}

// isUnchecked reports whether a raw type is passed for one with arguments, which erases the call's result.
func (b *body) isUnchecked(s *callSite, c *candidate) bool {
	for i, arg := range s.args {
		t := c.parameter(i, c.earliest)
		if t.is(classKind) && slices.ContainsFunc(t.args, func(arg *typ) bool { return arg != anyType }) && b.asSuper(arg.typ, t.class).isRaw() {
			return true
		}
	}
	return false
}
