package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// The lock is a symbolic link, which is made atomically and outlives a crash
// and a reboot. Its target is the claim: "1 RUN TOKEN UNIXTIME OWNER", where 1
// is the format's version.
const lockPath = StateDir + "/lock"

// A LockedError says that another run has the host.
type LockedError struct {
	Host, Run, Owner string
	Since            time.Time
}

func (e *LockedError) Error() string {
	if e.Run == "" {
		return "salve's lock on " + e.Host + " was removed while this run held it"
	}
	return fmt.Sprintf("%s is locked by run %s, which %s started at %s", e.Host, e.Run, e.Owner, e.Since.Format("2006-01-02 15:04 MST"))
}

// Hint returns the next step.
func (e *LockedError) Hint() string {
	if e.Run == "" {
		return "find out who else works on the host, then resume this run"
	}
	return fmt.Sprintf("wait for it; if it was interrupted, finish it with `salve runs resume %s`; if it is lost for good, use --break-lock", e.Run)
}

const lockScript = `set -e
dir=$1 lock=$2 run=$3 claim=$4 force=$5
mkdir -p -m 700 "$dir"
exec 9<"$dir"; flock 9
held=$(readlink "$lock") || held=
case $force:$held in
true:* | *: | "false:1 $run "*) ln -sfn "$claim" "$lock" ;;
esac
readlink "$lock"`

// Lock claims the host for a run, until [Host.Unlock]. It returns a
// [*LockedError] if another run has it. The same run takes the lock over, and
// the process that held it can start no further transaction.
func (h *Host) Lock(ctx context.Context, run string) error {
	if err := checkPlain("run", run); err != nil {
		return err
	}
	machine, _ := os.Hostname()
	owner := strings.TrimPrefix(os.Getenv("USER")+"@"+machine, "@")
	return h.setLock(ctx, fmt.Sprintf("1 %s %s %d %s", run, rand.Text()[:8], time.Now().Unix(), owner), h.settings.BreakLock)
}

func (h *Host) setLock(ctx context.Context, claim string, force bool) error {
	held, err := h.Output(ctx, Script(lockScript, StateDir, lockPath, strings.Fields(claim)[1], claim, strconv.FormatBool(force)))
	if _, ok := errors.AsType[*ExitError](err); ok {
		return Hinted(fmt.Errorf("cannot lock %s: %w", h.name, err), "%s must be writable and have free space", StateDir)
	}
	if err != nil {
		return err
	}
	if held = strings.TrimSuffix(held, "\n"); held != claim {
		return h.lockedBy(held)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.claim = claim
	return nil
}

// relock writes this process's claim again, after a restore has brought back
// whatever lock the snapshot held.
func (h *Host) relock(ctx context.Context) error {
	if claim := h.ownClaim(); claim != "" {
		return h.setLock(ctx, claim, true)
	}
	return nil
}

func (h *Host) ownClaim() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.claim
}

func (h *Host) lockedBy(claim string) error {
	field := append(strings.SplitN(claim, " ", 5), "", "", "", "")
	since, _ := strconv.ParseInt(field[3], 10, 64)
	return &LockedError{Host: h.name, Run: field[1], Owner: field[4], Since: time.Unix(since, 0)}
}

const unlockScript = `set -e
dir=$1 lock=$2 claim=$3; shift 3
exec 9<"$dir"; flock 9
if [ "$(readlink "$lock")" = "$claim" ]; then rm -rf -- "$@" "$lock"; fi`

// Unlock gives the host up, if this process still has it, and forgets the
// transactions.
func (h *Host) Unlock(ctx context.Context) error {
	claim := h.ownClaim()
	if claim == "" {
		return nil
	}
	result, err := h.Run(ctx, Script(unlockScript, StateDir, lockPath, claim, transactionDir, outputDir))
	if err == nil {
		err = result.Err()
	}
	if err != nil {
		return fmt.Errorf("cannot unlock %s: %w", h.name, err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.claim = ""
	return nil
}
