package compile

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

type field struct {
	owner            *class
	name, descriptor string
	flags            code.Flags
	typ              *typ
	// initializer may give it a constant. It is nil once that has been tried.
	initializer syntax.Node
	constant    any
}

type method struct {
	owner            *class
	name, descriptor string
	flags            code.Flags
	variables        []*typ
	// parameters are those that source writes. A constructor may have hidden ones before them:
	// an outer instance, or the name and ordinal of an enum's constant.
	parameters, hidden []*typ
	result             *typ
	// doubtful marks one of the two readings of a constructor whose class may or may not be an inner one.
	doubtful bool
	// scope is that of its declaration, with its type variables.
	scope *scope
	// delegate is what a method of Lombok's @Delegate passes its arguments on to.
	delegate syntax.Node
}

func (m *method) isStatic() bool { return m.flags.Has(code.Static) }

// parameterList returns its descriptor without the result.
func (m *method) parameterList() string { return m.descriptor[:strings.IndexByte(m.descriptor, ')')+1] }

// A member is a method that a class declares or inherits, with those that it overrides there.
type member struct {
	*method
	overrides []*method
	// mayOverride holds those for which that depends on a type argument that is not known.
	mayOverride []*method
}

// ownField returns the field that a class itself declares, or nil.
func (k *class) ownField(name string) *field {
	k.declareMembers()
	if k.binary == nil || k.fields[name] != nil {
		return k.fields[name]
	}
	for i := range k.binary.Fields {
		if f := &k.binary.Fields[i]; f.Name == name && !f.Flags.Has(code.Synthetic) {
			k.fields[name] = k.readField(f)
		}
	}
	return k.fields[name]
}

// ownMethods returns the methods of a name that a class itself declares.
func (k *class) ownMethods(name string) []*method {
	k.declareMembers()
	methods, read := k.methods[name]
	if k.binary == nil || read {
		return methods
	}
	for i := range k.binary.Methods {
		if m := &k.binary.Methods[i]; m.Name == name && !m.Flags.Has(code.Synthetic) {
			methods = append(methods, k.readMethod(m))
		}
	}
	if name == code.Constructor {
		methods = k.withOuterInstance(methods)
	}
	k.methods[name] = methods
	return methods
}

