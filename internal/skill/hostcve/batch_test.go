//go:build integration && linux

package hostcve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
)

func TestFortyAdvisoriesWithThreeBad(t *testing.T) {
	o := rpmOperator(t, dnftest.Clean(37), dnftest.BreaksHealth("lib19a"), dnftest.Removes("lib07a"), dnftest.Conflicts("lib30a"))
	e := o.patch().exits(1).
		counts(map[harness.Outcome]int{harness.Applied: 37, harness.HealthFailure: 1, harness.PolicyViolation: 1, harness.PackageConflict: 1}).
		ends("lib19a", harness.HealthFailure, "health").
		ends("lib07a", harness.PolicyViolation, "removes").
		ends("lib30a", harness.PackageConflict, "unresolvable")
	t.Logf("%+v", e.Targets[0])
	o.has("lib19a", "1", "lib07a", "1", "lib07a-tools", "1", "lib30a", "1", "lib[0-9][0-9]", strings.TrimSpace(strings.Repeat("2 ", 37)))
	o.sound()

	o.sh("dnf -qy upgrade --security")
	if _, err := o.host.Try(dnftest.Health); err == nil {
		t.Error("plain dnf should have broken the host")
	}
	o.has("lib07a-tools", "")
}

// repeated is a package with n advisories, of which the repository has the last.
func repeated(n int, b dnftest.Build) dnftest.Case {
	old, newest := b, b
	old.Version, newest.Version = "1", fmt.Sprint(n+1)
	c := dnftest.Case{Installed: []dnftest.Build{old}, Offered: []dnftest.Build{newest}}
	for i := range n {
		c.Errata = append(c.Errata, dnftest.Erratum{ID: dnftest.ID(fmt.Sprintf("%s.%d", b.Name, i+1)), Version: fmt.Sprint(i + 2), Names: []string{b.Name}})
	}
	return c
}

var kernel = dnftest.Build{Name: "kernel-core", Tags: "Provides: installonlypkg(kernel)"}

func TestFortyFourAdvisoriesWithTwentyReboots(t *testing.T) {
	needReboot := []string{"glibc", "systemd", "dbus", "linux-firmware", "microcode_ctl", "kernel-core"}
	cases := []dnftest.Case{dnftest.Clean(24), repeated(9, kernel)}
	for i, n := range []int{4, 3, 2, 1, 1} {
		cases = append(cases, repeated(n, dnftest.Build{Name: needReboot[i]}))
	}
	// At the limit of three, the oldest kernel has to go.
	for _, version := range []string{"0.1", "0.2"} {
		old := kernel
		old.Version = version
		cases = append(cases, dnftest.Case{Installed: []dnftest.Build{old}})
	}
	o := rpmOperator(t, cases...)
	e := o.patch("--reboot").exits(0).counts(map[harness.Outcome]int{harness.Applied: 44})
	if o.host.Boots() != 3 || e.Targets[0].Reboots != 2 {
		t.Errorf("the host booted %d times, and salve counts %d reboots", o.host.Boots(), e.Targets[0].Reboots)
	}
	o.has("kernel-core", "0.2 1 10", "glibc", "5")
	o.sound()

	var steps []string
	deferred := 0
	_, events := o.events()
	for _, event := range events {
		switch event.Kind {
		case harness.Deferred:
			deferred += len(event.Keys)
		case harness.Beginning:
			waiting := slices.DeleteFunc(slices.Clone(event.Keys), func(key string) bool { return !slices.Contains(needReboot, strings.Fields(key)[1]) })
			steps = append(steps, fmt.Sprintf("%d of %d", len(waiting), len(event.Keys)))
		case harness.Rebooting:
			steps = append(steps, "reboot for "+event.Group)
		}
	}
	if want := []string{"0 of 24", "11 of 11", "reboot for system", "9 of 9", "reboot for kernel"}; deferred != 20 || !slices.Equal(steps, want) {
		t.Errorf("%d deferrals are logged and the steps are %q, want 20 and %q", deferred, steps, want)
	}
}

func TestRollbackAfterAReboot(t *testing.T) {
	// It is healthy until /run is emptied.
	glibc := dnftest.Upgrade("glibc", dnftest.Build{}, dnftest.Build{Check: "test -e /run/glibc", Scripts: "%post\ntouch /run/glibc"})
	o := rpmOperator(t, dnftest.Clean(1), glibc, repeated(1, kernel))
	o.patch("--reboot").exits(1).
		ends("glibc", harness.HealthFailure, "health").ends("lib01", harness.Applied, "").ends("kernel-core", harness.Applied, "")
	o.has("glibc", "1", "lib01", "2", "kernel-core", "1 2")
	o.sound()
}

