package stig

import (
	"maps"
	"slices"
	"testing"
)

func TestSpecParses(t *testing.T) {
	if name := New(Settings{}).Spec().Name; name != "stig" {
		t.Errorf("got %q", name)
	}
}

// Newer versions of oscap put each fix in a subshell, and older ones do not.
func TestSplitFixes(t *testing.T) {
	got := splitFixes(`#!/usr/bin/env bash
###############################################################################
# BEGIN fix (1 / 3) for 'old'
###############################################################################
(>&2 echo "Remediating rule 1/3: 'old'")
chmod 600 /etc/a
# END fix for 'old'

# BEGIN fix (2 / 3) for 'none'
(>&2 echo "Remediating rule 2/3: 'none'")
(>&2 echo "FIX FOR THIS RULE 'none' IS MISSING!")
# END fix for 'none'

# BEGIN fix (3 / 3) for 'new'
(>&2 echo "Remediating rule 3/3: 'new'"); (
chmod 600 /etc/b
) # END fix for 'new'
`)
	if want := map[string]string{"old": "chmod 600 /etc/a\n", "new": "(\nchmod 600 /etc/b\n)\n"}; !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatCannotBeUndone(t *testing.T) {
	for script, want := range map[string]string{
		`sed -i s/a/b/ /etc/login.defs`:                             "",
		`echo x >> "/boot/grub2/user.cfg"`:                          "",
		`chmod 0600 /var/log/messages`:                              "",
		`echo "-w /usr/sbin/modprobe -p x" >> /etc/audit/a.rules`:   "",
		`# dnf install aide`:                                        "",
		`if rpm --quiet -q audit; then true; fi`:                    "",
		`find /etc/audit -name '*.rules' -exec sed -i /-e/d {} ';'`: "",
		"if mkdir -p \"/home\"; then\n mount -o remount /home; fi":  "",

		"if ! rpm -q aide ; then\n    dnf install -y \"aide\"\nfi": "installs or removes packages",
		`DEBIAN_FRONTEND=noninteractive apt-get remove -y "nis"`:   "installs or removes packages",
		`/usr/sbin/setsebool -P a on`:                              "changes the running security policy",
		`true && firewall-cmd --reload`:                            "changes the running firewall or network",
		`/sbin/sysctl -q -n -w kernel.kexec_load_disabled="1"`:     "sets a kernel switch that only a reboot clears",
		`echo umask 077 >> /root/.bashrc`:                          "writes to /root/.bashrc",
		`rm -f /usr/bin/rsh`:                                       "writes to /usr/bin/rsh",
		`find /home -name .rhosts -exec rm -f {} \;`:               "writes to /home",
	} {
		if got := newFix(script, nil).Irreversible; got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestUnitsThatAFixStops(t *testing.T) {
	f := newFix("\"$SYSTEMCTL_EXEC\" stop 'autofs.service'\nsystemctl mask --now autofs.socket\nsystemctl disable kdump\nsystemctl start auditd", nil)
	if got, want := f.stops(), []string{"autofs.service", "autofs.socket", "kdump.service"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
