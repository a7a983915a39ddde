package scanreport

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"salve/internal/vuln"
)

// These hold the little of CycloneDX that salve reads, which is the same in
// every version. The format's library refuses versions newer than itself.
type (
	cdxBOM struct {
		Metadata struct {
			Component cdxComponent `xml:"component"`
		} `xml:"metadata"`
		Components      []cdxComponent `xml:"components>component"`
		Vulnerabilities []cdxFlaw      `xml:"vulnerabilities>vulnerability"`
	}
	cdxComponent struct {
		Ref        string         `json:"bom-ref" xml:"bom-ref,attr"`
		Type       string         `xml:"type,attr"`
		Name       string         `xml:"name"`
		Version    string         `xml:"version"`
		PURL       string         `xml:"purl"`
		Components []cdxComponent `xml:"components>component"`
	}
	cdxFlaw struct {
		ID          string `xml:"id"`
		Description string `xml:"description"`
		References  []struct {
			ID string `xml:"id"`
		} `xml:"references>reference"`
		Ratings []struct {
			Score    float64 `xml:"score"`
			Severity string  `xml:"severity"`
			Method   string  `xml:"method"`
		} `xml:"ratings>rating"`
		Affects []struct {
			Ref string `xml:"ref"`
		} `xml:"affects>target"`
	}
)

func readCycloneDXJSON(r *Report, text []byte) error {
	r.Tool = "CycloneDX"
	var bom cdxBOM
	if err := Decode(text, &bom); err != nil {
		return err
	}
	r.addBOM(bom)
	return nil
}

func readCycloneDXXML(r *Report, text []byte) error {
	r.Tool = "CycloneDX"
	var bom cdxBOM
	decoder := xml.NewDecoder(bytes.NewReader(text))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	err := decoder.Decode(&bom)
	if fault, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.Contains(fault.Msg, "unexpected EOF") {
		return errTruncated
	} else if err != nil {
		return fmt.Errorf("not valid XML: %w", err)
	}
	r.addBOM(bom)
	return nil
}

func (r *Report) addBOM(bom cdxBOM) {
	subject := bom.Metadata.Component
	if subject.Type == "container" {
		r.Host = subject.Name
	}
	byRef := map[string]vuln.Package{}
	var visit func(components []cdxComponent)
	visit = func(components []cdxComponent) {
		for _, c := range components {
			if c.PURL != "" || !isContainer(c.Type, c.Version) {
				byRef[c.Ref] = r.component(c.Name, c.Version, strings.TrimSpace(c.PURL))
			}
			visit(c.Components)
		}
	}
	visit(subject.Components)
	visit(bom.Components)
	byRef[subject.Ref] = identify("", cmp.Or(subject.Name, r.File), subject.Version, subject.PURL)

	for _, flaw := range bom.Vulnerabilities {
		f := flaw.finding()
		r.Entries++
		for _, target := range flaw.Affects {
			f.Package = affected(byRef, target.Ref)
			r.Add(f)
		}
		if len(flaw.Affects) == 0 {
			f.Package = byRef[subject.Ref]
			r.Add(f)
		}
	}
	r.endSBOM()
}

func (flaw cdxFlaw) finding() Finding {
	f := Finding{Advisory: vuln.Advisory{ID: flaw.ID, Details: flaw.Description}}
	for _, reference := range flaw.References {
		f.Aliases = append(f.Aliases, reference.ID)
	}
	for _, rating := range flaw.Ratings {
		if !strings.HasPrefix(rating.Method, "CVSSv3") && rating.Method != "CVSSv4" {
			rating.Score = 0
		}
		f.Rate(rating.Score, rating.Severity)
	}
	return f
}

// affected returns the package that a reference means, which may be in another BOM.
func affected(byRef map[string]vuln.Package, ref string) vuln.Package {
	if _, fragment, found := strings.Cut(ref, "#"); found && strings.HasPrefix(ref, "urn:cdx:") {
		if plain, err := url.PathUnescape(fragment); err == nil {
			ref = plain
		}
	}
	if pkg, ok := byRef[ref]; ok {
		return pkg
	}
	if pkg, ok := ParsePURL(ref); ok {
		return pkg
	}
	return vuln.Package{Ecosystem: Generic, Name: ref}
}
