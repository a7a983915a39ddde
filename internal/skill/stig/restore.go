package stig

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/host"
)

// Restore implements [harness.Target].
func (t *target) Restore(ctx context.Context, change harness.Change) error {
	c, err := checkpointOf(change)
	if err != nil {
		return err
	}
	t.unverified = true
	t.awaitingBoot = slices.DeleteFunc(t.awaitingBoot, func(dir string) bool { return dir == dirOf(change) })
	if slices.ContainsFunc(t.session.Kept, func(kept harness.Change) bool { return kept.ID == change.ID }) && t.beforeRevert == nil {
		now, err := t.State(ctx)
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
	result, err := t.transact(ctx, "", call(dirOf(change), "restore", dirOf(change)))
	if err == nil && result.Exit != 0 {
		err = errors.New(result.Summary())
	}
	return err
}

// restoreSnapshot first lets the checkpoint do what it can, since a host that
// refuses salve could not be rebooted into its snapshot. That may well fail.
func (t *target) restoreSnapshot(ctx context.Context, change harness.Change) error {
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
	if _, err := t.Output(ctx, call(dirOf(change), "verify", dirOf(change))); err != nil {
		return err
	}
	state := c.State
	if now := t.beforeRevert; now != nil {
		// What has stopped or failed since the run is not the revert's doing.
		state.Running, state.Ports = common(state.Running, now.Running), common(state.Ports, now.Ports)
		state.Failed, state.Masked = slices.Concat(state.Failed, now.Failed), slices.Concat(state.Masked, now.Masked)
	}
	if err := t.Recover(ctx, state); err != nil {
		return err
	}
	problems, err := t.Health(ctx, state)
	if err != nil {
		return err
	}
	if len(problems) > 0 {
		return fmt.Errorf("its files are as they were, but the host is not healthy: %s", describe(problems))
	}
	t.unverified = false
	return nil
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return !slices.Contains(b, s) })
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
