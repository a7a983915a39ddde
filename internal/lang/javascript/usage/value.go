package usage

import (
	"slices"

	"salve/internal/lang/javascript/summary"
	"salve/internal/reach/pointsto"
)

type kind uint8

const (
	object  kind = iota // a literal, an instance, a prototype or a module's exports
	list                // an array, a map or a set
	closure             // a function or a class
	node                // whatever is at the end of an access path that starts outside the unit
)

// A value stands for all that one expression makes, or that one access path leads to.
type value struct {
	kind kind
	id   pointsto.Object
	unit *unit
	at   site
	// alone is a variable that holds only this.
	alone Var
	// holders are the values that have it as a part, and handed the calls of outside code that
	// are given it. lost says where it went out of sight. The first two are set by [unit.index].
	holders []holder
	handed  []handing
	lost    []loss

	// fields holds its properties, and under anyName those with computed names. names lists them.
	fields map[string]Var
	names  []string
	// literal is the variable of the literal that makes it, and own marks the properties which that spells.
	literal Var
	own     map[string]bool
	// parents holds what it inherits or copies properties from.
	parents Var
	// reads holds the result of each lookup.
	reads   map[string]Var
	onField []func(Var)
	escaped bool
	// shuffled is set for a list whose items may have moved, and typeTested for a node that typeof is applied to.
	shuffled, typeTested bool
	function             *function
	// instance is a constructor's, and class an instance's constructor.
	instance, class *value
	// injected is set for a class that only an injector makes, and filled for one whose fields outside code may set.
	injected, filled bool
	// subclasses and declared are a class's heirs, and the variables that are declared to hold one.
	subclasses []*value
	declared   []Var

	*link
}

type store struct {
	from Var
	at   site
	// own is set if a literal spells it.
	own bool
}

// A holder has a value as a property, as what it returns, or with no step, as a parent. It may be a module instead.
type holder struct {
	*value
	step     string
	exporter *module
}

type handing struct {
	*call
	index int
}

func (u *unit) newValue(kind kind, at site) *value {
	v := &value{kind: kind, id: pointsto.Object(len(u.values)), unit: u, at: at}
	if u.values = append(u.values, v); kind == node {
		v.link = &link{}
	}
	return v
}

// holder returns a variable that holds one value.
func (u *unit) holder(v *value) Var {
	if v.alone == nothing {
		v.alone = u.Constant(v.id)
		u.sources[v.alone] = []source{{value: v}}
	}
	return v.alone
}

// valuesOf returns what a variable holds now, the oldest first.
func (u *unit) valuesOf(of Var) (values []*value) {
	for id := range u.Objects(of) {
		values = append(values, u.values[id])
	}
	slices.Reverse(values)
	return values
}

func (u *unit) field(v *value, name string) Var {
	if own, known := v.fields[name]; known {
		return own
	}
	if v.fields == nil {
		v.fields = map[string]Var{}
	}
	own := u.NewVar()
	v.fields[name], v.names = own, append(v.names, name)
	if name == "prototype" && v.kind == closure {
		u.bear(own, u.newValue(object, v.at))
		u.instance(v)
		return own
	}
	for _, see := range v.onField {
		see(own)
	}
	return own
}

// eachField calls see with every property's variable, now and later. A function's prototype is none.
func (v *value) eachField(see func(Var)) {
	v.onField = append(v.onField, see)
	for _, name := range slices.Clone(v.names) {
		if name != "prototype" || v.kind != closure {
			see(v.fields[name])
		}
	}
}

func (u *unit) parentsOf(v *value) Var {
	if v.parents == nothing {
		v.parents = u.NewVar()
	}
	return v.parents
}

func (u *unit) load(from Var, op *summary.Op, dst Var, at site) {
	name := nameIn(op.Name)
	u.assign(dst, source{from: from, op: op, at: at})
	u.Watch(from, func(v *value) { u.Flow(u.lookUp(v, name, at), dst) })
}

