package stig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"salve/internal/harness"
	"salve/internal/host"
)

func lockedOut(why string) error {
	return &harness.Failure{Outcome: harness.HealthFailure, Cause: "locked_out", Detail: "it locked salve out: " + why}
}

// disarm stops the lock-out timer, but only once a new login has succeeded.
func (t *target) disarm(ctx context.Context, change harness.Change) error {
	// sshd may still be starting. Many tries could get salve banned.
	const tries = 3
	err := t.FreshLogin(ctx)
	for try := 1; try < tries && errors.Is(err, host.ErrUnreachable); try++ {
		if err = host.Pause(ctx, time.Duration(try)*500*time.Millisecond); err == nil {
			err = t.FreshLogin(ctx)
		}
	}
	if errors.Is(err, host.ErrUnreachable) {
		return lockedOut(err.Error())
	} else if err != nil {
		return err
	}
	fired, err := t.Output(ctx, call(dirOf(change), "disarm", dirOf(change)))
	if fired != "" {
		return lockedOut("no login succeeded in time, and the host's timer undid the change")
	}
	return err
}

// transact is Transact for a host that may refuse salve until its timer has run.
func (t *target) transact(ctx context.Context, id string, c host.Command) (host.Result, error) {
	patience := time.Now().Add(t.settings.LockoutTimer + t.settings.Host.RebootTimeout)
	for waited := false; ; waited = true {
		result, err := t.Transact(ctx, id, c)
		if !errors.Is(err, host.ErrUnreachable) || waited && time.Now().After(patience) {
			return result, err
		}
		if !waited {
			t.session.Note(fmt.Sprintf("%v; waiting for the host's timer to undo the change", err))
		}
		if err := host.Pause(ctx, max(time.Second, t.settings.LockoutTimer/10)); err != nil {
			return result, err
		}
	}
}

// keep notes a verified change, and whether the next boot puts it in force.
func (t *target) keep(change harness.Change) {
	t.keptIDs[change.ID] = true
	if change.Rebooted {
		t.awaitingBoot = nil
	} else if slices.ContainsFunc(change.Items, func(item harness.Item) bool { return item.Reboot != "" }) {
		t.awaitingBoot = slices.Insert(t.awaitingBoot, 0, dirOf(change))
	}
}

// Reboot implements [harness.Rebooter]. If salve cannot log in after the boot,
// the host undoes the changes that waited for it, and boots again.
func (t *target) Reboot(ctx context.Context) error {
	boot, err := t.BootID(ctx)
	if err != nil {
		return err
	}
	if len(t.awaitingBoot) == 0 {
		return t.Host.Reboot(ctx, boot)
	}
	t.unverified = true
	newest := t.awaitingBoot[0]
	// A boot takes longer than a restart, and the second must also fit in the wait.
	delay := min(3*t.settings.LockoutTimer, t.settings.Host.RebootTimeout/2)
	if _, err := t.Output(ctx, call(newest, "arm_for_boot", append([]string{seconds(delay)}, t.awaitingBoot...)...)); err != nil {
		return fmt.Errorf("cannot set the lock-out timer: %w", err)
	}
	err = t.Host.Reboot(ctx, boot)
	if errors.Is(err, host.ErrNotRebooted) {
		_, failure := t.Output(ctx, call(newest, "disarm", newest))
		t.unverified = failure != nil
	}
	return err
}
