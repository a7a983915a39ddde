package javascript

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/javascript/checkout"
	"salve/internal/reach/javascript/flow"
	"salve/internal/reach/javascript/program"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A judge applies the verdict rules to one subproject. A dismissal needs proof:
// whatever was not read or had to be assumed forbids it, or lowers its confidence.
type judge struct {
	solver   *flow.Solver
	packages map[string]*program.Package
	// blind says what could reach any package unseen, or is empty.
	blind string
	// generated is the project's own code that the checkout lacks, or nil. absent is
	// what a dismissal assumes of other code that it lacks.
	generated *flow.Gap
	absent    string
	// codeless is set when no production code could import anything.
	codeless bool
	// patches are the files in which the project keeps changes to its dependencies.
	patches []string
}

func newJudge(solver *flow.Solver, sub *subproject) *judge {
	j := &judge{solver: solver, packages: map[string]*program.Package{}}
	for _, pkg := range solver.Program.All {
		j.packages[pkg.Label()] = pkg
	}
	if i := slices.IndexFunc(sub.files.Unread, func(gap checkout.Gap) bool { return source.IsBelow(gap.Path, sub.group.Dir) }); i >= 0 {
		j.blind = sub.files.Unread[i].Path + " " + sub.files.Unread[i].Why
	}
	j.generated, j.absent = absentCode(solver, sub.tree, sub.files.Absent)
	j.codeless = solver.Loaded(solver.Program.Project).Phase == flow.Unreached
	for _, file := range sub.files.Files {
		if path.Ext(file) == ".patch" {
			j.patches = append(j.patches, file)
		}
	}
	return j
}

// gap returns the verdict on a package that unread code could run any part of.
func (j *judge) gap(pkg *program.Package) (verdict vuln.Verdict, found bool) {
	gap := j.solver.Gap(pkg)
	switch {
	case gap != nil:
	case j.blind != "":
		gap = &flow.Gap{Why: j.blind}
	case j.generated != nil && !pkg.Dev:
		gap = j.generated
	case j.codeless && !pkg.Dev:
		gap = &flow.Gap{Why: "the project holds no JavaScript that uses these packages"}
	default:
		return verdict, false
	}
	return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No path was found, but %s.", gap.Why), gap.Steps), true
}

// byImport returns the verdict on a package that production code does not load.
func (j *judge) byImport(locked vuln.Package) (verdict vuln.Verdict, decided bool) {
	pkg := j.packages[label(locked)]
	loaded := j.solver.Loaded(pkg)
	if loaded.Phase == flow.Production {
		return verdict, false
	}
	if verdict, found := j.gap(pkg); found {
		return verdict, true
	}
	switch steps, byTooling := j.solver.Tooling(pkg); {
	case loaded.Phase == flow.Doubt:
		return reach.Undecided(vuln.ReasonUnreadCode, "Code that was not read may load it.", loaded.Steps), true
	case byTooling:
		return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly, fmt.Sprintf("Only tests and tooling can load %s.", pkg.Name), steps), true
	case pkg.Dev:
		return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly,
			fmt.Sprintf("%s is installed for development only, and no production code loads it.", pkg.Name), nil), true
	}
	finding := fmt.Sprintf("Nothing that runs imports %s, in the project or in its dependencies.", j.describe(pkg))
	return j.dismiss(vuln.ReasonNotImported, finding, nil, j.idleCommand(pkg)), true
}

// describe adds the version to a name that the lockfile has several of.
func (j *judge) describe(pkg *program.Package) string {
	if len(j.solver.Program.Named(pkg.Name)) > 1 {
		return pkg.Label()
	}
	return pkg.Name
}

// idleCommand returns the assumption that nobody runs a direct dependency's command
// which could load the package, or "".
func (j *judge) idleCommand(pkg *program.Package) string {
	p := j.solver.Program
	for _, direct := range p.Direct {
		if !direct.Dev && p.Open(direct) && len(direct.Manifest.Commands()) > 0 && p.Leads(direct, pkg) {
			return fmt.Sprintf("the command %s is not run from outside the project", slices.Min(slices.Collect(maps.Keys(direct.Manifest.Commands()))))
		}
	}
	return ""
}

func (j *judge) dismiss(reason vuln.Reason, finding string, evidence []vuln.Evidence, assumption string) vuln.Verdict {
	return flaw.Dismiss(reason, finding, evidence, cmp.Or(assumption, j.solver.Assumption(), j.absent, j.unapplied(), j.solver.LookupAssumption()))
}

// unapplied returns the assumption that the project's patches to a loaded package
// change no call, or "". Only an installed copy can have them applied.
func (j *judge) unapplied() string {
	for _, file := range j.patches {
		for _, pkg := range j.solver.Program.All {
			if strings.Contains(path.Base(file), path.Base(pkg.Name)) && j.solver.Loaded(pkg).Phase != flow.Unreached {
				return file + " adds no call"
			}
		}
	}
	return ""
}
