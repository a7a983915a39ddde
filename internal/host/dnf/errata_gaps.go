package dnf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// A repository without errata looks as if all its flaws were fixed. CentOS Stream
// publishes none, and a mirror may leave them out.

// hasErrata reports whether the repositories have an erratum of any kind for any
// installed package. The options may narrow them.
func (m *Manager) hasErrata(ctx context.Context, options ...string) (bool, error) {
	text, err := m.ask(ctx, m.cached(append(options, m.advisories("list", "--all")...)...))
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool { _, ok := parseNEVRA(word); return ok }), err
}

func (m *Manager) requireErrata(ctx context.Context) error {
	if found, err := m.hasErrata(ctx); err != nil || found {
		return err
	}
	return errors.New("no enabled repository has errata for the installed packages, so dnf cannot tell what is pending; enable one that publishes updateinfo")
}

// vendorsScript prints the system's own vendor, and then each package's.
const vendorsScript = `
	{ rpm -q --qf '= %{vendor}\n' --whatprovides 'system-release(releasever)' system-release; echo '= (none)'; } | grep -m 1 '^= '
	rpm -qa --nosignature --nodigest --qf '%{name} %{vendor}\n'`

// addUnrated adds the upgrades from repositories without errata. Those of the
// system's own vendor are work left undone. A third party's get a note, as few of
// them publish errata.
func (m *Manager) addUnrated(ctx context.Context, installed packages.Inventory, upgrades []upgrade, d *packages.Description) error {
	covered := packages.Names(packages.Request{Updates: d.Updates}.Fixes())
	byRepo := map[string][]packages.Package{}
	for _, u := range upgrades {
		if !slices.Contains(covered, u.Name) && len(installed.Lacks([]packages.Package{u.Package})) > 0 {
			byRepo[u.repo] = append(byRepo[u.repo], u.Package)
		}
	}
	var vendors map[string]string
	for _, repo := range slices.Sorted(maps.Keys(byRepo)) {
		found, err := m.hasErrata(ctx, "--repo="+repo)
		if err == nil && !found && vendors == nil {
			vendors, err = m.vendors(ctx)
		}
		if err != nil {
			return err
		} else if found {
			continue
		}
		var foreign []packages.Package
		for _, fix := range byRepo[repo] {
			if vendors[fix.Name] != vendors["="] {
				foreign = append(foreign, fix)
				continue
			}
			old, _ := installed.Newest(fix)
			id := old.Source + "_" + fix.Version
			i := slices.IndexFunc(d.Updates, func(u packages.Update) bool { return u.ID == id })
			if i < 0 {
				i, d.Updates = len(d.Updates), append(d.Updates, packages.Update{
					ID: id, Source: old.Source, Title: old.Source + " upgrade", Severity: vuln.SeverityUnknown, HeldBy: packages.NoErrata,
					Held: fmt.Sprintf("the repository %s publishes no errata, so this may be a security fix", repo),
				})
			}
			d.Updates[i].Fixes = append(d.Updates[i].Fixes, fix)
		}
		if len(foreign) > 0 {
			d.Notes = append(d.Notes, fmt.Sprintf("the repository %s publishes no errata, so its upgrades are not looked at: %s", repo, strings.Join(packages.Names(foreign), ", ")))
		}
	}
	return nil
}

// vendors returns them by package, and the system's own under "=".
func (m *Manager) vendors(ctx context.Context) (map[string]string, error) {
	text, err := m.shell.Output(ctx, vendorsScript)
	vendors := map[string]string{}
	for line := range strings.Lines(text) {
		name, vendor, _ := strings.Cut(strings.TrimSpace(line), " ")
		vendors[name] = vendor
	}
	return vendors, err
}
