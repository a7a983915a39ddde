package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach/pointsto"
)

// The most values that a variable is followed with. Any more are lost sight of.
const (
	projectLimit    = 40
	dependencyLimit = 12
)

// The most that is analysed of one file and of one package, unless it is the project's own source.
const (
	maxModuleBytes = 400 << 10
	maxUnitBytes   = 1 << 20
)

// A Var holds the values that a register or a property may be.
type Var = pointsto.Var

// nothing is the variable of undefined.
const nothing Var = 0

// A unit is one package's code, solved alone.
type unit struct {
	*pointsto.Solver[func(*value)]
	analysis *Analysis
	pkg      *program.Package
	// isBuild is set for the project's files that only its build runs.
	isBuild bool
	// importsUnseen is set if an import that is computed, or that finds nothing, may mean any of its files.
	importsUnseen bool

	// modules holds those that were read, and order lists them.
	modules map[program.File]*module
	order   []*module
	bytes   int
	// unread lists the files that run, and were not.
	unread []program.File
	values []*value
	// sources holds all that each variable is assigned from.
	sources map[Var][]source
	// shared marks the variables that several functions use.
	shared map[Var]bool
	calls  []*call
	stores map[string][]store
	// pending holds the work that waits until no variable changes.
	pending []func()

	// unknown is the node of which nothing is known, and global that of the global object.
	unknown, global     *value
	unknowns, constants Var
	imports             []*imported
	origins             map[origin]*origin
	// named holds the nodes by their last step.
	named map[string][]*value

	entries     []*entry
	entryAt     map[entryKey]*entry
	decorations []*decoration
	handsTo     map[origin]map[*origin]bool
	indexed     bool
	changes     *changes
	writes      *bool
	tested      map[*value][]*call
	strings     map[string]bool
}

type module struct {
	program.File
	*summary.Module
	unit      *unit
	variables []Var
	users     []int32
	functions []*function
	exports   Var
	namespace Var
	// require is the node of its own.
	require *value
	// imports are the unit's own modules that it loads.
	imports []*module
	// signs holds the places where its own code shows that it runs.
	signs Place
}

type function struct {
	*summary.Function
	module       *module
	index        int32
	params       []Var
	this, result Var
	value        *value
	// callers are the unit's own calls of it.
	callers []*call
	// instances counts those of them that use "new".
	instances int
	entries   []*entry
	// rest is the array of all that it takes as "arguments" or as a rest parameter.
	rest *value
	// given holds the origins of the outside callers that its parameters have nodes for.
	given map[*origin]bool
}

func (f *function) start() site { return site{f, f.Line} }

// name is for a sentence, which must hold no line but in a place.
func (f *function) name() string { return cmp.Or(f.Name, "a callback") }

func (f *function) label() string { return flow.Label(f.module.File, f.Function, f.index) }

// A source is one thing that a variable is assigned from. Exactly one of from, op, value and param is set.
type source struct {
	from Var
	// own is set if from is a property's value in its object's literal.
	own bool
	// op is a step at a site, and call what it calls, if anything.
	op   *summary.Op
	at   site
	call *call
	// value is made here.
	value *value
	// param is the function that gets it as its argument number index, or if rest is set, as an array of those from there on.
	param *function
	index int
	rest  bool
}

// receiver is the index of "this" among a function's parameters.
const receiver = -1

func (a *Analysis) newUnit(pkg *program.Package) *unit {
	u := &unit{
		analysis: a, pkg: pkg, modules: map[program.File]*module{}, values: []*value{nil}, sources: map[Var][]source{}, shared: map[Var]bool{},
		stores: map[string][]store{}, origins: map[origin]*origin{}, named: map[string][]*value{},
	}
	u.unknown, u.global = u.newValue(node, site{}), u.newValue(node, site{})
	u.global.origin, u.global.exported = u.originOf(globalName, nil), true
	limit := dependencyLimit
	if pkg.IsProject() {
		limit = projectLimit
	}
	u.Solver = pointsto.New(pointsto.Config[func(*value)]{
		Apply: func(see *func(*value), id pointsto.Object) { (*see)(u.values[id]) },
		Limit: limit, Unknown: u.unknown.id,
		Overflow: func(_ Var, id pointsto.Object) { u.lose(u.values[id], nil, u.values[id].at) },
	})
	u.unknowns, u.constants = u.Constant(u.unknown.id), u.NewVar()
	u.sources[u.unknowns], u.sources[u.constants] = []source{{value: u.unknown}}, []source{{op: &summary.Op{Kind: summary.Compute, Call: &summary.Arguments{}}}}
	return u
}

