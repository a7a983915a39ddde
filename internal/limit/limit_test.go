package limit

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"
)

func TestDefaultsSuitTheMachine(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		machine, container uint64
		cores              int
		want               Limits
	}{
		{16 * gib, 0, 2, Limits{8 * gib, 15 * time.Minute}},
		{16 * gib, 4 * gib, 1, Limits{3 * gib, 30 * time.Minute}},
		{16 * gib, 64 * gib, 64, Limits{8 * gib, 10 * time.Minute}},
		{0, 4 * gib, 4, Limits{3 * gib, 10 * time.Minute}},
	} {
		if got := suiting(c.machine, c.container, c.cores); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func flagOf(err error) string {
	if exceeded, ok := errors.AsType[*Exceeded](err); ok {
		return exceeded.Flag
	}
	return ""
}

func TestGrowingWorkIsEndedAndTheNextRuns(t *testing.T) {
	budget := Limits{Memory: 64 << 20}.Start()
	err := budget.Run(t.Context(), func(ctx context.Context) error {
		held := make([]byte, 96<<20)
		<-ctx.Done()
		runtime.KeepAlive(held)
		return nil
	})
	if flagOf(err) != "--max-memory" {
		t.Errorf("got %v", err)
	}
	if err := budget.Run(t.Context(), func(context.Context) error { return nil }); err != nil {
		t.Errorf("the garbage of earlier work counted: %v", err)
	}
}

func TestOnlyCheapWorkRunsOnceTheTimeIsUp(t *testing.T) {
	budget := Limits{Time: time.Millisecond}.Start()
	if err := budget.Run(t.Context(), func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }); flagOf(err) != "--timeout" {
		t.Errorf("got %v", err)
	}
	if err := budget.Run(t.Context(), func(context.Context) error { t.Error("work was started"); return nil }); flagOf(err) != "--timeout" {
		t.Errorf("got %v", err)
	}
	if err := budget.WithGrace().Run(t.Context(), func(ctx context.Context) error { return ctx.Err() }); err != nil {
		t.Errorf("with grace: %v", err)
	}
}

func TestAnInterruptIsNoLimit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (Limits{Memory: 1, Time: 1}).Start().Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
