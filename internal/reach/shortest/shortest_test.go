package shortest_test

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"salve/internal/reach/shortest"
)

// cheapest relaxes every edge until nothing changes. It leaves unreached nodes out.
func cheapest(edges []shortest.Edge[int], count int) map[shortest.Node]int64 {
	costs := map[shortest.Node]int64{shortest.Start: 0}
	for range count {
		for _, edge := range edges {
			from, reached := costs[edge.From]
			if to, known := costs[edge.To]; reached && (!known || from+int64(edge.Cost) < to) {
				costs[edge.To] = from + int64(edge.Cost)
			}
		}
	}
	return costs
}

func TestSearchAgreesWithModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 12).Draw(t, "nodes")
		node := rapid.Map(rapid.Int32Range(0, int32(count-1)), func(n int32) shortest.Node { return shortest.Node(n) })
		cost := rapid.SampledFrom([]int32{0, 1, 2, 1000, 1<<31 - 1})
		edges := make([]shortest.Edge[int], rapid.IntRange(0, 40).Draw(t, "edges"))
		for i := range edges {
			edges[i] = shortest.Edge[int]{From: node.Draw(t, "from"), To: node.Draw(t, "to"), Cost: cost.Draw(t, "cost"), Label: i}
		}
		paths, model := shortest.Search(edges, count), cheapest(edges, count)
		for target := range shortest.Node(count) {
			path, got := paths.To(target), paths.Cost(target)
			want, reached := model[target]
			if (path != nil) != (reached && target != shortest.Start) || reached && got != want {
				t.Fatalf("to %d: path %v at cost %d, want cost %d (reached: %t)", target, path, got, want, reached)
			}
			at, sum := shortest.Start, int64(0)
			for _, edge := range path {
				if edge.From != at || edge != edges[edge.Label] {
					t.Fatalf("to %d: %v is no path", target, path)
				}
				at, sum = edge.To, sum+int64(edge.Cost)
			}
			if reached && (at != target || sum != want) {
				t.Fatalf("to %d: %v ends at %d and costs %d, want %d", target, path, at, sum, want)
			}
		}
	})
}

func TestTieGoesToEarlierEdge(t *testing.T) {
	edges := []shortest.Edge[string]{{To: 1, Cost: 1, Label: "first"}, {To: 1, Cost: 1, Label: "second"}}
	if path := shortest.Search(edges, 2).To(1); !slices.Equal(path, edges[:1]) {
		t.Errorf("got %v, want the first edge", path)
	}
}
