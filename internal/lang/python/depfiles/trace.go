package depfiles

import (
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// trace completes Dev and Via from all the edges that are known. It goes by
// name, so a package is dev only if production reaches no version of it.
func (p *subproject) trace() {
	for _, l := range p.requirements {
		for _, d := range l.declarations {
			p.direct[d.Name] = p.direct[d.Name] || p.selective[d.File] && len(d.parents) == 0
		}
	}
	all := slices.Concat(p.Packages, p.Unknown)
	for _, pkg := range all {
		if !pkg.Dev {
			p.shipped = append(p.shipped, pkg.Name)
		}
	}
	shipped := closure(p.shipped, p.requires)
	graph := lockfile.Graph{}
	for _, pkg := range all {
		graph.Add(pkg.Name, vuln.Package{Name: pkg.Name, Version: "any", Line: pkg.Line, Dev: !shipped[pkg.Name]})
		if p.direct[pkg.Name] && shipped[pkg.Name] {
			graph.Root(pkg.Name)
		} else if p.direct[pkg.Name] {
			graph.DevRoot(pkg.Name)
		}
	}
	for parent, children := range p.requires {
		for _, child := range children {
			// A test tool does not explain why production has a package.
			if shipped[parent] || !shipped[child] {
				graph.Link(parent, child)
			}
		}
	}
	for i, u := range p.unchecked {
		if u.Name != "" && graph.Has(u.Name) {
			p.unchecked[i].Dev = !shipped[u.Name]
		}
	}
	via := map[string][]string{}
	for _, pkg := range graph.Packages() {
		via[pkg.Name] = pkg.Via
	}
	for _, packages := range [][]vuln.Package{p.Packages, p.Unknown} {
		for i := range packages {
			pkg := &packages[i]
			if len(pkg.Via) == 0 || pkg.Dev && shipped[pkg.Name] {
				pkg.Via = via[pkg.Name]
			}
			pkg.Dev = !shipped[pkg.Name]
		}
	}
}
