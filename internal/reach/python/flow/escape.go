package flow

import (
	"maps"
	"slices"

	"salve/internal/reach/graph"
	"salve/internal/reach/python/summary"
)

// escapeAll lets every value of a cell escape, now and later.
func (s *Solver) escapeAll(c *cell, at site) {
	if c != s.nothing && c != s.dataCell && c != s.unknownCell {
		s.watch(c, func(v *value) { s.escape(v, at) })
	}
}

// escape records that code which the analysis cannot follow may hold v.
func (s *Solver) escape(v *value, at site) {
	switch v.kind {
	case unknownValue, dataValue, absentValue:
	case externalValue:
		s.escapeExternal(v.path, at)
	case nativeValue:
		s.useNative(v, at)
	case moduleValue:
		s.escapeModule(v.module, at)
	case superValue:
		s.escape(v.instance, at)
	case classValue, instanceValue:
		if v.class.finished {
			s.escapeObject(v, at)
		} else {
			s.whenFinished(v.class, func() { s.escapeObject(v, at) })
		}
	default:
		s.escapeFunction(v, at)
	}
}

func (s *Solver) escapeFunction(v *value, at site) {
	f := v.frame
	s.enter(f, at)
	switch {
	case at.how == root:
	case at.name == "":
		f.hidden = append(f.hidden, at)
	case !slices.Contains(f.names, at.name):
		f.names = append(f.names, at.name)
	}
	// A property keeps its object only while it is read from one.
	if v.kind != boundValue && (at.name == "" || v.kind < getterValue) && !f.openSelf && len(f.def.Params) > 0 {
		f.openSelf = true
		s.add(s.param(f, 0), s.unknown)
	}
	if f.open {
		return
	}
	f.open = true
	for i := 1; i < len(f.def.Params); i++ {
		s.add(s.param(f, i), s.unknown)
	}
	s.escapeAll(s.reg(f, summary.Result), site{node: f.node, line: f.def.Line})
}

// escapeObject lets a class or an instance escape. Either leads to the other, so
// unknown code can then make instances and use their attributes by name.
func (s *Solver) escapeObject(v *value, at site) {
	c := v.class
	if v.kind == classValue && at.how != root {
		c.hidden = append(c.hidden, at)
	}
	if v.kind == classValue || !c.instantiated {
		s.instantiate(c, at)
	}
	made := site{node: c.node, how: specialMethod}
	if v.kind == classValue && !c.classEscaped {
		c.classEscaped = true
		s.classEscaped(c)
		made := made.as(direct)
		if at.how == root {
			made.how = root
		}
		if c.defines("__init__") {
			s.escapeAll(s.instanceAttribute(c, "__init__"), made)
		}
		if c.defines("__new__") {
			s.watch(s.classAttribute(c, "__new__"), func(v *value) {
				if v.frame != nil {
					s.add(s.self(v.frame), c.value)
					v = v.frame.form(boundValue)
				}
				s.escape(v, made)
			})
		}
	}
	if c.escaped {
		return
	}
	c.escaped = true
	for _, name := range c.attributeNames() {
		if !isSpecial(name) {
			s.gained(c, name)
		} else if !isImplicit(name) && name != "__init__" && name != "__new__" && name != "__init_subclass__" {
			s.escapeAll(s.instanceAttribute(c, name), made)
		}
	}
	for _, name := range c.addedNames() {
		s.gained(c, name)
	}
}

// addedNames returns the attributes that code has given the class or its
// instances from outside its methods.
func (c *class) addedNames() []string {
	var added []string
	for _, ancestor := range c.lineage {
		if len(ancestor.members) > len(ancestor.def.Members) {
			added = slices.AppendSeq(added, maps.Keys(ancestor.members))
		}
	}
	added = slices.DeleteFunc(slices.AppendSeq(added, maps.Keys(c.attributes)), c.has)
	slices.Sort(added)
	return added
}

// expose lets an instance escape with every attribute that it has.
func (s *Solver) expose(c *class, at site) {
	s.escape(c.instance, at)
	s.soil(c)
	s.exposeMatching(c.instance, anyName, at)
}

