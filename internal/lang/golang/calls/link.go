package calls

import (
	"cmp"
	"context"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/typeflow"
	"salve/internal/reach/shortest"
)

// One step of each cost is worse than any usual number of those before it.
const (
	likelyCost = 1 << 10
	guessCost  = 1 << 14
	doubtCost  = 1 << 26
)

// fewTargets is the most targets of a dynamic call of which each is likely to run. Beyond
// that, type analysis has mostly merged the values of unrelated callers.
const fewTargets = 4

// A linker turns SSA's functions into a [Graph]'s nodes, in a stable order.
type linker struct {
	*builder
	nodes   []node
	edges   []shortest.Edge[step]
	targets *typeflow.Resolution
	ids     map[*ssa.Function]shortest.Node
	funcs   []*ssa.Function
	// linked counts the funcs whose calls have been added.
	linked int
}

func (b *builder) link(ctx context.Context, targets *typeflow.Resolution) *Graph {
	l := &linker{
		builder: b, targets: targets, ids: map[*ssa.Function]shortest.Node{}, funcs: []*ssa.Function{nil}, linked: 1,
		nodes: make([]node, 1),
	}
	l.expand(ctx, b.entries)
	used := len(l.nodes)
	l.expand(ctx, b.roots)
	certain := len(l.nodes)
	for id := 1; id < len(l.funcs); id++ {
		for _, c := range b.doubtful[l.funcs[id]] {
			l.edges = append(l.edges, shortest.Edge[step]{From: shortest.Node(id), To: l.id(c.callee), Cost: doubtCost, Label: step{At: c.at, Guess: c.guess, Doubtful: true}})
		}
		l.expand(ctx, nil)
	}
	// A path starts at the project's last line, however that is reached.
	for id, n := range l.nodes[:certain] {
		switch {
		case n.Command != nil && b.isEntry[l.funcs[id]]: // a dependency's program
			l.add(shortest.Start, shortest.Node(id), call{})
		case n.Own && id < used:
			l.add(shortest.Start, shortest.Node(id), call{})
		case n.Own:
			l.add(shortest.Start, shortest.Node(id), call{guess: guessUncalled})
		}
	}
	paths, counters := shortest.Search(l.edges, len(l.nodes)), map[string]int{"go.graphs.built": 1, "go.functions.reached": len(l.nodes) - 1}
	counters["go.functions.known"], counters["go.flow.nodes"] = b.flow.Size()
	entries := l.findEntries(paths, used)
	paths, attacks := search(l.nodes, l.edges)
	uses := entries.findUses(ctx, attacks)
	var kept []shortest.Edge[step]
	for _, edge := range l.edges {
		best, _ := paths.Last(edge.To)
		if attack, _ := attacks.Last(edge.To); edge == best || edge == attack || isResolved(l.nodes, edge) {
			kept = append(kept, edge)
		}
		switch {
		case edge.Label.Doubtful:
			counters["go.calls.doubtful"]++
		case edge.Label.Guess != "":
			counters["go.calls.guessed"]++
		default:
			counters["go.calls.resolved"]++
		}
	}
	g := newGraph(b.program, Stored{l.nodes, kept, uses, slices.ContainsFunc(b.units, func(u *unit) bool { return u.Own && len(u.opaque) > 0 })})
	g.Counters = counters
	return g
}

func (l *linker) expand(ctx context.Context, from []*ssa.Function) {
	for _, fn := range from {
		l.id(fn)
	}
	for ; l.linked < len(l.funcs) && ctx.Err() == nil; l.linked++ {
		for _, c := range l.callsOf(l.funcs[l.linked]) {
			l.add(shortest.Node(l.linked), l.id(c.callee), c)
		}
	}
}

func (l *linker) add(from, to shortest.Node, c call) {
	edge := shortest.Edge[step]{From: from, To: to, Cost: 1, Label: step{At: c.at, Guess: c.guess, Likely: c.likely}}
	if c.likely {
		edge.Cost = likelyCost
	} else if c.guess != "" {
		edge.Cost = guessCost
	}
	l.edges = append(l.edges, edge)
}

