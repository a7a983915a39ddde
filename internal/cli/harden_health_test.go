//go:build integration

package cli

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/hosttest"
)

// changePassword is how a person would.
const changePassword = `printf 'Vx7#kq-Plum-93!w\nVx7#kq-Plum-93!w\n' | passwd guest`

// hardenWithDefaults runs each scenario on a host with needrestart and dpkg-repack,
// and on one without, with no flag about health. They mostly wait, so all run at once.
func hardenWithDefaults(t *testing.T, scenarios map[string]func(*testing.T, *hardening)) {
	t.Parallel()
	var all sync.WaitGroup
	for name, scenario := range scenarios {
		for kind, tools := range map[string]hosttest.Option{"bare": hosttest.Bare, "equipped": hosttest.Equipped} {
			all.Go(func() {
				t.Run(name+"/"+kind, func(t *testing.T) {
					scenario(t, &hardening{Machine: hosttest.Boot(t, tools), home: t.TempDir(), defaults: true})
				})
			})
		}
	}
	all.Wait()
}

// amidOthers hardens with a fix that waits while others write, and then runs the given text.
func (h *hardening) amidOthers(t *testing.T, then string) hardened {
	t.Helper()
	h.Sh(t, "echo old >/etc/app.conf")
	h.useRules(t, testRule{id: "slow", fix: "name=app; echo strict >>/etc/$name.conf; touch /run/began\nuntil [ -e /run/go ]; do sleep 0.1; done\n" + then})
	var stdout, stderr bytes.Buffer
	process := h.command(h.arguments()...)
	process.Stdout, process.Stderr = &stdout, &stderr
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Process.Kill() }) // It has ended, unless the test failed.
	h.Await(t, "test -e /run/began")
	h.Sh(t, "echo key >/etc/ssh/deploy.key; mkdir -p /etc/cron.d; echo job >/etc/cron.d/job; echo '# edit' >>/etc/hosts; echo tuned >>/etc/app.conf; touch /run/go")
	_ = process.Wait() // The result tells.
	t.Log(&stderr)
	run := hardened{exit: process.ProcessState.ExitCode()}
	if err := json.Unmarshal(stdout.Bytes(), &run); err != nil {
		t.Fatal(err)
	}
	return run
}

// wantNothingLost checks that each of the others' writes is in the file that the result names for it.
func (h *hardening) wantNothingLost(t *testing.T, run hardened, undone ...string) {
	t.Helper()
	files := run.Targets[0].Files
	for path, text := range map[string]string{"/etc/ssh/deploy.key": "key", "/etc/cron.d/job": "job", "/etc/hosts": "# edit", "/etc/app.conf": "tuned"} {
		if !slices.ContainsFunc(files, func(f harness.File) bool {
			_, err := h.Try(`grep -qF "$1" "${2:-$3}"`, text, f.Copy, f.Path)
			return f.Path == path && f.Undone == slices.Contains(undone, path) && err == nil
		}) {
			t.Errorf("%s is not accounted for as it should be: %+v", path, files)
		}
	}
	h.Sh(t, `[ "$(cat /etc/app.conf)" = old ]; test ! -e /etc/rules`)
}

