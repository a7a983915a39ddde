// Package harnesstest is a skill whose targets are simulated, for tests of the
// harness and of what is built on it.
package harnesstest

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"salve/internal/harness"
)

//go:embed skill.yaml
var specText []byte

var spec = harness.MustParseSpec(specText)

// A Skill is machines by name.
type Skill map[string]*Machine

// Spec implements [harness.Skill].
func (Skill) Spec() *harness.Spec { return spec }

// Open implements [harness.Skill].
func (s Skill) Open(_ context.Context, session harness.Session) (harness.Target, error) {
	m := s[session.Target]
	if m == nil {
		return nil, errors.New("there is no such machine")
	}
	return m, m.call("Open", harness.Change{}, func() error { return nil })
}

// An Update is an item, and what it does when applied. Its ID is its key.
type Update struct {
	harness.Item
	// Fails is how applying it fails, unless the change has all the actions of Cure.
	// The blocker fact names the first that is missing.
	Fails *harness.Failure
	Cure  []harness.Action
	// It breaks the machine's health always, beside another update, or after a boot.
	Breaks, BreaksBoot bool
	BreaksWith         string
	// BreaksLate passes its own evaluation, and fails the next health check.
	BreaksLate bool
	// Named makes the health check's failure name it as the suspect.
	Named bool
	// Stops is a service that it ends, which only an invariant notices.
	Stops string
	// Relapses makes scans report it although it has passed.
	Relapses bool
	// AsksReboot shows only once it is applied.
	AsksReboot bool
}

// Updates returns n sound updates, named u0, u1 and so on.
func Updates(n int) []Update {
	updates := make([]Update, n)
	for i := range updates {
		updates[i].ID = "u" + strconv.Itoa(i)
	}
	return updates
}

// A Machine is a simulated target. It is not safe for concurrent use.
type Machine struct {
	Updates []Update
	// Sick fails every health check.
	Sick bool
	// Around, if set, wraps each call. It may fail, or panic as a kill would.
	Around func(method string, change harness.Change, call func() error) error

	// Installed gives the id of the change that installed each update.
	Installed map[string]string
	Drained   bool
	Boots     int
	// Files is what other writers have written, by path, and Copies what restores have saved.
	Files, Copies map[string]string

	// ripe holds the changes whose late faults show by now.
	ripe map[string]bool
	// written holds the files as they were at each checkpoint, and foreign what its restores saved.
	written     map[string]map[string]string
	foreign     map[string][]harness.File
	booted      map[string]string
	checkpoints map[string]map[string]string
	ended       map[string]error
}

func (m *Machine) call(method string, change harness.Change, call func() error) error {
	if m.Installed == nil {
		m.Installed, m.checkpoints, m.ended = map[string]string{}, map[string]map[string]string{}, map[string]error{}
		m.Files, m.Copies, m.ripe = map[string]string{}, map[string]string{}, map[string]bool{}
		m.written, m.foreign = map[string]map[string]string{}, map[string][]harness.File{}
	}
	if m.Around == nil {
		return call()
	}
	return m.Around(method, change, call)
}

// Health is the truth about the machine.
func (m *Machine) Health() error {
	for _, u := range m.Updates {
		change := m.Installed[u.ID]
		if change != "" && (u.Breaks || m.Installed[u.BreaksWith] != "" || u.BreaksLate && m.ripe[change]) || u.BreaksBoot && m.booted[u.ID] != "" {
			failure := &harness.Failure{Outcome: harness.HealthFailure, Cause: "health", Detail: "the health check fails"}
			if u.Named {
				failure.Suspects = []string{u.ID}
			}
			return failure
		}
	}
	if m.Sick {
		return errors.New("the machine is sick")
	}
	return nil
}

func (m *Machine) updates(change harness.Change) []Update {
	return slices.DeleteFunc(slices.Clone(m.Updates), func(u Update) bool {
		return !slices.ContainsFunc(change.Items, func(i harness.Item) bool { return i.ID == u.ID })
	})
}

// Scan implements [harness.Target], as do the methods below.
func (m *Machine) Scan(context.Context) (items []harness.Item, err error) {
	err = m.call("Scan", harness.Change{}, func() error {
		for _, u := range m.Updates {
			if m.Installed[u.ID] == "" || u.Relapses {
				items = append(items, u.Item)
			}
		}
		return nil
	})
	return items, err
}

// Baseline checks health.
func (m *Machine) Baseline(context.Context) (json.RawMessage, error) {
	return nil, m.call("Baseline", harness.Change{}, m.Health)
}

// Checkpoint takes a snapshot.
func (m *Machine) Checkpoint(_ context.Context, c harness.Change) (json.RawMessage, error) {
	return json.RawMessage(strconv.Quote(c.ID)), m.call("Checkpoint", c, func() error {
		m.checkpoints[strconv.Quote(c.ID)] = maps.Clone(m.Installed)
		m.written[c.ID] = maps.Clone(m.Files)
		return nil
	})
}

