package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
)

// This file puts units back as they were before a change. Whether that worked is
// for [Watch.Settle] to say.

const recoverScript = `set -f
[ -z "$1" ] || { systemctl unmask -- $1; systemctl unmask --runtime -- $1; }
systemctl daemon-reload
[ -z "$2" ] || systemctl reset-failed -- $2
[ -z "$3" ] || systemctl restart -- $3`

// Recover follows a revert. It unmasks, clears and starts the units that the change
// left masked, failed or stopped, and leaves the others alone.
func (w *Watch) Recover(ctx context.Context) (err error) {
	if w.now, err = w.h.State(ctx); err != nil {
		return err
	}
	problems, err := w.damage(ctx)
	if err != nil {
		return err
	}
	var units []string
	for _, p := range problems {
		if p.isPermanent() {
			units = append(units, p.Unit)
		}
	}
	units = lists.Set(units)
	return w.h.runForUnits(ctx, recoverScript, lists.Common(units, w.now.Masked), lists.Common(units, w.now.Failed), lists.Common(units, w.Before.Running))
}

// StartDisabled starts, if the host has rebooted, the services that ran although they
// do not start at boot. Their absence would be held against the change.
func (w *Watch) StartDisabled(ctx context.Context) error {
	units := slices.DeleteFunc(slices.Clone(w.Before.Running), func(unit string) bool { return !w.Before.Services[unit].Disabled })
	if len(units) == 0 {
		return nil
	}
	return w.h.runForUnits(ctx, `set -f; grep -qxF "$2" `+bootIDPath+` || systemctl start -- $1`, units, []string{w.Before.BootID})
}

// stopScript prints the units that it stops or disables. It leaves a unit that a
// running service depends on.
const stopScript = `set -f
for unit in $1; do
	users=$(systemctl show --value -p RequiredBy,BoundBy,WantedBy -- "$unit" | tr ' ' '\n' | grep '\.service$')
	if [ -n "$users" ] && systemctl --quiet is-active -- $users; then continue; fi
	systemctl stop -- "$unit" && echo "$unit"
	systemctl reset-failed -- "$unit" 2>/dev/null
done
for unit in $2; do systemctl --quiet disable -- "$unit" && echo "$unit"; done
exit 0`

// KeepStopped stops the units that were stopped before the change and that it has
// started, and disables those that it has enabled. It leaves a unit that the change
// neither ships nor names, since a person may have started it.
func (w *Watch) KeepStopped(ctx context.Context) (err error) {
	if w.now, err = w.h.State(ctx); err != nil || w.rebooted() {
		return err
	}
	before, now := w.Before, w.now
	started := slices.DeleteFunc(lists.Common(before.Stopped, now.Active), func(unit string) bool {
		service, is := now.Services[unit]
		return is && (!slices.Contains(now.Running, unit) || lists.Overlap(service.Triggers, before.Active))
	})
	enabled := lists.Common(before.Stopped, lists.Without(now.Enabled, before.Enabled))
	if len(started)+len(enabled) == 0 {
		return nil
	}
	scripts, err := w.scripts(ctx)
	if err != nil {
		return err
	}
	foreign := func(unit string) bool { return !slices.Contains(w.Units, unit) && !controls(scripts, unit) }
	for _, unit := range started {
		if foreign(unit) && now.Services[unit].Disabled {
			w.Warn(unit + " is disabled, and was started during the work. Nothing links that to a change, so it is left running.")
		}
	}
	started, enabled = slices.DeleteFunc(started, foreign), slices.DeleteFunc(enabled, foreign)
	if len(started)+len(enabled) == 0 {
		return nil
	}
	result, err := w.h.Transact(ctx, "", w.h.unitCommand(stopScript, started, enabled))
	for _, unit := range lists.Set(strings.Fields(result.Stdout)) {
		w.Warn(fmt.Sprintf("A package's script started or enabled %s, which was stopped. Salve has put it back as it was.", unit))
	}
	return err
}

// runForUnits runs a script on lists of units, unless all are empty.
func (h *Host) runForUnits(ctx context.Context, script string, lists ...[]string) error {
	if len(slices.Concat(lists...)) == 0 {
		return nil
	}
	_, err := h.Transact(ctx, "", h.unitCommand(script, lists...))
	return err
}

func (h *Host) unitCommand(script string, lists ...[]string) Command {
	command := Script(script)
	for _, units := range lists {
		command.Args = append(command.Args, strings.Join(units, " "))
	}
	command.Timeout = h.settings.RebootTimeout
	return command
}
