package lockfile

import (
	"cmp"
	"slices"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// MaxVia is the longest Via. A longer chain keeps its start and the parent,
// with "..." between them, so that the work stays linear.
const MaxVia = 64

// A Graph works out each package's Via and Dev from a file's edges. Ids are the
// caller's own. Calls may come in any order, and an id that is never added is
// ignored. The zero value is ready to use.
//
// Dev is conservative. A package that nothing is known to ask for counts as a
// direct production dependency, unless it was added with Dev set; and whatever
// a production dependency leads to is not Dev.
type Graph struct {
	// DevStated is set when the file states each package's dev status. The graph
	// then only ever clears Dev.
	DevStated bool

	byID  map[string]*node
	nodes []*node
}

type node struct {
	id            string
	pkg           vuln.Package
	children      []*node
	root, devRoot bool
	hasParent     bool

	wanted bool // a declared root leads here
	placed bool // via and dev are final
	dev    bool
	via    []string
}

func (g *Graph) node(id string) *node {
	if g.byID == nil {
		g.byID = map[string]*node{}
	}
	if g.byID[id] == nil {
		g.byID[id] = &node{id: id}
	}
	return g.byID[id]
}

// Add adds a package. One with no Version, such as a git checkout, carries
// edges and appears in Via, but is left out of [Graph.Packages]. Of two
// packages with one id, the first is kept.
func (g *Graph) Add(id string, pkg vuln.Package) {
	if n := g.node(id); n.pkg.Name == "" && pkg.Name != "" {
		n.pkg = pkg
		g.nodes = append(g.nodes, n)
	}
}

// Has reports whether id was added.
func (g *Graph) Has(id string) bool {
	return g.byID[id] != nil && g.byID[id].pkg.Name != ""
}

// Version returns the version that id was added with, or "".
func (g *Graph) Version(id string) string { return g.node(id).pkg.Version }

// Link records that parent depends on child.
func (g *Graph) Link(parent, child string) {
	if from, to := g.node(parent), g.node(child); from != to {
		from.children = append(from.children, to)
	}
}

// Root marks a direct production dependency.
func (g *Graph) Root(id string) { g.node(id).root = true }

// DevRoot marks a direct dependency of development, tests or tooling.
func (g *Graph) DevRoot(id string) { g.node(id).devRoot = true }

// Declare records that the manifest at a project path asks for an added package.
func (g *Graph) Declare(id, manifest string) {
	if n := g.node(id); g.Has(id) {
		n.pkg.RequiredBy = append(n.pkg.RequiredBy, "./"+manifest)
	}
}

// Alias records a name that code imports an added package by, if it is not the
// package's own.
func (g *Graph) Alias(id, name string) {
	if n := g.node(id); g.Has(id) && name != n.pkg.Name {
		n.pkg.ImportAs = append(n.pkg.ImportAs, name)
	}
}

// Packages returns one package per name and version, in line order. Via is a
// shortest chain, from a production dependency where there is one. It does not
// depend on the order of earlier calls. Call Packages once.
func (g *Graph) Packages() []vuln.Package {
	slices.SortFunc(g.nodes, inFileOrder)
	for _, n := range g.nodes {
		n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.pkg.Name == "" })
		slices.SortFunc(n.children, inFileOrder)
		for _, child := range n.children {
			child.hasParent = true
			child.pkg.RequiredBy = append(child.pkg.RequiredBy, n.pkg.Name+"@"+n.pkg.Version)
		}
	}
	g.markWanted()

	g.place(func(n *node) bool { return n.root })
	g.placeUnreached(func(n *node) bool { return !n.wanted && !n.pkg.Dev })
	for _, n := range g.nodes {
		n.dev = !n.placed && (n.pkg.Dev || !g.DevStated)
	}
	g.place(func(n *node) bool { return n.devRoot })
	g.placeUnreached(func(*node) bool { return true })
	return g.merge()
}

