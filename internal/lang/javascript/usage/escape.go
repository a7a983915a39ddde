package usage

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

// A loss is a place where a value goes out of sight, by a path that may be known to lead to it.
type loss struct {
	by *accessPath
	at site
}

// maxLosses is the number of names under which a value is followed after it is lost sight of.
const maxLosses = 6

func (u *unit) lose(v *value, by *accessPath, at site) {
	if len(v.lost) >= maxLosses {
		by = nil
	}
	if v != u.unknown && !slices.ContainsFunc(v.lost, func(known loss) bool { return known.by == by }) {
		v.lost = append(v.lost, loss{by, at})
		u.escape(v)
	}
}

// escape takes it that outside code holds a value, and may call each function in it.
func (u *unit) escape(v *value) {
	if v.escaped || v.kind == node {
		return
	}
	v.escaped = true
	v.eachField(func(own Var) { u.Watch(own, u.escape) })
	u.Watch(u.parentsOf(v), u.escape)
	if v.kind == closure {
		u.give(v.function, nil)
		if u.Watch(v.function.result, u.escape); v.instance != nil {
			u.escape(v.instance)
		}
	}
}

// give puts nodes in a function's parameters, for an outside caller. from is the node that calls it back, or nil.
func (u *unit) give(f *function, from *value) {
	var key *origin
	if from != nil {
		key = from.origin
	}
	if f.given[key] {
		return
	}
	f.given = put(f.given, key, true)
	fresh := func(to Var) {
		v := u.newValue(node, f.start())
		v.origin, v.parent = key, from
		u.Add(to, v.id)
	}
	for _, param := range f.params {
		if from != nil || !u.isDeclared(param) {
			fresh(param)
		}
	}
	if f.rest != nil {
		fresh(u.field(f.rest, anyName))
	}
	u.pending = append(u.pending, func() {
		isMethod := slices.ContainsFunc(u.valuesOf(f.this), func(v *value) bool { return v.class != nil })
		if !isMethod && (from != nil || u.Len(f.this) < 2) {
			fresh(f.this)
		}
	})
}

// isDeclared reports whether a variable has a declared type that is known.
func (u *unit) isDeclared(v Var) bool {
	return slices.ContainsFunc(u.sources[v], func(s source) bool {
		return s.op != nil && s.op.Kind == summary.Declare && u.Len(s.at.module().variable(s.op.X)) > 0
	})
}

// giveUncalled takes each function of the project's that nothing is seen to call for one that anything may.
func (u *unit) giveUncalled() {
	for _, m := range u.order {
		for _, f := range m.functions[1:] {
			if f != nil && u.pkg.IsProject() && len(f.callers)+len(f.given) == 0 {
				u.give(f, nil)
			}
		}
	}
}
