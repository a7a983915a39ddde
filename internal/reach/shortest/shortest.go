// Package shortest finds the best path to a piece of code: the one that rests on
// the fewest guesses, and of those the shortest.
package shortest

import "slices"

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
	return SearchAmong(edges, count, func(int) bool { return true })
}

// SearchAmong is [Search] along those edges whose index passes a test.
func SearchAmong[L any](edges []Edge[L], count int, keep func(i int) bool) *Paths[L] {
	first, next := filled(count), make([]int32, len(edges))
	for i, edge := range slices.Backward(edges) {
		if keep(i) {
			next[i], first[edge.From] = first[edge.From], int32(i)
		}
	}
	p := &Paths[L]{edges: edges, cost: make([]int64, count), last: filled(count)}
	for queue := (frontier{{node: Start}}); len(queue) > 0; {
		at := queue.pop()
		if at.cost > p.cost[at.node] {
			continue
		}
		for i := first[at.node]; i >= 0; i = next[i] {
			to, cost := edges[i].To, at.cost+int64(edges[i].Cost)
			if to != Start && (p.last[to] < 0 || cost < p.cost[to]) {
				p.cost[to], p.last[to] = cost, i
				queue.push(entry{to, cost})
			}
		}
	}
	return p
}

// Cost returns the cost of the path to a node that has one.
func (p *Paths[L]) Cost(node Node) int64 { return p.cost[node] }

// Last returns the edge that ends the path to a node, if there is one.
func (p *Paths[L]) Last(node Node) (edge Edge[L], found bool) {
	if p.last[node] < 0 {
		return edge, false
	}
	return p.edges[p.last[node]], true
}

// To returns the path to a node, or nil if there is none.
func (p *Paths[L]) To(node Node) []Edge[L] {
	var path []Edge[L]
	for at := node; p.last[at] >= 0; at = p.edges[p.last[at]].From {
		path = append(path, p.edges[p.last[at]])
	}
	slices.Reverse(path)
	return path
}

func filled(count int) []int32 {
	return slices.Repeat([]int32{-1}, count)
}

type entry struct {
	node Node
	cost int64
}

func (e entry) before(other entry) bool {
	return e.cost < other.cost || e.cost == other.cost && e.node < other.node
}

// frontier is a heap of nodes, the cheapest first. container/heap would allocate
// for each entry, which takes most of a search's time.
type frontier []entry

func (f *frontier) push(e entry) {
	heap := append(*f, e)
	for i := len(heap) - 1; i > 0 && heap[i].before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
	*f = heap
}

func (f *frontier) pop() entry {
	heap, first := *f, (*f)[0]
	heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	*f = heap
	return first
}
