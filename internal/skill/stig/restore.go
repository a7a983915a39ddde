package stig

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/lists"
)

// Restore implements [harness.Target].
func (t *target) Restore(ctx context.Context, change harness.Change) error {
	c, err := checkpointOf(change)
	if err != nil {
		return err
	}
	t.unverified = true
	t.unproven = slices.DeleteFunc(t.unproven, func(other harness.Change) bool { return other.ID == change.ID })
	t.reverts = append(t.reverts, revertOf(change))
	// A person who reverts can decide what becomes of a later edit. A run cannot wait for one.
	careful := t.session.Undoing && t.keptIDs[change.ID]
	if careful && t.beforeRevert == nil {
		now, err := t.Survey(ctx)
		if err != nil {
			return err
		}
		t.beforeRevert = &now
	}
	if t.keptIDs[change.ID] {
		t.latest = nil
	}
	if c.Snapshot {
		return t.restoreSnapshot(ctx, change)
	}
	restore := call(dirOf(change), "restore", dirOf(change))
	if c.Version == 1 {
		restore = host.Script(`[ ! -d "$1" ] || { cat >"$1/program.new" && mv "$1/program.new" "$1/program"; } && shift && exec "$@"`, append([]string{dirOf(change)}, restore.Args...)...)
		restore.Stdin = []byte(program())
	}
	if careful {
		restore.Args = append(restore.Args, "careful")
	}
	result, err := t.transact(ctx, "", restore)
	if err == nil && result.Exit != 0 {
		err = errors.New(result.Summary())
	}
	return err
}

// restoreSnapshot first lets the checkpoint do what it can, since a host that
// refuses salve could not be rebooted into its snapshot. That may well fail.
func (t *target) restoreSnapshot(ctx context.Context, change harness.Change) error {
	if err := t.SaveNewerFiles(ctx, dirOf(change)+"/program", t.session.Dir); err != nil {
		return err
	}
	if t.settings.Host.Snapshot == host.SnapshotBtrfs {
		if _, err := t.transact(ctx, "", call(dirOf(change), "restore", dirOf(change))); err != nil {
			return err
		}
	}
	return t.snapshots.Restore(ctx, change.ID)
}

// VerifyRestored implements [harness.Target].
func (t *target) VerifyRestored(ctx context.Context, change harness.Change) error {
	c, err := checkpointOf(change)
	if err != nil {
		return err
	}
	if err := t.ReturnNewerFiles(ctx, revertOf(change), t.session.Dir); err != nil {
		return err
	}
	if _, err := t.Output(ctx, call(dirOf(change), "verify", dirOf(change))); err != nil {
		return err
	}
	boot, err := t.BootID(ctx)
	if err != nil {
		return err
	}
	rebooted := boot != c.State.BootID && len(t.unproven) > 0
	if rebooted {
		// The timer was set for the changes that remain.
		if err := t.disarm(ctx, t.unproven[0]); err != nil {
			return err
		}
	}
	state := c.State
	if t.beforeRevert != nil {
		// What has stopped or failed since the run is not the revert's doing.
		state = *t.beforeRevert
		state.Running, state.Ports = lists.Common(c.State.Running, state.Running), lists.Common(c.State.Ports, state.Ports)
		state.Failed, state.Masked = slices.Concat(c.State.Failed, state.Failed), slices.Concat(c.State.Masked, state.Masked)
	}
	fixes, err := fixesIn(change)
	if err != nil {
		return err
	}
	watch := t.watch(state, fixes)
	if err := watch.Recover(ctx); err != nil {
		return err
	}
	t.reverts = lists.AppendNew(t.reverts, revertOf(change))
	if err := healthFailure(watch.VerifyRevert(ctx, t.reverts)); err != nil {
		return fmt.Errorf("its files are as they were, but the host is not healthy: %w", err)
	}
	if t.unverified, t.reverts = false, nil; rebooted {
		t.unproven = nil
	}
	return nil
}

func revertOf(change harness.Change) host.Revert {
	return host.Revert{Dir: dirOf(change), Originals: dirOf(change) + "/kept"}
}

// Foreign implements [harness.Sharer].
func (t *target) Foreign(ctx context.Context, change harness.Change) ([]harness.File, error) {
	foreign, err := t.ForeignFiles(ctx, revertOf(change))
	files := lists.Map(foreign, func(file host.ForeignFile) harness.File { return harness.File(file) })
	return files, err
}

// Discard implements [harness.Discarder].
func (t *target) Discard(ctx context.Context, change harness.Change) error {
	if t.snapshots != nil {
		if err := t.snapshots.Drop(ctx, change.ID); err != nil {
			return err
		}
	}
	_, err := t.Output(ctx, host.Cmd("rm", "-rf", "--one-file-system", "--", dirOf(change)))
	return err
}
