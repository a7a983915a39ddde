package toy

import (
	"context"
	"path"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

type frontEnd struct{}

func (frontEnd) Units(_ context.Context, project reach.Project, _ []vuln.Finding) (units []reach.Unit, _ error) {
	for _, group := range project.Groups {
		u := &unit{root: project.Tree.Root, dir: group.Dir, packages: group.Packages, code: map[string]string{}}
		for _, file := range project.Tree.Below(group.Dir) {
			if path.Ext(file) == ".toy" {
				text, err := project.Tree.Text(file, 1<<20)
				if err != nil {
					return nil, err
				}
				u.files, u.code[file] = append(u.files, file), string(text)
			}
		}
		units = append(units, u)
	}
	return units, nil
}

func (frontEnd) Locate(_ context.Context, finding vuln.Finding) reach.Flaw {
	return reach.Derived(finding.Advisory, nil, errNoRegistry, nil)
}

func (frontEnd) Hunks(context.Context, vuln.Finding) ([]reach.Hunk, error) { return nil, errNoRegistry }

type unit struct {
	root     string
	dir      string
	packages []vuln.Package
	files    []string
	code     map[string]string
	// paths is the unit's table: the way to each function that is called.
	paths map[string]reach.Path
}

func (u *unit) Has(pkg vuln.Package) bool {
	return slices.ContainsFunc(u.packages, func(own vuln.Package) bool { return reach.Label(own) == reach.Label(pkg) })
}

func (u *unit) Key(context.Context) *reach.Key {
	key := reach.NewKey(ecosystem, u.root, u.dir)
	key.Add(u.packages, u.code)
	return key
}

func (u *unit) Build(context.Context) (*reach.Graph, error) {
	g, called := &reach.Graph{}, map[string]bool{}
	u.paths = map[string]reach.Path{}
	for _, file := range u.files {
		for i, symbol := range strings.Split(u.code[file], "\n") {
			if name, _, ok := strings.Cut(symbol, "."); ok {
				called[name] = true
				u.paths[symbol] = reach.Path{Phase: reach.Production, Trail: g.Extend(0, vuln.Evidence{File: file, Line: i + 1, Symbol: symbol})}
			}
		}
	}
	for _, pkg := range u.packages {
		entry := reach.Package{Source: reach.Source{Package: pkg}, Says: "Nothing calls " + pkg.Name + "."}
		if called[pkg.Name] {
			entry.Phase = reach.Production
		}
		g.Packages = append(g.Packages, entry)
	}
	return g, nil
}

func (u *unit) Table() any                                         { return &u.paths }
func (u *unit) Covers(context.Context) bool                        { return true }
func (u *unit) Fits(*reach.Graph, *reach.Package, notes.Note) bool { return true }

func (u *unit) Search(_ *reach.Graph, _ *reach.Package, _ vuln.Finding, flaw *reach.Flaw) reach.Search {
	found := reach.Search{Unproven: flaw.Unproven(nil)}
	for _, suspect := range flaw.Suspects {
		found.Searched = append(found.Searched, suspect.Name)
		found.Uses = append(found.Uses, reach.Use{Suspect: suspect, Path: u.paths[suspect.Name], Outcome: reach.Shown})
	}
	return found
}

func (u *unit) Routes(_ context.Context, _ *reach.Graph, symbol string) []reach.Route {
	return []reach.Route{{Symbol: symbol, Path: u.paths[symbol]}}
}
