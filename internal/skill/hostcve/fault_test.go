//go:build integration && linux

package hostcve_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
)

// gated waits in the middle of its transaction, until the test opens the gate.
func gated(name string) dnftest.Case {
	return dnftest.Upgrade(name, dnftest.Build{}, dnftest.Build{
		Scripts: fmt.Sprintf("%%post\necho >>/var/tmp/%s.waits\nuntil [ -e /var/tmp/%[1]s.open ]; do sleep 0.2; done", name),
	})
}

func (o *operator) awaitGate(name string) { o.host.Await(o.T, "test -e /var/tmp/"+name+".waits") }
func (o *operator) openGate(name string)  { o.sh("touch /var/tmp/" + name + ".open") }

func TestInterruptedTransactions(t *testing.T) {
	o := rpmOperator(t, gated("dropped"), gated("stopped"), gated("cut"))

	t.Log("the connection drops, and a second run tries the host")
	_, wait := o.start(o.patchArgs("--package", "dropped")...)
	o.awaitGate("dropped")
	rival := *o
	rival.home = t.TempDir()
	rival.patch().exits(2).says("is locked by run")
	o.host.DropConnections(t)
	o.openGate("dropped")
	if e := wait().ends("dropped", harness.Applied, ""); e.Targets[0].Changes != 1 || o.sh("wc -l </var/tmp/dropped.waits") != "1\n" {
		t.Errorf("the transaction ran more than once: %+v", e.Targets)
	}

	t.Log("Ctrl-C lets the change in hand be verified")
	process, wait := o.start(o.patchArgs("--package", "stopped")...)
	o.awaitGate("stopped")
	if err := process.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	o.openGate("stopped")
	o.runs("resume", wait().Run).ends("stopped", harness.Applied, "")

	t.Log("the power fails")
	_, wait = o.start(o.patchArgs("--max-attempts", "1")...)
	o.awaitGate("cut")
	o.host.PowerCycle(t)
	wait().exits(1).ends("cut", harness.CleanFailure, "interrupted")
	o.has("dropped", "2", "stopped", "2", "cut", "1")
	o.sound()
}

var progressLine = regexp.MustCompile(`^\d\d:\d\d:\d\d web1 +(\w+( \w+)?)`)

// Each process is killed as soon as it reports a kind of step that none has yet.
func TestKilledAtEveryStep(t *testing.T) {
	o := rpmOperator(t, dnftest.Upgrade("glibc"), dnftest.BreaksHealth("bad"))
	args, seen := o.patchArgs("--verbose", "--reboot"), map[string]bool{}
	for killed := true; killed; {
		c := o.command(args...)
		stderr, err := c.StderrPipe()
		if err != nil || c.Start() != nil {
			t.Fatal("salve did not start")
		}
		killed = false
		for lines := bufio.NewScanner(stderr); !killed && lines.Scan(); {
			if step := progressLine.FindStringSubmatch(lines.Text()); step != nil && !seen[step[1]] {
				t.Log("killed at", lines.Text())
				seen[step[1]], killed = true, true
				_ = c.Process.Kill() // It may have just ended.
			}
		}
		_ = c.Wait() // It was killed, or the next resume gives its result.
		run, _ := o.events()
		args = []string{"runs", "resume", run, "--yes", "--format", "json", "--verbose"}
	}
	if len(seen) < 10 {
		t.Errorf("salve was killed at only these steps: %v", seen)
	}
	o.salve(args...).exits(1).ends("glibc", harness.Applied, "").ends("bad", harness.HealthFailure, "health")
	o.has("glibc", "2", "bad", "1")
	if o.host.Boots() != 2 {
		t.Errorf("the host booted %d times", o.host.Boots())
	}
	o.sh(dnftest.Health + "; rpm -Va")
}

