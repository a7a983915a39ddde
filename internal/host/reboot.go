package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	// ErrRebootForbidden means that the user did not allow a reboot.
	ErrRebootForbidden = errors.New("salve may not reboot the host")
	// ErrNotRebooted means that the host is still in the same boot.
	ErrNotRebooted = errors.New("did not reboot")
	// ErrNeverReturned means that the host went down, and stayed away.
	ErrNeverReturned = errors.New("did not come back from its reboot")
)

const bootIDPath = "/proc/sys/kernel/random/boot_id"

// BootID returns the id that the kernel chose for this boot.
func (h *Host) BootID(ctx context.Context) (string, error) {
	id, err := h.Output(ctx, Cmd("cat", bootIDPath))
	return strings.TrimSpace(id), err
}

// rebootScript does nothing in any boot but the given one, so it is safe to
// send again.
const rebootScript = `[ "$(cat "$1")" = "$2" ] || exit 0
if [ -d /run/systemd/system ]; then systemctl --no-block reboot; else reboot; fi`

// bootScript prints the boot id, and how far the boot has come.
const bootScript = `cat "$1"; [ ! -d /run/systemd/system ] || systemctl is-system-running; exit 0`

// Reboot ends the boot whose id is from, unless that has happened, and waits
// until the next one is complete.
func (h *Host) Reboot(ctx context.Context, from string) error {
	if !h.settings.Reboot || h.settings.Local {
		return ErrRebootForbidden
	}
	if from == "" {
		return errors.New("a reboot cannot be proven without the earlier boot id")
	}
	waiting, cancel := context.WithTimeout(ctx, h.settings.RebootTimeout)
	defer cancel()
	var id, phase string
	var contact error
	for asked := false; waiting.Err() == nil; _ = Pause(waiting, 300*time.Millisecond) {
		result, err := h.run(waiting, h.transport.fresh, Script(bootScript, bootIDPath))
		if waiting.Err() != nil {
			break
		}
		if contact = err; err != nil {
			continue
		}
		id, phase, _ = strings.Cut(strings.TrimSpace(result.Stdout), "\n")
		if id != from && phase != "starting" && phase != "initializing" {
			h.transport.hangUp()
			return nil
		}
		if id == from && !asked && phase != "stopping" {
			// The connection may well end before the answer comes.
			result, err := h.Run(waiting, Script(rebootScript, bootIDPath, from))
			if asked = err == nil; asked && result.Exit != 0 && result.Exit < 128 {
				return fmt.Errorf("%s %w: %w", h.name, ErrNotRebooted, result.Err())
			}
			h.transport.hangUp()
		}
	}
	switch limit := h.settings.RebootTimeout; {
	case ctx.Err() != nil:
		return ctx.Err()
	case contact == nil && id == from && h.FreshLogin(ctx) == nil:
		return Hinted(fmt.Errorf("%s %w within %s: its boot id is the same", h.name, ErrNotRebooted, limit), "see what holds it up with `systemctl list-jobs`")
	case contact == nil && id != "" && id != from:
		// It is up, with a unit that never finishes starting. Health will tell.
		return nil
	default:
		return Hinted(fmt.Errorf("%s %w within %s", h.name, ErrNeverReturned, limit), "look at its console; once it is up, resume the run")
	}
}
