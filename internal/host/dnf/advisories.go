package dnf

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// advisories returns the arguments of a query on errata.
func (m *Manager) advisories(args ...string) []string {
	if m.five {
		return slices.Concat(m.unrestricted(), []string{"advisory"}, args)
	}
	return slices.Concat(m.unrestricted(), []string{"updateinfo"}, args)
}

// Pending lists the security errata that the installed packages lack. Those of
// the running kernel stay listed until a newer one is booted.
func (m *Manager) Pending(ctx context.Context, installed packages.Inventory, refresh bool) ([]packages.Update, error) {
	query := m.advisories("list", "--security")
	command := m.cached(query...)
	if refresh { // in one command, since starting dnf is most of what a query costs
		command = m.command(append([]string{"--refresh"}, query...)...)
	}
	text, err := m.ask(ctx, command)
	if err != nil {
		return nil, err
	}
	return parseList(text, installed)
}

// parseList reads dnf 4's rows, "ID Important/Sec. NEVRA", and dnf5's,
// "ID security Important NEVRA DATE TIME", where the severity may be missing.
func parseList(text string, installed packages.Inventory) ([]packages.Update, error) {
	var updates []packages.Update
	place := map[[2]string]int{}
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		if len(f) < 3 || f[1] != "security" && !strings.HasSuffix(f[1], "/Sec.") {
			if strings.Contains(line, "/Sec.") || strings.Contains(line, " secu") && rowEnd.MatchString(line) {
				return nil, badRow(line)
			}
			// Plugins chatter, even with -q.
			continue
		}
		rating, build := strings.TrimSuffix(f[1], "/Sec."), f[2]
		if f[1] == "security" && len(f) > 5 {
			rating, build = f[2], f[3]
		}
		fix, ok := parseNEVRA(build)
		if !ok || !packages.ValidID(f[0]) {
			return nil, badRow(line)
		}
		old, found := installed.Newest(fix)
		if !found {
			continue
		}
		key := [2]string{f[0], old.Source}
		if _, seen := place[key]; !seen {
			place[key] = len(updates)
			updates = append(updates, packages.Update{ID: f[0], Source: old.Source, Severity: severity(rating), Rated: severity(rating) != vuln.SeverityUnknown})
		}
		if u := &updates[place[key]]; !slices.Contains(u.Fixes, fix) {
			u.Fixes = append(u.Fixes, fix)
		}
	}
	slices.SortFunc(updates, func(a, b packages.Update) int {
		return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Source, b.Source))
	})
	return updates, nil
}

var rowEnd = regexp.MustCompile(`\d\d:\d\d:\d\d\s*$`)

func badRow(line string) error {
	return fmt.Errorf("dnf lists an advisory as %.120q, which is not a valid id and package", strings.TrimSpace(line))
}

func severity(rating string) vuln.Severity {
	switch strings.ToLower(rating) {
	case "critical":
		return vuln.SeverityCritical
	case "important", "high":
		return vuln.SeverityHigh
	case "moderate", "medium":
		return vuln.SeverityMedium
	case "low":
		return vuln.SeverityLow
	}
	return vuln.SeverityUnknown
}

// Describe adds titles and CVEs, and what the host's settings say of each update.
func (m *Manager) Describe(ctx context.Context, installed packages.Inventory, pending []packages.Update) (packages.Description, error) {
	d := packages.Description{Updates: slices.Clone(pending)}
	for i := range d.Updates {
		u := &d.Updates[i]
		u.Installed = u.Kernel() && len(installed.Lacks(u.Fixes)) == 0
		for _, fix := range u.Fixes {
			// Some distributions' advisories name the source package, and others the binary.
			if old, _ := installed.Newest(fix); !u.Rated {
				u.Steps = append(u.Steps, packages.Step{Name: old.Name, From: old.Version, To: fix.Version}, packages.Step{Name: old.Source, From: old.Version, To: fix.Version})
			}
		}
	}
	var err error
	if len(pending) == 0 {
		err = m.requireErrata(ctx)
	} else {
		err = m.addDetails(ctx, &d, "--security")
	}
	if err != nil {
		return d, err
	}
	text, err := m.ask(ctx, m.cached("-q", "check-update"))
	if err != nil {
		return d, err
	}
	upgrades := parseUpgrades(text)
	if err := m.markHeld(ctx, installed, upgrades, d.Updates); err != nil {
		return d, err
	}
	err = m.addUnrated(ctx, installed, upgrades, &d)
	return d, err
}

