package golang

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/templates"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// An analysis is one build of a unit, solved.
type analysis struct {
	question
	program *program.Program
	bound   *mention.Bound
	graph   *calls.Graph
	// variants is what the project's own files for other builds lead to. It wrote them
	// to be built, so they weigh more than a dependency's.
	variants  *mention.Variants
	templates *templates.Set
	gaps      []mention.Gap
	// blind is unread code that could reach any module, or nil.
	blind *mention.Gap
	// assumption is what every dismissal has to assume, or empty.
	assumption string
	// exploring is set if any symbol may be asked for, and not only the flaws'.
	exploring bool
	depth     depth
	counters  reach.Counters
	// otherWords holds the identifiers in the project's files for other builds, each with such a file.
	otherWords map[string]*program.File

	// These hold answers that are asked for many times.
	targets         map[[2]string]target
	firstImports    map[string]*mention.Decl
	belowRuntime    map[*program.Package]bool
	checks          reach.Checks
	watchedVariants *mention.Variants
}

// read loads a build, and finds its bound.
func (f *FrontEnd) read(ctx context.Context, q question) (_ *analysis, err error) {
	defer f.Status.Begin("Reading Go packages", 0, status.Items).Done()
	a := &analysis{question: q, targets: map[[2]string]target{}, firstImports: map[string]*mention.Decl{}, counters: reach.Counters{}, checks: reach.Checks{}}
	if a.program, err = program.Load(ctx, q.Request); err != nil {
		return nil, err
	}
	if a.bound, err = mention.Walk(ctx, a.program); err != nil {
		return nil, err
	}
	a.templates, a.gaps = templates.New(q.Tree.Tree, a.program), a.bound.Gaps()
	return a, nil
}

// follow gives a build that was read its call graph. It fails only when ctx ends.
func (f *FrontEnd) follow(ctx context.Context, a *analysis, d depth) (err error) {
	defer f.Status.Begin("Following calls", 0, status.Items).Done()
	a.depth = d
	a.prepareChecks()
	if a.graph, err = f.graphOf(ctx, a, d); err != nil {
		return err
	}
	a.weighGaps()
	return nil
}

// weighGaps finds what unread code means for all of a build's dismissals.
func (a *analysis) weighGaps() {
	a.variants = a.bound.Variants(func(file *program.File) bool { return file.Package.Own }, anyFile, a.calls)
	a.gaps = a.bound.Gaps()
	// The project's other builds count as its own. A dependency's may never be made.
	needed := slices.IndexFunc(a.gaps, func(gap mention.Gap) bool {
		_, ours := a.variants.Trail(a.bound.Import(gap.Package))
		return gap.Phase == mention.Built || gap.Phase == mention.OtherBuild && (gap.Package.Own || ours || a.isStated(gap))
	})
	absent := slices.IndexFunc(a.program.Absent, func(absent builds.Absence) bool {
		at := slices.IndexFunc(a.program.Packages, func(pkg *program.Package) bool { return pkg.Own && pkg.Folder == absent.Folder })
		return absent.Only == "" && (at < 0 || a.bound.Phase(a.bound.Import(a.program.Packages[at])) < mention.Tooling)
	})
	switch {
	case needed >= 0:
		a.blind = &a.gaps[needed]
	case absent >= 0:
		a.blind = &mention.Gap{Why: a.program.Absent[absent].Why}
		if at := a.program.Absent[absent].At; at.File != "" {
			a.blind.Steps = []vuln.Evidence{at}
		}
	case a.graph.Fault != "":
		a.blind = &mention.Gap{Why: a.graph.Fault}
	case !slices.ContainsFunc(a.program.Packages, func(pkg *program.Package) bool { return pkg.Root }):
		a.blind = &mention.Gap{Why: a.file() + " has no Go code that could use it"}
	case len(a.gaps) > 0:
		a.assumption = fmt.Sprintf("the code of tests and of other builds does not use it: %s", a.gaps[0].Why)
	}
}

func anyFile(*program.File) bool { return true }

func (a *analysis) calls(d *mention.Decl) bool { return a.graph.Calls(d.Symbol()) }

// isStated reports whether a build that the project states needs some unread code.
func (a *analysis) isStated(gap mention.Gap) bool {
	return slices.ContainsFunc(a.Plan.Stated, func(b builds.Build) bool {
		return !slices.ContainsFunc(gap.Through, func(file *program.File) bool { return !b.Compiles(file.Selection) })
	})
}

func (a *analysis) lacksDownloads() bool {
	return slices.ContainsFunc(a.gaps, func(gap mention.Gap) bool { return gap.Package.Absent })
}

func (a *analysis) packagesOf(module string) []*program.Package { return a.program.PackagesOf(module) }

