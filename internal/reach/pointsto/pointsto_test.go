package pointsto

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// In these tests, object i is the address of variable i, as in C.
type statement struct {
	kind     int
	dst, src Var
}

const (
	addressOf = iota // dst = &src
	assign           // dst = src
	load             // dst = *src
	store            // *dst = src
	unknown   = Object(-1)
)

type problem struct {
	*Solver[statement]
	lost    map[Object]bool
	applied map[[2]any]int
}

func solve(variables, limit int, program []statement, every int) *problem {
	p := &problem{lost: map[Object]bool{}, applied: map[[2]any]int{}}
	p.Solver = New(Config[statement]{
		Limit: limit, Unknown: unknown, Overflow: func(_ Var, o Object) { p.lost[o] = true },
		Apply: func(c *statement, o Object) {
			if p.applied[[2]any{c, o}]++; o != unknown && c.kind == load {
				p.Flow(Var(o), c.dst)
			} else if o != unknown {
				p.Flow(c.src, Var(o))
			}
		},
	})
	for range variables {
		p.NewVar()
	}
	for i, c := range program {
		switch c.kind {
		case addressOf:
			p.Add(c.dst, Object(c.src))
		case assign:
			p.Flow(c.src, c.dst)
		case load:
			p.Watch(c.src, c)
		case store:
			p.Watch(c.dst, c)
		}
		if i%every == 0 {
			p.Propagate(context.Background())
		}
	}
	p.Propagate(context.Background())
	return p
}

// naive applies every statement until nothing changes.
func naive(variables int, program []statement) []map[Object]bool {
	sets := make([]map[Object]bool, variables+1)
	for i := range sets {
		sets[i] = map[Object]bool{}
	}
	for size, last := 0, -1; size != last; {
		for _, c := range program {
			switch c.kind {
			case addressOf:
				sets[c.dst][Object(c.src)] = true
			case assign:
				maps.Copy(sets[c.dst], sets[c.src])
			case load:
				for o := range maps.Clone(sets[c.src]) {
					maps.Copy(sets[c.dst], sets[o])
				}
			case store:
				for o := range maps.Clone(sets[c.dst]) {
					maps.Copy(sets[o], sets[c.src])
				}
			}
		}
		last, size = size, 0
		for _, set := range sets {
			size += len(set)
		}
	}
	return sets
}

func randomProgram(random *rand.Rand, variables, length int) (program []statement) {
	for range length {
		kind := []int{addressOf, addressOf, assign, assign, assign, load, store}[random.IntN(7)]
		program = append(program, statement{kind, Var(1 + random.IntN(variables)), Var(1 + random.IntN(variables))})
	}
	return program
}

func TestSolutionIsTheLeast(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		variables := 5 + random.IntN(60)
		program := randomProgram(random, variables, random.IntN(3*variables))
		p := solve(variables, variables, program, 1+random.IntN(40))
		for v, want := range naive(variables, program) {
			got := slices.Sorted(p.Objects(Var(v)))
			if !slices.Equal(got, slices.Sorted(maps.Keys(want))) || p.Len(Var(v)) != len(want) {
				t.Fatalf("seed %d: variable %d holds %v, want %v", seed, v, got, want)
			}
		}
		for key, times := range p.applied {
			if times != 1 {
				t.Fatalf("seed %d: %v was applied %d times", seed, key, times)
			}
		}
	}
}

// An object that a variable lacks has overflowed, and the variable says so.
func TestSaturationLosesNothingSilently(t *testing.T) {
	const variables, limit = 40, 3
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		program := slices.DeleteFunc(randomProgram(random, variables, 150), func(c statement) bool { return c.kind >= load })
		p := solve(variables, limit, program, 1+random.IntN(40))
		for v, want := range naive(variables, program) {
			if p.Len(Var(v)) > limit+1 {
				t.Fatalf("seed %d: variable %d holds %d objects", seed, v, p.Len(Var(v)))
			}
			for o := range want {
				if !p.Has(Var(v), o) && (!p.lost[o] || !p.Has(Var(v), unknown)) {
					t.Fatalf("seed %d: variable %d lost %d", seed, v, o)
				}
			}
		}
	}
}

func counts(p *problem) map[string]int {
	all := map[string]int{}
	p.Count(func(name string, n int) { all[name] = n - 1 })
	return all
}

func TestSetsAreSharedAndEdgesAreNotRepeated(t *testing.T) {
	const length = 100
	program := []statement{{addressOf, 1, 1}, {addressOf, 1, 2}}
	for range 3 {
		for v := range Var(length) {
			program = append(program, statement{assign, v + 2, 1})
		}
	}
	p := solve(length+1, 8, program, 7)
	if got := counts(p); got["set members stored"] != 2 || got["subset edges"] != length || p.Len(length+1) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestKindsOfVariable(t *testing.T) {
	p := solve(1, 2, nil, 1)
	fixed, large := p.Constant(7), p.Unbound(p.NewVar())
	for o := range Object(200) {
		p.Add(0, o%100)
		p.Add(fixed, o%100)
		p.Add(large, o%100)
	}
	if p.Len(0) != 0 || p.Len(fixed) != 1 || p.Len(large) != 100 || !p.Has(large, 99) || p.Has(large, 100) || len(p.lost) > 0 {
		t.Errorf("they hold %d, %d and %d objects, and %v are lost", p.Len(0), p.Len(fixed), p.Len(large), p.lost)
	}
}

func TestPropagationStopsAndResumes(t *testing.T) {
	const length = 10 * checkEvery
	p := solve(length, 8, nil, 1)
	for v := range Var(length - 1) {
		p.Flow(v+1, v+2)
	}
	p.Add(1, 1)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if p.Propagate(ended); p.Len(length) != 0 {
		t.Error("it did not stop")
	}
	if p.Propagate(t.Context()); p.Len(length) != 1 {
		t.Error("it did not resume")
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, variables := range []int{10_000, 100_000} {
		program := randomProgram(rand.New(rand.NewPCG(1, 2)), variables, 2*variables)
		b.Run(fmt.Sprint(variables), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				solve(variables, 16, program, 1000)
			}
		})
	}
}
