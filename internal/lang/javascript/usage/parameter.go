package usage

import (
	"slices"
	"strconv"

	"salve/internal/lang/javascript/framework"
)

// parameter follows a parameter to the arguments of its function's callers.
func (t *tracer) parameter(c cursor, from source) {
	f := from.param
	if c.frame != nil && c.frame.callee == f {
		made := c.frame.call
		if c.frame = c.frame.outer; made != nil {
			t.argument(c, made, from)
		}
		return
	}
	c.frame, c.at = nil, f.start()
	for _, v := range c.unit.valuesOf(c.v) {
		if v.kind == node && v.step == "" && !v.exported {
			t.assigned(c, v, 0)
		}
	}
	if from.index == receiver && slices.ContainsFunc(c.unit.sources[c.v], func(s source) bool { return s.value != nil }) {
		// Its own objects are sources too. What a framework adds to an object of the project's is not known.
		if f.instance() == nil && c.unit.pkg.IsProject() && c.unit.Len(c.v) > 0 && slices.ContainsFunc(c.unit.valuesOf(c.v), func(v *value) bool { return v.kind == node }) {
			t.doubted("an object that a library fills")
		}
		for _, made := range f.callers {
			if slices.ContainsFunc(c.unit.valuesOf(made.this), func(v *value) bool { return v.kind == node }) || made.name == "" && made.this != nothing {
				t.argument(c, made, from)
			}
		}
		return
	}
	for _, e := range f.entries {
		t.handler(c, e, from)
	}
	for _, made := range f.callers {
		// A handler's wrapper passes on what the handler is known to get.
		if len(f.entries) == 0 || len(made.at.function.entries) == 0 || made.at.function.Name != "" {
			t.cross(c, hit{call: made, at: made.at}, from)
		}
	}
	if len(f.entries) > 0 || t.injected(c, f) {
		return
	}
	hits := t.callersOf(f)
	if len(hits)+len(f.callers) == 0 && c.unit.pkg.IsProject() && f.value.literal == nothing && len(f.Ops) > 0 {
		t.doubted("a parameter of " + f.name() + ", whose callers are not known")
	}
	for _, h := range hits {
		t.cross(c, h, from)
	}
}

// injected follows a constructor's parameter that an injector fills by its declared type, and reports whether it is one.
func (t *tracer) injected(c cursor, f *function) bool {
	if !f.value.injected {
		return false
	}
	if c.unit.Len(c.v) == 0 {
		t.doubted("a value that is injected into " + f.name())
	}
	for _, v := range c.unit.valuesOf(c.v) {
		switch {
		case v.kind != node:
			t.value(c, v)
		case v.origin != nil && framework.Lists(settingsOf, v.origin.name):
			t.operator(c)
		default:
			t.doubted("a value that is injected into " + f.name())
		}
	}
	return true
}

// cross follows a parameter into one caller.
func (t *tracer) cross(c cursor, h hit, from source) {
	if h.at.function != nil && !t.counts(h.at.module()) || h.by != nil && t.isTool(h.by) {
		return
	}
	if t.work++; h.kind == outOfSight && t.doubt != "" {
		return
	} else if h.kind == outOfSight {
		t.lostIn(c, h.by, "a caller of "+from.param.name()+" that is not followed, through "+h.where())
		return
	}
	step := h.at.evidence(from.param.label())
	if h.byName {
		step.Guess, c.unsure = matchedByName, c.unsure || h.computed || !h.by.IsProject() || !c.unit.pkg.IsProject()
	}
	if h.kind == called && h.at.module().unit != c.unit && c.mode == wholeValue {
		c.unsure = true // a package tests its options in ways that are not followed
	}
	c.unit, c.at = h.at.module().unit, h.at
	switch {
	case h.kind == called:
		c.after = &crossing{step, c.after}
		t.argument(c, h.call, from)
	case h.call.route != nil:
		t.handler(c, h.call.route, from)
	default:
		t.opaque(c, "what a callback is given")
		c.unsure = c.unsure || h.call.name != "on"
		t.derived(c.with(nil), h.call)
		// Whoever holds an emitter or a stream can feed it.
		if listens[h.call.name] && !slices.ContainsFunc(h.call.nodes, func(v *value) bool { return v.describe() == "process."+v.step }) {
			t.lostIn(c, c.unit.pkg, "an event at "+h.where())
		}
	}
}

// argument follows what a call gives a parameter.
func (t *tracer) argument(c cursor, made *call, from source) {
	index := from.index
	if index == receiver {
		t.to(c, made.this)
		return
	}
	if position, err := strconv.Atoi(c.path.first()); from.rest && err == nil {
		index, c.path = index+position, c.path.rest
	} else if from.rest {
		if c.path.first() == anyName {
			c.path = c.path.rest
		} else if c.path != nil {
			t.opaque(c, "a list of arguments")
			c = c.with(nil).maybe()
		}
		for _, argument := range made.arguments[min(index, len(made.arguments)):] {
			t.to(c, argument)
		}
		if made.more != nothing {
			t.to(t.into(c, anyName), made.more)
		}
		return
	}
	switch {
	case index < len(made.arguments):
		t.to(c, made.arguments[index])
	case made.more != nothing:
		t.to(t.into(c, strconv.Itoa(index-len(made.arguments))), made.more)
	default:
		t.absent(c)
	}
}
