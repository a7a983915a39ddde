package managers

import (
	"context"
	"errors"
	"slices"

	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A holder is a package for which a copy of a release is installed.
type holder struct {
	vuln.Package
	// spec is its range. It is empty if that is unknown, or overridden.
	spec string
	// peer is set if it has no copy of its own, and bundler if the copy is in its tarball.
	peer, bundler bool
}

func (h holder) allows(version string) bool { return h.spec == "" || satisfies(h.spec, version) }

// holdersOf returns a release's, with the one that its chain names first.
func (s *survey) holdersOf(ctx context.Context, pkg vuln.Package) ([]holder, error) {
	bundlers := s.bundles.bundlers[label(pkg)]
	var parents []vuln.Package
	for _, name := range lists.Set(pkg.RequiredBy, bundlers) {
		parent, ok := s.byLabel[name]
		switch {
		case !ok, parent.SameRelease(pkg):
		case len(bundlers) > 0 && s.bundles.onlyBundled(name): // its bundler speaks for it
		case len(pkg.Via) > 0 && parent.Name == pkg.Via[len(pkg.Via)-1]:
			parents = slices.Insert(parents, 0, parent)
		default:
			parents = append(parents, parent)
		}
	}
	s.Prefetch(ctx, slices.DeleteFunc(slices.Clone(parents), func(parent vuln.Package) bool { return parent.Unpublished }))
	var holders []holder
	for _, parent := range parents {
		var own release
		if !parent.Unpublished {
			releases, err := s.releases(ctx, parent)
			// The tool keeps to the range of a parent that the registry does not know.
			if _, unknown := errors.AsType[*manager.Blocked](err); err != nil && !unknown {
				return nil, err
			}
			own = releases[parent.Version]
		}
		h := holder{Package: parent, peer: own.isPeerOf(pkg.Name)}
		if spec, _ := own.rangeOf(pkg.Name); satisfies(spec, pkg.Version) {
			h.spec = spec
		}
		h.bundler = slices.Contains(bundlers, label(parent)) || s.isYarn1() && own.bundles(pkg.Name)
		holders = append(holders, h)
	}
	return holders, nil
}

// keptRanges returns the ranges of the bundlers. Yarn 1 locks them like any other, and
// installs what the tarball holds. To move one would only hide that copy from every scanner.
func (s *survey) keptRanges(holders []holder) (kept []string) {
	for _, h := range holders {
		if h.bundler && s.isYarn1() {
			kept = append(kept, h.spec)
		}
	}
	return kept
}

// heldCourse moves the copies that other packages hold. With apart set, each is forced
// for its holder alone, even where all can go to one version.
func (s *survey) heldCourse(ctx context.Context, pkg vuln.Package, versions []string, holders []holder, apart bool) (course, error) {
	var all, ofPeers course
	var free []holder
	kept := s.keptRanges(holders)
	for _, h := range holders {
		if !h.bundler && slices.ContainsFunc(versions, h.allows) {
			if !slices.Contains(kept, h.spec) {
				free = append(free, h)
			}
			continue
		}
		c, err := s.raiseParent(ctx, h, pkg, versions)
		if err != nil {
			return course{}, err
		}
		if h.peer {
			ofPeers.changes, c.changes = append(ofPeers.changes, c.changes...), nil
		}
		all.add(c)
	}
	if len(all.stays) == 0 {
		all.add(ofPeers)
	}
	if len(holders) == 0 && len(pkg.Via) > 0 {
		return course{changes: []change{{pkg: pkg, to: versions[0]}}}, nil // the lockfile does not say who holds it
	}
	// Where one version suits them all, they go on sharing a copy.
	if i := slices.IndexFunc(versions, func(v string) bool {
		return !slices.ContainsFunc(free, func(h holder) bool { return !h.allows(v) })
	}); i >= 0 {
		versions = versions[i:]
	} else {
		apart = true
	}
	switch {
	case len(free) == 0:
	case len(all.changes) > 0 && len(all.stays) == 0:
		// The parents go first, as they may bring a version for all to share.
	case !apart && len(free) == len(holders):
		all.changes = append(all.changes, change{pkg: pkg, to: versions[0]})
	default:
		for _, h := range free {
			if !h.peer || len(all.stays) == 0 {
				to := versions[slices.IndexFunc(versions, h.allows)]
				all.changes = append(all.changes, change{pkg: pkg, to: to, holders: []vuln.Package{h.Package}, kept: kept})
			}
		}
	}
	return all, nil
}
