package pomfiles

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"salve/internal/lang/java/maven"
	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/vuln"
)

// fault lists something that keeps a part of the graph unknown. An error that knows its own
// line is listed there, and so only once for all the modules that meet it.
func (r record) fault(at vuln.Location, name string, err error, dev bool) {
	if located, ok := errors.AsType[*maven.Error](err); ok {
		at, name, err = located.At, located.Name, located
	}
	r.group.Incomplete = true
	r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: at.File, Line: at.Line, Name: name, Why: err.Error(), Fault: true, Dev: dev})
}

func (r record) addGaps(g *Graph, n *maven.Node, pkg vuln.Package) {
	at := vuln.Location{File: pkg.File, Line: pkg.Line}
	switch {
	case n.Unversioned && n.Version == "" && len(g.Model.Faults) > 0:
		r.fault(at, pkg.Name, errors.New("its version comes from a parent or BOM that cannot be read"), pkg.Dev)
	case n.Unversioned:
		r.fault(at, pkg.Name, n.Err, pkg.Dev)
	case n.Err != nil:
		r.fault(at, pkg.Name, fmt.Errorf("its own dependencies are unknown: %w", n.Err), pkg.Dev)
	case n.HoldsItsDependencies() && n.Module == "":
		r.group.Incomplete = true
		r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: at.File, Line: at.Line, Name: pkg.Name, Dev: pkg.Dev,
			Why: fmt.Sprintf("a %s holds its own libraries, which Maven does not list; triage a folder that holds the file", n.Type)})
	}
}

// addUnchosen lists each inactive profile that would bring a release which no graph of the build has.
func (r record) addUnchosen(graphs []*Graph) {
	// shipped has every release that is checked, and is true for those in production.
	shipped := map[string]bool{}
	for _, g := range graphs {
		for _, n := range g.Nodes {
			shipped[n.String()] = shipped[n.String()] || !isDev(n.Dependency)
		}
	}
	brought := map[maven.Profile][]maven.Dependency{}
	for _, g := range graphs {
		for _, v := range g.Unchosen {
			for _, d := range v.changes(g) {
				if inProduction, checked := shipped[d.String()]; !checked || !inProduction && !isDev(d) {
					brought[v.Profile] = append(brought[v.Profile], d)
				}
			}
			brought[v.Profile] = append(brought[v.Profile], v.readmitted(g)...)
		}
	}
	maps.DeleteFunc(brought, func(_ maven.Profile, list []maven.Dependency) bool { return len(list) == 0 })
	for profile, list := range brought {
		r.Unchecked = append(r.Unchecked, vuln.Unchecked{
			File: profile.At.File, Line: profile.At.Line, Dev: !slices.ContainsFunc(list, func(d maven.Dependency) bool { return !isDev(d) }),
			Why: fmt.Sprintf("the profile %q is not active, and would bring %s; to check it too, pass --maven-profiles all",
				profile.ID, prose.Some(lists.Set(lists.Map(list, maven.Dependency.String)))),
		})
	}
}

// changes returns the variant's direct dependencies, and its managed versions of the graph's indirect ones.
func (v Variant) changes(g *Graph) []maven.Dependency {
	changes := slices.Clone(v.Model.Dependencies)
	indirect := map[string]*maven.Node{}
	for _, n := range g.Nodes {
		if n.Parent != nil {
			indirect[n.Name()] = n
		}
	}
	for _, d := range v.Model.Managed {
		if n := indirect[d.Name()]; n != nil && d.Classifier == n.Classifier && d.Version != "" {
			d.Scope = n.Scope
			changes = append(changes, d)
		}
	}
	// A range that the usual form has too is already resolved.
	return slices.DeleteFunc(changes, func(d maven.Dependency) bool {
		same := func(usual maven.Dependency) bool { return usual.Artifact == d.Artifact && usual.Scope == d.Scope }
		return slices.ContainsFunc(g.Model.Dependencies, same) || indirect[d.Name()] != nil && maven.IsRange(d.Version) && indirect[d.Name()].Written == d.Written
	})
}

// readmitted returns the packages that a direct dependency excludes, and in the variant does not.
func (v Variant) readmitted(g *Graph) (list []maven.Dependency) {
	for _, usual := range g.Model.Dependencies {
		for _, d := range v.Model.Dependencies {
			if d.Artifact != usual.Artifact {
				continue
			}
			for _, e := range lists.Without(usual.Exclusions, d.Exclusions) {
				list = append(list, maven.Dependency{Artifact: maven.Artifact{Group: e.Group, ID: e.ID, Version: "*"}, Scope: d.Scope})
			}
		}
	}
	return list
}
