//go:build integration && linux

package hostcve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

func TestARolloutOnRealHosts(t *testing.T) {
	t.Parallel()
	hosttest.BareAndEquipped(t, func(t *testing.T, tools hosttest.Option) {
		t.Parallel()
		hosts := hosttest.BootMany(t, 3, tools)
		o := &operator{T: t, host: hosts[0], home: t.TempDir()}
		logged := func(name, script string) dnftest.Case {
			return dnftest.Upgrade(name, dnftest.Build{}, dnftest.Build{Scripts: "%post\necho %{name} >>/var/tmp/installs\n" + script})
		}
		installs := func(name string) (counts []int) {
			for _, m := range hosts {
				counts = append(counts, strings.Count(m.Sh(t, "cat /var/tmp/installs 2>/dev/null || :"), name))
			}
			return counts
		}
		// All have an update whose service dies later. The canary lacks one that does harm at once.
		late := logged("late", "touch /run/late")
		late.Installed[0].Service, late.Offered[0].Service = true, true
		dnftest.Install(t, hosts[0], late, dnftest.Clean(1))
		for _, m := range hosts[1:] {
			dnftest.Install(t, m, late, dnftest.Clean(1), logged("bad", "systemctl mask --now nginx"))
		}
		o.file("web.ini", "[web]\nweb1 Ansible_User=nobody")
		if err := os.Mkdir(filepath.Join(o.home, "more"), 0o755); err != nil {
			t.Fatal(err)
		}
		o.file("more/cloud.json", `{"_meta": {"hostvars": {}}, "web": {"hosts": ["web2", "web3"]}}`)
		patch := func(args ...string) ending {
			t.Helper()
			e := o.salve(append([]string{"patch", "-i", filepath.Join(o.home, "web.ini"), "-i", filepath.Join(o.home, "more"), "--ssh-config", o.host.SSHConfig, "--yes", "--format", "json"}, args...)...)
			for _, m := range hosts {
				m.Sh(t, "curl -fsS localhost; systemctl is-active late; [ ! -L /var/lib/salve/lock ]")
			}
			return e
		}

		// No period of watching is long enough for a fault that shows once the canary is back in service.
		ssh := fmt.Sprintf("ssh -F %s root@$SALVE_HOST ", o.host.SSHConfig)
		e := patch("web", "--package", "late", "--rejoin", ssh+"'! rm /run/late 2>/dev/null || systemctl kill --signal=KILL late'").exits(1).
			says(`the key "Ansible_User" is ignored`).says("checking 1 host again")
		if got := installs("late"); !slices.Equal(got, []int{1, 0, 0}) || dnftest.Versions(t, hosts[0], "late") != "1" || e.item("late").Outcome != harness.HealthFailure {
			t.Errorf("the late fault was installed %v times: %+v", got, e.Items)
		}

		patch("web", "--exclude-package", "late").exits(1).says("another canary: 1 host")
		first := installs("bad")
		if first[1] == 0 || first[2] > 0 || dnftest.Versions(t, hosts[2], "lib01") != "2" {
			t.Errorf("the update that the canary lacks was installed %v times", first)
		}

		if r := patch("web3", "--package", "bad").exits(1).ends("bad", harness.NotAttempted, "held_back").item("bad"); !strings.Contains(r.Detail, "broke web2 in run") {
			t.Errorf("the detail is %q", r.Detail)
		}
		patch("web2", "--package", "bad").exits(1).took(1, 1)
		if got := installs("bad"); got[1] != first[1]+1 || got[2] > 0 {
			t.Errorf("later runs took the installs from %v to %v", first, got)
		}
	})
}