// firstImport returns the import of a module that is the most certain to ship, or nil.
func (a *analysis) firstImport(module string) *mention.Decl {
	first, known := a.firstImports[module]
	if known {
		return first
	}
	distance := func(d *mention.Decl) int { return cmp.Or(len(a.bound.Trail(d).Steps), len(a.program.Packages)) }
	for _, pkg := range a.packagesOf(module) {
		d := a.bound.Import(pkg)
		if phase := a.bound.Phase(d); phase != mention.Dead && (first == nil || cmp.Or(cmp.Compare(phase, a.bound.Phase(first)), distance(d)-distance(first)) < 0) {
			first = d
		}
	}
	a.firstImports[module] = first
	return first
}

// describe returns what is known of a module as a whole.
func (a *analysis) describe(required vuln.Package) reach.Package {
	pkg, name := reach.Package{Source: a.source(required), Phase: reach.Production, Gap: a.gap()}, required.Name
	first := a.firstImport(name)
	if first != nil {
		pkg.Steps = a.bound.Trail(first).Steps
	}
	unread := a.unreadIn(name)
	absent := slices.IndexFunc(a.program.Absent, func(absent builds.Absence) bool { return absent.Only != "" && strings.HasPrefix(name, absent.Only) })
	switch {
	case absent >= 0:
		pkg.Unread = fmt.Sprintf("Generated code uses it, but %s.", a.program.Absent[absent].Why)
	case first == nil && name == program.Stdlib && a.blind == nil: // the runtime is always there
	case first == nil && a.mayBeInPlugin(required):
		path, _ := a.graph.Path(pluginLoader)
		pkg.Steps, pkg.Unread = path.Steps, fmt.Sprintf("Nothing imports %s, but the project requires it, and loads plugins that may.", name)
	case first == nil:
		pkg.Phase, pkg.Says = reach.Unreached, fmt.Sprintf("Nothing imports a package of %s, on any platform or with any build tag.", name)
	case a.bound.Phase(first) == mention.Tooling:
		pkg.Phase, pkg.Says = reach.Tooling, fmt.Sprintf("Only tests and tooling import %s.", name)
	case unread >= 0:
		pkg.Steps, pkg.Unread = a.gaps[unread].Steps, fmt.Sprintf("It is imported, but %s.", a.gaps[unread].Why)
	case first.Package.Module.Version == required.Version || name == program.Stdlib:
	case first.Package.Module.Version == "":
		pkg.Unread = fmt.Sprintf("It is imported, but %s takes it from a folder, so this release was not read.", a.file())
	case !a.Unit.Workspace && a.requires(name, first.Package.Module.Version):
		pkg.Phase, pkg.Says = reach.Unreached, fmt.Sprintf("The build selects %s %s, so this version is never compiled.", name, first.Package.Module.Version)
	}
	return pkg
}

// unreadIn returns the index of the first gap that is a package of a module which production needs, or -1.
func (a *analysis) unreadIn(module string) int {
	return slices.IndexFunc(a.gaps, func(gap mention.Gap) bool {
		return gap.Phase < mention.Tooling && gap.Package.Module != nil && gap.Package.Module.Name == module && gap.Package.Fault != ""
	})
}

// mayShip reports whether a product may hold a module, which is known before any call is followed.
func (a *analysis) mayShip(module string) bool {
	first := a.firstImport(module)
	return first == nil && module == program.Stdlib || first != nil && a.bound.Phase(first) < mention.Tooling && a.unreadIn(module) < 0
}

// source returns the files that were read of a module, under the version that was read.
func (a *analysis) source(pkg vuln.Package) reach.Source {
	source := reach.Source{Package: pkg}
	for _, p := range a.packagesOf(pkg.Name) {
		for _, file := range p.Files {
			if !p.Own && p.Fault == "" && p.Module.Version == pkg.Version {
				source.Root, source.Files = p.Module.Dir, append(source.Files, file.Path())
			}
		}
	}
	slices.Sort(source.Files)
	source.Files = slices.Compact(source.Files)
	return source
}

// gap returns unread code that could reach any module, or nil.
func (a *analysis) gap() *reach.Gap {
	if a.blind == nil {
		return nil
	}
	return &reach.Gap{Why: a.blind.Why, Steps: a.blind.Steps}
}

const pluginLoader = "plugin.Open"

// mayBeInPlugin reports whether a plugin may be what a module is required for: the
// program loads some, and the module is a direct requirement.
func (a *analysis) mayBeInPlugin(pkg vuln.Package) bool {
	return a.graph.Calls(pluginLoader) && len(pkg.Via) == 0 && pkg.Name != program.Stdlib
}

func place(at vuln.Evidence) string {
	if at.Package != "" {
		return fmt.Sprintf("%s:%d in %s", at.File, at.Line, at.Package)
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}
