package scanreport

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"salve/internal/vuln"
)

type grypeFlaw struct {
	ID, Severity, Description string
	CVSS                      []struct {
		Version string
		Metrics struct{ BaseScore float64 }
	}
	EPSS           []struct{ EPSS float64 }
	KnownExploited []json.RawMessage
	Fix            struct{ Versions []string }
	Advisories     []struct{ ID string }
}

type grypeMatch struct {
	Vulnerability          grypeFlaw
	RelatedVulnerabilities []grypeFlaw
	Artifact               struct{ Name, Version, Type, PURL string }
}

func readGrype(r *Report, text []byte) error {
	r.Tool = "Grype"
	var doc struct {
		Matches        []grypeMatch
		IgnoredMatches []json.RawMessage
		Distro         struct{ Name, Version string }
		Source         struct {
			// Target is an image's description, or a path.
			Target any
		}
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	if image, ok := doc.Source.Target.(map[string]any); ok {
		r.Host, _ = image["userInput"].(string)
	} else if doc.Distro.Name != "" {
		r.Host, _ = doc.Source.Target.(string)
	}
	r.Entries = len(doc.Matches)
	for _, match := range doc.Matches {
		f := match.finding()
		if f.System && doc.Distro.Name != "" {
			f.Package.Ecosystem = distribution(doc.Distro.Name, doc.Distro.Version)
		}
		f.FixedIn = NextFix(f.Package, match.Vulnerability.Fix.Versions...)
		if !f.System || isCVE(f.ID) || len(f.Aliases) == 0 {
			r.Add(f)
			continue
		}
		// The match is an erratum, and each of its CVEs is a flaw of its own.
		cves := f.Aliases
		f.Errata, f.Aliases = append(slices.DeleteFunc(f.Errata, func(id string) bool { return id == f.ID }), f.ID), nil
		for _, f.ID = range cves {
			r.Add(f)
		}
	}
	r.PassOver(len(doc.IgnoredMatches), "matches that Grype was told to ignore")
	return nil
}

func (m grypeMatch) finding() Finding {
	v, artifact := m.Vulnerability, m.Artifact
	f := Finding{Package: identify(artifact.Type, artifact.Name, artifact.Version, artifact.PURL), System: isSystem(artifact.Type)}
	f.ID, f.Severity = v.ID, severityOf(v.Severity)
	for _, erratum := range v.Advisories {
		f.Errata = append(f.Errata, erratum.ID)
	}
	for _, flaw := range append([]grypeFlaw{v}, m.RelatedVulnerabilities...) {
		if flaw.ID != v.ID {
			f.Aliases = append(f.Aliases, flaw.ID)
		}
		f.Details = cmp.Or(f.Details, flaw.Description)
		if len(flaw.KnownExploited) > 0 {
			f.KEV = vuln.KEVListed
		}
		if f.EPSS == nil && len(flaw.EPSS) > 0 {
			f.EPSS = &flaw.EPSS[0].EPSS
		}
		for _, cvss := range flaw.CVSS {
			if !strings.HasPrefix(cvss.Version, "2") {
				f.Rate(cvss.Metrics.BaseScore, "")
			}
		}
	}
	return f
}
