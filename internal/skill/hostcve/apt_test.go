//go:build integration && linux

package hostcve_test

import (
	"strings"
	"testing"

	"salve/internal/harness"
)

// debState is what a revert must bring back. dpkg's record of configuration files
// decides whether the next upgrade keeps the host's edits.
const debState = `dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Version}\n${Conffiles}\n'; apt-mark showauto
	find /etc -type f ! -name ld.so.cache -exec sha256sum {} + | sort -k 2; stat -c '%n %a %U %F' /lib /bin /usr/bin/* /usr/sbin/*`

func (o *operator) isAsBefore(before string) {
	o.Helper()
	after := o.sh(debState)
	for _, pair := range [][3]string{{"gone", before, after}, {"new", after, before}} {
		for line := range strings.Lines(pair[1]) {
			if !strings.Contains(pair[2], line) {
				o.Errorf("%s: %s", pair[0], line)
			}
		}
	}
}

// The pending updates are Debian's real ones, so their number drifts.
func TestDebiansPendingUpdates(t *testing.T) {
	o := newOperator(t)
	o.health = "curl -fsS localhost"
	o.sh("echo '# an edit' >>/etc/nginx/nginx.conf; rm /etc/nginx/koi-win; rm /usr/bin/dpkg-repack /usr/sbin/needrestart /etc/apt/apt.conf.d/99needrestart")
	before := o.sh(debState)

	automatic := o.sh("apt-mark showauto")
	e := o.patch("--reboot").exits(0)
	if now := o.sh("apt-mark showauto"); len(now) < len(automatic) {
		t.Errorf("of the automatically installed packages, only these are left:\n%s", now)
	}
	cves := 0
	for _, r := range e.Items {
		if cves += len(r.Aliases); r.Outcome != harness.Applied {
			t.Errorf("%s ended %s: %s", r.ID, r.Outcome, r.Detail)
		}
	}
	t.Logf("%d advisories with %d CVEs: %+v", len(e.Items), cves, e.Targets)
	if left := o.sh("apt-get -s dist-upgrade | grep ^Inst || :"); len(e.Items) == 0 || cves == 0 || left != "" {
		t.Fatalf("%d items with %d CVEs were applied, and these are left:\n%s", len(e.Items), cves, left)
	}
	o.sh("grep -q 'an edit' /etc/nginx/nginx.conf; test ! -e /etc/nginx/koi-win")

	o.runs("revert", e.Run).exits(0)
	o.isAsBefore(before)
	o.sh("apt-get -qq check; curl -fsS localhost; systemctl is-system-running")
}

// debScript installs version 1 of each package, and offers version 2 in a
// security repository of its own.
const debScript = `
mkdir -p /srv/debs /tmp/debs; cd /tmp/debs
deb() {
	mkdir -p $1$2/DEBIAN $1$2/etc; echo v$2 >$1$2/etc/$1.conf; echo /etc/$1.conf >$1$2/DEBIAN/conffiles
	printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: a fixture\n%b' $1 $2 "$3" >$1$2/DEBIAN/control
	if [ -n "$4" ]; then printf '#!/bin/sh\n%s\n' "$4" >$1$2/DEBIAN/postinst; chmod +x $1$2/DEBIAN/postinst; fi
	if [ $2 = 1 ]; then to=.; else to=/srv/debs; fi
	dpkg-deb -Znone --build $1$2 $to >/dev/null
}
for name in held pinned pushy victim failing stopper edited; do deb $name 1; done
deb held 2; deb pinned 2; deb edited 2; deb helper 2
deb pushy 2 'Conflicts: victim\n'
deb failing 2 'Depends: helper\n' 'exit 1'
deb stopper 2 '' 'sed -i s/80/81/ /etc/nginx/sites-available/default; systemctl restart nginx'
dpkg -i *.deb >/dev/null
cd /srv/debs; apt-ftparchive packages . >Packages; apt-ftparchive -o APT::FTPArchive::Release::Suite=own-security release . >/tmp/Release; mv /tmp/Release .
echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list
apt-mark hold held >/dev/null
printf 'Package: pinned\nPin: version 1\nPin-Priority: 1001\n' >/etc/apt/preferences.d/pin
echo mine | tee /etc/edited.conf >/etc/failing.conf
rm /usr/sbin/needrestart /etc/apt/apt.conf.d/99needrestart`

func TestFaultsOfApt(t *testing.T) {
	o := newOperator(t)
	o.sh(debScript)
	before := o.sh(debState)
	o.patch(append(alone, "--exclude-package", "edited")...).exits(1).says("running units and listening ports").
		ends("held", harness.NotAttempted, "held").ends("pinned", harness.NotAttempted, "held").
		ends("pushy", harness.PolicyViolation, "removes").ends("failing", harness.CleanFailure, "scriptlet").ends("stopper", harness.HealthFailure, "health")
	o.isAsBefore(before)
	o.sh("curl -fsS localhost")

	o.sh(`systemd-run --quiet --unit=rival python3 -c "import fcntl, time; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); open('/run/held', 'w'); time.sleep(1e6)"`)
	o.host.Await(t, "test -e /run/held")
	o.patch("--package", "edited", "--lock-wait", "1").ends("edited", harness.CleanFailure, "locked")

	// An entry in dpkg's journal is what a killed dpkg leaves.
	o.sh("systemctl stop rival; dpkg -s victim >/var/lib/dpkg/updates/0000")
	if r := o.patch("--package", "edited").ends("edited", harness.Applied, "").item("edited"); strings.Join(r.Tried, "") != "repair first" {
		t.Errorf("the strategies were %q", r.Tried)
	}
	o.sh("grep -qx mine /etc/edited.conf; mv /srv/debs /srv/away")
	o.patch().exits(2).says("cannot tell what is pending")
}
