package java

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/lang/java/usage"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// An analysis is one unit's solved program, with what could not be read of it.
type analysis struct {
	*unit
	files *checkout.Files
	// program and checker are nil for a build that has no code.
	program *callgraph.Program
	checker *usage.Checker
	// gaps could use any package. absent is generated code, which could use those in generatedUses.
	gaps          []reach.Gap
	absent        *reach.Gap
	generatedUses map[string]bool
	// openLoad and deserialization are where the project makes classes that its code does not name. Each may be nil.
	openLoad, deserialization *reach.Gap
	missing                   []reach.MissingSource
	// corrupt says why each such jar is, and corruptIn holds the same by its label.
	corrupt   []string
	corruptIn map[string]string
	// loadedByName holds the packages that openLoad could load, with those that they require.
	loadedByName map[string]bool
}

// analyse reads and solves the unit. Paths are added to a graph as they are asked for. It fails only when ctx ends.
func (u *unit) analyse(ctx context.Context, g *reach.Graph) (*analysis, error) {
	a := &analysis{unit: u, files: u.list(), corruptIn: map[string]string{}}
	if !hasCode(a.files) {
		return a, nil
	}
	var running, compileOnly []*callgraph.Archive
	for _, archive := range a.openArchives(ctx) {
		if slices.ContainsFunc(u.compileOnly, vuln.Package{Name: archive.Name, Version: archive.Version}.SameRelease) {
			compileOnly = append(compileOnly, archive)
		} else {
			running = append(running, archive)
		}
	}
	a.program = callgraph.NewProgram(running)
	others := callgraph.NewProgram(compileOnly)
	task := u.frontEnd.Status.Begin("Following Java calls", 0, status.Items)
	defer task.Done()
	own, err := a.files.ReadCode(ctx, func(name string) *code.Class { return cmp.Or(a.program.Declared(name), others.Declared(name)) })
	if err != nil {
		return nil, err
	}
	a.program.AddOwn(own.Classes)
	if a.gaps = append(a.gaps, own.Gaps...); u.isIncomplete() {
		a.gaps = append(a.gaps, reach.Gap{Why: "some of the build's dependencies are unknown, and are listed as unchecked"})
	}
	a.placeAbsent(own.Absent)
	if err := a.program.Solve(ctx, callgraph.Roots{Resources: a.files.Resources(), Contained: a.files.IsWebArchive() || !hasMain(own)}); err != nil {
		return nil, err
	}
	for _, archive := range a.program.Archives {
		if archive.Damaged != "" {
			a.gaps = append(a.gaps, reach.Gap{Why: fmt.Sprintf("the cache's copy of %s is damaged; run `salve cache clear`", archive.Damaged)})
		}
	}
	a.checker = usage.New(a.program, a.files, g)
	a.openLoad, a.deserialization = a.checker.OpenLoad(), a.checker.Deserialization()
	a.loadedByName = a.withRequired(func(pkg vuln.Package) bool { return a.openLoad != nil && a.isDirectAndUnused(pkg) })
	for name, count := range a.program.Counts() {
		g.Count(name, count)
	}
	return a, ctx.Err()
}

// isIncomplete reports whether production may have packages that are not known.
func (u *unit) isIncomplete() bool {
	return u.group.Incomplete || slices.ContainsFunc(u.group.Unknown, func(pkg vuln.Package) bool { return !pkg.Dev })
}

// isDirectAndUnused reports whether the project itself asks for a package whose classes nothing loads.
func (a *analysis) isDirectAndUnused(pkg vuln.Package) bool {
	archives := a.archivesOf(pkg)
	return len(pkg.Via) == 0 && slices.ContainsFunc(archives, func(archive *callgraph.Archive) bool { return len(archive.Classes) > 0 }) &&
		!slices.ContainsFunc(archives, func(archive *callgraph.Archive) bool { return archive.Loaded != nil })
}

func hasMain(own checkout.Code) bool {
	for _, class := range own.Classes {
		for _, m := range class.Methods {
			if m.Name == "main" {
				return true
			}
		}
	}
	return false
}

// placeAbsent finds what the classes that the checkout lacks could use. If no known generator would write them, that is anything.
func (a *analysis) placeAbsent(absent *reach.Gap) {
	var patterns []string
	for _, generator := range framework.All().Generators {
		if absent != nil && slices.ContainsFunc(generator.Marks, a.files.BuildSays) {
			patterns = append(patterns, generator.Uses...)
		}
	}
	if a.absent = absent; absent != nil && len(patterns) == 0 {
		patterns = []string{"*"}
	}
	a.generatedUses = a.withRequired(func(pkg vuln.Package) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return source.Match(pattern, pkg.Name) })
	})
}

// withRequired returns the labels of the chosen packages, and of all that they require.
func (a *analysis) withRequired(chosen func(vuln.Package) bool) map[string]bool {
	labels := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for _, pkg := range a.group.Packages {
			if !labels[reach.Label(pkg)] && (chosen(pkg) || slices.ContainsFunc(pkg.RequiredBy, func(label string) bool { return labels[label] })) {
				labels[reach.Label(pkg)], grew = true, true
			}
		}
	}
	return labels
}

