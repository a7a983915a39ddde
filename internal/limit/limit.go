// Package limit ends work that takes too much memory or time, by cancelling its context.
// It only observes the process: the collector's settings are the command's to change.
package limit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	// pollEvery is short enough that little is allocated between two readings.
	pollEvery = 20 * time.Millisecond
	// minGrace is the least time that is left for cheap work once the time is up.
	minGrace = 30 * time.Second
)

// Limits bound one triage. Zero stands for no limit.
type Limits struct {
	// Memory is in bytes, and counts the whole process.
	Memory int64
	Time   time.Duration
}

// Default returns the limits that suit this machine.
func Default() Limits {
	machine, _ := memlimit.FromSystem() // each is 0 if it is not known
	container, _ := memlimit.FromCgroup()
	return suiting(machine, container, runtime.GOMAXPROCS(0))
}

// suiting leaves half of a machine to other programs, and a quarter of a container to
// the programs that salve starts.
func suiting(machine, container uint64, cores int) Limits {
	memory := machine / 2
	if share := container / 4 * 3; share > 0 && (share < memory || memory == 0) {
		memory = share
	}
	return Limits{Memory: int64(memory), Time: max(10*time.Minute, 30*time.Minute/time.Duration(cores))}
}

// SoftMemory returns the size at which the collector should work harder, so that
// garbage alone does not exceed the limit.
func (l Limits) SoftMemory() int64 { return l.Memory / 10 * 9 }

// An Exceeded is the cause with which a context ends at a limit.
type Exceeded struct {
	// Limit names it with its size, and Flag is the setting that raises it.
	Limit, Flag string
}

func (e *Exceeded) Error() string { return "it exceeded the " + e.Limit }

// A Budget is a set of limits whose time is running. The zero Budget has no limits.
type Budget struct {
	limits   Limits
	deadline time.Time
}

// Start starts the clock.
func (l Limits) Start() Budget { return Budget{l, time.Now().Add(l.Time)} }

// WithGrace returns the budget for the cheap work that still gives a result once the
// time is up. It lasts a quarter longer, and at least 30 s.
func (b Budget) WithGrace() Budget {
	b.deadline = b.deadline.Add(max(b.limits.Time/4, minGrace))
	return b
}

// Run calls work with a context that ends at a limit. It returns an [*Exceeded] if one was
// reached, whatever work returned. Work is not started if one is exceeded already.
func (b Budget) Run(ctx context.Context, work func(context.Context) error) error {
	bounded, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if b.limits.Time > 0 {
		var stop func()
		bounded, stop = context.WithDeadlineCause(bounded, b.deadline, &Exceeded{fmt.Sprint("time limit of ", b.limits.Time), "--timeout"})
		defer stop()
	}
	if b.limits.Memory > 0 {
		if b.outOfMemory() {
			runtime.GC() // what earlier work left behind may be garbage by now
		}
		b.checkMemory(cancel)
		go b.watchMemory(bounded, cancel)
	}
	err := bounded.Err()
	if err == nil {
		err = work(bounded)
	}
	if exceeded, ok := errors.AsType[*Exceeded](context.Cause(bounded)); ok && ctx.Err() == nil {
		return exceeded
	}
	return err
}

func (b Budget) watchMemory(ctx context.Context, cancel context.CancelCauseFunc) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			b.checkMemory(cancel)
		}
	}
}

func (b Budget) checkMemory(cancel context.CancelCauseFunc) {
	if b.outOfMemory() {
		cancel(&Exceeded{"memory limit of " + humanize.IBytes(uint64(b.limits.Memory)), "--max-memory"})
	}
}

// outOfMemory reports whether the process holds more than the limit, or so much live data
// that the collector would take most of the time to stay under it.
func (b Budget) outOfMemory() bool {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/gc/heap/live:bytes"},
	}
	metrics.Read(samples)
	read := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return read(0)-read(1)-read(2) > b.limits.Memory || read(3) > b.limits.Memory/4*3
}
