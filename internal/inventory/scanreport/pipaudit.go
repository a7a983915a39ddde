package scanreport

import (
	"errors"
	"fmt"

	"salve/internal/vuln"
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

func readPipAudit(r *Report, text []byte) error {
	var doc struct{ Dependencies []pipDependency }
	err := Decode(text, &doc)
	return errors.Join(err, r.addPipAudit(doc.Dependencies))
}

// readPipAuditList reads the form of pip-audit 1.
func readPipAuditList(r *Report, text []byte) error {
	var dependencies []pipDependency
	err := Decode(text, &dependencies)
	return errors.Join(err, r.addPipAudit(dependencies))
}

func (r *Report) addPipAudit(dependencies []pipDependency) error {
	r.Tool = "pip-audit"
	for _, d := range dependencies {
		if d.SkipReason != "" {
			r.skip(d.Name, "pip-audit skipped it: "+d.SkipReason)
			continue
		}
		if d.Vulns == nil {
			return fmt.Errorf("%q has no list of vulns; generate the report again", d.Name)
		}
		pkg := vuln.Package{Ecosystem: vuln.PyPI, Name: d.Name, Version: d.Version}
		r.list(pkg)
		for _, v := range *d.Vulns {
			r.Entries++
			r.add(Finding{Package: pkg, Advisory: vuln.Advisory{
				ID: v.ID, Aliases: v.Aliases, Details: v.Description, FixedIn: nextFix(pkg, v.FixVersions...),
			}})
		}
	}
	return nil
}