// A name is an attribute name, as unknown values see it. It joins the code that
// reads it from such a value to the escaped objects that have it.
type name struct {
	text string
	// users has a node for each distribution whose code reads it.
	users []user
	// holders are the escaped instances and modules that have it.
	holders []holder
	// stored is set once code assigns it on an unknown value.
	stored   bool
	storedAt site
	// opaque holds its uses other than by a line of code that reads it.
	opaque []site
}

type user struct {
	owner *owner
	node  graph.Node
}

type holder struct {
	*value
	// node joins the users to what the holder has under the name.
	node graph.Node
}

func (s *Solver) name(text string) *name {
	n := s.names[text]
	if n == nil {
		n = &name{text: text}
		s.names[text], s.nameOrder = n, append(s.nameOrder, n)
	}
	return n
}

// gained records that a class has an attribute, which matters once it escapes.
func (s *Solver) gained(c *class, text string) {
	if !c.escaped || isSpecial(text) {
		return
	}
	if a := s.attributeOf(c, text); !a.registered {
		a.registered = true
		s.hold(c.instance, text)
	}
}

func (s *Solver) hold(v *value, text string) {
	n := s.name(text)
	if len(n.holders) == 0 {
		s.matchPatterns(n)
	}
	n.holders = append(n.holders, holder{value: v})
	if len(n.users) > 0 {
		s.release(n, len(n.holders)-1)
	}
	if n.stored {
		s.overwrite(v, n)
	}
}

// use records that code of an owner reads a name from an unknown value.
func (s *Solver) use(text string, at site, by *owner) {
	if text == "__init__" || text == "__new__" {
		return
	}
	n := s.name(text)
	if at.how != handedOn {
		n.opaque = append(n.opaque, at)
	} else {
		at.how = direct
	}
	if i := slices.IndexFunc(n.users, func(u user) bool { return u.owner == by }); i >= 0 {
		s.link(at, n.users[i].node)
		return
	}
	u := user{by, s.newNode(node{})}
	s.link(at, u.node)
	n.users = append(n.users, u)
	for i := range len(n.holders) {
		if h := n.holders[i]; h.node == graph.Start {
			s.release(n, i)
		} else {
			s.linkUser(n, u, h)
		}
	}
}

// release lets what a holder has under a name escape, now that the name is used.
func (s *Solver) release(n *name, i int) {
	n.holders[i].node = s.newNode(node{})
	h := n.holders[i]
	at := site{node: h.node, how: direct, name: n.text}
	for _, u := range n.users {
		s.linkUser(n, u, h)
	}
	if h.kind == moduleValue {
		s.link(site{node: h.module.node, how: byNameAnywhere}, h.node)
		s.escapeAll(s.global(h.module, n.text), at)
		return
	}
	s.link(site{node: h.class.node, how: byNameAnywhere}, h.node)
	s.escapeAll(s.instanceAttribute(h.class, n.text), at)
}

// linkUser records that a use of the name is a likely way to the holder. It
// changes which path is shown, never what is reached.
func (s *Solver) linkUser(n *name, u user, h holder) {
	m := h.module
	if m == nil {
		m = h.class.frame.module
	}
	if u.owner != nil && !isCommonName(n.text) && (u.owner == m.owner || u.owner.IsProject() || u.owner.Requires(m.owner.Owner)) {
		s.link(site{node: u.node, how: byName}, h.node)
	}
}

// store records that code assigns a name on an unknown value.
func (s *Solver) store(text string, at site) {
	n := s.name(text)
	if n.stored {
		return
	}
	n.stored, n.storedAt = true, at
	for _, h := range n.holders {
		s.overwrite(h.value, n)
	}
}

func (s *Solver) overwrite(holder *value, n *name) {
	if holder.kind == moduleValue {
		if !holder.module.bindings[n.text].Def {
			s.patchGlobal(holder.module, n.text, s.unknownCell)
		}
		return
	}
	c := holder.class
	s.soilAttribute(c, n.text)
	if c.defines(n.text) {
		s.watch(s.instanceAttribute(c, n.text), func(v *value) {
			if v.kind == setterValue {
				s.escape(v.frame.form(boundValue), site{node: c.node, how: byNameAnywhere})
			}
		})
	}
}
