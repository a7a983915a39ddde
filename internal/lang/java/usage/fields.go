package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

// A field is a declaration with its class. It is zero if there is none.
type field struct {
	class *callgraph.Class
	*code.Field
}

func (c *Checker) fieldOf(ref code.Ref) field {
	if class, f := c.program.Field(ref); f != nil && ref.Class != "" {
		return field{class, f}
	}
	return field{}
}

// An accessPath is a chain of fields, from the first that is read.
type accessPath [maxFields]field

func (p accessPath) isEmpty() bool { return p[0].Field == nil }

// isFrozen reports whether what a path leads to is settled once its object is made.
func (c *Checker) isFrozen(p accessPath) bool {
	for _, f := range p {
		if f.Field == nil || !f.Flags.Has(code.Final) {
			return false
		} else if c.isImmutable(f.Descriptor) {
			return true
		}
	}
	return false
}

// within makes a lead's part that of a field of its value.
func (l lead) within(f field) lead {
	if l.fields[maxFields-1].Field != nil {
		l.key, l.grade = "", possible // more than was wanted now counts
	}
	copy(l.fields[1:], l.fields[:])
	l.fields[0] = f
	return l
}

// past is the reverse of within. It reports whether the field bears on the lead.
func (l lead) past(ref code.Ref) (_ lead, bears bool) {
	if l.fields.isEmpty() {
		l.key = ""
		return l, l.goal != exactly
	}
	bears = l.fields[0].Name == ref.Name
	copy(l.fields[:], l.fields[1:])
	l.fields[maxFields-1] = field{}
	return l, bears
}

// visitField follows a field of the project's data through the object that it is read from, and any other through all its stores.
func (t *trace) visitField(l *lead) {
	op := l.op()
	f := t.fieldOf(op.Ref)
	if f.Field == nil || op.Kind == code.GetField && !f.class.Own && l.Definition.IsOwn() {
		t.doubt("the field %s at %s is not known", op.Ref.Name, l.place())
		t.follow(new(l.to(l.at).whole()), op.Args, likely)
		return
	}
	d := t.program.Definitions(f.class)[0]
	switch {
	case f.Constant != "" && f.Flags.Has(code.Final):
		t.constants = append(t.constants, literalOf(f.Field))
	case d.IsJDK() && op.Ref.Name == "in" && l.Definition.IsOwn() && t.shape != service:
		t.attacked(l)
	case d.IsJDK() && (op.Ref.Name == "in" || op.Kind == code.GetField):
		t.doubt("the field %s at %s is not known", op.Ref.Name, l.place())
	case d.IsJDK():
	case t.isSetting(f.Annotations) || t.isSetting(d.Annotations):
		t.fromOperator(l)
		t.followStores(l, f, likely)
	case op.Kind == code.GetStatic || d.Flags.Has(code.Enum) || f.Flags.Has(code.Synthetic) || t.isComponent(f.class):
		t.followShared(l, f, false, likely)
	case !f.class.Own || len(op.Args) == 0:
		t.followShared(l, f, true, possible)
	default:
		if l.goal == exactly && !f.Flags.Has(code.Final) {
			t.doubt("the field %s.%s may be left unset", f.class.Name, f.Name)
		}
		t.add(l.to(op.Args[0]).within(f))
	}
}

// isComponent reports whether a container makes and wires a class's instances, and binds no request to them.
func (c *Checker) isComponent(class *callgraph.Class) bool {
	return slices.ContainsFunc(c.program.Definitions(class), func(d *callgraph.Definition) bool {
		return slices.ContainsFunc(c.program.Annotations(d.Annotations), c.conventions.Components.Has)
	})
}

// followAnyInstance follows a field of a method's receiver, where any instance may be that.
func (t *trace) followAnyInstance(l *lead) {
	f := l.fields[0]
	rest, _ := l.to(l.at).past(code.Ref{Name: f.Name})
	if t.entries[l.Method] != nil || !t.mayBeBound(l.Class) {
		t.followShared(&rest, f, false, likely)
	} else {
		t.followShared(&rest, f, true, possible)
	}
}

// followShared follows a field whatever its object. With exposed set, code that was not read may write it.
func (t *trace) followShared(l *lead, f field, exposed bool, g grade) {
	switch isFinal := f.Flags.Has(code.Final); {
	case t.shape == library && f.class.Own && f.Flags.Has(code.Public|code.Protected) && (!isFinal || !t.isImmutable(f.Descriptor) && l.goal != exactly):
		t.doubt("the library's users may change the field %s.%s", f.class.Name, f.Name)
	case t.isActedOn(f.Annotations), exposed && (!isFinal || f.class.Own && !t.isImmutable(f.Descriptor) && l.goal != exactly):
		t.doubt("a framework may fill the field %s.%s", f.class.Name, f.Name)
	case l.goal == exactly && !isFinal:
		t.doubt("the field %s.%s may be left unset", f.class.Name, f.Name)
	}
	t.followStores(l, f, g)
}

func (t *trace) followStores(l *lead, f field, g grade) {
	t.eachAccess(f, func(access value) {
		if op := access.op(); (op.Kind == code.SetField || op.Kind == code.SetStatic) && len(op.Args) > 0 {
			t.add(l.via(access).to(op.Args[len(op.Args)-1]).atBest(g))
		}
	})
	t.followReaders(l, f, changed, g)
}

