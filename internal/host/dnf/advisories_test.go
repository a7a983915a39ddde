package dnf

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/host/packages"
)

func TestBothGenerationsListTheSameErrata(t *testing.T) {
	installed, err := parseInstalled("zip x86_64 1:3.0-1.el9 zip-3.0-1.el9.src.rpm 9\nzip-libs x86_64 1:3.0-1.el9 zip-3.0-1.el9.src.rpm 9\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"dnf 4": `Updating Subscription Management repositories.
RLSA-2099:0001 Important/Sec. zip-1:3.0-2.el9.x86_64
RLSA-2099:0001 Important/Sec. zip-libs-1:3.0-2.el9.x86_64
RLSA-2099:0002 Unknown/Sec.   zip-1:3.0-3.el9.x86_64
`,
		"dnf5": `Name           Type     Severity                      Package              Issued
RLSA-2099:0001 security Important      zip-1:3.0-2.el9.x86_64 2099-01-02 03:04:05
RLSA-2099:0001 security Important zip-libs-1:3.0-2.el9.x86_64 2099-01-02 03:04:05
RLSA-2099:0002 security                zip-1:3.0-3.el9.x86_64 2099-02-03 04:05:06
`,
	} {
		updates, err := parseList(text, installed)
		var got []string
		for _, u := range updates {
			got = append(got, fmt.Sprintln(u.ID, u.Source, u.Severity, nevras(u.Fixes)))
		}
		want := "RLSA-2099:0001 zip high [zip-1:3.0-2.el9.x86_64 zip-libs-1:3.0-2.el9.x86_64]\nRLSA-2099:0002 zip unknown [zip-1:3.0-3.el9.x86_64]\n"
		if err != nil || strings.Join(got, "") != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// A row that is passed over would look like an advisory that is applied.
func TestAnUnreadableRowIsAnError(t *testing.T) {
	for _, row := range []string{
		"RLSA-2099:0001 Important/Sec. zip",
		"RLSA-2099:0001 secu Importan zip-3.0-2.el9.x86_64 2099-01-02 03:04:05",
		"$(reboot) security Low zip-3.0-2.el9.x86_64 2099-01-02 03:04:05",
	} {
		if updates, err := parseList(row, packages.Inventory{}); err == nil {
			t.Errorf("%q gave %v", row, updates)
		}
	}
}

func TestDNF5NamesCVEsInReferences(t *testing.T) {
	got := parseInfo(`Name        : FEDORA-2099-0a1b
Title       : zip-3.0-2.fc50
Description : Unlike CVE-2001-0001, this
            : needs no login.
Reference   :
  Title     : CVE-2099-1111 zip: overflow
  Id        : 77
Reference   :
  Id        : CVE-2099-2222
`)["FEDORA-2099-0a1b"]
	if cves := fmt.Sprint(packages.CVEs(got.references)); got.title != "zip-3.0-2.fc50" || cves != "[CVE-2099-1111 CVE-2099-2222]" {
		t.Errorf("got %q and %s", got.title, cves)
	}
}
