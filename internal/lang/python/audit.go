package python

import (
	"errors"
	"fmt"

	"salve/internal/inventory/scanreport"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/vuln"
)

var (
	pipAudit = scanreport.Format{Tool: "pip-audit", Read: readPipAudit, Fits: func(top scanreport.Object) bool {
		return top.IsList("dependencies") && (top.Has("fixes") || top.Holds("dependencies", `"vulns"`) || top.Holds("dependencies", `"skip_reason"`))
	}}
	pipAuditList = scanreport.Format{Tool: "pip-audit", List: true, Read: readPipAuditList, Fits: func(first scanreport.Object) bool {
		return first.Has("vulns") || first.Has("skip_reason")
	}}
)

type pipDependency struct {
	Name, Version string
	SkipReason    string `json:"skip_reason"`
	Vulns         *[]struct {
		ID, Description string
		Aliases         []string
		FixVersions     []string `json:"fix_versions"`
	}
}

func readPipAudit(r *scanreport.Report, text []byte) error {
	var doc struct{ Dependencies []pipDependency }
	err := scanreport.Decode(text, &doc)
	return errors.Join(err, addPipAudit(r, doc.Dependencies))
}

// readPipAuditList reads the form of pip-audit 1.
func readPipAuditList(r *scanreport.Report, text []byte) error {
	var dependencies []pipDependency
	err := scanreport.Decode(text, &dependencies)
	return errors.Join(err, addPipAudit(r, dependencies))
}

func addPipAudit(r *scanreport.Report, dependencies []pipDependency) error {
	for _, d := range dependencies {
		if d.SkipReason != "" {
			r.Skip(d.Name, "pip-audit skipped it: "+d.SkipReason)
			continue
		}
		if d.Vulns == nil {
			return fmt.Errorf("%q has no list of vulns; generate the report again", d.Name)
		}
		pkg := vuln.Package{Ecosystem: ecosystem.PyPI, Name: d.Name, Version: d.Version}
		r.List(pkg)
		for _, v := range *d.Vulns {
			r.Entries++
			r.Add(scanreport.Finding{Package: pkg, Advisory: vuln.Advisory{
				ID: v.ID, Aliases: v.Aliases, Details: v.Description, FixedIn: scanreport.NextFix(pkg, v.FixVersions...),
			}})
		}
	}
	return nil
}