// addDetails adds what the errata that the options select say of the updates.
func (m *Manager) addDetails(ctx context.Context, d *packages.Description, options ...string) error {
	records, err := m.markReboots(ctx, d)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(d.Updates, func(u packages.Update) bool { _, read := records[u.ID]; return !read }) {
		text, err := m.ask(ctx, m.cached(m.advisories(append([]string{"info"}, options...)...)...))
		if err != nil {
			return err
		}
		records = parseInfo(text)
	}
	for i := range d.Updates {
		u := &d.Updates[i]
		u.Title, u.CVEs = records[u.ID].title, packages.CVEs(records[u.ID].references)
	}
	return nil
}

// Applied looks the ids up in the errata that the installed packages satisfy.
func (m *Manager) Applied(ctx context.Context, _ packages.Inventory, ids []string) ([]string, error) {
	text, err := m.ask(ctx, m.cached(m.advisories("info", "--installed")...))
	var known []string
	for id, r := range parseInfo(text) {
		known = append(append(known, id), packages.CVEs(r.references)...)
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return !slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(id, other) })
	}), err
}

type record struct{ title, references string }

var infoField = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z ]*?)?\s*: ?(.*)$`)

// parseInfo reads the records of dnf 4, whose title stands between two rules,
// and of dnf5, by id.
func parseInfo(text string) map[string]record {
	records := map[string]record{}
	var id, title, field string
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if i > 0 && i+1 < len(lines) && strings.HasPrefix(lines[i-1], "=====") && strings.HasPrefix(lines[i+1], "=====") {
			title = strings.TrimSpace(line)
			continue
		}
		parts := infoField.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		field = cmp.Or(parts[1], field)
		value, r := strings.TrimSpace(parts[2]), records[id]
		switch field {
		case "Update ID", "Name":
			id, r = value, record{title: title}
		case "Title", "CVEs", "Id", "Bugs":
			// Fedora names its CVEs only in the titles of bugs.
			r.references += " " + value
			if field == "Title" && r.title == "" {
				r.title = value
			}
		}
		records[id] = r
	}
	return records
}

// markHeld finds the fixes that a repository has and the host's settings hide.
// A fix that no repository has is not held: its upgrade fails, and says so.
func (m *Manager) markHeld(ctx context.Context, installed packages.Inventory, upgrades []upgrade, updates []packages.Update) error {
	allowed := packages.Inventory{Format: packages.RPM}
	for _, u := range upgrades {
		allowed.Packages = append(allowed.Packages, u.Package)
	}
	var hidden []*packages.Update
	for i, u := range updates {
		updates[i].Latest = !slices.ContainsFunc(u.Fixes, func(fix packages.Package) bool {
			newest, _ := allowed.Newest(fix)
			return newest.Version != fix.Version
		})
		if len(installed.Lacks(u.Fixes)) > 0 && !offers(allowed, installed, u) {
			hidden = append(hidden, &updates[i])
		}
	}
	if len(hidden) == 0 {
		return nil
	}
	text, err := m.ask(ctx, m.cached(append(m.unrestricted(), "repoquery", "--upgrades")...))
	if err != nil {
		return err
	}
	all := packages.Inventory{Format: packages.RPM}
	for word := range strings.FieldsSeq(text) {
		if p, ok := parseNEVRA(word); ok {
			all.Packages = append(all.Packages, p)
		}
	}
	why := "a version lock, an exclude or a repository's priority holds it back"
	if m.pin != "" {
		why = fmt.Sprintf("/etc/dnf/vars/releasever keeps the host at the release %.40s, or %s", m.pin, why)
	}
	for _, u := range hidden {
		if offers(all, installed, *u) {
			u.Held = why
		}
	}
	return nil
}

func offers(available, installed packages.Inventory, u packages.Update) bool {
	for _, fix := range u.Fixes {
		_, found := available.Newest(fix)
		one := []packages.Package{fix}
		if len(installed.Lacks(one)) > 0 && (!found || len(available.Lacks(one)) > 0) {
			return false
		}
	}
	return true
}

// An upgrade is the newest version of a package that the host's settings allow.
type upgrade struct {
	packages.Package
	repo string
}

// upgradeRow matches "name.arch version repository", which dnf 4 may wrap.
var upgradeRow = regexp.MustCompile(`(?m)^(\S+)\.(\w+)\s+(\S+-\S+)\s+(\S+) *$`)

func parseUpgrades(text string) []upgrade {
	var all []upgrade
	for _, row := range upgradeRow.FindAllStringSubmatch(text, -1) {
		if u := (upgrade{packages.Package{Name: row[1], Arch: row[2], Version: trimEpoch(row[3])}, row[4]}); !slices.Contains(all, u) {
			all = append(all, u)
		}
	}
	return all
}