func TestHardenLeavesAHostWhole(t *testing.T) {
	hardenWithDefaults(t, map[string]func(*testing.T, *hardening){
		"a fix names a PAM module that is missing": func(t *testing.T, h *hardening) {
			const adds = "echo 'password requisite pam_%s.so' >>/etc/pam.d/common-password"
			h.useRules(t,
				testRule{id: "quality", fix: strings.ReplaceAll(adds, "%s", "pwquality")},
				testRule{id: "package", fix: `DEBIAN_FRONTEND=noninteractive apt-get install -y "libpam-pwquality"`},
				testRule{id: "builds_on", requires: "quality"},
				testRule{id: "unknown", fix: strings.ReplaceAll(adds, "%s", "unheard_of")},
			)
			h.harden(t).want(t, 1, map[string]string{
				"quality": "NOT_ATTEMPTED needs", "builds_on": "NOT_ATTEMPTED needs", "package": "NOT_ATTEMPTED irreversible", "unknown": "HEALTH_FAILURE bad_config",
			})
			h.Sh(t, changePassword)
		},
		"others write during a fix that is undone": func(t *testing.T, h *hardening) {
			// The helper's file is not traced to the fix, and nginx cannot start with it.
			h.Sh(t, "echo 'echo nonsense\\; >/etc/nginx/conf.d/strict.conf' >/srv/helper")
			run := h.amidOthers(t, "sh /srv/helper")
			run.want(t, 1, map[string]string{"slow": "HEALTH_FAILURE bad_config"})
			h.wantNothingLost(t, run, "/etc/app.conf")
			h.Sh(t, "nginx -t; curl -fsS localhost")
		},
		"a service dies some time after a fix": func(t *testing.T, h *hardening) {
			h.WriteFile(t, "/etc/systemd/system/late.service", "[Service]\nExecStart=/bin/sh -c '[ ! -e /etc/late.conf ] && sleep infinity; sleep 8; exit 1'\n", 0o644)
			h.Sh(t, "systemctl daemon-reload; systemctl start late")
			h.useRules(t, testRule{id: "late", fix: "touch /etc/late.conf"})
			h.harden(t).want(t, 1, map[string]string{"late": "HEALTH_FAILURE unhealthy"})
			h.Sh(t, "systemctl is-active late")
		},
	})
}

func TestHardenRevertsLoseNothing(t *testing.T) {
	t.Parallel()
	h := newHardening(t)
	const reset = "rm -f /run/began /run/go /etc/ssh/deploy.key /etc/cron.d/job; sed -i /edit/d /etc/hosts"
	t.Run("the next day", func(t *testing.T) {
		run := h.amidOthers(t, "")
		run.want(t, 0, nil)
		h.wantNothingLost(t, h.salve(t, "runs", "revert", run.Run, "--yes"), "/etc/app.conf")
		h.Sh(t, reset)
	})
	t.Run("a checkpoint of the first release, which traced nothing", func(t *testing.T) {
		run := h.amidOthers(t, "")
		h.Sh(t, `cd /var/lib/salve/harden/"$1"-*; rm tracing files.left; echo 'exit 1' >program`, run.Run)
		db, err := sql.Open("sqlite", filepath.Join(h.home, "state", "salve.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.Exec(`UPDATE events SET body = json_set(json_remove(CAST(body AS TEXT), '$.data.state.active', '$.data.state.services'), '$.data.version', 1) WHERE kind = 'applying'`); err != nil {
			t.Fatal(err)
		}
		h.wantNothingLost(t, h.salve(t, "runs", "revert", run.Run, "--yes"), "/etc/app.conf", "/etc/hosts", "/etc/cron.d/job", "/etc/ssh/deploy.key")
	})
}

func TestHardenFindsAnOrdinaryFixThatLocksTheBoot(t *testing.T) {
	t.Parallel()
	h := newHardening(t)
	h.useRules(t, testRule{id: "sly", fix: "echo 'f /run/sshd_closed' >/etc/tmpfiles.d/strict.conf"}, testRule{id: "sound", reboot: true})
	h.WriteFile(t, "/etc/systemd/system/ssh.service.d/closed.conf", "[Unit]\nConditionPathExists=!/run/sshd_closed\n", 0o644)
	h.harden(t, "--reboot", "--lockout-timer", "8s").want(t, 1, map[string]string{"sly": "HEALTH_FAILURE locked_out", "sound": "APPLIED"})
	h.Sh(t, "test ! -e /etc/tmpfiles.d/strict.conf; test ! -e /var/lib/salve/harden/armed; systemctl is-active ssh")
}
