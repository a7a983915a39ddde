//go:build integration && linux

package hosttest

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"salve/internal/host"
)

//go:embed boot.sh
var bootScript string

// patience is long enough for a machine under heavy load.
const patience = 3 * time.Minute

// A Machine is a booted test host.
type Machine struct {
	// Name is what the ssh configuration at SSHConfig calls it. The user is admin,
	// who may use sudo; root and guest, who may not, can log in too.
	Name, SSHConfig string
	// Equipped is set by the option of that name.
	Equipped bool

	*sandbox
	// root is the image that it is a clone of.
	root       Image
	filesystem string
	bare       bool
	gate       *gate

	mu       sync.Mutex
	nspawn   *os.Process
	off      chan struct{} // closed when the machine has stopped for good
	lastWord error
	boots    int
	stayDown bool
}

// An Option changes a machine before its first boot.
type Option func(*Machine)

// Btrfs puts the root in the subvolume @, which is the default one.
func Btrfs(m *Machine) { m.filesystem = "btrfs" }

// DNF5 boots [ImageDNF5].
func DNF5(m *Machine) { m.root = ImageDNF5() }

// Image returns what the machine is a clone of.
func (m *Machine) Image() Image { return m.root }

// Named replaces the name web1.
func Named(name string) Option { return func(m *Machine) { m.Name = name } }

// Boot returns a running host, named web1.
func Boot(t testing.TB, options ...Option) *Machine {
	t.Helper()
	return BootMany(t, 1, options...)[0]
}

// BootMany returns n running hosts, web1 to webN, with one ssh configuration.
func BootMany(t testing.TB, n int, options ...Option) []*Machine {
	t.Helper()
	client := newClient(t)
	machines := make([]*Machine, n)
	for i := range machines {
		m := &Machine{Name: fmt.Sprintf("web%d", i+1), SSHConfig: client.config, root: ImageDebian(), filesystem: "overlay"}
		for _, option := range options {
			option(m)
		}
		m.sandbox = newSandbox(t, m.root, m.filesystem)
		m.strip(t)
		m.gate = openGate(t, m.keeper)
		client.introduce(t, m)
		m.start(t)
		t.Cleanup(m.PowerOff)
		machines[i] = m
	}
	for _, m := range machines {
		m.awaitBoot(t)
	}
	return machines
}

// start boots the machine, and again whenever it reboots.
func (m *Machine) start(t testing.TB) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stayDown, m.off = false, make(chan struct{})
	wait, err := m.launch()
	check(t, err)
	go func(off chan struct{}) {
		defer close(off)
		for wait != nil {
			err := wait()
			m.mu.Lock()
			wait, m.nspawn, m.lastWord = nil, nil, err
			const rebooting = 133
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == rebooting && !m.stayDown {
				wait, m.lastWord = m.launch()
			}
			m.mu.Unlock()
		}
	}(m.off)
}

// launch begins one boot, and returns the way to wait for its end.
func (m *Machine) launch() (wait func() error, err error) {
	var said strings.Builder
	process := m.command("bash", "-c", bootScript, "boot", ImageDebian().root(), m.dir, m.Name)
	process.Stderr, process.WaitDelay = &said, time.Second
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := process.Start(); err != nil {
		return nil, err
	}
	m.nspawn = process.Process
	m.boots++
	return func() error {
		if err := process.Wait(); err != nil {
			return fmt.Errorf("%w: %s", err, &said)
		}
		return nil
	}, nil
}

// leader returns the id, out here, of the machine's systemd, or 0.
func (m *Machine) leader() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.nspawn == nil {
		return 0
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", m.nspawn.Pid))
	for child := range strings.FieldsSeq(string(children)) {
		if name, _ := os.ReadFile("/proc/" + child + "/comm"); string(name) == "systemd\n" {
			pid, _ := strconv.Atoi(child)
			return pid
		}
	}
	return 0
}

