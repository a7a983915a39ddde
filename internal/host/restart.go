package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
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
// disk. "init.scope" stands for systemd itself.
func (h *Host) StaleUnits(ctx context.Context) ([]string, error) {
	var listed Result
	var group errgroup.Group
	if h.Has("needrestart") {
		// It adds interpreters whose scripts changed. If it fails, /proc must do.
		group.Go(func() (err error) {
			listed, err = h.persist(ctx, Cmd("needrestart", "-b", "-l", "-r", "l"))
			return err
		})
	}
	processes, err := h.Processes(ctx)
	if failure := group.Wait(); failure != nil {
		return nil, failure
	}
	var units []string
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
	return sortedSet(slices.DeleteFunc(units, func(unit string) bool { return !restartable(unit) })), err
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
	for _, unit := range sortedSet(slices.Clone(units)) {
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
// job, so that systemd orders them. A daemon that could not read its
// configuration would lock everybody out, so sshd is asked first.
const restartScript = `
for unit; do
	shift
	case $unit in
	init.scope) systemctl daemon-reexec || echo "$unit could not be run again"; continue ;;
	ssh.service | sshd.service)
		said=$(sshd -t 2>&1) || { echo "$unit was left running, as it could not start again:" $said; continue; } ;;
	esac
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

// Restart restarts the units that are neither spared nor unsafe.
func (h *Host) Restart(ctx context.Context, units []string) (Restarts, error) {
	done := h.PlanRestarts(units)
	if len(done.Restarted) == 0 {
		return done, nil
	}
	command := Script("set -f"+restartScript, done.Restarted...)
	command.Timeout = h.settings.RebootTimeout
	result, err := h.Transact(ctx, "", command)
	if err != nil {
		return done, fmt.Errorf("cannot restart %s on %s: %w", strings.Join(done.Restarted, ", "), h.name, err)
	}
	if result.Exit != 0 {
		done.Failed = append(done.Failed, Problem{strings.Join(done.Restarted, ", "), result.Err().Error()})
	}
	for line := range strings.Lines(result.Stdout) {
		unit, detail, _ := strings.Cut(strings.TrimSpace(line), " ")
		done.Failed = append(done.Failed, Problem{unit, strings.TrimSuffix(detail, ":")})
		done.Restarted = without(done.Restarted, []string{unit})
	}
	if slices.ContainsFunc(done.Restarted, isSSHD) {
		if err := h.FreshLogin(ctx); err != nil {
			done.Failed = append(done.Failed, Problem{LoginCheck, err.Error()})
		}
	}
	return done, ctx.Err()
}