// assumption returns what every dismissal rests on.
func (a *analysis) assumption() string {
	clauses := []string{"reflection reaches only what code, settings or resources name"}
	if a.openLoad != nil {
		clauses = append(clauses, "the classes that "+reach.Place(a.openLoad.Steps[len(a.openLoad.Steps)-1])+" loads by name do not use it")
	}
	if len(a.group.Plugins) > 0 {
		clauses = append(clauses, a.pluginAssumption())
	}
	if a.absent != nil {
		clauses = append(clauses, "the code which the build writes calls only its generator's libraries")
	}
	return strings.Join(clauses, ", and that ")
}

func (a *analysis) pluginAssumption() string {
	return "the plugin " + reach.First(a.group.Plugins) + " adds nothing that uses it"
}

// reportFaults names the jars that were not read, and reports whether a later run may read them.
func (a *analysis) reportFaults(ctx context.Context) (passing bool) {
	reach.ReportMissing(ctx, a.missing, 0, "build the project, so that the local repository has it")
	for _, why := range a.corrupt {
		status.ReportFault(ctx, vuln.FaultSource, why)
	}
	return len(a.missing)+len(a.corrupt) > 0
}

// gapOver returns unread code that could use a package, or nil.
func (a *analysis) gapOver(pkg vuln.Package) *reach.Gap {
	switch {
	case len(a.gaps) > 0:
		return &a.gaps[0]
	case a.generatedUses[reach.Label(pkg)]:
		return a.absent
	}
	return nil
}

func (a *analysis) archivesOf(pkg vuln.Package) (archives []*callgraph.Archive) {
	for _, archive := range a.program.Archives {
		if archive.Name == pkg.Name && archive.Version == pkg.Version {
			archives = append(archives, archive)
		}
	}
	return archives
}

// describe says whether production loads a package.
func (a *analysis) describe(pkg vuln.Package) reach.Package {
	p := reach.Package{Source: reach.Source{Package: pkg}, Steps: []vuln.Evidence{{File: pkg.File, Line: pkg.Line, Symbol: pkg.Name}}}
	switch {
	case pkg.Dev && a.keptCopy(pkg) != "":
		p.Unread = fmt.Sprintf("%s is declared only for tests or the build, but %s holds it too.", pkg.Name, a.keptCopy(pkg))
		return p
	case pkg.Dev && !a.isIncomplete():
		p.Phase, p.Says = reach.Tooling, pkg.Name+" is only on the class path of tests or of the build."
		if len(a.group.Plugins) > 0 {
			p.Says += " This assumes that " + a.pluginAssumption() + "."
		}
		return p
	case pkg.Dev:
		p.Unread = pkg.Name + " is declared only for tests or the build, but some of production's dependencies are unknown, and may bring it too."
		return p
	case a.program == nil:
		p.Unread = fmt.Sprintf("The version is affected, and the build in %s has no code, so nothing shows how it is used.", a.name)
		return p
	}
	p.Gap = a.gapOver(pkg)
	archives := a.archivesOf(pkg)
	if why := a.corruptIn[reach.Label(pkg)]; why != "" {
		if p.Gap = (&reach.Gap{Why: why, Steps: p.Steps}); len(archives) == 0 {
			p.Unread = fmt.Sprintf("The version is affected, and %s.", why)
			return p
		}
	}
	for _, archive := range archives {
		if archive.Loaded != nil {
			p.Phase, p.Steps = reach.Production, a.program.PathToClass(archive.Loaded).Steps
			return p
		}
	}
	switch missing := slices.IndexFunc(a.missing, func(m reach.MissingSource) bool { return m.Package.SameRelease(pkg) }); {
	case missing >= 0:
		p.Unread = fmt.Sprintf("The version is affected, and its jar was not read: %s.", a.missing[missing].Why)
	case len(archives) == 0, slices.ContainsFunc(archives, servesFiles), a.mayBeGadget(pkg), len(a.relocated(pkg)) > 0:
		p.Phase = reach.Production
	case a.loadedByName[reach.Label(pkg)] && p.Gap == nil:
		p.Gap = a.openLoad
	default:
		p.Says = fmt.Sprintf("No running code, service file or setting names a class of %s.", pkg.Name)
	}
	return p
}

// servesFiles reports whether a jar is in use with none of its classes loaded: it has none, or it has pages and scripts for browsers.
func servesFiles(archive *callgraph.Archive) bool {
	if len(archive.Classes) == 0 {
		return true
	}
	for _, r := range archive.Resources {
		if path.Ext(r.Path) == ".js" || path.Ext(r.Path) == ".jsp" {
			if slices.ContainsFunc([]string{"META-INF/resources/", "static/", "public/", "resources/"}, func(folder string) bool { return strings.HasPrefix(r.Path, folder) }) {
				return true
			}
		}
	}
	return false
}

// mayBeGadget reports whether a package has a flaw that the project's deserialization could set off, though nothing names its classes.
func (a *analysis) mayBeGadget(pkg vuln.Package) bool {
	return slices.ContainsFunc(a.findings, func(f vuln.Finding) bool {
		note, _ := a.frontEnd.Notes.For(f.Package, f.Advisory)
		return f.Package.SameRelease(pkg) && a.gadgetGap(f, note) != nil
	})
}
