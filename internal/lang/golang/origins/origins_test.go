package origins_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"salve/internal/lang/golang/origins"
)

func TestSolverAgreesWithASearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		count := 1 + random.Int32N(150)
		own, sources := make([]int32, count), make([][]int32, count)
		for node := range count {
			own[node] = random.Int32N(2) * random.Int32N(300)
			for range random.IntN(4) {
				sources[node] = append(sources[node], random.Int32N(count))
			}
		}
		expanded := map[int32]bool{}
		solver := origins.NewSolver(t.Context(), func(node int32) (int32, []int32) {
			if expanded[node] {
				t.Fatalf("node %d is expanded twice", node)
			}
			expanded[node] = true
			return own[node], sources[node]
		})
		for node := range count {
			var want []int32
			for behind, i := []int32{node}, 0; i < len(behind); i++ {
				if own[behind[i]] != 0 {
					want = append(want, own[behind[i]])
				}
				for _, from := range sources[behind[i]] {
					if !slices.Contains(behind, from) {
						behind = append(behind, from)
					}
				}
			}
			slices.Sort(want)
			var seen origins.Seen
			set := solver.Flowing(node)
			if got := slices.Collect(seen.AddAll(set)); !slices.Equal(got, slices.Compact(want)) || !slices.Equal(got, slices.Collect(set.All())) || len(got) != set.Len() {
				t.Fatalf("node %d gets %v, want %v", node, got, want)
			}
			if probe := 1 + random.Int32N(300); set.Has(probe) != slices.Contains(want, probe) || seen.Add(probe) == set.Has(probe) {
				t.Fatalf("node %d is wrong about %d", node, probe)
			}
		}
	}
}

func TestSolverStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last int32
	origins.NewSolver(ctx, func(node int32) (int32, []int32) { // an endless graph
		if last = node; node == 100 {
			cancel()
		}
		return node, []int32{node + 1, node + 2}
	}).Flowing(0)
	if last != 100 {
		t.Errorf("it went on to node %d", last)
	}
}
