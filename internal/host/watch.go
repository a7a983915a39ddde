package host

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"salve/internal/lists"
)

// A Scope says what a change may have affected. That decides which services are
// watched, which configurations are tested, and which failures are the change's.
type Scope struct {
	// Before is from [Host.Survey], just before the change.
	Before State
	// Units are those that the change ships, restarts or gives new code.
	Units []string
	// Earlier are those of earlier changes, whose faults may show only now.
	Earlier []string
	// Files are those that the change installed. Edited are those that changed
	// meanwhile, by whoever's hand.
	Files, Edited []string
	// Scripts returns the text of the scripts that the change ran. It may be nil.
	Scripts func(context.Context) (string, error)
	// Wide says that the change may affect any running service, as a kernel setting can.
	Wide bool
	// Note and Warn tell the user of progress, and of what belongs in the result.
	// They may be nil.
	Note, Warn func(string)
}

// A Watch follows a host's health after a change or a revert. It is for one goroutine.
type Watch struct {
	Scope
	h      *Host
	checks Checks
	// now is the latest state, and settled the first healthy one.
	now, settled State
	// touched holds the services that have started anew, or that the change ships.
	touched []string
	// related holds, for each unit that has failed, whether that is the change's doing.
	related map[string]bool
	// wavered is set if one of the user's checks failed before it passed.
	wavered bool
}

// Watch begins to follow the host's health.
func (h *Host) Watch(scope Scope) *Watch {
	for _, say := range []*func(string){&scope.Note, &scope.Warn} {
		if *say == nil {
			*say = func(string) {}
		}
	}
	return &Watch{Scope: scope, h: h, checks: h.settings.Health.For(h.name), related: map[string]bool{}}
}

// Runs reports whether a service ran when the host was last looked at.
func (w *Watch) Runs(unit string) bool { return slices.Contains(w.now.Running, unit) }

func (w *Watch) rebooted() bool { return w.now.BootID != w.Before.BootID }

// examine takes one sample: of the user's checks, of units and ports, and if asked
// of a new login.
func (w *Watch) examine(ctx context.Context, login bool) ([]Problem, error) {
	var results, refusal []Problem
	var group errgroup.Group
	group.Go(func() (err error) { w.now, err = w.h.State(ctx); return err })
	group.Go(func() (err error) { results, err = w.h.runChecks(ctx, w.checks); return err })
	if login {
		if err := w.h.FreshLogin(ctx); err != nil {
			refusal = []Problem{{Check: LoginCheck, Detail: err.Error()}}
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	damage, err := w.damage(ctx)
	return slices.Concat(results, refusal, damage), err
}

// damage compares the latest state with that before the change.
func (w *Watch) damage(ctx context.Context) ([]Problem, error) {
	before, now := w.Before, w.now
	if err := w.findTouched(ctx); err != nil {
		return nil, err
	}
	var problems []Problem
	for _, news := range []struct {
		units  []string
		detail string
		kind   problemKind
	}{{lists.Without(now.Failed, before.Failed), "has failed", down}, {lists.Without(now.Masked, before.Masked), "was masked", broken}} {
		for _, unit := range news.units {
			if w.cycles(unit) {
				continue
			}
			if related, err := w.concerns(ctx, unit); err != nil {
				return nil, err
			} else if related {
				problems = append(problems, Problem{Check: unit, Detail: news.detail, Unit: unit, kind: news.kind})
			}
		}
	}
	for _, unit := range lists.Without(before.Running, slices.Concat(now.Running, now.Failed)) {
		switch {
		case w.excused(unit):
		case slices.Contains(now.Active, unit):
			problems = append(problems, Problem{Check: unit, Detail: "has not finished starting", Unit: unit, kind: notReady})
		default:
			problems = append(problems, Problem{Check: unit, Detail: "no longer runs", Unit: unit, kind: down})
		}
	}
	for _, port := range lists.Without(before.Ports, now.Ports) {
		if owner := before.Owners[port]; !w.excused(owner) {
			problems = append(problems, Problem{Check: port, Detail: "no longer listens", Unit: owner, kind: notReady})
		}
	}
	return problems, nil
}

// excused reports whether a unit's absence says nothing of the change.
func (w *Watch) excused(unit string) bool {
	related, judged := w.related[unit]
	return judged && !related || w.cycles(unit)
}

// cycles reports whether a service is between two of its usual restarts.
func (w *Watch) cycles(unit string) bool {
	return w.Before.Services[unit].cycles() && (slices.Contains(w.now.Active, unit) || w.now.Services[unit].waitsToRestart)
}

func (w *Watch) findTouched(ctx context.Context) error {
	touched := lists.Common(w.Units, slices.Concat(w.Before.Running, w.now.Running))
	if w.Wide {
		touched = append(touched, lists.Without(w.now.Running, slices.Concat(w.Before.Active, w.Before.Running, w.Before.Failed))...)
	}
	for _, unit := range lists.Without(w.Before.Running, w.touched) {
		was, is := w.Before.Services[unit], w.now.Services[unit]
		switch {
		case w.rebooted():
		case was.Invocation == "" || is.Invocation == "" || is.Invocation == was.Invocation || was.cycles():
			continue
		case is.Restarts > was.Restarts:
			// Nobody restarted it: it crashed.
			if related, err := w.concerns(ctx, unit); err != nil {
				return err
			} else if !related {
				continue
			}
		}
		touched = append(touched, unit)
	}
	w.touched = lists.Set(w.touched, touched)
	return nil
}
