//go:build integration && linux

package hostcve_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

// left checks that a file still holds a text, and that the result names it.
func (e ending) left(path, text string) ending {
	e.Helper()
	if _, err := e.host.Try(`grep -qF "$2" "$1"`, path, text); err != nil || !slices.Contains(e.Targets[0].Files, harness.File{Path: path}) {
		e.Errorf("%s was not left and named (%v): %+v", path, err, e.Targets[0].Files)
	}
	return e
}

// saved checks that a text has gone from a file, and is in a copy that the result names.
func (e ending) saved(path, text string) ending {
	e.Helper()
	holds := func(file string) bool { _, err := e.host.Try(`grep -qF "$2" "$1"`, file, text); return err == nil }
	if holds(path) || !slices.ContainsFunc(e.Targets[0].Files, func(f harness.File) bool { return f.Path == path && f.Undone && holds(f.Copy) }) {
		e.Errorf("%s was not undone, saved and named: %+v", path, e.Targets[0].Files)
	}
	return e
}

const (
	gate = "echo >>/var/tmp/app.waits; until [ -e /var/tmp/app.open ]; do sleep 0.2; done"
	// others is what people and agents do while the transaction waits. The last two
	// write to the package's own files.
	others = `echo key >/etc/ssh/deploy.key; mkdir -p /etc/cron.d; echo job >'/etc/cron.d/nightly job'; echo '# edit' >>/etc/hosts; rm /etc/issue.net
		echo tuned >>/etc/app.conf; echo hotfix >>/usr/share/app/page`
)

// amidOthers patches the package app while others write.
func (o *operator) amidOthers(flags ...string) ending {
	o.Helper()
	_, wait := o.start(o.patchArgs(flags...)...)
	o.awaitGate("app")
	o.sh(others)
	o.openGate("app")
	return wait()
}

func (e ending) losesNothing() {
	e.Helper()
	e.left("/etc/ssh/deploy.key", "key").left("/etc/cron.d/nightly job", "job").left("/etc/hosts", "# edit").
		saved("/etc/app.conf", "tuned").saved("/usr/share/app/page", "hotfix")
	e.sh("test ! -e /etc/issue.net; test ! -e /etc/app.extra; grep -x v1 /etc/app.conf; grep -x v1 /usr/share/app/page")
}

func gatedApp(script string) dnftest.Case {
	files := func(text string) map[string]string {
		return map[string]string{"/etc/app.conf": text, "/usr/share/app/page": text}
	}
	return dnftest.Upgrade("app", dnftest.Build{Files: files("v1")}, dnftest.Build{Files: files("v2"), Scripts: "%post\necho new >/etc/app.extra; " + gate + "; " + script})
}

// appDebs installs app, and offers a version whose script is $1.
const appDebs = `
mkdir -p /srv/debs /tmp/debs; cd /tmp/debs
for v in 1 2; do
	mkdir -p $v/DEBIAN $v/etc $v/usr/share/app; echo v$v | tee $v/etc/app.conf >$v/usr/share/app/page; echo /etc/app.conf >$v/DEBIAN/conffiles
	printf 'Package: app\nVersion: %s\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: a fixture\n' $v >$v/DEBIAN/control
done
printf '#!/bin/sh\n%s\n' "$1" >2/DEBIAN/postinst; chmod +x 2/DEBIAN/postinst
dpkg-deb -Znone --build 1 . >/dev/null; dpkg-deb -Znone --build 2 /srv/debs >/dev/null; dpkg -i *.deb >/dev/null
cd /srv/debs; apt-ftparchive packages . >Packages; apt-ftparchive -o APT::FTPArchive::Release::Suite=own-security release . >/tmp/Release; mv /tmp/Release .
echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list`

var otherWriters = scenarios{
	"others write while dnf fails": func(o *operator) {
		o.with(gatedApp("exit 1")).amidOthers().exits(1).ends("app", harness.CleanFailure, "scriptlet").losesNothing()
		o.sound()
	},
	"others write while apt works, and the run is reverted": func(o *operator) {
		o.sh(appDebs, "echo new >/etc/app.extra; "+gate)
		run := o.amidOthers().exits(0).soaks(0).Run
		o.sh("echo later >/etc/later")
		o.runs("revert", run).exits(0).losesNothing()
		o.sh("test -e /etc/later")
		text, _ := o.command("runs", "show", run).Output() // What it prints tells.
		for _, want := range []string{"/etc/ssh/deploy.key", "/etc/app.conf", "/var/lib/salve/displaced/" + run} {
			if !strings.Contains(string(text), want) {
				o.Errorf("the text lacks %s:\n%s", want, text)
			}
		}
	},
}

func TestASnapshotsRestoreSavesNewerFiles(t *testing.T) {
	o := rpmOperator(t, gatedApp("exit 1"))
	const state = "etc/app.conf etc/hosts etc/ssh var/lib/rpm var/lib/salve/checkpoints usr/share/app"
	ssh, archive := "ssh -F "+o.host.SSHConfig+" root@$SALVE_HOST ", filepath.Join(o.home, "$SALVE_SNAPSHOT_NAME")
	o.amidOthers("--save-command", ssh+"tar -cC / "+state+" >"+archive, "--restore-command", ssh+"'cd / && rm -r "+state+" && tar -x' <"+archive).
		exits(1).saved("/etc/ssh/deploy.key", "key").saved("/etc/hosts", "# edit")
}

// The first release recorded less of the host, in the log and in the checkpoint.
func TestAnOldCheckpointReverts(t *testing.T) {
	o := newOperator(t, hosttest.Bare).with(gatedApp("true"), dnftest.Upgrade("served", dnftest.Build{Service: true}, dnftest.Build{Service: true}))
	run := o.amidOthers().exits(0).Run
	o.sh("rm /var/lib/salve/checkpoints/*/boot")
	db, err := sql.Open("sqlite", filepath.Join(o.home, "state", "salve.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`UPDATE events SET body = json_remove(CAST(body AS TEXT), '$.data.state') WHERE kind = 'applying';
		UPDATE events SET body = json_remove(CAST(body AS TEXT), '$.data.state.active', '$.data.state.stopped', '$.data.state.enabled',
			'$.data.state.services', '$.data.state.owners') WHERE kind = 'healthy'`); err != nil {
		t.Fatal(err)
	}
	o.runs("revert", run).exits(0).losesNothing()
	o.has("app", "1", "served", "1")
	o.sound()
}
