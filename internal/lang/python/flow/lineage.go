package flow

import (
	"slices"
	"strings"
)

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
		if slices.ContainsFunc(c.baseVars, func(base Var) bool { return !s.isSettled(base) }) {
			left = append(left, c)
		} else {
			s.finish(c)
		}
	}
	if len(left) == len(all) {
		stuck := max(slices.IndexFunc(left, func(c *class) bool {
			return slices.ContainsFunc(c.baseVars, func(base Var) bool { return s.countBases(base) == 0 })
		}), 0)
		s.finish(left[stuck])
		left = slices.Delete(left, stuck, stuck+1)
	}
	s.unfinished = append(left, s.unfinished...)
}

func (s *Solver) countBases(base Var) int {
	if s.Has(base, s.scalar.id) {
		return s.Len(base) - 1
	}
	return s.Len(base)
}

func (s *Solver) isSettled(base Var) bool {
	return s.countBases(base) > 0 && !s.holds(base, func(v *value) bool { return v.kind == classValue && !v.class.finished })
}

func (s *Solver) finish(c *class) {
	var bases []*class
	var unplaced []*value
	for _, base := range c.baseVars {
		before, count := len(bases), s.countBases(base)
		for _, v := range s.valuesOf(base) {
			switch {
			case v.kind == scalarValue:
				// It stands for None, in the place of a class that could not be imported.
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
		c.ambiguous = c.ambiguous || len(bases) > before && count > 1
		if count == 0 {
			unplaced = append(unplaced, s.unknown)
		}
	}
	c.inherit(bases)
	c.finished = true

	for _, base := range c.baseVars {
		known := s.valuesOf(base)
		s.watch(base, func(v *value) {
			if v.class != c && v.kind != scalarValue && !slices.Contains(known, v) {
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
	for _, ancestor := range c.lineage[1:] {
		ancestor.descendants++
	}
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
