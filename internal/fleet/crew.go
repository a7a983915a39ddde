package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"salve/internal/harness"
)

// A Crew does the hosts of one run, in this process.
type Crew struct {
	// Job's Options and Stop are set for each task.
	Job   harness.Job
	Hosts []string
	// Ended sees each host's history after a step, with the step's error. It may be nil.
	Ended func(context.Context, Step, *harness.History, error)
}

// Roll follows a rollout to its end. When ctx ends, each live host's change in
// hand is still verified or reverted.
func (c *Crew) Roll(ctx context.Context, r Rollout) Ending {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	progress := course{Rollout: r}
	progress.follow(&goroutines{crew: c, ctx: ctx, cancel: cancel, reports: make(chan report)})
	return progress.ending()
}

// goroutines is the dispatcher of one machine.
type goroutines struct {
	crew    *Crew
	ctx     context.Context
	cancel  func()
	reports chan report
}

func (g *goroutines) start(t task) {
	go func() {
		r, _ := g.crew.do(g.ctx, t) // The error is in the host's log.
		g.reports <- r
	}()
}

func (g *goroutines) await() report { return <-g.reports }
func (g *goroutines) stop()         { g.cancel() }
func (g *goroutines) stopped() bool { return g.ctx.Err() != nil }
func (g *goroutines) full() bool    { return false }

// note loses its text if the log fails, which the next host then finds out.
func (g *goroutines) note(text string) { _ = g.crew.Job.Note(context.WithoutCancel(g.ctx), text) }

// do returns a report even with an error, after which the task can be repeated.
func (c *Crew) do(ctx context.Context, t task) (report, error) {
	if t.Host < 0 || t.Host >= len(c.Hosts) {
		return report{Host: t.Host, Fate: failed}, fmt.Errorf("run %s has no host number %d", t.Run, t.Host)
	}
	r := report{Host: t.Host, Name: c.Hosts[t.Host], Fate: skipped}
	job := c.Job
	job.Options, job.Stop = t.Options, ctx.Done()
	lasting := context.WithoutCancel(ctx)
	before, err := job.History(lasting, r.Name)
	switch until := t.Options.Until; {
	case err != nil:
		r.Fate = failed
		return r, err
	case t.OnlyPlanned && !before.Scanned(), t.Step == Plan && before.Begun():
		return r, nil
	case t.Staged && !before.Begun() && !until.IsZero() && time.Now().After(until):
		r.Fate = late
		return r, nil
	}
	r.Earlier = t.Step != Revert && before.Summary().State != harness.TargetUnfinished

	step, h, err := perform(ctx, &job, r.Name, t)
	if c.Ended != nil {
		c.Ended(lasting, step, h, err)
	}
	r.Harmful = h.Harmful()
	r.Tested = len(r.Harmful) > 0 || len(h.Kept()) > 0
	switch state := h.Summary().State; {
	case state == harness.TargetNeedsPerson:
		r.Fate = stranded
	case errors.Is(err, harness.ErrStopped), err != nil && ctx.Err() != nil:
	case err != nil, state == harness.TargetHalted:
		r.Fate = failed
	case t.Step == scout && step == Plan:
		r.Fate = waiting
	default:
		r.Fate = done
	}
	return r, err
}

// perform returns the step that it took last.
func perform(ctx context.Context, job *harness.Job, host string, t task) (Step, *harness.History, error) {
	if t.Step == Plan || t.Step == scout {
		h, err := job.Plan(ctx, host)
		hasWork := !h.Begun() && slices.ContainsFunc(h.Items(), func(i harness.ItemResult) bool { return i.Outcome == harness.Planned })
		if err != nil || t.Step == Plan || hasWork {
			return Plan, h, err
		}
	}
	if t.Step == Revert {
		h, err := job.Revert(ctx, host)
		return Revert, h, err
	}
	// A live host should not be left in the middle of a change: Job.Stop ends its work.
	if !job.Skill.Spec().Scratch && !t.Options.DryRun {
		ctx = context.WithoutCancel(ctx)
	}
	h, err := job.Work(ctx, host, t.Holds...)
	return Work, h, err
}
