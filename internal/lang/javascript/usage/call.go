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
