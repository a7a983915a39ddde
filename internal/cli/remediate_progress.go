package cli

import (
	"context"
	"slices"
	"time"

	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/status"
)

// show is the live progress.
func (r *activeRun) show(e harness.Event) {
	if bar, ok := r.bars.LoadAndDelete(e.Target); ok {
		bar.(status.Task).Done()
	}
	spec, v := r.job.Skill.Spec(), r.console
	switch {
	case v.Quiet, r.flags.DryRun && e.Kind != harness.Noted:
		return
	case e.Kind == harness.Scanned && r.flags.Yes && len(e.Items) > 0:
		v.Print(planText(spec, v, harness.Replay(e.Target, []harness.Event{e})))
	case e.Kind == harness.Deferred && !r.flags.Yes:
		// The plan is about to show it.
	case v.Verbose || report.Newsworthy(e):
		v.Print(report.EventLine(e, spec, v.Screen))
	}
	if doing := activities[e.Kind]; doing != "" {
		r.bars.Store(e.Target, v.Begin(e.Target+": "+doing, 0, status.Items))
	}
}

var activities = map[harness.Kind]string{
	harness.Beginning: "saving a checkpoint", harness.Applying: "applying", harness.Evaluating: "verifying",
	harness.Reverting: "reverting", harness.Rebooting: "rebooting", harness.RollingBack: "rolling back",
}

// follow shows the events that other processes log from now on. stop shows the last of them.
func (r *activeRun) follow(ctx context.Context) (stop func(), err error) {
	ctx = context.WithoutCancel(ctx)
	heads, err := r.history.Heads(ctx, r.job.Run)
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for _, head := range heads {
		seen[head.Target] = head.Seq
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for pause, last := time.Duration(0), false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(pause):
			}
			began := time.Now()
			r.showNews(ctx, seen)
			// A large run is asked less often, so that watching it does not slow it.
			pause = max(300*time.Millisecond, 10*time.Since(began))
		}
	}()
	return func() { close(stopping); <-stopped }, nil
}

// showNews leaves what it cannot read for its next call.
func (r *activeRun) showNews(ctx context.Context, seen map[string]int) {
	heads, _ := r.history.Heads(ctx, r.job.Run)
	var news []harness.Event
	for _, head := range heads {
		if head.Seq > seen[head.Target] {
			events, _ := harness.StoreLog{Store: r.history}.After(ctx, r.job.Run, head.Target, seen[head.Target])
			news, seen[head.Target] = append(news, events...), seen[head.Target]+len(events)
		}
	}
	slices.SortStableFunc(news, func(a, b harness.Event) int { return a.Time.Compare(b.Time) })
	for _, e := range news {
		r.show(e)
	}
}
