package compile

import (
	"cmp"
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A route is one way in which a call may reach its method: a class to name, and what to call it on.
type route struct {
	// class is empty if the receiver's type is not known.
	class string
	// receiver is nil where only a static method can be meant.
	receiver func() value
	special  bool
	// implicit says that source writes no receiver, so that a method which is not known may as well be static.
	implicit bool
}

// An overloads is the methods that a call's name may mean.
type overloads struct {
	name       string
	candidates []*candidate
	// open holds the routes that may lead to methods which are not known.
	open []*route
	// fallback holds the routes to take if no method that is known can be meant.
	fallback []*route
}

// gather adds the methods of a class to which the body has access. Through "super", that is as on its own class.
func (b *body) gather(o *overloads, site *typ, r *route) (found bool) {
	through := site.class
	if r.special {
		through = b.class
	}
	for _, m := range site.class.members(o.name) {
		if found = true; b.scope.mayUse(m.owner, m.flags, through) {
			o.candidates = append(o.candidates, b.newCandidate(m.method, site, r))
		}
	}
	if site.class.isOpen() {
		o.open = append(o.open, r)
	}
	return found
}

// onValue returns the methods that may be called on a value.
func (b *body) onValue(v value, name string, special bool) *overloads {
	v = b.fixed(v)
	receiver := func() value { return v }
	o := &overloads{name: name, fallback: []*route{{receiver: receiver}}}
	for _, site := range b.classesOf(v.typ) {
		r := &route{class: refClass(site), receiver: receiver, special: special}
		if special {
			r.class, o.fallback = site.class.name, []*route{r}
		}
		before := len(o.candidates)
		b.gather(o, site, r)
		// The parts of an intersection may inherit the same method.
		o.candidates = append(o.candidates[:before], slices.DeleteFunc(o.candidates[before:], func(c *candidate) bool {
			return slices.ContainsFunc(o.candidates[:before], func(earlier *candidate) bool { return earlier.method == c.method })
		})...)
	}
	return o
}

// onClass returns the methods that may be called after a class's name.
func (b *body) onClass(site *typ, name string) *overloads {
	r := &route{class: site.class.name}
	o := &overloads{name: name, fallback: []*route{r}}
	b.gather(o, site, r)
	o.candidates = slices.DeleteFunc(o.candidates, func(c *candidate) bool { return !c.isStatic() })
	if site.class.missing && (site.class.guessed || looksLikeConstant(site.class.simpleName())) {
		// What was taken for a class may be a field of one that is missing.
		o.open = append(o.open, &route{receiver: func() value { return b.unknown(nil) }})
	}
	return o
}

// inScope returns the methods that a simple name may mean: those of the innermost class that has any, or else those imported.
func (b *body) inScope(name string) *overloads {
	o := &overloads{name: name}
	for k := b.class; k != nil; k = k.outer {
		r := &route{class: k.name, receiver: func() value { return b.instanceOf(k) }, implicit: true}
		if k == b.class && b.isStatic() {
			r.receiver = nil
		}
		if o.fallback = append(o.fallback, r); b.gather(o, k.thisType(), r) {
			return o
		}
	}
	single, onDemand := b.scope.unit.staticImports(name)
	for _, k := range slices.Concat(single, onDemand) {
		imported := b.onClass(k.raw, name)
		b.scope.unit.report(k.raw, b.line)
		for _, c := range imported.candidates {
			// An import by name hides one on demand of a method with the same parameters.
			if !slices.ContainsFunc(o.candidates, func(earlier *candidate) bool {
				return earlier.method == c.method || earlier.descriptor == c.descriptor && !slices.Contains(single, k) &&
					slices.ContainsFunc(single, func(s *class) bool { return s.name == earlier.route.class })
			}) {
				o.candidates = append(o.candidates, c)
			}
		}
		if o.open = append(o.open, imported.open...); slices.Contains(single, k) {
			o.fallback = append(o.fallback, imported.fallback...)
		}
	}
	return o
}

func (b *body) call(tree *syntax.Call, want *typ) value {
	if tree.Name == "this" || tree.Name == "super" {
		return b.callConstructor(tree)
	}
	var o *overloads
	var extended *value
	if tree.X == nil {
		o = b.inScope(tree.Name)
	} else if x := b.receiver(tree.X); x.class != nil {
		o = b.onClass(x.class, tree.Name)
	} else {
		v := b.fixed(b.load(x.place))
		if v.typ.is(arrayKind) && tree.Name == "clone" && len(tree.Args) == 0 {
			return b.step(code.Derive, v.typ, v)
		}
		o, extended = b.onValue(v, tree.Name, isSuper(tree.X)), &v
	}
	site := &callSite{overloads: o, args: argumentsOf(tree.Args), want: want}
	for _, written := range tree.TypeArgs {
		site.typeArgs = append(site.typeArgs, b.mentioned(written))
	}
	b.resolve(site)
	result := b.invoke(site)
	if extended != nil {
		return b.callExtensions(*extended, site, result)
	}
	return result
}

func isSuper(tree syntax.Node) bool {
	this, is := tree.(*syntax.This)
	return is && this.Super
}

// callOn makes a call with no arguments that source leaves to the compiler.
func (b *body) callOn(v value, name string) value {
	site := &callSite{overloads: b.onValue(v, name, false)}
	b.resolve(site)
	return b.invoke(site)
}

// A target is one step that a call needs.
type target struct {
	*route
	ref    code.Ref
	static bool
	hidden []*typ
}

func (t target) kind() code.Kind {
	switch {
	case t.static:
		return code.CallStatic
	case t.special:
		return code.CallSpecial
	}
	return code.CallVirtual
}

// targets returns the steps that between them cover all that a resolved call may mean.
func (s *callSite) targets() (all []target) {
	add := func(r *route, static bool, hidden []*typ) {
		t := target{r, code.Ref{Class: r.class, Name: s.name}, static, hidden}
		if c := s.chosen(); c != nil {
			t.ref.Descriptor = c.descriptor
		}
		if !slices.ContainsFunc(all, func(known target) bool {
			return known.ref == t.ref && known.static == static && len(known.hidden) == len(hidden)
		}) {
			all = append(all, t)
		}
	}
	for _, c := range s.candidates {
		add(c.route, c.isStatic() || c.route.receiver == nil, c.hidden)
	}
	unknown := s.open
	if len(all)+len(unknown) == 0 {
		unknown = s.fallback
	}
	for _, r := range unknown {
		if r.receiver != nil {
			add(r, false, nil)
		}
		if r.receiver == nil || r.implicit {
			add(r, true, nil)
		}
	}
	return all
}

// invoke adds the steps of a resolved call.
func (b *body) invoke(site *callSite) value {
	args := site.values()
	var results []value
	for _, t := range site.targets() {
		all := args
		if !t.static {
			all = append([]value{t.receiver()}, args...)
		}
		results = append(results, b.add(code.Op{Kind: t.kind(), Ref: t.ref}, nil, all...))
	}
	result := b.anyOf(b.resultOf(site), results)
	if len(site.candidates) == 0 {
		return result
	}
	// javac checks an erased result against the type that it is used as.
	declared := site.candidates[0].result
	narrowed := b.narrow(result, declared, cmp.Or(result.typ, b.upper(site.want)))
	narrowed.typ = result.typ
	return narrowed
}
