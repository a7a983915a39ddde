//go:build integration

package cli

import (
	"strings"
	"testing"
)

// The content is the SCAP Security Guide's, as Debian ships it.
func TestHardenWithRealContent(t *testing.T) {
	t.Parallel()
	h := newHardening(t)
	h.flags = []string{"root@web1", "--profile", "standard", "--content", h.Path("/usr/share/xml/scap/ssg/content/ssg-debian11-ds.xml")}

	nothing := h.harden(t)
	nothing.want(t, 2, nil)
	nothing.wantSaid(t, "no rule of the profile standard applies")

	// An application that reads /etc/gshadow stands in the way of one rule, and
	// logging in as root in the way of another.
	h.Sh(t, "echo 11.9 >/etc/debian_version; chmod 644 /etc/gshadow /etc/shadow; chmod 666 /etc/group")
	before := h.survey(t)
	run := h.harden(t, "--health", "setpriv --reuid guest --regid guest --clear-groups test -r /etc/gshadow")
	run.want(t, 1, map[string]string{
		"file_permissions_etc_shadow":  "APPLIED",
		"file_permissions_etc_group":   "APPLIED",
		"sshd_set_idle_timeout":        "APPLIED",
		"sshd_set_keepalive_0":         "APPLIED",
		"file_permissions_etc_gshadow": "HEALTH_FAILURE unhealthy",
		"sshd_disable_root_login":      "HEALTH_FAILURE locked_out",
		"partition_for_var":            "NOT_ATTEMPTED no_fix",
	})
	if len(run.Scores) != 1 || run.Scores[0].After.Percent <= run.Scores[0].Before.Percent {
		t.Fatalf("the score did not rise: %+v", run.Scores)
	}
	t.Logf("%+v; %+v", run.Scores[0], run.Targets[0])
	if got := h.Sh(t, "stat -c %a /etc/gshadow /etc/shadow; sshd -T | grep -E '^(permitrootlogin|clientaliveinterval)' | sort"); got != "644\n640\nclientaliveinterval 300\npermitrootlogin without-password\n" {
		t.Errorf("the host has %q", got)
	}

	h.salve(t, "runs", "revert", run.Run, "--yes").want(t, 0, nil)
	if after := h.survey(t); after != before {
		t.Errorf("after the revert:\n%s\nbefore the run:\n%s", after, before)
	}
}

func TestHardenCheckpoints(t *testing.T) {
	t.Parallel()
	h := newHardening(t)
	h.Sh(t, `mkdir -p /etc/app/old /opt/app; echo a >'/etc/app/old/a b'; echo b >/etc/app/conf; ln -s conf /etc/app/link
echo c >/opt/app/tool; chmod 4755 /opt/app/tool`)

	t.Run("every kind of change is undone, and nothing else", func(t *testing.T) {
		h.useRules(t,
			testRule{id: "audit_rules_immutable", group: "audit", fix: "test -e /etc/rules/audit_watch || exit"},
			testRule{id: "audit_watch", group: "audit"},
			testRule{id: "files", fix: "rm -r /etc/app/old; sed -i s/b/B/ /etc/app/conf; ln -sfn nowhere /etc/app/link; mkdir -p /etc/app/new/deep; chmod 700 /etc/app"},
			testRule{id: "modes", fix: "find /opt -type f -exec chmod u-s {} +; cd /opt; chown -R guest app"},
			testRule{id: "sysctl", fix: "sysctl -w net.ipv4.ip_forward=$((1 - $(sysctl -n net.ipv4.ip_forward)))"},
			testRule{id: "mount", fix: `mount -o remount,noexec "/dev/shm"`},
			testRule{id: "service", fix: "systemctl mask --now nginx.service"},
		)
		before := h.survey(t)
		run := h.harden(t)
		run.want(t, 0, map[string]string{"audit_rules_immutable": "APPLIED", "service": "APPLIED"})
		if run.Targets[0].Changes != 2 {
			t.Errorf("%d changes, want the batch and then the immutable rule", run.Targets[0].Changes)
		}
		h.Sh(t, `[ "$(stat -c %a:%U /opt/app/tool)" = 755:guest ]; findmnt /dev/shm | grep noexec; ! systemctl is-active nginx`)

		h.Sh(t, "echo later >/etc/unrelated; echo edit >>/etc/app/conf")
		refused := h.salve(t, "runs", "revert", run.Run, "--yes")
		refused.want(t, 2, nil)
		refused.wantSaid(t, "/etc/app/conf changed again")
		h.Sh(t, "echo B >/etc/app/conf")
		h.salve(t, "runs", "revert", run.Run, "--yes").want(t, 0, nil)
		h.Sh(t, "rm /etc/unrelated")
		if after := h.survey(t); after != before {
			t.Errorf("after the revert:\n%s\nbefore the run:\n%s", after, before)
		}
	})
	t.Run("what cannot be undone is left out, or stopped", func(t *testing.T) {
		h.useRules(t,
			testRule{id: "package", fix: "apt-get remove -y dpkg-repack"},
			testRule{id: "sly", fix: `file=/opt/app/tool; echo more >>"$file"`},
		)
		run := h.harden(t)
		run.want(t, 1, map[string]string{"package": "NOT_ATTEMPTED irreversible", "sly": "POLICY_VIOLATION beyond_checkpoint"})
		run.wantSaid(t, "cannot be undone: it installs or removes packages")
		h.Sh(t, `[ "$(cat /opt/app/tool)" = c ]; command -v dpkg-repack`)
		h.harden(t, "--allow-irreversible").want(t, 0, map[string]string{"package": "APPLIED", "sly": "APPLIED"})
		h.Sh(t, "! command -v dpkg-repack")
	})
	t.Run("hard rules get a second strategy, or the right cause", func(t *testing.T) {
		for _, c := range []struct {
			rule        testRule
			want, tried string
		}{
			{testRule{id: "shy", fix: "[ -e /etc/app/seen ] || { touch /etc/app/seen; exit; }"}, "APPLIED", "twice"},
			{testRule{id: "typo", fix: "echo 'nonsense;' >/etc/nginx/conf.d/strict.conf"}, "HEALTH_FAILURE service_failed", ""},
			{testRule{id: "rival", fix: "rm /etc/rules/met"}, "POLICY_VIOLATION breaks_rule", ""},
		} {
			h.useRules(t, c.rule, testRule{id: "met"})
			h.WriteFile(t, "/etc/rules/met", "ok\n", 0o644)
			run := h.harden(t)
			run.want(t, map[bool]int{false: 1}[c.want == "APPLIED"], map[string]string{c.rule.id: c.want})
			if tried := strings.Join(run.item(c.rule.id).Tried, ", "); tried != c.tried {
				t.Errorf("%s: tried %q, want %q", c.rule.id, tried, c.tried)
			}
			h.Sh(t, "curl -fsS localhost")
		}
	})
	t.Run("mistakes", func(t *testing.T) {
		h.harden(t, "--profile", "stig").wantSaid(t, "its profiles are: all")
		h.harden(t, "--skip-rule", "mett").wantSaid(t, `the profile has no rule "mett"`)
		h.harden(t, "--content", "/srv/none.xml").wantSaid(t, "/srv/none.xml is neither here nor on web1")
		h.harden(t, "--content", h.SSHConfig).wantSaid(t, "must be SCAP content")
	})
}

