package apt

import (
	"context"
	"slices"
	"strings"

	"salve/internal/host/packages"
)

// Owners asks dpkg, which knows a file under /usr/lib by that path or by /lib.
func (m *Manager) Owners(ctx context.Context, paths []string) (map[string]string, error) {
	var asked []string
	for _, path := range paths {
		asked = append(asked, path, strings.TrimPrefix(path, "/usr"))
	}
	text, err := m.shell.Output(ctx, `dpkg-query -S -- "$@" 2>/dev/null || :`, asked...)
	owners := map[string]string{}
	for line := range strings.Lines(text) {
		names, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		if found && !strings.Contains(names, "diversion ") {
			name := names[:strings.IndexAny(names+":", ":,")]
			owners[path], owners["/usr"+path] = name, name
		}
	}
	return owners, err
}

// installedChangelogs prints the first changelog of each update's packages. An
// argument is "ID OLDER-VERSION name...".
const installedChangelogs = excerpt + `
	for update; do
		set -- $update
		printf '\n@ %s\n' "$1"; since=$2; shift 2
		for name; do
			for log in changelog.Debian.gz changelog.gz; do
				[ -f "/usr/share/doc/$name/$log" ] && excerpt "$since" <"/usr/share/doc/$name/$log" && break 2
			done
		done
	done
	exit 0`

// Dormant takes a version for a security update if a security repository has it.
// Any newer kernel is one.
func (m *Manager) Dormant(ctx context.Context, installed packages.Inventory, replaced []packages.Package) ([]packages.Update, error) {
	var updates []packages.Update
	if len(replaced) > 0 {
		text, err := m.policy(ctx, replaced)
		if err != nil {
			return nil, err
		}
		offers, err := parsePolicy(text, installed)
		if err != nil {
			return nil, err
		}
		for _, o := range offers {
			if o.security == o.installed.Version && !packages.IsKernel(o.installed.Name) {
				updates = withFix(updates, o.installed)
			}
		}
	}
	var args []string
	for _, u := range updates {
		args = append(args, strings.Join(append([]string{u.ID, "none"}, packages.Names(u.Fixes)...), " "))
	}
	newest, running, unbooted, err := m.unbootedKernel(ctx, installed)
	if unbooted {
		kernel := withFix(nil, newest.Package)[0]
		updates, args = append(updates, kernel), append(args, strings.Join([]string{kernel.ID, running.Version, "linux-modules-" + newest.release, newest.Name}, " "))
	}
	if err != nil || len(updates) == 0 {
		return nil, err
	}
	text, err := m.shell.Output(ctx, installedChangelogs, args...)
	logs := splitChangelogs(text)
	for i := range updates {
		u, since := &updates[i], ""
		if u.Kernel() {
			since = running.Version
		}
		parseChangelog(logs[u.ID], since).describe(u)
	}
	return updates, err
}

// withFix adds an installed package to the update of its source package.
func withFix(updates []packages.Update, p packages.Package) []packages.Update {
	i := slices.IndexFunc(updates, func(u packages.Update) bool { return u.Source == p.Source })
	if i < 0 {
		i, updates = len(updates), append(updates, packages.Update{ID: p.Source + "_" + p.Version, Source: p.Source, Installed: true})
	}
	updates[i].Fixes = append(updates[i].Fixes, packages.Package{Name: p.Name, Arch: p.Arch, Version: p.Version})
	return updates
}
