package advisory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// A record is an OSV record reduced to what one ecosystem's index keeps.
type record struct {
	identity
	description
	modified  time.Time
	withdrawn bool
	entries   []*entry
}

// An identity says which flaws a record is about.
type identity struct {
	// ids holds the record's own id, then its aliases.
	ids []string
	// errata holds the CVEs that a distribution's erratum fixes. They are
	// separate flaws, and not aliases of one another.
	errata []string
}

// A description is the part of a record that only a finding needs.
type description struct {
	summary, details string
	rating           rating
	malware          bool
	commits          []string
}

// An entry is what one record says about one package.
type entry struct {
	identity
	record int64 // the record's row
	name   string
	// release is the distribution's release, or empty.
	release string
	spans   []span
	// versions holds the listed versions that no span covers.
	versions []string
	fixes    []string
	symbols  []string
	// platforms is like [vuln.Advisory.Platforms].
	platforms []string
}

// A reducer turns OSV records into one ecosystem's records.
type reducer struct {
	order *order
	now   time.Time
}

// reduce returns nil for a record that names no package at all.
func (r reducer) reduce(osv *osvRecord) *record {
	withdrawn := parseTime(osv.Withdrawn)
	rec := &record{
		identity:  r.identify(osv),
		modified:  parseTime(osv.Modified),
		withdrawn: !withdrawn.IsZero() && !withdrawn.After(r.now),
	}
	if len(osv.Affected) == 0 && !rec.withdrawn {
		return nil
	}
	var ours []osvAffected
	byPackage := map[[2]string]*entry{}
	for _, affected := range osv.Affected {
		eco, release := splitRelease(vuln.Ecosystem(strings.TrimSpace(affected.Package.Ecosystem)))
		name := r.order.eco.Normalize(strings.TrimSpace(affected.Package.Name))
		if eco == "" {
			ours = append(ours, affected) // a repository's commits
		}
		if name == "" || !strings.EqualFold(string(eco), string(r.order.eco)) {
			continue
		}
		ours = append(ours, affected)
		key := [2]string{name, release}
		if byPackage[key] == nil {
			byPackage[key] = &entry{identity: rec.identity, name: name, release: release}
			rec.entries = append(rec.entries, byPackage[key])
		}
		r.extend(byPackage[key], affected)
	}
	if len(rec.entries) > 0 && !rec.withdrawn {
		rec.description = describe(osv, ours)
	}
	return rec
}

func (r reducer) identify(osv *osvRecord) identity {
	id := identity{ids: distinct(tidyIDs(append([]string{osv.ID}, osv.Aliases...)))}
	if len(id.ids) == 0 {
		id.ids = []string{osv.ID}
	}
	// In a language's ecosystem, "related" names other flaws.
	if !slices.Contains(vuln.Ecosystems(), r.order.eco) && !slices.ContainsFunc(id.ids, isCVE) {
		related := tidyIDs(slices.Concat(osv.Upstream, osv.Related))
		id.errata = distinct(slices.DeleteFunc(related, func(id string) bool { return !isCVE(id) }))
	}
	return id
}

func (r reducer) extend(e *entry, affected osvAffected) {
	for _, versions := range affected.Ranges {
		if versions.isGit() {
			continue
		}
		spans, exact := r.order.spans(versions.Events)
		// Where a bound is unreadable, the publisher's own list beats a guess.
		if exact || len(affected.Versions) == 0 {
			e.spans = append(e.spans, spans...)
		}
		for _, event := range versions.Events {
			if r.order.parse(event.Fixed) != nil {
				e.fixes = append(e.fixes, strings.TrimSpace(event.Fixed))
			}
		}
	}
	// Nearly all of a long list repeats the ranges. Dropping that part here is
	// what keeps matching fast.
	for _, listed := range affected.Versions {
		if v := r.order.parse(listed); v == nil || !r.order.inSpans(e.spans, point{exact: v, public: v}) {
			e.versions = append(e.versions, strings.TrimSpace(listed))
		}
	}
	e.symbols = distinct(append(e.symbols, symbolsOf(affected)...))
	e.platforms = distinct(append(e.platforms, platformsOf(affected)...))
}

func describe(osv *osvRecord, ours []osvAffected) description {
	fields := decodeLoosely[databaseFields](osv.Database)
	scores := osv.Severity
	for _, affected := range ours {
		scores = append(scores, affected.Severity...)
		more := decodeLoosely[databaseFields](affected.Database)
		fields.Severity = cmp.Or(fields.Severity, more.Severity)
		fields.Categories = append(fields.Categories, more.Categories...)
		fields.CWEs = append(fields.CWEs, more.CWEs...)
	}
	summary := strings.Join(strings.Fields(osv.Summary), " ")
	// Errata state their severity in the title: "Important: openssl security update".
	titled, _, _ := strings.Cut(summary, ":")
	return description{
		summary: summary,
		details: strings.TrimSpace(osv.Details),
		rating:  rate(scores, cmp.Or(fields.Severity, titled)),
		malware: isMalware(append([]string{osv.ID}, osv.Aliases...), summary, fields),
		commits: fixCommits(osv.References, ours),
	}
}

func isCVE(id string) bool { return strings.HasPrefix(id, "CVE-") }

// tidyIDs trims ids, and gives CVE and GHSA ids their usual letter case.
func tidyIDs(ids []string) []string {
	for i, id := range ids {
		id = strings.TrimSpace(id)
		switch prefix, rest, _ := strings.Cut(id, "-"); {
		case rest != "" && strings.EqualFold(prefix, "CVE"):
			id = "CVE-" + rest
		case rest != "" && prefix == "ghsa":
			id = "GHSA-" + rest
		}
		ids[i] = id
	}
	return ids
}

// distinct drops empty and repeated items, and keeps the order.
func distinct(items []string) []string { return lists.Without(lists.Distinct(items), []string{""}) }
