package calls

import (
	"cmp"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
	"salve/internal/lang/golang/taint"
	"salve/internal/reach/shortest"
)

// An entry is a way in for an attacker. It has a node of its own, which leads to the code that it runs.
type entry struct {
	// Label names it for a reader, as "POST /login".
	Label string
	Kind  frameworks.Kind
	// Server is set for a call that answers clients, as against one of its handlers.
	Server bool
}

// The costs of starting at an entry. Of two that lead to a flaw, the one that says more is shown.
const (
	routeCost   = 1
	generalCost = 8
)

// A stretch is the calls that a function makes between two positions, and that an entry leads to.
type stretch struct {
	node     shortest.Node
	from, to token.Pos
}

// entries finds a program's entry points, and adds them to a linker's graph.
type entries struct {
	*linker
	// paths are those from the project's code, and used counts the nodes that its programs and its API lead to.
	paths     *shortest.Paths[step]
	used      int
	stretches map[*ssa.Function][]stretch
	// handlers holds the functions whose arguments are an attacker's.
	handlers map[*ssa.Function]bool
	// serving holds the packages that take in clients. inService, inCommand and inLibrary
	// hold all those that each kind of product has.
	serving, inService, inCommand, inLibrary map[*unit]bool
	// ownCallers holds the project's direct calls of each function.
	ownCallers map[*ssa.Function][]ssa.CallInstruction
}

func (l *linker) findEntries(paths *shortest.Paths[step], used int) *entries {
	e := &entries{
		linker: l, paths: paths, used: used, stretches: map[*ssa.Function][]stretch{}, handlers: map[*ssa.Function]bool{},
		serving: map[*unit]bool{}, inService: map[*unit]bool{}, inCommand: map[*unit]bool{}, inLibrary: map[*unit]bool{},
		ownCallers: map[*ssa.Function][]ssa.CallInstruction{},
	}
	var modelled []ssa.CallInstruction
	for _, fn := range l.funcs[1:used] {
		if l.isStd(fn) || isWrapper(fn) {
			continue
		}
		own := l.isOwn(fn)
		for instr := range instructions(fn) {
			site, ok := instr.(ssa.CallInstruction)
			if !ok || !site.Pos().IsValid() {
				continue
			}
			if callee := site.Common().StaticCallee(); own && callee != nil {
				e.ownCallers[callee] = append(e.ownCallers[callee], site)
			}
			if role, _ := frameworks.RoleOf(taint.Called(site.Common())); role != frameworks.None {
				modelled = append(modelled, site)
			}
		}
	}
	for _, site := range modelled {
		e.addModelled(site)
	}
	e.addUnregistered(func(kind frameworks.Kind) bool { return kind != frameworks.Command })
	e.addProducts()
	return e
}

var kindLabels = map[frameworks.Kind]string{
	frameworks.HTTP: "HTTP", frameworks.WebSocket: "WebSocket", frameworks.RPC: "RPC", frameworks.Socket: "socket", frameworks.Queue: "queue", frameworks.Command: "command",
}

func (e *entries) addModelled(site ssa.CallInstruction) {
	role, kind := frameworks.RoleOf(taint.Called(site.Common()))
	own, operands := e.isOwn(site.Parent()), taint.Spread(site.Common())
	switch {
	case role == frameworks.Serves && len(operands) > 0:
		// With no handler and no routes it is a debugging aid, and makes no service of a command.
		last, isConst := operands[len(operands)-1].(*ssa.Const)
		e.addStretch(site, site.Pos(), entry{kindLabels[kind] + " server", kind, true}, !isConst || !last.IsNil())
	case role == frameworks.Receives && kind == frameworks.Queue:
		e.addStretch(site, lastPosition, entry{"queue message", kind, false}, true)
	case role == frameworks.Receives && !e.isListener(site.Parent()):
		e.addStretch(site, lastPosition, entry{kindLabels[kind] + " connection", kind, true}, true)
	case role == frameworks.Services && len(operands) > 0:
		e.addService(site, operands[len(operands)-1], kind)
	case own && (role == frameworks.Routes || role == frameworks.Middleware || role == frameworks.Groups):
		label, cost := e.routeLabel(site, kind), int32(routeCost)
		if role != frameworks.Routes {
			label, cost = kindLabels[kind]+" middleware", generalCost
		}
		for _, handler := range e.handlersIn(site, kind) {
			e.addHandler(site.Parent(), site.Pos(), entry{label, kind, false}, handler, cost)
		}
	}
}

