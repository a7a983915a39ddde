package golang

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/builds"
	"salve/internal/reach/golang/calls"
	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/program"
	"salve/internal/reach/golang/templates"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A judge applies the verdict rules to one unit. A dismissal needs proof: whatever
// was not read or had to be assumed forbids it, or lowers its confidence.
type judge struct {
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
}

// gcPercent makes collections rarer while a program is read. Nearly all that is
// allocated then stays live, so they cost a fifth of the time and free little.
const gcPercent = 250

func (a *Analyzer) examine(ctx context.Context, q question) (_ *judge, err error) {
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	}
	j := &judge{question: q}
	task := a.Status.Begin("Reading Go packages", 0, status.Items)
	j.program, err = program.Load(ctx, q.Request)
	if task.Done(); err != nil {
		return nil, err
	}
	defer a.Status.Begin("Following calls", 0, status.Items).Done()
	j.bound, j.templates = mention.Walk(j.program), templates.New(q.Tree.Tree, j.program)
	if j.graph, err = calls.Build(ctx, j.program, j.bound, j.templates); err != nil {
		return nil, err
	}
	j.variants = j.bound.Variants(func(file *program.File) bool { return file.Package.Own }, anyFile, j.calls)
	j.gaps = j.bound.Gaps()
	// The project's other builds count as its own. A dependency's may never be made.
	needed := slices.IndexFunc(j.gaps, func(gap mention.Gap) bool {
		_, ours := j.variants.Trail(j.bound.Import(gap.Package))
		return gap.Phase == mention.Built || gap.Phase == mention.OtherBuild && (gap.Package.Own || ours || j.isStated(gap))
	})
	absent := slices.IndexFunc(j.program.Absent, func(absent builds.Absence) bool {
		at := slices.IndexFunc(j.program.Packages, func(pkg *program.Package) bool { return pkg.Own && pkg.Folder == absent.Folder })
		return at < 0 || j.bound.Phase(j.bound.Import(j.program.Packages[at])) < mention.Tooling
	})
	switch {
	case needed >= 0:
		j.blind = &j.gaps[needed]
	case absent >= 0:
		j.blind = &mention.Gap{Why: j.program.Absent[absent].Why}
		if at := j.program.Absent[absent].At; at.File != "" {
			j.blind.Steps = []vuln.Evidence{at}
		}
	case j.graph.Fault != "":
		j.blind = &mention.Gap{Why: j.graph.Fault}
	case !slices.ContainsFunc(j.program.Packages, func(pkg *program.Package) bool { return pkg.Root }):
		j.blind = &mention.Gap{Why: q.file() + " has no Go code that could use it"}
	case len(j.gaps) > 0:
		j.assumption = fmt.Sprintf("the code of tests and of other builds does not use it: %s", j.gaps[0].Why)
	}
	return j, nil
}

func anyFile(*program.File) bool { return true }

func (j *judge) calls(d *mention.Decl) bool { return j.graph.Calls(d.Symbol()) }

// isStated reports whether a build that the project states needs some unread code.
func (j *judge) isStated(gap mention.Gap) bool {
	return slices.ContainsFunc(j.Plan.Stated, func(b builds.Build) bool {
		return !slices.ContainsFunc(gap.Through, func(file *program.File) bool { return !b.Compiles(file.Selection) })
	})
}

func (j *judge) lacksDownloads() bool {
	return slices.ContainsFunc(j.gaps, func(gap mention.Gap) bool { return gap.Package.Absent })
}

func (j *judge) packagesOf(module string) []*program.Package {
	var all []*program.Package
	for _, pkg := range j.program.Packages {
		if pkg.Module != nil && pkg.Module.Name == module {
			all = append(all, pkg)
		}
	}
	return all
}

// firstImport returns the import of a module that is the most certain to ship, or nil.
func (j *judge) firstImport(module string) *mention.Decl {
	var first *mention.Decl
	distance := func(d *mention.Decl) int { return cmp.Or(len(j.bound.Trail(d).Steps), len(j.program.Packages)) }
	for _, pkg := range j.packagesOf(module) {
		d := j.bound.Import(pkg)
		if phase := j.bound.Phase(d); phase != mention.Dead && (first == nil || cmp.Or(cmp.Compare(phase, j.bound.Phase(first)), distance(d)-distance(first)) < 0) {
			first = d
		}
	}
	return first
}

// byImport returns the verdict on a module that no product of the project holds.
func (j *judge) byImport(pkg vuln.Package) (verdict vuln.Verdict, decided bool) {
	first := j.firstImport(pkg.Name)
	if first == nil && pkg.Name == program.Stdlib && j.blind == nil {
		return verdict, false // the runtime is always there
	}
	if first == nil && j.mayBeInPlugin(pkg) {
		path, _ := j.graph.Path(pluginLoader)
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("Nothing imports %s, but the project requires it, and loads plugins that may.", pkg.Name), path.Steps), true
	}
	if first == nil {
		return j.dismiss(vuln.ReasonNotImported, fmt.Sprintf("Nothing imports a package of %s, on any platform or with any build tag.", pkg.Name), nil, ""), true
	}
	steps := j.bound.Trail(first).Steps
	if j.bound.Phase(first) == mention.Tooling {
		return j.testsOnly(fmt.Sprintf("Only tests and tooling import %s.", pkg.Name), steps), true
	}
	for _, gap := range j.gaps {
		if gap.Phase < mention.Tooling && gap.Package.Module != nil && gap.Package.Module.Name == pkg.Name && gap.Package.Fault != "" {
			return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("It is imported, but %s.", gap.Why), gap.Steps), true
		}
	}
	switch read := first.Package.Module.Version; {
	case read == pkg.Version || pkg.Name == program.Stdlib:
	case read == "":
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("It is imported, but %s takes it from a folder, so this release was not read.", j.file()), steps), true
	case !j.Unit.Workspace && j.requires(pkg.Name, read):
		return j.dismiss(vuln.ReasonNotImported, fmt.Sprintf("The build selects %s %s, so this version is never compiled.", pkg.Name, read), nil, ""), true
	}
	return verdict, false
}

const pluginLoader = "plugin.Open"

// mayBeInPlugin reports whether a plugin may be what a module is required for: the
// program loads some, and the module is a direct requirement.
func (j *judge) mayBeInPlugin(pkg vuln.Package) bool {
	return j.graph.Calls(pluginLoader) && len(pkg.Via) == 0 && pkg.Name != program.Stdlib
}

// dismiss returns a dismissal, unless unread code forbids one.
func (j *judge) dismiss(reason vuln.Reason, finding string, evidence []vuln.Evidence, assumption string) vuln.Verdict {
	if j.blind != nil {
		return j.unread()
	}
	return flaw.Dismiss(reason, finding, evidence, cmp.Or(assumption, j.assumption))
}

func (j *judge) testsOnly(finding string, evidence []vuln.Evidence) vuln.Verdict {
	if j.blind != nil {
		return j.unread()
	}
	return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly, finding, evidence)
}

func (j *judge) unread() vuln.Verdict {
	return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No path was found, but %s.", j.blind.Why), j.blind.Steps)
}

func place(at vuln.Evidence) string {
	if at.Package != "" {
		return fmt.Sprintf("%s:%d in %s", at.File, at.Line, at.Package)
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}
