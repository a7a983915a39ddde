package managers

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/apichange"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// requiresModules is the range of Node.js in which require loads an ES module without a flag.
const requiresModules = "^20.19.0 || >=22.12.0"

// Breaks implements [manager.Forecaster], for the packages that the project asks for
// itself. It gives each warning once, and none for a release that cannot be had.
func (m *Manager) Breaks(ctx context.Context, moves []manager.Move, _ reach.Explorer) (warnings []string) {
	now, err := m.Packages(ctx)
	if err != nil {
		return nil
	}
	for _, old := range m.Group.Packages {
		if !slices.ContainsFunc(moves, func(move manager.Move) bool { return move.Name == old.Name }) {
			continue
		}
		for _, next := range now {
			if next.Name == old.Name && next.Version != old.Version {
				warnings = append(warnings, m.compare(ctx, old, next)...)
			}
		}
	}
	warnings = lists.Without(warnings, m.warned)
	m.warned = append(m.warned, warnings...)
	return warnings
}

func (m *Manager) compare(ctx context.Context, old, next vuln.Package) []string {
	up := apichange.Upgrade{Names: append([]string{old.Name}, old.ImportAs...), Manifests: lists.Common(declarers(old), declarers(next))}
	if len(up.Manifests) == 0 {
		return nil
	}
	if m.code == nil {
		m.code = apichange.ReadProject(ctx, m.Root, m.Dir)
	}
	if !m.code.Uses(up) {
		return nil
	}
	if up.Old, up.New = m.download(ctx, old), m.download(ctx, next); up.Old == nil || up.New == nil {
		return nil
	}
	runtimes := m.runtimes()
	up.RequiresModules = len(runtimes) > 0 && !slices.ContainsFunc(runtimes, func(r deploy.Runtime) bool { return !satisfies(requiresModules, manager.Newest(r)) })
	return m.code.Compare(ctx, up)
}

// declarers returns the project's manifests that get a release.
func declarers(pkg vuln.Package) (manifests []string) {
	for _, holder := range pkg.RequiredBy {
		if file, ok := strings.CutPrefix(holder, "./"); ok {
			manifests = append(manifests, file)
		}
	}
	if path.Base(pkg.File) == manifestName { // the project has no lockfile
		return lists.AppendNew(manifests, pkg.File)
	}
	return manifests
}

func (m *Manager) download(ctx context.Context, pkg vuln.Package) *apichange.Release {
	dir, err := m.source(ctx, pkg)
	if err != nil {
		return nil
	}
	return &apichange.Release{Name: pkg.Name, Version: pkg.Version, Files: os.DirFS(dir)}
}
