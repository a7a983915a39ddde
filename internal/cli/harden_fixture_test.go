//go:build integration

package cli

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/hosttest"
	"salve/internal/skill/stig"
)

// A hardening runs the real command against one test host.
type hardening struct {
	*hosttest.Machine
	home string
	// flags name the host, the profile and the content.
	flags []string
	// defaults leaves the times for settling and soaking as they are.
	defaults bool
}

type hardened struct {
	harness.Result
	Scores []stig.HostScore
	exit   int
	stderr string
}

func newHardening(t *testing.T) *hardening {
	return &hardening{Machine: hosttest.Boot(t), home: t.TempDir()}
}

func (h *hardening) command(args ...string) *exec.Cmd {
	process := exec.Command("salve", append(args, "--format", "json")...)
	process.Env = append(os.Environ(), "SALVE_HOME="+h.home, "SALVE_SSH_CONFIG="+h.SSHConfig, "SALVE_SETTLE=0", "SALVE_SOAK=0")
	if h.defaults {
		process.Env = process.Env[:len(process.Env)-2]
	}
	return process
}

func (h *hardening) salve(t *testing.T, args ...string) hardened {
	t.Helper()
	var stdout, stderr bytes.Buffer
	process := h.command(args...)
	process.Stdout, process.Stderr = &stdout, &stderr
	if err := process.Run(); process.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("salve %s\n%s", strings.Join(args, " "), &stderr)
	run := hardened{exit: process.ProcessState.ExitCode(), stderr: stderr.String()}
	if err := json.Unmarshal(stdout.Bytes(), &run); err != nil && stdout.Len() > 0 {
		t.Fatalf("%v in %s", err, &stdout)
	}
	return run
}

func (h *hardening) arguments(more ...string) []string {
	return append(append([]string{"harden", "--yes"}, h.flags...), more...)
}

func (h *hardening) harden(t *testing.T, more ...string) hardened {
	t.Helper()
	return h.salve(t, h.arguments(more...)...)
}

// want checks the exit code, and for each rule "OUTCOME" or "OUTCOME cause".
func (r hardened) want(t *testing.T, exit int, outcomes map[string]string) {
	t.Helper()
	if r.exit != exit {
		t.Errorf("exit code %d, want %d", r.exit, exit)
	}
	for id, want := range outcomes {
		if item := r.item(id); strings.TrimSpace(string(item.Outcome)+" "+item.Cause) != want {
			t.Errorf("%s: got %s %s (%s), want %s", id, item.Outcome, item.Cause, item.Detail, want)
		}
	}
}

func (r hardened) item(id string) harness.ItemResult {
	for _, item := range r.Items {
		if item.ID == id {
			return item
		}
	}
	return harness.ItemResult{}
}

func (r hardened) wantSaid(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(strings.Fields(r.stderr), " "), text) {
		t.Errorf("salve did not say %q", text)
	}
}

// survey describes all that the tests' fixes touch.
func (h *hardening) survey(t *testing.T) string {
	t.Helper()
	return h.Sh(t, `find /etc /opt -printf '%p %y %m %U %G %l\n' | sort | sha256sum; find /etc /opt -type f -exec sha256sum {} + | sort | sha256sum
cat /proc/sys/net/ipv4/ip_forward; findmnt -no VFS-OPTIONS /dev/shm; systemctl is-active nginx ssh; ls /var/lib/salve/lock 2>/dev/null || true`)
}

// A testRule passes once /etc/rules/ID holds "ok". Its fix ends by writing that,
// unless it exits first.
type testRule struct {
	id, group, fix, requires string
	reboot                   bool
}

// useRules puts content with the given rules on the host.
func (h *hardening) useRules(t *testing.T, rules ...testRule) {
	t.Helper()
	var groups, definitions, tests, objects strings.Builder
	for i, r := range rules {
		i++ // OVAL counts from 1.
		fmt.Fprintf(&groups, `<Group id="xccdf_test_group_top%d"><Group id="xccdf_test%[1]d_group_%s"><Rule id="xccdf_test_rule_%s"><title>Rule %[3]s</title>`, i, r.group+"s", r.id)
		if r.requires != "" {
			fmt.Fprintf(&groups, `<requires idref="xccdf_test_rule_%s"/>`, r.requires)
		}
		fmt.Fprintf(&groups, `<fix system="urn:xccdf:fix:script:sh" reboot="%v">`, r.reboot)
		if err := xml.EscapeText(&groups, []byte(r.fix+"\nmkdir -p /etc/rules; echo ok >/etc/rules/"+r.id+"\n")); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&groups, `</fix><check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="oval.xml" name="oval:test:def:%d"/></check></Rule></Group></Group>`, i)
		fmt.Fprintf(&definitions, `<definition id="oval:test:def:%d" version="1" class="compliance"><metadata><title/><description/></metadata><criteria><criterion test_ref="oval:test:tst:%[1]d"/></criteria></definition>`, i)
		fmt.Fprintf(&tests, `<i:textfilecontent54_test id="oval:test:tst:%d" version="1" check="all" comment="ok"><i:object object_ref="oval:test:obj:%[1]d"/></i:textfilecontent54_test>`, i)
		fmt.Fprintf(&objects, `<i:textfilecontent54_object id="oval:test:obj:%d" version="1"><i:filepath>/etc/rules/%s</i:filepath><i:pattern operation="pattern match">^ok$</i:pattern><i:instance datatype="int">1</i:instance></i:textfilecontent54_object>`, i, r.id)
	}
	h.WriteFile(t, "/srv/xccdf.xml", `<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.2" id="xccdf_test_benchmark_test" resolved="1"><status>draft</status><version>1</version>
<Profile id="xccdf_test_profile_all"><title>All</title></Profile>`+groups.String()+`</Benchmark>`, 0o644)
	h.WriteFile(t, "/srv/oval.xml", `<oval_definitions xmlns="http://oval.mitre.org/XMLSchema/oval-definitions-5" xmlns:c="http://oval.mitre.org/XMLSchema/oval-common-5" xmlns:i="http://oval.mitre.org/XMLSchema/oval-definitions-5#independent">
<generator><c:schema_version>5.11</c:schema_version><c:timestamp>2026-01-01T00:00:00</c:timestamp></generator>
<definitions>`+definitions.String()+`</definitions><tests>`+tests.String()+`</tests><objects>`+objects.String()+`</objects></oval_definitions>`, 0o644)
	h.Sh(t, "rm -rf /etc/rules")
	h.flags = []string{h.Name, "--profile", "all", "--content", "/srv/xccdf.xml", "--no-tips"}
}
