package report

import (
	"fmt"
	"io"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"salve/internal/host/packages"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// ruled returns the finding as a person's decision leaves it.
func ruled(f vuln.Finding, status vuln.Status) vuln.Finding {
	f.Decision = &vuln.Decision{Status: status, Reason: "Only we write the input.", Expires: "2030-01-01"}
	switch status {
	case vuln.StatusAccepted:
		f.Excused = vuln.ExcusedByDecision
	case vuln.StatusAffected:
		f.Verdict.Exploitable, f.Verdict.Confidence = vuln.Exploitable, vuln.High
	default:
		f.Verdict.Exploitable, f.Verdict.Confidence = vuln.Dismissed, vuln.High
	}
	f.Verdict.DecidedBy = vuln.ByPerson
	return f
}

func TestOnlyProofBecomesNotAffected(t *testing.T) {
	with := func(v vuln.Verdict) vuln.Finding { return finding("CVE-1", vuln.SeverityHigh, "idna==2.7", "3.7", v) }
	proven := with(reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "No path.", nil))
	likely := with(reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "No path.", nil))
	called := with(reach.Exploitable(vuln.Medium, "A path.", longPath()))
	open := with(reach.Undecided(vuln.ReasonImported, "Unknown.", nil))
	byModel, versionless, expired := proven, proven, called
	byModel.Verdict.DecidedBy, byModel.Verdict.Reason = vuln.ByModel, vuln.ReasonModelJudged
	versionless.Package.Version = ""
	expired.Decision = &vuln.Decision{Status: vuln.StatusNotAffected, Review: vuln.ReviewExpired}

	for name, test := range map[string]struct {
		finding        vuln.Finding
		strict, looser vexStatus
	}{
		"proven":              {proven, vexNotAffected, vexNotAffected},
		"medium":              {likely, vexInvestigating, vexNotAffected},
		"a model's, at high":  {byModel, vexInvestigating, vexNotAffected},
		"no version":          {versionless, vexInvestigating, vexInvestigating},
		"undecided":           {open, vexInvestigating, vexInvestigating},
		"exploitable":         {called, vexAffected, vexAffected},
		"a person's":          {ruled(called, vuln.StatusNotAffected), vexNotAffected, vexNotAffected},
		"patched by a person": {ruled(called, vuln.StatusFixed), vexFixed, vexFixed},
		"accepted":            {ruled(called, vuln.StatusAccepted), vexAffected, vexAffected},
		"accepted, undecided": {ruled(open, vuln.StatusAccepted), vexInvestigating, vexInvestigating},
		"expired":             {expired, vexAffected, vexAffected},
	} {
		for proof, want := range map[vuln.Confidence]vexStatus{"": test.strict, vuln.High: test.strict, vuln.Medium: test.looser} {
			d := documentOf(test.finding)
			d.Proof = proof
			if got := decoded[openVEX](t, d.OpenVEX).Statements[0].Status; got != want {
				t.Errorf("%s, at %q: OpenVEX says %s, want %s", name, proof, got, want)
			}
			if got := (*decoded[cdx.BOM](t, d.CycloneDX).Vulnerabilities)[0].Analysis.State; got != cdxStates[want] {
				t.Errorf("%s, at %q: CycloneDX says %s, want %s", name, proof, got, cdxStates[want])
			}
		}
	}
}

func TestPackageURLs(t *testing.T) {
	d := Document{Source: func(string, string) Lines { return fileLines{"Ruamel.YAML_clib==0.2"} }}
	for _, test := range []struct {
		ecosystem           vuln.Ecosystem
		name, version, want string
	}{
		{langtest.PyPI, "torch", "2.1.0+cpu", "[pkg:pypi/torch@2.1.0%2Bcpu]"},
		{langtest.PyPI, "python-jose", "3.0", "[pkg:pypi/python-jose@3.0]"},
		{langtest.PyPI, "ruamel-yaml-clib", "0.2", "[pkg:pypi/ruamel-yaml-clib@0.2 pkg:pypi/ruamel.yaml-clib@0.2]"},
		{langtest.NPM, "@babel/core", "7.0.0", "[pkg:npm/%40babel/core@7.0.0]"},
		{langtest.Go, "github.com/BurntSushi/toml", "1.2.0", "[pkg:golang/github.com/burntsushi/toml@v1.2.0]"},
		{langtest.Go, "stdlib", "1.21.0", "[pkg:golang/stdlib@v1.21.0 pkg:golang/stdlib@1.21.0]"},
		{langtest.Maven, "org.yaml:snakeyaml", "1.33", "[pkg:maven/org.yaml/snakeyaml@1.33]"},
		{langtest.Cargo, "time", "0.1.0", "[pkg:cargo/time@0.1.0]"},
	} {
		if got := fmt.Sprint(d.packageURLs(vuln.Package{Ecosystem: test.ecosystem, Name: test.name, Version: test.version, Line: 1})); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestFixedStatementsAreMerged(t *testing.T) {
	rpm := packages.RPM.URL("Rocky", "openssl", "1:3.0.7-27.el9")
	fixes := []vuln.Fixed{
		{ID: "CVE-2", Aliases: []string{"RLSA-1", "CVE-2"}, Packages: []string{rpm}},
		{ID: "CVE-2", Aliases: []string{"DSA-1"}, Packages: []string{rpm, packages.Deb.URL("debian", "libssl3", "3.0.15-1")}},
		{ID: "CVE-1"},
	}
	statements := decoded[openVEX](t, func(w io.Writer) error { return OpenVEXFixed(w, fixes, Issuer{}) }).Statements
	const want = "{CVE-2 [DSA-1 RLSA-1]} [{pkg:deb/debian/libssl3@3.0.15-1 []} {pkg:rpm/rocky/openssl@3.0.7-27.el9 []}] fixed"
	if got := fmt.Sprintf("%v %v %v", statements[0].Vulnerability, statements[0].Products, statements[0].Status); got != want || len(statements) != 1 {
		t.Errorf("got %s, of %d", got, len(statements))
	}
}

func TestBillOfMaterialsHasEveryPackage(t *testing.T) {
	d := sampleDocument()
	d.Inventory = []vuln.Package{{Ecosystem: langtest.PyPI, Name: "certifi", Version: "1", File: "requirements.txt", Via: []string{"requests"}}}
	bom := decoded[cdx.BOM](t, d.CycloneDX)
	refs := map[string]bool{}
	for _, component := range *bom.Components {
		refs[component.BOMRef] = true
	}
	if len(refs) != 6 || len(*bom.Components) != 6 || bom.Compositions == nil {
		t.Errorf("want 6 components in an incomplete composition, got %v", refs)
	}
	for _, v := range *bom.Vulnerabilities {
		if !refs[(*v.Affects)[0].Ref] {
			t.Errorf("%s affects no component", v.ID)
		}
	}
	if edge := (*bom.Dependencies)[0]; edge.Ref != "pkg:pypi/requests@2.19.1" || (*edge.Dependencies)[0] != "pkg:pypi/certifi@1" {
		t.Errorf("got the edge %v", edge)
	}
}
