package stig

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"salve/internal/harness"
	"salve/internal/host"
)

func lockedOut(why string) *harness.Failure {
	return &harness.Failure{Outcome: harness.HealthFailure, Cause: "locked_out", Detail: "it locked salve out: " + why}
}

// fewSuspects is how many fixes are sooner tried alone than bisected, where each step
// that fails waits for the timer.
const fewSuspects = 6

// refused is the failure of a change after which a login fails. Its suspects are the
// fixes for sudo, or else those for sshd and PAM.
func refused(err error, items []harness.Item) *harness.Failure {
	failure, files := lockedOut(err.Error()), loginFiles
	if strings.Contains(err.Error(), "sudo") {
		files = sudoFiles
	}
	for _, item := range items {
		if f, _ := fixIn(item); files.MatchString(f.code()) { // They are only a lead.
			failure.Suspects = append(failure.Suspects, item.Key())
		}
	}
	if len(failure.Suspects) > min(fewSuspects, len(items)/2) {
		failure.Suspects = nil
	}
	return failure
}

var (
	sudoFiles  = regexp.MustCompile(`/etc/sudoers`)
	loginFiles = regexp.MustCompile(`/etc/(ssh/sshd_config|pam\.d)`)
)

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
		return refused(err, change.Items)
	} else if err != nil {
		return err
	}
	fired, err := t.Output(ctx, call(dirOf(change), "disarm", dirOf(change)))
	if fired != "" {
		failure := lockedOut("no login succeeded in time, and the host's timer undid the change")
		if !t.keptIDs[change.ID] {
			return failure
		}
		// After a boot it has undone them all.
		for _, undone := range t.unproven {
			for _, item := range undone.Items {
				failure.Suspects = append(failure.Suspects, item.Key())
			}
		}
		return failure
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

// keep notes a verified change, and whether a boot has yet to prove it. Changes are
// undone in order, so none can be that comes before an irreversible one.
func (t *target) keep(change harness.Change) {
	t.keptIDs[change.ID] = true
	lasting := slices.ContainsFunc(change.Items, func(item harness.Item) bool {
		f, _ := fixIn(item) // One that cannot be read has not run.
		return f.Irreversible != "" && item.Reboot == ""
	})
	if change.Rebooted || lasting {
		t.unproven = nil
	} else {
		t.unproven = slices.Insert(t.unproven, 0, change)
	}
}

// Reboot implements [harness.Rebooter]. If salve cannot log in after the boot,
// the host undoes the changes that no boot has proven, and boots again.
func (t *target) Reboot(ctx context.Context) error {
	boot, err := t.BootID(ctx)
	if err != nil {
		return err
	}
	if len(t.unproven) == 0 {
		return t.Host.Reboot(ctx, boot)
	}
	t.unverified = true
	newest := dirOf(t.unproven[0])
	// A boot takes longer than a restart, and the second must also fit in the wait.
	delay := min(3*t.settings.LockoutTimer, t.settings.Host.RebootTimeout/2)
	args := []string{seconds(delay)}
	for _, change := range t.unproven {
		args = append(args, dirOf(change))
	}
	if _, err := t.Output(ctx, call(newest, "arm_for_boot", args...)); err != nil {
		return fmt.Errorf("cannot set the lock-out timer: %w", err)
	}
	err = t.Host.Reboot(ctx, boot)
	if errors.Is(err, host.ErrNotRebooted) {
		_, failure := t.Output(ctx, call(newest, "disarm", newest))
		t.unverified = failure != nil
	}
	return err
}
