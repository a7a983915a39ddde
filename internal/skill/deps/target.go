package deps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/secret"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
)

// A step is an upgrade that is in place in the copy. Its JSON is stored with the run.
type step struct {
	Key string `json:"key"`
	effect
	Changes []scratch.Change `json:"changes"`
	// Untested says why the tests did not cover it, and Via is the key of an
	// earlier step that did its job.
	Untested string `json:"untested,omitempty"`
	Via      string `json:"via,omitempty"`

	upgrade upgrade
	state   scratch.State
}

// A target is the project in one session of the harness.
type target struct {
	*Skill
	session harness.Session
	tree    *scratch.Tree
	// active are the units that are installed for the tests, once they are known.
	active []*unit
	trials []trial
	// loaded is set once the copy holds what earlier sessions kept.
	loaded bool
}

// Open implements [harness.Skill].
func (s *Skill) Open(_ context.Context, session harness.Session) (harness.Target, error) {
	tree, restored, err := scratch.Hold(s.Dir, s.StateDir)
	if err != nil {
		return nil, err
	}
	if len(restored) > 0 {
		s.Status.Warn("an earlier run was killed while it replaced files; restored " + strings.Join(restored, ", "))
	}
	if session.Baseline != nil {
		s.Consent.Grant()
	}
	return &target{Skill: s, session: session, tree: tree}, nil
}

// Close keeps the copy after a plan, for the work that follows.
func (t *target) Close() error {
	if !t.session.ReadOnly {
		t.Skill.Close()
	}
	return t.tree.Close()
}

// load makes the copy, and at a resume brings it to where the last session left off.
func (t *target) load(ctx context.Context) (err error) {
	if t.loaded {
		return nil
	}
	if strings.Contains(t.Test+t.Setup, secret.Withheld) {
		return errors.New("the run's command held a secret, which was not stored; start a new run with `salve fix`, and pass secrets in the environment")
	}
	if t.workspace == nil {
		if t.workspace, err = newWorkspace(ctx, t.Config); err != nil {
			return err
		}
	}
	if t.session.Baseline != nil {
		var base baseline
		if err := json.Unmarshal(t.session.Baseline, &base); err != nil {
			return err
		}
		if err := t.replay(base); err != nil {
			return err
		}
	}
	t.loaded = true
	return nil
}

func (t *target) planned(ctx context.Context) (p *plan, err error) {
	if err = t.load(ctx); err == nil && t.plan == nil {
		t.plan, err = t.workspace.makePlan(ctx)
	}
	return t.plan, err
}

// Scan implements [harness.Target]. The closing one is a whole triage of the copy.
func (t *target) Scan(ctx context.Context) ([]harness.Item, error) {
	if t.session.Baseline == nil && t.active == nil {
		p, err := t.planned(ctx)
		if err != nil {
			return nil, err
		}
		return p.items, t.checkCommit(ctx, t.workspace.start.Changes(p.end))
	}
	if err := errors.Join(t.outcome.fault, t.load(ctx)); err != nil {
		return nil, err
	}
	after, err := t.Triage(ctx, t.workspace.copy.Dir)
	if err != nil {
		return nil, err
	}
	t.outcome.after = after
	now, err := t.workspace.read(ctx)
	if err != nil {
		return nil, err
	}
	var again []harness.Item
	for _, s := range t.steps {
		if _, left := t.workspace.remaining(s.upgrade, now); left && !s.upgrade.Partial {
			again = append(again, newItem(s.upgrade, ""))
		}
	}
	return again, nil
}

// state returns the files as the steps so far leave them.
func (s *Skill) state() scratch.State {
	if len(s.steps) == 0 {
		return s.workspace.start
	}
	return s.steps[len(s.steps)-1].state
}

// Checkpoint implements [harness.Target]. The way back is the number of steps.
func (t *target) Checkpoint(ctx context.Context, _ harness.Change) (json.RawMessage, error) {
	if err := errors.Join(t.outcome.fault, t.load(ctx)); err != nil {
		return nil, t.failAll(err)
	}
	return json.Marshal(len(t.steps))
}

// failAll keeps the harness from looking for the upgrade to blame.
func (t *target) failAll(err error) error {
	t.outcome.fault = err
	return &harness.Failure{Outcome: harness.CleanFailure, Detail: err.Error(), TargetWide: true}
}

