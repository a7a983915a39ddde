package golang

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// maxBuilds is how many builds get a call graph beside the plain one. Each takes as long as that.
const maxBuilds = 3

// A lookup is the search for one finding's flaw.
type lookup struct {
	finding vuln.Finding
	flaw    reach.Flaw
	found   reach.Search
}

// isOpen reports whether no path is known that shows the flaw to be reached.
func (l *lookup) isOpen() bool {
	return !slices.ContainsFunc(l.found.Uses, func(use reach.Use) bool { return use.Path.Phase == reach.Production && l.flaw.IsShownBy(use) })
}

// weighBuilds revises the plain build's searches by the project's other builds. One
// is analysed only if its files, beyond those analysed so far, may lead to a flaw.
func (u *unit) weighBuilds(ctx context.Context, g *reach.Graph, plain *analysis, lookups []*lookup) {
	analysed := []builds.Build{plain.Build}
	unseen := func(file *program.File) bool {
		return file.Role == program.OtherBuild && !slices.ContainsFunc(analysed[1:], func(b builds.Build) bool { return b.Compiles(file.Selection) })
	}
	for _, build := range plain.Plan.Stated {
		if ctx.Err() != nil {
			return
		}
		adds := func(file *program.File) bool { return unseen(file) && build.Compiles(file.Selection) }
		leads := plain.leads(adds, func(file *program.File) bool { return build.Compiles(file.Selection) }, lookups)
		// A tag may also change which values reach code that every build has.
		wanted := len(leads) > 0 || len(build.Tags) > 0 && plain.hasFile(adds) && len(plain.inBound(lookups)) > 0
		if !wanted {
			continue
		}
		var other *analysis
		if len(analysed) <= maxBuilds {
			other = u.analyseBuild(ctx, build, plain.inBound(lookups)) // without it, what may be reached stays open
		}
		if other == nil || other.graph.Fault != "" {
			mayLead(g, lookups, leads, build.String()+" has it, and could not be analysed")
		}
		if other == nil {
			continue
		}
		analysed = append(analysed, build)
		plain.counters.Add(other.counters)
		plain.templates.Used = plain.templates.Used || other.templates.Used
		for _, l := range plain.inBound(lookups) {
			// Only a path counts: what else is in doubt, the plain build has shown.
			if found := other.search(g, l.finding.Package, l.flaw); len(found.Uses) > 0 && found.Uses[0].Path.Phase == reach.Production {
				found.Uses[0].Where = fmt.Sprintf("This is in %s.", build)
				found.Checks = worseChecks(l.found.Checks, other.checkAll(g, l))
				l.found = found
				u.recordRoutes(g, other, l.flaw)
			}
		}
	}
	if possible := plain.Plan.Possible; len(possible.At) > 0 {
		adds := func(file *program.File) bool {
			return unseen(file) && possible.Compiles(file.Selection, file.Package.Std()) &&
				!slices.ContainsFunc(plain.Plan.Stated, func(b builds.Build) bool { return b.Compiles(file.Selection) })
		}
		var files []string
		for _, at := range possible.At {
			files = append(files, at.File)
		}
		mayLead(g, lookups, plain.leads(adds, anyFile, lookups), "the settings in "+reach.List(files)+" may select it")
	}
}

// analyseBuild follows the calls of another build. It returns nil if that cannot be read.
func (u *unit) analyseBuild(ctx context.Context, build builds.Build, open []*lookup) *analysis {
	q := u.question
	q.Build, q.BuildOnly = build, true
	other, err := u.frontEnd.read(ctx, q)
	if err != nil || u.frontEnd.follow(ctx, other, other.depthFor(open)) != nil {
		return nil
	}
	return other
}

func mayLead(g *reach.Graph, lookups []*lookup, leads map[*lookup]mention.Trail, why string) {
	for _, l := range lookups {
		if trail, ok := leads[l]; ok {
			l.found.Uses = append(l.found.Uses, useAt(g, reach.Doubt, trail.Steps,
				fmt.Sprintf("No path was found, but %s may lead to the vulnerable code (from %s), and %s. %s", trail.Build, l.flaw.Origin, why, triageThatBuild)))
		}
	}
}

// inBound returns the lookups that are still open, and whose flaw some build may reach.
func (a *analysis) inBound(lookups []*lookup) []*lookup {
	return slices.DeleteFunc(slices.Clone(lookups), func(l *lookup) bool {
		return !l.isOpen() || !slices.ContainsFunc(a.suspects(l.finding.Package, l.flaw), func(d *mention.Decl) bool { return a.bound.Phase(d) <= mention.Reflected })
	})
}

// leads returns, for each of those, a way to its flaw from the files that another build
// adds. beside says which files that build may have.
func (a *analysis) leads(adds, beside func(*program.File) bool, lookups []*lookup) map[*lookup]mention.Trail {
	open, trails := a.inBound(lookups), map[*lookup]mention.Trail{}
	if len(open) == 0 {
		return nil
	}
	lacks := map[*program.File]bool{}
	variants := a.bound.Variants(adds, beside, func(d *mention.Decl) bool {
		if _, known := lacks[d.File]; !known {
			lacks[d.File] = !beside(d.File) && a.Build.Compiles(d.File.Selection)
		}
		return lacks[d.File] || a.calls(d)
	})
	for _, l := range open {
		for _, d := range a.suspects(l.finding.Package, l.flaw) {
			if trail, ok := variants.Trail(d); ok && trails[l].Build == "" {
				trails[l] = trail
			}
		}
	}
	return trails
}

func (a *analysis) suspects(pkg vuln.Package, c reach.Flaw) (decls []*mention.Decl) {
	for _, s := range c.Suspects {
		decls = append(decls, a.locate(pkg, s.Name).decls...)
	}
	return decls
}

// hasFile reports whether a package in use, outside the standard library, has a file that fits.
func (a *analysis) hasFile(fits func(*program.File) bool) bool {
	return slices.ContainsFunc(a.program.Packages, func(pkg *program.Package) bool {
		return !pkg.Std() && a.bound.Loads(pkg) && slices.ContainsFunc(pkg.Files, fits)
	})
}