// followReaders follows a field's value forwards, from each place that reads it.
func (t *trace) followReaders(l *lead, f field, r role, g grade) {
	if t.isImmutable(f.Descriptor) {
		return
	}
	t.eachAccess(f, func(access value) {
		if kind := access.op().Kind; kind == code.GetField || kind == code.GetStatic {
			t.add(l.in(access).as(r).atBest(g))
		}
	})
}

// eachAccess visits the steps of running code that may read or write a field.
func (t *trace) eachAccess(f field, visit func(value)) {
	if _, known := t.accesses[f]; !known {
		uses := slices.Clone(t.program.Untyped[f.Name])
		for _, sub := range t.program.Subtypes(f.class) {
			uses = append(uses, sub.Users...)
		}
		t.accesses[f] = slices.DeleteFunc(uses, func(use callgraph.Use) bool { return !use.Op.Kind.IsAccess() || use.Op.Ref.Name != f.Name })
	}
	for _, use := range t.accesses[f] {
		if b := t.read(use.In); b != nil {
			for _, at := range b.find(use.Op) {
				visit(value{body: b, at: at})
			}
		}
	}
}

// visitInstance follows what a new object holds beside what it is given: what the methods do that a library may call on it.
func (t *trace) visitInstance(l *lead, name string) {
	class := t.program.Class(name)
	if !class.Own {
		if !t.isTrusted(code.Ref{Class: name, Name: code.Constructor}) {
			t.doubt("what the %s at %s holds is not known", name, l.place())
		}
		return
	}
	if t.isException(descriptorOf(name)) && !t.isFrozen(l.fields) {
		t.doubt("what catches the %s at %s may change it", name, l.place())
	}
	supers := t.program.Supertypes(class)
	isWhole := !slices.Contains(supers, l.fields[0].class)
	for _, super := range supers {
		for _, d := range t.program.Definitions(super) {
			for i := 0; d.IsOwn() && i < len(d.Methods); i++ {
				t.followCallback(l, d.Methods[i], isWhole)
			}
			if d.IsOwn() && d.Inexact && !t.isFrozen(l.fields) {
				t.followInnerClasses(l, super)
			}
			// These are read whatever the object, which hides their stores from a walk that starts at it.
			for i := 0; d.IsOwn() && isWhole && t.isComponent(super) && i < len(d.Fields); i++ {
				t.followShared(l, field{super, &d.Fields[i]}, false, possible)
			}
		}
	}
}

// followInnerClasses follows what the classes within a class do to their outer instance, which source leaves unknown.
func (t *trace) followInnerClasses(l *lead, outer *callgraph.Class) {
	all := t.program.OwnClasses
	first, _ := slices.BinarySearchFunc(all, outer.Name+"$", func(class *callgraph.Class, name string) int { return strings.Compare(class.Name, name) })
	for i := first; i < len(all) && strings.HasPrefix(all[i].Name, outer.Name+"$"); i++ {
		for _, m := range t.program.Definitions(all[i])[0].Methods {
			b := t.read(m)
			for at := 0; b != nil && at < len(b.ops); at++ {
				if b.ops[at].Kind == code.Unknown && slices.ContainsFunc(b.takers[at], func(taker int32) bool {
					return b.ops[taker].Ref.Class != "" && t.areRelated(t.program.Class(b.ops[taker].Ref.Class), outer)
				}) {
					t.add(l.in(value{body: b, at: int32(at)}).as(changed).atBest(likely))
				}
			}
		}
	}
}

// followCallback follows what a method does to a lead's new object if a library may call it, and with gives set, what it returns.
func (t *trace) followCallback(l *lead, m *callgraph.Method, gives bool) {
	overrides := slices.ContainsFunc(t.overridden(m), func(other *callgraph.Method) bool { return !other.Class.Own })
	if !m.Runs() || !overrides && !m.IsAccessor() {
		return
	}
	b := t.read(m)
	if b == nil {
		return
	}
	if overrides && !t.isFrozen(l.fields) {
		for _, at := range b.parameter(-1) {
			t.add(l.in(value{body: b, at: at}).as(changed).atBest(possible))
		}
	}
	if gives && overrides && m.Name == "read" {
		t.followReturns(new(l.to(l.at).decoded()), b, nil, possible) // a stream gives its bytes as numbers
	} else if gives && !t.onlyReadsItself(b) {
		t.followReturns(l, b, nil, possible)
	}
}

// onlyReadsItself reports whether a method's result is made of its object's fields, its arguments and constants.
func (t *trace) onlyReadsItself(b *body) bool {
	return !slices.ContainsFunc(b.ops, func(op code.Op) bool {
		switch {
		case op.Kind == code.GetField:
			return op.Ref.Class != b.Class.Name || strings.Contains(op.Ref.Name, "$")
		case op.Kind.IsCall():
			isGetter := op.Ref.Class == b.Class.Name && strings.HasPrefix(op.Ref.Name, "get") && len(op.Args) == 1
			return !isGetter && !strings.HasPrefix(op.Ref.Class, "java.lang.String") && op.Ref.Class != "java.lang.runtime.ObjectMethods"
		}
		return op.Kind == code.GetStatic || op.Kind.IsLambda()
	})
}
