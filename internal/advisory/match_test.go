package advisory

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

func TestRanges(t *testing.T) {
	for _, c := range []struct {
		name            string
		record          object
		affected, clean string
	}{
		{"fixed in a candidate", osv("A", "introduced 0, fixed 3.0.0rc1"), "2.9 3.0.0b1 0.dev1", "3.0.0rc1 3.0.0"},
		{"local builds", osv("A", "introduced 2.1.0, fixed 2.2.0"), "2.1.0+cpu 2.1", "2.2.0+cpu 2.0+cpu"},
		{"last affected", osv("A", "introduced 1, last_affected 2.0"), "1 2.0.0 2.0+cpu", "0.9 2.0.post1 2.0.1"},
		{"one version", osv("A", "last_affected 2, introduced 2"), "2", "1 3"},
		{"no fix", osv("A", "introduced 1.5"), "1.5 99", "1.4"},
		{"no start", osv("A", "fixed 2"), "1", "2"},
		{"only a list", osv("A", "").affecting("versions", []string{"1.0", "1.2"}), "1.0.0 1.2 1.2+cpu", "1.1 1.3"},
		{"a list beyond the range", osv("A", "introduced 1, fixed 2").affecting("versions", []string{"1.5", "3"}), "1.5 3", "2"},
		{"out of order", osv("A", "fixed 4, introduced 3, fixed 2, introduced 1"), "1 3.5", "0.5 2 4"},
		{"touching", osv("A", "introduced 2, fixed 3, introduced 1, fixed 2"), "1 2 2.5", "3"},
		{"limit", osv("A", "introduced 1, limit 2"), "1.5", "2 3"},
		{"legacy bound", osv("A", "introduced 0.9, fixed 0.9.3ubuntu7"), "0.9 0.9.3", "0.8 0.9.4 1.1"},
		{"unreadable end", osv("A", "introduced 1, fixed unknown"), "1 9", "0.5"},
		{"unreadable end, with a list", osv("A", "introduced 1, fixed unknown").affecting("versions", []string{"1"}), "1", "9"},
		{"withdrawn", osv("A", "introduced 0").with("withdrawn", "2024-02-01T00:00:00Z"), "", "1"},
		{"withdrawn at the zero time", osv("A", "introduced 0").with("withdrawn", "0001-01-01T00:00:00Z"), "1", ""},
		{"spelling", osv("x_ORACLE-1", "introduced 0").about("pypi", "DEMO"), "1", ""},
		{"another ecosystem", osv("A", "introduced 0").about(langtest.NPM, "demo"), "", "1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := openRecords(t, c.record)
			for _, v := range strings.Fields(c.affected + " " + c.clean) {
				want := slices.Contains(strings.Fields(c.affected), v)
				if got := len(match(t, db, pypi("Demo", v))) == 1; got != want {
					t.Errorf("%s: affected is %t, want %t", v, got, want)
				}
			}
		})
	}
}

func TestChainedAliasesInAnyOrder(t *testing.T) {
	for _, ids := range []string{"ABC", "ACB", "BAC", "BCA", "CAB", "CBA"} {
		for _, middle := range []string{"introduced 0, fixed 2", "introduced 0, fixed 0.5"} {
			db := openRecords(t,
				osv(ids[:1], "introduced 0, fixed 2", "X"),
				osv(ids[1:2], middle, "X", "Y"),
				osv(ids[2:], "introduced 0, fixed 2", "Y", "CVE-2024-1"))
			expect(t, db, pypi("demo", "1"), "CVE-2024-1=A=B=C=X=Y>2")
		}
	}
}

func TestTwinsWithDifferentRanges(t *testing.T) {
	db := openRecords(t,
		osv("A", "introduced 0, fixed 2", "CVE-2024-1"),
		osv("B", "introduced 1, fixed 3, introduced 4, fixed 5", "CVE-2024-1"))
	for version, fix := range map[string]string{"0.5": "3", "1.5": "3", "2.5": "3", "4": "5"} {
		expect(t, db, pypi("demo", version), "CVE-2024-1=A=B>"+fix)
	}
	expect(t, db, pypi("demo", "3"))
	if got := match(t, db, pypi("demo", "1.5"))[0].FixVersions; !slices.Equal(got, []string{"2", "3"}) {
		t.Errorf("FixVersions is %q", got)
	}
}

func TestRecordsWithSeveralCVEs(t *testing.T) {
	db := openRecords(t,
		osv("A", "introduced 0, fixed 2", "CVE-2024-10000"),
		osv("B", "introduced 0, fixed 3", "CVE-2024-9999"),
		osv("ROLLUP", "introduced 2, fixed 4", "CVE-2024-10000", "CVE-2024-9999"),
		osv("OTHER", "introduced 0", "A", "B").about(langtest.PyPI, "other"))
	// The roll-up does not match, so it fuses nothing, but a fix must clear it too.
	expect(t, db, pypi("demo", "1"), "CVE-2024-9999=B>4", "CVE-2024-10000=A>4")
	expect(t, db, pypi("demo", "3.5"), "CVE-2024-9999=A=B=CVE-2024-10000=ROLLUP>4")
}

