package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"salve/internal/harness"
	"salve/internal/memory"
)

// A Crew does the hosts of one run, in this process.
type Crew struct {
	// Job's Options and Stop are set for each task.
	Job   harness.Job
	Hosts []string
	// Ended sees each host's history after a step, with the step's error. It may be nil.
	Ended func(context.Context, Step, *harness.History, error)

	// shown holds what shownBy returned, by canary.
	shown sync.Map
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
func (g *goroutines) hasRoom() bool { return true }

// note loses its text if the log fails, which the next host then finds out.
func (g *goroutines) note(text string) { _ = g.crew.Job.Note(context.WithoutCancel(g.ctx), text) }

func (c *Crew) has(host int) error {
	if host < 0 || host >= len(c.Hosts) {
		return fmt.Errorf("run %s has no host number %d", c.Job.Run, host)
	}
	return nil
}

// do returns a report even with an error, after which the task can be repeated.
func (c *Crew) do(ctx context.Context, t task) (report, error) {
	if err := c.has(t.Host); err != nil {
		return report{Host: t.Host, Fate: failed}, err
	}
	r := report{Host: t.Host, Name: c.Hosts[t.Host], Fate: skipped}
	job := c.Job
	job.Options, job.Stop = t.Options, ctx.Done()
	lasting := context.WithoutCancel(ctx)
	before, err := job.History(lasting, r.Name)
	var harms []memory.Harm
	if err == nil && t.Step == Work {
		harms, err = c.harms(lasting)
	}
	state := before.Summary().State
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
	r.Earlier = t.Step != Revert && t.Step != recheck && state != harness.TargetUnfinished

	var h *harness.History
	step := t.Step
	switch t.Step {
	case Plan:
		h, err = job.Plan(ctx, r.Name)
	case Revert:
		h, err = job.Revert(ctx, r.Name)
	case recheck:
		// A retraction that was cut short is finished like any other work.
		if step = Work; state == harness.TargetUnfinished {
			h, err = job.Work(lasting, r.Name)
		} else if why := check(ctx, &job, r.Name); why != nil && ctx.Err() == nil {
			h, err = job.Retract(lasting, r.Name, why)
		} else {
			r.Fate, r.Changed = done, true
			return r, nil
		}
	default:
		if h, r.Unproven, err = c.work(ctx, &job, before, t, harms); len(r.Unproven) > 0 {
			step = Plan
		}
	}
	if step == Work && !r.Earlier && !t.Options.DryRun {
		err = errors.Join(err, c.remember(lasting, h, harms))
	}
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
	case len(r.Unproven) > 0:
		r.Fate = waiting
	default:
		r.Fate, r.Changed = done, len(h.Kept()) > 0
	}
	return r, err
}

// check gives a host that does not answer another chance, as the network may be the cause.
func check(ctx context.Context, job *harness.Job, host string) (err error) {
	for try := range triesPerHost {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(try) * time.Second):
		}
		if err = job.Check(ctx, host); err == nil || errors.As(err, new(*harness.Failure)) {
			break
		}
	}
	return err
}

// work does a host's work, unless it returns the items that lack a canary.
func (c *Crew) work(ctx context.Context, job *harness.Job, h *harness.History, t task, harms []memory.Harm) (_ *harness.History, unproven []string, err error) {
	host, vetted := h.Summary().Name, t.Vetted && !h.Begun()
	if !h.Scanned() && (vetted || len(harms) > 0) {
		if h, err = job.Plan(ctx, host); err != nil {
			return h, nil, err
		}
	}
	holds := append(holdsFor(h, harms), t.Holds...)
	if vetted {
		unproven, more, err := c.vet(ctx, h, t.Canaries, holds)
		if err != nil || len(unproven) > 0 {
			return h, unproven, err
		}
		holds = append(holds, more...)
	}
	// A live host should not be left in the middle of a change: Job.Stop ends its work.
	if !job.Skill.Spec().Scratch && !t.Options.DryRun {
		ctx = context.WithoutCancel(ctx)
	}
	h, err = job.Work(ctx, host, holds...)
	return h, nil, err
}
