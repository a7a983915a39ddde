package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"salve/internal/lists"
)

// A State is what runs on a host. Its lists are sorted. Its JSON is a stored
// format, in which older records lack the fields from Active on.
type State struct {
	BootID string `json:"boot_id"`
	// Running leaves out the services that come and go on demand.
	Running []string `json:"running,omitempty"`
	// Failed includes the services that wait to be restarted after a crash.
	Failed []string `json:"failed,omitempty"`
	Masked []string `json:"masked,omitempty"`
	// Ports holds the listening ports, such as "tcp/80", without those in the
	// range from which the kernel picks at random.
	Ports []string `json:"ports,omitempty"`

	// Active holds every service, socket and timer that is up or starting, and
	// Stopped the installed ones that are neither that nor failed.
	Active  []string `json:"active,omitempty"`
	Stopped []string `json:"stopped,omitempty"`
	Enabled []string `json:"enabled,omitempty"`
	// Services describes the active and the failed ones.
	Services map[string]Service `json:"services,omitempty"`

	// Only [Host.Survey] fills in the rest.

	// Owners gives the unit that listens on a port.
	Owners map[string]string `json:"owners,omitempty"`
	// Invalid names the configuration tests that fail.
	Invalid []string `json:"invalid,omitempty"`
}

// A Service is what systemd says of one.
type Service struct {
	// Invocation changes with each start, and Restarts counts those after a crash.
	Invocation string `json:"invocation,omitempty"`
	Restarts   int    `json:"restarts,omitempty"`
	// Age is the time since its latest start.
	Age time.Duration `json:"age,omitempty"`
	// Disabled says that it does not start at boot.
	Disabled bool `json:"disabled,omitempty"`
	// Triggers are the sockets and timers that start it.
	Triggers []string `json:"triggers,omitempty"`

	onDemand, waitsToRestart bool
}

// cycles reports whether the service ends and is restarted as a matter of course,
// as some workers do.
func (s Service) cycles() bool { return s.Restarts >= 3 && s.Age > 0 && s.Age < time.Minute }

// socketsScript prints the listening sockets as "/proc/net/PROTOCOL:ROW".
const socketsScript = `
grep -sH ':0000 0A ' /proc/net/tcp /proc/net/tcp6
grep -sH ':0000 07 ' /proc/net/udp /proc/net/udp6
`

const stateScript = `cat /proc/sys/kernel/random/boot_id /proc/sys/net/ipv4/ip_local_port_range /proc/uptime || exit
echo --` + socketsScript + `echo --
[ -d /run/systemd/system ] || { echo --; echo --; exit 0; }
units=$(systemctl list-units --state=running,failed,activating,reloading,listening,waiting --plain --no-legend --no-pager --full) || exit
printf '%s\n' "$units"
echo --
printf '%s\n' "$units" | while read -r unit _; do
	case $unit in *.service) printf '%s\0' "$unit" ;; esac
done | xargs -0r systemctl show -p Id,Type,SubState,UnitFileState,TriggeredBy,Transient,InvocationID,NRestarts,ExecMainStartTimestampMonotonic --
echo --
find /etc/systemd/system /run/systemd/system -maxdepth 2 \( -path '*.wants/*' -printf 'enabled %f\n' -o -lname /dev/null -printf 'masked %f\n' \)
find -H /etc/systemd/system /lib/systemd/system /usr/local/lib/systemd/system -maxdepth 1 -type f \
	\( -name '*.service' -o -name '*.socket' -o -name '*.timer' \) -printf 'installed %f\n' 2>/dev/null
find /etc/init.d/ -maxdepth 1 -type f -printf 'installed %f.service\n' 2>/dev/null
exit 0`

// State returns what runs on the host now.
func (h *Host) State(ctx context.Context) (State, error) {
	output, err := h.Output(ctx, Script(stateScript))
	if err != nil {
		return State{}, fmt.Errorf("cannot list the units and ports of %s: %w", h.name, err)
	}
	return parseState(output)
}