// Apply implements [harness.Target].
func (t *target) Apply(ctx context.Context, change harness.Change) error {
	steps := make([]step, len(change.Items))
	for i, item := range change.Items {
		up, err := upgradeOf(item)
		if err != nil {
			return err
		}
		for _, action := range change.Actions {
			up = up.from(action.Args["version"])
		}
		steps[i] = step{Key: item.Key(), upgrade: up}
	}
	steps, err := t.applyTogether(ctx, steps)
	if err != nil {
		return t.failAll(err)
	}
	for _, s := range steps {
		r, err := t.workspace.apply(ctx, s.upgrade)
		if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
			failure := failureOf(blocked)
			failure.Suspects = []string{s.Key}
			return failure
		} else if err != nil {
			return t.failAll(err)
		}
		t.push(s, r.effect, r.to)
	}
	return nil
}

// applyTogether makes the steps that can be made at once, and returns the others. The
// whole plan gets the very files that the user agreed to.
func (t *target) applyTogether(ctx context.Context, steps []step) (rest []step, _ error) {
	if t.Commit {
		return steps, nil
	}
	if t.isWholePlan(steps) {
		for _, s := range steps {
			t.push(s, s.upgrade.Planned, t.plan.end)
		}
		return nil, t.workspace.copy.Restore(t.plan.end)
	}
	for _, group := range lists.GroupBy(steps, func(s step) Place { return s.upgrade.Place }) {
		results, err := t.workspace.applyAll(ctx, lists.Map(group, func(s step) upgrade { return s.upgrade }))
		if err != nil {
			return nil, err
		}
		state, err := t.workspace.copy.State()
		if err != nil {
			return nil, err
		}
		for i, s := range group {
			if results[i].made {
				t.push(s, results[i].effect, state)
			} else {
				rest = append(rest, s)
			}
		}
	}
	return rest, nil
}

// isWholePlan reports whether the steps are the first, and are all the planned upgrades as planned.
func (t *target) isWholePlan(steps []step) bool {
	if t.plan == nil || len(t.steps) > 0 {
		return false
	}
	var planned []string
	for _, item := range t.plan.items {
		if up, err := upgradeOf(item); err == nil && item.Skip == nil {
			planned = append(planned, up.key())
		}
	}
	return slices.Equal(lists.Set(planned), lists.Set(lists.Map(steps, func(s step) string { return s.upgrade.key() })))
}

// push adds a step that leaves the files in a state. Of steps that were made at once,
// the first has all of the changes.
func (t *target) push(s step, made effect, state scratch.State) {
	s.effect, s.Changes, s.state = made, t.state().Changes(state), state
	for _, earlier := range t.steps {
		if len(s.Changes) == 0 && len(earlier.Changes) > 0 && earlier.moves(s.upgrade.Name) {
			s.Via = earlier.Key
		}
	}
	t.steps = append(t.steps, s)
}

func (e effect) moves(name string) bool { return len(e.others(name)) < len(e.Moves) }

// Permit implements [harness.Guard].
func (t *target) Permit(_ context.Context, action harness.Action, items []harness.Item) error {
	for _, item := range items {
		up, err := upgradeOf(item)
		if err != nil {
			return err
		}
		if !slices.Contains(up.Versions, action.Args["version"]) {
			return fmt.Errorf("the versions of %s that clear its findings and bring no other are: %s", up.Name, strings.Join(up.Versions, ", "))
		}
	}
	return nil
}

// Restore implements [harness.Target].
func (t *target) Restore(_ context.Context, change harness.Change) error {
	if !t.loaded {
		return nil // the copy that held the change is gone
	}
	var steps int
	if err := json.Unmarshal(change.Checkpoint, &steps); err != nil {
		return err
	}
	t.steps = t.steps[:min(steps, len(t.steps))]
	return t.workspace.copy.Restore(t.state())
}

// VerifyRestored implements [harness.Target]. Those files have passed the tests before.
func (t *target) VerifyRestored(context.Context, harness.Change) error {
	if !t.loaded {
		return nil
	}
	now, err := t.workspace.copy.State()
	if err == nil && !now.Equal(t.state()) {
		err = errors.New("the scratch copy's files are not as they were; your own are untouched")
	}
	return err
}
