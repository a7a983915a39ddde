package javascript

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/index"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/usage"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A subproject is one lockfile's packages, with the code that can import them.
type subproject struct {
	tree  *source.Tree
	files *checkout.Checkout
	whole *wholeProject
	group inventory.Group
	// inner are the subprojects inside or beside this one, whose own packages come first.
	inner []inventory.Group
	roots flow.Roots
	// notes are those on its findings.
	notes      []noted
	deployment *deploy.Deployment
	frontEnd   *FrontEnd
	table      table
}

// A wholeProject holds what all subprojects share, so that each does not read all the others.
type wholeProject struct {
	workspaces *program.Workspaces
	// digest stands for the list of files, the settings among them and the locked packages.
	digest string
}

func readWhole(project reach.Project, files *checkout.Checkout) *wholeProject {
	tree := project.Tree
	values := []any{files.Files, files.Unread, files.Absent, tree.Gaps, tree.Excluded}
	for _, group := range project.Groups {
		values = append(values, group.Dir, group.Packages)
	}
	for _, command := range project.Deployment.Commands {
		values = append(values, command.Args, command.Env, command.Stage, command.File, command.Line, command.Origin)
	}
	for _, file := range files.Files {
		if path.Ext(file) == ".json" || path.Base(file) == ".gitignore" {
			values = append(values, reach.Stamp(filepath.Join(tree.Root, file)))
		}
	}
	return &wholeProject{program.ReadWorkspaces(tree.Root, files.Files), reach.Digest(values...)}
}

// A table is what is stored beside the graph.
type table struct {
	// Indexes holds that of each package that runs, by label.
	Indexes map[string]*index.Package
	// Watched holds the packages whose exports were followed, which are those with findings.
	Watched map[string]bool
	// Checks holds what was found of each note's clauses, by [noted.key].
	Checks map[string]reach.Checks
}

func newSubproject(tree *source.Tree, files *checkout.Checkout, group inventory.Group, groups []inventory.Group, findings []vuln.Finding) *subproject {
	sub := &subproject{tree: tree, files: files, group: group, roots: flow.Roots{Dir: group.Dir, Watched: map[string]bool{}}}
	own, dirs := map[string]bool{}, []string{group.Dir}
	for _, pkg := range group.Packages {
		own[reach.Label(pkg)] = true
		for _, parent := range pkg.RequiredBy {
			if dir := path.Dir(parent); strings.HasPrefix(parent, "./") && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	for _, f := range findings {
		if own[reach.Label(f.Package)] {
			sub.roots.Watched[reach.Label(f.Package)] = true
		}
	}
	for _, other := range groups {
		if !source.IsBelow(group.Dir+"/x", other.Dir) {
			sub.inner = append(sub.inner, other)
		}
	}
	isOwn := func(file string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return source.IsBelow(file, dir) })
	}
	for _, code := range files.Code {
		if isOwn(code.Path) || slices.ContainsFunc(code.StartedFrom, isOwn) || slices.ContainsFunc(code.Imports, func(name string) bool { return sub.lends(name, code.Path, groups) }) {
			sub.roots.Code = append(sub.roots.Code, code)
		}
	}
	for _, text := range files.Texts {
		// A Dockerfile or a template elsewhere can use this subproject, but another manifest cannot.
		if isOwn(text.Path) || text.Kind != checkout.Settings && path.Base(text.Path) != "package.json" {
			sub.roots.Texts = append(sub.roots.Texts, text)
		}
	}
	return sub
}

// lends reports whether a file outside the subproject gets a package from it: the
// subproject installs that, and no manifest or lockfile above the file does.
func (sub *subproject) lends(name, file string, groups []inventory.Group) bool {
	has := func(group inventory.Group) bool {
		return slices.ContainsFunc(group.Packages, func(pkg vuln.Package) bool { return pkg.Name == name })
	}
	if !has(sub.group) {
		return false
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if slices.Contains(sub.files.Declared[dir], name) || slices.ContainsFunc(groups, func(other inventory.Group) bool { return other.Dir == dir && has(other) }) {
			return false
		}
		if dir == "." {
			return true
		}
	}
}