// Survey returns the state to compare with after a change.
func (h *Host) Survey(ctx context.Context) (State, error) {
	var (
		s         State
		processes []Process
		invalid   []Problem
		group     errgroup.Group
	)
	group.Go(func() (err error) { s, err = h.State(ctx); return err })
	group.Go(func() (err error) { processes, err = h.Processes(ctx); return err })
	group.Go(func() (err error) { invalid, err = h.testConfigs(ctx, configTests()); return err })
	if err := group.Wait(); err != nil {
		return State{}, err
	}
	s.Owners = map[string]string{}
	for _, p := range processes {
		for _, port := range p.Ports {
			if slices.Contains(s.Ports, port) && strings.HasSuffix(p.Unit, ".service") {
				s.Owners[port] = p.Unit
			}
		}
	}
	for _, problem := range invalid {
		s.Invalid = append(s.Invalid, problem.Check)
	}
	return s, nil
}

func parseState(output string) (State, error) {
	part, err := sections(output, 5)
	if err != nil {
		return State{}, err
	}
	var s State
	var low, high int
	var uptime float64
	if _, err := fmt.Sscan(strings.Join(part[0], " "), &s.BootID, &low, &high, &uptime); err != nil {
		return State{}, fmt.Errorf("cannot read the boot id and the port range: %w", err)
	}
	for _, socket := range parseSockets(part[1]) {
		dhcpClient := socket.protocol == "udp" && (socket.port == 68 || socket.port == 546)
		if (socket.port < low || socket.port > high) && !dhcpClient {
			s.Ports = append(s.Ports, socket.String())
		}
	}
	s.Services = parseServices(part[3], time.Duration(uptime*float64(time.Second)))
	for _, line := range part[2] {
		field := strings.Fields(line)
		if len(field) < 4 || matchesAny(passingUnits, field[0]) {
			continue
		}
		unit, active, sub := field[0], field[2], field[3]
		if active == "failed" || strings.HasPrefix(sub, "auto-restart") {
			s.Failed = append(s.Failed, unit)
			continue
		}
		s.Active = append(s.Active, unit)
		if service, ok := s.Services[unit]; ok && active != "activating" && !service.onDemand {
			s.Running = append(s.Running, unit)
		}
	}
	files := map[string][]string{}
	for _, line := range part[4] {
		kind, unit, _ := strings.Cut(line, " ")
		files[kind] = append(files[kind], unit)
	}
	s.Running, s.Failed, s.Active, s.Ports = lists.Set(s.Running), lists.Set(s.Failed), lists.Set(s.Active), lists.Set(s.Ports)
	s.Masked, s.Enabled = lists.Set(files["masked"]), lists.Set(files["enabled"])
	s.Stopped = lists.Without(lists.Set(files["installed"]), slices.Concat(s.Active, s.Failed))
	return s, nil
}

// passingUnits belong to a login, or fail whenever a package manager is busy.
var passingUnits = []string{
	"*.scope", "run-*.service", "salve-*", "user@*", "ssh@*", "sshd@*", "*getty@*", "systemd-coredump@*",
	"dnf-makecache.service", "apt-daily.service", "apt-daily-upgrade.service",
}

// parseServices reads `systemctl show`.
func parseServices(lines []string, uptime time.Duration) map[string]Service {
	services := map[string]Service{}
	for block := range strings.SplitSeq(strings.Join(lines, "\n"), "\n\n") {
		property := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, "=")
			property[key] = value
		}
		if property["Id"] == "" || matchesAny(passingUnits, property["Id"]) {
			continue
		}
		s := Service{Invocation: property["InvocationID"], Disabled: property["UnitFileState"] == "disabled", Triggers: strings.Fields(property["TriggeredBy"])}
		s.Restarts, _ = strconv.Atoi(property["NRestarts"])
		if started, _ := strconv.ParseInt(property["ExecMainStartTimestampMonotonic"], 10, 64); started > 0 {
			s.Age = max(0, uptime-time.Duration(started)*time.Microsecond)
		}
		// One that a request started may end when it is idle.
		requested := property["Type"] == "dbus" || len(s.Triggers) > 0
		s.onDemand = property["Transient"] == "yes" || requested && property["UnitFileState"] != "enabled"
		s.waitsToRestart = strings.HasPrefix(property["SubState"], "auto-restart")
		services[property["Id"]] = s
	}
	return services
}

type socket struct {
	protocol, inode string
	port            int
}

func (s socket) String() string { return fmt.Sprintf("%s/%d", s.protocol, s.port) }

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
