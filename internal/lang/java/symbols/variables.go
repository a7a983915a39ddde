package symbols

import "fmt"

// variables names the variable of each node that has one. A name stands for a web: the
// stores that can reach one load, with all the loads that they reach. So it does not show
// which slots a compiler chose or used again. A parameter is named by its position.
func (g graph) variables() map[*node]string {
	before, bySlot := map[*node][]*node{}, map[int][]*node{}
	for _, at := range g {
		for _, next := range at.next {
			before[next] = append(before[next], at)
		}
		for _, c := range at.catches {
			before[c.target] = append(before[c.target], at)
		}
		if at.variable >= 0 {
			bySlot[at.variable] = append(bySlot[at.variable], at)
		}
	}
	webs, named := map[*node]*node{}, map[*node]string{}
	for slot, users := range bySlot {
		sets := liveRanges(slot, users, before)
		for _, at := range users {
			webs[at] = sets.find(at)
			if _, isLive := sets[g[0]]; isLive && !g[0].writes(slot) && webs[at] == sets.find(g[0]) {
				named[at] = fmt.Sprint("p", slot)
			}
		}
	}
	type web struct {
		slot int
		root *node
	}
	numbers := map[web]int{}
	for _, at := range g {
		if key := (web{at.variable, webs[at]}); at.variable >= 0 && named[at] == "" {
			if numbers[key] == 0 {
				numbers[key] = len(numbers) + 1
			}
			named[at] = fmt.Sprint("v", numbers[key])
		}
	}
	return named
}

func (n *node) writes(slot int) bool { return n.isStore() && n.variable == slot }

// liveRanges joins each read of a slot with the nodes that lead to it, back to the stores.
func liveRanges(slot int, users []*node, before map[*node][]*node) disjointSets {
	sets := disjointSets{}
	var pending []*node
	for _, at := range users {
		if sets[at] = at; !at.writes(slot) {
			pending = append(pending, at)
		}
	}
	for len(pending) > 0 {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, earlier := range before[at] {
			if sets[earlier] == nil {
				sets[earlier], pending = earlier, append(pending, earlier)
			}
			sets[sets.find(earlier)] = sets.find(at)
		}
	}
	return sets
}

// disjointSets holds each member's parent. A set's root is its own.
type disjointSets map[*node]*node

func (s disjointSets) find(n *node) *node {
	for s[n] != n {
		s[n] = s[s[n]]
		n = s[n]
	}
	return n
}
