package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"salve/internal/host"
	"salve/internal/lists"
)

const (
	checkpoints = host.StateDir + "/checkpoints"
	// KeepDays is how long a checkpoint stays on its host.
	KeepDays = 30
)

// ErrGone is the error for a checkpoint that is no longer on its host.
var ErrGone = errors.New("the checkpoint is no longer on the host")

// A Checkpoint is the way back from one transaction: a folder on the host with
// the inventory, /etc, and the files of the packages that are to change. It is
// made from the host alone, since mirrors drop old versions.
type Checkpoint struct {
	Shell   Shell
	Manager Manager
	// ID names the folder and the transaction.
	ID string
	// Changes are what the transaction was planned to do.
	Changes []Change
}

func (c Checkpoint) dir() string { return path.Join(checkpoints, c.ID) }

// Begin records the inventory and /etc, and drops checkpoints past their age.
func (c Checkpoint) Begin(ctx context.Context, installed Inventory) error {
	if !ValidName(c.ID) {
		return fmt.Errorf("%q cannot name a checkpoint", c.ID)
	}
	text, err := json.Marshal(installed)
	if err != nil {
		return err
	}
	begin := host.Script(`set -e
		rm -rf "$1"; mkdir -p "$1"; chmod 700 "${1%/*}"
		find "${1%/*}" -mindepth 1 -maxdepth 1 -mtime "+$2" -exec rm -rf {} +
		cat >"$1/inventory.json"
		cat /proc/sys/kernel/random/boot_id >"$1/boot"
		cp -ax --reflink=auto /etc/. "$1/etc"`, c.dir(), strconv.Itoa(KeepDays))
	begin.Stdin = text
	r, err := c.Shell.Host.Run(ctx, begin)
	if err != nil {
		return err
	}
	return r.Err()
}

// Saved returns the packages that the changes replace or remove.
func (c Checkpoint) Saved() []Package {
	var saved []Package
	for _, change := range c.Changes {
		if !change.Adds() {
			saved = append(saved, change.From)
		}
	}
	return saved
}

// Save adds the packages, and returns once they are on the disk.
func (c Checkpoint) Save(ctx context.Context) error {
	saved := c.Saved()
	if i := slices.IndexFunc(saved, func(p Package) bool { return p.Broken }); i >= 0 {
		return fmt.Errorf("%s is only partly installed", saved[i])
	}
	if len(saved) > 0 {
		if err := c.Manager.Save(ctx, c.dir(), saved); err != nil {
			return err
		}
	}
	_, err := c.Shell.Output(ctx, `touch "$1/saved" && sync -f "$1"`, c.dir())
	return err
}

// Before returns the inventory that Begin recorded.
func (c Checkpoint) Before(ctx context.Context) (Inventory, error) {
	var v Inventory
	text, err := c.Shell.Output(ctx, `[ ! -d "$1" ] || cat "$1/inventory.json"`, c.dir())
	if err != nil {
		return v, err
	}
	if text == "" {
		return v, ErrGone
	}
	return v, json.Unmarshal([]byte(text), &v)
}

// Transact runs an upgrade, detached, and records what it changed in /etc and
// which services it started.
func (c Checkpoint) Transact(ctx context.Context, upgrade Script) (host.Result, error) {
	return c.Shell.Host.Transact(ctx, c.ID, c.Shell.command(Script{
		Text: c.functions() + "upgrade() {\n" + upgrade.Text + `
			}
			dir=$1; shift
			touch "$dir/started" && sync "$dir/started" "$dir" || exit
			(upgrade "$@"); code=$?
			etc_changes "$dir/etc" "$dir/started" >"$dir/etc.new" && mv "$dir/etc.new" "$dir/etc.changed"
			find /run/systemd/units -name 'invocation:*.service' -newer "$dir/started" -printf '%f\n' 2>/dev/null | cut -d : -f 2- >"$dir/restarted"
			if [ $code -le 128 ] || [ $code -ge 160 ]; then touch "$dir/finished"; fi
			exit $code`,
		Args: append([]string{c.dir()}, upgrade.Args...),
	}))
}

// marks are the files by which a checkpoint's folder tells how far things came.
type marks struct{ saved, started, finished, undoing, undone, etcChanged bool }

