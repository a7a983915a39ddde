package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A sighting is what one build has of all the suspects of a flaw.
type sighting struct {
	// best is the most telling path in this platform's build, to suspect.
	best    *route
	suspect reach.Suspect
	// doubtful is the best path with a call that can be neither shown nor ruled out.
	doubtful *route
	// ends are the functions of every such path.
	ends []string
	// nearest is the declaration that is live in the earliest phase, or nil.
	nearest *mention.Decl
	// variant is a way from the project's files for other builds.
	variant *mention.Trail
	// searched names the suspects that the release has, and absent the others.
	searched, absent []string
	// loaded are the imported packages that the suspects belong to, and matched
	// says of each whether it has any of them.
	loaded  []*program.Package
	matched map[*program.Package]bool
}

func (a *analysis) sight(pkg vuln.Package, c reach.Flaw) sighting {
	found := sighting{matched: map[*program.Package]bool{}}
	for _, s := range c.Suspects {
		t := a.locate(pkg, s.Name)
		if t.pkg != nil && !slices.Contains(found.loaded, t.pkg) {
			found.loaded = append(found.loaded, t.pkg)
		}
		if !t.exists() {
			found.absent = append(found.absent, s.Name)
			continue
		}
		found.searched, found.matched[t.pkg] = append(found.searched, s.Name), true
		if r, ok := a.routeTo(t); ok && r.Doubt != "" {
			if found.doubtful == nil || r.before(*found.doubtful) {
				found.doubtful = &r
			}
		} else if ok {
			if s.Weight > reach.AmongMany {
				found.ends = append(found.ends, r.ends...)
			}
			if found.best == nil || s.Weight > found.suspect.Weight || s.Weight == found.suspect.Weight && r.before(*found.best) {
				found.best, found.suspect = &r, s
			}
		}
		for _, d := range t.decls {
			if found.nearest == nil || a.bound.Phase(d) < a.bound.Phase(found.nearest) {
				found.nearest = d
			}
			if trail, ok := a.variants.Trail(d); ok && (found.variant == nil || len(trail.Steps) < len(found.variant.Steps)) {
				found.variant = &trail
			}
		}
	}
	return found
}

func (r route) before(other route) bool {
	if r.imported != other.imported {
		return other.imported
	}
	return r.Cost < other.Cost
}

// search looks for a flaw in a module that some product holds, and adds the paths to the graph.
func (a *analysis) search(g *reach.Graph, pkg vuln.Package, c reach.Flaw) reach.Search {
	found := a.sight(pkg, c)
	result := reach.Search{Searched: found.searched, Absent: found.absent, Gap: a.gap(), Assumption: cmp.Or(c.Assumption, a.otherRelease(pkg))}
	if len(found.loaded) > 0 {
		result.Steps = a.bound.Trail(a.bound.Import(found.loaded[0])).Steps
	} else if first := a.firstImport(pkg.Name); first != nil && pkg.Name != program.Stdlib {
		result.Steps = a.bound.Trail(first).Steps
	}
	switch r, why := found.doubtful, unproven(c, found); {
	case found.best != nil:
		result.Steps, result.Uses = nil, []reach.Use{a.use(g, pkg, c, found)}
	case r != nil:
		result.Steps, result.Uses = nil, []reach.Use{useAt(g, reach.Production, r.Steps,
			fmt.Sprintf("No call of the vulnerable code (from %s) is proven, but a path leads to it through %s at %s: %s.", c.Origin, r.DoubtAt.Symbol, place(r.DoubtAt), r.Doubt))}
	case result.Gap != nil:
	case found.variant != nil:
		result.Uses = []reach.Use{useAt(g, reach.Doubt, found.variant.Steps,
			fmt.Sprintf("No build that was analysed has a path, but %s may lead to the vulnerable code (from %s). %s", found.variant.Build, c.Origin, triageThatBuild))}
	case why != "":
		result.Unproven = fmt.Sprintf("%s is imported, and %s.", pkg.Name, why)
	case found.nearest == nil:
		result.Steps, result.Unloaded = nil, true
		result.Says = fmt.Sprintf("Nothing imports the package of %s (from %s), on any platform or with any build tag.", reach.List(found.searched), c.Origin)
	default:
		a.describeNearest(g, c, found, &result)
	}
	return result
}

const triageThatBuild = "Triage that build to decide, with GOOS, GOARCH or GOFLAGS=-tags."

