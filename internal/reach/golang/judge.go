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
	"salve/internal/reach/golang/calls"
	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/program"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A judge applies the verdict rules to one unit. A dismissal needs proof: whatever
// was not read or had to be assumed forbids it, or lowers its confidence.
type judge struct {
	question
	program  *program.Program
	bound    *mention.Bound
	graph    *calls.Graph
	variants *mention.Variants
	gaps     []mention.Gap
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
	j.bound = mention.Walk(j.program)
	if j.graph, err = calls.Build(ctx, j.program, j.bound); err != nil {
		return nil, err
	}
	j.variants = j.bound.Variants(func(d *mention.Decl) bool { return j.graph.Calls(d.Symbol()) })
	j.gaps = j.bound.Gaps()
	// The project's other builds count as its own. A dependency's may never be made.
	needed := slices.IndexFunc(j.gaps, func(gap mention.Gap) bool {
		_, ours := j.variants.Trail(j.bound.Import(gap.Package))
		return gap.Phase == mention.Built || gap.Phase == mention.OtherBuild && (gap.Package.Own || ours)
	})
	switch {
	case needed >= 0:
		j.blind = &j.gaps[needed]
	case j.graph.Fault != "":
		j.blind = &mention.Gap{Why: j.graph.Fault}
	case !slices.ContainsFunc(j.program.Packages, func(pkg *program.Package) bool { return pkg.Root }):
		j.blind = &mention.Gap{Why: q.file() + " has no Go code that could use it"}
	case len(j.gaps) > 0:
		j.assumption = fmt.Sprintf("the code of tests and of other builds does not use it: %s", j.gaps[0].Why)
	}
	return j, nil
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
