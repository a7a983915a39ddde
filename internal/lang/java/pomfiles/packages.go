package pomfiles

import (
	"slices"

	"salve/internal/lang/java/maven"
	"salve/internal/vuln"
)

// isDev holds for the test scope alone. What is "provided" runs in production, though its
// container may have another version.
func isDev(d maven.Dependency) bool { return d.Scope == "test" }

// chains returns the node that leads to each indirect one. What production needs is reached
// through production, even where a dependency of the tests decided its version.
func chains(nodes []*maven.Node) map[*maven.Node]*maven.Node {
	leads, children := map[*maven.Node]*maven.Node{}, map[*maven.Node][]*maven.Node{}
	var queue []*maven.Node
	for _, n := range nodes {
		for _, holder := range n.RequiredBy {
			children[holder] = append(children[holder], n)
		}
		if n.Parent == nil && !isDev(n.Dependency) {
			queue = append(queue, n)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			if child.Parent != nil && leads[child] == nil && !isDev(child.Dependency) {
				leads[child], queue = queue[0], append(queue, child)
			}
		}
	}
	for _, n := range nodes {
		if leads[n] == nil {
			leads[n] = n.Parent
		}
	}
	return leads
}

// packageOf places a direct dependency at its declaration. An indirect one is at the
// project's pin for it, or else at the dependency that brings it.
func (r record) packageOf(g *Graph, n *maven.Node, leads map[*maven.Node]*maven.Node) vuln.Package {
	pkg := vuln.Package{Ecosystem: r.group.Ecosystem, Name: n.Name(), Version: n.Version, Dev: isDev(n.Dependency), Resolved: n.Chosen, Variants: []string{n.Variant()}}
	direct := n
	for ; leads[direct] != nil && leads[direct].Module == ""; direct = leads[direct] {
		pkg.Via = append(pkg.Via, leads[direct].Name())
	}
	slices.Reverse(pkg.Via)
	at := direct.At
	if direct != n && n.WrittenAt.File != "" {
		at = n.WrittenAt
	} else if parent := PublishedParent(g.Model); at.File == "" && parent != nil {
		at = parent.At
	} else if at.File == "" {
		at.File = g.File
	}
	pkg.File, pkg.Line = at.File, at.Line
	if n.Parent == nil {
		pkg.RequiredBy = []string{"./" + g.File}
	}
	for _, holder := range n.RequiredBy {
		if holder.Module != "" {
			pkg.RequiredBy = append(pkg.RequiredBy, "./"+holder.Module)
		} else {
			pkg.RequiredBy = append(pkg.RequiredBy, holder.Name()+"@"+holder.Version)
		}
	}
	return pkg
}

// PublishedParent returns the last <parent> in the project's own files, or nil. If the
// module inherits anything from a repository, it is through that one.
func PublishedParent(m *maven.Model) *maven.Dependency {
	for i, parent := range slices.Backward(m.Parents) {
		if parent.At.File != "" {
			return &m.Parents[i]
		}
	}
	return nil
}
