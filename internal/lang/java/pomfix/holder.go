package pomfix

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
)

// A holder is a parent, a BOM or a direct dependency that decides a package's version.
type holder struct {
	maven.Artifact
	at place
}

// holders returns those whose own version the project can set, the best to raise first.
func (s step) holders(ctx context.Context) (holders []holder) {
	// add reports whether the project itself writes d's version.
	add := func(d *maven.Dependency) bool {
		at, own := s.ownPlace(ctx, d)
		if own {
			holders = append(holders, holder{d.Artifact, at})
		}
		return own
	}
	// The version of an indirect dependency that nothing manages follows the direct one's.
	n := s.node
	for n.Parent != nil && n.Parent.Module == "" && (n.Managed == nil || n.Managed.Version == "") {
		n = n.Parent
	}
	if n != s.node && add(&n.Dependency) || n.Import != nil && add(n.Import) {
		return holders
	}
	if parent := pomfiles.PublishedParent(s.graph.Model); parent != nil && s.build().FileOf(parent.Artifact) == "" {
		add(parent)
	}
	if n.Import != nil {
		if name := s.inheritedProperty(n.Import); name != "" {
			holders = append(holders, holder{n.Import.Artifact, s.newProperty(name)})
		}
	}
	return holders
}

// raise returns the draft with the lowest release of a holder that meets the goal and does no
// harm, or no remark. A holder takes a new major version only for the package's own.
func (s step) raise(ctx context.Context, h holder) (_ draft, remark string, failed error) {
	published, err := s.versions(ctx, s.graph.Model.Repositories, h.Artifact)
	if err != nil {
		if isBlocked(err) {
			err = nil
		}
		return draft{}, "", err
	}
	major := s.Ecosystem.Rules().IsMajor(s.node.Version, s.goal.Versions[0])
	releases := s.allowed(h.Version, slices.DeleteFunc(slices.Clone(published), func(v string) bool {
		return maven.Compare(v, h.Version) <= 0 || maven.IsPrerelease(v)
	}), major)
	// resolve returns nil for a release that cannot be read. What else it breaks may be mended.
	resolve := func(version string) (draft, *pomfiles.Graph) {
		d, g, err := s.trial(ctx, h.at, version)
		if err != nil && !isBlocked(err) {
			failed = err
		}
		if failed != nil || g == nil || g.Err != nil || len(g.Model.Faults) > len(s.graph.Model.Faults) {
			return d, nil
		}
		return d, g
	}
	reaches := func(version string) bool {
		_, g := resolve(version)
		return g != nil && (s.versionIn(g) == "" || maven.Compare(s.versionIn(g), s.goal.Versions[0]) >= 0)
	}
	// Series are kept up side by side, so versions rise only within one.
	for _, series := range bySeries(releases) {
		if failed != nil || !reaches(series[len(series)-1]) {
			continue
		}
		first := sort.Search(len(series)-1, func(i int) bool { return reaches(series[i]) })
		for _, version := range slices.Compact([]string{series[first], series[len(series)-1]}) {
			if d, g := resolve(version); g != nil && s.isMet(g) {
				if d, mended, err := s.mend(ctx, d, g); !isBlocked(err) {
					return d, strings.Join(append([]string{fmt.Sprintf("raises %s from %s to %s", h.Name(), h.Version, version)}, mended...), "; "), err
				}
			}
		}
	}
	return draft{}, "", failed
}

// bySeries groups ascending versions by their first two numbers.
func bySeries(versions []string) (all [][]string) {
	last := ""
	for _, version := range versions {
		parts := strings.SplitN(version, ".", 3)
		if series := strings.Join(parts[:min(2, len(parts))], "."); series != last {
			all, last = append(all, nil), series
		}
		all[len(all)-1] = append(all[len(all)-1], version)
	}
	return all
}