func TestWithoutLeaveToReboot(t *testing.T) {
	spared := dnftest.Upgrade("spared", dnftest.Build{Service: true}, dnftest.Build{Service: true})
	renewed := dnftest.Upgrade("renewed", dnftest.Build{Service: true}, dnftest.Build{Service: true})
	o := rpmOperator(t, dnftest.Clean(1), dnftest.Upgrade("glibc"), dnftest.Upgrade("agent"), repeated(1, kernel), spared, renewed)
	o.sh("mkdir /etc/dnf/plugins/needs-restarting.d; echo agent >/etc/dnf/plugins/needs-restarting.d/own.conf")
	pid := func(unit string) string { return o.sh("systemctl show -p MainPID " + unit) }
	sparedPID, renewedPID := pid("spared"), pid("renewed")

	// Configuration management puts lib01 back as the host rejoins.
	undo := fmt.Sprintf("ssh -F %s $SALVE_HOST sudo rpm -U --force %s/lib01-1-1.noarch.rpm", o.host.SSHConfig, dnftest.Old)
	e := o.patch("--no-restart", "spared", "--rejoin", undo).exits(1).says("restarts renewed.service").
		ends("glibc", harness.NeedsReboot, "").ends("agent", harness.NeedsReboot, "").ends("kernel-core", harness.NeedsReboot, "").
		ends("spared", harness.NeedsReboot, "").ends("renewed", harness.Applied, "")
	if got := e.item("lib01").Outcome; got != harness.FalseNegative {
		t.Errorf("lib01 ended %s", got)
	}
	if o.host.Boots() != 1 || pid("spared") != sparedPID || pid("renewed") == renewedPID {
		t.Error("only the unit renewed should have been restarted")
	}

	o.runs("revert", e.Run).exits(0)
	o.has("glibc", "1", "kernel-core", "1", "renewed", "1")
	o.sound()
}

func TestAResumeMayAllowTheRebootThatTheRunDidNot(t *testing.T) {
	o := rpmOperator(t, dnftest.Upgrade("glibc"))
	o.sh("mkdir -p /var/lib/salve; ln -s '1 other token 0 someone' /var/lib/salve/lock")
	e := o.patch().exits(2).says("is locked by run")
	o.sh("rm /var/lib/salve/lock")
	o.salve("runs", "resume", e.Run, "--reboot", "--format", "json").exits(0).ends("glibc", harness.Applied, "")
	o.salve("runs", "revert", e.Run, "--reboot", "--yes", "--format", "json").exits(0)
	if o.has("glibc", "1"); o.host.Boots() != 3 {
		t.Errorf("the host booted %d times, want once at first, and once for each --reboot", o.host.Boots())
	}
	o.sound()
}

func TestPruneFreesTheCheckpointsOnTheHost(t *testing.T) {
	o := rpmOperator(t, dnftest.Clean(1))
	const saved = "find /var/lib/salve -name '*lib01*'"
	e := o.patch().exits(0)
	if o.sh(saved) == "" {
		t.Fatal("the old package was not saved")
	}
	o.salve("runs", "prune", "--older-than", "0d").exits(0).says("deleted run " + e.Run)
	if left := o.sh(saved); left != "" {
		t.Errorf("the host still has %s", left)
	}
	o.has("lib01", "2")
}

func TestRevertPutsBackWhatNoMirrorHas(t *testing.T) {
	const log = "\necho %{version} $0 $1 >>/var/log/scriptlets"
	scripts := strings.ReplaceAll("%post"+log, "$0", "post") + strings.ReplaceAll("\n%postun"+log, "$0", "postun") +
		"\n%posttrans -p <lua>\nlocal f = io.open('/var/log/scriptlets', 'a'); f:write('%{version} posttrans\\n'); f:close()"
	app := dnftest.Upgrade("app",
		dnftest.Build{Service: true, Scripts: scripts, Tags: "Epoch: 0", Files: map[string]string{"/etc/app.conf": "v1", "/lib/app/data": "1"}},
		dnftest.Build{Service: true, Scripts: scripts + "\n%pre\necho new >/etc/app.extra; rm /etc/app.local", Tags: "Requires: helper\nObsoletes: legacy",
			Files: map[string]string{"/etc/app.conf": "v2", "/usr/lib/app/data": "2"}})
	o := rpmOperator(t, app, dnftest.Case{
		Installed: []dnftest.Build{{Name: "legacy", Version: "1", Files: map[string]string{"/etc/legacy.conf": "kept"}}},
		Offered:   []dnftest.Build{{Name: "helper", Version: "1"}, {Name: "user", Version: "1", Tags: "Requires: app >= 2"}},
	})
	o.sh("echo edited >/etc/app.conf; echo mine >/etc/app.local")
	const state = `rpm -qa --qf '%{nevra} %{sha256header} %{rsaheader:pgpsig}\n' | sort
		find /etc/app* /etc/legacy* /usr/lib/app /usr/share/app /usr/sbin/app /usr/libexec/fixtures -printf '%p %m %u\n' -type f -exec sha256sum {} + | sort`
	before := o.sh(state)

	e := o.patch("--allow-remove", "legacy").exits(0)
	o.has("app", "2", "helper", "1", "legacy", "")

	o.sh("dnf -qy install user; echo later >/etc/app.conf; : >/var/log/scriptlets")
	o.runs("revert", e.Run).exits(2).says("is needed by (installed) user")
	o.has("app", "2")

	o.sh("rpm -e user")
	o.runs("revert", e.Run).exits(0)
	if after := o.sh(state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if got, want := o.sh("cat /var/log/scriptlets /var/lib/salve/displaced/*/etc/app.conf"), "1 post 2\n2 postun 1\n1 posttrans\nlater\n"; got != want {
		t.Errorf("the scriptlets and the displaced edit are %q, want %q", got, want)
	}
	o.sound()
}
