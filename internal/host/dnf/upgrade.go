package dnf

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// upgrade returns the command line of a request. Without --best, dnf skips a
// package that conflicts, and exits 0.
func (m *Manager) upgrade(answer string, r packages.Request) []string {
	args := []string{answer, "--setopt=best=1", "upgrade"}
	if r.NoBest {
		args[1] = "--setopt=best=0"
	}
	specs := packages.Names(r.Fixes())
	switch {
	case r.Minimal && len(r.With) == 0:
		ids := lists.Map(r.Updates, func(u packages.Update) string { return u.ID })
		args = append(args[:2], "upgrade-minimal", "--advisories="+strings.Join(ids, ","))
	case r.Minimal:
		// An advisory filter would also hold back the packages in r.With.
		fixes := packages.Inventory{Format: packages.RPM, Packages: r.Fixes()}
		specs = nil
		for _, fix := range fixes.Packages {
			highest, _ := fixes.Newest(fix)
			specs = append(specs, nevra(highest))
		}
		slices.Sort(specs)
	}
	return m.cached(slices.Concat(args, slices.Compact(specs), r.With)...)
}

// repair finishes an interrupted upgrade, which leaves both versions in the database:
// it installs the newer again, and takes the older away. Most releases of dnf5 lack
// `remove --duplicates`. $1 is the program.
const repair = `twins=$("$1" -q repoquery --duplicates | grep -E '^[^ ]+-[0-9]+:[^ ]+$') || twins=
	newer= older=
	for slot in $(for twin in $twins; do rpm -q --qf '%{name}.%{arch}\n' "$twin"; done | sort -u); do
		builds=$(rpm -q --qf '%{installtid} %{nevra}\n' "$slot" | sort -n | cut -d ' ' -f 2)
		newer="$newer $(echo "$builds" | tail -n 1)" older="$older $(echo "$builds" | sed '$d')"
	done
	if [ -n "$twins" ]; then
		patiently rpm -e --nodeps --noscripts $older && patiently "$1" $reinstall $newer || return
	fi
`

// Upgrade returns the script that carries the request out.
func (m *Manager) Upgrade(r packages.Request) packages.Script {
	script := packages.Script{Text: `patiently "$@"`, Args: m.upgrade("-y", r)}
	if r.Empty() {
		script.Text = ":"
	}
	if r.Repair {
		// No option of a command holds a space.
		script.Text = "set -f; reinstall=$1; shift\n" + repair + script.Text
		script.Args = append([]string{strings.Join(m.cached("-y", "reinstall")[1:], " ")}, script.Args...)
	}
	return script
}

// Preview reads the plan that dnf prints before it asks.
func (m *Manager) Preview(ctx context.Context, installed packages.Inventory, request packages.Request) ([]packages.Change, error) {
	if request.Empty() {
		return nil, nil
	}
	r, err := m.shell.Run(ctx, m.upgrade("--assumeno", request)...)
	if err != nil {
		return nil, err
	}
	if strings.Contains(r.Stdout+r.Stderr, "Operation aborted") {
		return parsePlan(r.Stdout, installed)
	}
	if fault := m.Diagnose(r); fault != nil {
		return nil, fault
	}
	return nil, nil
}

// A row is a package in dnf's plan, under a heading such as "Upgrading".
type row struct {
	heading string
	words   []string
}

// planRows joins the lines that dnf 4 wraps. A package that another replaces
// gets the heading "Replacing".
func planRows(text string) []row {
	var rows []row
	var heading string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case strings.HasPrefix(line, "Transaction Summary"):
			return rows
		case line[0] != ' ':
			heading = strings.TrimSuffix(words[0], ":")
			if strings.Contains(line, "module profiles") || !strings.HasSuffix(strings.TrimSpace(line), ":") {
				heading = ""
			}
		case heading == "":
		case words[0] == "replacing":
			rows = append(rows, row{"Replacing", words[1:]})
		case line[1] != ' ':
			rows = append(rows, row{heading, words})
		case len(rows) > 0:
			rows[len(rows)-1].words = append(rows[len(rows)-1].words, words...)
		}
	}
	return rows
}

