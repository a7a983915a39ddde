package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/program"
	"salve/internal/vuln"
)

// A search is the outcome of looking for all the suspects of a flaw.
type search struct {
	// best is the most telling path in this platform's build, to suspect.
	best    *route
	suspect flaw.Suspect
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

func (j *judge) search(pkg vuln.Package, c clue) search {
	found := search{matched: map[*program.Package]bool{}}
	for _, s := range c.Suspects {
		t := j.locate(pkg, s.Name)
		if t.pkg != nil && !slices.Contains(found.loaded, t.pkg) {
			found.loaded = append(found.loaded, t.pkg)
		}
		if !t.exists() {
			found.absent = append(found.absent, s.Name)
			continue
		}
		found.searched, found.matched[t.pkg] = append(found.searched, s.Name), true
		if r, ok := j.routeTo(t); ok && r.Doubt != "" {
			if found.doubtful == nil || r.before(*found.doubtful) {
				found.doubtful = &r
			}
		} else if ok {
			if s.Weight > flaw.AmongMany {
				found.ends = append(found.ends, r.ends...)
			}
			if found.best == nil || s.Weight > found.suspect.Weight || s.Weight == found.suspect.Weight && r.before(*found.best) {
				found.best, found.suspect = &r, s
			}
		}
		for _, d := range t.decls {
			if found.nearest == nil || j.bound.Phase(d) < j.bound.Phase(found.nearest) {
				found.nearest = d
			}
			if trail, ok := j.variants.Trail(d); ok && (found.variant == nil || len(trail.Steps) < len(found.variant.Steps)) {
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

// byCall returns the verdict on a flaw in a module that some product holds.
func (j *judge) byCall(f vuln.Finding, c clue) vuln.Verdict {
	if file := j.changedAsset(f.Package, c.fix); file != "" {
		c.Open = "the fix may be in " + file + ", which is not Go code that could be compared"
	}
	found := j.search(f.Package, c)
	if found.best != nil {
		return j.reached(f, c, found)
	}
	var loaded []vuln.Evidence
	if len(found.loaded) > 0 {
		loaded = j.bound.Trail(j.bound.Import(found.loaded[0])).Steps
	} else if first := j.firstImport(f.Package.Name); first != nil && f.Package.Name != program.Stdlib {
		loaded = j.bound.Trail(first).Steps
	}
	if r := found.doubtful; r != nil {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("No call of the vulnerable code (from %s) is proven, but a path leads to it through %s at %s: %s.",
			c.Origin, r.DoubtAt.Symbol, place(r.DoubtAt), r.Doubt), r.Steps)
	}
	if j.blind != nil {
		return j.unread()
	}
	if found.variant != nil {
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No build that was analysed has a path, but %s may lead to the vulnerable code (from %s). "+
			"Triage that build to decide, with GOOS, GOARCH or GOFLAGS=-tags.", found.variant.Build, c.Origin), found.variant.Steps)
	}
	if why := unproven(c, found); why != "" {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("%s is imported, and %s.", f.Package.Name, why), loaded)
	}
	assumption := cmp.Or(c.assumption, j.otherRelease(f.Package))
	if found.nearest == nil {
		return j.dismiss(vuln.ReasonNotImported, fmt.Sprintf("Nothing imports the package of %s (from %s), on any platform or with any build tag.",
			flaw.List(found.searched), c.Origin), nil, assumption)
	}
	finding := fmt.Sprintf("No path leads to %s (from %s).", flaw.List(found.searched), c.Origin)
	trail, name := j.bound.Trail(found.nearest), found.nearest.Symbol()
	var doubt string
	switch j.bound.Phase(found.nearest) {
	case mention.Built:
		doubt = fmt.Sprintf("no call reaches %s through reflection or unsafe code, as it is linked in", name)
	case mention.OtherBuild:
		doubt = fmt.Sprintf("the project is not built for another platform or with build tags, where %s may lead to %s", cmp.Or(trail.Build, "other files"), name)
		loaded = trail.Steps
	case mention.Reflected:
		doubt = fmt.Sprintf("the reflection at %s does not call %s", place(j.bound.Reflection()), name)
	case mention.Tooling:
		return j.testsOnly(fmt.Sprintf("Only tests and tooling may reach %s (from %s).", name, c.Origin), trail.Steps)
	case mention.Dead:
		if slices.ContainsFunc(found.loaded, func(pkg *program.Package) bool { return pkg.Partial }) {
			doubt = "the compiler and the runtime's code for other platforms do not call it"
		}
	}
	if doubt != "" && assumption != "" {
		doubt += ", and that "
	}
	return j.dismiss(vuln.ReasonNotCalled, finding, loaded, doubt+assumption)
}

// reached returns the verdict for a suspect that this platform's build reaches.
func (j *judge) reached(f vuln.Finding, c clue, found search) vuln.Verdict {
	steps := found.best.Steps
	unshown := c.Note != nil && (len(c.Note.ClausesOn(found.suspect.Name)) > 0 || len(c.Note.Triggers) > 0 || c.Note.Platform != "" ||
		found.suspect.Direct && len(steps) > 1)
	verdict := c.Reached(flaw.Sighting{Suspect: found.suspect, Steps: steps, Unshown: unshown}, f.Package)
	if verdict.Exploitable != vuln.Exploitable {
		return verdict
	}
	limit := func(why string) {
		lead := ". Not proven: "
		if verdict.Confidence != vuln.High {
			lead = "; "
		}
		verdict.Confidence, verdict.Justification = vuln.Medium, strings.TrimSuffix(verdict.Justification, ".")+lead+why+"."
	}
	if found.best.imported {
		limit("the whole package is named, and only its import is seen")
	}
	// A call that the project makes itself is the same in every release.
	if other := j.otherRelease(f.Package); other != "" && slices.ContainsFunc(steps, func(step vuln.Evidence) bool { return strings.HasPrefix(step.Package, f.Package.Name+"@") }) {
		limit("that " + other)
	}
	verdict.OtherCalls = otherCalls(steps, j.graph.Sites(found.ends))
	return verdict
}

// otherCalls returns the sites that evidence does not start with, sorted.
func otherCalls(evidence, sites []vuln.Evidence) []vuln.Evidence {
	sites = slices.DeleteFunc(sites, func(site vuln.Evidence) bool {
		return len(evidence) > 0 && site.File == evidence[0].File && site.Line == evidence[0].Line
	})
	if len(sites) == 0 {
		return nil
	}
	slices.SortFunc(sites, func(a, b vuln.Evidence) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Symbol, b.Symbol))
	})
	return slices.Compact(sites)
}

// otherRelease returns what has to be assumed where the release that was read is
// not the finding's: the installed standard library, or a workspace's choice.
func (j *judge) otherRelease(pkg vuln.Package) string {
	packages := j.packagesOf(pkg.Name)
	if len(packages) == 0 || packages[0].Module.Version == pkg.Version {
		return ""
	}
	return fmt.Sprintf("%s %s makes the same calls as %s, which was read in its place", pkg.Name, pkg.Version, packages[0].Module.Version)
}

// unproven says why finding no path to the suspects shows nothing, or returns "".
func unproven(c clue, found search) string {
	if c.Open != "" || len(found.absent) == 0 {
		return c.Open
	}
	// An advisory or a note lists the spellings of several releases, and the
	// exported functions that lead to them. Some must be here.
	if c.fix == nil && len(found.searched) > 0 && !slices.ContainsFunc(found.loaded, func(pkg *program.Package) bool { return !found.matched[pkg] }) {
		return ""
	}
	return fmt.Sprintf("the release that was read lacks %s (from %s), so the flaw may lie elsewhere in it", flaw.First(found.absent), c.Origin)
}
