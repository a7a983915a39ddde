//go:build integration && linux

package hostcve_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
	"salve/internal/store"
)

// These tests run the real program against booted hosts, over ssh.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "salve-patch-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "salve")
	if said, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "salve/cmd/salve").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, said))
	}
	m.Run()
}

// An operator has a salve of their own, and a host.
type operator struct {
	*testing.T
	host   *hosttest.Machine
	home   string
	health string
	// defaults leaves the times for settling and soaking as they are.
	defaults bool
}

func newOperator(t *testing.T, options ...hosttest.Option) *operator {
	t.Parallel()
	return &operator{T: t, host: hosttest.Boot(t, options...), home: t.TempDir()}
}

func rpmOperator(t *testing.T, cases ...dnftest.Case) *operator {
	return newOperator(t).install(cases...)
}

func (o *operator) install(cases ...dnftest.Case) *operator {
	dnftest.Install(o.T, o.host, cases...)
	o.health = dnftest.Health
	return o
}

func (o *operator) sh(script string, args ...string) string {
	o.Helper()
	return o.host.Sh(o.T, script, args...)
}

func (o *operator) command(args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.home, "SALVE_HOME=" + o.home, "SALVE_OFFLINE=true", "COLUMNS=200"}
	return c
}

func (o *operator) patchArgs(flags ...string) []string {
	args := []string{"patch", o.host.Name, "--ssh-config", o.host.SSHConfig, "--yes", "--format", "json"}
	if !o.defaults {
		args = append(args, "--settle", "0", "--soak", "0")
	}
	if o.health != "" {
		args = append(args, "--health", o.health)
	}
	return append(args, flags...)
}

// An ending is what one command gave.
type ending struct {
	*operator
	harness.Result
	code int
	said string
}

// start runs a command in the background, and returns the way to wait for it.
func (o *operator) start(args ...string) (*exec.Cmd, func() ending) {
	o.Helper()
	var stdout, stderr bytes.Buffer
	c := o.command(args...)
	c.Stdout, c.Stderr = &stdout, &stderr
	if err := c.Start(); err != nil {
		o.Fatal(err)
	}
	o.Cleanup(func() { _ = c.Process.Kill() })
	return c, func() ending {
		o.Helper()
		_ = c.Wait() // The exit code tells.
		e := ending{operator: o, code: c.ProcessState.ExitCode(), said: stderr.String()}
		o.Logf("salve %s\n%s", strings.Join(args, " "), e.said)
		if stdout.Len() > 0 {
			if err := json.Unmarshal(stdout.Bytes(), &e.Result); err != nil {
				o.Fatalf("%v in %s", err, &stdout)
			}
		}
		return e
	}
}

func (o *operator) salve(args ...string) ending {
	o.Helper()
	_, wait := o.start(args...)
	return wait()
}

func (o *operator) patch(flags ...string) ending {
	o.Helper()
	return o.salve(o.patchArgs(flags...)...)
}

func (o *operator) runs(verb, run string) ending {
	o.Helper()
	return o.salve("runs", verb, run, "--yes", "--format", "json")
}

func (e ending) exits(code int) ending {
	e.Helper()
	if e.code != code {
		e.Fatalf("exit code %d, want %d; the items are %+v", e.code, code, e.Items)
	}
	return e
}

func (e ending) says(text string) ending {
	e.Helper()
	if !strings.Contains(e.said, text) {
		e.Errorf("salve did not say %q", text)
	}
	return e
}

// item returns the first item of a package.
func (e ending) item(name string) harness.ItemResult {
	e.Helper()
	i := slices.IndexFunc(e.Items, func(r harness.ItemResult) bool { return slices.Contains(r.Packages, name) })
	if i < 0 {
		e.Fatalf("no item is of %s: %+v", name, e.Items)
	}
	return e.Items[i]
}

// ends checks a package's outcome and cause.
func (e ending) ends(name string, outcome harness.Outcome, cause string) ending {
	e.Helper()
	if r := e.item(name); r.Outcome != outcome || r.Cause != cause {
		e.Errorf("%s ended %s (%s: %s), want %s (%s)", name, r.Outcome, r.Cause, r.Detail, outcome, cause)
	} else if cause != "" && cause != "filtered" && r.Advice == "" {
		e.Errorf("%s ended %s with no advice", name, cause)
	}
	return e
}

func (e ending) counts(want map[harness.Outcome]int) ending {
	e.Helper()
	got := map[harness.Outcome]int{}
	for _, r := range e.Items {
		got[r.Outcome]++
	}
	if !maps.Equal(got, want) {
		e.Errorf("the outcomes are %v, want %v", got, want)
	}
	return e
}

// has checks the versions of RPMs, given as pairs of name and versions.
func (o *operator) has(pairs ...string) {
	o.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := dnftest.Versions(o.T, o.host, pair[0]); got != pair[1] {
			o.Errorf("%s is at %q, want %q", pair[0], got, pair[1])
		}
	}
}

// sound checks that an RPM host is healthy and unlocked, and that every file is
// as its database says.
func (o *operator) sound() {
	o.Helper()
	o.sh(dnftest.Health + `; rpm -Va --noconfig; [ ! -L /var/lib/salve/lock ]; systemctl is-system-running`)
}

// events returns the log of the latest run.
func (o *operator) events() (run string, events []harness.Event) {
	o.Helper()
	history, err := store.Open(o.Context(), filepath.Join(o.home, "state", "salve.db"))
	if err != nil {
		o.Fatal(err)
	}
	defer history.Close()
	runs, err := history.Runs(o.Context(), 1)
	if err != nil || len(runs) == 0 {
		o.Fatalf("no run is recorded: %v", err)
	}
	if events, err = (harness.StoreLog{Store: history}).Events(o.Context(), runs[0].ID, o.host.Name); err != nil {
		o.Fatal(err)
	}
	return runs[0].ID, events
}
