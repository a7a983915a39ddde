package gradle

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/lang/java/maven"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// A listing turns one build's classpaths into its part of the inventory.
type listing struct {
	*build.Build
	group     inventory.Group
	unchecked []vuln.Unchecked
	// program is how the user runs Gradle.
	program string
	// verified is set if verification metadata lists all that the build may use.
	verified bool
}

func newListing(eco vuln.Ecosystem, b *build.Build, files build.Files) *listing {
	l := &listing{Build: b, group: inventory.Group{Ecosystem: eco, Dir: b.Dir}, program: "gradle"}
	if files.Has(path.Join(b.Dir, "gradlew")) {
		l.program = "./gradlew"
	}
	return l
}

// ReportTask returns the task that prints a project's dependencies.
func ReportTask(project string) string { return strings.TrimSuffix(project, ":") + ":dependencies" }

// addGap lists a fault, so that a build with one never passes for fully checked.
func (l *listing) addGap(gap build.Gap) {
	if gap.Project != "" {
		gap.Why += fmt.Sprintf("; to settle it, add `dependencyLocking { lockAllConfigurations() }` and run `%s %s --write-locks`", l.program, ReportTask(gap.Project))
	}
	l.unchecked = append(l.unchecked, vuln.Unchecked{File: gap.File, Line: gap.Line, Name: gap.Name, Why: gap.Why, Fault: true, Dev: gap.Dev})
	if gap.Plugin && !gap.Dev && gap.Name != "" {
		l.group.Plugins = lists.AppendNew(l.group.Plugins, gap.Name)
	} else if !gap.Dev {
		l.group.Incomplete = true
	}
}

func (l *listing) list(all []Resolved, locks map[string][]lock) {
	// locked has the projects in which a lockfile settles all that production uses.
	locked := map[string]bool{}
	for _, p := range l.Projects {
		locked[p.Path] = l.verified || lockOf(locks[p.Dir], "runtimeClasspath") != nil
	}
	for _, r := range all {
		l.addModule(r, all)
		locked[r.Project.Path] = locked[r.Project.Path] && (r.Locked != nil || r.Classpath.Dev)
		if r.Locked != nil {
			l.checkLock(r)
			continue
		}
		for _, gap := range r.Gaps {
			gap.Dev = r.Classpath.Dev
			l.addGap(gap)
		}
		for _, p := range r.Packages {
			l.add(r, p, r.Classpath.Dev || r.Classpath.Compile && runsOnAnother(all, r.Project, p))
		}
	}
	for _, p := range l.Projects {
		if p.Dir != l.Dir {
			l.group.Folders = append(l.group.Folders, p.Dir)
		}
	}
	allLocked := !slices.ContainsFunc(l.Projects, func(p *build.Project) bool { return p.Script != "" && !locked[p.Path] })
	for _, gap := range l.Gaps {
		p := l.Project(gap.Project)
		switch {
		case p == nil, !locked[p.Path]:
		case p == l.Projects[0] && gap.File != p.Script && !allLocked: // as in the settings, it may bear on any project
		case gap.Dev && !l.verified && lockOf(locks[p.Dir], "testRuntimeClasspath") == nil:
		default:
			continue
		}
		l.addGap(gap)
	}
	for _, dir := range slices.Sorted(maps.Keys(locks)) {
		for _, lock := range locks[dir] {
			for _, pkg := range lock.Packages {
				pkg.Dev = pkg.Dev || slices.Contains(l.Logic, dir)
				l.group.Packages = append(l.group.Packages, withChain(pkg, dir, all))
			}
		}
	}
}

// addModule records what production's part of a classpath holds.
func (l *listing) addModule(r Resolved, all []Resolved) {
	if r.Classpath.Dev {
		return
	}
	module := inventory.Module{Dir: r.Project.Dir}
	for _, d := range r.Classpath.Dependencies {
		if needed := l.Project(d.Project); d.Project != "" && needed != nil {
			module.Needs = append(module.Needs, needed.Dir)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Locked)) {
		module.Releases = append(module.Releases, name+"@"+r.Locked[name])
	}
	for _, p := range r.Packages {
		if r.Locked[p.Name] == "" && (!r.Classpath.Compile || !runsOnAnother(all, r.Project, p)) {
			module.Releases = append(module.Releases, p.Name+"@"+p.Version)
		}
	}
	l.group.Modules = append(l.group.Modules, module)
}

