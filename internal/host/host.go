// Package host works on a Linux host, through the system's ssh or directly.
// It installs nothing there: it needs a POSIX shell, coreutils, findutils and
// util-linux.
package host

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// StateDir holds all that salve keeps on a host. Only root can read it.
const StateDir = "/var/lib/salve"

// DefaultRebootTimeout is how long a host may stay away, unless set.
const DefaultRebootTimeout = 10 * time.Minute

// Facts are what a host said of itself at login.
type Facts struct {
	// These are the fields of os-release.
	ID, IDLike, VersionID, PrettyName string
	// ReleasePin is the release that dnf's variables hold the host to, if any.
	ReleasePin string
	// Systemd says whether systemd runs the host.
	Systemd bool
}

// A Host is a machine on which salve is root. It is safe for concurrent use.
type Host struct {
	name      string
	settings  Settings
	transport transport
	sudo      bool
	// password is sudo's, if it wants one.
	password string
	facts    Facts
	programs []string
	// ownUnit is the unit that salve itself runs in, on a local host.
	ownUnit string
	// startTimes holds how long each service has taken to become healthy.
	startTimes sync.Map

	mu sync.Mutex
	// claim is what this process wrote into the host's lock, if it holds it.
	claim string
}

var knownPrograms = []string{"dnf", "dnf5", "yum", "rpm", "apt-get", "dpkg", "needrestart", "oscap", "btrfs"}

const factsScript = `
id -u
if [ -d /run/systemd/system ]; then echo systemd; else echo; fi
for program; do command -v "$program" >/dev/null && printf '%s ' "$program"; done; echo
grep -E '^0::|:name=systemd:' /proc/self/cgroup | head -n 1 | tr -d '\n'; echo
ID= ID_LIKE= VERSION_ID= PRETTY_NAME=
for file in /etc/os-release /usr/lib/os-release; do [ -r "$file" ] && . "$file" && break; done
printf '%s\n' "$ID" "$ID_LIKE" "$VERSION_ID" "$PRETTY_NAME" "$(uname -s)"
cat /etc/dnf/vars/releasever /etc/yum/vars/releasever 2>/dev/null; echo`

// Connect logs in to the host that ssh knows by name, and finds the way to
// root. For a local host, name is only a label.
func Connect(ctx context.Context, name string, settings Settings) (*Host, error) {
	settings.RebootTimeout = cmp.Or(settings.RebootTimeout, DefaultRebootTimeout)
	h := &Host{name: name, settings: settings, transport: local{}}
	if !settings.Local {
		remote, err := newSSH(ctx, settings.destination(name), settings.SSHConfig, settings.Routes[name])
		if err != nil {
			return nil, err
		}
		h.transport = remote
	}
	if err := h.learnFacts(ctx); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *Host) learnFacts(ctx context.Context) error {
	result, err := h.Run(ctx, Script(factsScript, knownPrograms...))
	if err != nil {
		return err
	}
	line := strings.Split(result.Stdout, "\n")
	if len(line) < 10 || line[8] != "Linux" {
		return fmt.Errorf("%s is not a Linux host", h.name)
	}
	h.programs = strings.Fields(line[2])
	h.facts = Facts{ID: line[4], IDLike: line[5], VersionID: line[6], PrettyName: line[7], ReleasePin: strings.TrimSpace(line[9]), Systemd: line[1] != ""}
	if h.settings.Local {
		h.ownUnit = unitOf(line[3])
	}
	if line[0] != "0" {
		return h.becomeRoot(ctx)
	}
	return nil
}

// Name returns the name that the host was given by.
func (h *Host) Name() string { return h.name }

// Facts returns what the host said of itself at login.
func (h *Host) Facts() Facts { return h.facts }

// Has reports whether the host had one of these programs at login: dnf, dnf5,
// yum, rpm, apt-get, dpkg, needrestart, oscap or btrfs.
func (h *Host) Has(program string) bool { return slices.Contains(h.programs, program) }

// Close ends the connection. It leaves the lock and any transaction alone.
func (h *Host) Close() error { return h.transport.close() }

var (
	hostName = regexp.MustCompile(`^(ssh://)?[A-Za-z0-9_:\[][A-Za-z0-9_.:@%+\[\]-]{0,254}$`)
	// A plainName is safe as a file's name, a unit's name and an argument.
	plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)
)

// CheckName returns an error unless name is a destination for ssh, and nothing
// that ssh, or a ProxyCommand's shell, could take for something else.
func CheckName(name string) error {
	if !hostName.MatchString(name) || strings.Contains(name, "@-") {
		return Hinted(fmt.Errorf("%q is not a host name", name), "name a host as you would to ssh: web1, admin@web1 or ssh://admin@web1:2222")
	}
	return nil
}

func checkPlain(kind, name string) error {
	if !plainName.MatchString(name) {
		return fmt.Errorf("%q is not a valid %s name", name, kind)
	}
	return nil
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
