package hostcve

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// ecosystemOf returns the name under which the advisory data lists a system, or "".
func ecosystemOf(system host.Facts) vuln.Ecosystem {
	major, minor, _ := strings.Cut(system.VersionID, ".")
	year, err := strconv.Atoi(major)
	switch {
	case err != nil:
	case system.ID == "ubuntu" && minor == "04" && year%2 == 0:
		return vuln.Ecosystem("Ubuntu:" + system.VersionID + ":LTS")
	case system.ID == "ubuntu":
		return vuln.Ecosystem("Ubuntu:" + system.VersionID)
	case system.ID == "debian":
		return vuln.Ecosystem("Debian:" + major)
	case system.ID == "rocky":
		return vuln.Ecosystem("Rocky Linux:" + major)
	case system.ID == "almalinux":
		return vuln.Ecosystem("AlmaLinux:" + major)
	}
	return ""
}

// rate completes the CVEs and the severity of the updates that no erratum rates,
// from the advisory data. Without that they stay unrated, which no filter minds.
func (t *target) rate(ctx context.Context, updates []packages.Update) error {
	ecosystem := ecosystemOf(t.host.Facts())
	var asked []vuln.Package
	for _, u := range updates {
		for _, step := range u.Steps {
			asked = append(asked, vuln.Package{Ecosystem: ecosystem, Name: step.Name, Version: step.From})
		}
	}
	if t.Scorer == nil || ecosystem == "" || len(asked) == 0 {
		return nil
	}
	// Each host of a fleet would wait for the same download to fail.
	why, failed := t.dataErrors.Load(ecosystem)
	if !failed {
		findings, err := t.Scorer.Match(ctx, asked)
		for i := range updates {
			rateBy(findings, &updates[i], t.manager.Format())
		}
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		why, _ = t.dataErrors.LoadOrStore(ecosystem, err)
	}
	t.note(fmt.Sprint("some severities stay unknown: ", why))
	return nil
}

// rateBy gives an update the worst severity of its flaws: those that it names, and
// those that the data says are fixed by its version. It counts as rated only if
// every one of them is, since the data may lag behind the repository.
func rateBy(findings []vuln.Finding, u *packages.Update, format packages.Format) {
	named, worst, rated := slices.Clone(u.CVEs), vuln.SeverityUnknown, map[string]bool{}
	for _, step := range u.Steps {
		for _, f := range findings {
			a := f.Advisory
			cves := packages.CVEs(strings.Join(a.IDs(), " "))
			fixed := a.FixedIn != "" && format.Compare(a.FixedIn, step.To) <= 0
			if f.Package.Name != step.Name || !fixed && !lists.Overlap(cves, named) {
				continue
			}
			if fixed {
				u.CVEs = append(u.CVEs, cves...)
			}
			for _, cve := range cves {
				rated[cve] = rated[cve] || a.Severity.Rank() > 0
			}
			if a.Severity.Rank() > worst.Rank() {
				worst = a.Severity
			}
		}
	}
	u.CVEs = lists.Set(u.CVEs)
	whole := len(u.CVEs) > 0 && !u.MoreCVEs && !slices.ContainsFunc(u.CVEs, func(cve string) bool { return !rated[cve] })
	if worst.Rank() > u.Severity.Rank() {
		u.Severity, u.Rated = worst, whole
	}
	u.Rated = u.Rated || whole
}
