package dnf

import (
	"context"
	"slices"
	"strings"

	"salve/internal/host/packages"
)

// Owners asks rpm.
func (m *Manager) Owners(ctx context.Context, paths []string) (map[string]string, error) {
	text, err := m.shell.Output(ctx, `for path; do name=$(rpm -qf --qf '%{name}\n' -- "$path" 2>/dev/null) && printf '%s %s\n' "${name%%[[:space:]]*}" "$path"; done; :`, paths...)
	owners := map[string]string{}
	for line := range strings.Lines(text) {
		name, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		owners[path] = name
	}
	return owners, err
}

// Dormant returns the errata that the installed versions are the fixes of. Those of
// a kernel that is yet to be booted are among the pending ones.
func (m *Manager) Dormant(ctx context.Context, installed packages.Inventory, replaced []packages.Package) ([]packages.Update, error) {
	if len(replaced) == 0 {
		return nil, nil
	}
	text, err := m.ask(ctx, m.cached(m.advisories("list", "--installed", "--security")...))
	if err != nil {
		return nil, err
	}
	updates, err := parseList(text, installed)
	stale := packages.Inventory{Packages: replaced}
	d := packages.Description{Updates: slices.DeleteFunc(updates, func(u packages.Update) bool { return !slices.ContainsFunc(u.Fixes, stale.Has) })}
	if err != nil || len(d.Updates) == 0 {
		return nil, err
	}
	for i := range d.Updates {
		d.Updates[i].Installed = true
	}
	if err := m.addDetails(ctx, &d, "--installed", "--security"); err != nil {
		return nil, err
	}
	return d.Updates, nil
}
