package report

import (
	"fmt"
	"slices"
	"testing"

	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

func sarifOf(t *testing.T, d Document) sarifRun { return decoded[sarifLog](t, d.SARIF).Runs[0] }

func TestSARIFHoldsOnlyOpenFindings(t *testing.T) {
	d := sampleDocument()
	d.Findings[1] = ruled(d.Findings[1], vuln.StatusAccepted)
	run := sarifOf(t, d)
	var got []string
	for _, result := range run.Results {
		got = append(got, fmt.Sprintf("%s %s %s", result.RuleID, result.Level, run.Tool.Driver.Rules[result.RuleIndex].Properties.Severity))
	}
	if want := []string{"CVE-1 error 9.5", "CVE-3 note 8.0", "CVE-4 note 5.5", "CVE-5 note 2.0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	steps := run.Results[0].CodeFlows[0].Threads[0].Steps
	if last := steps[len(steps)-1].Location.Physical.Artifact; len(steps) != 7 || last.URI != "pyyaml@5.3/yaml/load.py" || last.Base != dependencyBase {
		t.Errorf("the flow has %d steps, and ends at %v", len(steps), last)
	}
	if len(run.Invocations[0].Notifications) != 2 {
		t.Errorf("what was not checked is not told: %v", run.Invocations)
	}
	expect(t, written(t, documentOf().SARIF), `"results": []`, `"rules": []`)
}

func TestSARIFLocationsAreRelativeURIs(t *testing.T) {
	for _, test := range [][3]string{
		{"", "c:d/my app/#1?é%.txt", "c%3Ad/my%20app/%231%3F%C3%A9%25.txt"},
		{"services/api", "go.mod", "services/api/go.mod"},
		{"api", "/tmp/trivy.json", "tmp/trivy.json"},
		{"", "../../trivy.json", "trivy.json"},
		{"api", "", "api/requirements.txt"},
	} {
		d := sampleDocument()
		d.Folder, d.Findings[0].Package.File, d.Findings[0].Package.Line = test[0], test[1], 0
		if at := sarifOf(t, d).Results[0].Locations[0].Physical; at.Artifact.URI != test[2] || at.Region.StartLine != 1 {
			t.Errorf("%q: got %v", test, at)
		}
	}
}

func TestFingerprintsOutliveEdits(t *testing.T) {
	prints := func(findings ...vuln.Finding) (all []string) {
		for _, result := range sarifOf(t, documentOf(findings...)).Results {
			all = append(all, result.Fingerprints["primaryLocationLineHash"])
		}
		return all
	}
	before := sample().Findings[0]
	after := before
	after.Package.Line, after.Package.Version, after.Verdict = 99, "5.3.1", reach.Undecided(vuln.ReasonImported, "Unknown.", nil)
	if a, b := prints(before), prints(after); a[0] != b[0] {
		t.Errorf("%s became %s", a, b)
	}
	if all := prints(before, after, sample().Findings[1]); len(lists.Set(all)) != 3 {
		t.Errorf("findings share a fingerprint: %s", all)
	}
}

func TestSARIFMessagesMakeNoLinks(t *testing.T) {
	expect(t, sarifOf(t, hostileDocument()).Results[0].Message.Text, `\[click\](https`, "{{0}}")
}
