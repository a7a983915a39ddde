package hostcve

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

func TestAnUpdateIsRatedOnlyIfAllItsFlawsAre(t *testing.T) {
	finding := func(cve, fixedIn string, severity vuln.Severity) vuln.Finding {
		return vuln.Finding{Package: vuln.Package{Name: "zip"}, Advisory: vuln.Advisory{ID: cve, FixedIn: fixedIn, Severity: severity}}
	}
	data := []vuln.Finding{
		finding("CVE-2026-0002", "2", vuln.SeverityLow), finding("CVE-2026-0003", "3", vuln.SeverityCritical),
		finding("CVE-2026-0004", "4", vuln.SeverityUnknown), finding("CVE-2026-0009", "", vuln.SeverityMedium),
	}
	for _, c := range []struct {
		to     string
		update packages.Update
		want   string
	}{
		{"2", packages.Update{}, "low true 1"},
		{"2", packages.Update{CVEs: []string{"CVE-2026-0009"}}, "medium true 2"},
		{"2", packages.Update{CVEs: []string{"CVE-2027-0001"}}, "low false 2"},
		{"2", packages.Update{MoreCVEs: true}, "low false 1"},
		{"2", packages.Update{Severity: vuln.SeverityHigh}, "high true 1"},
		{"3", packages.Update{Severity: vuln.SeverityLow, Rated: true}, "critical true 2"},
		{"4", packages.Update{}, "critical false 3"},
		{"1.5", packages.Update{Severity: vuln.SeverityUnknown}, "unknown false 0"},
	} {
		u := c.update
		u.Steps = []packages.Step{{Name: "zip", From: "1", To: c.to}}
		rateBy(data, &u, packages.Deb)
		if got := fmt.Sprint(u.Severity, " ", u.Rated, " ", len(u.CVEs)); got != c.want {
			t.Errorf("%+v to %s: got %s, want %s", c.update, c.to, got, c.want)
		}
	}
}

func TestPackagesThatOwnDataAreKnownInAnySeries(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "mysql8.4-server mariadb1011-server MariaDB-server postgresql16-server postgresql-16 redis6 valkey9 389-ds-base mongodb-org-server",
		false: "mysql8.4 mysql8.4-libs postgresql16 postgresql-client-16 redis6-doc python3-redis",
	} {
		for name := range strings.FieldsSeq(names) {
			if (Settings{}).ownsData(packages.Package{Name: name}) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}
