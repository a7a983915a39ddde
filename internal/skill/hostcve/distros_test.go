//go:build integration && linux

package hostcve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/apt"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
	"salve/internal/host/packages"
)

// These tests make a host behave as one real distribution does.

// patchByDefault gives salve no flag but those that reach the host, and these.
func (o *operator) patchByDefault(flags ...string) ending {
	o.Helper()
	return o.salve(append([]string{"patch", o.host.Name, "--ssh-config", o.host.SSHConfig, "--yes", "--format", "json"}, flags...)...)
}

func (o *operator) passFor(id, like, version string) {
	o.sh(`rm -f /etc/os-release; printf 'ID=%s\nID_LIKE="%s"\nVERSION_ID="%s"\n' "$@" >/etc/os-release`, id, like, version)
}

// took checks how many changes and reverts the run made.
func (e ending) took(changes, reverts int) ending {
	e.Helper()
	if got := e.Targets[0]; got.Changes != changes || got.Reverts != reverts {
		e.Errorf("it took %d changes and %d reverts, want %d and %d", got.Changes, got.Reverts, changes, reverts)
	}
	return e
}

// states reports whether the VEX file at path calls a flaw fixed.
func (o *operator) states(path, flaw string) bool {
	text, _ := os.ReadFile(path)
	return strings.Contains(string(text), flaw)
}

func TestAmazonLinuxAndEL10(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		o := newOperator(t, tools)
		// dnf takes the owner of this file for the running kernel.
		running := map[string]string{"/boot/vmlinuz-" + strings.TrimSpace(o.sh("uname -r")): "old"}
		kernel := dnftest.Upgrade("kernel6.12", dnftest.Build{Tags: kernel.Tags, Files: running}, dnftest.Build{Tags: kernel.Tags})
		o.install(rated("zip", "Medium", "CVE-2026-0001"), rated("minor", "Low", "CVE-2026-0002"), rated("unrated", "None", "CVE-2026-0003"),
			kernel, dnftest.Upgrade("mysql8.4-server"))
		o.passFor("amzn", "fedora", "2023")
		// The image's release, 9, has the old packages and an erratum that they satisfy.
		o.sh(`cd /srv/rpm; ln -s repo latest; ln -s old 9; createrepo_c -q --no-database old
			sed 's/version="2" release/version="1" release/g; s/RLSA-2026/RLSA-2025/' updateinfo.xml >/tmp/updateinfo.xml
			modifyrepo_c --mdtype=updateinfo /tmp/updateinfo.xml old/repodata
			sed -i 's#/srv/rpm/repo#/srv/rpm/$releasever#' /etc/yum.repos.d/fixtures.repo
			[ -z "$(dnf -q updateinfo list --security)" ]; mkdir -p /etc/dnf/vars; echo 9 >/etc/dnf/vars/releasever`)
		if r := o.patchByDefault().exits(1).took(0, 0).ends("zip", harness.NotAttempted, "held").item("zip"); !strings.Contains(r.Detail, "releasever") {
			t.Errorf("the detail does not name the pin: %s", r.Detail)
		}

		o.sh("rm /etc/dnf/vars/releasever")
		o.patchByDefault("--severity", "medium").exits(1).took(2, 0).
			ends("zip", harness.Applied, "").ends("unrated", harness.Applied, "").ends("minor", harness.NotAttempted, "filtered").
			ends("kernel6.12", harness.NeedsReboot, "").ends("mysql8.4-server", harness.PolicyViolation, "owns_data")
		o.has("zip", "2", "kernel6.12", "1 2", "mysql8.4-server", "1")

		// This host cannot boot another kernel, which is how a boot loader with an old default looks.
		o.patchByDefault("--package", "kernel*", "--reboot").exits(1).took(1, 0).ends("kernel6.12", harness.StillVulnerable, "")
		o.has("kernel6.12", "1 2", "minor", "1")
	})
}

func TestCentOSStream(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		plain := func(name string, b dnftest.Build) dnftest.Case {
			c := dnftest.Upgrade(name, b, b)
			c.Errata = nil
			return c
		}
		o := newOperator(t, tools).install(dnftest.Upgrade("extra"), plain("openssl", dnftest.Build{}), plain("docker", dnftest.Build{Tags: "Vendor: Another"}))
		o.passFor("centos", "rhel fedora", "9")
		o.sh(`cd /srv/rpm; mkdir baseos; mv repo/openssl-* repo/docker-* baseos; createrepo_c -q --no-database baseos; publish
			printf '[baseos]\nname=baseos\nbaseurl=file:///srv/rpm/baseos\n' >/etc/yum.repos.d/baseos.repo`)
		o.patchByDefault().exits(1).says("its upgrades are not looked at: docker").
			ends("extra", harness.Applied, "").ends("openssl", harness.NotAttempted, "no_errata")
		o.patchByDefault().exits(1).counts(map[harness.Outcome]int{harness.NotAttempted: 1})
		o.sh("dnf -qy upgrade openssl")
		o.patchByDefault().exits(0).counts(map[harness.Outcome]int{})
	})
}

