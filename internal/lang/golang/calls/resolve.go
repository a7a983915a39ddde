package calls

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/typeflow"
)

// resolve finds the targets of dynamic calls. The second round leaves out the
// values that only unreachable code makes.
func (b *builder) resolve(ctx context.Context) (*typeflow.Resolution, error) {
	all := b.flow.ByTypes()
	first, err := all.Refine(ctx, b.slice(ctx, all))
	if err != nil {
		return nil, err
	}
	// What doubtful calls lead to may make more of them.
	const rounds = 3
	funcs, fixed := b.slice(ctx, first), maps.Clone(b.doubtful)
	for range rounds {
		b.doubtful = b.findDoubts(ctx, funcs, first)
		for fn, calls := range fixed {
			b.doubtful[fn] = append(b.doubtful[fn], calls...)
		}
		// SSA makes some methods only when they are asked for.
		for _, fn := range funcs {
			for _, c := range b.doubtful[fn] {
				if err := b.flow.Add(ctx, c.callee); err != nil {
					return nil, err
				}
			}
		}
		before := len(funcs)
		if funcs = b.slice(ctx, first); !slices.ContainsFunc(funcs[min(before, len(funcs)):], b.mayAddDoubts) {
			break
		}
	}
	return first.Refine(ctx, funcs)
}

// slice returns the functions that the roots call or hold as values, the nearest
// first. Those that only doubtful calls lead to come last. It stops when ctx ends.
func (b *builder) slice(ctx context.Context, targets *typeflow.Resolution) []*ssa.Function {
	seen, followed := map[*ssa.Function]bool{}, map[*typeflow.Targets]bool{}
	var queue []*ssa.Function
	add := func(funcs ...*ssa.Function) {
		for _, fn := range funcs {
			if !seen[fn] {
				seen[fn], queue = true, append(queue, fn)
			}
		}
	}
	add(b.roots...)
	for next, doubted := 0, 0; doubted < len(queue) && ctx.Err() == nil; {
		if next == len(queue) {
			for _, c := range b.doubtful[queue[doubted]] {
				add(c.callee)
			}
			doubted++
			continue
		}
		fn := queue[next]
		next++
		add(b.flow.Names(fn)...)
		for _, dynamic := range targets.Dynamic(fn) {
			if !followed[dynamic] {
				followed[dynamic] = true
				add(dynamic.Funcs...)
			}
		}
		for _, c := range b.unseenCalls(fn) {
			add(c.callee)
		}
	}
	return queue
}
