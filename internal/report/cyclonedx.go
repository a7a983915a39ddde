package report

import (
	"fmt"
	"io"
	"slices"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// projectRef is the reference of the project's own component. No purl can equal it.
const projectRef = "project"

var cdxStates = map[vexStatus]cdx.ImpactAnalysisState{
	vexAffected:      cdx.IASExploitable,
	vexNotAffected:   cdx.IASNotAffected,
	vexFixed:         cdx.IASResolved,
	vexInvestigating: cdx.IASInTriage,
}

var cdxJustifications = map[string]cdx.ImpactAnalysisJustification{
	"component_not_present":            cdx.IAJCodeNotPresent,
	"vulnerable_code_not_present":      cdx.IAJCodeNotPresent,
	notInExecutePath:                   cdx.IAJCodeNotReachable,
	notControllable:                    cdx.IAJRequiresConfiguration,
	"inline_mitigations_already_exist": cdx.IAJProtectedByMitigatingControl,
}

// CycloneDX writes a bill of materials with every package, and the VEX of each finding.
func (d Document) CycloneDX(w io.Writer) (err error) {
	packages := d.allPackages()
	components, vulnerabilities := []cdx.Component{}, []cdx.Vulnerability{}
	for _, pkg := range packages {
		components = append(components, cdxComponent(pkg))
	}
	for _, f := range d.distinctFindings() {
		vulnerabilities = append(vulnerabilities, d.cdxVulnerability(f))
	}
	// Later versions than 1.6 are not yet read everywhere.
	bom := cdx.BOM{
		JSONSchema: "http://cyclonedx.org/schema/bom-1.6.schema.json", BOMFormat: cdx.BOMFormat, SpecVersion: cdx.SpecVersion1_6, Version: 1,
		Metadata: d.cdxMetadata(), Components: &components, Dependencies: new(cdxDependencies(packages)), Vulnerabilities: &vulnerabilities,
	}
	if len(d.Unchecked) > 0 || d.Incomplete {
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateIncomplete, Assemblies: &[]cdx.BOMReference{projectRef}}}
	}
	if bom.SerialNumber, err = contentURN(bom); err != nil {
		return err
	}
	return writeJSON(w, bom)
}

// allPackages has one package for each purl. Another tool's findings may name
// packages that the inventory lacks.
func (d Document) allPackages() []vuln.Package {
	all := slices.Clone(d.Inventory)
	for _, f := range d.Findings {
		all = append(all, f.Package)
	}
	return lists.DistinctBy(all, PackageURL)
}

func (d Document) cdxMetadata() *cdx.Metadata {
	metadata := &cdx.Metadata{
		Timestamp: d.timestamp(),
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "salve", Version: d.Version}}},
		Component: &cdx.Component{BOMRef: projectRef, Type: cdx.ComponentTypeApplication, Name: d.Project, PackageURL: d.Product},
	}
	if d.Author != "" {
		metadata.Authors = &[]cdx.OrganizationalContact{{Name: d.Author}}
	}
	var properties []cdx.Property
	for _, fault := range d.Faults {
		properties = append(properties, cdx.Property{Name: "salve:incomplete", Value: fault.Why})
	}
	for _, u := range d.Unchecked {
		properties = append(properties, cdx.Property{Name: "salve:unchecked", Value: Place(u.File, u.Line) + ": " + uncheckedCause(u)})
	}
	if properties != nil {
		metadata.Properties = &properties
	}
	return metadata
}

func uncheckedCause(u vuln.Unchecked) string {
	if u.Name == "" {
		return u.Why
	}
	return u.Name + ": " + u.Why
}