func (m *Machine) awaitBoot(t testing.TB) {
	t.Helper()
	deadline := time.After(patience)
	for {
		state, err := m.Try("systemctl is-system-running --wait")
		if state == "running\n" || state == "degraded\n" {
			return
		}
		select {
		case <-m.off:
			t.Fatalf("%s stopped while it booted: %v", m.Name, m.lastWord)
		case <-deadline:
			t.Fatalf("%s did not boot: %v", m.Name, err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// Boots counts the boots so far, the first included.
func (m *Machine) Boots() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.boots
}

// StayDown makes the next reboot a shutdown, until [Machine.PowerOn].
func (m *Machine) StayDown() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stayDown = true
}

// PowerOff ends all the machine's processes at once.
func (m *Machine) PowerOff() {
	m.StayDown()
	for {
		if pid := m.leader(); pid != 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
		}
		select {
		case <-m.off:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// PowerOn boots a machine that is down, or going down.
func (m *Machine) PowerOn(t testing.TB) {
	t.Helper()
	select {
	case <-m.off:
	case <-time.After(patience):
		t.Fatalf("%s is still running", m.Name)
	}
	m.start(t)
	m.awaitBoot(t)
}

// PowerCycle cuts the power, and boots the machine again.
func (m *Machine) PowerCycle(t testing.TB) {
	t.Helper()
	m.PowerOff()
	m.PowerOn(t)
}

// DropConnections cuts every ssh connection. New ones can be made at once.
func (m *Machine) DropConnections(testing.TB) { m.gate.drop() }

// Settings returns the settings that reach the machine.
func (m *Machine) Settings() host.Settings {
	return host.Settings{SSHConfig: m.SSHConfig, RebootTimeout: patience}
}

// Connect logs in with [Machine.Settings], after any changes to them.
func (m *Machine) Connect(t testing.TB, changes ...func(*host.Settings)) *host.Host {
	t.Helper()
	settings := m.Settings()
	for _, change := range changes {
		change(&settings)
	}
	h, err := host.Connect(t.Context(), m.Name, settings)
	check(t, err)
	t.Cleanup(func() { h.Close() })
	return h
}

// Command returns a process that runs a script in `sh -e`, as root inside the
// machine, without ssh.
func (m *Machine) Command(script string, args ...string) *exec.Cmd {
	pid := m.leader()
	process := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(pid), "--all", "--root", "--wd", "--", "sh", "-ec", script, "script"}, args...)...)
	process.Env = environment
	if pid == 0 {
		process.Err = errors.New(m.Name + " is down")
	}
	return process
}

// Try runs a script like [Machine.Command], and returns its output.
func (m *Machine) Try(script string, args ...string) (string, error) {
	return outputOf(m.Command(script, args...))
}

// Sh is [Machine.Try] for a script that must succeed.
func (m *Machine) Sh(t testing.TB, script string, args ...string) string {
	t.Helper()
	output, err := m.Try(script, args...)
	if err != nil {
		t.Fatalf("on %s: %s: %v", m.Name, script, err)
	}
	return output
}

// Await runs a script until it succeeds.
func (m *Machine) Await(t testing.TB, script string, args ...string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		_, err := m.Try(script, args...)
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("on %s, this never succeeded: %s: %v", m.Name, script, err)
		}
	}
}

// WriteFile writes a file in the machine, and the folders above it.
func (m *Machine) WriteFile(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	process := m.Command(`mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"`, path, fmt.Sprintf("%o", mode.Perm()))
	process.Stdin = strings.NewReader(text)
	_, err := outputOf(process)
	check(t, err)
}

// CopyIn copies a file, or a folder's contents, to path in the machine.
func (m *Machine) CopyIn(t testing.TB, from, path string) {
	t.Helper()
	info, err := os.Stat(from)
	check(t, err)
	if !info.IsDir() {
		data, err := os.ReadFile(from)
		check(t, err)
		m.WriteFile(t, path, string(data), info.Mode())
		return
	}
	pack, unpack := exec.Command("tar", "-cC", from, "."), m.Command(`mkdir -p "$1"; tar -xC "$1"; chmod a+rx "$1"`, path)
	unpack.Stdin, err = pack.StdoutPipe()
	check(t, cmp.Or(err, pack.Start()))
	_, err = outputOf(unpack)
	check(t, cmp.Or(err, pack.Wait()))
}

// Path returns where a file on the machine's disk is seen from out here, also
// while it is down. An absolute symbolic link on the way would lead astray.
func (m *Machine) Path(path string) string {
	return fmt.Sprintf("/proc/%d/root%s/root/%s", m.keeper, m.dir, strings.TrimPrefix(path, "/"))
}
