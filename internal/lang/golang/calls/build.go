// Package calls builds the call graph of one build, by the method of
// govulncheck: SSA, and two rounds of variable type analysis. That tool's library
// gives only findings; verdicts need the graph itself, with its guesses marked.
package calls

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/templates"
)

type builder struct {
	program *program.Program
	units   []*unit
	byTypes map[*types.Package]*unit
	ssa     *ssa.Program
	// roots are the project's functions. Of those, the entries are the ones that
	// the runtime or another module can call.
	roots, entries []*ssa.Function
	// named holds the functions that opaque code names.
	named map[*ssa.Function][]call
	// methods holds those of this build that have a body, by name.
	methods map[string][]*ssa.Function
	// doubtful holds the calls that can be neither shown nor ruled out.
	doubtful  map[*ssa.Function][]call
	templates *templates.Set
	// hidden are the calls that no Go statement makes, and ends the functions that they name.
	hidden []mention.HiddenCall
	ends   map[string]*ssa.Function
	// opaqueMethods holds the methods of interfaces that opaque code names.
	opaqueMethods []opaqueMethod

	symbols, fullNames map[*ssa.Function]string
}

// Build returns the graph, which is partial if its Fault is set. It fails only
// when ctx ends.
func Build(ctx context.Context, prog *program.Program, bound *mention.Bound, texts *templates.Set) (*Graph, error) {
	b := &builder{
		program: prog, units: order(prog, bound), byTypes: map[*types.Package]*unit{},
		named: map[*ssa.Function][]call{}, methods: map[string][]*ssa.Function{},
		symbols: map[*ssa.Function]string{}, fullNames: map[*ssa.Function]string{},
		doubtful: map[*ssa.Function][]call{}, templates: texts, hidden: bound.HiddenCalls(), ends: map[string]*ssa.Function{},
	}
	for _, hidden := range b.hidden {
		b.ends[hidden.From], b.ends[hidden.To] = nil, nil
	}
	// The first result counts. A worker that panics can leave others waiting for it.
	results := make(chan *Graph, runtime.GOMAXPROCS(0)+1)
	guard := func() {
		if cause := recover(); cause != nil {
			results <- &Graph{Fault: fmt.Sprintf("its calls could not be followed (%v)", cause)}
		}
	}
	go func() {
		defer guard()
		if checkAll(ctx, prog, b.units); ctx.Err() != nil {
			return
		}
		fault := b.translate(ctx, guard)
		if ctx.Err() == nil {
			g := b.link(b.resolve())
			g.Fault = fault
			results <- g
		}
	}()
	select {
	case g := <-results:
		return g, ctx.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// translate builds SSA, and returns the first reason that a package has none.
func (b *builder) translate(ctx context.Context, guard func()) (fault string) {
	b.ssa = ssa.NewProgram(b.program.Fset, ssa.InstantiateGenerics)
	packages := make([]*ssa.Package, len(b.units))
	for i, u := range b.units {
		b.byTypes[u.types] = u
		if fault = cmp.Or(fault, u.fault); u.fault != "" {
			u.files, u.info = nil, nil
		}
		packages[i] = b.ssa.CreatePackage(u.types, u.files, u.info, true)
	}
	for _, u := range b.units {
		for _, imported := range u.types.Imports() {
			if b.ssa.Package(imported) == nil { // "C", or one that is missing
				b.ssa.CreatePackage(imported, nil, nil, false)
			}
		}
	}
	var next atomic.Int64
	finished := make(chan struct{})
	workers := runtime.GOMAXPROCS(0)
	for range workers {
		go func() {
			defer guard()
			for i := next.Add(1) - 1; i < int64(len(packages)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				packages[i].Build()
			}
			finished <- struct{}{}
		}()
	}
	for range workers {
		<-finished
	}
	for i, u := range b.units {
		if u.info != nil {
			b.survey(u, packages[i])
		}
		u.info, u.files = nil, nil
	}
	b.addHidden()
	return fault
}

// survey notes a package's roots and methods, and what its opaque code names.
func (b *builder) survey(u *unit, pkg *ssa.Package) {
	initializer := pkg.Func(mention.Init)
	root := u.Root && u.RootRole == program.Built
	if root {
		b.roots, b.entries = append(b.roots, initializer), append(b.entries, initializer)
	}
	note := func(fn *ssa.Function, owner *types.Func) {
		for _, name := range u.opaque[owner] {
			object := u.info.Uses[name].(*types.Func).Origin()
			if callee := b.ssa.FuncValue(object); callee != nil {
				b.named[fn] = append(b.named[fn], call{callee, name.Pos(), guessOpaque})
			} else if !u.Std() {
				b.opaqueMethods = append(b.opaqueMethods, opaqueMethod{fn, object, name.Pos()})
			}
		}
	}
	note(initializer, nil)
	b.ends[u.Path] = initializer
	for decl := range funcDecls(u.files) {
		object, _ := u.info.Defs[decl.Name].(*types.Func)
		if object == nil || object.Name() == "_" {
			continue
		}
		fn := b.ssa.FuncValue(object)
		if fn == nil {
			continue
		}
		note(fn, object)
		if _, wanted := b.ends[u.Path+"."+program.FuncName(decl)]; wanted {
			b.ends[u.Path+"."+program.FuncName(decl)] = fn
		}
		if decl.Recv != nil && decl.Body != nil {
			b.methods[object.Name()] = append(b.methods[object.Name()], fn)
		}
		isMain := u.Name == "main"
		entry := isMain && program.FuncName(decl) == "main" || (!isMain || u.Plugin) && object.Exported()
		if root && (u.Own || entry) {
			b.roots = append(b.roots, fn)
		}
		if root && entry {
			b.entries = append(b.entries, fn)
		}
	}
}

// resolve finds the targets of dynamic calls. The second round leaves out the
// values that only unreachable code makes.
func (b *builder) resolve() *callgraph.Graph {
	all := cha.CallGraph(b.ssa)
	analysed := setOf(b.slice(all))
	first := vta.CallGraph(analysed, all)
	// What doubtful calls lead to may make more of them.
	const rounds = 3
	funcs, fixed := b.slice(first), maps.Clone(b.doubtful)
	for range rounds {
		b.doubtful = b.findDoubts(funcs, first)
		for fn, calls := range fixed {
			b.doubtful[fn] = append(b.doubtful[fn], calls...)
		}
		before := len(funcs)
		for grown := true; grown; {
			funcs, grown = b.slice(first), false
			for _, fn := range funcs {
				if !analysed[fn] {
					analysed[fn], grown = true, true
					copyCalls(first, all, fn)
				}
			}
		}
		if !slices.ContainsFunc(funcs[min(before, len(funcs)):], b.mayAddDoubts) {
			break
		}
	}
	return vta.CallGraph(setOf(funcs), first)
}

// copyCalls gives a function that the first round did not see all the callees that its types allow.
func copyCalls(to, from *callgraph.Graph, fn *ssa.Function) {
	if node := from.Nodes[fn]; node != nil {
		for _, edge := range node.Out {
			callgraph.AddEdge(to.CreateNode(fn), edge.Site, to.CreateNode(edge.Callee.Func))
		}
	}
}

func setOf(funcs []*ssa.Function) map[*ssa.Function]bool {
	set := make(map[*ssa.Function]bool, len(funcs))
	for _, fn := range funcs {
		set[fn] = true
	}
	return set
}

// slice returns the functions that the roots call or hold as values, the nearest
// first. Those that only doubtful calls lead to come last.
func (b *builder) slice(g *callgraph.Graph) []*ssa.Function {
	seen := map[*ssa.Function]bool{}
	var queue []*ssa.Function
	add := func(fn *ssa.Function) {
		if !seen[fn] {
			seen[fn], queue = true, append(queue, fn)
		}
	}
	for _, fn := range b.roots {
		add(fn)
	}
	for next, doubted := 0, 0; doubted < len(queue); {
		if next == len(queue) {
			for _, c := range b.doubtful[queue[doubted]] {
				add(c.callee)
			}
			doubted++
			continue
		}
		fn := queue[next]
		if next++; g.Nodes[fn] != nil {
			for _, edge := range g.Nodes[fn].Out {
				add(edge.Callee.Func)
			}
		}
		for _, held := range functionOperands(fn) {
			add(held)
		}
		for _, c := range b.unseenCalls(fn) {
			add(c.callee)
		}
	}
	return queue
}
