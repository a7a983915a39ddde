package flow

import "slices"

// crowd is the number of objects that a variable is followed with. Any more
// escape, which keeps the work near linear. Twice as many clear next to nothing
// more in `make bench-javascript`, and take up to ten times as long.
const crowd = 12

// A cell holds the objects that a register or a property may be.
type cell struct {
	objects []*object
	// index is made once objects is too long to search.
	index map[*object]bool
	// sent counts the objects that edges and watchers have been given.
	sent     int
	edges    []*cell
	watchers []func(*object)
	queued   bool
	// roomy is set for the solver's own bookkeeping, which has no limit.
	roomy bool
}

func (c *cell) has(o *object) bool {
	if c.index != nil {
		return c.index[o]
	}
	return slices.Contains(c.objects, o)
}

func (s *Solver) add(c *cell, o *object) {
	if c == nil || o == nil || c.has(o) {
		return
	}
	if len(c.objects) >= crowd && !c.roomy && o != s.unknown {
		s.add(c, s.unknown)
		s.escape(o, o.born.because("it is one of many values that pass through one variable"))
		return
	}
	if c.objects = append(c.objects, o); c.index != nil {
		c.index[o] = true
	} else if len(c.objects) > crowd+1 {
		c.index = map[*object]bool{}
		for _, held := range c.objects {
			c.index[held] = true
		}
	}
	if !c.queued {
		c.queued, s.changed = true, append(s.changed, c)
	}
}

// flow makes all that is ever in from be in to. Either may be nil, for no value.
func (s *Solver) flow(from, to *cell) {
	if from == nil || to == nil || from == to {
		return
	}
	if from != s.unknowns {
		from.edges = append(from.edges, to)
	}
	for _, o := range from.objects[:from.sent] {
		s.add(to, o)
	}
}

// watch calls f once with each object that is ever in c.
func (s *Solver) watch(c *cell, f func(*object)) {
	if c == nil {
		return
	}
	if c != s.unknowns {
		c.watchers = append(c.watchers, f)
	}
	for _, o := range c.objects[:c.sent] {
		f(o)
	}
}

func (s *Solver) send(c *cell) {
	for c.sent < len(c.objects) {
		o, edges, watchers := c.objects[c.sent], c.edges, c.watchers
		c.sent++
		for _, to := range edges {
			s.add(to, o)
		}
		for _, f := range watchers {
			f(o)
		}
	}
	c.queued = false
}

// holding returns a cell with one object, which needs no sending.
func holding(o *object) *cell { return &cell{objects: []*object{o}, sent: 1} }
