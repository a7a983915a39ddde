package triage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"salve/internal/inventory/scanreport"
	"salve/internal/vuln"
)

// A Statement is one OpenVEX statement.
type Statement struct {
	Ruling
	products []vexProduct
	at       time.Time
}

// A vexFlaw and a vexProduct were plain strings before OpenVEX 0.2.
type (
	vexFlaw struct {
		Name    string
		Aliases []string
	}
	vexProduct struct {
		ID            string `json:"@id"`
		Identifiers   struct{ PURL string }
		Subcomponents []vexProduct
	}
)

func (f *vexFlaw) UnmarshalJSON(data []byte) error {
	type fields vexFlaw
	if json.Unmarshal(data, &f.Name) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(f))
}

func (p *vexProduct) UnmarshalJSON(data []byte) error {
	type fields vexProduct
	if json.Unmarshal(data, &p.ID) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(p))
}

func (p vexProduct) asPackage() (vuln.Package, bool) {
	return scanreport.ParsePURL(cmp.Or(p.Identifiers.PURL, p.ID))
}

type vexStatement struct {
	Vulnerability            vexFlaw
	Products, Subcomponents  []vexProduct
	Status                   vuln.Status
	Justification, Timestamp string
	Updated                  string `json:"last_updated"`
	Impact                   string `json:"impact_statement"`
	Action                   string `json:"action_statement"`
	Notes                    string `json:"status_notes"`
}

// statusOpen decides nothing, and withdraws what earlier statements said.
const statusOpen vuln.Status = "under_investigation"

// ParseVEX reads the OpenVEX document in a file of that name.
func ParseVEX(file string, text []byte) ([]Statement, error) {
	var doc struct {
		Context                    any `json:"@context"`
		Author, Timestamp, Tooling string
		Statements                 []vexStatement
	}
	if err := scanreport.Decode(text, &doc); err != nil {
		return nil, err
	}
	if !strings.Contains(fmt.Sprint(doc.Context), "openvex") {
		return nil, errors.New("it is not an OpenVEX document")
	}
	var statements []Statement
	for i, raw := range doc.Statements {
		raw.Timestamp = cmp.Or(raw.Updated, raw.Timestamp, doc.Timestamp)
		s, err := raw.read()
		if err != nil {
			return nil, fmt.Errorf("statement %d: %w", i+1, err)
		}
		s.By, s.Source = doc.Author, file
		// What salve itself wrote from an analysis must not outlive that analysis.
		if strings.HasPrefix(strings.ToLower(doc.Tooling), "salve") {
			if s.Status == vuln.StatusAffected {
				s.Status = statusOpen
			} else if s.Justification != "" && s.Justification != "inline_mitigations_already_exist" {
				s.Calls = []string{}
			}
		}
		statements = append(statements, s)
	}
	return statements, nil
}

func (raw vexStatement) read() (Statement, error) {
	s := Statement{products: raw.Products}
	s.IDs = append([]string{path.Base(raw.Vulnerability.Name)}, raw.Vulnerability.Aliases...)
	s.Status, s.Justification, s.Stated = raw.Status, raw.Justification, raw.Timestamp
	s.Reason = cmp.Or(raw.Impact, raw.Notes, raw.Action, strings.ReplaceAll(cmp.Or(raw.Justification, string(raw.Status)), "_", " "))
	for i := range s.products {
		s.products[i].Subcomponents = append(s.products[i].Subcomponents, raw.Subcomponents...)
	}
	var err error
	if raw.Timestamp != "" {
		if s.at, err = time.Parse(time.RFC3339, raw.Timestamp); err != nil {
			s.at, err = time.Parse("2006-01-02T15:04:05Z0700", raw.Timestamp)
		}
	}
	switch {
	case err != nil:
		return s, fmt.Errorf("%q is not a time such as 2026-01-31T12:00:00Z", raw.Timestamp)
	case raw.Vulnerability.Name == "":
		return s, errors.New("it names no vulnerability")
	case !slices.Contains([]vuln.Status{vuln.StatusNotAffected, vuln.StatusAffected, vuln.StatusFixed, statusOpen}, s.Status):
		return s, fmt.Errorf("%q is not a status; use not_affected, affected, fixed or under_investigation", s.Status)
	case s.Justification != "" && !slices.Contains(vuln.Justifications(), s.Justification):
		return s, fmt.Errorf("%q is not a justification; use one of %s", s.Justification, strings.Join(vuln.Justifications(), ", "))
	case s.Status == vuln.StatusNotAffected && raw.Justification+raw.Impact == "":
		return s, errors.New("not_affected needs a justification or an impact_statement")
	}
	return s, nil
}

// VEXRulings returns for each finding the latest statement about it. Subjects are
// the names that the project goes by. Strays are the statements that name a
// finding's flaw, but only in other products.
func VEXRulings(statements []Statement, result *Result, subjects []string) (rulings []Ruling, strays []Statement) {
	statements = slices.Clone(statements)
	slices.SortStableFunc(statements, func(a, b Statement) int { return a.at.Compare(b.at) })
	byID := map[string][]int{}
	for i, s := range statements {
		for _, id := range s.IDs {
			byID[strings.ToUpper(id)] = append(byID[strings.ToUpper(id)], i)
		}
	}
	dependencies := declare(result.Inventory)
	applied := map[int]bool{}
	for _, f := range result.Findings {
		latest := -1
		for _, id := range f.IDs() {
			for _, i := range byID[strings.ToUpper(id)] {
				about := slices.ContainsFunc(statements[i].products, func(p vexProduct) bool { return p.takesIn(f.Package, dependencies, subjects) })
				if applied[i] = applied[i] || about; about {
					latest = max(latest, i)
				}
			}
		}
		if latest >= 0 && statements[latest].Status != statusOpen {
			ruling := statements[latest].Ruling
			ruling.IDs, ruling.Package = []string{f.ID}, f.Package
			rulings = append(rulings, ruling)
		}
	}
	for i, s := range statements {
		if about, named := applied[i]; named && !about {
			strays = append(strays, s)
		}
	}
	return rulings, strays
}

// takesIn reports whether a statement about the product is one about the package
// in this project.
func (p vexProduct) takesIn(pkg vuln.Package, dependencies declarations, subjects []string) bool {
	product, isPURL := p.asPackage()
	switch {
	case isPURL && names(product, pkg) && len(p.Subcomponents) == 0:
		return true
	case len(dependencies[nameOf(product)]) > 0:
		return false // a dependency's word on its own parts does not cover the project's use of them
	case len(p.Subcomponents) > 0:
		return slices.ContainsFunc(p.Subcomponents, func(part vexProduct) bool {
			named, ok := part.asPackage()
			return ok && names(named, pkg)
		})
	}
	return slices.ContainsFunc(subjects, func(subject string) bool {
		return strings.EqualFold(shortName(subject), shortName(cmp.Or(product.Name, p.ID)))
	})
}

// shortName reduces "registry/team/shop:1.2" to "shop".
func shortName(name string) string {
	name, _, _ = strings.Cut(name, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	return name
}
