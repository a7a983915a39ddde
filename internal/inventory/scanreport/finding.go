package scanreport

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/version"
	"salve/internal/vuln"
)

// Add tidies a finding and lists it, with its package.
func (r *Report) Add(f Finding) {
	ids := slices.DeleteFunc(f.IDs(), func(id string) bool { return id == "" })
	if len(ids) > 0 {
		f.ID = ids[max(0, slices.IndexFunc(ids, isCVE))]
	}
	slices.Sort(ids)
	f.Aliases = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == f.ID })
	f.Malware = f.Malware || slices.ContainsFunc(f.IDs(), func(id string) bool { return strings.HasPrefix(id, "MAL-") })
	if f.Summary = strings.TrimSpace(f.Summary); f.Summary == "" {
		f.Summary = opening(f.Details)
	}
	if f.Severity == "" || f.Severity == vuln.SeverityUnknown {
		f.Severity = severityOfScore(f.CVSS)
	}
	if f.Malware && f.Severity == vuln.SeverityUnknown {
		f.Severity = vuln.SeverityCritical
	}
	if f.FixedIn != "" {
		f.FixVersions = []string{f.FixedIn}
	}
	f.Package = r.placed(f.Package)
	r.Findings = append(r.Findings, f)
}

// List adds a package to the inventory.
func (r *Report) List(pkg vuln.Package) { r.Packages = append(r.Packages, r.placed(pkg)) }

func (r *Report) placed(pkg vuln.Package) vuln.Package {
	pkg.Name, pkg.File = pkg.Ecosystem.Normalize(pkg.Name), r.File
	pkg.Version = pkg.Ecosystem.Canonical(pkg.Name, pkg.Version)
	return pkg
}

// Skip lists a package that the tool did not check.
func (r *Report) Skip(name, why string) {
	r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: r.File, Name: name, Why: why})
}

// PassOver tells of n things in the file that are not triaged.
func (r *Report) PassOver(n int, what string) {
	if n > 0 {
		r.Notices = append(r.Notices, fmt.Sprintf("not triaged: %s (%d)", what, n))
	}
}

func isCVE(id string) bool { return strings.HasPrefix(id, "CVE-") }

// opening returns the start of a description, as one line.
func opening(details string) string {
	const longest = 140
	line := strings.Join(strings.Fields(details), " ")
	if len(line) <= longest {
		return line
	}
	line = strings.ToValidUTF8(line[:longest], "")
	if end := strings.LastIndexByte(line, ' '); end > 0 {
		line = line[:end]
	}
	return line + "..."
}

func severityOf(label string) vuln.Severity {
	switch strings.ToLower(strings.TrimSpace(label)) {
	case "critical":
		return vuln.SeverityCritical
	case "high", "important":
		return vuln.SeverityHigh
	case "medium", "moderate":
		return vuln.SeverityMedium
	case "low", "negligible", "unimportant", "info":
		return vuln.SeverityLow
	}
	return vuln.SeverityUnknown
}

func severityOfScore(score *float64) vuln.Severity {
	switch {
	case score == nil:
		return vuln.SeverityUnknown
	case *score >= 9:
		return vuln.SeverityCritical
	case *score >= 7:
		return vuln.SeverityHigh
	case *score >= 4:
		return vuln.SeverityMedium
	}
	return vuln.SeverityLow
}

// Rate keeps the highest score and the worst label. Tools write 0 for no score.
func (f *Finding) Rate(score float64, label string) {
	if score > 0 && score <= 10 && (f.CVSS == nil || score > *f.CVSS) {
		f.CVSS = &score
	}
	if severity := severityOf(label); severity.Rank() > f.Severity.Rank() {
		f.Severity = severity
	}
}

// NextFix returns the lowest fix above the package's version. Where versions
// cannot be compared, it takes the tool's word for the first.
func NextFix(pkg vuln.Package, fixes ...string) string {
	best := ""
	for _, fix := range fixes {
		if fix = strings.TrimSpace(fix); fix == "" {
			continue
		}
		fix = pkg.Ecosystem.Canonical(pkg.Name, fix)
		above, err := version.Compare(pkg.Ecosystem, fix, pkg.Version)
		if err != nil {
			return fix
		}
		if lower, _ := version.Compare(pkg.Ecosystem, fix, best); above > 0 && (best == "" || lower < 0) {
			best = fix
		}
	}
	return best
}