func TestFaultsOfTheWholeHost(t *testing.T) {
	o := rpmOperator(t, dnftest.Clean(2))

	o.sh("mv " + dnftest.Repo + "/repodata /srv/away")
	o.patch().exits(2).says("cannot tell what is pending on web1")
	o.sh("createrepo_c -q --no-database " + dnftest.Repo)
	o.patch().exits(2).says("no enabled repository has errata")
	o.sh("publish")

	o.sh("systemd-run --quiet --unit=rival sh -c 'printf $$$$ >/var/lib/dnf/rpmdb_lock.pid; exec sleep infinity'")
	o.host.Await(t, "test -s /var/lib/dnf/rpmdb_lock.pid")
	if e := o.patch("--lock-wait", "0").exits(1).ends("lib01", harness.CleanFailure, "locked").ends("lib02", harness.CleanFailure, "locked"); e.Targets[0].Changes != 1 {
		t.Errorf("a held lock was bisected: %+v", e.Targets)
	}
	o.sh("systemctl stop rival; mount -t tmpfs -o size=1m full /var/lib/salve")
	o.patch().exits(1).ends("lib01", harness.CleanFailure, "disk_full").says("/var/lib/salve on web1 has 1 MiB free")
	o.sh("umount /var/lib/salve")

	o.patch("--health", "false").exits(1).counts(map[harness.Outcome]int{harness.NotAttempted: 2}).says("nothing was changed")
	o.has("lib01", "1", "lib02", "1")
	o.sound()
}

func TestAHostThatNeverComesBack(t *testing.T) {
	o := rpmOperator(t, dnftest.Upgrade("glibc"), repeated(1, kernel))
	o.host.StayDown()
	e := o.patch("--reboot", "--reboot-timeout", "20s").exits(2).says("did not come back").
		ends("glibc", harness.RevertFailed, "").ends("kernel-core", harness.NotAttempted, "")

	o.host.PowerOn(t)
	o.runs("revert", e.Run).exits(0)
	o.has("glibc", "1", "kernel-core", "1")
	o.sound()
}

func TestNoWayBack(t *testing.T) {
	large := dnftest.Build{Files: map[string]string{"/usr/share/large/data": "x"}}
	o := rpmOperator(t, dnftest.Upgrade("large", large, dnftest.Build{Check: "false"}))
	o.sh("mkdir -m 700 /var/lib/salve; mount -t tmpfs -o size=48m small /var/lib/salve; head -c 60M /dev/zero >/usr/share/large/data")
	o.patch().exits(1).ends("large", harness.PolicyViolation, "no_way_back")
	o.has("large", "1")

	o.patch("--allow-irreversible").exits(2).says("needs a person").says("there is no way back from large 1-1").ends("large", harness.RevertFailed, "")
	o.has("large", "2")
}

func TestPackagesThatOwnData(t *testing.T) {
	// The new version converts its data, and then fails.
	database := dnftest.Upgrade("mariadb-server", dnftest.Build{}, dnftest.Build{Check: "false", Scripts: "%post\necho converted >/srv/data"})
	o := rpmOperator(t, database, dnftest.Upgrade("redis"), dnftest.Clean(1), dnftest.BreaksHealth("bad"))
	o.patch("--allow-data", "redis").exits(1).ends("mariadb-server", harness.PolicyViolation, "owns_data").ends("redis", harness.Applied, "")
	_, events := o.events()
	var changes []string
	for _, e := range events {
		if keys := strings.Join(e.Keys, ","); e.Kind == harness.Beginning && strings.Contains(keys, "redis") {
			changes = append(changes, keys)
		}
	}
	if len(changes) != 1 || strings.Contains(changes[0], ",") {
		t.Errorf("redis was in the changes %q, want one of its own", changes)
	}

	o.sh("echo original >/srv/data")
	const state = "srv/data var/lib/rpm usr/libexec/fixtures usr/share/mariadb-server"
	ssh, archive := "ssh -F "+o.host.SSHConfig+" root@$SALVE_HOST ", filepath.Join(o.home, "$SALVE_SNAPSHOT_NAME")
	o.patch("--package", "mariadb-*",
		"--save-command", ssh+"tar -cC / "+state+" >"+archive,
		"--restore-command", ssh+"'cd / && rm -r "+state+" && tar -x' <"+archive,
	).exits(1).ends("mariadb-server", harness.HealthFailure, "health")
	if got := o.sh("cat /srv/data"); got != "original\n" {
		t.Errorf("the data is %q", got)
	}
	o.sound()
}
