package scanreport_test

import (
	"salve/internal/lang/all"

	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	. "salve/internal/inventory/scanreport"
	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

func describe(r *Report) string {
	lines := []string{fmt.Sprintf("%s host=%q entries=%d", r.Tool, r.Host, r.Entries)}
	for _, f := range r.Findings {
		line := fmt.Sprintf("%s %s %s@%s %s fix=%s", strings.Join(f.IDs(), ","), f.Package.Ecosystem, f.Package.Name, f.Package.Version, f.Severity, f.FixedIn)
		if len(f.Package.Via) > 0 {
			line += " via=" + strings.Join(f.Package.Via, ">")
		}
		if f.System {
			line += " system " + strings.Join(f.Errata, ",")
		}
		if f.Malware {
			line += " malware"
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, p := range r.Packages {
		lines = append(lines, fmt.Sprintf("lists %s %s@%s", p.Ecosystem, p.Name, p.Version))
	}
	for _, u := range r.Unchecked {
		lines = append(lines, fmt.Sprintf("unchecked %s: %s", u.Name, u.Why))
	}
	return strings.Join(append(lines, r.Notices...), "\n") + "\n"
}

func cases(t *testing.T) []txtar.File {
	archive, err := txtar.ParseFile("testdata/reports.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestReports(t *testing.T) {
	for pair := range slices.Chunk(cases(t), 2) {
		wide := []byte("\xFF\xFE")
		for _, b := range []byte(strings.ReplaceAll(string(pair[0].Data), "\n", "\r\n")) {
			wide = append(wide, b, 0)
		}
		for _, data := range [][]byte{pair[0].Data, wide} {
			r, err := Parse("report", data, all.Languages().Reports()...)
			if err != nil {
				t.Errorf("%s: %v", pair[0].Name, err)
			} else if got := describe(r); got != string(pair[1].Data) {
				t.Errorf("%s: got\n%swant\n%s", pair[0].Name, got, pair[1].Data)
			}
		}
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for pair := range slices.Chunk(cases(t), 2) {
		whole := strings.TrimSpace(string(pair[0].Data))
		if strings.HasPrefix(whole, "SPDXVersion") {
			continue // the format has no end to miss
		}
		for end := 1; end < len(whole); end++ {
			_, err := Parse("report", []byte(whole[:end]), all.Languages().Reports()...)
			if err == nil || end > 100 && !strings.Contains(err.Error(), "cut short") {
				t.Fatalf("%s cut at %d: %v", pair[0].Name, end, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                       "it is empty",
		"Name Version ID\nflask 0.5 PYSEC":          "not a report that salve knows",
		"{}":                                        "not a report that salve knows",
		"[1]":                                       "not a report that salve knows",
		`{"dependencies": {"lodash": "4"}}`:         "not a report that salve knows",
		"Scanning...\n{\"results\": []}":            "other text before its JSON",
		"{\"results\": []}\n{}":                     "line 2: more follows",
		"{\n\"results\": [],}":                      "line 2: not valid JSON",
		`{"results": [{"check_id": "x"}]}`:          "another tool's report",
		`{"error": {"code": "ENOLOCK"}}`:            "ENOLOCK",
		`{"runs": []}`:                              "SARIF",
		`{"matches": "many", "source": {}}`:         `as Grype: line 1: "Matches" cannot be of type string`,
		`{"matches": [{}], "source": {}}`:           "has no id",
		`{"scannedCves": {}, "errors": ["no ssh"]}`: "the scan failed: no ssh",
		`{"lockfile": {}, "vulnerabilities": {"count": 2, "list": []}}`: "counts 2 vulnerabilities and lists 0",
	} {
		if _, err := Parse("report", []byte(text), all.Languages().Reports()...); err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTooLarge(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.json")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "the limit is 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestRange(t *testing.T) {
	for _, c := range []struct {
		span    Range
		version string
		want    bool
	}{
		{">=4.0.0 <4.3.1", "4.1.1", true}, {">=4.0.0 <4.3.1", "4.3.1", false}, {">=4.0.0 <4.3.1", "2.6.8", false},
		{"<= 2.6.8 || >= 3.0.0 <= 3.0.1", "3.0.1", true}, {"*", "1.0.0", true}, {"<=4.1", "4.1.5", true}, {"<2.0.0", "next", true},
		{"", "1.0.0", true}, {"<2.0.0", "2.0.0-rc.1", true}, {">=1.0.0 <2.0.0", "1.5.0-beta.1", true}, {"<2.0.0-rc.2", "1.5.0-beta.1", true},
		{"<2.0.0-rc.2", "2.0.0-rc.1", true}, {"<2.0.0-rc.2", "2.0.0-rc.2", false}, {">=1.0.0-alpha.1 <2.0.0", "1.5.0-beta.1", true},
		{"*", "0.0.0-alpha.1", true}, {"<1.0.0", "0.0.0-alpha.1", true}, {"<=2.0.0", "2.0.0-rc.1", true}, {">=1.0.0, <2.0.0", "1.5.0", true},
	} {
		if got := c.span.MayHold(vuln.Package{Ecosystem: langtest.NPM, Version: c.version}); got != c.want {
			t.Errorf("%q holds %s: got %t", c.span, c.version, got)
		}
	}
}

func TestRealReports(t *testing.T) {
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("SALVE_TEST_DATA does not name the folder of real reports")
	}
	for file, want := range map[string][2]int{ // the tool's count, and flaw records
		"pip-audit/object-form.json": {7, 7}, "pip-audit/legacy-array-form.json": {7, 7},
		"npm-audit/report-v2.json": {6, 3}, "npm-audit/legacy-npm6.json": {5, 5},
		"cargo-audit/2021.json": {4, 4}, "cargo-audit/2026.json": {10, 10},
		"osv-scanner/many-findings.json": {66, 66}, "osv-scanner/malicious-package.json": {1, 1},
		"grype/busybox-with-epss.json": {15, 15}, "grype/rhel8.json": {35, 35},
		"trivy/pip.json": {2, 2}, "trivy/rockylinux-8.json": {1, 1},
		"vuls/rocky-9-scan-only.json": {0, 0}, "vuls/debian-12-scan-only.json": {0, 0},
	} {
		r, err := Read(filepath.Join(data, "reports", file), all.Languages().Reports()...)
		if err != nil {
			t.Error(err)
		} else if got := [2]int{r.Entries, len(r.Findings)}; got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}