// isListener reports whether a function only hands connections on, as the Accept method of a wrapper does.
func (e *entries) isListener(fn *ssa.Function) bool {
	return fn.Signature.Recv() != nil && fn.Name() == "Accept"
}

const lastPosition = token.Pos(1<<31 - 1)

func (e *entries) addEntry(at token.Pos, way entry, cost int32, like node) shortest.Node {
	id := shortest.Node(len(e.nodes))
	like.Wrapper, like.Entry = true, &way
	e.nodes = append(e.nodes, like)
	e.edges = append(e.edges, shortest.Edge[step]{From: shortest.Start, To: id, Cost: cost, Label: step{At: at}})
	return id
}

// addHandler adds an entry at a position in one function, which runs another.
func (e *entries) addHandler(in *ssa.Function, at token.Pos, way entry, handler *ssa.Function, cost int32) {
	id, linked := e.ids[handler]
	if !linked {
		return
	}
	e.add(e.addEntry(at, way, cost, node{Own: true, Command: e.nodes[e.ids[in]].Command}), id, call{})
	if e.handlers[handler] = true; way.Kind != frameworks.Command && way.Kind != frameworks.Library {
		e.serving[e.unitOf(in)] = true
	}
	if declared := e.declaration(handler); declared != nil {
		e.handlers[declared] = true
	}
}

// declaration returns the method that a wrapper calls, or nil.
func (e *entries) declaration(fn *ssa.Function) *ssa.Function {
	if object, ok := fn.Object().(*types.Func); ok && isWrapper(fn) {
		return e.ssa.FuncValue(object)
	}
	return nil
}

// addStretch adds an entry for the calls of a function from a site to a position. If that is in
// a dependency, it counts only where the project's call leads there with no guess.
func (e *entries) addStretch(site ssa.CallInstruction, to token.Pos, way entry, serves bool) {
	fn, at, in, cost := site.Parent(), site.Pos(), e.unitOf(site.Parent()), int32(routeCost)
	if !e.isOwn(fn) {
		edges := e.paths.To(e.ids[fn])
		if len(edges) < 2 || e.paths.Cost(e.ids[fn]) >= likelyCost || !e.nodes[edges[1].From].Own || !edges[1].Label.At.IsValid() || isInitializer(e.funcs[edges[1].From]) {
			return
		}
		at, in, cost = edges[1].Label.At, e.unitOf(e.funcs[edges[1].From]), generalCost+int32(e.paths.Cost(e.ids[fn]))
	}
	id := e.addEntry(at, way, cost, node{Own: e.isOwn(fn)})
	e.stretches[fn] = append(e.stretches[fn], stretch{id, site.Pos(), to})
	e.serving[in] = e.serving[in] || serves
	for _, c := range e.callsOf(fn) {
		if site.Pos() <= c.at && c.at <= to {
			e.add(id, e.ids[c.callee], c)
		}
	}
}