// ownMethodNames returns the names of the methods that a class declares with any of some flags, in order.
func (k *class) ownMethodNames(flags code.Flags) (names []string) {
	k.declareMembers()
	if k.binary != nil {
		for i := range k.binary.Methods {
			if m := &k.binary.Methods[i]; m.Flags.Has(flags) {
				names = append(names, m.Name)
			}
		}
	} else {
		for name, methods := range k.methods {
			if slices.ContainsFunc(methods, func(m *method) bool { return m.flags.Has(flags) }) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// methodNames is as ownMethodNames, over the class and its supertypes, and without constructors.
func (k *class) methodNames(flags code.Flags) (names []string) {
	for _, above := range k.ancestors() {
		names = append(names, above.ownMethodNames(flags)...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == code.Constructor })
}

// withOuterInstance hides the first parameter of an inner class's constructors. A class file's flags do
// not say whether it is one, so where its fields do not either, each constructor is read both ways.
func (k *class) withOuterInstance(constructors []*method) []*method {
	outer := k.name[:max(strings.LastIndexByte(k.name, '$'), 0)]
	if k.flags.Has(code.Static) || slices.ContainsFunc(constructors, func(m *method) bool {
		return len(m.parameters) == 0 || m.parameters[0].className() != outer || outer == ""
	}) {
		return constructors
	}
	sure := slices.ContainsFunc(k.binary.Fields, func(f code.Field) bool { return strings.HasPrefix(f.Name, "this$") })
	var all []*method
	for _, m := range constructors {
		m.doubtful = !sure
		inner := *m
		inner.hidden, inner.parameters = m.parameters[:1], m.parameters[1:]
		if all = append(all, &inner); !sure {
			all = append(all, m)
		}
	}
	return all
}

// inherits reports whether a member of a class, or of a supertype, is one of the class.
func (k *class) inherits(owner *class, flags code.Flags) bool {
	return owner.name == k.name || flags.Has(code.Public|code.Protected) || !flags.Has(code.Private) && owner.pkg() == k.pkg()
}

// inherited returns the field or the member type that a class declares or inherits, or nil. One that it does not
// inherit still hides those above. The class's own are tried first, so they can be named while its parents are being resolved.
func inherited[T any](k *class, own func(*class) (*T, code.Flags)) *T {
	seen := make([]*class, 0, 16)
	for todo := append(make([]*class, 0, 16), k); len(todo) > 0; {
		above := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; slices.Contains(seen, above) {
			continue
		}
		seen = append(seen, above)
		if member, flags := own(above); member == nil {
			above.link()
			for _, parent := range slices.Backward(above.parents) {
				todo = append(todo, parent)
			}
		} else if k.inherits(above, flags) {
			return member
		}
	}
	return nil
}

// field returns the field that a class declares or inherits, or nil. One that depends on which of
// several declarations of a class is meant has no type and no constant.
func (k *class) field(name string) *field {
	ambiguous := false
	return inherited(k, func(above *class) (*field, code.Flags) {
		ambiguous = ambiguous || above.isAmbiguous()
		switch f := above.ownField(name); {
		case f == nil:
			return nil, 0
		case ambiguous:
			return &field{owner: above, name: name, flags: f.flags}, f.flags
		default:
			return f, f.flags
		}
	})
}

// members returns the methods of a name that a class declares or inherits.
func (k *class) members(name string) []*member {
	members, known := k.inherited[name]
	if known {
		return members
	}
	for _, above := range k.ancestors() {
		for _, m := range above.ownMethods(name) {
			if k.inherits(above, m.flags) && (above.name == k.name || !m.isStatic() || !above.isInterface()) {
				members = k.addMember(members, m)
			}
		}
	}
	if k.inherited == nil {
		k.inherited = map[string][]*member{}
	}
	k.inherited[name] = members
	return members
}

func (k *class) addMember(members []*member, m *method) []*member {
	for _, known := range members {
		switch k.sameParameters(known.method, m) {
		case maybe:
			known.mayOverride = append(known.mayOverride, m)
		case yes:
			if k.isMoreSpecific(m, known.method) {
				known.method, m = m, known.method
			}
			known.overrides = append(known.overrides, m)
			return members
		}
	}
	return append(members, &member{method: m})
}

// isMoreSpecific reports whether a class has one method in place of another with the same parameters.
func (k *class) isMoreSpecific(m, other *method) bool {
	switch {
	case other.owner.derives(m.owner):
		return false
	case other.owner.name == code.Object:
		return !other.flags.Has(code.Public)
	case m.owner.derives(other.owner):
		return true
	case !other.flags.Has(code.Abstract):
		return false
	}
	result, otherResult := k.erasureIn(m, m.result), k.erasureIn(other, other.result)
	return k.fits(result, otherResult, nil) == yes && k.fits(otherResult, result, nil) == no
}

// sameParameters says whether methods of two classes have the same parameters, as members of this one.
func (k *class) sameParameters(a, b *method) answer {
	if a.owner.name == b.owner.name || len(a.parameters) != len(b.parameters) {
		return no
	}
	if a.parameterList() == b.parameterList() {
		return yes
	}
	all := yes
	for i := range a.parameters {
		all = min(all, sameErasure(k.erasureIn(a, a.parameters[i]), k.erasureIn(b, b.parameters[i])))
	}
	return all
}

// erasureIn returns the erasure of a type in a method's declaration, as that is a member of the class.
func (k *class) erasureIn(m *method, t *typ) *typ {
	switch {
	case t == nil || t.kind != variableKind && t.kind != arrayKind:
		return t.erasure()
	case t.kind == arrayKind:
		return arrayOf(k.erasureIn(m, t.element))
	case slices.Contains(m.variables, t):
		return k.erasureIn(m, t.bounds[0])
	}
	return k.upper(k.seenFrom(k.asSuper(k.thisType(), m.owner), t, nil)).erasure()
}

// abstractMethod returns the one method that a functional interface leaves to be given, or nil.
func (k *class) abstractMethod() *method {
	if k.function != nil {
		return *k.function
	}
	k.function = new(*method)
	if !k.isInterface() || k.isOpen() {
		return nil
	}
	var found []*method
	for _, name := range k.methodNames(code.Abstract) {
		for _, m := range k.members(name) {
			if m.flags.Has(code.Abstract) && !slices.ContainsFunc(k.object.class.ownMethods(name), func(own *method) bool {
				return own.descriptor == m.descriptor && own.flags.Has(code.Public)
			}) {
				found = append(found, m.method)
			}
		}
	}
	if len(found) == 1 {
		*k.function = found[0]
	}
	return *k.function
}

// mayUse reports whether code in a scope has access to a member of some class, on a receiver of another.
func (s *scope) mayUse(owner *class, flags code.Flags, receiver *class) bool {
	switch {
	case flags.Has(code.Public):
		return true
	case flags.Has(code.Private):
		return s.class != nil && owner.outermost() == s.class.outermost()
	case owner.pkg() == s.unit.tree.Package:
		return true
	}
	for k := s.class; k != nil && flags.Has(code.Protected); k = k.enclosing() {
		if k.isOpen() || k.derives(owner) && (flags.Has(code.Static) || receiver.derives(k)) {
			return true
		}
	}
	return false
}

// staticField returns the static field of a class to which code in a scope has access, or nil.
func (s *scope) staticField(k *class, name string) *field {
	if f := k.field(name); f != nil && f.flags.Has(code.Static) && s.mayUse(f.owner, f.flags, k) {
		return f
	}
	return nil
}

func (k *class) outermost() *class {
	for k.enclosing() != nil {
		k = k.outer
	}
	return k
}