// elsewhere reports whether another subproject provides what a file imports.
func (sub *subproject) elsewhere(file, name string) bool {
	return slices.ContainsFunc(sub.inner, func(inner inventory.Group) bool {
		return source.IsBelow(file, inner.Dir) && slices.ContainsFunc(inner.Packages, func(pkg vuln.Package) bool {
			return pkg.Name == name && len(pkg.Via) == 0 && path.Base(pkg.File) != "package.json"
		})
	})
}

// packages returns the locked packages, each with the registry that the project's
// .npmrc gives it where the lockfile names none.
func (sub *subproject) packages() []vuln.Package {
	var settings map[string]string
	if file := path.Join(sub.group.Dir, ".npmrc"); slices.Contains(sub.files.Files, file) {
		text, _ := sub.tree.Text(file, program.MaxFileBytes) // npm passes over one that it cannot read
		settings = npm.ParseSettings(text)
	}
	packages := slices.Clone(sub.group.Packages)
	for i, pkg := range packages {
		for _, key := range []string{npm.ScopeKey(pkg.Name), "registry"} {
			if settings[key] != "" && len(packages[i].Indexes) == 0 {
				packages[i].Indexes = []string{settings[key]}
			}
		}
	}
	return packages
}

func (sub *subproject) Has(pkg vuln.Package) bool { return sub.roots.Watched[reach.Label(pkg)] }

func (sub *subproject) Table() any { return &sub.table }

func (sub *subproject) Covers(context.Context) bool {
	for label := range sub.roots.Watched {
		if !sub.table.Watched[label] {
			return false
		}
	}
	return !slices.ContainsFunc(sub.notes, func(n noted) bool { _, checked := sub.table.Checks[n.key()]; return !checked })
}

func (sub *subproject) program(ctx context.Context) *program.Program {
	return program.New(ctx, program.Config{
		Root: sub.tree.Root, Files: sub.files.Files, Workspaces: sub.whole.workspaces, Dir: sub.group.Dir, Packages: sub.packages(), Elsewhere: sub.elsewhere,
		Fetch: func(ctx context.Context, pkg vuln.Package) (string, error) {
			return sub.frontEnd.Registry.Source(ctx, npm.Release{Name: pkg.Name, Version: pkg.Version, Hashes: pkg.Hashes, Registries: pkg.Indexes})
		},
	})
}

func (sub *subproject) Key(ctx context.Context) *reach.Key {
	p := sub.program(ctx)
	defer p.Close()
	key := reach.NewKey("javascript", sub.tree.Root, sub.group.Dir)
	key.Add(sub.whole.digest, sub.roots.Code, sub.roots.Texts, sub.packages(), p.Installed())
	return key
}

func (sub *subproject) Build(ctx context.Context) (*reach.Graph, error) {
	p := sub.program(ctx)
	defer p.Close()
	defer sub.frontEnd.Status.Begin("Following JavaScript calls", 0, status.Items).Done()
	solver, err := flow.Solve(ctx, p, sub.roots)
	if err != nil {
		return nil, err
	}
	g := solver.Graph
	uses := usage.New(ctx, solver, sub.roots, sub.deployment.Commands)
	solver.StartFrom(uses)
	sub.table = table{Indexes: solver.Record(), Watched: sub.roots.Watched}
	sub.describePackages(solver, uses)
	sub.checkClauses(ctx, solver, uses)
	reportMissing(ctx, solver)
	if missing := solver.Missing(); len(missing) > 0 {
		var labels []string
		for _, pkg := range missing {
			labels = append(labels, pkg.Label())
		}
		sub.frontEnd.Status.Warn(fmt.Sprintf("the source of %s was not read: %v. Findings that it could affect stay undecided; "+
			"to decide them, install the project's packages, as with `npm ci --ignore-scripts`", reach.First(labels), missing[0].Missing))
		g.Incomplete = true
	}
	g.Inputs = map[string]string{}
	for _, place := range solver.Read() {
		g.Inputs[place] = reach.Stamp(place)
	}
	g.Editable = sub.editable(g.Inputs)
	return g, ctx.Err()
}
