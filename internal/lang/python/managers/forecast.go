package managers

import (
	"context"
	"slices"

	"salve/internal/lang/python/apichange"
	"salve/internal/reach"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// Breaks implements [manager.Forecaster]. A release that cannot be had gives no warning.
func (m *Manager) Breaks(ctx context.Context, moves []manager.Move, calls reach.Explorer) []string {
	if m.code == nil {
		m.code = apichange.ReadProject(ctx, m.Root)
	}
	var warnings []string
	for _, move := range moves {
		i := slices.IndexFunc(m.Group.Packages, func(pkg vuln.Package) bool { return pkg.Name == move.Name })
		if i < 0 || move.From == "" || move.To == "" {
			continue
		}
		if old, new, err := m.Index.Pair(ctx, move.Name, move.From, move.To, m.Group.Packages[i].Indexes); err == nil {
			warnings = append(warnings, m.code.Compare(ctx, old, new, calls)...)
		}
	}
	return warnings
}
