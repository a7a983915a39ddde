// Package origins answers which origins flow to a node of a directed graph. It visits only
// the nodes behind those that are asked for, and each once. It runs Tarjan's algorithm
// against the edges, so the nodes of a cycle share one set, as do all with equal answers.
package origins

import "context"

// An Expand function describes a node: the origin that flows out of it in any case, and
// the nodes that flow into it. Origins count from 1, and 0 is none.
type Expand func(node int32) (origin int32, sources []int32)

// A Solver is not safe for concurrent use.
type Solver struct {
	ctx    context.Context
	expand Expand
	nodes  []state
	stack  []visited
	union  *unions
}

type state struct {
	// set is nil until the node is solved. Until then, depth is its place on the stack, from 1 up.
	set   *Set
	depth int32
}

type visited struct {
	node, origin int32
	sources      []int32
}

// NewSolver returns a solver for a graph whose nodes count from 0.
func NewSolver(ctx context.Context, expand Expand) *Solver {
	return &Solver{ctx: ctx, expand: expand, union: newUnions()}
}

// Flowing returns the origins that flow to a node. The answer is void once the context has ended.
func (s *Solver) Flowing(node int32) *Set {
	if s.stateOf(node).set == nil {
		s.visit(node)
	}
	if s.ctx.Err() != nil {
		return &Set{}
	}
	return s.nodes[node].set
}

func (s *Solver) stateOf(node int32) state {
	for int(node) >= len(s.nodes) {
		s.nodes = append(s.nodes, state{})
	}
	return s.nodes[node]
}

// visit returns the lowest place on the stack that flows to a node.
func (s *Solver) visit(node int32) int32 {
	if s.ctx.Err() != nil {
		return 0
	}
	origin, sources := s.expand(node)
	s.stack = append(s.stack, visited{node, origin, sources})
	depth := int32(len(s.stack))
	s.nodes[node].depth = depth
	lowest := depth
	for _, from := range sources {
		switch known := s.stateOf(from); {
		case known.set != nil:
		case known.depth == 0:
			lowest = min(lowest, s.visit(from))
		default:
			lowest = min(lowest, known.depth)
		}
	}
	if lowest < depth {
		return lowest
	}
	cycle := s.stack[depth-1:]
	for _, member := range cycle {
		s.union.addOrigin(member.origin)
		for _, from := range member.sources {
			s.union.addSet(s.nodes[from].set)
		}
	}
	flowing := s.union.finish()
	for _, member := range cycle {
		s.nodes[member.node].set = flowing
	}
	clear(cycle)
	s.stack = s.stack[:depth-1]
	return depth
}
