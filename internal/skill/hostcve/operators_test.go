//go:build integration && linux

package hostcve_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/dnf/dnftest"
)

// onTerminal runs salve under script(1), and types a line once it has asked for the password.
func (o *operator) onTerminal(line string, args ...string) (screen string, err error) {
	salve, log := o.command(), filepath.Join(o.TempDir(), "screen")
	c := exec.Command("sh", "-c", `log=$1 line=$2; shift 2
		{ until grep -qs 'sudo password:' "$log" && stty -F "$(cat "$log.tty")" | grep -qw -e -echo; do sleep 0.1; done; printf '%s\n' "$line"; } |
			script -qefc "tty >$log.tty; $*" "$log"`, "terminal", log, line, program)
	c.Args, c.Env = append(c.Args, args...), salve.Env
	output, err := c.CombinedOutput()
	return string(output), err
}

func TestASudoPassword(t *testing.T) {
	const password = ` it's "$ecret" \n`
	o := rpmOperator(t, dnftest.Clean(2))
	o.sh(`printf 'admin:%s\n' "$1" | chpasswd; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`, password)
	secret := filepath.Join(t.TempDir(), "web1")
	if err := os.WriteFile(secret, []byte(password+"\r\nlogin: admin\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := "cat " + filepath.Dir(secret) + "/$SALVE_HOST # hunter2"

	o.patchByDefault().exits(2).says("sudo wants a password").says("--sudo-password-command")
	o.patchByDefault("-K").exits(2).says("needs a terminal")
	o.patchByDefault("--sudo-password-command", "echo hunter2").exits(2).says("sudo refused the password")
	o.host.Await(t, "journalctl -t sudo | grep -q '1 incorrect password attempt'")

	e := o.patchByDefault("--verbose", "--sudo-password-command", command).exits(0).counts(map[harness.Outcome]int{harness.Applied: 2})
	o.runs("revert", e.Run).exits(2).says("sudo wants a password")
	screen, err := o.onTerminal(password, "runs", "revert", e.Run, "--yes", "-K")
	if err != nil {
		t.Errorf("%v\n%s", err, screen)
	}
	o.has("lib01", "1", "lib02", "1")

	written := []string{screen, e.said, o.sh("journalctl --no-pager; find /var/lib/salve /run/salve -type f -exec cat {} +")}
	err = filepath.WalkDir(o.home, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		written = append(written, string(text))
		return err
	})
	if all := strings.Join(written, "\n"); err != nil || strings.Contains(all, "$ecret") || strings.Contains(all, "hunter2") {
		t.Errorf("a password or its command was stored or shown (%v)", err)
	}

	t.Log("a password that sudo no longer asks for does not reach the command")
	h, err := host.Connect(host.WithSudoPassword(t.Context(), host.PasswordCommand(command)), o.host.Name, o.host.Settings())
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	for range 2 {
		for _, input := range []string{"", "one\ntwo"} {
			if got, err := h.Output(t.Context(), host.Command{Args: []string{"cat"}, Stdin: []byte(input)}); got != input || err != nil {
				t.Errorf("the command read %q (%v), want %q", got, err, input)
			}
		}
		o.sh("echo 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin")
	}
}

func TestADryRunOfARevert(t *testing.T) {
	o := rpmOperator(t, dnftest.Upgrade("app", dnftest.Build{}, dnftest.Build{Tags: "Requires: helper"}), dnftest.Case{Offered: []dnftest.Build{{Name: "helper", Version: "1"}}})
	e := o.patchByDefault().exits(0)
	_, events := o.events()
	preview := func(flags ...string) (string, int) {
		c := o.command(append([]string{"runs", "revert", e.Run, "--dry-run"}, flags...)...)
		output, _ := c.Output() // The exit code tells.
		return string(output), c.ProcessState.ExitCode()
	}
	if text, code := preview(); code != 0 || !strings.Contains(text, "undo RLSA-2026:app\n") || !strings.Contains(text, "take app 2-1 back to 1-1\n") || !strings.Contains(text, "remove helper 1-1\n") {
		t.Errorf("exit code %d:\n%s", code, text)
	}
	o.sh("rm -r /var/lib/salve/checkpoints")
	var plan struct{ Targets []harness.RevertPlan }
	if text, code := preview("--format", "json"); code != 1 || json.Unmarshal([]byte(text), &plan) != nil || !strings.Contains(plan.Targets[0].Error, "no longer on the host") {
		t.Errorf("exit code %d:\n%s", code, text)
	}
	o.has("app", "2", "helper", "1")
	if _, after := o.events(); len(after) != len(events) {
		t.Errorf("a dry run has logged %+v", after[len(events):])
	}
}
