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
		t.changedBy(c, h, isField && !stored && len(u.sources[v.parents]) == 0)
	}
	if v.class != nil && (!stored || c.path == nil) && c.mode != wholeValue && v.extendsOutside(map[*value]bool{}) {
		t.lostIn(c, u.pkg, "what a base class keeps")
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
	if len(v.lost) > 0 {
		t.changedByName(c, u)
	}
}

func (v *value) extendsOutside(seen map[*value]bool) bool {
	seen[v] = true
	return slices.ContainsFunc(v.unit.valuesOf(v.parents), func(parent *value) bool {
		return parent.kind == node || !seen[parent] && parent.extendsOutside(seen)
	})
}

// changedByName follows what a unit stores under any name of a path, or adds to a list of that name, on a
// node that may be the same object. It reports whether anything is stored under the last.
func (t *tracer) changedByName(c cursor, u *unit) (replaced bool) {
	c.unit, c.frame, c.unsure = u, nil, true
	for rest := c.path; rest != nil; rest = rest.rest {
		for _, named := range u.named[rest.step] {
			if next := c.with(rest.rest); isName(rest.step) && !named.exported && len(named.stores)+len(named.order) > 0 && t.isNew(next.with(t.push(anyName, rest)), named) {
				t.stores(next, named)
				t.added(c, named)
			}
			replaced = replaced || rest.rest == nil && len(named.stores) > 0
		}
	}
	return replaced
}

// added follows what is added to a node as to a list.
func (t *tracer) added(c cursor, v *value) {
	for _, method := range v.order {
		for _, made := range method.calls {
			for i := 0; adders[method.step] && i < len(made.arguments); i++ {
				t.to(c.with(nil), made.arguments[i])
			}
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
	default:
		if isUnset {
			t.derived(c.with(nil).maybe(), h.call)
		}
		// The callee may hand a part of it back, which the unit then changes.
		t.changedByName(c, callee.unit)
		for _, returned := range h.returns {
			t.assigned(c.with(nil).maybe(), returned, 0)
		}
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

// changedData follows all that a unit stores in any part of a data module.
func (t *tracer) changedData(c cursor, module *value) {
	if !t.isNew(c, module) {
		return
	}
	for _, v := range module.unit.values[1:] {
		if v.kind == node && v.origin == module.origin {
			t.stores(c, v)
			t.added(c, v)
		}
	}
}
