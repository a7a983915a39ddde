package deps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
)

// A baseline is what a resumed run must know of the first session. Its JSON is stored.
type baseline struct {
	Places []Place `json:"places"`
	// Digest is that of the dependency files that the run began with.
	Digest string `json:"digest"`
}

// A trial is how one state fared. No state is tested twice.
type trial struct {
	state   scratch.State
	failure *harness.Failure
	// installed has the versions that were tested, by step, where they are known.
	installed map[string]string
	// doubts has, by step, those that the tests were not seen to use.
	doubts map[string]doubt
}

// Baseline implements [harness.Target]. The units with upgrades must install. So
// should those at the root, which the tests may need.
func (t *target) Baseline(ctx context.Context) (json.RawMessage, error) {
	t.Consent.Grant()
	p, err := t.planned(ctx)
	if err != nil {
		return nil, err
	}
	base := baseline{Digest: t.workspace.start.Digest()}
	for _, u := range t.workspace.units {
		upgraded := slices.ContainsFunc(p.items, func(item harness.Item) bool {
			up, _ := upgradeOf(item) // it was written a moment ago
			return item.Skip == nil && up.Place == u.Place
		})
		if !upgraded && (u.Dir != "." || u.Manager == nil || t.Test == "") {
			continue
		}
		if err := t.install(ctx, u); err != nil && upgraded {
			return nil, t.unhealthy(fmt.Sprintf("the %s packages in %s cannot be installed as they are", u.Ecosystem, t.name(u)), err)
		} else if err != nil {
			t.Status.Warn(fmt.Sprintf("the tests run without the %s packages: %v", u.Ecosystem, err))
			continue
		}
		t.active, base.Places = append(t.active, u), append(base.Places, u.Place)
	}
	if err := t.test(ctx); err != nil {
		return nil, t.unhealthy("the tests fail without any upgrade", err)
	}
	t.trials = append(t.trials, trial{state: t.workspace.start})
	return json.Marshal(base)
}

func (t *target) name(u *unit) string {
	if u.Dir == "." {
		return "the project"
	}
	return u.Dir
}

func (t *target) unhealthy(what string, err error) error {
	if t.outcome.unhealthy = outputOf(err); errors.Is(err, manager.ErrUnreachable) {
		return t.failAll(err)
	}
	return &harness.Failure{Outcome: harness.HealthFailure, Detail: what + ": " + err.Error(), Output: outputOf(err), TargetWide: true}
}

func outputOf(err error) string {
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return blocked.Output
	}
	return command.LastLines(err, manager.OutputLines)
}

// install does nothing unless the unit's own files have changed.
func (t *target) install(ctx context.Context, u *unit) error {
	state := t.state()
	if u.installed != nil && !slices.ContainsFunc(u.installed.Changes(state), func(c scratch.Change) bool { return t.owns(u, c.Path) }) {
		return nil
	}
	task := t.Status.Begin(fmt.Sprintf("Installing the %s packages", u.Ecosystem), 0, 0)
	defer task.Done()
	u.installed = nil
	if err := u.Install(ctx); err != nil {
		return err
	}
	u.installed = state
	return nil
}

// owns gives a file that no unit lists by that name, as a link's target, to them all.
func (t *target) owns(u *unit, file string) bool {
	tracks := func(u *unit) bool { return u.Manager != nil && slices.Contains(u.Tracked(), file) }
	return tracks(u) || !slices.ContainsFunc(t.workspace.units, tracks)
}

// test runs the user's commands, and again if they lacked a test runner.
func (t *target) test(ctx context.Context) error {
	for {
		failure := t.testOnce(ctx)
		if again, err := t.supply(ctx); err != nil || !again {
			return cmp.Or(err, failure)
		}
	}
}

// testOnce undoes what the commands or an installer did to the dependency files,
// which is no part of an upgrade.
func (t *target) testOnce(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, t.workspace.copy.Restore(t.state())) }()
	runner, err := t.watched()
	if err != nil {
		return err
	}
	if t.Setup != "" {
		if err := runner.Shell(ctx, t.Setup); err != nil {
			return err
		}
	}
	if t.Test == "" {
		return nil
	}
	t.outcome.testRuns++
	task := t.Status.Begin(fmt.Sprintf("Test run %d", t.outcome.testRuns), 0, 0)
	defer task.Done()
	return runner.Shell(ctx, t.Test)
}

