package rust

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/inventory/scanreport"
	"salve/internal/vuln"
)

var cargoAudit = scanreport.Format{Tool: "cargo audit", Read: readCargoAudit, Fits: func(top scanreport.Object) bool {
	return top.Has("lockfile") && top.Holds("vulnerabilities", `"list"`)
}}

func readCargoAudit(r *scanreport.Report, text []byte) error {
	var doc struct {
		Vulnerabilities struct {
			Count int
			List  []struct {
				Advisory struct {
					ID, Title, Description, CVSS string
					Aliases, Categories          []string
				}
				Versions struct{ Patched []string }
				Package  struct{ Name, Version string }
			}
		}
		Warnings map[string][]json.RawMessage
	}
	if err := scanreport.Decode(text, &doc); err != nil {
		return err
	}
	r.Entries = len(doc.Vulnerabilities.List)
	if count := doc.Vulnerabilities.Count; count > r.Entries {
		return fmt.Errorf("it counts %d vulnerabilities and lists %d; generate the report again", count, r.Entries)
	}
	for _, v := range doc.Vulnerabilities.List {
		a, pkg := v.Advisory, vuln.Package{Ecosystem: Ecosystem, Name: v.Package.Name, Version: v.Package.Version}
		r.Add(scanreport.Finding{Package: pkg, Vectors: []string{a.CVSS}, Advisory: vuln.Advisory{
			ID: a.ID, Aliases: a.Aliases, Summary: a.Title, Details: a.Description, Malware: slices.Contains(a.Categories, "malicious"),
			FixedIn: scanreport.NextFix(pkg, scanreport.Range(strings.Join(v.Versions.Patched, "||")).Bounds(">=", "^", "=")...),
		}})
	}
	for _, kind := range slices.Sorted(maps.Keys(doc.Warnings)) {
		r.PassOver(len(doc.Warnings[kind]), fmt.Sprintf("warnings of %s crates", kind))
	}
	return nil
}
