package apt

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// changelogs downloads the fixes into apt's cache, where the upgrade finds them,
// and prints the top of each source package's changelog. An argument is
// "ID INSTALLED-VERSION name:arch=version...". A failure costs only the CVEs:
// the upgrade will meet it again, and explain it.
const changelogs = `
	eval "$(apt-config shell archives Dir::Cache::archives/d)"
	cd "$archives" || exit 0
	fetch() { apt-get -qq -o APT::Sandbox::User=root download "$@" >/dev/null 2>&1; }
	wanted=$(for update; do printf '%s\n' "${update#* * }"; done)
	fetch $wanted || for fix in $wanted; do fetch "$fix"; done
	for update; do
		set -- $update
		printf '\n@ %s\n' "$1"; since=$2; shift 2
		for fix; do
			name=${fix%%:*}; arch=${fix#*:}; arch=${arch%%=*}
			deb=${name}_$(printf %s "${fix#*=}" | sed 's/:/%3a/')_$arch.deb
			for log in changelog.Debian.gz changelog.gz; do
				dpkg-deb --fsys-tarfile "$deb" 2>/dev/null | tar -xO --occurrence "./usr/share/doc/$name/$log" 2>/dev/null |
					gzip -dc 2>/dev/null | awk -v since="($since)" '$2 == since || NR > 20000 { exit } { print }' | grep . && break 2
			done
		done
	done
	exit 0`

// Describe takes CVEs and urgency from the changelogs inside the new packages,
// which needs no network beyond the host's own mirror.
func (m *Manager) Describe(ctx context.Context, installed packages.Inventory, updates []packages.Update) error {
	if len(updates) == 0 {
		return nil
	}
	var args, since []string
	for _, u := range updates {
		// The smallest package is the quickest to open.
		size := func(fix packages.Package) int64 { old, _ := installed.Newest(fix); return old.Size }
		fixes := slices.SortedStableFunc(slices.Values(u.Fixes), func(a, b packages.Package) int { return int(size(a) - size(b)) })
		old, _ := installed.Newest(fixes[0])
		since = append(since, old.SourceVersion)
		args = append(args, strings.Join(append([]string{u.ID, old.SourceVersion}, versioned(fixes)...), " "))
	}
	text, err := m.shell.Output(ctx, "set -f"+changelogs, args...)
	if err != nil {
		return err
	}
	logs := map[string]string{}
	for part := range strings.SplitSeq(text, "\n@ ") {
		id, log, _ := strings.Cut(part, "\n")
		logs[id] = log
	}
	for i := range updates {
		u := &updates[i]
		u.CVEs, u.Severity = parseChangelog(logs[u.ID], since[i])
		u.Title = u.Source + " security update"
	}
	return nil
}

// Applied looks CVEs up in the installed changelogs, and other ids in the inventory.
func (m *Manager) Applied(ctx context.Context, installed packages.Inventory, ids []string) ([]string, error) {
	text, err := m.shell.Output(ctx, `gzip -dc /usr/share/doc/*/changelog.Debian.gz 2>/dev/null | grep -aoE 'CVE-[0-9]+-[0-9]+' | sort -u`)
	fixed := strings.Fields(text)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		source, version, _ := strings.Cut(id, "_")
		return !slices.Contains(fixed, strings.ToUpper(id)) && !slices.ContainsFunc(installed.Packages, func(p packages.Package) bool {
			return p.Source == source && version != "" && packages.Deb.Compare(p.Version, version) >= 0
		})
	}), err
}

var entryHead = regexp.MustCompile(`^\S+ \(([^)]+)\) [^;]*;.*\burgency=(\w+)`)

// urgencies stand in for a severity, which Debian does not publish to apt.
var urgencies = map[string]vuln.Severity{
	"low": vuln.SeverityLow, "medium": vuln.SeverityMedium, "high": vuln.SeverityHigh,
	"emergency": vuln.SeverityCritical, "critical": vuln.SeverityCritical,
}

// parseChangelog returns the CVEs and the highest urgency of the entries above
// a version.
func parseChangelog(text, since string) ([]string, vuln.Severity) {
	var newer strings.Builder
	severity := vuln.SeverityUnknown
	for line := range strings.Lines(text) {
		if head := entryHead.FindStringSubmatch(line); head != nil {
			if packages.Deb.Compare(head[1], since) <= 0 {
				break
			}
			if urgency := urgencies[strings.ToLower(head[2])]; urgency.Rank() > severity.Rank() {
				severity = urgency
			}
		}
		newer.WriteString(line)
	}
	return packages.CVEs(newer.String()), severity
}
