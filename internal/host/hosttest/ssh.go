//go:build integration && linux

package hosttest

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// A client is a user's ssh set-up: a key, known hosts and a configuration.
type client struct{ key, knownHosts, config string }

func newClient(t testing.TB) client {
	t.Helper()
	dir := t.TempDir()
	c := client{filepath.Join(dir, "key"), filepath.Join(dir, "known_hosts"), filepath.Join(dir, "ssh_config")}
	_, err := outputOf(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", c.key))
	check(t, err)
	return c
}

const configEntry = `Host %[1]s
	HostName 127.0.0.1
	Port %[2]d
	User admin
	HostKeyAlias %[1]s
	IdentityFile "%[3]s"
	IdentitiesOnly yes
	IdentityAgent none
	UserKnownHostsFile "%[4]s"
	KexAlgorithms curve25519-sha256
`

// introduce makes the client and a machine known to each other.
func (c client) introduce(t testing.TB, m *Machine) {
	t.Helper()
	const prepare = `echo "$1" >/etc/hostname; echo "127.0.0.1 localhost $1" >/etc/hosts
for user in root admin guest; do
	home=$(getent passwd $user | cut -d: -f6)
	mkdir -p -m 700 "$home/.ssh"; printf %s "$2" >"$home/.ssh/authorized_keys"; chown -R $user: "$home/.ssh"
done
cat /etc/ssh/ssh_host_ed25519_key.pub`
	public, err := os.ReadFile(c.key + ".pub")
	check(t, err)
	hostKey, err := outputOf(m.command("chroot", m.dir+"/root", "sh", "-ec", prepare, "prepare", m.Name, string(public)))
	check(t, err)
	appendTo(t, c.knownHosts, m.Name+" "+hostKey)
	appendTo(t, c.config, fmt.Sprintf(configEntry, m.Name, m.gate.port, c.key, c.knownHosts))
}

func appendTo(t testing.TB, path, text string) {
	t.Helper()
	earlier, _ := os.ReadFile(path)
	check(t, os.WriteFile(path, append(earlier, text...), 0o600))
}

// A gate leads from a loopback port out here to a machine's port 22.
type gate struct {
	port, keeper int
	open         sync.Map // of net.Conn
}

func openGate(t testing.TB, keeper int) *gate {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	g := &gate{port: listener.Addr().(*net.TCPAddr).Port, keeper: keeper}
	t.Cleanup(func() {
		listener.Close()
		g.drop()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go g.relay(conn)
		}
	}()
	return g
}

func (g *gate) relay(outer net.Conn) {
	defer outer.Close()
	g.open.Store(outer, nil)
	defer g.open.Delete(outer)
	dialed := make(chan net.Conn)
	go func() { dialed <- g.dialInside() }()
	inner := <-dialed
	if inner == nil {
		return
	}
	go func() {
		_, _ = io.Copy(inner, outer) // Any end is the connection's end.
		inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}

// dialInside returns nil if sshd is not listening. Its thread visits the machine's
// network and comes back: a thread that ended would take along the servers that
// were started from it with Pdeathsig.
func (g *gate) dialInside() net.Conn {
	runtime.LockOSThread()
	outside, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil
	}
	defer outside.Close()
	defer func() {
		if unix.Setns(int(outside.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	}()
	inside, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", g.keeper))
	if err != nil {
		return nil
	}
	defer inside.Close()
	if unix.Setns(int(inside.Fd()), unix.CLONE_NEWNET) != nil {
		return nil
	}
	conn, _ := net.Dial("tcp", "127.0.0.1:22")
	return conn
}

func (g *gate) drop() {
	for conn := range g.open.Range {
		conn.(net.Conn).Close()
	}
}
