// Package graph finds the best path to a piece of code: the one that rests on
// the fewest guesses, and of those the shortest.
package graph

import (
	"container/heap"
	"slices"
)

// A Node is a vertex. Callers number their nodes from [Start] upwards.
type Node int32

// Start is the node that every path begins at.
const Start Node = 0

// An Edge leads from one node to another, at a cost, for a reason L.
type Edge[L any] struct {
	From, To Node
	Cost     int32
	Label    L
}

// Paths holds the cheapest path from [Start] to each node.
type Paths[L any] struct {
	edges []Edge[L]
	cost  []int64
	// last is the index of the edge that ends each node's path, or -1.
	last []int32
}

// Search finds the paths along edges, among nodes numbered below count. Ties go
// to the earlier edge, so equal input gives equal paths.
func Search[L any](edges []Edge[L], count int) *Paths[L] {
	first, next := filled(count), make([]int32, len(edges))
	for i, edge := range slices.Backward(edges) {
		next[i], first[edge.From] = first[edge.From], int32(i)
	}
	p := &Paths[L]{edges: edges, cost: make([]int64, count), last: filled(count)}
	for queue := (&frontier{{node: Start}}); queue.Len() > 0; {
		at := heap.Pop(queue).(entry)
		if at.cost > p.cost[at.node] {
			continue
		}
		for i := first[at.node]; i >= 0; i = next[i] {
			to, cost := edges[i].To, at.cost+int64(edges[i].Cost)
			if to != Start && (p.last[to] < 0 || cost < p.cost[to]) {
				p.cost[to], p.last[to] = cost, i
				heap.Push(queue, entry{to, cost})
			}
		}
	}
	return p
}

// To returns the path to a node and its cost. The path is nil if there is none.
func (p *Paths[L]) To(node Node) ([]Edge[L], int64) {
	var path []Edge[L]
	for at := node; p.last[at] >= 0; at = p.edges[p.last[at]].From {
		path = append(path, p.edges[p.last[at]])
	}
	slices.Reverse(path)
	return path, p.cost[node]
}

func filled(count int) []int32 {
	return slices.Repeat([]int32{-1}, count)
}

type entry struct {
	node Node
	cost int64
}

// frontier is a heap of nodes, the cheapest first.
type frontier []entry

func (f frontier) Len() int      { return len(f) }
func (f frontier) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(e any)   { *f = append(*f, e.(entry)) }

func (f frontier) Less(i, j int) bool {
	return f[i].cost < f[j].cost || f[i].cost == f[j].cost && f[i].node < f[j].node
}

func (f *frontier) Pop() any {
	e := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return e
}
