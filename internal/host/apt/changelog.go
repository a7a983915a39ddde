package apt

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// excerpt is a shell function that prints those lines of a compressed changelog
// that parseChangelog reads, down to the version $1. A kernel's has a million others.
const excerpt = `
	excerpt() { gzip -dc 2>/dev/null | awk -v since="($1)" '/^[^ ]/ && $2 == since { exit } /^[^ ]|CVE-/' | grep -a .; }
`

// offeredChangelogs downloads the fixes into apt's cache, where the upgrade finds
// them, and prints the top of the first changelog among each update's packages. An
// argument is "ID INSTALLED-VERSION name:arch=version...". A failure costs only the
// CVEs: the upgrade will meet it again, and explain it.
const offeredChangelogs = excerpt + `
	set -f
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
				dpkg-deb --fsys-tarfile "$deb" 2>/dev/null | tar -xO --occurrence "./usr/share/doc/$name/$log" 2>/dev/null | excerpt "$since" && break 2
			done
		done
	done
	exit 0`

// Describe takes CVEs and urgency from the changelogs inside the new packages,
// which needs no network beyond the host's own mirror.
func (m *Manager) Describe(ctx context.Context, installed packages.Inventory, pending []packages.Update) (packages.Description, error) {
	updates := slices.Clone(pending)
	var args []string
	since := make([]string, len(updates))
	for i := range updates {
		u := &updates[i]
		// The smallest package is the quickest to open.
		size := func(fix packages.Package) int64 { old, _ := installed.Newest(fix); return old.Size }
		documented := slices.SortedStableFunc(slices.Values(u.Fixes), func(a, b packages.Package) int { return cmp.Compare(size(a), size(b)) })
		old, _ := installed.Newest(documented[0])
		since[i], u.Steps = old.SourceVersion, sourceStep(*u, installed)
		if current, found := newestImage(installed, ""); found && u.Kernel() {
			images := m.newImages(ctx, installed, *u)
			documented, since[i] = append(images, documented...), current.Version
			u.Steps = []packages.Step{{Name: current.origin(), From: current.Version, To: documented[0].Version}}
		}
		args = append(args, strings.Join(append([]string{u.ID, since[i]}, versioned(documented)...), " "))
	}
	if len(updates) > 0 {
		text, err := m.shell.Output(ctx, offeredChangelogs, args...)
		if err != nil {
			return packages.Description{}, err
		}
		logs := splitChangelogs(text)
		for i := range updates {
			parseChangelog(logs[updates[i].ID], since[i]).describe(&updates[i])
		}
	}
	stranded, err := m.strandedKernel(ctx, installed)
	updates = append(updates, stranded...)
	shareKernelCVEs(updates)
	return packages.Description{Updates: updates}, err
}

// sourceStep returns an update in its source package's versions. A binary package
// may have a version of its own, which says nothing of those.
func sourceStep(u packages.Update, installed packages.Inventory) []packages.Step {
	for _, fix := range u.Fixes {
		if old, _ := installed.Newest(fix); old.Version == old.SourceVersion {
			return []packages.Step{{Name: u.Source, From: old.Version, To: fix.Version}}
		}
	}
	return nil
}

func splitChangelogs(text string) map[string]string {
	logs := map[string]string{}
	for part := range strings.SplitSeq(text, "\n@ ") {
		id, log, _ := strings.Cut(part, "\n")
		logs[id] = log
	}
	return logs
}

// installedCVEs lists the CVEs in the changelogs of the packages "$@", and of the
// running kernel.
const installedCVEs = `cd /usr/share/doc || exit 0
	for name in "$@" "linux-image-$(uname -r)" "linux-modules-$(uname -r)"; do
		case $name in linux-image-*) printf '%s\n' "$name/changelog.gz" ;; esac
		printf '%s\n' "$name/changelog.Debian.gz"
	done | each gzip -dc 2>/dev/null | grep -aoE 'CVE-[0-9]+-[0-9]+' | sort -u`

// Applied looks CVEs up in the installed changelogs, and other ids in the inventory.
// New headers name the kernel's CVEs too, so of the kernel only the running one counts.
func (m *Manager) Applied(ctx context.Context, installed packages.Inventory, ids []string) ([]string, error) {
	witnesses := slices.Clone(installed.Packages)
	if _, hasKernel := newestImage(installed, ""); hasKernel {
		witnesses = slices.DeleteFunc(witnesses, func(p packages.Package) bool { return kernelSource.MatchString(p.Source) })
	}
	text, err := m.shell.Output(ctx, installedCVEs, packages.Names(witnesses)...)
	fixed := strings.Fields(text)
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		source, version, _ := strings.Cut(id, "_")
		return !slices.Contains(fixed, strings.ToUpper(id)) && !slices.ContainsFunc(installed.Packages, func(p packages.Package) bool {
			return p.Source == source && version != "" && packages.Deb.Compare(p.Version, version) >= 0
		})
	}), err
}

var (
	entryHead = regexp.MustCompile(`^\S+ \(([^)]+)\) [^;]*;.*\burgency=(\w+)`)
	// cutShort is the line with which Debian and Ubuntu end a changelog that they trim.
	cutShort = regexp.MustCompile(`^# (For older changelog entries|Older entries have been removed)`)
)

// urgencies hint at a severity, which no distribution publishes to apt. "medium"
// is not among them: it is the default, and Ubuntu leaves it so for any flaw.
var urgencies = map[string]vuln.Severity{
	"low": vuln.SeverityLow, "high": vuln.SeverityHigh, "emergency": vuln.SeverityCritical, "critical": vuln.SeverityCritical,
}

// A changelog is what the entries above some version say.
type changelog struct {
	cves []string
	// urgency is the highest. It is low only if every entry says so.
	urgency vuln.Severity
	// partial is set if some of the entries are missing.
	partial bool
}

// parseChangelog reads the entries above a version, or with none the first entry.
func parseChangelog(text, since string) changelog {
	var newer strings.Builder
	log := changelog{urgency: vuln.SeverityUnknown}
	entries, lows := 0, 0
	for line := range strings.Lines(text) {
		if head := entryHead.FindStringSubmatch(line); head != nil {
			if since == "" && entries > 0 || since != "" && packages.Deb.Compare(head[1], since) <= 0 {
				break
			}
			entries++
			if urgency := urgencies[strings.ToLower(head[2])]; urgency == vuln.SeverityLow {
				lows++
			} else if urgency.Rank() > log.urgency.Rank() {
				log.urgency = urgency
			}
		}
		log.partial = log.partial || cutShort.MatchString(line)
		newer.WriteString(line)
	}
	if entries > 0 && lows == entries && !log.partial {
		log.urgency = vuln.SeverityLow
	}
	log.cves = packages.CVEs(newer.String())
	return log
}

// describe takes a high urgency for a floor, since hardly any upload goes above it.
func (log changelog) describe(u *packages.Update) {
	u.Title, u.CVEs, u.MoreCVEs = u.Source+" security update", log.cves, log.partial
	u.Severity, u.Rated = log.urgency, log.urgency == vuln.SeverityLow
}
