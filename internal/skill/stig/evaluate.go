package stig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
)

// Evaluate implements [harness.Target]. The cheap signals come first, so that
// a step of a bisection rarely pays for a scan.
func (t *target) Evaluate(ctx context.Context, change harness.Change) (harness.Verdict, error) {
	var verdict harness.Verdict
	c, err := checkpointOf(change)
	if err != nil {
		return verdict, err
	}
	t.unverified = true
	if change.Rebooted {
		t.applied = applied{}
	}
	fixes, err := fixesIn(change)
	if err != nil {
		return verdict, err
	}
	if err := t.disarm(ctx, change); err != nil {
		return verdict, err
	}
	if err := t.applied.failure(change.Items); err != nil {
		return verdict, err
	}
	watch := t.watch(expected(c.State, fixes), fixes)
	if err := watch.StartDisabled(ctx); err != nil {
		return verdict, err
	}
	if err := healthFailure(watch.Settle(ctx)); err != nil {
		return verdict, err
	}
	earlier := t.latest
	s, err := t.scan(ctx)
	if err == nil {
		verdict, err = t.judge(change, fixes, s, earlier)
	}
	if err == nil {
		err = healthFailure(watch.Soak(ctx))
	}
	if err != nil {
		t.latest = earlier
		return verdict, err
	}
	t.keep(change)
	t.unverified = false
	return verdict, nil
}

func fixesIn(changes ...harness.Change) (_ map[string]fix, err error) {
	fixes := map[string]fix{}
	for _, change := range changes {
		for _, item := range change.Items {
			if fixes[item.ID], err = fixIn(item); err != nil {
				return nil, err
			}
		}
	}
	return fixes, nil
}

// watch follows the host's health. A setting or a file's mode may matter to any service.
func (t *target) watch(before host.State, fixes map[string]fix) *host.Watch {
	var text strings.Builder
	for _, f := range fixes {
		text.WriteString(f.code() + "\n")
	}
	return t.Watch(host.Scope{
		Before: before, Wide: true, Note: t.session.Note, Warn: t.session.Warn,
		Scripts: func(context.Context) (string, error) { return text.String(), nil },
	})
}

func healthFailure(problems []host.Problem, err error) error {
	if err != nil || len(problems) == 0 {
		return err
	}
	failure := &harness.Failure{Outcome: harness.HealthFailure, Cause: "unhealthy", Detail: describe(problems)}
	if slices.ContainsFunc(problems, host.Problem.IsConfig) {
		failure.Cause = "bad_config"
	}
	return failure
}

// Check implements [harness.Checker].
func (t *target) Check(ctx context.Context) error {
	c, err := checkpointOf(t.session.Kept[0])
	if err != nil {
		return err
	}
	fixes, err := fixesIn(t.session.Kept...)
	if err != nil {
		return err
	}
	return healthFailure(t.watch(expected(c.State, fixes), fixes).Recheck(ctx))
}

// failure returns what went wrong while the fixes ran, if anything.
func (a applied) failure(items []harness.Item) error {
	var blocked *harness.Failure
	for _, item := range items {
		for line := range strings.Lines(a.logs[item.ID]) {
			if !strings.Contains(line, "Read-only file system") || strings.HasPrefix(line, "sysctl:") {
				continue
			}
			blocked = cmp.Or(blocked, &harness.Failure{
				Outcome: harness.PolicyViolation, Cause: "beyond_checkpoint", Output: a.logs[item.ID],
				Detail: "its fix writes where the checkpoint cannot undo it: " + withoutPlace(line),
			})
			blocked.Suspects = append(blocked.Suspects, item.Key())
			break
		}
	}
	if blocked != nil {
		return blocked
	}
	if len(a.failed) > 0 {
		return &harness.Failure{
			Outcome: harness.HealthFailure, Cause: "service_failed", Facts: map[string]string{"unit": a.failed[0].Check},
			Detail: "a service cannot start with the new configuration: " + describe(a.failed),
		}
	}
	return nil
}