func TestHardenLockouts(t *testing.T) {
	t.Parallel()
	h := newHardening(t)
	const deny = "echo 'DenyUsers admin' >/etc/ssh/sshd_config.d/strict.conf"

	t.Run("the timer lets salve back in", func(t *testing.T) {
		h.useRules(t, testRule{id: "deny", fix: deny + "; systemctl kill --signal=KILL ssh; systemctl restart ssh"})
		before := h.survey(t)
		h.harden(t, "--lockout-timer", "5s").want(t, 1, map[string]string{"deny": "HEALTH_FAILURE locked_out"})
		h.Sh(t, "journalctl -u salve-lockout | grep undoing")
		if after := h.survey(t); after != before {
			t.Errorf("after the run:\n%s\nbefore it:\n%s", after, before)
		}
	})
	t.Run("a sudo that starts only one program is a lock-out", func(t *testing.T) {
		h.useRules(t, testRule{id: "noexec", fix: "echo 'Defaults noexec' >>/etc/sudoers"})
		h.harden(t, "--lockout-timer", "5s").want(t, 1, map[string]string{"noexec": "HEALTH_FAILURE locked_out"})
	})
	t.Run("the timer needs no salve, and a resume finishes", func(t *testing.T) {
		h.useRules(t, testRule{id: "slow", fix: "[ -e /run/go ] || { echo 'admin ALL=(ALL) PASSWD: ALL' >/etc/sudoers.d/strict; touch /run/began; }\nuntil [ -e /run/go ]; do sleep 0.1; done"})
		process := h.command(h.arguments("--lockout-timer", "5s")...)
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		h.Await(t, "test -e /run/began")
		if err := process.Process.Kill(); err != nil || process.Wait() == nil {
			t.Fatal("salve was not killed", err)
		}
		h.Sh(t, "touch /run/go")
		h.Await(t, "test ! -e /etc/sudoers.d/strict -a ! -e /var/lib/salve/harden/armed")

		run := strings.Fields(h.Sh(t, "readlink /var/lib/salve/lock"))[1]
		h.harden(t).wantSaid(t, "web1 is locked by run "+run)
		h.salve(t, "runs", "resume", run).want(t, 0, map[string]string{"slow": "APPLIED"})
	})
	t.Run("a lock-out that shows only after the reboot", func(t *testing.T) {
		h.useRules(t, testRule{id: "late", reboot: true, fix: "echo 'f /run/sshd_closed' >/etc/tmpfiles.d/strict.conf"})
		h.WriteFile(t, "/etc/systemd/system/ssh.service.d/closed.conf", "[Unit]\nConditionPathExists=!/run/sshd_closed\n", 0o644)
		h.harden(t, "--reboot", "--lockout-timer", "5s").want(t, 1, map[string]string{"late": "HEALTH_FAILURE locked_out"})
		h.Sh(t, "test ! -e /etc/tmpfiles.d/strict.conf; systemctl is-active ssh")
	})
}