// lookUp returns what a value's property may be.
func (u *unit) lookUp(v *value, name string, at site) Var {
	switch {
	case v.kind == node:
		return u.holder(u.member(v, name, at))
	case name == "prototype" && v.kind == closure:
		return u.field(v, name)
	case v.kind == list && name != anyName && (name == "" || name[0] > '9'):
		return v.fields[name]
	case v.kind == list:
		name = anyName
	}
	if read, known := v.reads[name]; known {
		return read
	}
	if v.reads == nil {
		v.reads = map[string]Var{}
	}
	read := u.NewVar()
	if v.reads[name] = read; name == anyName {
		v.eachField(func(own Var) { u.Flow(own, read) })
	} else {
		u.Flow(u.field(v, name), read)
		u.Flow(u.field(v, anyName), read)
	}
	u.Watch(u.parentsOf(v), func(parent *value) { u.Flow(u.lookUp(parent, name, at), read) })
	return read
}

func put[K comparable, V any](table map[K]V, key K, v V) map[K]V {
	if table == nil {
		table = map[K]V{}
	}
	table[key] = v
	return table
}

// instance returns the value that stands for all that "new" makes of a class.
func (u *unit) instance(class *value) *value {
	switch {
	case class.instance != nil:
	case class.kind == node:
		class.instance = u.derive(class, result, class.at)
		class.results = append(class.results, class.instance)
	default:
		made := u.newValue(object, class.at)
		class.instance, made.class = made, class
		u.bear(class.function.this, made)
		u.inherit(made, u.field(class, "prototype"), class.at)
		u.receive(made, made, map[*value]bool{})
		if class.escaped {
			u.escape(made)
		}
	}
	return class.instance
}

// receive makes a value the "this" of the methods that a holder has or inherits.
func (u *unit) receive(v, holder *value, seen map[*value]bool) {
	if seen[holder] || holder.kind == node {
		return
	}
	seen[holder] = true
	holder.eachField(func(own Var) {
		u.Watch(own, func(method *value) {
			if method.kind == closure && method.instance == nil && !u.Has(method.function.this, v.id) {
				u.bear(method.function.this, v)
			}
		})
	})
	u.Watch(u.parentsOf(holder), func(parent *value) { u.receive(v, parent, seen) })
}

// declare gives a variable the instances of its declared type.
func (u *unit) declare(v Var, class *value) {
	if class.kind != closure && class.kind != node || slices.Contains(class.declared, v) {
		return
	}
	class.declared = append(class.declared, v)
	u.Add(v, u.instance(class).id)
	for _, subclass := range class.subclasses {
		u.declare(v, subclass)
	}
}

func (u *unit) storeAll(targets Var, name string, from Var, at site) {
	own := slices.ContainsFunc(u.sources[targets], func(s source) bool { return s.value != nil && s.value.literal == targets })
	u.stores[name] = append(u.stores[name], store{from, at, own})
	isLost := false
	into := func(v *value) {
		if v.kind != node {
			u.store(v, name, from, v.literal == targets, at)
			return
		}
		child := u.member(v, name, at)
		if child.stores = append(child.stores, store{from: from, at: at}); !isLost {
			isLost = true
			u.Watch(from, func(stored *value) { u.lose(stored, u.analysis.push(name, nil), at) })
		}
	}
	u.Watch(targets, into)
	u.pending = append(u.pending, func() {
		if u.Len(targets) == 0 {
			into(u.unknown)
		}
	})
}

func (u *unit) store(v *value, name string, from Var, own bool, at site) {
	field := u.field(v, name)
	if own {
		v.own = put(v.own, name, true)
	}
	if u.Flow(from, field); from != nothing {
		u.assign(field, source{from: from, own: own})
	}
	if v.kind != list {
		u.Watch(from, func(method *value) {
			if method.kind == closure && method.instance == nil && !u.Has(method.function.this, v.id) {
				u.bear(method.function.this, v)
			}
		})
	}
}

func (u *unit) inherit(heir *value, parents Var, at site) {
	if heir.kind == node {
		child := u.member(heir, anyName, at)
		child.stores = append(child.stores, store{from: parents, at: at})
		u.Watch(parents, func(parent *value) { u.lose(parent, nil, at) })
		return
	}
	if u.copy(parents, u.parentsOf(heir)); heir.kind != closure {
		return
	}
	u.Watch(parents, func(base *value) {
		if base.kind == closure {
			base.subclasses = append(base.subclasses, heir)
			for _, v := range base.declared {
				u.declare(v, heir)
			}
		}
	})
}

func (f *function) instance() *value { return f.value.instance }
