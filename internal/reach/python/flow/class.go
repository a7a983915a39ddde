package flow

import (
	"slices"
	"strings"

	"salve/internal/reach/graph"
	"salve/internal/reach/python/summary"
)

// A class is a class statement that has run. All its instances are one value.
type class struct {
	def             *summary.Class
	frame           *frame
	made            site
	node            graph.Node
	value, instance *value

	// baseCells and metaCell hold the arguments of the class statement.
	baseCells []*cell
	metaCell  *cell
	// Until it is finished, nothing below is known, and work on it waits.
	finished bool
	waiting  []func()

	// lineage is its method resolution order, without the external classes.
	lineage    []*class
	subclasses []*class
	// externalBases are the paths of its ancestors in the standard library.
	externalBases []string
	metaclasses   []*value
	// nativeBases are its ancestors in compiled modules.
	nativeBases []*value
	members     map[string]*member
	attributes  map[string]*attribute
	// names lists every attribute that it is known to have.
	names []string
	// addedMembers and addedFields are those that code outside the class assigns.
	addedMembers, addedFields []string
	// exposures has a joint for each pattern that its attributes are looked up by.
	exposures map[string]graph.Node

	// ambiguous: a base is one of several classes, so no member hides another.
	ambiguous bool
	// foreign: code that was not read, such as a base class, may use any member.
	foreign bool
	// unplaced: a base is not known, and may be any class that has escaped.
	unplaced bool
	// managed: a metaclass sees the class, and may keep, change or call it.
	managed bool
	// generated: a library writes its __init__ and sets its fields.
	generated bool

	instantiated, escaped, classEscaped, handedOver, dataExposed, dirty, assignedAny bool
	// calls are the calls of the class, and hidden the places where it escapes.
	calls  []caller
	hidden []site
	// discoverable is where __subclasses__ is called on it or an ancestor.
	discoverable *site
}

// A member is a name in a class's own namespace.
type member struct {
	cell *cell
	// always is set if it hides the members of base classes; def if it is a method.
	always, def bool
	// plain is set if it is a function or data, and so no kind of property.
	plain bool
}

func (s *Solver) makeClass(f *frame, in *summary.Instr) {
	c := &class{def: &f.module.code.Classes[in.B], frame: f, made: f.at(in), members: map[string]*member{}, attributes: map[string]*attribute{}}
	c.node = s.newNode(node{class: c, module: f.module})
	c.value, c.instance = &value{kind: classValue, class: c}, &value{kind: instanceValue, class: c}
	for _, b := range c.def.Members {
		c.members[b.Name] = &member{cell: s.reg(f, b.Reg), always: b.Always, def: b.Def, plain: b.Plain}
	}
	for _, arg := range in.Args {
		switch given := s.reg(f, arg.Reg); {
		case arg.Kind == summary.Plain:
			c.baseCells = append(c.baseCells, given)
		case arg.Name == "metaclass":
			c.metaCell = given
		case arg.Kind == summary.Named:
			s.escapeAll(given, c.made)
		default:
			c.baseCells = append(c.baseCells, s.unknownCell)
		}
	}
	if old := c.members["__metaclass__"]; old != nil {
		c.metaCell = old.cell
	}
	f.module.classes = append(f.module.classes, c)
	s.unfinished = append(s.unfinished, c)
	s.add(s.reg(f, in.Dst), c.value)
}

func (s *Solver) whenFinished(c *class, work func()) {
	if c.finished {
		work()
	} else {
		c.waiting = append(c.waiting, work)
	}
}

// finishClasses finishes the classes whose bases are known. If there are none,
// it finishes one with what is known, since it may be what the others wait for.
func (s *Solver) finishClasses() {
	all := s.unfinished
	s.unfinished = nil
	var left []*class
	for _, c := range all {
		if slices.ContainsFunc(c.baseCells, func(base *cell) bool { return !isSettled(base) }) {
			left = append(left, c)
		} else {
			s.finish(c)
		}
	}
	if len(left) == len(all) {
		stuck := max(slices.IndexFunc(left, func(c *class) bool {
			return slices.ContainsFunc(c.baseCells, func(base *cell) bool { return len(base.values) == 0 })
		}), 0)
		s.finish(left[stuck])
		left = slices.Delete(left, stuck, stuck+1)
	}
	s.unfinished = append(left, s.unfinished...)
}

func isSettled(base *cell) bool {
	return len(base.values) > 0 && !slices.ContainsFunc(base.values, func(v *value) bool { return v.kind == classValue && !v.class.finished })
}

