// Package calls builds the call graph of this platform's build, by the method of
// govulncheck: SSA, and two rounds of variable type analysis. That tool's library
// gives only findings; verdicts need the graph itself, with its guesses marked.
package calls

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"runtime"
	"sync/atomic"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"

	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/program"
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

	symbols, fullNames map[*ssa.Function]string
}

// Build returns the graph, which is partial if its Fault is set. It fails only
// when ctx ends.
func Build(ctx context.Context, prog *program.Program, bound *mention.Bound) (*Graph, error) {
	b := &builder{
		program: prog, units: order(prog, bound), byTypes: map[*types.Package]*unit{},
		named: map[*ssa.Function][]call{}, methods: map[string][]*ssa.Function{},
		symbols: map[*ssa.Function]string{}, fullNames: map[*ssa.Function]string{},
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
			if callee := b.ssa.FuncValue(u.info.Uses[name].(*types.Func).Origin()); callee != nil {
				b.named[fn] = append(b.named[fn], call{callee, name.Pos(), guessOpaque})
			}
		}
	}
	note(initializer, nil)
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
		if decl.Recv != nil && decl.Body != nil {
			b.methods[object.Name()] = append(b.methods[object.Name()], fn)
		}
		if root {
			b.roots = append(b.roots, fn)
			if isMain := u.Name == "main"; isMain && program.FuncName(decl) == "main" || !isMain && object.Exported() {
				b.entries = append(b.entries, fn)
			}
		}
	}
}

// resolve finds the targets of dynamic calls. The second round leaves out the
// values that only unreachable code makes.
func (b *builder) resolve() *callgraph.Graph {
	all := cha.CallGraph(b.ssa)
	first := vta.CallGraph(b.slice(all), all)
	return vta.CallGraph(b.slice(first), first)
}

// slice returns the functions that the roots call or hold as values.
func (b *builder) slice(g *callgraph.Graph) map[*ssa.Function]bool {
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
	for ; len(queue) > 0; queue = queue[1:] {
		fn := queue[0]
		if node := g.Nodes[fn]; node != nil {
			for _, edge := range node.Out {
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
	return seen
}