func TestAliasesThroughAnotherPackage(t *testing.T) {
	db := openRecords(t,
		osv("A", "introduced 0, fixed 2", "B"),
		osv("B", "introduced 0", "CVE-2024-1").about(langtest.PyPI, "renamed"),
		osv("C", "introduced 0, fixed 3", "CVE-2024-1"),
		osv("D", "introduced 0").with("related", []string{"CVE-2024-1"}))
	expect(t, db, pypi("demo", "1"), "CVE-2024-1=A=B=C>3", "D>")
}

func TestErrata(t *testing.T) {
	erratum := func(id string, eco vuln.Ecosystem, name, fix string, cves ...string) object {
		return osv(id, "introduced 0, fixed "+fix).about(eco, name).with("related", cves).with("summary", "Important: an update")
	}
	db := openRecords(t,
		erratum("RLSA-1", "Rocky Linux:9", "openssl", "1:3.0.7-9.el9", "CVE-2024-1", "CVE-2024-2"),
		erratum("RLSA-2", "Rocky Linux:9", "openssl", "1:3.0.7-10.el9", "CVE-2024-2", "RHSA-2"),
		erratum("RLSA-3", "Rocky Linux:8", "openssl", "1:9-1.el8", "CVE-2024-3"),
		erratum("ALBA-1", "AlmaLinux:9", "openssl-libs", "1:3.0.7-9.el9"))
	old := pkg("Rocky Linux:9", "openssl", "1:3.0.7-2.el9")
	expect(t, db, old, "CVE-2024-1=RLSA-1>1:3.0.7-9.el9", "CVE-2024-2=RLSA-1=RLSA-2>1:3.0.7-10.el9")
	expect(t, db, pkg("Rocky Linux:9", "openssl", "2:1.0-1.el9"))
	expect(t, db, pkg("AlmaLinux:9", "openssl-libs", "4.0-1.el9"), "ALBA-1>1:3.0.7-9.el9")
	if got := match(t, db, old)[0].Severity; got != vuln.SeverityHigh {
		t.Errorf("severity is %s", got)
	}
}

func TestGoVersions(t *testing.T) {
	db := openRecords(t,
		osv("M", "introduced 0, fixed 0.0.0-20220101000000-abcdefabcdef, introduced 2.0.0+incompatible, fixed 2.1.0+incompatible").about(langtest.Go, "example.com/M"),
		osv("S", "introduced 1.21.0-0, fixed 1.21.3").about(langtest.Go, "stdlib"),
		osv("T", "introduced 0, fixed 1.21.0-rc.4").about(langtest.Go, "toolchain"))
	expect(t, db, pkg(langtest.Go, "example.com/M", "v0.0.0-20210101000000-ffffffffffff"), "M>v0.0.0-20220101000000-abcdefabcdef")
	expect(t, db, pkg(langtest.Go, "example.com/M", "v0.0.0-20230101000000-000000000000"))
	expect(t, db, pkg(langtest.Go, "example.com/M", "2.0.0+incompatible"), "M>2.1.0+incompatible")
	expect(t, db, pkg(langtest.Go, "stdlib", "go1.21"), "S>1.21.3")
	expect(t, db, pkg(langtest.Go, "toolchain", "1.21rc3"), "T>1.21.0-rc.4")
	expect(t, db, pkg(langtest.Go, "toolchain", "1.21.0"))
}

func TestUnorderedVersion(t *testing.T) {
	db := openRecords(t, osv("A", "introduced 0, fixed 2"), osv("B", "introduced 0"))
	expect(t, db, pypi("demo", "latest"), "B>")
	if got := db.Unordered(); len(got) != 1 || got[0].Version != "latest" {
		t.Errorf("Unordered is %v", got)
	}
}

func TestSeverity(t *testing.T) {
	const (
		v2 = "AV:N/AC:L/Au:N/C:C/I:C/A:C"
		v3 = "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"
		v4 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"
	)
	for _, c := range []struct {
		vectors  []string
		database any
		want     string
	}{
		{[]string{v2}, nil, "high 10"},
		{[]string{v2, v3}, object{"severity": "CRITICAL"}, "medium 6.1"},
		{[]string{strings.Replace(v3, "3.1", "3.0", 1), v4}, nil, "critical 9.3"},
		{[]string{"CVSS:3.1/broken"}, object{"severity": "MODERATE"}, "medium null"},
		{nil, object{"severity": []int{1}}, "unknown null"},
		{nil, object{"cwe_ids": []string{"CWE-506"}}, "critical null"},
	} {
		var scores []object
		for _, vector := range c.vectors {
			scores = append(scores, object{"score": vector})
		}
		db := openRecords(t, osv("A", "introduced 0").with("severity", scores).with("database_specific", c.database))
		f := match(t, db, pypi("demo", "1"))[0]
		score, _ := json.Marshal(f.CVSS)
		if got := fmt.Sprintf("%s %s", f.Severity, score); got != c.want {
			t.Errorf("%v %v: got %s, want %s", c.vectors, c.database, got, c.want)
		}
	}
}

