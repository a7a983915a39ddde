package apt

import (
	"fmt"
	"slices"
	"testing"

	"salve/internal/host/packages"
)

func TestWhatAChangelogSays(t *testing.T) {
	entry := func(version, urgency, text string) string {
		return fmt.Sprintf("zip (%s) stable-security; urgency=%s\n  * %s\n", version, urgency, text)
	}
	const trimmed = "# For older changelog entries, run 'apt-get changelog zip'\n"
	old := entry("1", "critical", "CVE-2020-0001") + trimmed
	for _, c := range [][3]string{
		{entry("2", "medium", "CVE-2026-0001") + old, "1", "{[CVE-2026-0001] unknown false}"},
		{entry("3", "low", "") + entry("2", "HIGH", "") + old, "1", "{[] high false}"},
		{entry("3", "low", "") + entry("2", "medium", "") + old, "1", "{[] unknown false}"},
		{entry("2", "low", "") + old, "1", "{[] low false}"},
		{entry("9", "low", "CVE-2026-0009") + trimmed, "1", "{[CVE-2026-0009] unknown true}"},
		{entry("2", "medium", "CVE-2026-0001") + old, "", "{[CVE-2026-0001] unknown false}"},
		{"", "1", "{[] unknown false}"},
	} {
		if got := fmt.Sprint(parseChangelog(c[0], c[1])); got != c[2] {
			t.Errorf("%q since %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestKernelImagesByName(t *testing.T) {
	for _, c := range [][3]string{
		{"linux-image-6.1.0-30-cloud-amd64", "linux-signed-amd64", "6.1.0-30 cloud-amd64 linux"},
		{"linux-image-6.12.48+deb13-amd64-unsigned", "linux", "6.12.48+deb13 amd64 linux"},
		{"linux-image-6.8.0-1021-aws", "linux-signed-aws", "6.8.0-1021 aws linux-aws"},
		{"linux-image-unsigned-6.8.0-51-generic", "linux-hwe-6.8", "6.8.0-51 generic linux-hwe-6.8"},
		{"linux-image-6.1.0-30-amd64-dbg", "linux", "  "},
		{"linux-image-amd64", "linux-signed-amd64", "  "},
	} {
		i, _ := imageOf(packages.Package{Name: c[0], Source: c[1], Arch: "amd64"})
		if got := i.abi + " " + i.flavour + " " + i.origin(); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

// Ubuntu's meta package has a version of its own, and may be of another series than the headers.
func TestTheHeadersCVEsReachTheKernel(t *testing.T) {
	update := func(source, name, version string, cves ...string) packages.Update {
		return packages.Update{Source: source, Fixes: []packages.Package{{Name: name, Version: version}}, CVEs: cves}
	}
	updates := []packages.Update{
		update("linux", "linux-libc-dev", "6.8.0-52.53", "CVE-2026-0001"), update("linux-base", "linux-base", "4", "CVE-2026-0002"),
		update("linux-meta-hwe-6.11", "linux-image-generic-hwe-24.04", "6.11.0.17.17"), update("linux-signed", "linux-image-generic", "6.8.0-52.53"),
	}
	shareKernelCVEs(updates)
	if want := updates[0].CVEs; updates[2].CVEs != nil || !slices.Equal(updates[2].MayFix, want) || !slices.Equal(updates[3].CVEs, want) {
		t.Errorf("got %+v", updates[2:])
	}
}