// runsOnAnother reports whether production has another version of what the project is compiled against.
func runsOnAnother(all []Resolved, project *build.Project, compiled resolve.Package) bool {
	return slices.ContainsFunc(all, func(r Resolved) bool {
		return r.Project == project && r.Classpath.Name == project.Runtime() &&
			slices.ContainsFunc(r.Packages, func(p resolve.Package) bool {
				return p.Name == compiled.Name && p.Version != "" && p.Version != compiled.Version
			})
	})
}

func (l *listing) add(r Resolved, p resolve.Package, dev bool) {
	pkg := vuln.Package{
		Ecosystem: l.group.Ecosystem, Name: p.Name, Version: p.Version, File: p.At.File, Line: p.At.Line,
		Dev: dev, Via: p.Via, Resolved: p.Dynamic, RequiredBy: p.Parents, Variants: variantsOf(r, p.Name),
	}
	gap := build.Gap{Location: p.At, Name: p.Name, Dev: dev}
	switch {
	case errors.Is(p.Err, resolve.ErrNoVersion), errors.Is(p.Err, resolve.ErrUnsettled), errors.Is(p.Err, resolve.ErrNoVariant):
		gap.Project, gap.Why = r.Project.Path, p.Err.Error()
	case p.Err != nil && p.Version == "":
		gap.Why = "no version could be chosen: " + p.Err.Error()
	case p.Err != nil:
		gap.Why = "its own dependencies are unknown: " + p.Err.Error()
	}
	if p.Err != nil {
		l.addGap(gap)
		// What the user turned off is no fault.
		l.unchecked[len(l.unchecked)-1].Fault = !errors.Is(p.Err, errNotChosen)
	}
	if p.Version == "" {
		l.group.Unknown = append(l.group.Unknown, pkg)
	} else if !p.Platform {
		l.group.Packages = append(l.group.Packages, pkg)
	}
}

// variantsOf returns the files of a package that a classpath declares, if it declares any.
func variantsOf(r Resolved, name string) (variants []string) {
	for _, d := range r.Classpath.Dependencies {
		if d.Name == name {
			variants = lists.AppendNew(variants, maven.Artifact{Classifier: d.Classifier}.Variant())
		}
	}
	return variants
}

// checkLock lists what a script declares and its lockfile lacks.
func (l *listing) checkLock(r Resolved) {
	for _, p := range r.Packages {
		isDeclared := slices.ContainsFunc(r.Classpath.Dependencies, func(d *build.Dependency) bool { return d.Name == p.Name && !d.Implied })
		isDoubted := slices.ContainsFunc(l.Gaps, func(gap build.Gap) bool { return gap.Location == p.At })
		if isDeclared && !isDoubted && r.Locked[p.Name] == "" {
			why := fmt.Sprintf("the lockfile lacks it, and so is out of date; run `%s %s --write-locks`", l.program, ReportTask(r.Project.Path))
			l.addGap(build.Gap{Location: p.At, Name: p.Name, Dev: r.Classpath.Dev, Why: why})
			if p.Err = nil; p.Version != "" {
				l.add(r, p, r.Classpath.Dev)
			}
		}
	}
}

// withChain gives a locked package the chain that the scripts and the repositories show, if they do.
func withChain(pkg vuln.Package, dir string, all []Resolved) vuln.Package {
	for _, r := range all {
		if r.Project.Dir != dir || r.Locked[pkg.Name] != pkg.Version || r.Classpath.Dev && !pkg.Dev {
			continue
		}
		if i := slices.IndexFunc(r.Packages, func(p resolve.Package) bool { return p.Name == pkg.Name }); i >= 0 {
			p := r.Packages[i]
			pkg.Via, pkg.RequiredBy, pkg.AlsoIn, pkg.Variants = p.Via, p.Parents, []vuln.Location{p.At}, variantsOf(r, p.Name)
			break
		}
	}
	return pkg
}
