package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A transaction is a folder on the host, on which its process holds a flock.
// The links "started" and "exit" in it need no disk block, and the output goes
// to memory first, so that a transaction that fills the disk can say so.
const (
	transactionDir = StateDir + "/transactions"
	outputDir      = "/run/salve/transactions"
)

var (
	// ErrNotStarted means that the host knows no such transaction.
	ErrNotStarted = errors.New("the transaction was never started")
	// ErrInterrupted means that a transaction began and never ended.
	ErrInterrupted = errors.New("the transaction was cut short: it was killed, or the host went down")
)

// jobScript is the detached process. It has the flock as descriptor 9, which
// it keeps from the command, as a daemon would never let go of it.
const jobScript = `dir=$1 out=$2; shift 2
ln -s 1 "$dir/started" || exit
"$@" <"$out/stdin" >"$out/stdout" 2>"$out/stderr" 9<&-
code=$?
rm -f "$out/stdin"; cp "$out/stdout" "$out/stderr" "$dir"
ln -s "$code" "$dir/exit"`

// startScript starts the job unless it has been, and waits for it. A scope
// takes the job out of the login's and sshd's control groups, whose processes
// systemd may kill. Newer releases of systemd-run expand ${var} in arguments
// unless they are told not to, and older ones do not know the option.
const startScript = `dir=$1 out=$2 lock=$3 claim=$4 size=$5 job=$6; shift 6
mkdir -p -m 700 "${dir%/*/*}" "${dir%/*}" "$dir" "${out%/*}" "$out" && exec 9<"$dir" && flock 9 || exit
if [ ! -L "$dir/started" ]; then
	held=$(readlink "$lock")
	if [ -n "$claim" ] && [ "$held" != "$claim" ]; then printf 'locked\n%s' "$held"; exit 0; fi
	cat >"$out/stdin" && [ "$(wc -c <"$out/stdin")" -eq "$size" ] || exit
	if [ -d /run/systemd/system ]; then
		verbatim=--expand-environment=no
		systemd-run $verbatim --version >/dev/null 2>&1 || verbatim=
		setsid -w systemd-run $verbatim --quiet --scope --description='salve transaction' \
			sh -c "$job" salve "$dir" "$out" "$@" </dev/null >/dev/null 2>&1
	fi
	[ -L "$dir/started" ] || setsid -w sh -c "$job" salve "$dir" "$out" "$@" </dev/null >/dev/null 2>&1
	[ -L "$dir/started" ] || { echo "cannot write to $dir" >&2; exit 1; }
fi
` + reportScript

const attachScript = `dir=$1 out=$2
[ ! -d "$dir" ] || flock "$dir" true || exit
` + reportScript

const reportScript = `if [ -L "$dir/exit" ]; then readlink "$dir/exit"
elif [ -L "$dir/started" ]; then echo interrupted
else echo unknown; fi
[ -d "$out" ] || out=$dir
[ ! -f "$out/stdout" ] || cat "$out/stdout"
[ ! -f "$out/stderr" ] || cat "$out/stderr" >&2`

// Transact runs c detached from the connection, and waits for its result
// through any loss of contact. Cancelling ctx leaves it running. No id is run
// twice while the host is locked: its first result is returned instead. An
// empty id stands for a new one.
func (h *Host) Transact(ctx context.Context, id string, c Command) (Result, error) {
	if id == "" {
		id = rand.Text()
	}
	if len(c.Args) == 0 {
		return Result{}, errors.New("the command is empty")
	}
	args := []string{transactionDir + "/" + id, outputDir + "/" + id, lockPath, h.ownClaim(), strconv.Itoa(len(c.Stdin)), jobScript}
	start := Script(startScript, slices.Concat(args, c.words())...)
	start.Stdin = c.Stdin
	result, err := h.follow(ctx, id, start)
	result.TimedOut = c.timedOut(result.Exit)
	return result, err
}

// Attach waits for a transaction that any process began, and returns its
// result, [ErrNotStarted] or [ErrInterrupted].
func (h *Host) Attach(ctx context.Context, id string) (Result, error) {
	return h.follow(ctx, id, Script(attachScript, transactionDir+"/"+id, outputDir+"/"+id))
}

// AwaitTransactions returns when no transaction is running.
func (h *Host) AwaitTransactions(ctx context.Context) error {
	_, err := h.Output(ctx, Script(`for dir in "$1"/*; do [ ! -d "$dir" ] || flock "$dir" true || exit; done`, transactionDir))
	return err
}

func (h *Host) follow(ctx context.Context, id string, c Command) (Result, error) {
	if err := checkPlain("transaction", id); err != nil {
		return Result{}, err
	}
	result, err := h.runWithReconnect(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if err := result.Err(); err != nil {
		return Result{}, fmt.Errorf("cannot run a transaction on %s: %w", h.name, err)
	}
	var status string
	status, result.Stdout, _ = strings.Cut(result.Stdout, "\n")
	switch status {
	case "locked":
		return Result{}, h.lockedBy(result.Stdout)
	case "unknown":
		return Result{}, ErrNotStarted
	case "interrupted":
		return result, ErrInterrupted
	}
	if result.Exit, err = strconv.Atoi(status); err != nil {
		return Result{}, fmt.Errorf("the record of transaction %s on %s is damaged", id, h.name)
	}
	return result, nil
}

// change runs c as a transaction, and returns its failure as an error.
func (h *Host) change(ctx context.Context, c Command) error {
	result, err := h.Transact(ctx, "", c)
	if err != nil {
		return err
	}
	return result.Err()
}
