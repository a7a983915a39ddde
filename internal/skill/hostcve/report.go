package hostcve

import (
	"fmt"

	"salve/internal/inventory/scanreport"
	"salve/internal/status"
)

// A Report is what another scanner found on a host.
type Report struct {
	Tool     string    `json:"tool"`
	Findings []Finding `json:"findings"`
}

// A Finding is one flaw in one installed package.
type Finding struct {
	// IDs holds the flaw's id, and then its aliases and errata.
	IDs     []string `json:"ids"`
	Package string   `json:"package"`
	FixedIn string   `json:"fixed_in,omitempty"`
}

// NewReport takes the findings in system packages from the scanner's report at path.
func NewReport(path string, read *scanreport.Report, warn func(string)) (*Report, error) {
	for _, notice := range read.Notices {
		warn(notice)
	}
	found := &Report{Tool: read.Tool}
	for _, f := range read.Findings {
		if f.System {
			found.Findings = append(found.Findings, Finding{IDs: append(f.IDs(), f.Errata...), Package: f.Package.Name, FixedIn: f.FixedIn})
		}
	}
	switch others := len(read.Findings) - len(found.Findings); {
	case read.SBOM:
		return nil, status.WithHint(fmt.Errorf("%s lists packages, and not their flaws", path), "give a report of Vuls, Trivy or Grype, or leave --from out")
	case len(read.Findings) == 0 && len(read.Unchecked) > 0:
		return nil, fmt.Errorf("%s cannot say what to patch: %s", path, read.Unchecked[0].Why)
	case len(found.Findings) == 0 && others > 0:
		return nil, status.WithHint(fmt.Errorf("%s has no finding in a package of the operating system", path), "for a project's packages, use `salve triage --from %s`", path)
	case others > 0:
		warn(fmt.Sprintf("%s: findings in language packages are left out (%d); `salve triage --from` takes them", path, others))
	}
	return found, nil
}
