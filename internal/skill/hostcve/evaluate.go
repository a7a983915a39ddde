package hostcve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// Evaluate judges a change by signals that do not depend on the package manager's
// word: the package diff, installed versions, a fresh scan, and health once the
// stale services have been restarted. The soak comes last, so that only a change
// which would otherwise be kept pays for it.
func (t *target) Evaluate(ctx context.Context, c harness.Change) (verdict harness.Verdict, err error) {
	t.unverified = true
	tx, err := t.transaction(c)
	if err != nil {
		return verdict, err
	}
	installed, err := t.manager.Installed(ctx)
	if err != nil {
		return verdict, err
	}
	var (
		pending []packages.Update
		word    rebootAdvice
		scan    errgroup.Group
	)
	scan.Go(func() (err error) { pending, err = t.manager.Pending(ctx, installed, false); return err })
	scan.Go(func() (err error) { word, err = t.askAboutReboot(ctx); return err })
	r, watch, restarts, err := tx.settle(ctx, installed, c.Rebooted)
	if err := cmp.Or(err, scan.Wait()); err != nil {
		return verdict, err
	}
	word.waiting = slices.Concat(restarts.Spared, restarts.Unsafe)
	if verdict, err = judge(tx.work, installed, pending, word, c.Rebooted); err != nil {
		return verdict, err
	}
	if problems, err := watch.Soak(ctx); err != nil {
		return verdict, err
	} else if len(problems) > 0 {
		return verdict, tx.unhealthy(problems, r, c.Rebooted)
	}
	if err := t.recordOwed(ctx, c, verdict); err != nil {
		return verdict, err
	}
	if !c.Rebooted {
		t.keep(c.ID, tx.work, r.Units)
	}
	t.unverified, t.verified = false, &scanned{installed, pending}
	return verdict, nil
}

// scanned is what was pending for an inventory.
type scanned struct {
	installed packages.Inventory
	pending   []packages.Update
}

// pending refreshes the metadata for the plan. Later scans keep to that metadata, so the
// same packages have the same updates pending, and the closing scan need not ask again.
func (t *target) pending(ctx context.Context, installed packages.Inventory) ([]packages.Update, error) {
	if t.verified != nil && slices.Equal(t.verified.installed.Packages, installed.Packages) {
		return t.verified.pending, nil
	}
	return t.manager.Pending(ctx, installed, t.baseline == nil)
}

// settle puts a change in force, and waits for the host to become healthy.
func (tx *transaction) settle(ctx context.Context, installed packages.Inventory, rebooted bool) (r footprint, watch *host.Watch, restarts host.Restarts, err error) {
	if r, err = tx.footprint(ctx, installed); err != nil {
		return r, nil, restarts, err
	}
	watch = tx.host.Watch(r.Scope)
	if rebooted {
		err = watch.StartDisabled(ctx)
	} else if err = tx.checkDiff(ctx, installed); err == nil {
		restarts, err = tx.restart(ctx, r, watch)
	}
	if err != nil {
		return r, nil, restarts, err
	}
	problems := restarts.Failed
	r.Units, r.renewed = append(r.Units, restarts.Restarted...), restarts.Restarted
	if watch.Units = r.Units; len(problems) == 0 {
		problems, err = watch.Settle(ctx)
	}
	if err == nil && len(problems) > 0 {
		err = tx.unhealthy(problems, r, rebooted)
	}
	return r, watch, restarts, err
}

func (tx *transaction) checkDiff(ctx context.Context, installed packages.Inventory) error {
	before, err := tx.checkpoint.Before(ctx)
	if err != nil {
		return err
	}
	if failure := tx.violation(withoutSuperseded(packages.Diff(before, installed), installed)); failure != nil {
		return failure
	}
	for _, p := range installed.Packages {
		if p.Broken && !slices.Contains(before.Packages, p) {
			return &harness.Failure{Outcome: harness.CleanFailure, Cause: string(packages.Scriptlet), Detail: p.String() + " was left half installed", Suspects: tx.suspects(p.Name)}
		}
	}
	return nil
}

// staleUnits leaves out those that were stale before the run, unless they use
// the change's packages: they are not in the plan, and not this run's doing.
func (tx *transaction) staleUnits(ctx context.Context, r footprint) ([]string, error) {
	stale, err := tx.host.StaleUnits(ctx, r.Files...)
	return slices.DeleteFunc(stale, func(unit string) bool {
		return slices.Contains(tx.baseline.Stale, unit) && !slices.Contains(r.Units, unit)
	}), err
}

