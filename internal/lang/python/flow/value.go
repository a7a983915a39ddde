package flow

import "slices"

// A value is something that a variable can hold. Values are compared by
// identity.
type value struct {
	kind   valueKind
	frame  *frame  // for the kinds of function
	class  *class  // for a class or an instance
	module *module // for a module
	path   string  // for an external, such as "os.path.join"
	// instance is, for a super object, the instance or class that it stands for.
	instance *value
}

type valueKind uint8

const (
	// unknownValue stands for any value that has escaped.
	unknownValue valueKind = iota
	// dataValue is a string, number or built-in container. Whatever is put in a
	// container escapes, and whatever is taken out is unknown.
	dataValue
	// externalValue belongs to the standard library.
	externalValue
	// absentValue comes from a module that is not installed.
	absentValue
	// nativeValue comes from a compiled module.
	nativeValue
	moduleValue
	classValue
	instanceValue
	superValue

	functionValue
	// boundValue is a method whose first parameter has been supplied.
	boundValue
	staticMethod
	classMethod
	getterValue
	setterValue
	// descriptorGetter is the getter of a property-like class of a library's own.
	descriptorGetter
	// accessorDecorator is a property's "setter" or "deleter" attribute.
	accessorDecorator
	valueKinds
)

// maxValues bounds a cell. Further values escape and are held as unknown, which
// loses precision but never a call.
const maxValues = 16

// A cell is the set of values that a variable, attribute or result can hold.
// It only grows.
type cell struct {
	values []*value
	// sent counts the values that targets and watchers have been given.
	sent     int32
	queued   bool
	constant bool
	// unbounded is set for self and cls, which must keep every class.
	unbounded bool
	index     map[*value]bool
	targets   []*cell
	watchers  []func(*value)
}

func constantCell(values ...*value) *cell {
	return &cell{values: values, sent: int32(len(values)), constant: true}
}

func (c *cell) has(v *value) bool {
	if c.index != nil {
		return c.index[v]
	}
	return slices.Contains(c.values, v)
}

func (s *Solver) add(c *cell, v *value) {
	if c.constant || c.has(v) {
		return
	}
	if len(c.values) >= maxValues && v != s.unknown {
		if !c.unbounded {
			s.escape(v, origin(v))
			s.add(c, s.unknown)
			return
		}
		if c.index == nil {
			c.index = map[*value]bool{}
			for _, held := range c.values {
				c.index[held] = true
			}
		}
	}
	if c.index != nil {
		c.index[v] = true
	}
	c.values = append(c.values, v)
	if !c.queued {
		c.queued = true
		s.changed = append(s.changed, c)
	}
}

// flow makes every value of from a value of to, now and later.
func (s *Solver) flow(from, to *cell) {
	if from == to || to.constant {
		return
	}
	if !from.constant {
		from.targets = append(from.targets, to)
	}
	for _, v := range from.values[:from.sent] {
		s.add(to, v)
	}
}

// watch calls see once for every value of c, now and later.
func (s *Solver) watch(c *cell, see func(*value)) {
	if !c.constant {
		c.watchers = append(c.watchers, see)
	}
	for _, v := range c.values[:c.sent] {
		see(v)
	}
}

// propagate passes on a cell's new values.
func (s *Solver) propagate(c *cell) {
	for int(c.sent) < len(c.values) {
		v, targets, watchers := c.values[c.sent], c.targets, c.watchers
		c.sent++
		for _, target := range targets {
			s.add(target, v)
		}
		for _, see := range watchers {
			see(v)
		}
	}
	c.queued = false
}

// origin returns the place that made a value, to blame when it is lost track of.
func origin(v *value) site {
	switch {
	case v.frame != nil:
		return site{node: v.frame.parent.node, line: v.frame.def.Line}
	case v.class != nil:
		return v.class.made
	case v.module != nil:
		return site{node: v.module.node}
	}
	return site{}
}
