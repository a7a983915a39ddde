package host

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The kinds of snapshot, for [Settings].
const (
	SnapshotBtrfs    = "btrfs"
	SnapshotCommands = "commands"
)

// Snapshots save and restore a whole host.
type Snapshots interface {
	Save(ctx context.Context, name string) error
	// Restore returns when the host is up and locked again. The snapshot stays.
	// The caller verifies that the host is as it was.
	Restore(ctx context.Context, name string) error
	// Drop deletes a snapshot, if it exists and is salve's to delete.
	Drop(ctx context.Context, name string) error
}

// Snapshots returns the kind of snapshots that the user chose, or nil. It
// fails if the host could not be restored from them.
func (h *Host) Snapshots(ctx context.Context) (Snapshots, error) {
	switch h.settings.Snapshot {
	case "":
		return nil, nil
	case SnapshotBtrfs:
		return newBtrfs(ctx, h)
	case SnapshotCommands:
		if h.settings.SaveCommand == "" || h.settings.RestoreCommand == "" {
			return nil, errors.New("snapshots need both a save and a restore command")
		}
		return commandSnapshots{h}, nil
	default:
		return nil, fmt.Errorf("unknown kind of snapshot %q", h.settings.Snapshot)
	}
}

// commandSnapshots are made by the user's commands, say on a hypervisor.
type commandSnapshots struct{ *Host }

func (s commandSnapshots) Save(ctx context.Context, name string) error {
	if err := checkPlain("snapshot", name); err != nil {
		return err
	}
	// A snapshot of the disk alone must not miss what is still in memory.
	if _, err := s.Output(ctx, Cmd("sync", "-f", "/", "/var/lib")); err != nil {
		return err
	}
	return s.hook(ctx, "save", s.settings.SaveCommand, "SALVE_SNAPSHOT_NAME="+name)
}

func (s commandSnapshots) Restore(ctx context.Context, name string) error {
	if err := checkPlain("snapshot", name); err != nil {
		return err
	}
	if err := s.hook(ctx, "restore", s.settings.RestoreCommand, "SALVE_SNAPSHOT_NAME="+name); err != nil {
		return err
	}
	// The restored host knows nothing of the connection.
	s.transport.hangUp()
	const booted = `while [ -d /run/systemd/system ]; do
	case $(systemctl is-system-running) in starting | initializing) sleep 1 ;; *) break ;; esac
done`
	wait := Script(booted)
	wait.Timeout = max(s.settings.RebootTimeout, time.Second)
	if _, err := s.runWithReconnect(ctx, wait); err != nil {
		return fmt.Errorf("%s did not come back from its restore: %w", s.name, err)
	}
	return s.relock(ctx)
}

func (commandSnapshots) Drop(context.Context, string) error { return nil }
