package usage

import (
	"slices"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/summary"
)

// A call is one place that calls. A built-in function's calls of its callbacks are calls too.
type call struct {
	at site
	// name is the method's, or empty. written is set if the code spells the call.
	name             string
	written, creates bool
	// inDevelopment is set if it seems to be made only in that mode.
	inDevelopment bool
	callee, this  Var
	arguments     []Var
	// more holds an array of the arguments that follow.
	more, result Var

	functions []*function
	nodes     []*value
	// returns holds the node of its result, by the origin of what is called.
	returns []*value
	// inner is the call that it makes as a built-in function, such as that of map's callback.
	inner *call
	// isVisit is set for such a call of an array's method.
	isVisit bool
	// modelled is set if its result has all its sources without that of the call itself.
	modelled bool
	// route is set if it registers handlers, and mounted if its result is a handler that a file exports.
	route, mounted *entry
}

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

func (u *unit) written(f *function, op *summary.Op) {
	c := &call{at: site{f, op.Line}, written: true, inDevelopment: op.InDevelopment, creates: op.Kind == summary.New, callee: f.use(op.X), more: f.use(op.Call.More), result: f.use(op.Dst)}
	for _, r := range op.Call.Regs {
		c.arguments = append(c.arguments, f.use(r))
	}
	if op.Kind == summary.Method {
		c.name, c.this, c.callee = nameIn(op.Name), c.callee, u.NewVar()
		if u.callIndirectly(c) {
			return
		}
		u.load(c.this, &summary.Op{Kind: summary.Load, Name: op.Name}, c.callee, c.at)
		u.callBuiltIn(c)
	} else if op.Y != summary.Unknown {
		c.this = f.use(op.Y)
	}
	if op.Kind == summary.Call && len(c.arguments) == 1 {
		u.Watch(c.callee, func(v *value) {
			if v == f.module.require { // by another name
				c.modelled = true
				u.importInto(c.result, &summary.Op{Kind: summary.Require, Name: op.Name}, c.at)
			}
		})
	}
	u.newCall(c)
}

func (u *unit) newCall(c *call) *call {
	u.calls = append(u.calls, c)
	u.assign(c.result, source{call: c})
	u.Watch(c.callee, func(callee *value) { u.invoke(c, callee) })
	return c
}

// argument returns the variable of an argument that a call spells.
func (c *call) argument(i int) Var {
	if i < len(c.arguments) {
		return c.arguments[i]
	}
	return nothing
}

func (u *unit) invoke(c *call, callee *value) {
	switch callee.kind {
	case closure:
		u.pass(c, callee.function)
	case node:
		// What a method such as find is given may be a query, and no function.
		if (!c.isVisit || callee.mayBeCallback()) && !u.callGlobal(c, callee) {
			u.callOutside(c, callee)
		}
	}
}

func (u *unit) pass(c *call, f *function) {
	c.functions, f.callers = append(c.functions, f), append(f.callers, c)
	if c.creates {
		f.instances++
		u.bear(c.result, u.instance(f.value))
	} else {
		u.Flow(c.this, f.this)
	}
	var spread Var
	if c.more != nothing {
		spread = u.NewVar()
		u.Watch(c.more, func(v *value) { u.Flow(u.lookUp(v, anyName, c.at), spread) })
	}
	for i, param := range f.params {
		if i < len(c.arguments) {
			u.Flow(c.arguments[i], param)
		} else {
			u.Flow(spread, param)
		}
	}
	for i, argument := range append(slices.Clip(c.arguments), spread) {
		if f.rest != nil && (f.Arguments != summary.None || i >= min(len(f.params), len(c.arguments))) {
			u.Flow(argument, u.field(f.rest, anyName))
		}
	}
	u.Flow(f.result, c.result)
}

func (u *unit) callOutside(c *call, callee *value) {
	c.nodes, callee.calls = append(c.nodes, callee), append(callee.calls, c)
	at := slices.IndexFunc(c.returns, func(v *value) bool { return v.origin == callee.origin })
	if at < 0 {
		at, c.returns = len(c.returns), append(c.returns, u.derive(callee, result, c.at))
		c.returns[at].call = c
		if c.inner == nil || callee.exported || !mappers[c.name] && c.name != "then" {
			u.Add(c.result, c.returns[at].id)
		}
		for i, argument := range append(slices.Clip(c.arguments), c.more) {
			u.Watch(argument, func(v *value) {
				if !c.callsBack(i, v, callee) {
					u.hand(v, callee)
				}
			})
		}
	}
	callee.results = append(callee.results, c.returns[at])
}

// callsBack reports whether all that a callee does with an argument is the call's inner one.
func (c *call) callsBack(index int, argument, callee *value) bool {
	return index == 0 && c.inner != nil && !callee.exported && argument.mayBeCallback()
}

// mayBeCallback reports whether a value may be a function, and is no part of a request.
func (v *value) mayBeCallback() bool {
	return v.kind == closure || v.kind == node && (v.exported || v.origin == nil || len(framework.Of(v.origin.name).Routes)+len(framework.Of(v.origin.name).Files) == 0)
}

// hand gives a value to outside code.
func (u *unit) hand(v, callee *value) {
	switch {
	case isInjector(callee), callee.origin != nil && callee.origin.name == globalName && v.kind != closure:
	case v.kind == closure && v.instance == nil:
		u.give(v.function, callee)
		u.Watch(v.function.result, u.escape)
	default:
		u.escape(v)
	}
}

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

// resolveCalls takes a call that has found no callee for one of something unknown, such as a string's method.
func (u *unit) resolveCalls() {
	for _, c := range slices.Clone(u.calls) {
		if !c.written || len(c.functions)+len(c.nodes) > 0 {
			continue
		}
		if callee := u.unknown; c.name != "" {
			u.callOutside(c, u.member(callee, c.name, c.at))
		} else if name := u.loadedName(c.callee); name != "" {
			u.callOutside(c, u.member(callee, name, c.at))
		} else {
			u.callOutside(c, callee)
		}
	}
}

// loadedName returns the name of the property that a variable is read from, or "".
func (u *unit) loadedName(v Var) string {
	for range 4 {
		switch sources := u.sources[v]; {
		case len(sources) != 1:
			return ""
		case sources[0].op != nil && sources[0].op.Kind == summary.Load:
			return nameIn(sources[0].op.Name)
		default:
			v = sources[0].from
		}
	}
	return ""
}
