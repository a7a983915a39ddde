package deps

import (
	"context"
	"maps"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A candidate is a release above the one in use, with the flaws that it has.
type candidate struct {
	version string
	flaws   []vuln.Advisory
}

func (c candidate) has(flaw vuln.Advisory) bool { return holds(c.flaws, flaw) }

// holds goes by every alias, as a flaw's leading id can differ between versions.
func holds(flaws []vuln.Advisory, flaw vuln.Advisory) bool {
	return slices.ContainsFunc(flaws, func(other vuln.Advisory) bool { return slices.ContainsFunc(flaw.IDs(), other.HasID) })
}

// candidates returns the releases above a package's, ascending, checked against
// all advisories. Those that have a flaw which it lacks are returned apart.
func candidates(ctx context.Context, advisories Matcher, pkg vuln.Package, versions []string) (clean, worse []candidate, err error) {
	higher := above(pkg, versions)
	releases := []vuln.Package{pkg}
	for _, v := range higher {
		releases = append(releases, vuln.Package{Ecosystem: pkg.Ecosystem, Name: pkg.Name, Version: v})
	}
	findings, err := advisories.Match(ctx, releases)
	if err != nil {
		return nil, nil, err
	}
	flaws := map[string][]vuln.Advisory{}
	for _, f := range findings {
		flaws[f.Package.Version] = append(flaws[f.Package.Version], f.Advisory)
	}
	own := map[string]bool{}
	for _, flaw := range flaws[pkg.Version] {
		for _, id := range flaw.IDs() {
			own[id] = true
		}
	}
	isNew := func(flaw vuln.Advisory) bool {
		return !slices.ContainsFunc(flaw.IDs(), func(id string) bool { return own[id] })
	}
	for _, v := range higher {
		if c := (candidate{v, flaws[v]}); slices.ContainsFunc(c.flaws, isNew) {
			worse = append(worse, c)
		} else {
			clean = append(clean, c)
		}
	}
	return clean, worse, nil
}

// harmless returns a [manager.Project.Harmless].
func harmless(advisories Matcher) func(context.Context, vuln.Package, []string) ([]string, error) {
	return func(ctx context.Context, pkg vuln.Package, versions []string) ([]string, error) {
		clean, _, err := candidates(ctx, advisories, pkg, versions)
		return versionsOf(clean), err
	}
}

// flawed returns a [manager.Project.Flawed].
func flawed(advisories Matcher) func(context.Context, vuln.Package) (bool, error) {
	return func(ctx context.Context, pkg vuln.Package) (bool, error) {
		findings, err := advisories.Match(ctx, []vuln.Package{pkg})
		return len(findings) > 0, err
	}
}

func versionsOf(candidates []candidate) []string {
	return lists.Map(candidates, func(c candidate) string { return c.version })
}

// above sorts the versions that are higher than the package's. Pre-releases are
// only for a project that is on one.
func above(pkg vuln.Package, versions []string) []string {
	from, err := version.Parse(pkg.Ecosystem, pkg.Version)
	if err != nil {
		return nil
	}
	parsed, isPrerelease := map[string]version.Version{}, pkg.Ecosystem.Rules().IsPrerelease
	for _, text := range versions {
		v, err := version.Parse(pkg.Ecosystem, text)
		if err == nil && v.Compare(from) > 0 && (!isPrerelease(text) || isPrerelease(pkg.Version)) {
			parsed[text] = v
		}
	}
	return slices.SortedFunc(maps.Keys(parsed), func(a, b string) int { return parsed[a].Compare(parsed[b]) })
}

// A tier is some of the wanted findings, and the versions that clear them.
type tier struct {
	findings []vuln.Finding
	versions []string
}

// tiers returns each set of findings that some version clears, the largest first.
// Where the whole cannot be had, a part is better than nothing.
func tiers(wanted []vuln.Finding, clean []candidate) []tier {
	var all []tier
	seen := map[string]bool{"": true}
	for i, c := range clean {
		cleared := slices.DeleteFunc(slices.Clone(wanted), func(f vuln.Finding) bool { return c.has(f.Advisory) })
		if key := strings.Join(idsOf(cleared), " "); !seen[key] {
			seen[key] = true
			all = append(all, tier{cleared, versionsOf(slices.DeleteFunc(slices.Clone(clean[i:]), func(later candidate) bool {
				return slices.ContainsFunc(cleared, func(f vuln.Finding) bool { return later.has(f.Advisory) })
			}))})
		}
	}
	slices.SortStableFunc(all, func(a, b tier) int { return len(b.findings) - len(a.findings) })
	return all
}

func idsOf(findings []vuln.Finding) []string {
	return lists.Map(findings, func(f vuln.Finding) string { return f.ID })
}
