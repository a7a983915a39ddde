package compile

import "slices"

// An inference finds the type arguments of one call. It leaves unknown any that it cannot be sure of.
type inference struct {
	*compiler
	variables []*typ
	bounds    []bounds
}

// bounds are what is known of one variable.
type bounds struct {
	exact, lower, upper *typ
	// lost says that it has a bound which is not known, so that only an exact type settles it.
	lost bool
}

// A relation says how a type stands to one that has variables in it.
type relation int8

const (
	below relation = iota - 1
	equal
	above
)

// infer goes by the explicit type arguments, or else by the wanted type and the arguments that are compiled so far.
func (b *body) infer(s *callSite, c *candidate) inference {
	in := inference{b.compiler, c.free, make([]bounds, len(c.free))}
	if len(c.free) == 0 {
		return in
	}
	if len(s.typeArgs) == len(c.free) {
		for i, t := range s.typeArgs {
			in.bounds[i].exact = t
		}
		return in
	}
	if s.want != nil {
		in.relate(c.gives, b.boxed(s.want), above)
	}
	for i, arg := range s.args {
		switch t := c.parameter(i, c.earliest); {
		case arg.pending:
		case isFunction(arg.tree):
			in.relate(b.functionOf(t).result, b.boxed(arg.returns), below)
		default:
			in.relate(t, b.boxed(arg.typ), below)
		}
	}
	return in
}

// relate notes that a type is below, equal to or above a pattern.
func (in inference) relate(pattern, t *typ, r relation) {
	switch i := slices.Index(in.variables, pattern); {
	case pattern == nil || t == nullType:
	case i >= 0:
		in.bound(&in.bounds[i], t, r)
	case pattern.kind == arrayKind && t.is(arrayKind):
		in.relate(pattern.element, t.element, r)
	case pattern.element != nil:
		in.relate(pattern.element, nil, r)
	case len(pattern.args) == 0:
	case r == above:
		if t.is(classKind) {
			in.relateArguments(in.asSuper(pattern, t.class), t, r)
		}
	default:
		in.relateArguments(pattern, in.asSuper(t, pattern.class), r)
	}
}

// relateArguments is as relate, for two uses of one class.
func (in inference) relateArguments(pattern, t *typ, r relation) {
	if pattern == nil {
		return
	}
	for i, inner := range pattern.args {
		var arg *typ
		if t != nil && len(t.args) == len(pattern.args) {
			arg = t.args[i]
		}
		switch {
		case r == above && arg == nil || inner == anyType:
		case inner.isWildcard() && inner.kind == kindOf(arg) && r != below:
			in.relate(inner.element, arg.element, r*direction(inner)*below)
		case r == above && arg.isWildcard():
			if !inner.isWildcard() && arg != anyType {
				in.relate(inner, arg.element, -direction(arg))
			}
		case inner.is(extendsKind):
			in.relate(inner.element, in.upper(arg), below)
		case inner.is(superKind) && arg.is(superKind):
			in.relate(inner.element, arg.element, above)
		case inner.is(superKind) && !arg.isWildcard():
			in.relate(inner.element, arg, above)
		default:
			in.relate(inner, arg, equal)
		}
	}
}

func kindOf(t *typ) typeKind {
	if t == nil {
		return nullKind
	}
	return t.kind
}

// direction returns how the types that a wildcard allows stand to its bound.
func direction(wildcard *typ) relation {
	if wildcard.kind == superKind {
		return above
	}
	return below
}

func (in inference) bound(b *bounds, t *typ, r relation) {
	switch {
	case t == nil || t.is(primitiveKind):
		b.lost = b.lost || r != above
	case r == equal:
		if b.exact == nil {
			b.exact = t
		}
	case r == below && b.lower == nil:
		b.lower = in.upper(t)
	case r == below:
		b.lower = in.join(b.lower, in.upper(t))
		b.lost = b.lost || b.lower == nil
	case b.upper == nil || in.fits(t, b.upper, nil) == yes:
		b.upper = t
	}
}

// apply puts what was inferred in the place of the variables in a type.
func (in inference) apply(t *typ) *typ {
	if len(in.variables) == 0 {
		return t
	}
	return t.substitute(func(variable *typ) *typ {
		i := slices.Index(in.variables, variable)
		if i < 0 {
			return variable
		}
		switch b := in.bounds[i]; {
		case b.exact != nil:
			return in.within(b.exact, variable)
		case b.lost:
			return nil
		case b.lower != nil:
			return b.lower
		default:
			return in.within(b.upper, variable)
		}
	}, true)
}

// within returns a type if it says all that a variable's own bounds do, and else nil.
func (in inference) within(t, variable *typ) *typ {
	for _, bound := range variable.bounds {
		if in.fits(in.upper(t), bound.erasure(), nil) == no {
			return nil
		}
	}
	return t
}
