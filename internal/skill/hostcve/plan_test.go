//go:build integration && linux

package hostcve_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
)

func rated(name, severity, cve string, builds ...dnftest.Build) dnftest.Case {
	c := dnftest.Upgrade(name, builds...)
	c.Errata[0].Severity, c.Errata[0].CVEs = severity, []string{cve}
	return c
}

func (o *operator) file(name, text string) string {
	path := filepath.Join(o.home, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		o.Fatal(err)
	}
	return path
}

func TestPlansAndFilters(t *testing.T) {
	service := dnftest.Build{Service: true}
	o := rpmOperator(t,
		rated("idle", "Moderate", "CVE-2026-0001"), rated("loaded", "Moderate", "CVE-2026-0002", service, service),
		rated("severe", "Critical", "CVE-2026-0003"), rated("likely", "Low", "CVE-2026-0004"), rated("wild", "Low", "CVE-2026-0005"),
		rated("locked", "Low", "CVE-2026-0006"), rated("excluded", "Low", "CVE-2026-0007"))
	o.sh("echo 'locked-0:1-1.*' >/etc/dnf/plugins/versionlock.list; echo 'exclude=exclu*' >>/etc/dnf/dnf.conf")
	before := o.sh("rpm -qa")

	e := o.patch("--dry-run",
		"--kev", o.file("kev.json", `{"vulnerabilities": [{"cveID": "CVE-2026-0005"}]}`),
		"--epss", o.file("epss.csv", "cve,epss,percentile\nCVE-2026-0004,0.9,0.99\n"),
	).exits(0).ends("locked", harness.NotAttempted, "held").ends("excluded", harness.NotAttempted, "held")
	var order []string
	for _, r := range e.Items {
		if r.Outcome == harness.Planned {
			order = append(order, r.Packages[0])
		}
	}
	if want := []string{"wild", "likely", "severe", "loaded", "idle"}; !slices.Equal(order, want) || o.sh("rpm -qa") != before {
		t.Errorf("the plan is %q, want %q and no change", order, want)
	}

	const trivy = `{"SchemaVersion": 2, "ArtifactName": "web1", "Metadata": {"OS": {"Family": "rocky", "Name": "9.3"}},
		"Results": [{"Target": "web1", "Class": "os-pkgs", "Type": "rocky", "Vulnerabilities": [
			{"VulnerabilityID": "CVE-2026-0003", "PkgName": "severe", "InstalledVersion": "1-1", "FixedVersion": "2-1"},
			{"VulnerabilityID": "CVE-2026-0103", "PkgName": "idle", "InstalledVersion": "1-1", "FixedVersion": "2-1"},
			{"VulnerabilityID": "CVE-2026-0104", "PkgName": "likely", "InstalledVersion": "1-1", "FixedVersion": "9-1"},
			{"VulnerabilityID": "CVE-2026-0105", "PkgName": "wild", "InstalledVersion": "1-1"}]}]}`
	vex := filepath.Join(o.home, "fixed.json")
	e = o.patch("--from", o.file("trivy.json", trivy), "--vex-output", vex).exits(1).
		ends("severe", harness.Applied, "").ends("idle", harness.Applied, "").ends("loaded", harness.NotAttempted, "filtered")
	for id, cause := range map[string]string{"CVE-2026-0104": "not_offered", "CVE-2026-0105": "no_fix"} {
		if !slices.ContainsFunc(e.Items, func(r harness.ItemResult) bool { return r.ID == id && r.Cause == cause }) {
			t.Errorf("%s is not reported as %s", id, cause)
		}
	}
	var document struct{ Statements []json.RawMessage }
	text, err := os.ReadFile(vex)
	if err != nil || json.Unmarshal(text, &document) != nil || len(document.Statements) != 2 || !strings.Contains(string(text), "pkg:rpm/fixtures/severe@2-1") {
		t.Errorf("the statements are %s (%v)", text, err)
	}

	e = o.patch("--dry-run", "--severity", "medium", "--advisory", "cve-2026-0002,CVE-2026-0003,CVE-2026-0004,RLSA-1999:1").exits(0).
		says("CVE-2026-0003 is applied already").ends("loaded", harness.Planned, "").ends("likely", harness.NotAttempted, "filtered")
	if last := e.Items[len(e.Items)-1]; last.ID != "RLSA-1999:1" || last.Cause != "unknown_advisory" {
		t.Errorf("the unknown advisory is reported as %+v", last)
	}
}
