package flow

import (
	"slices"
	"strings"

	"salve/internal/reach/shortest"
)

// A group is one value that stands for many objects, such as all those that inherit a base
// class's methods. An attribute is read from its members once, and not once for each line
// that reads it. Without that, a framework's hierarchies cost their size times their code.
type group struct {
	value   value
	members Var
	// descriptors is made by [Solver.descriptorsIn].
	descriptors Var
	// loads and stores hold the work that has been done for the members, by attribute.
	loads, stores map[string]shared
	// operations holds that of operators, loops and subscripts, by their name.
	operations map[string]*operation
	// supers holds the members as super() sees them, by the class that it starts after.
	supers  map[*class]*group
	escapes site
}

// shared is a variable, and a junction that leads to whatever code fills or takes it.
type shared struct {
	Var
	site
}

// maxReceivers is the number of objects that a method's first parameter holds one by one.
const maxReceivers = 6

func (s *Solver) newGroup() *group {
	g := &group{members: s.Unbound(s.NewVar()), loads: map[string]shared{}, stores: map[string]shared{}}
	g.value = value{kind: groupValue, group: g}
	return g
}

// A receiverKind names the objects, or else the classes, that one class's methods are bound to.
type receiverKind struct {
	parent *frame
	class  string
	kind   valueKind
}

// receivers returns the group of a method's receivers of one kind, which its class's other methods share.
func (s *Solver) receivers(f *frame, kind valueKind) *group {
	key := receiverKind{f.parent, f.def.Name, kind}
	if f.takesSelf() {
		key.class = f.def.Name[:strings.LastIndexByte(f.def.Name, '.')]
	}
	if s.groups[key] == nil {
		s.groups[key] = s.newGroup()
	}
	return s.groups[key]
}

// addReceiver gives a method an object as its first argument.
func (s *Solver) addReceiver(f *frame, v *value) {
	self := s.self(f)
	if s.Len(self) < maxReceivers || v.kind != instanceValue && v.kind != classValue || s.Has(self, s.idOf(v)) {
		s.add(self, v)
		return
	}
	g := s.receivers(f, v.kind)
	s.add(g.members, v)
	s.add(self, &g.value)
}

// share returns the work for an attribute, which start begins if it is new, and links a place to it.
func (s *Solver) share(known map[string]shared, name string, at site, start func(shared)) Var {
	work, started := known[name]
	if started {
		s.link(at.as(direct), work.node)
		return work.Var
	}
	work = shared{s.NewVar(), s.sharedSite(at)}
	known[name] = work
	start(work)
	return work.Var
}

// An operation is an operator, a loop or a subscript, with up to two operands beside its subject.
type operation struct {
	at            site
	first, second Var
	result        Var
}

// operateOnAll applies an operation to each value of a variable. All the lines that apply it to a
// group share one application to each member. That loses little, since a method has one context.
func (s *Solver) operateOnAll(subjects Var, name string, op operation, apply func(operation, *value)) {
	s.watchWhole(subjects, func(v *value) { s.operateOn(v, name, op, apply) })
}

func (s *Solver) operateOn(v *value, name string, op operation, apply func(operation, *value)) {
	g := v.group
	if g == nil {
		apply(op, v)
		return
	}
	all := g.operations[name]
	if all == nil {
		if g.operations == nil {
			g.operations = map[string]*operation{}
		}
		all = &operation{s.sharedSite(op.at), s.NewVar(), s.NewVar(), s.Unbound(s.NewVar())}
		g.operations[name] = all
		s.operateOnAll(g.members, name, *all, apply)
	} else {
		s.link(op.at.as(direct), all.at.node)
	}
	s.Flow(op.first, all.first)
	s.Flow(op.second, all.second)
	s.Flow(all.result, op.result)
}

// sharedSite returns a junction in the module of a site that leads to it.
func (s *Solver) sharedSite(at site) site {
	shared := s.junction(at)
	s.nodes[shared.node].module, s.nodes[shared.node].junction = s.nodes[at.node].module, true
	return shared
}

func (s *Solver) loadFromGroup(at site, g *group, name string, result Var) {
	s.Flow(s.share(g.loads, name, at, func(work shared) {
		s.Unbound(work.Var)
		s.watch(g.members, func(v *value) { s.load(work.site, v, name, work.Var) })
	}), result)
}

func (s *Solver) storeInGroup(at site, g *group, name string, given Var) {
	s.Flow(given, s.share(g.stores, name, at, func(work shared) { s.storeAttribute(work.site, g.members, name, work.Var) }))
}

func (s *Solver) escapeGroup(g *group, at site) {
	if g.escapes.node != shortest.Start {
		s.link(at.as(direct), g.escapes.node)
		return
	}
	g.escapes = s.junction(at).because(at.why)
	s.escapeAll(g.members, g.escapes)
}

// superOf returns a group as super() sees it in a class.
func (s *Solver) superOf(g *group, after *class) *value {
	if g.supers[after] == nil {
		if g.supers == nil {
			g.supers = map[*class]*group{}
		}
		seen := s.newGroup()
		g.supers[after] = seen
		s.watch(g.members, func(v *value) { s.add(seen.members, s.superValue(after, v)) })
	}
	return &g.supers[after].value
}

// A sharedMethod is a plain method, or plain data, as the many classes that inherit it have it.
type sharedMethod struct {
	// bound holds the method, bound to the group of those classes' instances.
	bound     Var
	receivers *group
	// held is set once it waits for a use of its name.
	held    bool
	escapes site
}

// inherited returns a method that an instance has from a base class with many subclasses, and
// adds the instance to its receivers. It returns nil for any other attribute.
func (s *Solver) inherited(c *class, name string) *sharedMethod {
	at := slices.IndexFunc(c.lineage, func(ancestor *class) bool { return ancestor.members[name] != nil })
	if at < 1 || c.ambiguous || c.unplaced || c.attributes[name] != nil || c.lineage[at].descendants <= maxReceivers {
		return nil
	}
	base := c.lineage[at]
	m := base.members[name]
	if !m.plain || !m.always {
		return nil
	}
	if m.shared == nil {
		key := receiverKind{base.frame, base.def.Name, instanceValue}
		if s.groups[key] == nil {
			s.groups[key] = s.newGroup()
		}
		shared := &sharedMethod{bound: s.NewVar(), receivers: s.groups[key]}
		m.shared = shared
		s.watch(m.values, func(v *value) {
			if v.isScalar() || v.container != nil {
				s.add(shared.bound, v)
				return
			}
			if v.kind != functionValue { // other code has replaced it
				s.watch(shared.receivers.members, func(receiver *value) { s.bind(receiver, v, true, shared.bound) })
				return
			}
			s.add(s.self(v.frame), &shared.receivers.value)
			s.add(shared.bound, v.frame.form(boundValue))
		})
	}
	s.add(m.shared.receivers.members, c.instance)
	return m.shared
}

// escapeAttribute lets what the instances of a class have under a name escape.
func (s *Solver) escapeAttribute(c *class, name string, at site) {
	switch m := s.inherited(c, name); {
	case m == nil:
		s.escapeAll(s.instanceAttribute(c, name), at)
	case m.escapes.node == shortest.Start || s.nodes[m.escapes.node].phase != s.phase:
		// One way to the method is enough for the evidence, which names no subclass.
		m.escapes = s.junction(at)
		s.escapeAll(m.bound, m.escapes)
	}
}
