//go:build integration

package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"salve/internal/host"
	"salve/internal/host/hosttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestSSH(t *testing.T) {
	t.Parallel()
	m := hosttest.Boot(t)
	m.Sh(t, `sed -i '1i echo Welcome; echo Beware >&2' /home/admin/.bashrc`)
	h := m.Connect(t)

	t.Run("facts", func(t *testing.T) {
		if facts := h.Facts(); facts.ID != "debian" || !facts.Systemd || !h.Has("dnf") || h.Has("dnf5") {
			t.Errorf("got %+v, dnf %v, dnf5 %v", facts, h.Has("dnf"), h.Has("dnf5"))
		}
	})
	t.Run("arguments and input arrive as they are, as root", func(t *testing.T) {
		args := []string{"", "a b", `'"\`, "$(id)", "`id`; id", "two\nlines\n", "*", "é\xff", strings.Repeat("x", 100_000)}
		command := host.Script(`id -u; printf '[%s]' "$NOTE" "$@"; cat; printf oops >&2; exit 255`, args...)
		command.Env, command.Stdin = []string{"NOTE=$HOME"}, []byte("in\x00put")
		got, err := h.Run(t.Context(), command)
		must(t, err)
		if want := (host.Result{Stdout: "0\n[$HOME][" + strings.Join(args, "][") + "]in\x00put", Stderr: "oops", Exit: 255}); got != want {
			t.Errorf("got %.200v", fmt.Sprint(got))
		}
	})
	t.Run("a timeout ends the command on the host", func(t *testing.T) {
		got, err := h.Run(t.Context(), host.Command{Args: []string{"sleep", "777"}, Timeout: 100 * time.Millisecond})
		must(t, err)
		if _, err := m.Try("pgrep -x sleep"); !got.TimedOut || err == nil {
			t.Errorf("got %+v; still running: %v", got, err == nil)
		}
	})
	t.Run("refusals name their cause", func(t *testing.T) {
		config, err := os.ReadFile(m.SSHConfig)
		must(t, err)
		dir := t.TempDir()
		otherKey, err := os.ReadFile(filepath.Join(filepath.Dir(m.SSHConfig), "key.pub"))
		must(t, err)
		must(t, os.WriteFile(dir+"/changed", append([]byte("web1 "), otherKey...), 0o600))
		for _, c := range []struct{ name, options, want string }{
			{"guest@web1", "", "sudo wants a password"},
			{"nobody@web1", "", "refused the login"},
			{"web1", "UserKnownHostsFile " + dir + "/none", "host key is not known"},
			{"web1", "UserKnownHostsFile " + dir + "/changed\nStrictHostKeyChecking no", "host key has changed"},
			{"web1", "Nonsense yes", "cannot use its configuration"},
		} {
			must(t, os.WriteFile(dir+"/config", append([]byte(c.options+"\n"), config...), 0o600))
			_, err := host.Connect(t.Context(), c.name, host.Settings{SSHConfig: dir + "/config"})
			wantError(t, err, c.want)
		}
	})
	t.Run("a transaction outlives its connection and its process", func(t *testing.T) {
		job := host.Script(`echo once >>/root/runs; until [ -e /root/go ]; do sleep 0.1; done; cat; echo bad >&2; exit 3`)
		job.Stdin = []byte("input")
		first := m.Connect(t)
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error, 2)
		follow := func(ctx context.Context, h *host.Host) {
			got, err := h.Transact(ctx, "job", job)
			if err == nil && got != (host.Result{Stdout: "input", Stderr: "bad\n", Exit: 3}) {
				err = fmt.Errorf("got %+v", got)
			}
			results <- err
		}
		go follow(ctx, first)
		m.Await(t, "test -e /root/runs")
		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		first.Close()
		go follow(t.Context(), h)
		m.Await(t, "pgrep -x flock")
		m.DropConnections(t)
		m.Sh(t, "systemctl kill --signal=KILL ssh; systemctl restart ssh; touch /root/go")
		must(t, <-results)
		must(t, h.AwaitTransactions(t.Context()))
		if got, err := h.Attach(t.Context(), "job"); err != nil || got.Exit != 3 || m.Sh(t, "cat /root/runs") != "once\n" {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := h.Attach(t.Context(), "other"); !errors.Is(err, host.ErrNotStarted) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("one run has the host", func(t *testing.T) {
		other, resumed := m.Connect(t), m.Connect(t)
		must(t, h.Lock(t.Context(), "run-1"))
		if locked, ok := errors.AsType[*host.LockedError](other.Lock(t.Context(), "run-10")); !ok || locked.Run != "run-1" {
			t.Fatalf("got %v", locked)
		}
		must(t, resumed.Lock(t.Context(), "run-1"))
		_, err := h.Transact(t.Context(), "", host.Cmd("true"))
		wantError(t, err, "locked by run run-1")
		must(t, h.Unlock(t.Context()))
		wantError(t, other.Lock(t.Context(), "run-2"), "locked by run run-1")
		must(t, resumed.Unlock(t.Context()))
		must(t, other.Lock(t.Context(), "run-2"))
		breaker := m.Connect(t, func(s *host.Settings) { s.BreakLock = true })
		must(t, breaker.Lock(t.Context(), "run-3"))
		must(t, breaker.Unlock(t.Context()))
	})
	t.Run("space is summed by filesystem", func(t *testing.T) {
		m.Sh(t, "mount -t tmpfs -o size=4M tmpfs /boot; mkdir /boot/a")
		must(t, h.CheckSpace(t.Context(), map[string]int64{"/boot/new/folder": 3 << 20, "/var": 3 << 20}))
		wantError(t, h.CheckSpace(t.Context(), map[string]int64{"/boot": 3 << 20, "/boot/a": 3 << 20}), "/boot on web1 has 4 MiB free, and 6 MiB are needed")
	})
	t.Run("a transaction that fills the disk says so", func(t *testing.T) {
		m.Sh(t, "mount -t tmpfs -o size=1M tmpfs /var/lib/salve")
		got, err := h.Transact(t.Context(), "", host.Cmd("cp", "/dev/zero", "/var/lib/salve/fill"))
		must(t, err)
		wantError(t, got.Err(), "No space left on device")
	})
}

func TestReboots(t *testing.T) {
	t.Parallel()
	m := hosttest.Boot(t)
	allowed := func(s *host.Settings) { s.Reboot = true }
	h := m.Connect(t, allowed)
	first, err := h.BootID(t.Context())
	must(t, err)
	if err := m.Connect(t).Reboot(t.Context(), first); !errors.Is(err, host.ErrRebootForbidden) {
		t.Fatalf("got %v", err)
	}

	must(t, h.Lock(t.Context(), "run-1"))
	cut := make(chan error)
	go func() {
		_, err := h.Transact(t.Context(), "", host.Script("trap '' TERM; touch /root/began; exec sleep 777"))
		cut <- err
	}()
	m.Await(t, "test -e /root/began")
	m.PowerCycle(t)
	if err := <-cut; !errors.Is(err, host.ErrInterrupted) {
		t.Errorf("after a power cut: got %v", err)
	}
	wantError(t, m.Connect(t).Lock(t.Context(), "run-2"), "locked by run run-1")

	second, err := h.BootID(t.Context())
	must(t, err)
	must(t, h.Reboot(t.Context(), second))
	must(t, h.Reboot(t.Context(), second))
	third, err := h.BootID(t.Context())
	must(t, err)
	if third == second || m.Boots() != 3 {
		t.Errorf("boot %s after %s, %d boots", third, second, m.Boots())
	}

	impatient := m.Connect(t, allowed, func(s *host.Settings) { s.RebootTimeout = 3 * time.Second })
	m.WriteFile(t, "/usr/local/bin/systemctl", "#!/bin/sh\necho running\n", 0o755)
	if err := impatient.Reboot(t.Context(), third); !errors.Is(err, host.ErrNotRebooted) {
		t.Errorf("with a reboot that only claims success: got %v", err)
	}
	m.Sh(t, "rm /usr/local/bin/systemctl")
	m.StayDown()
	err = host.ErrNotRebooted
	for errors.Is(err, host.ErrNotRebooted) { // Under load, even asking takes time.
		err = impatient.Reboot(t.Context(), third)
	}
	if !errors.Is(err, host.ErrNeverReturned) {
		t.Errorf("got %v", err)
	}
}

func TestBtrfsSnapshots(t *testing.T) {
	t.Parallel()
	m := hosttest.Boot(t, hosttest.Btrfs)
	h := m.Connect(t, func(s *host.Settings) { s.Reboot, s.Snapshot = true, host.SnapshotBtrfs })
	snapshots, err := h.Snapshots(t.Context())
	must(t, err)
	m.Sh(t, "echo old >/etc/version; btrfs subvolume create /srv/data")
	must(t, snapshots.Save(t.Context(), "first"))
	must(t, h.Lock(t.Context(), "run-1"))
	m.Sh(t, "echo new >/etc/version; rm /usr/sbin/nginx; echo order >/srv/data/orders")

	must(t, snapshots.Restore(t.Context(), "first"))
	if got := m.Sh(t, "cat /etc/version /srv/data/orders; systemctl is-active nginx"); got != "old\norder\nactive\n" {
		t.Errorf("got %q", got)
	}
	wantError(t, m.Connect(t).Lock(t.Context(), "run-2"), "locked by run run-1")
	must(t, snapshots.Drop(t.Context(), "first"))
	if got := m.Sh(t, "btrfs subvolume list /"); strings.Contains(got, "salve-snapshots") {
		t.Errorf("left behind:\n%s", got)
	}
	wantError(t, snapshots.Restore(t.Context(), "first"), "there is no snapshot first")
}
