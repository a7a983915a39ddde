//go:build integration

package host_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/host"
	"salve/internal/host/hosttest"
)

func wantProblems(t *testing.T, h *host.Host, before host.State, want ...string) {
	t.Helper()
	got, err := h.Watch(host.Scope{Before: before}).Settle(t.Context())
	must(t, err)
	if !slices.EqualFunc(got, want, func(p host.Problem, text string) bool { return strings.Contains(p.String(), text) }) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checking(checks host.Checks) func(*host.Settings) {
	return func(s *host.Settings) { s.Health.All = checks }
}

func TestHealthAndRestarts(t *testing.T) {
	t.Parallel()
	m := hosttest.Boot(t)
	h := m.Connect(t)
	before, _, err := h.Baseline(t.Context())
	must(t, err)

	t.Run("units and ports are compared", func(t *testing.T) {
		wantProblems(t, h, before)
		m.Sh(t, "systemctl mask --now nginx; systemd-run --unit=broken --wait false || true")
		wantProblems(t, h, before, "nginx.service: was masked", "nginx.service: no longer runs", "tcp/80: no longer listens")
		must(t, h.Watch(host.Scope{Before: before}).Recover(t.Context()))
		wantProblems(t, h, before)
		m.Sh(t, "systemctl is-failed broken")
	})
	t.Run("commands and probes", func(t *testing.T) {
		m.Sh(t, "echo UNHEALTHY >/var/www/html/health; echo 'DisableForwarding yes' >/etc/ssh/sshd_config.d/ports.conf; systemctl restart ssh")
		checks := host.Checks{
			Commands: []host.CommandCheck{{Run: "curl -fsS localhost/health", Expect: "HEALTHY"}, {Run: "test -e /root/ready"}},
			Probes: []host.Probe{
				{URL: "http://localhost/health", Expect: "HEALTHY"},
				{URL: "http://127.0.0.1/ready"},
				{URL: "http://localhost/gone", Status: 404},
			},
		}
		wantProblems(t, m.Connect(t, checking(checks)), before, `got "UNHEALTHY"`, "exit code 1", `got "UNHEALTHY"`, "404 Not Found")
		wantProblems(t, m.Connect(t, checking(host.Checks{Probes: []host.Probe{{URL: "http://localhost:81/"}}})), before, "nothing accepts")

		checks.Settle = time.Minute
		checks.Commands = append(checks.Commands, host.CommandCheck{Run: "touch /root/ready /var/www/html/ready; echo HEALTHY >/var/www/html/health"})
		wantProblems(t, m.Connect(t, checking(checks)), before)
		m.Await(t, "! pgrep -f '/dev/tc[p]'")
	})
	t.Run("services on a replaced library", func(t *testing.T) {
		library := strings.TrimSpace(m.Sh(t, "ls /lib/*/libcrypto.so.3"))
		processes, err := h.Processes(t.Context())
		must(t, err)
		if !slices.ContainsFunc(host.Using(processes, []string{library}), func(p host.Process) bool { return p.Unit == "nginx.service" && p.Listening }) {
			t.Errorf("nginx is not among the users of %s: %v", library, host.Using(processes, []string{library}))
		}
		m.Sh(t, `for file in "$1" /usr/bin/dbus-daemon; do cp "$file" "$file.new"; mv "$file.new" "$file"; done; systemctl start dbus`, library)
		withNeedrestart, err := h.StaleUnits(t.Context())
		must(t, err)
		m.Sh(t, "rm /usr/sbin/needrestart")
		sparing := m.Connect(t, func(s *host.Settings) { s.NoRestart = []string{"systemd-journal*"} })
		stale, err := sparing.StaleUnits(t.Context())
		must(t, err)
		if !slices.Equal(stale, withNeedrestart) {
			t.Errorf("/proc gives %q, and with needrestart %q", stale, withNeedrestart)
		}
		done, err := sparing.Restart(t.Context(), stale)
		must(t, err)
		if !slices.Contains(done.Restarted, "nginx.service") || !slices.Contains(done.Restarted, "ssh.service") || len(done.Failed) > 0 ||
			!slices.Contains(done.Unsafe, "dbus.service") || fmt.Sprint(done.Spared) != "[systemd-journald.service]" {
			t.Errorf("got %+v", done)
		}
		left, err := sparing.StaleUnits(t.Context())
		must(t, err)
		if want := slices.Sorted(slices.Values(slices.Concat(done.Unsafe, done.Spared))); !slices.Equal(left, want) {
			t.Errorf("still stale: %q, want %q", left, want)
		}
	})
	t.Run("services on an interpreted library", func(t *testing.T) {
		const python, perl = "/usr/lib/python3/dist-packages/deep.py", "/usr/share/perl5/Deep.pm"
		m.Sh(t, `cd /srv; mkdir -p module perl plain venv/bin; : >"$1"; echo '1;' >"$2"; ln -s /usr/bin/python3 venv/bin/python
			echo 'import deep, signal; signal.pause()' >module/app.py; echo 'use Deep; sleep' >perl/app.pl; echo 'sleep' >plain/app.pl
			printf 'home = /usr/bin\ninclude-system-site-packages = false\n' >venv/pyvenv.cfg; echo 'import signal; signal.pause() # deep' >venv/app.py
			systemd-run -q -u by-module --working-directory=/srv/module python3 -B -m app; systemd-run -q -u by-venv /srv/venv/bin/python /srv/venv/app.py
			systemd-run -q -u by-perl perl /srv/perl/app.pl; systemd-run -q -u by-plain perl /srv/plain/app.pl`, python, perl)
		m.Await(t, "[ $(pgrep -cf '^[^ ]*(python3?|perl) .*app') = 4 ]")
		wantStale := func(want string) {
			t.Helper()
			stale, err := m.Connect(t).StaleUnits(t.Context(), python, perl)
			must(t, err)
			if got := fmt.Sprint(slices.DeleteFunc(stale, func(unit string) bool { return !strings.HasPrefix(unit, "by-") })); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		wantStale("[]")
		m.Sh(t, `touch "$1" "$2"`, python, perl)
		wantStale("[by-module.service by-perl.service]")
		m.Sh(t, "systemctl stop 'by-*'")
	})
	t.Run("configuration tests", func(t *testing.T) {
		m.Sh(t, `echo 'guest ALL=(' >/etc/sudoers.d/bad; printf 'auth optional pam_a.so\n-auth required pam_b.so\nAuth [default=die] pam_c.so x\n@include none\n' >/etc/pam.d/bad`)
		got, err := h.Watch(host.Scope{Before: before, Edited: []string{"/etc/sudoers.d/bad"}}).Settle(t.Context())
		must(t, err)
		var checks []string
		for _, p := range got {
			checks = append(checks, strings.TrimPrefix(p.Check, "the configuration of "))
		}
		if want := []string{"sudo", "PAM: none", "PAM: pam_c.so"}; !slices.Equal(checks, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		already, err := h.Survey(t.Context())
		must(t, err)
		wantProblems(t, h, already)
		m.Sh(t, "rm /etc/sudoers.d/bad /etc/pam.d/bad")
	})
	t.Run("a restart never cuts salve off", func(t *testing.T) {
		m.Sh(t, "echo Nonsense >/etc/ssh/sshd_config.d/bad.conf; echo 'nonsense;' >/etc/nginx/conf.d/bad.conf")
		done, err := h.Restart(t.Context(), []string{"nginx.service", "ssh.service"})
		must(t, err)
		if got := fmt.Sprint(done.Failed); !strings.Contains(got, "ssh.service: was left running") || !strings.Contains(got, "nginx.service: was left running") {
			t.Errorf("got %s", got)
		}
		m.Sh(t, "systemctl is-active ssh; systemctl is-active nginx; rm /etc/ssh/sshd_config.d/bad.conf /etc/nginx/conf.d/bad.conf")
		m.Sh(t, "echo 'DenyUsers admin' >/etc/ssh/sshd_config.d/deny.conf; systemctl restart ssh")
		wantProblems(t, h, before, "a new login: cannot work on web1: it refused the login")
	})
	t.Run("a root that is not btrfs", func(t *testing.T) {
		m.Sh(t, "rm /etc/ssh/sshd_config.d/deny.conf; systemctl restart ssh")
		_, err := m.Connect(t, func(s *host.Settings) { s.Reboot, s.Snapshot = true, host.SnapshotBtrfs }).Snapshots(t.Context())
		wantError(t, err, "its root is not on btrfs")
	})
	t.Run("the user's own commands", func(t *testing.T) {
		saved := t.TempDir() + "/$SALVE_HOST.$SALVE_SNAPSHOT_NAME"
		h := m.Connect(t, func(s *host.Settings) {
			s.Snapshot = host.SnapshotCommands
			s.SaveCommand = fmt.Sprintf(`cp "%s" "%s"`, m.Path("/etc/issue"), saved)
			s.RestoreCommand = fmt.Sprintf(`cp "%s" "%s"`, saved, m.Path("/etc/issue"))
			s.Drain = `echo "$SALVE_HOST is the last one" >&2; exit 4`
		})
		snapshots, err := h.Snapshots(t.Context())
		must(t, err)
		m.Sh(t, "echo old >/etc/issue")
		must(t, snapshots.Save(t.Context(), "one"))
		m.Sh(t, "echo new >/etc/issue")
		must(t, snapshots.Restore(t.Context(), "one"))
		m.Sh(t, "grep -x old /etc/issue")
		wantError(t, snapshots.Restore(t.Context(), "two"), "the restore command for web1 failed")
		wantError(t, h.Drain(t.Context()), "exit code 4: web1 is the last one")
		must(t, h.Rejoin(t.Context()))
	})
}