// addService adds the methods of what is registered as an RPC service. Generated code
// does that in a function that the project calls with its own type.
func (e *entries) addService(site ssa.CallInstruction, service ssa.Value, kind frameworks.Kind) {
	if change, ok := service.(*ssa.ChangeInterface); ok {
		service = change.X
	}
	sites := map[ssa.CallInstruction]ssa.Value{site: service}
	order := []ssa.CallInstruction{site}
	if param, ok := service.(*ssa.Parameter); ok {
		order = e.ownCallers[site.Parent()]
		for _, caller := range order {
			sites[caller] = caller.Common().Args[slices.Index(site.Parent().Params, param)]
		}
	}
	asked, _ := service.Type().Underlying().(*types.Interface)
	for _, registration := range order {
		if !e.isOwn(registration.Parent()) {
			continue
		}
		for _, source := range e.sources(sites[registration]) {
			box, ok := source.(*ssa.MakeInterface)
			if !ok {
				continue
			}
			for selection := range e.ssa.MethodSets.MethodSet(box.X.Type()).Methods() {
				method := selection.Obj().(*types.Func)
				if !method.Exported() || asked != nil && !asked.Empty() && !declares(asked, method.Name()) {
					continue
				}
				way := entry{"RPC " + frameworks.Name(method), kind, false}
				e.addHandler(registration.Parent(), registration.Pos(), way, e.ssa.FuncValue(method), routeCost)
			}
		}
	}
}

func declares(t *types.Interface, name string) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return m.Name() == name })
}

// addUnregistered adds the project's functions that have a handler's signature and are
// handed on, where no model says by what: in a table of routes, say, or in a server's field.
func (e *entries) addUnregistered(wanted func(frameworks.Kind) bool) {
	add := func(in *ssa.Function, at token.Pos, handler *ssa.Function) {
		if handler == nil || e.handlers[handler] || !at.IsValid() {
			return
		}
		if request, kind := frameworks.Request(handler.Signature); request != nil && wanted(kind) && e.isOwn(cmp.Or(e.declaration(handler), handler)) {
			e.addHandler(in, at, entry{kindLabels[kind] + " handler " + path.Base(e.symbol(handler)), kind, false}, handler, generalCost)
		}
	}
	for _, fn := range e.funcs[1:e.used] {
		if !e.isOwn(fn) {
			continue
		}
		for _, c := range e.unseenCalls(fn) {
			if c.guess == guessValue {
				add(fn, c.at, c.callee)
			}
		}
		for instr := range instructions(fn) {
			if box, ok := instr.(*ssa.MakeInterface); ok {
				if handler := e.serveHTTP(box.X.Type()); handler != nil && e.isOwn(handler) {
					add(fn, handler.Pos(), handler)
				}
			}
		}
	}
}

// addProducts adds the commands and the API of a project that has no service. Beside
// one, those are mostly its operator's tools and its own packages.
func (e *entries) addProducts() {
	var commands []*ssa.Function
	for _, fn := range e.entries {
		u := e.unitOf(fn)
		if u.Name != "main" || fn.Name() != "main" || fn.Signature.Recv() != nil {
			continue
		}
		packages, kind := importsOf(u), e.inCommand
		if slices.ContainsFunc(packages, func(p *unit) bool { return e.serving[p] }) {
			kind = e.inService
		} else {
			commands = append(commands, fn)
		}
		for _, p := range packages {
			kind[p] = true
		}
	}
	if len(e.inService) == 0 {
		for _, fn := range commands {
			e.addHandler(fn, fn.Pos(), entry{"command " + path.Base(frameworks.Unversioned(e.unitOf(fn).Path)), frameworks.Command, false}, fn, routeCost)
		}
		e.addUnregistered(func(kind frameworks.Kind) bool { return kind == frameworks.Command })
	}
	for _, fn := range e.entries {
		u := e.unitOf(fn)
		isPublic := u.Name != "main" && !strings.Contains(u.Path+"/", "/internal/")
		if isInitializer(fn) || fn.Name() == "main" || !u.Plugin && (!isPublic || len(e.inService) > 0) {
			continue
		}
		e.inLibrary[u] = true
		e.addHandler(fn, fn.Pos(), entry{e.symbol(fn), frameworks.Library, false}, fn, generalCost)
	}
}

// importsOf returns a package with all that it imports.
func importsOf(u *unit) []*unit {
	all, seen := []*unit{u}, map[*unit]bool{u: true}
	for next := 0; next < len(all); next++ {
		for _, imported := range all[next].imports {
			if !seen[imported] {
				seen[imported], all = true, append(all, imported)
			}
		}
	}
	return all
}
