package compile

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// An answer is ordered so that min is "and", and max is "or".
type answer uint8

const (
	no answer = iota
	maybe
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// maxCompared bounds the depth to which type arguments are compared. Inference can make types of any size.
const maxCompared = 6

// same reports whether two types are known to be the same.
func same(a, b *typ) bool { return sameWithin(a, b, maxCompared) }

func sameWithin(a, b *typ, depth int) bool {
	switch {
	case a == nil || b == nil || a.kind != b.kind:
		return false
	case a == b || depth == 0:
		return a == b
	case a.element != nil:
		return sameWithin(a.element, b.element, depth-1)
	}
	return a.kind == classKind && a.class.name == b.class.name &&
		slices.EqualFunc(a.args, b.args, func(a, b *typ) bool { return sameWithin(a, b, depth-1) })
}

// sameErasure compares erased types. The packages of missing classes may be guesses, so only their simple names count.
func sameErasure(a, b *typ) answer {
	switch {
	case a.is(primitiveKind) || b.is(primitiveKind):
		return answerOf(a == b)
	case a == nil || b == nil:
		return maybe
	case a.kind != b.kind:
		return no
	case a.kind == arrayKind:
		return sameErasure(a.element, b.element)
	}
	return answerOf(a.class.name == b.class.name || (a.class.guessed || b.class.guessed) && a.class.simpleName() == b.class.simpleName())
}

// widenings holds the primitive types that each converts to.
var widenings = map[*typ]string{byteType: "SIJFD", shortType: "IJFD", charType: "IJFD", intType: "JFD", longType: "FD", floatType: "D"}

// fits says whether one type is a subtype of another, in which the free variables are still to be inferred.
func (c *compiler) fits(t, target *typ, free []*typ) answer {
	switch {
	case t == nil || target == nil || t.isWildcard() || target.isWildcard():
		return maybe
	case t.kind == primitiveKind || target.kind == primitiveKind:
		return answerOf(t == target || t.kind == target.kind && strings.Contains(widenings[t], target.name))
	case t == target || t == nullType || target.className() == code.Object:
		return yes
	case slices.Contains(free, target):
		if len(target.bounds) == 1 && target.bounds[0].className() == code.Object {
			return yes
		}
		return min(maybe, c.fits(t, target.erasure(), nil))
	case target.kind == variableKind:
		return maybe
	case t.kind == variableKind:
		best := no
		for _, bound := range t.bounds {
			best = max(best, c.fits(bound, target, free))
		}
		return best
	case t.kind == arrayKind && target.kind == arrayKind:
		if t.element.is(primitiveKind) {
			return answerOf(t.element == target.element)
		}
		return c.fits(t.element, target.element, free)
	case t.kind == arrayKind:
		return answerOf(target.className() == "java.lang.Cloneable" || target.className() == "java.io.Serializable")
	case target.kind != classKind:
		return no
	case !t.class.derives(target.class):
		return min(maybe, answerOf(t.class.isOpen() || target.class.guessed))
	}
	return c.argumentsFit(t, target)
}

func (c *compiler) argumentsFit(t, target *typ) answer {
	for i, arg := range target.args {
		if arg == anyType {
			continue
		}
		if view := c.asSuper(t, target.class); view == nil || i >= len(view.args) || !same(view.args[i], arg) {
			return maybe
		}
	}
	return yes
}

// join returns the least upper bound of two types of reference, with the arguments on which they differ unknown.
func (c *compiler) join(a, b *typ) *typ {
	switch {
	case a == nullType:
		return b
	case b == nullType || same(a, b):
		return a
	case !a.is(classKind) || !b.is(classKind):
		return nil
	case a.class.name != b.class.name && (a.class.isOpen() || b.class.isOpen()):
		return nil
	}
	var nearest []*class
	for _, above := range a.class.ancestors() {
		if b.class.derives(above) && !slices.ContainsFunc(nearest, func(k *class) bool { return k.derives(above) }) {
			nearest = append(slices.DeleteFunc(nearest, above.derives), above)
		}
	}
	types := make([]*typ, len(nearest))
	for i, k := range nearest {
		left, right := c.asSuper(a, k), c.asSuper(b, k)
		if left == nil || right == nil {
			return nil
		}
		types[i] = &typ{class: k, args: make([]*typ, min(len(left.args), len(right.args)))}
		for j := range types[i].args {
			if same(left.args[j], right.args[j]) {
				types[i].args[j] = left.args[j]
				types[i].size += left.args[j].weight()
			}
		}
	}
	return intersection(types)
}

// either returns the type of an expression that has one of two types.
func (c *compiler) either(a, b *typ) *typ {
	switch {
	case a == b:
		return a
	case unboxed(a) == nil || unboxed(b) == nil || same(a, b):
		return c.join(c.boxed(a), c.boxed(b))
	case unboxed(a) == unboxed(b):
		return unboxed(a)
	}
	// Between the narrower types, the answer depends on the values of constants.
	if wide := promoted(a, b); wide != intType {
		return wide
	}
	return nil
}
