package hostcve

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// This file tells the host's health checks what a change has touched, and works out
// which of its items caused their problems.

// A footprint is what a transaction has touched.
type footprint struct {
	host.Scope
	// restarted holds the services that have started on its packages.
	// renewed holds those that salve has just restarted itself.
	restarted, renewed []string
	// started is set if any service started meanwhile, even one that did not run before.
	started bool
}

// footprint reads it from the host, with the packages as they are now.
func (tx *transaction) footprint(ctx context.Context, installed packages.Inventory) (footprint, error) {
	trace, err := tx.checkpoint.Trace(ctx)
	if err != nil {
		return footprint{}, err
	}
	var changed []packages.Package
	for _, name := range tx.checkpoint.Names() {
		changed = append(changed, installed.Named(name)...)
	}
	files, err := tx.manager.Files(ctx, changed)
	if err != nil {
		return footprint{}, err
	}
	r := footprint{Scope: host.Scope{
		Before: tx.before(), Earlier: tx.earlier, Files: slices.Concat(slices.Collect(maps.Values(files))...), Edited: trace.Edited,
		Scripts: tx.checkpoint.Scripts, Note: tx.note, Warn: tx.warn,
	}}
	r.restarted, r.started = r.running(trace.Restarted), len(trace.Restarted) > 0
	r.Units = slices.Concat(r.restarted, tx.steps.restart, unitsOfWork(tx.work))
	for _, file := range r.Files {
		if strings.HasSuffix(path.Dir(file), "/systemd/system") {
			r.Units = append(r.Units, path.Base(file))
		}
	}
	for _, unit := range r.Before.Running {
		if template, _, ok := strings.Cut(unit, "@"); ok && slices.Contains(r.Units, template+"@.service") {
			r.Units = append(r.Units, unit)
		}
	}
	return r, nil
}

// running returns those of the units that ran before the change.
func (r footprint) running(units []string) []string {
	return lists.Common(units, r.Before.Running)
}

func unitsOfWork(all []work) []string {
	var units []string
	for _, w := range all {
		units = slices.Concat(units, w.Units, w.Services)
	}
	return lists.Set(units)
}

// before returns the state to hold the host to. That is its state at the checkpoint,
// unless a service that an earlier change touched had died by then.
func (tx *transaction) before() host.State {
	first := tx.baseline.State
	if tx.state == nil || tx.session.Undoing {
		return first
	}
	state := *tx.state
	state.Owners = maps.Clone(first.Owners)
	if state.Owners == nil {
		state.Owners = map[string]string{}
	}
	maps.Copy(state.Owners, tx.state.Owners)
	for _, unit := range tx.earlier {
		if !slices.Contains(first.Running, unit) || slices.Contains(state.Running, unit) {
			continue
		}
		state.Running = lists.Set(state.Running, []string{unit})
		state.Failed, state.Stopped = lists.Without(state.Failed, []string{unit}), lists.Without(state.Stopped, []string{unit})
	}
	return state
}

// keep records a verified change. Its services stay under suspicion for the rest of
// the session, even if it is undone.
func (t *target) keep(id string, all []work, units []string) {
	t.kept[id], t.earlier = all, lists.Set(t.earlier, units, unitsOfWork(all))
}

// healthFailure turns problems into a failure whose suspects are the items that ship
// a service in trouble, or else those whose files it runs on.
func healthFailure(problems []host.Problem, candidates []work) *harness.Failure {
	failure := &harness.Failure{Outcome: harness.HealthFailure, Cause: causeHealth, Detail: describe(problems), Facts: map[string]string{}}
	var units []string
	for _, p := range problems {
		units = append(units, p.Unit)
		switch {
		case p.IsConfig():
			failure.Cause = causeBadConfig
		case p.IsDown() && failure.Cause == causeHealth:
			failure.Cause, failure.Facts["unit"] = causeServiceDown, p.Unit
		}
	}
	for _, link := range []func(work) []string{func(w work) []string { return w.Services }, func(w work) []string { return w.Units }} {
		for _, w := range candidates {
			if lists.Overlap(link(w), units) {
				failure.Suspects = append(failure.Suspects, w.key)
			}
		}
		if failure.Suspects != nil {
			break
		}
	}
	return failure
}

func (t *target) keptWork() []work { return slices.Concat(slices.Collect(maps.Values(t.kept))...) }

// unhealthy is the failure of a change. Earlier changes are suspected after a boot,
// and if the services in trouble are none of this one's.
func (tx *transaction) unhealthy(problems []host.Problem, r footprint, rebooted bool) error {
	candidates := tx.work
	if rebooted || !slices.ContainsFunc(problems, func(p host.Problem) bool { return slices.Contains(r.Units, p.Unit) }) {
		candidates = append(tx.keptWork(), tx.work...)
	}
	failure := healthFailure(problems, candidates)
	if slices.Contains(r.renewed, failure.Facts["unit"]) {
		delete(failure.Facts, "unit") // Another restart would only take it down again.
	}
	maps.Copy(failure.Facts, tx.facts())
	if own := r.running(tx.work[0].Services); failure.Cause == causeHealth && tx.single() && len(own) > 0 {
		failure.Facts["unit"] = own[0]
	}
	return failure
}

// Check implements [harness.Checker].
func (t *target) Check(ctx context.Context) error {
	problems, err := t.host.Watch(host.Scope{Before: t.baseline.State, Units: t.earlier}).Recheck(ctx)
	if err != nil || len(problems) == 0 {
		return err
	}
	return healthFailure(problems, t.keptWork())
}
