package flow

import (
	"slices"

	"salve/internal/reach/shortest"
)

// A name is an attribute name, as unknown values see it. It joins the code that
// reads it from such a value to the escaped objects that have it.
type name struct {
	text string
	id   nameID
	// users has a node for each distribution whose code reads it.
	users []user
	// shapes are the ways in which it is used, and waiting the functions under
	// the name that none of them can call.
	shapes  []shape
	waiting []waitingFunction
	// patterns are the built names that it fits.
	patterns []*pattern
	// holders are the escaped instances and modules that have it.
	holders []holder
	// opaque holds its uses other than by a line of code that reads it.
	opaque []site
}

// A nameID is one more than the index of a name in the solver's list.
type nameID int32

type waitingFunction struct {
	*value
	at site
}

type user struct {
	owner *owner
	node  shortest.Node
}

type holder struct {
	*value
	// node joins the users to what the holder has under the name.
	node     shortest.Node
	released bool
	// shared is set if that is a [sharedMethod].
	shared Var
}

func (s *Solver) name(text string) *name {
	n := s.names[text]
	if n == nil {
		n = &name{text: text, id: nameID(len(s.nameOrder) + 1)}
		s.names[text], s.nameOrder = n, append(s.nameOrder, n)
	}
	return n
}

// gained records that a class has an attribute, which matters once it escapes.
func (s *Solver) gained(c *class, text string) {
	if !c.escaped || isSpecial(text) {
		return
	}
	if c.attributes[text] == nil && !c.defines(text) {
		return // it is held once the field is used
	}
	if m := s.inherited(c, text); m != nil {
		if !m.held {
			m.held = true
			s.hold(holder{value: c.instance, shared: m.bound}, text)
		}
	} else if a := c.attributes[text]; a == nil {
		s.attributeOf(c, text)
	} else if !a.registered {
		a.registered = true
		s.hold(holder{value: c.instance}, text)
	}
}

func (s *Solver) hold(h holder, text string) {
	n := s.name(text)
	if len(n.holders) == 0 {
		s.matchPatterns(n)
		if m := s.unheld[text]; m != nil {
			s.use(text, m.site(byLookup), m.owner)
		}
	}
	n.holders = append(n.holders, h)
	if len(n.users) > 0 {
		s.release(n, len(n.holders)-1)
	}
	for _, p := range n.patterns {
		s.lookUpPattern(n, h, p)
	}
	if s.stored[text] {
		s.overwrite(h.value, n)
	}
}

// use records that code of an owner reads a name from an unknown value.
func (s *Solver) use(text string, at site, by *owner) { s.useAs(anyShape, text, at, by) }

func (s *Solver) useAs(how shape, text string, at site, by *owner) {
	if text == "__init__" || text == "__new__" {
		return
	}
	n := s.name(text)
	if !slices.ContainsFunc(n.shapes, how.within) {
		waiting := n.waiting
		n.shapes, n.waiting = append(n.shapes, how), nil
		for _, w := range waiting {
			s.releaseValue(n, w.value, w.at)
		}
	}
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
		if h := n.holders[i]; !h.released {
			s.release(n, i)
		} else if h.node != shortest.Start {
			s.linkUser(n, u, h)
		}
	}
}

// release lets what a holder has under a name escape, now that the name is used.
func (s *Solver) release(n *name, i int) {
	n.holders[i].released = true
	s.Watch(s.held(n.holders[i], n.text), constraint{kind: isReleased, subject: n, at: site{line: int32(i)}})
}

// releaseHeld lets a value of a released holder escape. Most hold nothing that leads anywhere, so
// a holder's node is made only here.
func (s *Solver) releaseHeld(n *name, i int, v *value) {
	if v.kind <= dataValue || v.container != nil && v.container.escaped {
		return
	}
	h := &n.holders[i]
	if h.node == shortest.Start {
		h.node = s.newNode(node{})
		for _, u := range n.users {
			s.linkUser(n, u, *h)
		}
		if h.kind == moduleValue {
			s.link(site{node: h.module.node, how: byNameAnywhere}, h.node)
		} else {
			s.link(site{node: h.class.node, how: byNameAnywhere}, h.node)
		}
	}
	s.releaseValue(n, v, site{node: h.node, how: direct, name: n.id})
}

// held returns what a module or an instance has under a name.
func (s *Solver) held(holder holder, name string) Var {
	if holder.shared != nothing {
		return holder.shared
	}
	if holder.kind == moduleValue {
		return s.global(holder.module, name)
	}
	return s.instanceAttribute(holder.class, name)
}

// home returns the module that is, or that defines, a holder.
func (v *value) home() *module {
	if v.module != nil {
		return v.module
	}
	return v.class.frame.module
}

func (s *Solver) releaseValue(n *name, v *value, at site) {
	if !slices.ContainsFunc(n.shapes, func(how shape) bool { return how.reaches(v) }) {
		n.waiting = append(n.waiting, waitingFunction{v, at})
		return
	}
	s.escape(v, at)
}

// linkUser records that a use of the name is a likely way to the holder. It
// changes which path is shown, never what is reached.
func (s *Solver) linkUser(n *name, u user, h holder) {
	m := h.home()
	if u.owner != nil && !isCommonName(n.text) && (u.owner == m.owner || u.owner.IsProject() || u.owner.Requires(m.owner.Owner)) {
		s.link(site{node: u.node, how: byName}, h.node)
	}
}

// store records that code assigns a name on an unknown value.
func (s *Solver) store(text string) {
	if s.stored[text] {
		return
	}
	s.stored[text] = true
	if n := s.names[text]; n != nil {
		for _, h := range n.holders {
			s.overwrite(h.value, n)
		}
	}
}

func (s *Solver) overwrite(holder *value, n *name) {
	if holder.kind == moduleValue {
		if !holder.module.bindings[n.text].Def {
			s.patchGlobal(holder.module, n.text, s.unknownVar)
		}
		return
	}
	c := holder.class
	s.openField(c, n.text)
	if c.hasSetter(n.text) {
		s.runSetters(c, n.text)
	}
}

// hasSetter reports whether a member may be a property that can be assigned.
func (c *class) hasSetter(name string) bool {
	return slices.ContainsFunc(c.lineage, func(ancestor *class) bool {
		m := ancestor.members[name]
		return m != nil && !m.plain
	})
}

func (s *Solver) runSetters(c *class, name string) {
	s.watch(s.instanceAttribute(c, name), func(v *value) {
		if v.kind == setterValue {
			s.escape(v.frame.form(boundValue), site{node: c.node, how: byNameAnywhere})
		}
	})
}