func (l *linker) id(fn *ssa.Function) shortest.Node {
	id, known := l.ids[fn]
	if known {
		return id
	}
	id = shortest.Node(len(l.funcs))
	n := node{Symbol: l.symbol(fn), Own: l.isOwn(fn), Wrapper: isWrapper(fn)}
	if object, ok := fn.Object().(*types.Func); ok {
		role, _ := frameworks.RoleOf(object)
		n.Setup = role == frameworks.Setup
	}
	if u := l.unitOf(fn); u != nil && u.StartedAt.File != "" {
		n.Command = &u.StartedAt
	}
	l.ids[fn], l.funcs, l.nodes = id, append(l.funcs, fn), append(l.nodes, n)
	return id
}

func (l *linker) callsOf(fn *ssa.Function) []call {
	var calls []call
	for instr := range instructions(fn) {
		site, isCall := instr.(ssa.CallInstruction)
		if !isCall {
			continue
		}
		callees := slices.Clone(l.targets.Callees(site))
		slices.SortFunc(callees, func(a, b *ssa.Function) int { return cmp.Compare(l.fullName(a), l.fullName(b)) })
		c := l.dispatch(site, callees)
		for _, callee := range callees {
			at := site.Pos()
			if isWrapper(fn) {
				at = token.NoPos
			} else if isInitializer(callee) {
				at = l.importOf(fn, callee)
			}
			calls = append(calls, call{callee, at, c.guess, c.likely})
		}
	}
	return append(calls, l.unseenCalls(fn)...)
}

// dispatch returns how certain it is that a site calls each of its targets. The project's
// call through an interface of its own is likely for all that flow there.
func (l *linker) dispatch(site ssa.CallInstruction, callees []*ssa.Function) call {
	if len(callees) < 2 {
		return call{}
	}
	var symbols []string
	for _, callee := range callees {
		if len(symbols) <= fewTargets && !slices.Contains(symbols, l.symbol(callee)) {
			symbols = append(symbols, l.symbol(callee))
		}
	}
	if len(symbols) == 1 {
		return call{}
	}
	likely := len(symbols) <= fewTargets
	if method := site.Common().Method; method != nil && l.isOwn(site.Parent()) {
		declarer := l.byTypes[method.Pkg()]
		likely = likely || declarer != nil && declarer.Own
	}
	return call{guess: guessDynamic, likely: likely}
}

// importOf returns the line by which one initializer runs another.
func (l *linker) importOf(fn, callee *ssa.Function) token.Pos {
	for _, file := range l.unitOf(fn).Files {
		for _, imported := range file.Imports {
			if file.Role == program.Built && imported.Path == callee.Pkg.Pkg.Path() {
				return imported.Pos
			}
		}
	}
	return token.NoPos
}

func isInitializer(fn *ssa.Function) bool { return fn.Synthetic == "package initializer" }

// isWrapper reports whether SSA made a function only to call another.
func isWrapper(fn *ssa.Function) bool {
	return fn.Synthetic != "" && fn.Parent() == nil && !isInitializer(fn) && !strings.HasPrefix(fn.Synthetic, "instance of")
}

func (b *builder) unitOf(fn *ssa.Function) *unit {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	switch {
	case fn.Pkg != nil:
		return b.byTypes[fn.Pkg.Pkg]
	case fn.Object() != nil:
		return b.byTypes[fn.Object().Pkg()]
	}
	return nil
}

func (b *builder) isOwn(fn *ssa.Function) bool {
	u := b.unitOf(fn)
	return u != nil && u.Own && !isWrapper(fn)
}

// fullName tells apart the instances and wrappers that share a symbol.
func (b *builder) fullName(fn *ssa.Function) string {
	if b.fullNames[fn] == "" {
		b.fullNames[fn] = fn.String()
	}
	return b.fullNames[fn]
}

// symbol names a function as advisories do. An initializer has its package's name.
func (b *builder) symbol(fn *ssa.Function) string {
	if b.symbols[fn] == "" {
		b.symbols[fn] = b.spell(fn)
	}
	return b.symbols[fn]
}

func (b *builder) spell(fn *ssa.Function) string {
	object, _ := fn.Object().(*types.Func)
	switch {
	case fn.Parent() != nil:
		return b.symbol(fn.Parent()) + ".func" + fn.Name()[strings.LastIndex(fn.Name(), "$")+1:]
	case isInitializer(fn):
		return fn.Pkg.Pkg.Path()
	case object == nil || object.Pkg() == nil:
		return fn.Name()
	}
	name := object.Name()
	if receiver := object.Signature().Recv(); receiver != nil {
		t := types.Unalias(receiver.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	return object.Pkg().Path() + "." + name
}
