package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/lists"
)

// managerUnit is the unit of systemd itself, which is restarted in place.
const managerUnit = "init.scope"

// unsafeUnits could cut salve off, end people's sessions or stop every guest
// and container. Only a reboot renews them.
var unsafeUnits = []string{
	"dbus*", "systemd-logind", "user@*", "*getty*", "rc-local", "emergency", "rescue", "auditd", "cloud-*",
	"gdm*", "sddm", "lightdm", "xdm", "display-manager",
	"network", "networking", "ifup@*", "NetworkManager*", "systemd-networkd", "wicked*", "wpa_supplicant*", "dhcpcd*", "ModemManager",
	"firewalld", "nftables", "iptables", "ufw", "frr", "bird*", "ovs*", "openvswitch*",
	"openvpn*", "wg-quick@*", "tailscaled", "zerotier-one", "strongswan*", "ipsec", "teleport", "*ssm-agent*", "ssh@*", "sshd@*",
	"docker", "containerd", "crio", "libvirtd", "virtlogd", "virtqemud", "lxc*", "lxd", "systemd-nspawn@*",
	"iscsid", "multipathd", "apt-daily*", "unattended-upgrades", "salve-*",
}

// StaleUnits returns the services that run code which has been replaced on
// disk: any that they have mapped, and those of the changed files that they have
// read. "init.scope" stands for systemd itself.
func (h *Host) StaleUnits(ctx context.Context, changed ...string) ([]string, error) {
	var listed Result
	var group errgroup.Group
	if h.Has("needrestart") {
		// It adds interpreters whose scripts changed. If it fails, /proc must do.
		group.Go(func() (err error) {
			listed, err = h.runWithReconnect(ctx, Cmd("needrestart", "-b", "-l", "-r", "l"))
			return err
		})
	}
	processes, err := h.ProcessesUsing(ctx, changed)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	units, err := h.olderThanTheirCode(ctx, processes)
	for _, p := range processes {
		// Logins may count as part of sshd's unit, and outlive its restart.
		if len(p.Stale) > 0 && (p.Listening || !isSSHD(p.Unit)) {
			units = append(units, p.Unit)
		}
	}
	for line := range strings.Lines(listed.Stdout) {
		if unit, ok := strings.CutPrefix(strings.TrimSpace(line), "NEEDRESTART-SVC: "); ok && !isSSHD(unit) {
			units = append(units, unit)
		}
	}
	return lists.Set(slices.DeleteFunc(units, func(unit string) bool { return !restartable(unit) })), err
}

// olderScript reads lines of a unit and a file. It prints the running units that
// started before their file last changed, or whose file is gone.
const olderScript = `while read -r unit file; do
	[ "$unit" != "${older:-}" ] || continue
	if [ -z "$(find "$file" -maxdepth 0 ! -cnewer "/run/systemd/units/invocation:$unit" 2>/dev/null)" ]; then
		older=$unit
		! systemctl --quiet is-active -- "$unit" </dev/null || echo "$unit"
	fi
done`

// olderThanTheirCode returns the units whose processes have read files that are newer.
func (h *Host) olderThanTheirCode(ctx context.Context, processes []Process) ([]string, error) {
	var lines []string
	for _, p := range processes {
		for _, file := range p.Read {
			lines = append(lines, p.Unit+" "+file+"\n")
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	command := Script(olderScript)
	command.Stdin = []byte(strings.Join(lists.Set(lines), ""))
	output, err := h.Output(ctx, command)
	return strings.Fields(output), err
}

// restartable leaves out logins, which are their users' to end.
func restartable(unit string) bool {
	return unit == managerUnit || strings.HasSuffix(unit, ".service") && !matchesAny([]string{"user@*", "ssh@*", "sshd@*"}, unit)
}

func isSSHD(unit string) bool { return unit == "ssh.service" || unit == "sshd.service" }

// Restarts sorts units by what becomes of them.
type Restarts struct {
	Restarted []string `json:"restarted,omitempty"`
	// Spared holds those that the user named.
	Spared []string `json:"spared,omitempty"`
	// Unsafe holds those that only a reboot can renew.
	Unsafe []string  `json:"unsafe,omitempty"`
	Failed []Problem `json:"failed,omitempty"`
}

// PlanRestarts says what [Host.Restart] would do. Anything but a service or
// systemd itself is left out.
func (h *Host) PlanRestarts(units []string) Restarts {
	var plan Restarts
	for _, unit := range lists.Set(units) {
		short := strings.TrimSuffix(unit, ".service")
		switch {
		case !restartable(unit):
		case matchesAny(h.settings.NoRestart, unit) || matchesAny(h.settings.NoRestart, short):
			plan.Spared = append(plan.Spared, unit)
		case matchesAny(unsafeUnits, short) || unit == h.ownUnit:
			plan.Unsafe = append(plan.Unsafe, unit)
		default:
			plan.Restarted = append(plan.Restarted, unit)
		}
	}
	return plan
}

// restartScript prints "UNIT cause" for each failure. The units restart in one
// job, so that systemd orders them.
const restartScript = `
for unit; do
	shift
	if [ "$unit" = init.scope ]; then systemctl daemon-reexec || echo "$unit could not be run again"; continue; fi
	set -- "$@" "$unit"
done
[ $# -gt 0 ] || exit 0
[ "$(systemctl show -p NeedDaemonReload -- "$@" | grep -c =yes)" = 0 ] || systemctl daemon-reload
systemctl reset-failed -- "$@"
systemctl restart -- "$@" && exit 0
for unit; do
	systemctl --quiet is-active -- "$unit" ||
		echo "$unit did not start again:" $(journalctl --quiet --no-pager --output=cat --lines=2 "_SYSTEMD_UNIT=$unit")
done`

// Restart restarts the units that are neither spared nor unsafe. One whose
// configuration fails its test is left running, as it could not start again.
func (h *Host) Restart(ctx context.Context, units []string) (Restarts, error) {
	done := h.PlanRestarts(units)
	tests := slices.DeleteFunc(slices.Clone(configTests()), func(t configTest) bool { return !lists.Overlap(t.Units, done.Restarted) })
	invalid, err := h.testConfigs(ctx, tests)
	for _, p := range invalid {
		done.Failed = append(done.Failed, Problem{Check: p.Unit, Detail: "was left running, as its configuration " + p.Detail, Unit: p.Unit, kind: badConfig})
		done.Restarted = lists.Without(done.Restarted, []string{p.Unit})
	}
	if err != nil || len(done.Restarted) == 0 {
		return done, err
	}
	command := Script("set -f"+restartScript, done.Restarted...)
	command.Timeout = h.settings.RebootTimeout
	result, err := h.Transact(ctx, "", command)
	if err != nil {
		return done, fmt.Errorf("cannot restart %s on %s: %w", strings.Join(done.Restarted, ", "), h.name, err)
	}
	if result.Exit != 0 {
		done.Failed = append(done.Failed, Problem{Check: strings.Join(done.Restarted, ", "), Detail: result.Err().Error()})
	}
	for line := range strings.Lines(result.Stdout) {
		unit, detail, _ := strings.Cut(strings.TrimSpace(line), " ")
		done.Failed = append(done.Failed, Problem{Check: unit, Detail: strings.TrimSuffix(detail, ":"), Unit: unit, kind: down})
		done.Restarted = lists.Without(done.Restarted, []string{unit})
	}
	if slices.ContainsFunc(done.Restarted, isSSHD) {
		if err := h.FreshLogin(ctx); err != nil {
			done.Failed = append(done.Failed, Problem{Check: LoginCheck, Detail: err.Error()})
		}
	}
	return done, ctx.Err()
}
