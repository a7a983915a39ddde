package usage

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

// changedOutside follows what code that the unit does not hold may put in one of its objects.
// stored is set if the unit's own code gives the property a value.
func (t *tracer) changedOutside(c cursor, v *value, stored bool) {
	u, step := v.unit, c.path.first()
	u.index()
	c.frame = nil
	isField := c.path != nil && step != summary.MapKeys && c.path.rest.first() != result
	for _, h := range v.handed {
		t.changedBy(c, h, isField && !stored && v.parents == nothing)
	}
	switch class := v.class; {
	case u.pkg.IsProject() && class != nil && !class.injected && (class.filled || len(class.lost)+len(class.handed) > 0):
		t.doubted("an instance that a library fills")
	case !u.pkg.IsProject() && v.escaped:
		t.changedByImporters(c, u)
		if isField && step != anyName && !stored && len(u.sources[v.parents]) == 0 && c.mode != wholeValue && v.literal != nothing && v.hasMethods() {
			t.lostIn(c, u.pkg, "a property that "+u.pkg.Name+" does not set itself")
		}
	}
	if slices.ContainsFunc(v.lost, func(l loss) bool { return l.by == nil }) && (u.pkg.IsProject() || c.path == nil) && v.kind != closure {
		t.lostIn(c, u.pkg, "an object that is not followed")
	}
	if len(v.lost) > 0 && isField {
		for _, named := range u.named[step] {
			t.stores(c.with(c.path.rest).maybe(), named)
		}
	}
}

// changedBy follows what a call of outside code may put in an argument: its other arguments, as in
// merge(target, source), and in a property that nothing else sets, whatever the callee has.
func (t *tracer) changedBy(c cursor, h handing, isUnset bool) {
	callee := h.nodes[0]
	switch {
	case h.call == t.sink, isInjector(callee), dataless[callee.step], dataFunctions[callee.dotted()], textFunctions[callee.dotted()], callee == callee.unit.unknown,
		callee.exported && callee.origin.name == globalName && callee.parent.step == "console":
	case c.mode == wholeValue:
		if h.index == 0 && (len(h.arguments) > 1 || h.more != nothing) && callee.exported {
			t.doubted("an object that " + callee.describe() + " may change")
		}
	case isUnset:
		t.derived(c.with(nil).maybe(), h.call)
		fallthrough
	default:
		for i, argument := range append(slices.Clip(h.arguments), h.more) {
			if i != h.index && argument != nothing && (callee.exported || h.index == 0 || isUnset) {
				t.to(c.with(nil).maybe(), argument)
			}
		}
	}
}

func (v *value) hasMethods() bool {
	return slices.ContainsFunc(v.names, func(name string) bool {
		return slices.ContainsFunc(v.unit.valuesOf(v.fields[name]), func(held *value) bool { return held.kind == closure })
	})
}

// changes holds what other packages do to the objects of one.
type changes struct {
	// assigned are the nodes that are stored in, grown the calls that add to a list, and heirs the objects that inherit from a node.
	assigned []*value
	grown    []*call
	heirs    []*value
}

func (a *Analysis) changesTo(u *unit) *changes {
	if u.changes != nil {
		return u.changes
	}
	u.changes = &changes{}
	for _, pkg := range a.solver.ImportersOf(u.pkg) {
		if a.isTool(pkg) {
			continue
		}
		importer := a.unitOf(pkg)
		importer.index()
		for _, v := range importer.values[1:] {
			if v.kind != node || v.origin == nil || v.origin.release != u.pkg {
				continue
			}
			if len(v.stores) > 0 {
				u.changes.assigned = append(u.changes.assigned, v)
			}
			if adders[v.step] && v.parent.step != "" && v.parent.step != result {
				u.changes.grown = append(u.changes.grown, v.calls...)
			}
			if v.parent != nil && v.parent.instance == v {
				u.changes.addHeirs(v)
			}
		}
	}
	return u.changes
}

func (c *changes) addHeirs(parent *value) {
	for _, h := range parent.holders {
		if h.exporter == nil && h.step == "" && !slices.Contains(c.heirs, h.value) {
			c.heirs = append(c.heirs, h.value)
			c.addHeirs(h.value)
		}
	}
}

// changedByImporters follows what other packages put under a name in anything of a unit's.
func (t *tracer) changedByImporters(c cursor, u *unit) {
	step, known := c.path.first(), t.changesTo(u)
	if c.unsure = true; !t.isNew(c, u.unknown) {
		return
	}
	for _, v := range known.assigned {
		if v.step == step {
			t.stores(c.with(c.path.rest), v)
		} else if c.mode != wholeValue && (v.step == anyName || step == anyName || c.path == nil) {
			t.stores(c.with(nil), v)
		}
	}
	for _, made := range known.grown {
		for _, argument := range made.arguments {
			if c.unit = made.at.module().unit; c.path == nil || !isName(step) {
				t.to(c.with(nil), argument)
			}
		}
	}
	for _, heir := range known.heirs {
		if c.unit = heir.unit; c.path != nil && len(heir.unit.sources[heir.fields[step]]) > 0 {
			t.field(c.with(c.path.rest), heir, step)
		}
	}
}
