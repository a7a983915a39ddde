//go:build integration && linux

package dnftest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/host/hosttest"
)

const (
	checks = "/usr/libexec/fixtures"
	// Health is a command that fails while any installed build is broken.
	Health = "run-parts --exit-on-error " + checks
	// Repo is the repository's folder on the host. Old holds the versions that
	// were installed, and is no repository.
	Repo, Old = "/srv/rpm/repo", "/srv/rpm/old"
)

// An Erratum is a security advisory for one version of some packages.
type Erratum struct {
	ID, Version string
	Names       []string
	// Severity is Important when it is empty.
	Severity string
	CVEs     []string
	// Reboot sets reboot_suggested on its packages.
	Reboot bool
}

// A Case is some installed packages, and what the repository has for them.
type Case struct {
	Installed, Offered []Build
	Errata             []Erratum
}

// release lets scriptlets run, as rpm does not know Debian's shell.
var release = Build{Name: "fixtures-release", Version: "1", Tags: "Provides: /bin/sh\nProvides: system-release(releasever) = 9"}

const setUpScript = `
rm -f /etc/os-release
printf 'ID=fixtures\nID_LIKE="rhel fedora"\nVERSION_ID=9\nPRETTY_NAME="Fixtures Linux 9"\n' >/etc/os-release
printf '[fixtures]\nname=fixtures\nbaseurl=file:///srv/rpm/repo\ngpgcheck=1\n' >/etc/yum.repos.d/fixtures.repo
cat >/usr/local/bin/publish <<'END'
#!/bin/sh -e
rm -rf /srv/rpm/repo/repodata
createrepo_c -q --no-database /srv/rpm/repo
modifyrepo_c --mdtype=updateinfo /srv/rpm/updateinfo.xml /srv/rpm/repo/repodata
END
chmod +x /usr/local/bin/publish
publish
rpm --import /srv/rpm/key.asc
rpm -i /srv/rpm/old/*.rpm
[ $# = 0 ] || systemctl --quiet enable --now "$@"`

// Install makes m an RPM host with the cases' packages. On the host, the command
// `publish` rebuilds the repository's metadata. As on RHEL there is no needrestart,
// unless m is [hosttest.Equipped].
func Install(t testing.TB, m *hosttest.Machine, cases ...Case) {
	t.Helper()
	all := Join(append(cases, Case{Installed: []Build{release}})...)
	cache, stage := build(t, m.Image(), append(all.Installed, all.Offered...)), t.TempDir()
	place := func(from, to string) {
		data, err := os.ReadFile(filepath.Join(cache, from))
		check(t, cmp.Or(err, os.MkdirAll(filepath.Dir(filepath.Join(stage, to)), 0o755)))
		check(t, os.WriteFile(filepath.Join(stage, to), data, 0o644))
	}
	place("key.asc", "key.asc")
	var services []string
	for _, b := range all.Installed {
		if place(b.cacheName()+".rpm", "old/"+b.file()); b.Service {
			services = append(services, b.Name)
		}
	}
	for _, b := range append(all.Offered, release) {
		place(b.cacheName()+".rpm", "repo/"+b.file())
	}
	check(t, os.WriteFile(filepath.Join(stage, "updateinfo.xml"), []byte(updateinfo(all.Errata)), 0o644))
	m.CopyIn(t, stage, "/srv/rpm")
	if !m.Equipped {
		m.Sh(t, "rm -f /usr/sbin/needrestart")
	}
	m.Sh(t, setUpScript, services...)
}

// Join returns all the cases as one.
func Join(cases ...Case) Case {
	var all Case
	for _, c := range cases {
		all.Installed = append(all.Installed, c.Installed...)
		all.Offered = append(all.Offered, c.Offered...)
		all.Errata = append(all.Errata, c.Errata...)
	}
	return all
}

func updateinfo(errata []Erratum) string {
	var x strings.Builder
	x.WriteString("<updates>\n")
	for _, e := range errata {
		severity := cmp.Or(e.Severity, "Important")
		fmt.Fprintf(&x, `<update status="final" type="security" version="2"><id>%s</id><title>%s: %s security update</title>`+
			`<issued date="2026-01-01 00:00:00"/><severity>%[2]s</severity><description>A fixture.</description><references>`, e.ID, severity, e.Names[0])
		for _, cve := range e.CVEs {
			fmt.Fprintf(&x, `<reference href="" id="%s" type="cve" title="%[1]s"/>`, cve)
		}
		x.WriteString("</references><pkglist><collection>")
		for _, name := range e.Names {
			fmt.Fprintf(&x, `<package name="%s" epoch="0" version="%s" release="1" arch="noarch"><filename>%[1]s-%[2]s-1.noarch.rpm</filename>`, name, e.Version)
			if e.Reboot {
				x.WriteString("<reboot_suggested>True</reboot_suggested>")
			}
			x.WriteString("</package>")
		}
		x.WriteString("</collection></pkglist></update>\n")
	}
	return x.String() + "</updates>\n"
}

// Versions returns the installed versions of a package, lowest first, such as "1 2".
// The name is a regular expression.
func Versions(t testing.TB, m *hosttest.Machine, name string) string {
	t.Helper()
	return strings.Join(strings.Fields(m.Sh(t, `rpm -qa --qf '%{name} %{version}\n' | sed -n "s/^$1 //p" | sort -n`, name)), " ")
}