func TestMalware(t *testing.T) {
	for title, want := range map[string]bool{
		"Malicious code in demo (PyPI)":                         true,
		"Malicious Package in demo":                             true,
		"demo is malware":                                       true,
		"Embedded malware in demo":                              true,
		"`demo` was removed from crates.io for malicious code":  true,
		"Malicious package can slip past the scanner":           false,
		"Malicious code injection through templates":            false,
		"demo runs malicious code from a crafted file":          false,
		"Crash on an archive that contains malicious code tags": false,
	} {
		if got := isMalware(nil, title, databaseFields{}); got != want {
			t.Errorf("%q: got %t", title, got)
		}
	}
	if !match(t, openRecords(t, osv("MAL-2024-1", "introduced 0")), pypi("demo", "1"))[0].Malware {
		t.Error("a MAL record is not malware")
	}
}

func TestCluesAreJoinedAcrossAliases(t *testing.T) {
	db := openRecords(t,
		osv("A", "introduced 0, fixed 2", "B").
			with("details", "### Impact\n\nA crafted name, e.g. a very long one,\ncrashes the parser. More follows.").
			with("references", []object{
				{"type": "WEB", "url": "https://example.com/o/r/pull/7/commits/aaaaaaa#diff"},
				{"type": "FIX", "url": "https://example.com/o/r/commit/aaaaaaa.patch"},
				{"type": "INTRODUCED", "url": "https://example.com/o/r/commit/ccccccc"},
				{"type": "WEB", "url": "https://example.com/o/r/issues/1"},
			}).
			affecting("ecosystem_specific", object{"imports": []object{
				{"attribute": "Font.load", "modules": []string{"demo", "demo.fonts"}},
				{"path": "example.com/m", "symbols": []string{"T.Read"}},
				{"path": "example.com/m/all"},
			}}),
		osv("B", "").
			affecting("ranges", []object{{"type": "GIT", "repo": "https://example.com/o/r.git", "events": parseEvents("introduced 0, fixed bbbbbbb")}}).
			affecting("ecosystem_specific", object{"affected_functions": []string{"(demo).parse", "demo::run", "demo.Font.load"}}))
	got := match(t, db, pypi("demo", "1"))[0]
	want := []any{
		"A crafted name, e.g. a very long one, crashes the parser.",
		[]string{"demo.Font.load", "demo.fonts.Font.load", "demo.parse", "demo.run", "example.com/m.T.Read", "example.com/m/all"},
		[]string{"https://example.com/o/r/commit/aaaaaaa", "https://example.com/o/r/commit/bbbbbbb"},
	}
	if got := []any{got.Summary, got.Symbols, got.FixCommits}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestListsAreNeverNull(t *testing.T) {
	db := openRecords(t, osv("A", "introduced 0"))
	f := match(t, db, pypi("demo", "1"))[0]
	if f.Aliases == nil || f.Package.Via == nil || f.Package.AlsoIn == nil || match(t, db) == nil {
		t.Errorf("a list is nil in %#v", f)
	}
}

func TestThousandsOfRecordsForOnePackage(t *testing.T) {
	var records []object
	for i := range 3000 {
		records = append(records, osv(fmt.Sprint("x_ORACLE-", i), "introduced 0, fixed 2"))
	}
	findings := match(t, openRecords(t, records...), pypi("demo", "1"))
	if len(findings) != 3000 || findings[10].ID != "x_ORACLE-10" {
		t.Errorf("got %d findings, or in another order", len(findings))
	}
}

func TestLookup(t *testing.T) {
	db := openRecords(t,
		osv("GHSA-aaaa", "introduced 0, fixed 1.5, introduced 2, fixed 2.5", "CVE-2024-1"),
		osv("B", "introduced 2, fixed 2.6", "CVE-2024-1"),
		osv("C", "introduced 0, fixed 7", "CVE-2024-1").about(langtest.PyPI, "fork"))
	for id, want := range map[string]string{
		"cve-2024-1": "demo CVE-2024-1 [2.5 2.6];fork CVE-2024-1 [7];",
		"GHSA-AAAA":  "demo CVE-2024-1 [2.5 2.6];",
		"CVE-2024-2": "",
	} {
		found, err := db.Lookup(t.Context(), langtest.PyPI, id)
		must(t, err)
		got := ""
		for _, a := range found {
			got += fmt.Sprintf("%s %s %v;", a.Package, a.Advisory.ID, a.Advisory.FixVersions)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}