func TestARebootIsStillOwedInTheNextRun(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) { owesAReboot(newOperator(t, tools)) })
}

func owesAReboot(o *operator) {
	asks := rated("asks", "Important", "CVE-2026-0002")
	asks.Errata[0].Reboot = true
	service := dnftest.Build{Service: true}
	bugfix := dnftest.Upgrade("bugfix")
	bugfix.Errata = nil
	o.install(rated("glibc", "Important", "CVE-2026-0001"), asks, bugfix, rated("byhand", "Important", "CVE-2026-0003", service, service))
	o.sh("$(command -v dnf5 || command -v dnf) -qy upgrade byhand")
	vex := filepath.Join(o.home, "fixed.json")
	for _, changes := range []int{1, 0} {
		o.patchByDefault("--vex-output", vex).exits(1).took(changes, 0).
			ends("glibc", harness.NeedsReboot, "").ends("asks", harness.NeedsReboot, "").ends("byhand", harness.NotAttempted, "not_restarted")
		if o.states(vex, "CVE-2026") {
			o.Error("a flaw is stated to be fixed before the reboot")
		}
	}
	o.patchByDefault("--advisory", "CVE-2026-0001").exits(1).ends("glibc", harness.NeedsReboot, "").ends("byhand", harness.NotAttempted, "filtered")

	o.sh("systemctl disable --now byhand")
	o.patchByDefault("--reboot", "--vex-output", vex).exits(0).counts(map[harness.Outcome]int{harness.Applied: 2})
	if o.host.Boots() != 2 || !o.states(vex, "CVE-2026-0001") {
		o.Errorf("the host booted %d times, or the flaw is not stated to be fixed", o.host.Boots())
	}
	o.has("bugfix", "1")
	o.patchByDefault("--reboot").exits(0).counts(map[harness.Outcome]int{})
}

// debTools builds packages, and offers those in /srv/debs as a security repository.
const debTools = `
mkdir -p /srv/debs /tmp/debs; cd /tmp/debs
# deb FOLDER NAME VERSION FIELDS: packs what is in the folder NAME_VERSION, with the changelog on its input.
deb() {
	root=$2_$3; mkdir -p $root/DEBIAN $root/usr/share/doc
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: a fixture\n%b' $2 $3 "$4" >$root/DEBIAN/control
	if [ ! -L $root/usr/share/doc/$2 ]; then mkdir $root/usr/share/doc/$2; gzip >$root/usr/share/doc/$2/changelog.Debian.gz; fi
	dpkg-deb -Znone --build $root $1 >/dev/null
}
entry() { printf '%s (%s) own-security; urgency=%s\n\n  * %s\n\n -- A <a@example.org>  Thu, 01 Jan 2026 00:00:00 +0000\n\n' "$@"; }
offer() {
	cd /srv/debs; apt-ftparchive packages . >Packages; apt-ftparchive -o APT::FTPArchive::Release::Suite=own-security release . >/tmp/Release; mv /tmp/Release .
	echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list
}
`

// debianKernel has Debian's layout: the meta package's documents are a link into the
// image, and the headers have another source package. The host shares this machine's
// kernel, so uname tells which image was the newest at the boot.
const debianKernel = debTools + `
for n in 1 2; do
	image=linux-image-6.1.0-$n-amd64 version=6.1.$n-1 to=$([ $n = 1 ] && echo . || echo /srv/debs)
	log() { entry linux $version high "Fix CVE-2026-000$n."; }
	mkdir -p ${image}_$version/boot linux-image-amd64_$version/usr/share/doc
	echo $n >${image}_$version/boot/vmlinuz-6.1.0-$n-amd64; ln -s $image linux-image-amd64_$version/usr/share/doc/linux-image-amd64
	log | deb $to $image $version "Source: linux-signed-amd64 (6.1.$n+1)\n"
	deb $to linux-image-amd64 $version "Source: linux-signed-amd64 (6.1.$n+1)\nDepends: $image\n"
	log | deb $to linux-libc-dev $version 'Source: linux\n'
done
dpkg -i *.deb >/dev/null; offer
cat >/usr/local/bin/uname <<'END'
#!/bin/sh
[ "$1" = -r ] || exec /usr/bin/uname "$@"
[ -f /run/booted ] || ls /boot | sed -n s/^vmlinuz-//p | tail -n 1 >/run/booted
cat /run/booted
END
chmod +x /usr/local/bin/uname; /usr/local/bin/uname -r`

