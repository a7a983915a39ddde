package scanreport

import (
	"cmp"
	"regexp"
	"strings"
)

type spdxPackage struct {
	SPDXID, Name, VersionInfo string
	PrimaryPackagePurpose     string
	ExternalRefs              []spdxReference
}

type spdxReference struct{ ReferenceType, ReferenceLocator string }

func readSPDXJSON(r *Report, text []byte) error {
	r.Tool = "SPDX"
	var doc struct {
		Packages          []spdxPackage
		DocumentDescribes []string
		Relationships     []struct{ RelationshipType, RelatedSpdxElement string }
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	subjects := map[string]bool{}
	for _, id := range doc.DocumentDescribes {
		subjects[id] = true
	}
	for _, relation := range doc.Relationships {
		if relation.RelationshipType == "DESCRIBES" {
			subjects[relation.RelatedSpdxElement] = true
		}
	}
	r.addSPDX(doc.Packages, subjects)
	return nil
}

// addSPDX lists the packages, but for the document's own subjects where those
// are no release of anything.
func (r *Report) addSPDX(packages []spdxPackage, subjects map[string]bool) {
	for _, p := range packages {
		purl := ""
		for _, reference := range p.ExternalRefs {
			if strings.HasSuffix(reference.ReferenceType, "purl") {
				purl = cmp.Or(purl, reference.ReferenceLocator)
			}
		}
		switch {
		case subjects[p.SPDXID] && strings.HasPrefix(purl, "pkg:oci/"):
			r.Host = p.Name
		case purl == "" && isContainer(strings.ToLower(strings.ReplaceAll(p.PrimaryPackagePurpose, "_", "-")), p.VersionInfo):
		case !subjects[p.SPDXID] || purl != "" && !strings.HasPrefix(purl, "pkg:github/"):
			r.component(p.Name, p.VersionInfo, purl)
		}
	}
	r.endSBOM()
}

var freeText = regexp.MustCompile(`(?s)<text>.*?</text>`)

// readSPDXTags reads the tag-value form. It has no closing mark, so a cut shows
// only inside free text, or by a missing last line end.
func readSPDXTags(r *Report, text []byte) error {
	r.Tool = "SPDX"
	tags := freeText.ReplaceAllString(string(text), "")
	if strings.Contains(tags, "<text>") {
		return errTruncated
	}
	if !strings.HasSuffix(tags, "\n") {
		r.Notices = append(r.Notices, "its last line has no end, so it may be cut short")
	}
	var packages []spdxPackage
	subjects := map[string]bool{}
	current := &spdxPackage{}
	for line := range strings.Lines(tags) {
		tag, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch words := strings.Fields(value); {
		case tag == "PackageName":
			packages = append(packages, spdxPackage{Name: strings.TrimSpace(value)})
			current = &packages[len(packages)-1]
		case tag == "SPDXID":
			current.SPDXID = cmp.Or(current.SPDXID, strings.TrimSpace(value))
		case tag == "PackageVersion":
			current.VersionInfo = strings.TrimSpace(value)
		case tag == "PrimaryPackagePurpose":
			current.PrimaryPackagePurpose = strings.TrimSpace(value)
		case tag == "ExternalRef" && len(words) == 3:
			current.ExternalRefs = append(current.ExternalRefs, spdxReference{words[1], words[2]})
		case tag == "Relationship" && len(words) == 3 && words[1] == "DESCRIBES":
			subjects[words[2]] = true
		}
	}
	r.addSPDX(packages, subjects)
	return nil
}

func readSPDX3(r *Report, text []byte) error {
	r.Tool = "SPDX"
	var doc struct {
		Graph []struct {
			Type, Name         string
			Version            string `json:"software_packageVersion"`
			PURL               string `json:"software_packageUrl"`
			ExternalIdentifier []struct{ ExternalIdentifierType, Identifier string }
		} `json:"@graph"`
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	flaws := 0
	for _, element := range doc.Graph {
		for _, id := range element.ExternalIdentifier {
			if id.ExternalIdentifierType == "packageUrl" {
				element.PURL = cmp.Or(element.PURL, id.Identifier)
			}
		}
		switch element.Type {
		case "software_Package":
			r.component(element.Name, element.Version, element.PURL)
		case "security_Vulnerability":
			flaws++
		}
	}
	r.PassOver(flaws, "the SBOM's own vulnerability records")
	r.endSBOM()
	return nil
}