// withoutPlace drops the script's name and line from a message of bash.
func withoutPlace(line string) string {
	if parts := strings.SplitN(line, ": ", 3); len(parts) == 3 && strings.HasPrefix(line, checkpointHome) {
		line = parts[2]
	}
	return strings.TrimSpace(line)
}

// expected returns the state to hold the host to. A unit that a fix means to
// stop is no damage, and nor are the ports that go with it.
func expected(before host.State, fixes map[string]fix) host.State {
	before.Running, before.Masked = slices.Clone(before.Running), slices.Clone(before.Masked)
	for _, f := range fixes {
		for _, unit := range f.stops() {
			if i := slices.Index(before.Running, unit); i >= 0 {
				before.Running, before.Ports = slices.Delete(before.Running, i, i+1), nil
			}
			before.Masked = append(before.Masked, unit)
		}
	}
	return before
}

// judge holds a healthy host's scan against the change.
func (t *target) judge(change harness.Change, fixes map[string]fix, s, earlier *scan) (harness.Verdict, error) {
	verdict := harness.Verdict{Except: map[string]harness.Outcome{}}
	var details []string
	var unmoved *harness.Failure
	for _, item := range change.Items {
		f, r := fixes[item.ID], s.find(item.ID)
		switch {
		case r.result == passed:
		case item.Reboot != "" && !change.Rebooted && t.applied.exits[item.ID] == "0":
			// It is judged again after the reboot.
		case change.Rebooted || t.snapshots == nil && t.applied.changedPackages:
			// It does no harm, and undoing it would cost a reboot or cannot be done.
			verdict.Except[item.Key()] = harness.StillVulnerable
			details = append(details, fmt.Sprintf("the fix of %s is kept, but the scanner's result is %s", item.ID, r.result))
		default:
			unmoved = cmp.Or(unmoved, t.stillFailing(r, f, s))
			unmoved.Suspects = append(unmoved.Suspects, item.Key())
		}
	}
	if unmoved != nil {
		return verdict, unmoved
	}
	if broken := s.brokenSince(earlier); len(broken) > 0 {
		detail := "it makes other rules fail: " + strings.Join(broken, ", ")
		// A new package brings files that rules then find fault with.
		if !t.applied.changedPackages && !change.Rebooted {
			return verdict, &harness.Failure{Outcome: harness.PolicyViolation, Cause: "breaks_rule", Detail: detail}
		}
		details = append(details, detail)
	}
	if len(t.applied.spared) > 0 {
		details = append(details, "not in force until a restart of "+strings.Join(t.applied.spared, ", "))
	}
	verdict.Detail = strings.Join(details, "; ")
	return verdict, nil
}

func (t *target) stillFailing(r rule, f fix, s *scan) *harness.Failure {
	log := t.applied.logs[r.id]
	failure := &harness.Failure{
		Outcome: harness.StillVulnerable, Cause: "still_failing", Output: log,
		Detail: "its fix ran, and the scanner's result is " + r.result,
	}
	if exit := t.applied.exits[r.id]; exit != "0" {
		failure.Detail += fmt.Sprintf(" (the fix exited %s: %s)", exit, withoutPlace(log[strings.LastIndex(log, "\n")+1:]))
		if packageChange.MatchString(f.code()) {
			failure.Outcome, failure.Cause = harness.CleanFailure, "package_unavailable"
		}
	}
	if i := slices.IndexFunc(f.Requires, func(id string) bool { return s.find(id).result == failed }); i >= 0 {
		failure.Facts = map[string]string{"requires": f.Requires[i]}
	}
	return failure
}

// brokenSince returns the rules that passed in the earlier scan, and fail now.
func (s *scan) brokenSince(earlier *scan) []string {
	var ids []string
	for _, r := range s.rules {
		if r.result == failed && earlier != nil && earlier.find(r.id).result == passed {
			ids = append(ids, r.id)
		}
	}
	return ids
}