func cdxComponent(pkg vuln.Package) cdx.Component {
	purl := PackageURL(pkg)
	component := cdx.Component{BOMRef: purl, Type: cdx.ComponentTypeLibrary, Name: pkg.Name, Version: pkg.Version, PackageURL: purl, Scope: cdx.ScopeRequired}
	if pkg.Dev {
		component.Scope = cdx.ScopeExcluded
	}
	if pkg.Resolved {
		component.Properties = &[]cdx.Property{{Name: "salve:unpinned", Value: "true"}}
	}
	var occurrences []cdx.EvidenceOccurrence
	for _, at := range append([]vuln.Location{{File: pkg.File, Line: pkg.Line}}, pkg.AlsoIn...) {
		occurrence := cdx.EvidenceOccurrence{Location: at.File}
		if at.Line > 0 {
			occurrence.Line = &at.Line
		}
		occurrences = append(occurrences, occurrence)
	}
	component.Evidence = &cdx.Evidence{Occurrences: &occurrences}
	return component
}

// cdxDependencies puts each package under the parent that brought it in. Where
// that is not one known version, it goes under the project.
func cdxDependencies(packages []vuln.Package) []cdx.Dependency {
	type name struct {
		ecosystem  vuln.Ecosystem
		file, name string
	}
	refs := map[name][]string{}
	for _, pkg := range packages {
		key := name{pkg.Ecosystem, pkg.File, pkg.Name}
		refs[key] = append(refs[key], PackageURL(pkg))
	}
	parent := func(pkg vuln.Package) string {
		if len(pkg.Via) > 0 {
			if found := refs[name{pkg.Ecosystem, pkg.File, pkg.Via[len(pkg.Via)-1]}]; len(found) == 1 {
				return found[0]
			}
		}
		return projectRef
	}
	dependencies := []cdx.Dependency{}
	for _, siblings := range lists.GroupBy(packages, parent) {
		children := lists.Map(siblings, PackageURL)
		dependencies = append(dependencies, cdx.Dependency{Ref: parent(siblings[0]), Dependencies: &children})
	}
	return dependencies
}

func (d Document) cdxVulnerability(f vuln.Finding) cdx.Vulnerability {
	source := func(id string) *cdx.Source { return &cdx.Source{Name: "OSV", URL: advisoryURL(id)} }
	status := d.vexStatus(f)
	analysis := &cdx.VulnerabilityAnalysis{State: cdxStates[status], Detail: vexDetail(f)}
	switch {
	case status == vexNotAffected:
		analysis.Justification = cdxJustifications[vexJustification(f)]
	case isAccepted(f):
		analysis.Response = &[]cdx.ImpactAnalysisResponse{cdx.IARWillNotFix}
	case status == vexAffected && f.FixedIn != "":
		analysis.Response = &[]cdx.ImpactAnalysisResponse{cdx.IARUpdate}
	}
	rating := cdx.VulnerabilityRating{Score: f.CVSS, Severity: cdx.SeverityUnknown}
	if f.Severity.Rank() > 0 {
		rating.Severity = cdx.Severity(f.Severity)
	}
	properties := []cdx.Property{
		{Name: "salve:verdict", Value: f.Verdict.Exploitable.String()},
		{Name: "salve:reason", Value: string(f.Verdict.Reason)},
		{Name: "salve:confidence", Value: string(f.Verdict.Confidence)},
		{Name: "salve:decided_by", Value: string(f.Verdict.DecidedBy)},
		{Name: "salve:kev", Value: f.KEV.String()},
	}
	if q := f.Verdict.Question; q != nil {
		properties = append(properties, cdx.Property{Name: "salve:question", Value: q.Text})
	}
	if f.EPSS != nil {
		properties = append(properties, cdx.Property{Name: "salve:epss", Value: fmt.Sprint(*f.EPSS)})
	}
	v := cdx.Vulnerability{
		ID: f.ID, Source: source(f.ID), Description: f.Summary, Recommendation: f.Verdict.RecommendedAction,
		Ratings: &[]cdx.VulnerabilityRating{rating}, Analysis: analysis, Properties: &properties,
		Affects: &[]cdx.Affects{{Ref: PackageURL(f.Package)}},
	}
	var references []cdx.VulnerabilityReference
	for _, alias := range f.Aliases {
		references = append(references, cdx.VulnerabilityReference{ID: alias, Source: source(alias)})
	}
	if references != nil {
		v.References = &references
	}
	return v
}