func (c Checkpoint) marks(ctx context.Context) (marks, error) {
	listing, err := c.Shell.Output(ctx, `[ ! -d "$1" ] || { ls "$1"; [ ! -s "$1/etc.changed" ] || echo edited; }`, c.dir())
	if err == nil && listing == "" {
		err = ErrGone
	}
	has := func(name string) bool { return slices.Contains(strings.Fields(listing), name) }
	return marks{has("saved"), has("started"), has("finished"), has("undoing"), has("undone"), has("edited")}, err
}

// outstanding returns the planned changes that are in place, wholly or in part.
func (c Checkpoint) outstanding(now Inventory) []Change {
	return slices.DeleteFunc(slices.Clone(c.Changes), func(change Change) bool {
		broken := slices.ContainsFunc(now.Named(change.Name()), func(p Package) bool { return p.Broken })
		return !broken && !now.Has(change.To) && (change.Adds() || now.Has(change.From))
	})
}

// Touched reports whether the transaction may have changed anything.
func (c Checkpoint) Touched(ctx context.Context) (bool, error) {
	m, err := c.marks(ctx)
	if err != nil || !m.started {
		return false, err
	}
	now, err := c.Manager.Installed(ctx)
	return !m.finished || m.undoing || m.undone || m.etcChanged || len(c.outstanding(now)) > 0, err
}

// Restore puts the packages and their work in /etc back, detached, as [host.Revert]
// describes. It is safe to repeat. It refuses, before it changes anything, if a
// package has changed again since.
func (c Checkpoint) Restore(ctx context.Context) error {
	m, err := c.marks(ctx)
	if err != nil || !m.started || m.undone {
		return err
	}
	now, err := c.Manager.Installed(ctx)
	if err != nil {
		return err
	}
	changes := c.outstanding(now)
	if !m.finished || m.undoing {
		// Files may have changed that the package database knows nothing of.
		changes = c.Changes
	}
	undo := Script{Text: ":"}
	if len(changes) > 0 {
		if !m.saved {
			return fmt.Errorf("there is no way back from %s", changes[0])
		}
		if err := c.unchangedSince(ctx, now, changes); err != nil {
			return err
		}
		if undo, err = c.Manager.Undo(ctx, c.dir(), changes); err != nil {
			return err
		}
	}
	r, err := c.Shell.Host.Transact(ctx, "", c.Shell.command(Script{
		Text: c.functions() + "undo() {\n" + undo.Text + `
			}
			dir=$1 names=$2; shift 2
			revert "$@"`,
		Args: append([]string{c.dir(), strings.Join(c.Names(), " ")}, undo.Args...),
	}))
	if err != nil {
		return err
	}
	return r.Err()
}

func (c Checkpoint) unchangedSince(ctx context.Context, now Inventory, changes []Change) error {
	before, err := c.Before(ctx)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.Adds() || change.Removes() {
			continue
		}
		p, found := now.Newest(change.From)
		if !found || p.Version != change.To.Version && !before.Has(p) {
			return fmt.Errorf("%s has changed again since it was upgraded to %s; revert that first", change.Name(), change.To.Version)
		}
	}
	return nil
}

// Verify fails unless the packages are back: by their versions, and by the
// checksums of their programs and libraries.
func (c Checkpoint) Verify(ctx context.Context) error {
	now, err := c.Manager.Installed(ctx)
	if err != nil {
		return err
	}
	left := lists.Map(c.outstanding(now), Change.String)
	if len(left) > 0 {
		return fmt.Errorf("these changes are still in place: %s", strings.Join(left, ", "))
	}
	r, err := c.Shell.Host.Run(ctx, c.Shell.command(Script{Text: `[ ! -f "$1/saved" ] || files_match "$1"`, Args: []string{c.dir()}}))
	if err == nil && r.Exit != 0 {
		err = fmt.Errorf("the old versions are back, but not all their files: %s", r.Summary())
	}
	return err
}

// Forget marks the transaction as undone, with all that follows from it.
func (c Checkpoint) Forget(ctx context.Context) error {
	_, err := c.Shell.Output(ctx, `rm -f "$1/started"`, c.dir())
	return err
}

// Drop deletes the checkpoint.
func (c Checkpoint) Drop(ctx context.Context) error {
	if !ValidName(c.ID) {
		return fmt.Errorf("%q cannot name a checkpoint", c.ID)
	}
	_, err := c.Shell.Output(ctx, `rm -rf "$1"`, c.dir())
	return err
}