func (s *Solver) finish(c *class) {
	var bases []*class
	var unplaced []*value
	for _, cell := range c.baseCells {
		before := len(bases)
		for _, v := range cell.values {
			switch {
			case v.class == c:
				// class A(A): the name's earlier value is the base.
			case v.kind == classValue && v.class.finished:
				bases = append(bases, v.class)
			case v.kind == externalValue:
				c.addExternalBase(v.path)
			case v.kind == nativeValue:
				c.nativeBases, c.foreign = append(c.nativeBases, v), true
			default:
				unplaced = append(unplaced, v)
			}
		}
		c.ambiguous = c.ambiguous || len(bases) > before && len(cell.values) > 1
		if len(cell.values) == 0 {
			unplaced = append(unplaced, s.unknown)
		}
	}
	c.inherit(bases)
	c.finished = true

	for _, cell := range c.baseCells {
		known := slices.Clone(cell.values)
		s.watch(cell, func(v *value) {
			if v.class != c && !slices.Contains(known, v) {
				s.misplace(c, v)
			}
		})
	}
	for _, v := range unplaced {
		s.misplace(c, v)
	}
	s.created(c, bases)
	for _, work := range c.waiting {
		work()
	}
	c.waiting = nil
}

func (c *class) addExternalBase(path string) {
	c.externalBases = append(c.externalBases, path)
	c.foreign = c.foreign || !isPassiveBase(path)
	c.managed = c.managed || strings.HasPrefix(path, "enum.")
}

func (c *class) inherit(bases []*class) {
	c.lineage = linearize(c, bases)
	for _, base := range bases {
		base.subclasses = append(base.subclasses, c)
		c.externalBases = append(c.externalBases, base.externalBases...)
		c.nativeBases = append(c.nativeBases, base.nativeBases...)
		c.ambiguous, c.foreign = c.ambiguous || base.ambiguous, c.foreign || base.foreign
		c.managed, c.generated = c.managed || base.managed, c.generated || base.generated
	}
	slices.Sort(c.externalBases)
	c.externalBases = slices.Compact(c.externalBases)
}

// linearize is Python's C3 order. Bases that have none are taken as they come.
func linearize(c *class, bases []*class) []*class {
	lists := make([][]*class, 0, len(bases)+1)
	for _, base := range bases {
		lists = append(lists, base.lineage)
	}
	lists = append(lists, bases)
	order := []*class{c}
	for {
		if lists = slices.DeleteFunc(lists, func(list []*class) bool { return len(list) == 0 }); len(lists) == 0 {
			return order
		}
		free := slices.IndexFunc(lists, func(candidate []*class) bool {
			return !slices.ContainsFunc(lists, func(list []*class) bool { return slices.Contains(list[1:], candidate[0]) })
		})
		next := lists[max(free, 0)][0]
		c.ambiguous = c.ambiguous || free < 0
		if !slices.Contains(order, next) {
			order = append(order, next)
		}
		for i, list := range lists {
			if list[0] == next {
				lists[i] = list[1:]
			}
		}
	}
}

// classHooks are the methods that Python calls on a class, not on its instances.
var classHooks = []string{"__init_subclass__", "__subclasshook__", "__class_getitem__"}

// created does what Python does once a class exists: it tells the metaclass and
// the base classes.
func (s *Solver) created(c *class, bases []*class) {
	at := c.made.as(byFramework)
	if c.managed {
		s.manage(c)
	}
	if c.metaCell != nil {
		s.watch(c.metaCell, func(v *value) {
			if v.kind != externalValue || v.path != "abc.ABCMeta" && v.path != "builtins.type" {
				c.eachDescendant(func(d *class) { s.applyMetaclass(d, v) })
			}
		})
	}
	for _, base := range bases {
		for _, meta := range base.metaclasses {
			s.applyMetaclass(c, meta)
		}
		if base.unplaced {
			s.misplace(c, s.unknown)
		}
		if base.discoverable != nil {
			s.discover(c, *base.discoverable)
		}
	}
	for _, ancestor := range c.lineage {
		for _, hook := range classHooks {
			if m := ancestor.members[hook]; m != nil && (ancestor != c || hook != "__init_subclass__") {
				s.watch(m.cell, func(v *value) {
					if v.frame != nil {
						s.add(s.self(v.frame), c.value)
						v = v.frame.form(boundValue)
					}
					s.escape(v, at)
				})
			}
		}
	}
	for _, b := range c.def.Members {
		if !b.Plain {
			s.watch(c.members[b.Name].cell, func(v *value) { s.announce(c, v) })
		}
	}
	if c.frame.module.owner.IsProject() {
		s.rootClass(c)
	}
}

// announce gives a class to a member that has __set_name__.
func (s *Solver) announce(c *class, member *value) {
	if member.kind == instanceValue {
		s.whenFinished(member.class, func() {
			if member.class.defines("__set_name__") {
				s.escape(c.value, c.made.as(byFramework))
			}
		})
	}
}

// callsElements reports whether a function calls what it takes out of a container.
func callsElements(f *summary.Func) bool {
	element := map[summary.Reg]bool{}
	for _, in := range f.Code {
		switch {
		case in.Op == summary.Item && in.B == summary.Nothing, in.Op == summary.Item && in.A >= summary.FirstParam && int(in.A-summary.FirstParam) < len(f.Params),
			in.Op == summary.Move && element[in.A]:
			element[in.Dst] = true
		case in.Op == summary.Call && element[in.A]:
			return true
		}
	}
	return false
}

