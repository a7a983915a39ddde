package javascript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory/scanreport"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/vuln"
)

var (
	npmAudit = scanreport.Format{Tool: "npm audit", Read: readNPMAudit, Fits: func(top scanreport.Object) bool {
		return top.Has("auditReportVersion") && top.Has("vulnerabilities")
	}}
	npm6Audit = scanreport.Format{Tool: "npm audit", Read: readNPM6Audit, Fits: func(top scanreport.Object) bool {
		return top.Has("advisories") && top.Has("metadata")
	}}
)

// An npmEntry is a package that has flaws, or that depends on one that does.
type npmEntry struct {
	IsDirect bool
	// Via holds advisories, and the names of the entries that this one depends on.
	Via     []json.RawMessage
	Effects []string
}

// readNPMAudit reads the report of npm 7 and later, which gives no versions.
func readNPMAudit(r *scanreport.Report, text []byte) error {
	var doc struct{ Vulnerabilities map[string]npmEntry }
	if err := scanreport.Decode(text, &doc); err != nil {
		return err
	}
	r.Entries = len(doc.Vulnerabilities)
	for _, name := range slices.Sorted(maps.Keys(doc.Vulnerabilities)) {
		for _, via := range doc.Vulnerabilities[name].Via {
			var cause string
			if json.Unmarshal(via, &cause) == nil {
				if _, listed := doc.Vulnerabilities[cause]; !listed {
					r.Skip(name, fmt.Sprintf("npm audit says that it is vulnerable through %s, and has no entry for that", cause))
				}
				continue
			}
			var a struct {
				Source               json.Number
				Title, URL, Severity string
				Range                scanreport.Range
				CVSS                 struct{ Score float64 }
			}
			if err := json.Unmarshal(via, &a); err != nil {
				return fmt.Errorf("an advisory of %s: %w", name, err)
			}
			f := scanreport.Finding{Range: a.Range, Package: vuln.Package{Ecosystem: ecosystem.NPM, Name: name, Via: npmParents(doc.Vulnerabilities, name)}}
			f.ID, f.Summary, f.Malware = npmID(a.URL, a.Source), a.Title, isNPMMalware(a.Title)
			if fixes := a.Range.Bounds("<"); len(fixes) == 1 {
				f.FixedIn = fixes[0]
			}
			f.Rate(a.CVSS.Score, a.Severity)
			r.Add(f)
		}
	}
	return nil
}

// npmParents returns a chain from a direct dependency down to the entry's parent.
func npmParents(entries map[string]npmEntry, name string) []string {
	const longest = 50
	var chain []string
	for e := entries[name]; !e.IsDirect && len(e.Effects) > 0 && len(chain) < longest; e = entries[chain[0]] {
		if e.Effects[0] == name || slices.Contains(chain, e.Effects[0]) {
			break
		}
		chain = slices.Insert(chain, 0, e.Effects[0])
	}
	return chain
}

func npmID(url string, number json.Number) string {
	if id := path.Base(url); strings.HasPrefix(id, "GHSA-") {
		return id
	}
	if number == "" {
		return ""
	}
	return "NPM-" + number.String()
}

func isNPMMalware(title string) bool {
	return strings.HasPrefix(title, "Malware in ") || strings.HasPrefix(title, "Malicious Package")
}

// readNPM6Audit reads the report of npm 6, which pnpm also writes.
func readNPM6Audit(r *scanreport.Report, text []byte) error {
	type install struct {
		Version string
		Paths   []string
		Dev     bool
	}
	var doc struct {
		Advisories map[string]struct {
			ID                             json.Number
			Title, Overview, URL, Severity string
			Module                         string           `json:"module_name"`
			GHSA                           string           `json:"github_advisory_id"`
			Vulnerable                     scanreport.Range `json:"vulnerable_versions"`
			Patched                        scanreport.Range `json:"patched_versions"`
			CVEs                           []string
			CVSS                           struct{ Score float64 }
			Findings                       []install
		}
	}
	if err := scanreport.Decode(text, &doc); err != nil {
		return err
	}
	r.Entries = len(doc.Advisories)
	for _, key := range slices.Sorted(maps.Keys(doc.Advisories)) {
		a := doc.Advisories[key]
		if len(a.Findings) == 0 {
			a.Findings = []install{{}}
		}
		for _, found := range a.Findings {
			f := scanreport.Finding{Range: a.Vulnerable, Package: vuln.Package{Ecosystem: ecosystem.NPM, Name: a.Module, Version: found.Version, Dev: found.Dev}}
			if len(found.Paths) > 0 {
				chain := strings.Split(strings.TrimPrefix(strings.ReplaceAll(found.Paths[0], " ", ""), ".>"), ">")
				f.Package.Via = chain[:len(chain)-1]
			}
			f.Advisory = vuln.Advisory{
				ID: cmp.Or(a.GHSA, npmID(a.URL, a.ID)), Aliases: a.CVEs, Summary: a.Title, Details: a.Overview,
				Malware: isNPMMalware(a.Title), FixedIn: scanreport.NextFix(f.Package, a.Patched.Bounds(">=")...),
			}
			f.Rate(a.CVSS.Score, a.Severity)
			r.Add(f)
		}
	}
	return nil
}