func TestDebiansKernel(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		const flaw, meta, image = "CVE-2026-0002", "linux-image-amd64", "linux-image-6.1.0-2-amd64"
		o := newOperator(t, tools)
		o.sh(debianKernel)
		vex := filepath.Join(o.home, "fixed.json")
		patch := func(flags ...string) ending {
			t.Helper()
			e := o.patchByDefault(append(flags, "--advisory", flaw, "--vex-output", vex)...)
			if rebooted := o.host.Boots() > 1; o.states(vex, flaw) != rebooted {
				t.Errorf("the host has rebooted: %v; the flaw is stated to be fixed: %v", rebooted, !rebooted)
			}
			return e
		}
		o.sh("dpkg -r " + meta)
		patch().exits(1).ends("linux-libc-dev", harness.Applied, "").ends(meta, harness.NotAttempted, "no_meta_package")

		// With the headers up to date, only the new image can name the flaw.
		o.sh("dpkg -i /tmp/debs/" + meta + "_*.deb")
		if r := patch().exits(1).ends(meta, harness.NeedsReboot, "").item(meta); !slices.Equal(r.Aliases, []string{flaw}) {
			t.Errorf("the kernel's CVEs are %q", r.Aliases)
		}
		patch().exits(1).took(0, 0).ends(meta, harness.NeedsReboot, "")

		// The same holds if something else has installed the kernel.
		o.sh("rm -r /run/salve/reboot-owed")
		patch().exits(1).ends(image, harness.NeedsReboot, "")
		patch("--reboot").exits(0).ends(image, harness.Applied, "")
		o.patchByDefault("--advisory", flaw).exits(0).says(flaw + " is applied already")
	})
}

func TestUbuntusUrgencyIsNoSeverity(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		o := newOperator(t, tools)
		o.passFor("ubuntu", "debian", "24.04")
		o.sh(debTools + `
			for pair in grave:CVE-2026-0001 slight:CVE-2026-0002 fresh:CVE-2026-0003 silent:nothing; do
				name=${pair%:*}
				entry $name 1 medium First. | deb . $name 1
				{ entry $name 2 medium "SECURITY UPDATE: ${pair#*:}"; entry $name 1 medium First.; } | deb /srv/debs $name 2
			done
			dpkg -i *.deb >/dev/null; offer`)
		o.patchByDefault("--severity", "high", "--dry-run").exits(0).counts(map[harness.Outcome]int{harness.Planned: 4})

		data := filepath.Join(o.home, "osv")
		if err := os.Mkdir(data, 0o755); err != nil {
			t.Fatal(err)
		}
		for _, r := range [][3]string{{"grave", "CVE-2026-0001", "critical"}, {"slight", "CVE-2026-0002", "low"}, {"silent", "CVE-2026-0004", "high"}} {
			o.file("osv/UBUNTU-"+r[1]+".json", fmt.Sprintf(`{"id": "UBUNTU-%[2]s", "modified": "2026-01-01T00:00:00Z", "upstream": [%[2]q], "severity": [{"type": "Ubuntu", "score": %[3]q}],
				"affected": [{"package": {"ecosystem": "Ubuntu:24.04:LTS", "name": %[1]q}, "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2"}]}]}]}`, r[0], r[1], r[2]))
		}
		e := o.patchByDefault("--severity", "high", "--advisories", data).exits(0).says("critical severity").
			ends("grave", harness.Applied, "").ends("fresh", harness.Applied, "").ends("silent", harness.Applied, "").ends("slight", harness.NotAttempted, "filtered")
		if got := e.item("silent").Aliases; !slices.Equal(got, []string{"CVE-2026-0004"}) {
			t.Errorf("the CVEs from the data are %q", got)
		}
	})
}

// Debian 12's dpkg-repack exits 0 without building libc6.
func TestGlibcIsPatchedAndReverted(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		o := newOperator(t, tools)
		manager := apt.New(packages.Shell{Host: o.host.Connect(t)})
		installed, err := manager.Installed(t.Context())
		if err == nil {
			err = manager.Save(t.Context(), "/tmp/saved", installed.Named("libc6"))
		}
		if err != nil {
			t.Fatal(err)
		}
		o.sh(debTools + `dpkg-deb -R /tmp/saved/debs/libc6_*.deb libc6; sed -i '/^Version:/s/$/+1/' libc6/DEBIAN/control
			dpkg-deb -Znone --build libc6 /srv/debs >/dev/null; offer`)
		const state = "dpkg-query -W libc6; dpkg --verify libc6"
		before := o.sh(state)
		// No service is restarted, which would only add the time to watch it.
		e := o.patchByDefault("--no-restart", "*").exits(1).ends("libc6", harness.NeedsReboot, "")
		o.patchByDefault().exits(1).took(0, 0).ends("libc6", harness.NeedsReboot, "")
		o.runs("revert", e.Run).exits(0)
		if after := o.sh(state); after != before {
			t.Errorf("before:\n%s\nafter:\n%s", before, after)
		}
	})
}

func TestAnInterruptedUpgradeIsRepaired(t *testing.T) { repairsTwins(newOperator(t)) }

// repairsTwins has an earlier upgrade leave both its versions in the database.
func repairsTwins(o *operator) {
	twin := dnftest.KillsDNFOnce("twin")
	twin.Errata = nil
	o.install(twin, dnftest.KillsDNFOnce("killer"))
	o.sh("$(command -v dnf5 || command -v dnf) -qy upgrade twin || :")
	o.has("twin", "1 2")
	if r := o.patchByDefault().exits(0).item("killer"); !slices.Equal(r.Tried, []string{"repair first"}) {
		o.Errorf("the strategies were %q", r.Tried)
	}
	o.has("twin", "2", "killer", "2")
	o.sh("test ! -e /usr/share/twin/v1")
	o.sound()
}
