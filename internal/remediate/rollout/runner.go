package rollout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"salve/internal/harness"
	"salve/internal/memory"
)

// TriesPerHost is how often a host that is out of reach is tried, unless it holds a
// change that is yet to be verified.
const TriesPerHost = 3

// A Runner does the hosts of one run, in this process.
type Runner struct {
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
func (rn *Runner) Roll(ctx context.Context, r Rollout) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scheduler := Scheduler{Rollout: r}
	scheduler.Follow(&goroutines{runner: rn, ctx: ctx, cancel: cancel, reports: make(chan Report)})
	return scheduler.Result()
}

// goroutines is the dispatcher of one machine.
type goroutines struct {
	runner  *Runner
	ctx     context.Context
	cancel  func()
	reports chan Report
}

func (g *goroutines) Start(t Task) {
	go func() {
		r, _ := g.runner.Do(g.ctx, t) // The error is in the host's log.
		g.reports <- r
	}()
}

func (g *goroutines) Await() Report { return <-g.reports }
func (g *goroutines) Stop()         { g.cancel() }
func (g *goroutines) Stopped() bool { return g.ctx.Err() != nil }
func (g *goroutines) Full() bool    { return false }
func (g *goroutines) HasRoom() bool { return true }

// Note loses its text if the log fails, which the next host then finds out.
func (g *goroutines) Note(text string) { _ = g.runner.Job.Note(context.WithoutCancel(g.ctx), text) }

func (rn *Runner) has(host int) error {
	if host < 0 || host >= len(rn.Hosts) {
		return fmt.Errorf("run %s has no host number %d", rn.Job.Run, host)
	}
	return nil
}

// Do returns a report even with an error, after which the task can be repeated.
func (rn *Runner) Do(ctx context.Context, t Task) (Report, error) {
	if err := rn.has(t.Host); err != nil {
		return Report{Host: t.Host, Status: Failed}, err
	}
	r := Report{Host: t.Host, Name: rn.Hosts[t.Host], Status: Skipped}
	job := rn.Job
	job.Options, job.Stop = t.Options, ctx.Done()
	lasting := context.WithoutCancel(ctx)
	before, err := job.History(lasting, r.Name)
	var harms []memory.Harm
	if err == nil && t.Step == Work {
		harms, err = rn.harms(lasting)
	}
	state := before.Summary().State
	switch until := t.Options.Until; {
	case err != nil:
		r.Status = Failed
		return r, err
	case t.OnlyPlanned && !before.Scanned(), t.Step == Plan && before.Begun():
		return r, nil
	case t.Staged && !before.Begun() && !until.IsZero() && time.Now().After(until):
		r.Status = late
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
			r.Status, r.Changed = done, true
			return r, nil
		}
	default:
		if h, r.Unproven, err = rn.work(ctx, &job, before, t, harms); len(r.Unproven) > 0 {
			step = Plan
		}
	}
	if step == Work && !r.Earlier && !t.Options.DryRun {
		err = errors.Join(err, rn.remember(lasting, h, harms))
	}
	if rn.Ended != nil {
		rn.Ended(lasting, step, h, err)
	}
	r.Harmful = h.Harmful()
	r.Tested = len(r.Harmful) > 0 || len(h.Kept()) > 0
	switch state := h.Summary().State; {
	case state == harness.TargetNeedsPerson:
		r.Status = needsPerson
	case errors.Is(err, harness.ErrStopped), err != nil && ctx.Err() != nil:
	case err != nil, state == harness.TargetHalted:
		r.Status = Failed
	case len(r.Unproven) > 0:
		r.Status = waiting
	default:
		r.Status, r.Changed = done, len(h.Kept()) > 0
	}
	return r, err
}

// check gives a host that does not answer another chance, as the network may be the cause.
func check(ctx context.Context, job *harness.Job, host string) (err error) {
	for try := range TriesPerHost {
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
func (rn *Runner) work(ctx context.Context, job *harness.Job, h *harness.History, t Task, harms []memory.Harm) (_ *harness.History, unproven []string, err error) {
	host, vetted := h.Summary().Name, t.Vetted && !h.Begun()
	if !h.Scanned() && (vetted || len(harms) > 0) {
		if h, err = job.Plan(ctx, host); err != nil {
			return h, nil, err
		}
	}
	holds := append(holdsFor(h, harms), t.Holds...)
	if vetted {
		unproven, more, err := rn.vet(ctx, h, t.Canaries, holds)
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
