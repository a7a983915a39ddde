package deps

import (
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// differences returns the versions that went between two readings, and those that came.
func differences(place Place, before, after *reading) (moves []manager.Move) {
	old, now := before.packages[place], after.packages[place]
	for _, pkg := range old {
		if !pkg.IsAmong(now) {
			moves = append(moves, manager.Move{Name: pkg.Name, From: pkg.Version, To: successor(pkg, old, now)})
		}
	}
	for _, pkg := range now {
		if !pkg.IsAmong(old) && !slices.ContainsFunc(moves, func(m manager.Move) bool { return m.Name == pkg.Name && m.To == pkg.Version }) {
			moves = append(moves, manager.Move{Name: pkg.Name, To: pkg.Version})
		}
	}
	return moves
}

// successor returns the version that took a release's place, or "". Of several, it is
// one that the release's holders have gone over to.
func successor(pkg vuln.Package, old, now []vuln.Package) string {
	var heirs, added, others []string
	for _, other := range now {
		if other.Name != pkg.Name || other.Version == pkg.Version {
			continue
		}
		gained := other.RequiredBy
		if i := slices.IndexFunc(old, other.SameRelease); i >= 0 {
			gained, others = lists.Without(gained, old[i].RequiredBy), append(others, other.Version)
		} else {
			added = append(added, other.Version)
		}
		if lists.Overlap(lists.Map(gained, withoutVersion), lists.Map(pkg.RequiredBy, withoutVersion)) {
			heirs = append(heirs, other.Version)
		}
	}
	return slices.Concat(above(pkg, heirs), above(pkg, added), added, above(pkg, others), []string{""})[0]
}

// withoutVersion returns the name in an entry of [vuln.Package.RequiredBy].
func withoutVersion(holder string) string {
	if at := strings.LastIndexByte(holder, '@'); at > 0 && !strings.HasPrefix(holder, "./") {
		return holder[:at]
	}
	return holder
}

// movesOf tells where an upgrade's package ended up, and puts its move before the others.
func movesOf(up upgrade, before, after *reading, moves []manager.Move) (to string, _ []manager.Move) {
	old, now := before.packages[up.Place], after.packages[up.Place]
	pkg := vuln.Package{Ecosystem: up.Ecosystem, Name: up.Name, Version: up.From}
	if i := slices.IndexFunc(old, pkg.SameRelease); i >= 0 {
		pkg = old[i]
	}
	i := slices.IndexFunc(moves, func(m manager.Move) bool { return m.Name == up.Name && m.From == up.From })
	if i < 0 && up.Partial {
		to = successor(pkg, old, now)
		moves = slices.DeleteFunc(moves, func(m manager.Move) bool { return m == manager.Move{Name: up.Name, To: to} })
		return to, slices.Insert(moves, 0, manager.Move{Name: up.Name, From: up.From, To: to})
	}
	if i < 0 {
		i = slices.IndexFunc(moves, func(m manager.Move) bool { return m.Name == up.Name })
	}
	if i >= 0 {
		return moves[i].To, slices.Concat(moves[i:i+1], moves[:i], moves[i+1:])
	}
	if up.Installed {
		return up.Versions[0], slices.Insert(moves, 0, manager.Move{Name: up.Name, From: up.From, To: up.Versions[0]})
	}
	return successor(pkg, old, now), moves
}

// A lineage tells which of the upgrades that were made at once changed a release.
type lineage struct {
	// holders has the RequiredBy of each release that came or went, by "name@version".
	holders map[string][]string
	// raisers has, for a release that was raised and for its successor, the upgrades that asked for that.
	raisers map[string][]int
}

func newLineage(old, now []vuln.Package, outcomes []manager.Outcome) lineage {
	l := lineage{holders: map[string][]string{}, raisers: map[string][]int{}}
	for _, pkg := range slices.Concat(old, now) {
		if !pkg.IsAmong(old) || !pkg.IsAmong(now) {
			l.holders[pkg.Name+"@"+pkg.Version] = pkg.RequiredBy
		}
	}
	for i, outcome := range outcomes {
		for _, pkg := range outcome.Raised {
			for _, version := range []string{pkg.Version, successor(pkg, old, now)} {
				l.raisers[pkg.Name+"@"+version] = lists.AppendNew(l.raisers[pkg.Name+"@"+version], i)
			}
		}
	}
	return l
}

// causes returns the indexes of the upgrades that raised a release, or else the nearest
// releases above it that changed with it.
func (l lineage) causes(name, version string) (causes []int) {
	level := []string{name + "@" + version}
	for seen := slices.Clone(level); len(level) > 0 && len(causes) == 0; seen = append(seen, level...) {
		var next []string
		for _, release := range level {
			causes, next = lists.Set(causes, l.raisers[release]), lists.Set(next, l.holders[release])
		}
		level = lists.Without(next, seen)
	}
	return causes
}

// share returns the moves of each upgrade. A move that nothing explains goes to the
// first upgrade that raised anything, so that every move is shown.
func (l lineage) share(moves []manager.Move, ups []upgrade, outcomes []manager.Outcome) [][]manager.Move {
	shares := make([][]manager.Move, len(ups))
	first := max(0, slices.IndexFunc(outcomes, func(o manager.Outcome) bool { return len(o.Raised) > 0 }))
	for _, move := range moves {
		owners := slices.Clone(l.raisers[move.Name+"@"+move.From])
		if len(owners) == 0 {
			owners = slices.Concat(l.causes(move.Name, move.To), l.causes(move.Name, move.From), []int{first})[:1]
		}
		for i, up := range ups {
			if slices.Contains(owners, i) || up.Name == move.Name && up.From == move.From {
				shares[i] = append(shares[i], move)
			}
		}
	}
	return shares
}
