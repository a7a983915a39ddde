package usage

import (
	"salve/internal/lang/javascript/summary"
)

var (
	// visitors are the methods that call their first argument with each item, and mappers those of them that return its results.
	visitors = words("forEach map flatMap filter find findLast findIndex some every sort reduce reduceRight")
	mappers  = words("map flatMap reduce reduceRight")
	adders   = words("push unshift add set splice fill")
	movers   = words("shift unshift splice sort reverse")
	pickers  = words("pop shift at get find findLast")
	// keepers are the functions that return their first argument, or a promise or a copy of it.
	keepers = words("Promise.resolve Promise.all Array.from structuredClone promisify Object.freeze")
)

// callIndirectly reports whether a method is call, apply or bind, and if so calls it.
func (u *unit) callIndirectly(c *call) bool {
	if c.name != "call" && c.name != "apply" && c.name != "bind" {
		return false
	}
	if adders[u.loadedName(c.this)] && len(c.arguments) > 1 { // as in push.apply(list, more)
		added := []Var{u.items(c.arguments[1], c.at)}
		if c.name != "apply" {
			added = c.arguments[1:]
		}
		u.callBuiltIn(&call{at: c.at, name: "push", this: c.arguments[0], arguments: added, more: c.more})
	}
	inner := &call{at: c.at, written: true, callee: c.this, this: c.argument(0), more: c.more, result: c.result}
	if len(c.arguments) > 0 {
		inner.arguments = c.arguments[1:]
	}
	switch {
	case c.name == "apply":
		inner.arguments, inner.more = nil, max(c.argument(1), c.more)
	case c.name == "bind" && len(inner.arguments) == 0 && c.more == nothing:
		u.copy(c.this, c.result)
		u.Watch(c.this, func(v *value) {
			if v.kind == closure {
				u.copy(c.argument(0), v.function.this)
			}
		})
		inner = nil
	case c.name == "bind":
		inner.more, inner.result = u.unknowns, nothing
		u.copy(u.unknowns, c.result)
	}
	if inner != nil {
		u.newCall(inner)
	}
	// An object may have a method of its own by that name.
	u.Watch(c.this, func(v *value) {
		if v.kind == object {
			u.Flow(u.lookUp(v, c.name, c.at), c.callee)
		}
	})
	c.written, c.modelled = false, true
	u.newCall(c)
	return true
}

// callBuiltIn does what a method would, if it is one of an array, a map, a set or a promise.
func (u *unit) callBuiltIn(c *call) {
	switch name := c.name; {
	case len(c.arguments) == 0:
	case name == "then":
		c.inner = u.newCall(&call{at: c.at, callee: c.arguments[0], arguments: []Var{c.this}, result: c.result})
		u.newCall(&call{at: c.at, callee: c.argument(1), arguments: []Var{u.unknowns}, result: c.result})
	case name == "catch" || name == "finally":
		c.inner, c.modelled = u.newCall(&call{at: c.at, callee: c.arguments[0], arguments: []Var{u.unknowns}, result: c.result}), true
		u.copy(c.this, c.result)
	case name == "pipe": // what is read is written to the argument
		write := &call{at: c.at, name: "write", callee: u.NewVar(), this: c.arguments[0], arguments: []Var{c.this}}
		u.load(write.this, &summary.Op{Kind: summary.Load, Name: summary.Pattern{Prefix: write.name, Exact: true}}, write.callee, c.at)
		u.newCall(write)
	case visitors[name]:
		u.visit(c)
	}
	u.Watch(c.this, func(v *value) {
		if v.kind != list || c.name == anyName {
			return
		}
		v.shuffled = v.shuffled || movers[c.name]
		switch c.written = false; {
		case adders[c.name]:
			for i, argument := range c.arguments {
				if c.name == "set" && i == 0 {
					u.store(v, summary.MapKeys, argument, false, c.at)
				} else {
					u.store(v, anyName, argument, false, c.at)
				}
			}
			if c.more != nothing {
				u.store(v, anyName, u.items(c.more, c.at), false, c.at)
			}
		case c.name == "concat":
			for _, argument := range c.arguments {
				u.Flow(argument, c.result)
			}
		}
		if pickers[c.name] {
			u.Flow(u.lookUp(v, anyName, c.at), c.result)
		} else if !mappers[c.name] && c.name != "then" {
			u.Add(c.result, v.id)
		}
	})
}

func (u *unit) items(of Var, at site) Var {
	items := u.NewVar()
	u.load(of, &summary.Op{Kind: summary.Iterate}, items, at)
	return items
}

// visit calls a method's first argument with the receiver's items.
func (u *unit) visit(c *call) {
	// An object of the unit's own has its own method of that name.
	walked := u.NewVar()
	u.assign(walked, source{from: c.this})
	u.Watch(c.this, func(v *value) {
		if v.kind == list || v.kind == node {
			u.Add(walked, v.id)
		}
	})
	items, keys := u.items(walked, c.at), u.NewVar()
	u.assign(keys, source{from: c.this, op: &summary.Op{Kind: summary.Key}, at: c.at})
	c.inner = &call{at: c.at, callee: c.arguments[0], this: c.argument(1), arguments: []Var{items, keys, walked}, isVisit: true}
	switch c.name {
	case "sort":
		c.inner.arguments = []Var{items, items}
	case "reduce", "reduceRight":
		if u.copy(c.argument(1), c.result); len(c.arguments) == 1 {
			u.copy(items, c.result)
		}
		c.inner.this, c.inner.arguments, c.inner.result = nothing, []Var{c.result, items, keys, walked}, c.result
	case "map", "flatMap":
		made := u.newValue(list, c.at)
		u.bear(c.result, made)
		c.inner.result = u.NewVar()
		u.store(made, anyName, c.inner.result, true, c.at)
		if c.name == "flatMap" {
			u.copy(c.inner.result, c.result)
		}
	}
	u.newCall(c.inner)
}

// callGlobal reports whether a callee is one of the few whose work is known, and if so calls it.
func (u *unit) callGlobal(c *call, callee *value) bool {
	if !callee.exported || !callee.origin.isPlatform() || len(c.arguments) == 0 {
		return false
	}
	switch name := callee.dotted(); {
	case keepers[name] && (len(c.arguments) == 1 || name != "Array.from"):
		u.copy(c.arguments[0], c.result)
	case name == "Promise":
		resolve := &function{Function: &summary.Function{Line: c.at.line}, module: c.at.module(), index: c.at.function.index, params: []Var{u.NewVar()}}
		resolve.value = u.newValue(closure, c.at)
		resolve.value.function = resolve
		u.assign(resolve.params[0], source{param: resolve})
		u.copy(resolve.params[0], c.result)
		u.newCall(&call{at: c.at, callee: c.arguments[0], arguments: []Var{u.holder(resolve.value), u.constants}})
	case name == summary.JSXFactory:
		u.render(c)
	default:
		return false
	}
	c.modelled, c.written = true, false
	return true
}

// render calls an element's component with its attributes. A tag that is a string is the page's own.
func (u *unit) render(c *call) {
	props := u.newValue(object, c.at)
	u.inherit(props, c.argument(1), c.at)
	for _, child := range c.arguments[min(2, len(c.arguments)):] {
		u.store(props, "children", child, false, c.at)
	}
	u.newCall(&call{at: c.at, written: true, callee: c.arguments[0], arguments: []Var{u.holder(props)}, result: c.result})
}
