//go:build integration && linux

package hosttest

import "testing"

// Salve uses needrestart and dpkg-repack where a host has them, and must do as
// well where it has not. The image has both.

// Bare leaves needrestart and dpkg-repack out.
func Bare(m *Machine) { m.bare, m.Equipped = true, false }

// Equipped keeps both, even when fixtures make the host pass for a system without them.
func Equipped(m *Machine) { m.bare, m.Equipped = false, true }

// BareAndEquipped runs a test twice, as subtests: with [Bare], and with [Equipped].
func BareAndEquipped(t *testing.T, test func(t *testing.T, tools Option)) {
	t.Run("bare", func(t *testing.T) { test(t, Bare) })
	t.Run("equipped", func(t *testing.T) { test(t, Equipped) })
}

// strip deletes the programs of a bare host, and their hooks in apt and dpkg.
// Their packages stay in dpkg's database, which is quicker.
func (m *Machine) strip(t testing.TB) {
	t.Helper()
	if m.bare {
		_, err := outputOf(m.command("chroot", m.dir+"/root", "rm", "-f",
			"/usr/bin/dpkg-repack", "/usr/sbin/needrestart", "/etc/apt/apt.conf.d/99needrestart", "/etc/dpkg/dpkg.cfg.d/needrestart"))
		check(t, err)
	}
}
