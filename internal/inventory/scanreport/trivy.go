package scanreport

import (
	"encoding/json"
	"slices"
	"strings"

	"salve/internal/vuln"
)

type trivyResult struct {
	Class, Type string
	Packages    []struct {
		Name, Version string
		Dev           bool
		Identifier    struct{ PURL string }
	}
	Vulnerabilities []struct {
		VulnerabilityID, PkgName, InstalledVersion, FixedVersion string
		Title, Description, Severity                             string
		VendorIDs                                                []string
		PkgIdentifier                                            struct{ PURL string }
		CVSS                                                     map[string]struct{ V3Score, V40Score float64 }
	}
	Misconfigurations, Secrets []json.RawMessage
}

func readTrivy(r *Report, text []byte) error {
	r.Tool = "Trivy"
	var doc struct {
		ArtifactName, ArtifactType string
		Metadata                   struct{ OS struct{ Family, Name string } }
		Results                    []trivyResult
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	system := doc.Metadata.OS
	if system.Family != "" || doc.ArtifactType == "container_image" {
		r.Host = doc.ArtifactName
	}
	if len(doc.Results) == 0 {
		r.Notices = append(r.Notices, "Trivy found nothing to scan")
	}
	others := 0
	for _, result := range doc.Results {
		r.addTrivyResult(result, distribution(system.Family, system.Name))
		others += len(result.Misconfigurations) + len(result.Secrets)
	}
	r.PassOver(others, "misconfigurations and secrets")
	return nil
}

func (r *Report) addTrivyResult(result trivyResult, distro vuln.Ecosystem) {
	system := result.Class == "os-pkgs"
	packageOf := func(name, version, purl string) vuln.Package {
		pkg := identify(result.Type, name, version, purl)
		if system {
			pkg.Ecosystem = distro
		}
		return pkg
	}
	for _, p := range result.Packages {
		pkg := packageOf(p.Name, p.Version, p.Identifier.PURL)
		if whole, ok := ParsePURL(pkg.PURL); ok && system {
			pkg.Version = whole.Version // the list's own leaves out the epoch and the release
		}
		pkg.Dev = p.Dev
		r.List(pkg)
	}
	for _, v := range result.Vulnerabilities {
		f := Finding{Package: packageOf(v.PkgName, v.InstalledVersion, v.PkgIdentifier.PURL), System: system}
		f.Advisory = vuln.Advisory{
			ID: v.VulnerabilityID, Summary: v.Title, Details: v.Description, Severity: severityOf(v.Severity),
			FixedIn: NextFix(f.Package, strings.Split(v.FixedVersion, ",")...),
		}
		if system {
			f.Errata = slices.Clone(v.VendorIDs)
		} else {
			f.Aliases = v.VendorIDs
		}
		for _, scores := range v.CVSS {
			f.Rate(max(scores.V3Score, scores.V40Score), "")
		}
		r.Entries++
		r.Add(f)
	}
}