func useAt(g *reach.Graph, phase reach.Phase, steps []vuln.Evidence, says string) reach.Use {
	return reach.Use{Path: reach.Path{Phase: phase, Trail: g.Extend(0, steps...)}, Outcome: reach.Shown, Says: says}
}

// describeNearest says how near the suspects come to running, where no path leads to one.
func (a *analysis) describeNearest(g *reach.Graph, c reach.Flaw, found sighting, result *reach.Search) {
	result.Says = fmt.Sprintf("No path leads to %s (from %s).", reach.List(found.searched), c.Origin)
	trail, name := a.bound.Trail(found.nearest), found.nearest.Symbol()
	var doubt string
	switch a.bound.Phase(found.nearest) {
	case mention.Built:
		doubt = fmt.Sprintf("no call reaches %s through reflection or unsafe code, as it is linked in", name)
	case mention.OtherBuild:
		doubt = fmt.Sprintf("the project is not built for another platform or with build tags, where %s may lead to %s", cmp.Or(trail.Build, "other files"), name)
		result.Steps = trail.Steps
	case mention.Reflected:
		doubt = fmt.Sprintf("the reflection at %s does not call %s", place(a.bound.Reflection()), name)
	case mention.Tooling:
		result.Uses = []reach.Use{useAt(g, reach.Tooling, trail.Steps, fmt.Sprintf("Only tests and tooling may reach %s (from %s).", name, c.Origin))}
	case mention.Dead:
		if slices.ContainsFunc(found.loaded, func(pkg *program.Package) bool { return pkg.Partial }) {
			doubt = "the compiler and the runtime's code for other platforms do not call it"
		}
	}
	if doubt != "" && result.Assumption != "" {
		doubt += ", and that "
	}
	result.Assumption = doubt + result.Assumption
}

// use returns the best path to a suspect in this build.
func (a *analysis) use(g *reach.Graph, pkg vuln.Package, c reach.Flaw, found sighting) reach.Use {
	steps := found.best.Steps
	use := reach.Use{Path: pathIn(g, found.best.Path), Outcome: reach.Shown}
	if use.Suspect = found.suspect; c.Note != nil && (len(c.Note.ClausesOn(found.suspect.Name)) > 0 || len(c.Note.Triggers) > 0 ||
		found.suspect.Direct && len(steps) > 0 && steps[len(steps)-1].Package != "") {
		use.Outcome = reach.Open
	}
	if found.best.imported {
		use.Doubts = append(use.Doubts, "the whole package is named, and only its import is seen")
	}
	// A call that the project makes itself is the same in every release.
	if other := a.otherRelease(pkg); other != "" && slices.ContainsFunc(steps, func(step vuln.Evidence) bool { return strings.HasPrefix(step.Package, pkg.Name+"@") }) {
		use.Limits = append(use.Limits, "that "+other)
	}
	for _, site := range a.graph.Sites(found.ends) {
		if !slices.ContainsFunc(steps, func(step vuln.Evidence) bool { return step.File == site.File && step.Line == site.Line }) {
			end := g.AddNode(site.Symbol)
			g.AddSite(site, end)
			use.Path.Ends = append(use.Path.Ends, end)
		}
	}
	return use
}

// otherRelease returns what has to be assumed where the release that was read is
// not the finding's: the installed standard library, or a workspace's choice.
func (a *analysis) otherRelease(pkg vuln.Package) string {
	packages := a.packagesOf(pkg.Name)
	if len(packages) == 0 || packages[0].Module.Version == pkg.Version {
		return ""
	}
	return fmt.Sprintf("%s %s makes the same calls as %s, which was read in its place", pkg.Name, pkg.Version, packages[0].Module.Version)
}

// unproven says why finding no path to the suspects shows nothing, or returns "".
func unproven(c reach.Flaw, found sighting) string {
	if c.Open != "" || len(found.absent) == 0 {
		return c.Open
	}
	// An advisory or a note lists the spellings of several releases, and the
	// exported functions that lead to them. Some must be here.
	if c.Fix == nil && len(found.searched) > 0 && !slices.ContainsFunc(found.loaded, func(pkg *program.Package) bool { return !found.matched[pkg] }) {
		return ""
	}
	return fmt.Sprintf("the release that was read lacks %s (from %s), so the flaw may lie elsewhere in it", reach.First(found.absent), c.Origin)
}
