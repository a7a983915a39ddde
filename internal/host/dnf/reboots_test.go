package dnf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files hold testdata/updateinfo.xml, as gzip, bzip2, xz, zstd and zck pack it.
func TestRebootsAreReadInEveryFormat(t *testing.T) {
	files, _ := filepath.Glob("testdata/*updateinfo.xml*")
	if len(files) != 7 {
		t.Fatalf("the files are %q", files)
	}
	for _, file := range files {
		packed, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		read := func(packed []byte) (string, error) {
			errata, err := unpack(filepath.Ext(file), packed)
			if err != nil {
				return "", err
			}
			parsed, err := parseErrata(errata)
			return fmt.Sprint(parsed.asks), err
		}
		const want = "[{A:1 agent} {A:2 } {A:3 empty}]"
		if got, err := read(packed); got != want || err != nil {
			t.Errorf("%s: got %s, %v", file, got, err)
		}
		if got, err := read(packed[:len(packed)/2]); err == nil {
			t.Errorf("half of %s gives %s, and no error", file, got)
		}
	}
}

func TestErrataGiveTitlesAndCVEs(t *testing.T) {
	parsed, err := parseErrata(strings.NewReader(`<updates><update><id>A:1</id><title> Important: agent </title>
		<description>Not CVE-2026-0003.</description><references>
		<reference type="cve" id="CVE-2026-0001"/><reference type="bugzilla" id="7" title="CVE-2026-0002 agent: a flaw"/></references></update></updates>`))
	if got := parsed.records["A:1"]; err != nil || got.title != "Important: agent" || strings.TrimSpace(got.references) != "CVE-2026-0001 CVE-2026-0002" {
		t.Errorf("got %+v, %v", got, err)
	}
}
