package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// classHooks are the methods that Python calls on a class, not on its instances.
var classHooks = []string{"__init_subclass__", "__subclasshook__", "__class_getitem__"}

// created does what Python does once a class exists: it tells the metaclass and
// the base classes.
func (s *Solver) created(c *class, bases []*class) {
	at := c.made.as(byFramework)
	if c.managed {
		s.manage(c)
	}
	if c.metaVar != nothing {
		s.watch(c.metaVar, func(v *value) {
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
				s.watch(m.values, func(v *value) {
					if v.frame != nil {
						s.addReceiver(v.frame, c.value)
						v = v.frame.form(boundValue)
					}
					s.escape(v, at)
				})
			}
		}
	}
	for _, b := range c.def.Members {
		if !b.Plain {
			s.watch(c.members[b.Name].values, func(v *value) { s.announce(c, v) })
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
				s.watch(ancestor.members[b.Name].values, func(v *value) {
					if v.frame != nil && (b.Name == "__new__" || b.Name == "__init__") {
						// It is given the namespace, and may pick methods out of that.
						if s.addTrait(v.frame.module, looksUp, at); callsElements(v.frame.def) {
							s.exposeClass(c, anyName, at)
						}
					}
					if v.kind == functionValue && b.Name != "__new__" {
						s.addReceiver(v.frame, c.value)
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
	s.openFields(c)
	s.opened(c)
	s.useTypes(c.frame.module, c.def.Types, at)
	for _, b := range c.def.Members {
		s.watch(c.members[b.Name].values, func(v *value) {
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
	s.useNative(base)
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
