//go:build integration && linux

package fleet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"salve/internal/fleet"
	"salve/internal/fleet/fleettest"
	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/remediate/rollout"
	"salve/internal/store"
	"salve/internal/store/storetest"
)

const (
	hosts, updates = 1000, 10
	// slots is `salve worker`'s default.
	slots = 16
	// transaction is how long a simulated host takes to apply its updates.
	transaction = time.Second
	// asWorker holds "STORE TEMPORAL QUEUE" for a process that is to be a worker.
	asWorker = "SALVE_BENCH_WORKER"
)

func TestMain(m *testing.M) {
	if settings := strings.Fields(os.Getenv(asWorker)); len(settings) == 3 {
		panic(work(settings[0], settings[1], settings[2]))
	}
	m.Run()
}

// work is `salve worker` with simulated hosts. It runs until it is killed.
func work(url, address, queue string) error {
	ctx := context.Background()
	history, err := store.Open(ctx, url)
	if err != nil {
		return err
	}
	cluster, err := fleet.Dial(ctx, address, queue)
	if err != nil {
		return err
	}
	return cluster.Serve(ctx, &fleet.Worker{
		Store: history, Slots: slots, Warn: func(text string) { fmt.Fprintln(os.Stderr, text) },
		Join: func(_ context.Context, run string) (*rollout.Runner, error) { return runner(history, run), nil },
	}, func() { fmt.Println("ready") })
}

func runner(history *store.Store, run string) *rollout.Runner {
	machines := harnesstest.Skill{}
	c := &rollout.Runner{Job: harness.Job{Skill: machines, Log: harness.StoreLog{Store: history}, Run: run}}
	for i := range hosts {
		c.Hosts = append(c.Hosts, fmt.Sprint("host", i))
		machines[c.Hosts[i]] = &harnesstest.Machine{Updates: harnesstest.Updates(updates), Around: func(method string, _ harness.Change, call func() error) error {
			if method == "Apply" {
				time.Sleep(transaction)
			}
			return call()
		}}
	}
	return c
}

// startWorker returns once the process takes work.
func startWorker(b *testing.B, settings ...string) (pid int) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), asWorker+"="+strings.Join(settings, " ")), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.StdoutPipe()
	must(b, errors.Join(err, cmd.Start()))
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	must(b, err)
	return cmd.Process.Pid
}

// roll times a rollout with the default stages, checks its log, and returns hosts a minute.
func roll(b *testing.B, location string, parallel int, follow func(*store.Store, rollout.Rollout) (rollout.Result, error)) float64 {
	ctx := b.Context()
	history, err := store.Open(ctx, location)
	must(b, err)
	defer history.Close()
	run, err := history.Begin(ctx, "simulate", "fleet")
	must(b, err)
	c := runner(history, run)
	must(b, history.AddRecipe(ctx, run, store.Recipe{Targets: c.Hosts, Spec: []byte("{}"), Options: []byte("{}")}))

	start := time.Now()
	ending, err := follow(history, rollout.Rollout{
		Run: run, Hosts: hosts, Parallel: parallel, Step: rollout.Work, Stages: &rollout.Stages{Canaries: 1, Wave: rollout.Share{N: 25, Percent: true}},
	})
	rate := hosts / time.Since(start).Minutes()
	if err != nil || ending != (rollout.Result{}) {
		b.Fatalf("the rollout ended with %+v and %v", ending, err)
	}
	events := 0
	for _, name := range c.Hosts {
		h, err := c.Job.History(ctx, name)
		must(b, err)
		if kept := harness.NewResult(run, h).Counts()[harness.Applied]; kept != updates {
			b.Fatalf("%s has %d updates", name, kept)
		}
		logged, err := c.Job.Log.Events(ctx, run, name)
		must(b, err)
		events += len(logged)
	}
	b.ReportMetric(rate, "hosts/min")
	b.ReportMetric(float64(events)/hosts, "events/host")
	b.ReportMetric(0, "ns/op")
	return rate
}

// BenchmarkRollout compares workers on Temporal and PostgreSQL with their peer:
// one process on SQLite, with one worker's slots.
func BenchmarkRollout(b *testing.B) {
	var peer float64
	b.Run("one process", func(b *testing.B) {
		resetPeak(b)
		peer = roll(b, filepath.Join(b.TempDir(), "salve.db"), slots, func(history *store.Store, r rollout.Rollout) (rollout.Result, error) {
			return runner(history, r.Run).Roll(b.Context(), r), nil
		})
		b.ReportMetric(peakMiB(b, os.Getpid()), "MiB")
	})
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(workers, " workers"), func(b *testing.B) {
			url, temporal := storetest.Start(b).Database(b), fleettest.Start(b)
			var pids []int
			for range workers {
				pids = append(pids, startWorker(b, url, temporal.Address, "bench"))
			}
			cluster, err := fleet.Dial(b.Context(), temporal.Address, "bench")
			must(b, err)
			defer cluster.Close()
			rate := roll(b, url, workers*slots, func(_ *store.Store, r rollout.Rollout) (rollout.Result, error) { return cluster.Roll(b.Context(), r) })
			var largest, busy float64
			for _, pid := range pids {
				largest, busy = max(largest, peakMiB(b, pid)), busy+cpuSeconds(b, pid)
			}
			b.ReportMetric(rate/peer, "of-peer")
			b.ReportMetric(largest, "worker-MiB")
			b.ReportMetric(busy, "workers-cpu-s")
			b.ReportMetric(peakMiB(b, temporal.PID), "temporal-MiB")
			b.ReportMetric(cpuSeconds(b, temporal.PID), "temporal-cpu-s")
		})
	}
}

func peakMiB(b *testing.B, pid int) float64 {
	return fromProc(b, pid, "status", `VmHWM:\s*(\d+)`) / 1024
}

// resetPeak starts this process's peak memory afresh, from what it still uses.
func resetPeak(b *testing.B) {
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600))
}

// cpuSeconds adds the user and system times, which are in hundredths.
func cpuSeconds(b *testing.B, pid int) float64 {
	return fromProc(b, pid, "stat", `\) (?:\S+ ){11}(\d+) (\d+)`) / 100
}

// fromProc sums the numbers that a pattern's groups find in a file of a process.
func fromProc(b *testing.B, pid int, file, pattern string) (sum float64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	must(b, err)
	for _, digits := range regexp.MustCompile(pattern).FindStringSubmatch(string(text))[1:] {
		n, err := strconv.ParseFloat(digits, 64)
		must(b, err)
		sum += n
	}
	return sum
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
