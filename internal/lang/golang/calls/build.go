// Package calls builds the call graph of one build, by the method of
// govulncheck: SSA, and two rounds of variable type analysis. That tool's library
// gives only findings; verdicts need the graph itself, with its guesses marked.
package calls

import (
	"cmp"
	"context"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/templates"
	"salve/internal/lang/golang/typeflow"
)

type builder struct {
	program *program.Program
	excerpt mention.Excerpt
	units   []*unit
	byTypes map[*types.Package]*unit
	ssa     *ssa.Program
	flow    *typeflow.Analysis
	// roots are the project's functions. Of those, the entries are the ones that
	// the runtime or another module can call.
	roots, entries []*ssa.Function
	isEntry        map[*ssa.Function]bool
	// named holds the functions that opaque code names.
	named map[*ssa.Function][]call
	// methods holds those of this build that have a body, by name.
	methods map[string][]*ssa.Function
	// doubtful holds the calls that can be neither shown nor ruled out.
	doubtful  map[*ssa.Function][]call
	templates *templates.Set
	// watchedNames holds the last name of each symbol in watch.
	watch        Watch
	watchedNames map[string]bool
	// hidden are the calls that no Go statement makes, and ends the functions that they name.
	hidden []mention.HiddenCall
	ends   map[string]*ssa.Function
	// opaqueMethods holds the methods of interfaces that opaque code names.
	opaqueMethods []opaqueMethod

	symbols, fullNames map[*ssa.Function]string
	unseen             map[*ssa.Function][]call
}

// Build returns the graph of an excerpt, which is partial if its Fault is set. It
// frees the excerpt's text. It fails only when ctx ends, and then returns at once.
func Build(ctx context.Context, prog *program.Program, bound *mention.Bound, excerpt mention.Excerpt, texts *templates.Set, watch Watch) (*Graph, error) {
	b := &builder{
		program: prog, excerpt: excerpt, units: order(prog, bound), byTypes: map[*types.Package]*unit{},
		named: map[*ssa.Function][]call{}, methods: map[string][]*ssa.Function{},
		isEntry: map[*ssa.Function]bool{}, unseen: map[*ssa.Function][]call{},
		symbols: map[*ssa.Function]string{}, fullNames: map[*ssa.Function]string{},
		doubtful: map[*ssa.Function][]call{}, templates: texts, hidden: bound.HiddenCalls(), ends: map[string]*ssa.Function{},
		watch: watch, watchedNames: watch.lastNames(),
	}
	for _, hidden := range b.hidden {
		b.ends[hidden.From], b.ends[hidden.To] = nil, nil
	}
	// SSA finishes the package that it is building, which is not waited for.
	result := make(chan *Graph, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				result <- &Graph{Fault: crash{cause}.Error()}
			}
		}()
		if g, err := b.build(ctx); err == nil {
			result <- g
		} else {
			result <- &Graph{Fault: err.Error()}
		}
	}()
	select {
	case g := <-result:
		return g, ctx.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b *builder) build(ctx context.Context) (*Graph, error) {
	if err := b.translate(ctx); err != nil {
		return nil, err
	}
	b.flow = typeflow.New(b.ssa)
	fault := ""
	for _, u := range b.units {
		b.byTypes[u.types], fault = u, cmp.Or(fault, u.fault)
	}
	for _, u := range b.units {
		if err := b.flow.Add(ctx, b.survey(u)...); err != nil {
			return nil, err
		}
	}
	b.addHidden()
	targets, err := b.resolve(ctx)
	if err != nil {
		return nil, err
	}
	g := b.link(ctx, targets)
	g.Fault = fault
	return g, ctx.Err()
}

// survey notes a package's roots and methods, and what its opaque code names. It returns its functions.
func (b *builder) survey(u *unit) []*ssa.Function {
	if u.initializer == nil {
		return nil
	}
	funcs, root := []*ssa.Function{u.initializer}, u.Root && u.RootRole == program.Built
	if root {
		b.roots, b.entries = append(b.roots, u.initializer), append(b.entries, u.initializer)
		b.isEntry[u.initializer] = true
	}
	note := func(fn *ssa.Function, owner *types.Func) {
		for _, name := range u.opaque[owner] {
			if callee := b.ssa.FuncValue(name.object); callee != nil {
				b.named[fn] = append(b.named[fn], call{callee, name.at, guessOpaque, true})
			} else if !u.Std() {
				b.opaqueMethods = append(b.opaqueMethods, opaqueMethod{fn, name.object, name.at})
			}
		}
	}
	note(u.initializer, nil)
	b.ends[u.Path] = u.initializer
	for _, d := range u.declared {
		fn, object := d.fn, d.fn.Object().(*types.Func)
		funcs = append(funcs, fn)
		note(fn, object)
		if _, wanted := b.ends[u.Path+"."+d.name]; wanted {
			b.ends[u.Path+"."+d.name] = fn
		}
		if fn.Signature.Recv() != nil && fn.Blocks != nil {
			b.methods[object.Name()] = append(b.methods[object.Name()], fn)
		}
		isMain := u.Name == "main"
		entry := isMain && d.name == "main" || (!isMain || u.Plugin) && object.Exported()
		if root && (u.Own || entry) {
			b.roots = append(b.roots, fn)
		}
		if root && entry {
			b.entries, b.isEntry[fn] = append(b.entries, fn), true
		}
	}
	return funcs
}
