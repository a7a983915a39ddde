package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A State is what runs on a host. Its lists are sorted.
type State struct {
	BootID string `json:"boot_id"`
	// Running leaves out the services that come and go on demand.
	Running []string `json:"running,omitempty"`
	// Failed includes the services that keep crashing and being restarted.
	Failed []string `json:"failed,omitempty"`
	Masked []string `json:"masked,omitempty"`
	// Ports holds the listening ports, such as "tcp/80", without those in the
	// range from which the kernel picks at random.
	Ports []string `json:"ports,omitempty"`
}

// socketsScript prints the listening sockets as "/proc/net/PROTOCOL:ROW".
const socketsScript = `
grep -sH ':0000 0A ' /proc/net/tcp /proc/net/tcp6
grep -sH ':0000 07 ' /proc/net/udp /proc/net/udp6
`

const stateScript = `cat /proc/sys/kernel/random/boot_id /proc/sys/net/ipv4/ip_local_port_range || exit
echo --` + socketsScript + `echo --
[ -d /run/systemd/system ] || { echo --; echo --; exit 0; }
units=$(systemctl list-units --state=running,failed,auto-restart --plain --no-legend --no-pager --full) || exit
printf '%s\n' "$units"
echo --
printf '%s\n' "$units" | while read -r unit _ _ sub _; do
	case $unit:$sub in *.service:running) printf '%s\0' "$unit" ;; esac
done | xargs -0r systemctl show -p Id -p Type -p UnitFileState -p TriggeredBy -p Transient --
echo --
find /etc/systemd/system /run/systemd/system -maxdepth 1 -lname /dev/null -printf '%f\n'`

// State returns what runs on the host now.
func (h *Host) State(ctx context.Context) (State, error) {
	output, err := h.Output(ctx, Script(stateScript))
	if err != nil {
		return State{}, fmt.Errorf("cannot list the units and ports of %s: %w", h.name, err)
	}
	return parseState(output)
}

func parseState(output string) (State, error) {
	part, err := sections(output, 5)
	if err != nil {
		return State{}, err
	}
	var s State
	var low, high int
	if _, err := fmt.Sscan(strings.Join(part[0], " "), &s.BootID, &low, &high); err != nil {
		return State{}, fmt.Errorf("cannot read the boot id and the port range: %w", err)
	}
	for _, socket := range parseSockets(part[1]) {
		dhcpClient := socket.protocol == "udp" && (socket.port == 68 || socket.port == 546)
		if (socket.port < low || socket.port > high) && !dhcpClient {
			s.Ports = append(s.Ports, fmt.Sprintf("%s/%d", socket.protocol, socket.port))
		}
	}
	onDemand := onDemandServices(part[3])
	for _, line := range part[2] {
		switch field := strings.Fields(line); {
		case len(field) < 4 || matchesAny(passingUnits, field[0]):
		case field[3] != "running":
			s.Failed = append(s.Failed, field[0])
		case strings.HasSuffix(field[0], ".service") && !onDemand[field[0]]:
			s.Running = append(s.Running, field[0])
		}
	}
	s.Running, s.Failed, s.Masked, s.Ports = sortedSet(s.Running), sortedSet(s.Failed), sortedSet(part[4]), sortedSet(s.Ports)
	return s, nil
}

// passingUnits belong to a login, or fail whenever a package manager is busy.
var passingUnits = []string{
	"*.scope", "run-*.service", "salve-*", "user@*", "ssh@*", "sshd@*", "*getty@*", "systemd-coredump@*",
	"dnf-makecache.service", "apt-daily.service", "apt-daily-upgrade.service",
}

// onDemandServices reads `systemctl show` for the services that were started
// by a request, and that may end when idle.
func onDemandServices(lines []string) map[string]bool {
	found := map[string]bool{}
	for block := range strings.SplitSeq(strings.Join(lines, "\n"), "\n\n") {
		property := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, "=")
			property[key] = value
		}
		requested := property["Type"] == "dbus" || property["TriggeredBy"] != ""
		found[property["Id"]] = property["Transient"] == "yes" || requested && property["UnitFileState"] != "enabled"
	}
	return found
}

type socket struct {
	protocol, inode string
	port            int
}

func parseSockets(lines []string) []socket {
	var sockets []socket
	for _, line := range lines {
		file, row, _ := strings.Cut(line, ":")
		field := strings.Fields(row)
		if len(field) < 10 {
			continue
		}
		_, hex, _ := strings.Cut(field[1], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
			sockets = append(sockets, socket{strings.TrimSuffix(strings.TrimPrefix(file, "/proc/net/"), "6"), field[9], int(port)})
		}
	}
	return sockets
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// without returns the elements of list that are not in others.
func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(others, s) })
}
