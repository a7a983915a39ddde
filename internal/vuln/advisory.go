package vuln

import (
	"cmp"
	"slices"
	"strings"
)

// Severity is how bad a flaw is where it can be exploited.
type Severity string

// The severities, on CVSS's scale.
const (
	SeverityCritical Severity = "critical"
	SeverityHigh     Severity = "high"
	SeverityMedium   Severity = "medium"
	SeverityLow      Severity = "low"
	SeverityUnknown  Severity = "unknown"
)

// Rank orders severities: the worse, the higher.
func (s Severity) Rank() int {
	switch s {
	case SeverityCritical:
		return 4
	case SeverityHigh:
		return 3
	case SeverityMedium:
		return 2
	case SeverityLow:
		return 1
	default:
		return 0
	}
}

// An Advisory is one flaw as it affects one package version, with its alias
// records merged.
type Advisory struct {
	// ID is the CVE where there is one.
	ID       string   `json:"id"`
	Aliases  []string `json:"aliases"`
	Summary  string   `json:"summary"`
	Severity Severity `json:"severity"`
	// CVSS and EPSS are nil when no score is known.
	CVSS *float64  `json:"cvss"`
	EPSS *float64  `json:"epss"`
	KEV  KEVStatus `json:"kev"`
	// FixedIn is the lowest higher version that none of the records affects,
	// or empty when there is none.
	FixedIn string `json:"fixed_in"`

	// Relapses are the affected ranges above FixedIn that have a fix of their own, as on a newer branch.
	Relapses []Relapse `json:"-"`
	// Untitled is set when no record has a summary, and Summary is taken from Details.
	Untitled bool `json:"-"`
	// Malware is set when the package itself is the attack.
	Malware bool `json:"-"`
	// Details joins the records' long descriptions.
	Details string `json:"-"`
	// Symbols are the vulnerable functions that the records' own fields name.
	Symbols []string `json:"-"`
	// Platforms are those on which Go's records place the flaw, as "GOOS/GOARCH" with "*" for any.
	Platforms []string `json:"-"`
	// FixVersions holds each record's own first fixed version above the one in
	// use. Twin records can disagree.
	FixVersions []string `json:"-"`
	// FixCommits are the URLs of the commits that the records cite.
	FixCommits []string `json:"-"`
}

// A Relapse is a range of affected versions: from From, up to but without FixedIn.
type Relapse struct{ From, FixedIn string }

// IDs returns the advisory's id followed by its aliases.
func (a Advisory) IDs() []string {
	return append([]string{a.ID}, a.Aliases...)
}

// HasID reports whether id is one of the advisory's, in any letter case.
func (a Advisory) HasID(id string) bool {
	return slices.ContainsFunc(a.IDs(), func(own string) bool { return strings.EqualFold(own, strings.TrimSpace(id)) })
}

// Overlaps reports whether two advisories share an id, and so are of one flaw.
func (a Advisory) Overlaps(other Advisory) bool { return slices.ContainsFunc(other.IDs(), a.HasID) }

// Join returns a with what another description of the flaw adds: its ids, what a
// lacks, and the worse of the two ratings.
func (a Advisory) Join(other Advisory) Advisory {
	ids := append(a.IDs(), other.IDs()...)
	if !strings.HasPrefix(a.ID, "CVE-") && strings.HasPrefix(other.ID, "CVE-") {
		a.ID = other.ID
	}
	slices.Sort(ids)
	a.Aliases = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == a.ID })
	if other.Severity.Rank() > a.Severity.Rank() {
		a.Severity, a.CVSS = other.Severity, cmp.Or(other.CVSS, a.CVSS)
	}
	if a.Summary == "" {
		a.Summary, a.Untitled = other.Summary, other.Untitled
	}
	a.Details = cmp.Or(a.Details, other.Details)
	a.CVSS, a.EPSS = cmp.Or(a.CVSS, other.CVSS), cmp.Or(a.EPSS, other.EPSS)
	a.KEV, a.Malware = max(a.KEV, other.KEV), a.Malware || other.Malware
	if a.FixedIn == "" && other.FixedIn != "" {
		a.FixedIn, a.FixVersions = other.FixedIn, slices.Concat(a.FixVersions, other.FixVersions)
	}
	return a
}
