package pypi

import (
	"slices"
	"strings"

	"salve/internal/lists"
)

// A graph is what the versions chosen so far require, breadth first.
type graph struct {
	nodes map[string]*node
	order []*node
}

// A node is a package that something requires. Its version is "" until chosen.
type node struct {
	name, version string
	demands       []demand
	extras        []string
	// followed holds the package's own needs that have become demands.
	followed map[*need]bool
}

// A demand is a need with who has it. A nil parent is the project.
type demand struct {
	*need
	parent *node
}

func (d demand) String() string {
	wanted := d.Name + d.Specifier
	if d.parent == nil {
		return "the project needs " + wanted
	}
	return d.parent.name + " " + d.parent.version + " needs " + wanted
}

func (n *node) parents() []string {
	var names []string
	for _, d := range n.demands {
		if d.parent != nil && d.parent != n {
			names = append(names, d.parent.name)
		}
	}
	return lists.Set(names)
}

// blame adds the packages whose versions bring about d: its parent and, when an
// extra switches it on, those that ask for the parent's extras.
func (d demand) blame(culprits map[string]bool) {
	seen := map[*node]bool{}
	for queue := []demand{d}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0].parent
		if parent == nil {
			continue
		}
		culprits[parent.name] = true
		if strings.Contains(queue[0].Marker, "extra") && !seen[parent] {
			seen[parent] = true
			for _, above := range parent.demands {
				if len(above.Extras) > 0 {
					queue = append(queue, above)
				}
			}
		}
	}
}

// expand builds the graph of the current choices.
func (s *solver) expand() *graph {
	g := &graph{nodes: map[string]*node{}}
	var queue []*node
	add := func(d demand) {
		n, known := g.nodes[d.Name]
		if !known {
			n = &node{name: d.Name, version: s.chosen[d.Name], followed: map[*need]bool{}}
			g.nodes[d.Name], g.order = n, append(g.order, n)
		}
		n.demands = append(n.demands, d)
		grown := !known
		for _, extra := range d.Extras {
			if !slices.Contains(n.extras, extra) {
				n.extras, grown = append(n.extras, extra), true
			}
		}
		if grown && n.version != "" {
			queue = append(queue, n)
		}
	}
	for i := range s.roots {
		add(demand{need: &s.roots[i]})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		for _, need := range s.activeNeeds(n) {
			if !n.followed[need] {
				n.followed[need] = true
				add(demand{need, n})
			}
		}
	}
	return g
}

// activeNeeds returns those of n's needs whose markers hold.
func (s *solver) activeNeeds(n *node) []*need {
	key := n.name + " " + n.version + " " + strings.Join(n.extras, " ")
	active, known := s.active[key]
	if !known {
		needs := s.facts.release(n.name, n.version).wait().needs
		for i := range needs {
			if needs[i].Applies(s.target.env, n.extras) {
				active = append(active, &needs[i])
				s.prefetch(needs[i])
			}
		}
		s.active[key] = active
	}
	return active
}