// Evaluate implements [harness.Target].
func (t *target) Evaluate(ctx context.Context, change harness.Change) (harness.Verdict, error) {
	steps := t.steps[len(t.steps)-len(change.Items):]
	result, err := t.trial(ctx)
	if err != nil {
		return harness.Verdict{}, t.failAll(err)
	}
	if result.failure != nil {
		failure := *result.failure
		if up := steps[0].upgrade; len(steps) == 1 && !up.Remove && up.newest() != steps[0].To {
			failure.Facts = map[string]string{"newest": up.newest()}
		}
		if _, seen := t.outcome.output[steps[0].Key]; len(steps) == 1 && !seen {
			t.outcome.output[steps[0].Key] = failure.Output
		}
		return harness.Verdict{}, &failure
	}
	for i := range steps {
		s := &steps[i]
		version, known := result.installed[s.upgrade.installedKey()]
		if known && version == s.upgrade.From && !s.upgrade.Remove {
			return harness.Verdict{}, &harness.Failure{
				Outcome: harness.StillVulnerable, Cause: string(manager.Unmoved), Suspects: []string{s.Key},
				Detail: fmt.Sprintf("the files changed, and %s %s is still what gets installed", s.upgrade.Name, version),
			}
		}
		d := result.doubts[s.upgrade.installedKey()]
		if d.stale != nil {
			return harness.Verdict{}, &harness.Failure{
				Outcome: harness.StillVulnerable, Cause: string(manager.Unmoved), Suspects: []string{s.Key},
				Detail: fmt.Sprintf("the files changed, and the tests still got %s %s, from %s", s.upgrade.Name, d.stale.Version, d.stale.Place),
			}
		}
		if s.Untested = t.whyUntested(*s, version, known); s.Untested == "" && s.To != "" {
			s.Untested = d.unseen
		}
	}
	if err := t.save(change.ID, steps); err != nil {
		return harness.Verdict{}, t.failAll(err)
	}
	if t.Test == "" {
		return harness.Verdict{Detail: "not tested"}, nil
	}
	return harness.Verdict{}, nil
}

func (up upgrade) installedKey() string { return fmt.Sprint(up.Place, up.Name) }

func (t *target) whyUntested(s step, installed string, known bool) string {
	up := s.upgrade
	first := t.inForce(up.Ecosystem)
	switch {
	case t.Test == "":
		return "no --test was given"
	case t.Tools[first.Ecosystem].Exclusive && first.Place != up.Place:
		return fmt.Sprintf("the tests ran in the environment of %s; run salve fix in %s to test it", t.name(first), up.Dir)
	case !known, s.To == "", up.Installed:
		return ""
	case installed == "":
		return "the tests' environment does not use " + up.Name
	case strings.TrimSuffix(installed, ".0") != strings.TrimSuffix(s.To, ".0") && !slices.Contains(up.Versions, installed):
		return fmt.Sprintf("the tests ran with %s %s", up.Name, installed)
	}
	return ""
}

// trial installs and tests the copy. Its error is one for which no upgrade is to blame.
func (t *target) trial(ctx context.Context) (trial, error) {
	result := trial{state: t.state(), installed: map[string]string{}}
	if i := slices.IndexFunc(t.trials, func(old trial) bool { return old.state.Equal(result.state) }); i >= 0 {
		return t.trials[i], nil
	}
	var err error
	for _, u := range t.active {
		if err = t.install(ctx, u); err != nil {
			break
		}
	}
	if err == nil {
		err = t.test(ctx)
	}
	blocked, uninstallable := errors.AsType[*manager.Blocked](err)
	failed, ran := errors.AsType[*command.Error](err)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case uninstallable:
		result.failure = failureOf(blocked)
		result.failure.Cause = "install_fails"
	case ran:
		result.failure = &harness.Failure{Outcome: harness.HealthFailure, Cause: "tests_fail", Detail: failed.Error(), Output: outputOf(err)}
		if failed.Limit > 0 {
			result.failure.Cause = "tests_hang"
		}
	case err != nil:
		return result, err
	default:
		t.inspect(ctx, result.installed)
		if result.doubts, err = t.prove(ctx); err != nil {
			return result, err
		}
	}
	t.trials = append(t.trials, result)
	return result, nil
}

// inspect asks the environments, not the files, which versions were tested.
func (t *target) inspect(ctx context.Context, installed map[string]string) {
	for _, s := range t.steps {
		if inspector, ok := t.workspace.unit(s.upgrade.Place).Manager.(manager.Inspector); ok {
			installed[s.upgrade.installedKey()] = inspector.Installed(ctx, s.upgrade.Name)
		}
	}
}
