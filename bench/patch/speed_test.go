//go:build integration && linux

package patch

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

const advisories = 40

// printPeak runs a command, and prints only the peak KiB of its largest process.
// It is in Python since a host with dnf has that.
const printPeak = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`

// timed boots a host with the advisories pending, and returns how long it takes to apply them.
func timed(b *testing.B, apply func(*hosttest.Machine)) float64 {
	m := hosttest.Boot(b)
	defer m.PowerOff()
	dnftest.Install(b, m, dnftest.Clean(advisories))
	start := time.Now()
	apply(m)
	took := time.Since(start)
	m.Sh(b, `[ "$(rpm -qa 'lib[0-9]*' version=2 | wc -l)" = "$1" ]`, strconv.Itoa(advisories))
	return took.Seconds()
}

// BenchmarkCleanAdvisories compares salve, over ssh, with a loop on the host
// itself that has no checkpoint and no verification.
func BenchmarkCleanAdvisories(b *testing.B) {
	var loopPeak int
	loop := timed(b, func(m *hosttest.Machine) {
		said := m.Sh(b, `python3 -c "$1" sh -ec "$2" sh "$3" "$4"`, printPeak,
			`for n in $(seq -w "$1"); do dnf -qy upgrade --advisory "$2$n"; done`, strconv.Itoa(advisories), dnftest.ID("lib"))
		var err error
		if loopPeak, err = strconv.Atoi(strings.TrimSpace(said)); err != nil {
			b.Fatal(err)
		}
	})
	var peak int64
	salve := timed(b, func(m *hosttest.Machine) {
		cmd := exec.CommandContext(b.Context(), "../../bin/salve", "patch", m.Name, "--ssh-config", m.SSHConfig, "--health", dnftest.Health, "--yes")
		cmd.Env = append(os.Environ(), "SALVE_HOME="+b.TempDir(), "SALVE_OFFLINE=true")
		if said, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, said)
		}
		peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	})
	b.ReportMetric(loop, "loop-s")
	b.ReportMetric(float64(loopPeak)/1024, "loop-MiB")
	b.ReportMetric(salve, "salve-s")
	b.ReportMetric(loop/salve, "speed-up")
	b.ReportMetric(float64(peak)/1024, "salve-MiB")
	b.ReportMetric(0, "ns/op")
}
