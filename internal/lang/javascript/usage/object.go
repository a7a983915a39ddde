package usage

import (
	"strconv"

	"salve/internal/lang/javascript/summary"
)

// value looks at a value where it is made.
func (t *tracer) value(c cursor, v *value) {
	switch step := c.path.first(); {
	case v.kind == node:
		t.node(c, v)
	case v.kind == closure && step == result:
		c.frame = nil
		t.to(c.with(c.path.rest), v.function.result)
	case v.kind == closure && c.mode != wholeValue && v.instance == nil && len(v.unit.sources[v.fields[step]])+len(v.unit.sources[v.parents]) == 0:
		// An option may be given as a function that returns it.
		// What the package itself gives that function is no part of the argument.
		c.frame, c.unsure = t.enter(nil, nil, v.function), c.unsure || !c.isOption
		t.to(c, v.function.result)
		if c.path != nil {
			t.object(c, v)
		}
	case step == result:
	case v.kind == list:
		t.list(c, v)
	case c.path == nil && c.mode == wholeValue && v.kind == closure:
		t.found(c, someFunction)
	case c.path == nil && c.mode == wholeValue:
		t.found(c, someOther)
	default:
		t.object(c, v)
	}
}

// addressFields are the options that give a request's host.
var addressFields = words("url uri href host hostname origin baseURL baseUrl prefixUrl target endpoint")

func (t *tracer) object(c cursor, v *value) {
	step, rest := c.path.first(), c.path
	if rest != nil {
		rest = rest.rest
	}
	// All that one class makes is one value.
	c.unsure = c.unsure || v.class != nil && v.class.function.instances > 1 && v.literal == nothing && c.unit.sources[c.v][0].param == nil
	stored := false
	for _, name := range v.names {
		switch {
		case len(v.unit.sources[v.fields[name]]) == 0, name == "prototype" && step != name:
		case name == summary.MapKeys && step != name && (c.path != nil || c.mode == hostPart):
		case name == step, step == anyName, c.path == nil && (c.mode != hostPart || addressFields[name]):
			stored = true
			t.field(c.with(rest), v, name)
		case name == anyName:
			stored = true
			t.field(c.with(rest).maybe(), v, name)
		}
	}
	inherited := c
	if v.own[step] {
		inherited.present, inherited.unsure = true, true
	} else if len(v.unit.sources[v.parents]) == 0 {
		c.unsure = c.unsure || stored
		t.absent(c)
	} else if stored {
		inherited.unsure = inherited.unsure || c.mode == wholeValue
	}
	if len(v.unit.sources[v.parents]) > 0 {
		t.to(inherited, v.parents)
	}
	t.changedOutside(c, v, stored)
}

// field follows what is stored in a property. Only what the literal spells is sure to come from the same call.
func (t *tracer) field(c cursor, v *value, name string) {
	c.present, c.isOption = c.present && c.path != nil, v.kind == object
	if name == summary.MapKeys && c.mode == objectPart {
		c.mode = anyPart
	}
	for _, from := range v.unit.sources[v.fields[name]] {
		next := c
		if !from.own {
			next.frame = nil
		}
		t.visit(next, from)
	}
}

func (t *tracer) stores(c cursor, v *value) {
	c.unit, c.frame = v.unit, nil
	for _, s := range v.stores {
		c.at = s.at
		t.to(c, s.from)
	}
}

func (t *tracer) list(c cursor, v *value) {
	step, rest := c.path.first(), c.path
	if rest != nil {
		rest = rest.rest
	}
	_, notIndex := strconv.Atoi(step)
	switch {
	case step == "length" || step == "size":
		t.opaque(c, "a length")
		return
	case rest.first() == result && pickers[step]:
		// A map's keys are not told apart.
		c.unsure = c.unsure || step == "get" && len(v.unit.sources[v.fields[anyName]]) > 1
		step, rest = anyName, rest.rest
	case rest.first() == result && (step == "join" || step == "entries" || step == "keys" || step == "flat" || step == "toString"):
		t.opaque(c, "an array's "+step)
		c.path, step, rest, c.unsure = nil, "", nil, c.unsure || c.mode == hostPart
	case rest.first() == result:
		v.shuffled = v.shuffled || step == "slice" || step == "filter" || step == "concat"
		t.list(c.with(rest.rest), v)
		return
	case notIndex != nil && step != anyName && step != summary.MapKeys:
		rest = c.path // an option may be in any item
	}
	if c.path == nil && len(v.names) == 0 {
		t.found(c, someOther)
	}
	for _, name := range v.names {
		_, isNamed := strconv.Atoi(name)
		switch {
		case name == step && name != anyName:
			t.field(c.with(c.path.rest), v, name)
		case step == summary.MapKeys, name == summary.MapKeys && c.path != nil && v.literal == nothing:
		case name == summary.MapKeys && c.path != nil, notIndex == nil && isNamed == nil && v.shuffled:
			t.field(c.with(rest).maybe(), v, name)
		case notIndex != nil || name == anyName:
			t.field(c.with(rest), v, name)
		}
	}
	t.changedOutside(c, v, true)
}