func (u *unit) solve(files []program.File) {
	// If a package is too large for all of it to be read, what imports others comes first.
	if solver := u.analysis.solver; !u.pkg.IsProject() {
		slices.SortStableFunc(files, func(a, b program.File) int { return cmp.Compare(solver.Outward(b), solver.Outward(a)) })
	}
	for _, file := range files {
		u.read(file)
	}
	for i := 0; i < len(u.order) && u.analysis.ctx.Err() == nil; i++ {
		m := u.order[i]
		for index := range m.Functions {
			if u.pkg.IsProject() || u.analysis.solver.Runs(m.File, int32(index)) {
				u.run(m.function(int32(index)))
			}
		}
	}
	for _, m := range u.order {
		if u.isOffered(m) {
			u.Watch(m.exports, u.escape)
		}
	}
	// Each stage makes up for what those before it left without a value.
	for _, stage := range []func(){u.findEntries, u.giveUncalled, u.resolveCalls, u.findEntries} {
		u.settle()
		stage()
	}
	u.settle()
}

func (u *unit) settle() {
	for u.Propagate(u.analysis.ctx); len(u.pending) > 0 && u.analysis.ctx.Err() == nil; u.Propagate(u.analysis.ctx) {
		pending := u.pending
		u.pending = nil
		for _, task := range pending {
			task()
		}
	}
}

// read returns a file's module, or nil if it cannot be analysed.
func (u *unit) read(file program.File) *module {
	if m, tried := u.modules[file]; tried {
		return m
	}
	u.modules[file] = nil
	if !summary.IsScript(file.Path) {
		return nil
	}
	text, err := file.Read()
	if err != nil || len(text) > maxModuleBytes && (!u.pkg.IsProject() || summary.IsOpaque(text)) || !u.pkg.IsProject() && u.bytes+len(text) > maxUnitBytes {
		return nil
	}
	u.bytes += len(text)
	read := u.analysis.roots.Summaries.WithData(file.Path, text)
	if read.Unparsed {
		return nil
	}
	m := &module{File: file, Module: read, unit: u, variables: make([]Var, read.Registers), users: make([]int32, read.Registers), functions: make([]*function, len(read.Functions))}
	u.modules[file], u.order = m, append(u.order, m)
	top := m.function(0).start()
	self, exports := u.newValue(object, top), u.newValue(object, top)
	m.exports = u.field(self, "exports")
	u.bear(m.exports, exports)
	u.bear(m.variable(summary.ExportsReg), exports)
	u.bear(m.variable(summary.ModuleReg), self)
	m.require = u.newValue(node, top)
	u.Add(m.variable(summary.RequireReg), m.require.id)
	u.assign(m.variable(summary.RequireReg), source{value: u.unknown})
	return m
}

func (m *module) variable(r summary.Reg) Var {
	switch r {
	case summary.None:
		return nothing
	case summary.Unknown:
		return m.unit.unknowns
	case summary.Primitive:
		return m.unit.constants
	}
	if m.variables[r] == nothing {
		m.variables[r] = m.unit.NewVar()
	}
	return m.variables[r]
}

// use is [module.variable] for a register that a function uses.
func (f *function) use(r summary.Reg) Var {
	m, v := f.module, f.module.variable(r)
	if m.users[r] == 0 {
		m.users[r] = f.index + 1
	} else if m.users[r] != f.index+1 {
		m.unit.shared[v] = true
	}
	return v
}

