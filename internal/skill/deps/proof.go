package deps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A doubt is why a passing test run does not vouch for an upgrade.
type doubt struct {
	// stale is set if the tests, inside the copy, got only another version.
	stale *manager.Use
	// unseen says why they may not have used the package at all.
	unseen string
}

// witness returns the unit's, unless the tests do not run in its environment.
func (t *target) witness(u *unit) (manager.Witness, bool) {
	w, ok := u.Manager.(manager.Witness)
	return w, ok && t.Test != "" && (!t.Tools[u.Ecosystem].Exclusive || t.inForce(u.Ecosystem) == u)
}

func (t *target) inForce(eco vuln.Ecosystem) *unit {
	return t.active[slices.IndexFunc(t.active, func(u *unit) bool { return u.Ecosystem == eco })]
}

// watched returns the runner for one run of the user's commands.
func (t *target) watched() (r command.Runner, err error) {
	r = t.workspace.testRunner(t.active)
	for _, u := range slices.Backward(t.active) {
		if w, ok := t.witness(u); ok && err == nil {
			r, err = w.Watch(r)
		}
	}
	return r, err
}

// supply installs the test runners that the last run asked for in vain, and reports
// whether there were any.
func (t *target) supply(ctx context.Context) (again bool, err error) {
	for _, u := range t.active {
		if s, ok := u.Manager.(manager.Supplier); ok {
			supplied, failure := s.Supply(ctx)
			again, err = again || supplied, errors.Join(err, failure)
		}
	}
	return again, err
}

// prove checks that the run which has just passed used the new versions. It fails if
// the tests took packages from outside the copy, since no run can then tell anything.
func (t *target) prove(ctx context.Context) (map[string]doubt, error) {
	now, err := t.workspace.read(ctx)
	if err != nil {
		return nil, err
	}
	doubts := map[string]doubt{}
	for _, s := range t.steps {
		up := s.upgrade
		w, ok := t.witness(t.workspace.unit(up.Place))
		if !ok {
			continue
		}
		var p doubt
		var current bool
		uses, unseen := w.Uses(up.Name)
		for _, use := range uses {
			inCopy := t.workspace.copy.Holds(use.Place)
			switch {
			case (use.Version == "" || up.Partial) && inCopy, slices.Contains(up.Versions, use.Version),
				use.Version != up.From && vuln.Package{Name: up.Name, Version: use.Version}.IsAmong(now.packages[up.Place]):
				current = true
			case !inCopy:
				return nil, fmt.Errorf("the tests took %s from %s, not from the upgraded copy, so nothing was changed; "+
					"have them use the programs on PATH and relative paths, or run them with no tool in between",
					strings.TrimSpace(up.Name+" "+use.Version), use.Place)
			case use.Version == up.From:
				p.stale = &manager.Use{Version: use.Version, Place: t.workspace.copy.Describe(use.Place)}
			default:
				unseen = fmt.Sprintf("the tests ran with %s %s", up.Name, use.Version)
			}
		}
		if p.unseen = unseen; !current {
			doubts[up.installedKey()] = p
		}
	}
	return doubts, nil
}
