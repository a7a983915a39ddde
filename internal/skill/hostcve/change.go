package hostcve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
)

// A handle is a change's Checkpoint.
type handle struct {
	Version  int               `json:"version"`
	Changes  []packages.Change `json:"changes,omitempty"`
	Snapshot bool              `json:"snapshot,omitempty"`
	// State is the host's, just before. Older handles lack it.
	State *host.State `json:"state,omitempty"`
}

// A transaction is a change as this skill sees it.
type transaction struct {
	*target
	work       []work
	steps      steps
	checkpoint packages.Checkpoint
	snapshot   bool
	state      *host.State
}

func (t *target) transaction(c harness.Change) (*transaction, error) {
	all, err := workOf(c.Items)
	if err != nil {
		return nil, err
	}
	var h handle
	if c.Checkpoint != nil {
		if err := json.Unmarshal(c.Checkpoint, &h); err != nil {
			return nil, fmt.Errorf("the record of checkpoint %s is damaged: %w", c.ID, err)
		}
	}
	tx := &transaction{
		target: t, work: all, snapshot: h.Snapshot, state: h.State,
		checkpoint: packages.Checkpoint{Shell: t.shell, Manager: t.manager, ID: c.ID, Changes: h.Changes},
	}
	tx.steps, err = stepsOf(c.Actions, all)
	return tx, err
}

// Checkpoint previews the change, refuses what would break a rule, and saves
// the rest. Most faults are found here, before the host has changed.
func (t *target) Checkpoint(ctx context.Context, c harness.Change) (json.RawMessage, error) {
	tx, err := t.transaction(c)
	if err != nil {
		return nil, err
	}
	installed, err := t.manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	if tx.steps.refresh {
		if err := t.manager.Refresh(ctx); err != nil {
			return nil, tx.explain(err, installed)
		}
	}
	planned, err := t.manager.Preview(ctx, installed, tx.steps.request)
	if err != nil {
		return nil, tx.explain(err, installed)
	}
	tx.checkpoint.Changes = withoutSuperseded(planned, installed)
	if failure := tx.violation(tx.checkpoint.Changes); failure != nil {
		return nil, failure
	}
	if err := t.host.CheckSpace(ctx, spaceToUpgrade(planned, installed)); err != nil {
		return nil, tx.explain(err, installed)
	}
	if err := tx.save(ctx, installed); err != nil {
		// What is left of it may be what fills the disk.
		_ = tx.checkpoint.Drop(ctx)
		return nil, tx.explain(err, installed)
	}
	state, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(handle{Version: 1, Changes: tx.checkpoint.Changes, Snapshot: t.snapshots != nil, State: &state})
}

// survey returns the host's state before a change. The baseline serves for the first,
// unless a drain has come between.
func (t *target) survey(ctx context.Context) (host.State, error) {
	fresh := t.fresh
	if t.fresh = false; fresh && !t.Drains() {
		return t.baseline.State, nil
	}
	return t.host.Survey(ctx)
}

const (
	// headroom is what /etc, logs and the package database may need.
	headroom = 32 << 20
	// bootSpace is a kernel with its initramfs, which no package manager counts.
	bootSpace = 100 << 20
)

// spaceToUpgrade takes a new package to be as large as the one that it follows.
// Both are on the disk for a moment, and dpkg does not check.
func spaceToUpgrade(changes []packages.Change, installed packages.Inventory) map[string]int64 {
	need := map[string]int64{host.StateDir: headroom}
	var adds, drops bool
	for _, c := range changes {
		old, _ := installed.Newest(c.To)
		need["/usr"] += old.Size
		kernel := packages.IsKernel(c.Name())
		adds, drops = adds || kernel && c.Adds(), drops || kernel && c.Removes()
	}
	if adds && !drops {
		need["/boot"] = bootSpace
	}
	return need
}

func (tx *transaction) save(ctx context.Context, installed packages.Inventory) error {
	if err := tx.checkpoint.Begin(ctx, installed); err != nil {
		return fmt.Errorf("cannot save /etc: %w", err)
	}
	if tx.snapshots != nil {
		if err := tx.snapshots.Save(ctx, tx.checkpoint.ID); err != nil {
			return &harness.Failure{Outcome: harness.PolicyViolation, Cause: causeNoSnapshot, Detail: "no snapshot could be made: " + err.Error(), TargetWide: true}
		}
		return nil
	}
	size := int64(headroom)
	for _, p := range tx.checkpoint.Saved() {
		size += p.Size
	}
	err := tx.host.CheckSpace(ctx, map[string]int64{host.StateDir: size})
	if err == nil {
		err = tx.checkpoint.Save(ctx)
	}
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, host.ErrUnreachable):
		return err
	case tx.Settings.AllowIrreversible && tx.single():
		// Only alone, so that another's fault is never without a way back.
		tx.note(fmt.Sprintf("%s goes ahead with no way back: %v", tx.work[0].Source, err))
		return tx.checkpoint.Begin(ctx, installed)
	}
	return &harness.Failure{Outcome: harness.PolicyViolation, Cause: causeNoWayBack, Detail: "the old packages cannot be saved: " + err.Error()}
}

// single reports whether the change is of one source package.
func (tx *transaction) single() bool {
	return !slices.ContainsFunc(tx.work, func(w work) bool { return w.Source != tx.work[0].Source })
}

// Apply runs the upgrade, detached from the connection.
func (t *target) Apply(ctx context.Context, c harness.Change) error {
	tx, err := t.transaction(c)
	if err != nil {
		return err
	}
	t.unverified = true
	var result host.Result
	if len(tx.checkpoint.Changes) > 0 || tx.steps.request.Repair {
		result, err = tx.checkpoint.Transact(ctx, t.manager.Upgrade(tx.steps.request))
	}
	return tx.conclude(ctx, result, err)
}

// Settle waits for an upgrade that an earlier process began.
func (t *target) Settle(ctx context.Context, c harness.Change) error {
	tx, err := t.transaction(c)
	if err != nil {
		return err
	}
	t.unverified = true
	result, err := t.host.Attach(ctx, c.ID)
	if errors.Is(err, host.ErrNotStarted) {
		return harness.ErrNotStarted
	}
	return tx.conclude(ctx, result, err)
}

func (tx *transaction) conclude(ctx context.Context, result host.Result, err error) error {
	if errors.Is(err, host.ErrInterrupted) {
		return &harness.Failure{Outcome: harness.CleanFailure, Cause: string(packages.Interrupted), Detail: err.Error()}
	}
	if err != nil {
		return err
	}
	if fault := tx.manager.Diagnose(result); fault != nil {
		// Without the inventory the fault is only less precise.
		installed, _ := tx.manager.Installed(ctx)
		return tx.explain(fault, installed)
	}
	return nil
}