func (m *module) function(index int32) *function {
	if m.functions[index] != nil {
		return m.functions[index]
	}
	u, f := m.unit, &function{Function: &m.Functions[index], module: m, index: index}
	m.functions[index], f.value = f, u.newValue(closure, f.start())
	f.value.function, f.this, f.result = f, f.use(f.This), f.use(f.Result)
	u.assign(f.this, source{param: f, index: receiver})
	for i, r := range f.Params {
		f.params = append(f.params, f.use(r))
		u.assign(f.params[i], source{param: f, index: i})
	}
	for r, from := range map[summary.Reg]int{f.Rest: len(f.Params), f.Arguments: 0} {
		if r != summary.None {
			if f.rest == nil {
				f.rest = u.newValue(list, f.start())
			}
			u.Add(m.variable(r), f.rest.id)
			u.assign(m.variable(r), source{param: f, index: from, rest: true})
		}
	}
	return f
}

func (u *unit) assign(to Var, from source) {
	if to != nothing && to != u.unknowns && to != u.constants {
		u.sources[to] = append(u.sources[to], from)
	}
}

func (u *unit) copy(from, to Var) {
	if from != nothing && to != u.constants {
		u.Flow(from, to)
		u.assign(to, source{from: from})
	}
}

// bear puts a value in the variable of the expression that makes it.
func (u *unit) bear(to Var, v *value) {
	u.Add(to, v.id)
	u.assign(to, source{value: v})
}

func (u *unit) run(f *function) {
	if !u.pkg.IsProject() {
		u.analysis.steps += len(f.Ops)
	}
	for i := range f.Ops {
		u.step(f, &f.Ops[i])
	}
}

func (u *unit) step(f *function, op *summary.Op) {
	at, name := site{f, op.Line}, nameIn(op.Name)
	dst, x, y := f.use(op.Dst), f.use(op.X), f.use(op.Y)
	switch op.Kind {
	case summary.Copy, summary.Await:
		u.copy(x, dst)
	case summary.Closure:
		u.bear(dst, f.module.function(op.Function).value)
	case summary.Object:
		u.literal(dst, object, at)
	case summary.Array, summary.Map, summary.Set:
		u.literal(dst, list, at)
	case summary.Load, summary.Iterate:
		u.load(x, op, dst, at)
	case summary.Store:
		if op.X == summary.ExportsReg && f.index == 0 && path.Ext(f.module.Path) == ".svelte" { // it is a property of the component
			u.bear(y, u.unknown)
		}
		u.storeAll(x, name, y, at)
	case summary.Getter:
		got := u.NewVar()
		u.newCall(&call{at: at, callee: y, this: x, result: got})
		u.storeAll(x, name, got, at)
	case summary.Setter:
		given := u.NewVar()
		u.load(x, &summary.Op{Kind: summary.Load, Name: op.Name}, given, at)
		u.newCall(&call{at: at, callee: y, this: x, arguments: []Var{given}})
	case summary.Spread, summary.Inherit:
		u.Watch(x, func(heir *value) { u.inherit(heir, y, at) })
	case summary.Escape:
		u.Watch(x, func(v *value) { u.lose(v, nil, at) })
	case summary.Call, summary.Method, summary.New:
		u.written(f, op)
	case summary.Require, summary.Import, summary.TypeImport:
		u.importInto(dst, op, at)
	case summary.Declare:
		u.assign(dst, source{op: op, at: at})
		u.Watch(x, func(class *value) { u.declare(dst, class) })
	case summary.Global:
		u.load(u.holder(u.global), &summary.Op{Kind: summary.Load, Name: op.Name}, dst, at)
	case summary.Literal, summary.Concat, summary.Compute, summary.Key:
		if op.Kind == summary.Compute {
			u.Watch(x, func(v *value) { v.typeTested = v.kind == node && v.step != "" })
		}
		u.assign(dst, source{op: op, at: at})
	case summary.Decorate:
		u.decorations = append(u.decorations, &decoration{op: op, at: at, decorator: x, class: y})
	}
}

func (u *unit) literal(dst Var, kind kind, at site) {
	v := u.newValue(kind, at)
	v.literal = dst
	u.bear(dst, v)
}

// nameIn returns the step that a property's name is.
func nameIn(name summary.Pattern) string {
	if !name.Exact || name.Prefix == result {
		return anyName
	}
	return name.Prefix
}

// textIn returns the string that a literal spells, if it is one.
func textIn(literal string) (string, bool) {
	if len(literal) < 2 || literal[0] != '\'' && literal[0] != '"' {
		return "", false
	}
	return literal[1 : len(literal)-1], true
}

func words(text string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		all[word] = true
	}
	return all
}
