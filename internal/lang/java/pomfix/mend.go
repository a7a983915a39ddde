package pomfix

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// maxMends is how many packages may be set right for one raised holder. With more, an
// override of the one package is the smaller change.
const maxMends = 4

// mend overrides the packages that a raised holder would leave with no version, a lower one,
// or a new flaw. The error is a [*manager.Blocked] if the holder's release will not do.
func (s step) mend(ctx context.Context, d draft, g *pomfiles.Graph) (_ draft, remarks []string, _ error) {
	for range maxMends + 1 {
		n, versions, err := s.firstHarmed(ctx, g)
		if err != nil {
			return d, nil, err
		} else if n == nil && s.isMet(g) {
			return d, remarks, newFault(faultsOf(s.graph), g)
		} else if n == nil {
			break
		}
		repair := step{d, use{g, n}, manager.Goal{Versions: versions}}
		if d, _, err = repair.override(ctx); err != nil {
			return d, nil, err
		}
		g = pomfiles.Resolve(ctx, d.build(), g.File, g.Arguments)
		remarks = append(remarks, fmt.Sprintf("sets %s to %s, as %s", n.Name(), repair.versionIn(g), s.harmTo(n)))
	}
	return d, nil, manager.Block(manager.NewFinding, "too many packages would be worse off")
}

// harmTo says in what way a node is worse off.
func (s step) harmTo(n *maven.Node) string {
	switch {
	case n.Unversioned:
		return "nothing would give it a version"
	case slices.ContainsFunc(s.graph.Nodes, func(old *maven.Node) bool { return old.Name() == n.Name() && maven.Compare(n.Version, old.Version) < 0 }):
		return "it would go down to " + n.Version
	}
	return n.Version + " has a new flaw"
}

// firstHarmed returns a node that is worse off than in the step's own graph, or nil, and
// the versions that would set it right: a higher one with no new flaw, or else its old one.
func (s step) firstHarmed(ctx context.Context, g *pomfiles.Graph) (*maven.Node, []string, error) {
	old := map[string]*maven.Node{}
	for _, n := range s.graph.Nodes {
		if !n.Unversioned {
			old[n.Name()] = n
		}
	}
	for _, n := range g.Nodes {
		before := old[n.Name()]
		if before == nil {
			if flawed, err := s.Flawed(ctx, vuln.Package{Ecosystem: s.Ecosystem, Name: n.Name(), Version: n.Version}); err != nil || flawed && !n.Unversioned {
				return nil, nil, cmp.Or(err, manager.Block(manager.NewFinding, "it would bring %s, which has a flaw", n.Artifact))
			}
			continue
		}
		from := before.Version
		if from == n.Version {
			continue
		} else if n.Unversioned || maven.Compare(n.Version, from) < 0 {
			// An entry that the holder has dropped comes back with its scope and exclusions.
			restored := *n
			restored.Managed = cmp.Or(n.Managed, before.Managed)
			return &restored, []string{from}, nil
		}
		pkg := vuln.Package{Ecosystem: s.Ecosystem, Name: n.Name(), Version: from}
		if harmless, err := s.Harmless(ctx, pkg, []string{n.Version}); err != nil {
			return nil, nil, err
		} else if len(harmless) > 0 {
			continue
		}
		published, err := s.versions(ctx, g.Model.Repositories, n.Artifact)
		if err != nil {
			return nil, nil, err
		}
		higher := slices.DeleteFunc(s.allowed(n.Version, published, false), func(v string) bool { return maven.Compare(v, n.Version) <= 0 })
		higher, err = s.Harmless(ctx, pkg, higher)
		return n, append(higher[:min(len(higher), 1)], from), err
	}
	return nil, nil, nil
}
