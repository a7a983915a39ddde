package scanreport

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"salve/internal/vuln"
)

type osvRecord struct {
	ID, Summary, Details string
	Aliases              []string
	Severity             []struct{ Score string }
	Affected             []struct {
		Package struct{ Name, Ecosystem string }
		Ranges  []struct {
			Type   string
			Events []struct{ Fixed string }
		}
	}
	// Each database has its own shape here.
	DatabaseSpecific map[string]any `json:"database_specific"`
}

func readOSVScanner(r *Report, text []byte) error {
	r.Tool = "osv-scanner"
	var doc struct {
		Results []struct {
			Source   *struct{ Path string }
			Packages []struct {
				Package          struct{ Name, Version, Ecosystem, Commit string }
				DependencyGroups []string `json:"dependency_groups"`
				Vulnerabilities  []osvRecord
			}
		}
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	for _, result := range doc.Results {
		if result.Source == nil {
			return errors.New("a result has no source, so this is another tool's report")
		}
		for _, p := range result.Packages {
			pkg := vuln.Package{
				Ecosystem: vuln.Ecosystem(cmp.Or(p.Package.Ecosystem, "GIT")),
				Name:      cmp.Or(p.Package.Name, result.Source.Path), Version: cmp.Or(p.Package.Version, p.Package.Commit),
				Dev: slices.Equal(p.DependencyGroups, []string{"dev"}),
			}
			r.List(pkg)
			for _, record := range p.Vulnerabilities {
				r.Entries++
				r.Add(record.finding(pkg))
			}
		}
	}
	return nil
}

func (record osvRecord) finding(pkg vuln.Package) Finding {
	var fixes []string
	for _, affected := range record.Affected {
		if !strings.HasPrefix(affected.Package.Ecosystem, string(pkg.Ecosystem)) ||
			pkg.Ecosystem.Normalize(affected.Package.Name) != pkg.Ecosystem.Normalize(pkg.Name) {
			continue
		}
		for _, span := range affected.Ranges {
			for _, event := range span.Events {
				if span.Type != "GIT" {
					fixes = append(fixes, event.Fixed)
				}
			}
		}
	}
	label, _ := record.DatabaseSpecific["severity"].(string)
	f := Finding{Package: pkg, Advisory: vuln.Advisory{
		ID: record.ID, Aliases: record.Aliases, Summary: record.Summary, Details: record.Details,
		Severity: severityOf(label), FixedIn: NextFix(pkg, fixes...),
	}}
	for _, severity := range record.Severity {
		f.Vectors = append(f.Vectors, severity.Score)
	}
	return f
}