// restart renews the services that run old code, and stops those that should not run.
func (tx *transaction) restart(ctx context.Context, r footprint, watch *host.Watch) (host.Restarts, error) {
	if len(r.Units)+len(r.Edited) > 0 || r.started {
		if err := watch.KeepStopped(ctx); err != nil {
			return host.Restarts{}, err
		}
	}
	units, err := tx.staleUnits(ctx, r)
	if err != nil {
		return host.Restarts{}, err
	}
	// The new packages' files do not show who used one that they no longer ship.
	for _, w := range tx.work {
		units = append(units, slices.DeleteFunc(r.running(w.Units), func(unit string) bool { return slices.Contains(r.restarted, unit) || !watch.Runs(unit) })...)
	}
	units = append(units, tx.steps.restart...)
	if err := tx.checkpoint.AddRestarted(ctx, tx.host.PlanRestarts(units).Restarted); err != nil {
		return host.Restarts{}, err
	}
	restarts, err := tx.host.Restart(ctx, units)
	if len(restarts.Restarted) > 0 {
		tx.note("restarted " + strings.Join(restarts.Restarted, ", "))
	}
	return restarts, err
}

// A rebootAdvice is what the host says of the need for a reboot.
type rebootAdvice struct {
	// waiting holds the units that still run old code.
	waiting []string
	// asking holds the packages that have asked for a reboot.
	asking []string
	// oldKernel is set when the newest kernel in /boot is not the running one.
	oldKernel bool
}

// A container runs a kernel that is not its own, so its /boot says nothing.
const rebootScript = `
	running=/boot/vmlinuz-$(uname -r)
	newest=$(ls /boot/vmlinuz-*"$(uname -r | sed 's/^[0-9.+-]*//; /[0-9]\./d')" 2>/dev/null | grep -v rescue | sort -V | tail -n 1)
	if [ -e "$running" ] && [ "$running" != "$newest" ]; then echo /boot; fi
	cat /run/reboot-required.pkgs 2>/dev/null || :`

func (t *target) askAboutReboot(ctx context.Context) (rebootAdvice, error) {
	text, err := t.shell.Output(ctx, rebootScript)
	words := strings.Fields(text)
	// dnf's scan sees the running kernel by itself.
	return rebootAdvice{asking: words, oldKernel: t.manager.Format() == packages.Deb && slices.Contains(words, "/boot")}, err
}

// judge gives each item of a healthy change its outcome. An item that is not
// fixed fails the change, unless that would also undo a sibling that is.
func judge(all []work, installed packages.Inventory, pending []packages.Update, word rebootAdvice, rebooted bool) (harness.Verdict, error) {
	verdict := harness.Verdict{Except: map[string]harness.Outcome{}}
	var unfixed []work
	var fixedSources, details []string
	for _, w := range all {
		listed := slices.ContainsFunc(pending, func(u packages.Update) bool { return u.ID == w.ID && u.Source == w.Source })
		kernel := rebootGroup(w.Update) == groupKernel
		switch lacking := installed.Lacks(w.Fixes); {
		case len(lacking) > 0:
			unfixed = append(unfixed, w)
			continue
		case kernel && (listed || word.oldKernel) && rebooted:
			verdict.Except[w.key] = harness.StillVulnerable
			details = append(details, "the host booted an old kernel; check its boot loader's default")
		case listed && !kernel:
			unfixed = append(unfixed, w)
			continue
		case !rebooted && (kernel || lists.Overlap(w.Units, word.waiting) || lists.Overlap(packages.Names(w.Fixes), word.asking)):
			verdict.Except[w.key] = harness.NeedsReboot
		}
		fixedSources = append(fixedSources, w.Source)
	}
	var failure *harness.Failure
	for _, w := range unfixed {
		if slices.Contains(fixedSources, w.Source) {
			verdict.Except[w.key] = harness.StillVulnerable
			details = append(details, w.Source+" could not be taken as far as its latest advisory")
			continue
		}
		if failure == nil {
			failure = stillVulnerable(w, installed)
		}
		failure.Suspects = append(failure.Suspects, w.key)
	}
	if failure != nil {
		return harness.Verdict{}, failure
	}
	verdict.Detail = strings.Join(lists.Set(details), "; ")
	return verdict, nil
}

func stillVulnerable(w work, installed packages.Inventory) *harness.Failure {
	failure := &harness.Failure{
		Outcome: harness.StillVulnerable, Cause: causeStillListed, Facts: map[string]string{"package": w.Source},
		Detail: "the fixed version is installed, and the scan still reports " + w.ID,
	}
	for _, fix := range w.Fixes {
		if lacking := installed.Lacks([]packages.Package{fix}); len(lacking) > 0 {
			failure.Cause = causeTooOld
			failure.Detail = fmt.Sprintf("the upgrade ends at %s, and the fix is in %s", lacking[0], fix.Version)
			break
		}
	}
	return failure
}
