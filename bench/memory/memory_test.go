//go:build integration && linux

package memory

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

// A run is what `salve runs show --format json` says.
type run struct {
	Items   []harness.ItemResult
	Targets []harness.TargetResult
	Events  []harness.Event
}

// failures counts every change that was tried and not kept, batches included.
func (r run) failures() (n int) {
	for _, e := range r.Events {
		if e.Kind == harness.Reverted || e.Kind == harness.Abandoned {
			n++
		}
	}
	return n
}

// patch boots a host with the cases, and patches it. The host must end healthy.
func patch(b *testing.B, home string, cases []dnftest.Case, flags ...string) (r run) {
	b.Helper()
	m := hosttest.Boot(b)
	defer m.PowerOff()
	dnftest.Install(b, m, cases...)
	salve := func(args ...string) []byte {
		var progress bytes.Buffer
		cmd := exec.CommandContext(b.Context(), "../../bin/salve", args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "SALVE_HOME="+home, "SALVE_OFFLINE=true", "SALVE_API_KEY="), &progress
		out, err := cmd.Output()
		if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
			b.Fatalf("salve %s: %v\n%s", args[0], err, &progress)
		}
		if args[0] == "patch" && testing.Verbose() {
			b.Logf("\n%s\n%s", &progress, out)
		}
		return out
	}
	salve(append([]string{"patch", m.Name, "--ssh-config", m.Settings().SSHConfig, "--health", dnftest.Health, "--settle", "0", "--soak", "0", "--yes"}, flags...)...)
	if err := json.Unmarshal(salve("runs", "show", "last", "--format", "json"), &r); err != nil {
		b.Fatal(err)
	}
	m.Sh(b, dnftest.Health)
	return r
}

// faults are four that each need another strategy, and a crash that no tip can
// prevent, among ten sound upgrades.
func faults(prefix string) []dnftest.Case {
	return []dnftest.Case{
		dnftest.Clean(10), dnftest.NewestBreaks(prefix + "one"), dnftest.FileConflict(prefix + "two"),
		dnftest.StopsService(prefix + "three"), dnftest.MirrorMoves(prefix + "four"), dnftest.KillsDNFOnce(prefix + "five"),
	}
}

// BenchmarkTips patches like hosts one after another, with the skill's own order
// of strategies throughout.
func BenchmarkTips(b *testing.B) {
	home := b.TempDir()
	measure := func(name string, cases []dnftest.Case, flags ...string) int {
		r := patch(b, home, cases, flags...)
		for _, item := range r.Items {
			if item.Outcome != harness.Applied {
				b.Errorf("%s: %s ended %s: %s", name, item.ID, item.Outcome, item.Detail)
			}
		}
		b.Logf("%-42s %2d failed attempts in %2d changes", name, r.failures(), r.Targets[0].Changes)
		return r.failures()
	}
	first := measure("first host", faults("app"))
	off := measure("second host, memory off", faults("app"), "--no-tips")
	on := measure("second host, memory on", faults("app"))
	measure("like faults in other packages, memory on", faults("tool"))
	if 2*on > min(first, off) {
		b.Errorf("tips did not halve the failed attempts")
	}
	b.ReportMetric(float64(on)/float64(off), "on/off")
	b.ReportMetric(0, "ns/op")
}
