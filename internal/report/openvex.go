package report

import (
	"cmp"
	"io"
	"slices"

	"salve/internal/lists"
	"salve/internal/vuln"
)

type openVEX struct {
	Context    string         `json:"@context"`
	ID         string         `json:"@id"`
	Author     string         `json:"author"`
	Timestamp  string         `json:"timestamp"`
	Version    int            `json:"version"`
	Tooling    string         `json:"tooling"`
	Statements []vexStatement `json:"statements"`
}

type vexStatement struct {
	Vulnerability vexVulnerability `json:"vulnerability"`
	Products      []vexComponent   `json:"products,omitempty"`
	Status        vexStatus        `json:"status"`
	Notes         string           `json:"status_notes,omitempty"`
	Justification string           `json:"justification,omitempty"`
	Impact        string           `json:"impact_statement,omitempty"`
	Action        string           `json:"action_statement,omitempty"`
}

type vexVulnerability struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
}

type vexComponent struct {
	ID            string         `json:"@id"`
	Subcomponents []vexComponent `json:"subcomponents,omitempty"`
}

// OpenVEX writes a statement on each finding.
func (d Document) OpenVEX(w io.Writer) error {
	var statements []vexStatement
	for _, f := range d.distinctFindings() {
		s := d.statement(f.ID, f.Aliases, d.packageURLs(f.Package))
		switch s.Status = d.vexStatus(f); s.Status {
		case vexNotAffected:
			s.Justification, s.Impact = vexJustification(f), vexDetail(f)
		case vexAffected:
			s.Notes, s.Action = vexDetail(f), cmp.Or(f.Verdict.RecommendedAction, "Upgrade or replace "+f.Package.Name+".")
		default:
			s.Notes = vexDetail(f)
		}
		statements = append(statements, s)
	}
	if d.Incomplete {
		// The schema has no field for this. The statement names no product, so it matches nothing.
		statements = append(statements, vexStatement{Vulnerability: vexVulnerability{Name: "incomplete"}, Status: vexInvestigating, Notes: IncompleteNotice(d.Faults)})
	}
	return d.writeOpenVEX(w, statements)
}

// OpenVEXFixed writes one fixed statement for each flaw, however often it is given.
func OpenVEXFixed(w io.Writer, fixes []vuln.Fixed, by Issuer) error {
	var statements []vexStatement
	for _, same := range lists.GroupBy(fixes, func(f vuln.Fixed) string { return f.ID }) {
		var aliases, packages []string
		for _, f := range same {
			aliases = append(aliases, f.Aliases...)
			for _, purl := range f.Packages {
				packages = append(packages, purl, withoutEpoch(purl))
			}
		}
		if len(packages) > 0 {
			s := by.statement(same[0].ID, aliases, lists.Set(packages))
			s.Status, s.Notes = vexFixed, same[0].Note
			statements = append(statements, s)
		}
	}
	slices.SortFunc(statements, func(a, b vexStatement) int { return cmp.Compare(a.Vulnerability.Name, b.Vulnerability.Name) })
	return by.writeOpenVEX(w, statements)
}

func (i Issuer) statement(id string, aliases, purls []string) vexStatement {
	products := lists.Map(purls, func(purl string) vexComponent { return vexComponent{ID: purl} })
	if i.Product != "" {
		products = []vexComponent{{ID: i.Product, Subcomponents: products}}
	}
	aliases = slices.DeleteFunc(lists.Set(aliases), func(alias string) bool { return alias == id })
	return vexStatement{Vulnerability: vexVulnerability{id, aliases}, Products: products}
}

func (i Issuer) writeOpenVEX(w io.Writer, statements []vexStatement) (err error) {
	if len(statements) == 0 {
		// The schema demands a statement. This one names no product, so it matches nothing.
		statements = []vexStatement{{
			Vulnerability: vexVulnerability{Name: "none"}, Status: vexNotAffected,
			Impact: "This run has no vulnerability to make a statement on.",
		}}
	}
	document := openVEX{
		Context: "https://openvex.dev/ns/v0.2.0", Author: cmp.Or(i.Author, "salve"), Timestamp: i.timestamp(),
		Version: 1, Tooling: "salve " + i.Version, Statements: statements,
	}
	if document.ID, err = contentURN(document); err != nil {
		return err
	}
	return writeJSON(w, document)
}
