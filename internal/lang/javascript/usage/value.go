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

// A link is what a node has.
type link struct {
	// origin is nil if any caller may have given it.
	origin *origin
	// exported is set while no call lies between it and its import or the global object.
	exported bool
	// entry holds the steps of the path after the package's name, in a node of an import.
	entry []string
	// step leads to it from parent. A node of a parameter has neither, unless parent is the function that calls back.
	parent *value
	step   string
	// base is the nearest node that a call or a caller gives. All that lies below it shares its nodes by name.
	base     *value
	children map[string]*value
	below    map[string]*value
	order    []*value
	// call returns it, and results are what its own calls return.
	call    *call
	results []*value
	calls   []*call
	stores  []store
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

// A loss is a place where a value goes out of sight, by a path that may be known to lead to it.
type loss struct {
	by *accessPath
	at site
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

// maxExportDepth is the number of steps into a package's exports that are told apart.
const maxExportDepth = 4

// globalObjects are the names that the global object has for itself.
var globalObjects = words("window self global globalThis")

// member returns the node of a node's property.
func (u *unit) member(of *value, name string, at site) *value {
	switch {
	case name == "default" && of.exported, of == u.global && globalObjects[name]:
		return of
	case name == "prototype":
		return u.instance(of)
	case of.children[name] != nil:
		return of.children[name]
	}
	base := of.base
	if base == nil && (!of.exported || len(of.spelling()) > maxExportDepth) {
		base = of
	}
	var child *value
	if base != nil {
		child = base.below[name]
	}
	if child == nil {
		child = u.newValue(node, at)
		child.origin, child.exported, child.parent, child.step, child.base = of.origin, base == nil, of, name, base
		if u.named[name] = append(u.named[name], child); base != nil {
			base.below = put(base.below, name, child)
		}
	}
	of.children, of.order = put(of.children, name, child), append(of.order, child)
	return child
}

func put[K comparable, V any](table map[K]V, key K, v V) map[K]V {
	if table == nil {
		table = map[K]V{}
	}
	table[key] = v
	return table
}

// spelling returns the steps by which a node was first reached.
func (v *value) spelling() []string {
	switch {
	case v.parent == nil:
		return slices.Clone(v.entry)
	case v.step == "":
		return v.parent.spelling()
	}
	return append(v.parent.spelling(), v.step)
}

// derive returns a new node that comes from another, by a step that may be empty.
func (u *unit) derive(from *value, step string, at site) *value {
	v := u.newValue(node, at)
	v.origin, v.parent, v.step = from.origin, from, step
	return v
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

// maxLosses is the number of names under which a value is followed after it is lost sight of.
const maxLosses = 6

func (u *unit) lose(v *value, by *accessPath, at site) {
	if len(v.lost) >= maxLosses {
		by = nil
	}
	if v != u.unknown && !slices.ContainsFunc(v.lost, func(known loss) bool { return known.by == by }) {
		v.lost = append(v.lost, loss{by, at})
		u.escape(v)
	}
}

// escape takes it that outside code holds a value, and may call each function in it.
func (u *unit) escape(v *value) {
	if v.escaped || v.kind == node {
		return
	}
	v.escaped = true
	v.eachField(func(own Var) { u.Watch(own, u.escape) })
	u.Watch(u.parentsOf(v), u.escape)
	if v.kind == closure {
		u.give(v.function, nil)
		if u.Watch(v.function.result, u.escape); v.instance != nil {
			u.escape(v.instance)
		}
	}
}

// give puts nodes in a function's parameters, for an outside caller. from is the node that calls it back, or nil.
func (u *unit) give(f *function, from *value) {
	var key *origin
	if from != nil {
		key = from.origin
	}
	if f.given[key] {
		return
	}
	f.given = put(f.given, key, true)
	fresh := func(to Var) {
		v := u.newValue(node, f.start())
		v.origin, v.parent = key, from
		u.Add(to, v.id)
	}
	for _, param := range f.params {
		if from != nil || !u.isDeclared(param) {
			fresh(param)
		}
	}
	if f.rest != nil {
		fresh(u.field(f.rest, anyName))
	}
	u.pending = append(u.pending, func() {
		isMethod := slices.ContainsFunc(u.valuesOf(f.this), func(v *value) bool { return v.class != nil })
		if !isMethod && (from != nil || u.Len(f.this) < 2) {
			fresh(f.this)
		}
	})
}

func (f *function) instance() *value { return f.value.instance }

// isDeclared reports whether a variable has a declared type that is known.
func (u *unit) isDeclared(v Var) bool {
	return slices.ContainsFunc(u.sources[v], func(s source) bool {
		return s.op != nil && s.op.Kind == summary.Declare && u.Len(s.at.module().variable(s.op.X)) > 0
	})
}

// giveUncalled takes each function of the project's that nothing is seen to call for one that anything may.
func (u *unit) giveUncalled() {
	for _, m := range u.order {
		for _, f := range m.functions[1:] {
			if f != nil && u.pkg.IsProject() && len(f.callers)+len(f.given) == 0 {
				u.give(f, nil)
			}
		}
	}
}