func parsePlan(text string, installed packages.Inventory) ([]packages.Change, error) {
	var changes []packages.Change
	var leaving []packages.Change
	for _, r := range planRows(text) {
		if !slices.Contains([]string{"Installing", "Upgrading", "Downgrading", "Removing", "Replacing"}, r.heading) {
			continue
		}
		words := r.words
		if len(words) == 2 {
			// dnf 4 writes "replacing name.arch version".
			arch := path.Ext(words[0])
			words = []string{strings.TrimSuffix(words[0], arch), strings.TrimPrefix(arch, "."), words[1]}
		}
		if len(words) < 3 {
			return nil, fmt.Errorf("cannot read %q in dnf's plan", strings.Join(r.words, " "))
		}
		p := packages.Package{Name: words[0], Arch: words[1], Version: trimEpoch(words[2])}
		if err := p.Check(); err != nil {
			return nil, fmt.Errorf("cannot read dnf's plan: %w", err)
		}
		switch r.heading {
		case "Installing":
			changes = append(changes, packages.Change{To: p})
		case "Removing", "Replacing":
			removal := packages.Change{From: p}
			if r.heading == "Replacing" && len(changes) > 0 {
				removal.By = changes[len(changes)-1].Name()
			}
			leaving = append(leaving, removal)
		default:
			old, _ := installed.Newest(p)
			changes = append(changes, packages.Change{From: old, To: p})
		}
	}
	for _, p := range installed.Packages {
		replaced := slices.ContainsFunc(changes, func(c packages.Change) bool { return c.From == p })
		i := slices.IndexFunc(leaving, func(c packages.Change) bool { return nevra(c.From) == nevra(p) })
		if !replaced && i >= 0 {
			changes = append(changes, packages.Change{From: p, By: leaving[i].By})
		}
	}
	if len(changes) == 0 {
		return nil, fmt.Errorf("cannot read dnf's plan: %.200q", text)
	}
	return changes, nil
}

// symptoms are in the order of blame: a full disk also fails downloads.
var symptoms = []packages.Symptom{
	{Cause: packages.Locked, Pattern: regexp.MustCompile(`.*(already locked by|transaction lock).*`)},
	{Cause: packages.DiskFull, Pattern: regexp.MustCompile(`.*(No space left on device|more space (needed )?on the|needs \S+ on the \S+ filesystem|database or disk is full|Not enough free space).*`)},
	{Cause: packages.BadSignature, Pattern: regexp.MustCompile(`.*(\.rpm is not signed|Public key for \S+ is not (installed|trusted)|Problem opening package|(OpenPGP|PGP|GPG) check for package|not correct for this package).*`)},
	{Cause: packages.BadSignature, Pattern: regexp.MustCompile(`.*(GPG check FAILED|[Ss]ignature verification (failed|error)).*`)},
	{Cause: packages.FileConflict, Pattern: regexp.MustCompile(`file .* (from install of \S+ conflicts with file from package|conflicts between attempted installs of).*`)},
	{Cause: packages.Scriptlet, Pattern: regexp.MustCompile(`(?i).*error in \S+ scriptlet.*`)},
	{Cause: packages.Scriptlet, Pattern: regexp.MustCompile(`.*scriptlet failed.*`)},
	{Cause: packages.OnHold, Pattern: regexp.MustCompile(`.*(filtered out by (exclude filtering|versionlock)|matches only (excluded packages|packages excluded)).*`)},
	{Cause: packages.Unresolvable, Pattern: regexp.MustCompile(`Problem( \d+)?:.*(\n\s+- .*)*`)},
	{Cause: packages.RepoDown, Pattern: regexp.MustCompile(`.*(Failed to download metadata|Cannot download repomd|There are no enabled repositories|Cannot prepare internal mirrorlist).*`)},
	{Cause: packages.NotOffered, Pattern: regexp.MustCompile(`.*(No match for argument|Cannot download \S+\.rpm|Error opening \S+\.rpm|Package "\S+" from local repository|No more mirrors to try|[Cc]hecksum doesn't match).*`)},
	{Cause: packages.Interrupted, Pattern: regexp.MustCompile(`.*(is a duplicate with|rpmdb open failed|DB_RUNRECOVERY).*`)},
}

// Diagnose returns what went wrong. dnf exits 0 after a failed %post.
func (*Manager) Diagnose(r host.Result) *packages.Fault {
	shown := symptoms
	if r.Exit == 0 {
		// A lock that was waited for, or a mirror that was passed over, is no fault.
		shown = slices.DeleteFunc(slices.Clone(symptoms), func(s packages.Symptom) bool {
			return s.Cause != packages.Scriptlet && s.Cause != packages.DiskFull
		})
	}
	return packages.Diagnose(shown, r)
}