// applyMetaclass runs every method of a metaclass on a class that it makes.
func (s *Solver) applyMetaclass(c *class, meta *value) {
	if slices.Contains(c.metaclasses, meta) {
		return
	}
	c.metaclasses = append(c.metaclasses, meta)
	s.manage(c)
	at := c.made.as(byFramework)
	if meta.kind != classValue {
		s.escape(meta, at)
		return
	}
	s.whenFinished(meta.class, func() {
		s.link(at, meta.class.node)
		for _, ancestor := range meta.class.lineage {
			for _, b := range ancestor.def.Members {
				s.watch(ancestor.members[b.Name].cell, func(v *value) {
					if v.frame != nil && (b.Name == "__new__" || b.Name == "__init__") {
						// It is given the namespace, and may pick methods out of that.
						if s.acquire(v.frame.module, looksUp, at); callsElements(v.frame.def) {
							s.exposeClass(c, anyName, at)
						}
					}
					if v.kind == functionValue && b.Name != "__new__" {
						s.add(s.self(v.frame), c.value)
						v = v.frame.form(boundValue)
					}
					s.escape(v, site{node: meta.class.node, how: byFramework})
				})
			}
		}
	})
}

// manage hands a class to a metaclass, with its annotations and all its members
// that are not plain methods.
func (s *Solver) manage(c *class) {
	if c.handedOver {
		return
	}
	c.managed, c.handedOver = true, true
	at := c.made.as(byFramework)
	s.escape(c.value, at)
	s.soil(c)
	s.useTypes(c.frame.module, c.def.Types, at)
	for _, b := range c.def.Members {
		s.watch(c.members[b.Name].cell, func(v *value) {
			// Methods and other modules' classes are reached by name, if at all.
			borrowed := v.kind == classValue && !strings.HasPrefix(v.class.def.Name, c.def.Name+".")
			if !borrowed && (v.frame == nil || !b.Def) {
				s.escape(v, at)
			}
		})
	}
}

// misplace handles a base that is not in the class's lineage: each side may use
// any member of the other, so both escape.
func (s *Solver) misplace(c *class, base *value) {
	at := c.made.as(byFramework)
	s.escape(base, at)
	s.useNative(base, at)
	c.eachDescendant(func(d *class) {
		if !d.unplaced {
			d.unplaced, d.foreign = true, true
			s.manage(d)
			s.expose(d, at)
		}
	})
}

// discover lets a class and its subclasses escape through __subclasses__.
func (s *Solver) discover(c *class, at site) {
	c.eachDescendant(func(d *class) {
		if d.discoverable == nil {
			d.discoverable = &at
			s.escape(d.value, at)
		}
	})
}

// eachDescendant visits c and every class that inherits from it, once each.
func (c *class) eachDescendant(visit func(*class)) {
	seen := map[*class]bool{c: true}
	for todo := []*class{c}; len(todo) > 0; todo = todo[1:] {
		visit(todo[0])
		for _, sub := range todo[0].subclasses {
			if !seen[sub] {
				seen[sub], todo = true, append(todo, sub)
			}
		}
	}
}

func (c *class) defines(name string) bool {
	return slices.ContainsFunc(c.lineage, func(ancestor *class) bool { return ancestor.members[name] != nil })
}

func (c *class) hasBase(path string) bool { return slices.Contains(c.externalBases, path) }

// attributeNames returns the members and the fields of the whole lineage.
func (c *class) attributeNames() []string {
	if c.names == nil {
		for _, ancestor := range c.lineage {
			for _, b := range ancestor.def.Members {
				c.names = append(c.names, b.Name)
			}
			c.names = append(c.names, ancestor.def.Fields...)
		}
		slices.Sort(c.names)
		c.names = slices.Compact(c.names)
	}
	return c.names
}

func (c *class) has(name string) bool {
	_, found := slices.BinarySearch(c.attributeNames(), name)
	return found
}

// instantiate records that a finished class has instances, on which Python calls
// special methods without naming them.
func (s *Solver) instantiate(c *class, at site) {
	s.link(at, c.node)
	if c.instantiated {
		return
	}
	c.instantiated = true
	made := site{node: c.node, how: specialMethod}
	for _, name := range c.attributeNames() {
		if isImplicit(name) && c.defines(name) {
			s.escapeAll(s.instanceAttribute(c, name), made)
		}
	}
	for _, base := range c.nativeBases {
		s.useNative(base, made)
	}
	if c.foreign {
		s.expose(c, made.as(byFramework))
	} else if slices.ContainsFunc(c.externalBases, func(path string) bool { return !isMarkerBase(path) }) {
		s.escape(c.instance, made)
	}
}

func isSpecial(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// isImplicit reports whether a special method can be called in ways that the
// analysis does not follow, even on an object that has not escaped.
func isImplicit(name string) bool {
	switch name {
	case "__init__", "__new__", "__call__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__init_subclass__",
		"__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__copy__", "__deepcopy__":
		return false
	}
	return isSpecial(name)
}
