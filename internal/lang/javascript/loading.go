package javascript

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/usage"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

// describePackages adds what is known of each package as a whole to the graph.
func (sub *subproject) describePackages(solver *flow.Solver, uses *usage.Analysis) {
	// blind could reach any package, and unseen any of production's.
	var blind *reach.Gap
	if i := slices.IndexFunc(sub.files.Unread, func(gap checkout.Gap) bool { return source.IsBelow(gap.Path, sub.group.Dir) }); i >= 0 {
		blind = &reach.Gap{Why: sub.files.Unread[i].Path + " " + sub.files.Unread[i].Why}
	}
	unseen, absent := absentCode(solver, sub.tree, sub.files.Absent)
	if solver.Loaded(solver.Program.Project).Phase == reach.Unreached {
		unseen = cmp.Or(unseen, &reach.Gap{Why: "the project holds no JavaScript that uses these packages"})
	}
	g := solver.Graph
	g.Assumption = cmp.Or(solver.Assumption(), absent, sub.unapplied(solver), solver.LookupAssumption())
	for _, locked := range solver.Program.All {
		if sub.table.Indexes[locked.Label()] == nil && !sub.roots.Watched[locked.Label()] {
			continue
		}
		pkg := describeLoading(solver, locked)
		if pkg.Gap = cmp.Or(solver.Gap(locked), blind); !locked.Dev {
			pkg.Gap = cmp.Or(pkg.Gap, unseen)
		}
		if _, byTooling := solver.Tooling(locked); pkg.Phase == reach.Production && uses.PlaceOf(locked) == usage.Nowhere {
			pkg.Phase, pkg.Assumption = reach.Unreached, "the bundler takes each package's build for browsers"
			pkg.Says = fmt.Sprintf("Only the build for Node.js of another package loads %s, and only the browser's bundle holds that package.", locked.Name)
		} else if pkg.Phase == reach.Production {
			pkg.RunsIn = placeNames(uses.PlaceOf(locked))
		} else if pkg.Phase == reach.Tooling && pkg.Gap == nil && byTooling {
			pkg.RunsIn = []vuln.Place{vuln.InBuild}
		}
		if sub.table.Indexes[locked.Label()] != nil {
			pkg.Root, pkg.Files = locked.Root, locked.Files
		}
		g.Packages = append(g.Packages, pkg)
	}
}

func describeLoading(solver *flow.Solver, locked *program.Package) reach.Package {
	loaded := solver.Loaded(locked)
	pkg := reach.Package{Source: reach.Source{Package: locked.Package}, Phase: loaded.Phase, Steps: solver.Graph.Evidence(loaded.Trail), Outlined: solver.IsOutlined(locked)}
	switch steps, byTooling := solver.Tooling(locked); {
	case loaded.Phase == reach.Production:
	case loaded.Phase == reach.Doubt:
		pkg.Says = "Code that was not read may load it."
	case byTooling:
		pkg.Phase, pkg.Steps, pkg.Says = reach.Tooling, steps, fmt.Sprintf("Only tests and tooling can load %s.", locked.Name)
	case locked.Dev:
		pkg.Phase, pkg.Says = reach.Tooling, fmt.Sprintf("%s is installed for development only, and no production code loads it.", locked.Name)
	default:
		name := locked.Name
		if len(solver.Program.Named(name)) > 1 {
			name = locked.Label()
		}
		pkg.Says = fmt.Sprintf("Nothing that runs imports %s, in the project or in its dependencies.", name)
		pkg.Assumption = idleCommand(solver.Program, locked)
	}
	return pkg
}

// idleCommand returns the assumption that nobody runs a direct dependency's command
// which could load the package, or "".
func idleCommand(p *program.Program, pkg *program.Package) string {
	for _, direct := range p.Direct {
		if !direct.Dev && p.Open(direct) && len(direct.Commands) > 0 && p.Leads(direct, pkg) {
			return fmt.Sprintf("the command %s is not run from outside the project", slices.Min(slices.Collect(maps.Keys(direct.Commands))))
		}
	}
	return ""
}

// unapplied returns the assumption that the project's patches to a loaded package
// change no call, or "". Only an installed copy can have them applied.
func (sub *subproject) unapplied(solver *flow.Solver) string {
	for _, file := range sub.files.Files {
		if path.Ext(file) == ".patch" && slices.ContainsFunc(solver.Program.All, func(pkg *program.Package) bool {
			return strings.Contains(path.Base(file), path.Base(pkg.Name)) && solver.Loaded(pkg).Phase != reach.Unreached
		}) {
			return file + " adds no call"
		}
	}
	return ""
}
