package hostcve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// Restore puts back the snapshot or the saved packages, and restarts what ran
// on the new ones.
func (t *target) Restore(ctx context.Context, c harness.Change) error {
	tx, err := t.transaction(c)
	if err != nil {
		return err
	}
	t.unverified = true
	t.verified = nil
	delete(t.kept, c.ID)
	touched, err := tx.checkpoint.Touched(ctx)
	switch {
	case tx.snapshot && t.snapshots != nil && (touched || err != nil):
		// A hypervisor can restore a host that does not answer.
		return tx.restoreSnapshot(ctx)
	case err != nil:
		return err
	case touched:
		if err := tx.checkpoint.Restore(ctx); err != nil {
			return err
		}
		// Of several changes restored in a row, VerifyRestored sees only the last.
		if err := tx.checkpoint.Verify(ctx); err != nil {
			return err
		}
	}
	r, err := tx.currentFootprint(ctx)
	if err != nil {
		return err
	}
	t.restored = lists.Set(t.restored, r.Units)
	if touched {
		if err := tx.restartAffected(ctx, r); err != nil {
			return err
		}
		if err := tx.checkpoint.Forget(ctx); err != nil {
			return err
		}
	}
	return t.host.Watch(r.Scope).Recover(ctx)
}

func (tx *transaction) restoreSnapshot(ctx context.Context) error {
	if err := tx.host.SaveNewerFiles(ctx, tx.checkpoint.Revert().Dir+"/inventory.json", tx.session.Dir); err != nil {
		return err
	}
	if err := tx.snapshots.Restore(ctx, tx.checkpoint.ID); err != nil {
		return err
	}
	return tx.checkpoint.Forget(ctx)
}

func (tx *transaction) currentFootprint(ctx context.Context) (footprint, error) {
	installed, err := tx.manager.Installed(ctx)
	if err != nil {
		return footprint{}, err
	}
	return tx.footprint(ctx, installed)
}

// restartAffected restarts the services that may have the new code or configuration
// loaded. Whether they came back is for the health checks to say.
func (tx *transaction) restartAffected(ctx context.Context, r footprint) error {
	if err := tx.host.Watch(r.Scope).KeepStopped(ctx); err != nil {
		return err
	}
	stale, err := tx.staleUnits(ctx, r)
	if err != nil {
		return err
	}
	units := slices.Concat(r.restarted, tx.steps.restart)
	for _, w := range tx.work {
		units = append(units, w.Services...)
	}
	_, err = tx.host.Restart(ctx, append(r.running(units), stale...))
	return err
}

// VerifyRestored checks versions, files and health.
func (t *target) VerifyRestored(ctx context.Context, c harness.Change) error {
	tx, err := t.transaction(c)
	if err != nil {
		return err
	}
	t.unverified = true
	if err := t.host.ReturnNewerFiles(ctx, tx.checkpoint.Revert(), t.session.Dir); err != nil {
		return err
	}
	if err := tx.checkpoint.Verify(ctx); err != nil {
		return err
	}
	r, err := tx.currentFootprint(ctx)
	if err != nil {
		return err
	}
	reverts, err := packages.Reverts(ctx, t.shell, t.session.Run)
	if err != nil {
		return err
	}
	r.Units = append(r.Units, t.restored...)
	problems, err := t.host.Watch(r.Scope).VerifyRevert(ctx, reverts)
	if err != nil {
		return err
	}
	if len(problems) == 0 {
		t.unverified, t.restored = false, nil
		return nil
	}
	failure := healthFailure(problems, t.keptWork())
	failure.Detail = "the old packages are back, but the host is unhealthy: " + failure.Detail + t.suspectOtherRuns(ctx)
	return failure
}

// suspectOtherRuns names the earlier runs whose changes have first been through a boot
// in this one. If this run has nothing left to undo, it frees the host for their revert.
func (t *target) suspectOtherRuns(ctx context.Context) string {
	if boot, err := t.host.BootID(ctx); err != nil || boot == t.firstBoot || len(t.kept) > 0 {
		return ""
	}
	runs, _ := packages.RunsInBoot(ctx, t.shell, t.firstBoot) // They are only a lead.
	if runs = slices.DeleteFunc(runs, func(run string) bool { return run == t.session.Run }); len(runs) == 0 {
		return ""
	}
	t.unverified = false
	return fmt.Sprintf(". The changes of run %s had not been through a boot either; `salve runs revert --force RUN` undoes them", strings.Join(runs, ", "))
}

// Foreign implements [harness.Sharer].
func (t *target) Foreign(ctx context.Context, c harness.Change) ([]harness.File, error) {
	foreign, err := t.host.ForeignFiles(ctx, packages.Checkpoint{ID: c.ID}.Revert())
	files := lists.Map(foreign, func(file host.ForeignFile) harness.File { return harness.File(file) })
	return files, err
}

// Discard frees a checkpoint.
func (t *target) Discard(ctx context.Context, c harness.Change) error {
	err := packages.Checkpoint{Shell: t.shell, ID: c.ID}.Drop(ctx)
	if err == nil && t.snapshots != nil {
		err = t.snapshots.Drop(ctx, c.ID)
	}
	return err
}
