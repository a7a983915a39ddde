package scanreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/vuln"
)

type vulsFlaw struct {
	AffectedPackages []struct{ Name, FixedIn string }
	LibraryFixedIns  []struct{ Key, Name, Version, FixedIn string }
	DistroAdvisories []struct{ AdvisoryID, Severity string }
	CpeURIs          []string
	KEVs             []json.RawMessage
	// CveContents holds a list for each source, or in older reports one item.
	CveContents map[string]json.RawMessage
}

type vulsContent struct {
	Title, Summary, Cvss3Severity string
	Cvss3Score, Cvss40Score       float64
}

func readVuls(r *Report, text []byte) error {
	r.Tool = "Vuls"
	var doc struct {
		ServerName, Family, Release, ReportedAt string
		Errors                                  []string
		ScannedCves                             map[string]vulsFlaw
		Packages                                map[string]struct{ Version, Release string }
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	if len(doc.Errors) > 0 && len(doc.ScannedCves) == 0 {
		return fmt.Errorf("the scan failed: %.300s", strings.Join(doc.Errors, "; "))
	}
	r.Host, r.Entries = doc.ServerName, len(doc.ScannedCves)
	installed := func(name string) vuln.Package {
		p := doc.Packages[name]
		return vuln.Package{Ecosystem: distribution(doc.Family, doc.Release), Name: name, Version: strings.TrimSuffix(p.Version+"-"+p.Release, "-")}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Packages)) {
		r.List(installed(name))
	}
	if r.Entries == 0 && strings.HasPrefix(doc.ReportedAt, "0001-") {
		r.Skip("", "it is the result of `vuls scan`, which looks for no vulnerabilities; give the JSON of `vuls report -format-json`")
	}
	for _, id := range slices.Sorted(maps.Keys(doc.ScannedCves)) {
		flaw := doc.ScannedCves[id]
		base, before := flaw.describe(id), len(r.Findings)
		in := func(pkg vuln.Package, fixedIn string, system bool) {
			f := base
			f.Package, f.FixedIn, f.System = pkg, NextFix(pkg, strings.Split(fixedIn, ",")...), system
			r.Add(f)
		}
		for _, p := range flaw.AffectedPackages {
			in(installed(p.Name), p.FixedIn, true)
		}
		for _, p := range flaw.LibraryFixedIns {
			in(identify(p.Key, p.Name, p.Version, ""), p.FixedIn, false)
		}
		if len(r.Findings) == before {
			in(vuln.Package{Ecosystem: Generic, Name: cmp.Or(strings.Join(flaw.CpeURIs, " "), doc.ServerName)}, "", false)
		}
	}
	return nil
}

func (flaw vulsFlaw) describe(id string) Finding {
	f := Finding{Advisory: vuln.Advisory{ID: id}}
	if len(flaw.KEVs) > 0 {
		f.KEV = vuln.KEVListed
	}
	for _, erratum := range flaw.DistroAdvisories {
		f.Errata = append(f.Errata, erratum.AdvisoryID)
		f.Rate(0, erratum.Severity)
	}
	for _, source := range slices.Sorted(maps.Keys(flaw.CveContents)) {
		var contents []vulsContent
		if json.Unmarshal(flaw.CveContents[source], &contents) != nil {
			contents = make([]vulsContent, 1)
			_ = json.Unmarshal(flaw.CveContents[source], &contents[0]) // without it, the finding only lacks a description
		}
		for _, c := range contents {
			f.Summary, f.Details = cmp.Or(f.Summary, c.Title), cmp.Or(f.Details, c.Summary)
			// Debian's tracker lists several, the worst last.
			f.Rate(max(c.Cvss3Score, c.Cvss40Score), c.Cvss3Severity[strings.LastIndexByte(c.Cvss3Severity, '|')+1:])
		}
	}
	return f
}