// MarkDev sets Dev on the entries that are at the line of a package that only
// development needs. Call it after [Graph.Packages].
func (g *Graph) MarkDev(unchecked []vuln.Unchecked) {
	dev := map[vuln.Location]bool{}
	for _, n := range g.nodes {
		at := vuln.Location{File: n.pkg.File, Line: n.pkg.Line}
		soFar, seen := dev[at]
		dev[at] = n.dev && (soFar || !seen)
	}
	for i, u := range unchecked {
		unchecked[i].Dev = u.Dev || dev[vuln.Location{File: u.File, Line: u.Line}]
	}
}

func inFileOrder(a, b *node) int {
	return cmp.Or(cmp.Compare(a.pkg.Line, b.pkg.Line), cmp.Compare(a.id, b.id))
}

func (g *Graph) markWanted() {
	stack := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return !n.root && !n.devRoot })
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !n.wanted {
			n.wanted = true
			stack = append(stack, n.children...)
		}
	}
}

// placeUnreached starts from the chosen nodes with no parent, then breaks into
// each cycle that is left.
func (g *Graph) placeUnreached(chosen func(*node) bool) {
	g.place(func(n *node) bool { return chosen(n) && !n.hasParent })
	for _, n := range g.nodes {
		if !n.placed && chosen(n) {
			n.placed = true
			spread([]*node{n})
		}
	}
}

func (g *Graph) place(isStart func(*node) bool) {
	var starts []*node
	for _, n := range g.nodes {
		if !n.placed && isStart(n) {
			n.placed = true
			starts = append(starts, n)
		}
	}
	spread(starts)
}

// spread gives a chain to all that the queue leads to, breadth first.
func spread(queue []*node) {
	for ; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		var via []string
		for _, child := range parent.children {
			if child.placed {
				continue
			}
			if via == nil {
				via = extend(parent.via, parent.pkg.Name)
			}
			child.placed, child.via = true, via
			queue = append(queue, child)
		}
	}
}

func extend(via []string, name string) []string {
	if len(via) < MaxVia {
		return slices.Clip(slices.Concat(via, []string{name}))
	}
	return slices.Clip(slices.Concat(via[:MaxVia-2], []string{"...", name}))
}

// merge folds the copies of each version into the first.
func (g *Graph) merge() []vuln.Package {
	var packages []vuln.Package
	seen := map[[2]string]int{}
	for _, n := range g.nodes {
		if n.pkg.Version == "" {
			continue
		}
		pkg := n.pkg
		pkg.Dev, pkg.Via = n.dev, n.via
		if n.root || n.devRoot {
			pkg.Via = nil
		}
		key := [2]string{pkg.Name, pkg.Version}
		if at, ok := seen[key]; ok {
			absorb(&packages[at], pkg)
			continue
		}
		seen[key] = len(packages)
		packages = append(packages, pkg)
	}
	for i := range packages {
		packages[i].ImportAs = lists.Set(packages[i].ImportAs)
		packages[i].RequiredBy = lists.Set(packages[i].RequiredBy)
		packages[i].AlsoIn = slices.Compact(packages[i].AlsoIn)
	}
	return packages
}

func absorb(into *vuln.Package, other vuln.Package) {
	if into.Dev && !other.Dev || into.Dev == other.Dev && len(other.Via) < len(into.Via) {
		into.Dev, into.Via = other.Dev, other.Via
	}
	if other.File != into.File || other.Line != into.Line {
		into.AlsoIn = append(into.AlsoIn, vuln.Location{File: other.File, Line: other.Line})
	}
	into.Unpublished = into.Unpublished && other.Unpublished
	into.ImportAs = append(into.ImportAs, other.ImportAs...)
	into.Hashes = append(into.Hashes, other.Hashes...)
	into.Indexes = append(into.Indexes, other.Indexes...)
	into.RequiredBy = append(into.RequiredBy, other.RequiredBy...)
}