// Apply leaves what it installed before a failure in place.
func (m *Machine) Apply(_ context.Context, c harness.Change) error {
	return m.call("Apply", c, func() error {
		m.ended[c.ID] = nil
		m.Age()
		for _, u := range m.updates(c) {
			if m.ended[c.ID] = u.failure(c.Actions); m.ended[c.ID] != nil {
				break
			}
			m.Installed[u.ID] = c.ID
		}
		return m.ended[c.ID]
	})
}

func (u Update) failure(taken []harness.Action) error {
	if u.Fails == nil {
		return nil
	}
	f := *u.Fails
	for _, needed := range u.Cure {
		if !slices.ContainsFunc(taken, func(a harness.Action) bool { return a.String() == needed.String() }) {
			if blocker := needed.Args["package"]; blocker != "" {
				f.Facts = map[string]string{"blocker": blocker}
			}
			return &f
		}
	}
	if len(u.Cure) == 0 {
		return &f
	}
	return nil
}

// Settle returns what Apply did.
func (m *Machine) Settle(_ context.Context, c harness.Change) error {
	return m.call("Settle", c, func() error {
		if err, started := m.ended[c.ID]; started {
			return err
		}
		return harness.ErrNotStarted
	})
}

// Evaluate checks health.
func (m *Machine) Evaluate(_ context.Context, c harness.Change) (harness.Verdict, error) {
	verdict := harness.Verdict{Except: map[string]harness.Outcome{}}
	for _, u := range m.updates(c) {
		if u.AsksReboot && !c.Rebooted {
			verdict.Except[u.ID] = harness.NeedsReboot
		}
	}
	return verdict, m.call("Evaluate", c, m.Health)
}

// Restore returns to a snapshot.
func (m *Machine) Restore(_ context.Context, c harness.Change) error {
	return m.call("Restore", c, func() error {
		saved := m.checkpoints[string(c.Checkpoint)]
		if saved == nil {
			return errors.New("the checkpoint is gone")
		}
		m.Installed = maps.Clone(saved)
		for _, path := range slices.Sorted(maps.Keys(m.Files)) {
			if old := m.written[c.ID][path]; m.Files[path] != old {
				saved := fmt.Sprintf("%s.%d", path, len(m.Copies))
				m.Copies[saved], m.Files[path] = m.Files[path], old
				m.foreign[c.ID] = append(m.foreign[c.ID], harness.File{Path: path, Undone: true, Copy: saved})
			}
		}
		return nil
	})
}

// Foreign returns what Restore saved. Like a snapshot, it undoes every writer's work.
func (m *Machine) Foreign(_ context.Context, c harness.Change) ([]harness.File, error) {
	return m.foreign[c.ID], m.call("Foreign", c, func() error { return nil })
}

// Age lets time pass, so that the late faults of what is installed show.
func (m *Machine) Age() {
	for _, change := range m.Installed {
		m.ripe[change] = true
	}
}

// Check checks health.
func (m *Machine) Check(context.Context) error { return m.call("Check", harness.Change{}, m.Health) }

// VerifyRestored compares with the snapshot, and checks health.
func (m *Machine) VerifyRestored(_ context.Context, c harness.Change) error {
	return m.call("VerifyRestored", c, func() error {
		if !maps.Equal(m.Installed, m.checkpoints[string(c.Checkpoint)]) {
			return errors.New("the machine differs from its checkpoint")
		}
		return m.Health()
	})
}

// Discard drops a snapshot.
func (m *Machine) Discard(_ context.Context, c harness.Change) error {
	return m.call("Discard", c, func() error {
		delete(m.checkpoints, string(c.Checkpoint))
		delete(m.foreign, c.ID)
		return nil
	})
}

// BootID counts the boots.
func (m *Machine) BootID(context.Context) (string, error) {
	return strconv.Itoa(m.Boots), m.call("BootID", harness.Change{}, func() error { return nil })
}

// Reboot puts what is installed in force.
func (m *Machine) Reboot(context.Context) error {
	return m.call("Reboot", harness.Change{}, func() error {
		m.Boots, m.booted = m.Boots+1, maps.Clone(m.Installed)
		return nil
	})
}

// Drain takes the machine out of service.
func (m *Machine) Drain(context.Context) error {
	return m.call("Drain", harness.Change{}, func() error { m.Drained = true; return nil })
}

// Rejoin puts it back.
func (m *Machine) Rejoin(context.Context) error {
	return m.call("Rejoin", harness.Change{}, func() error { m.Drained = false; return nil })
}

// Permit keeps one package from being updated.
func (m *Machine) Permit(_ context.Context, action harness.Action, _ []harness.Item) error {
	if action.Args["package"] == "held" {
		return errors.New("that package is held")
	}
	return nil
}

// Holds fails for a service that an update has stopped.
func (m *Machine) Holds(_ context.Context, invariant harness.Action) error {
	for _, u := range m.Updates {
		if m.Installed[u.ID] != "" && u.Stops != "" && (u.Stops == invariant.Name || u.Stops == invariant.Args["service"]) {
			return fmt.Errorf("%s has stopped", u.Stops)
		}
	}
	return nil
}

// Close does nothing.
func (m *Machine) Close() error { return nil }
