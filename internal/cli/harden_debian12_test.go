//go:build integration && slow

package cli

import (
	"os"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/hosttest"
)

// The profile has a fix that adds pam_pwquality.so, and another that installs it. Two
// of its rules for sudo lock salve out, and each wait for the timer makes this slow.
func TestHardenDebian12(t *testing.T) {
	t.Parallel()
	h := &hardening{Machine: hosttest.Boot(t, hosttest.Bare), home: t.TempDir(), defaults: true}
	h.flags = []string{h.Name, "--profile", "anssi_bp28_intermediary", "--content", os.Getenv("SALVE_TEST_SSG")}
	before := h.survey(t)
	// A test host shares these settings of the kernel with the machine around it.
	run := h.harden(t, "--skip-rule", "sysctl_kernel_*", "--skip-rule", "sysctl_fs_*", "--skip-rule", "sysctl_vm_*", "--skip-rule", "sysctl_net_core_*")
	run.want(t, 1, map[string]string{
		"accounts_password_pam_retry": "NOT_ATTEMPTED needs", "package_pam_pwquality_installed": "NOT_ATTEMPTED irreversible",
		"accounts_password_pam_minlen": "NOT_ATTEMPTED needs",
		"sudo_add_noexec":              "HEALTH_FAILURE locked_out", "sudo_add_requiretty": "HEALTH_FAILURE locked_out",
	})
	if len(run.Scores) != 1 || run.Scores[0].After.Percent <= run.Scores[0].Before.Percent {
		t.Fatalf("the score did not rise: %+v", run.Scores)
	}
	for _, item := range run.Items {
		if item.Outcome != harness.Applied && item.Outcome != harness.NotAttempted {
			t.Log(item.ID, item.Outcome, item.Cause, item.Detail)
		}
	}
	t.Logf("%+v; %v; %+v", run.Scores[0], run.Counts(), run.Targets[0])
	if err := h.Connect(t).FreshLogin(t.Context()); err != nil {
		t.Errorf("a login with sudo: %v", err)
	}
	h.Sh(t, "cp -a /etc/shadow /root/shadow; "+changePassword+"; cp -a /root/shadow /etc/shadow; su guest -c true")

	h.salve(t, "runs", "revert", run.Run, "--yes").want(t, 0, nil)
	if after := h.survey(t); after != before {
		t.Errorf("after the revert:\n%s\nbefore the run:\n%s", after, before)
	}
}
