package host

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A HealthPlan holds the user's health checks.
type HealthPlan struct {
	// All applies to every host.
	All Checks `json:"all,omitzero"`
	// Hosts adds checks by host name, or by a pattern such as "web*".
	Hosts map[string]Checks `json:"hosts,omitempty"`
}

// Checks say when a host is healthy.
type Checks struct {
	Commands []CommandCheck `json:"commands,omitempty"`
	Probes   []Probe        `json:"probes,omitempty"`
	// Settle is how long the host may take to become healthy after a change.
	Settle time.Duration `json:"settle,omitempty"`
}

// A CommandCheck is a shell command that must exit 0 on the host.
type CommandCheck struct {
	Run string `json:"run"`
	// Expect must appear in the output, as whole words.
	Expect  string        `json:"expect,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

const defaultCheckTimeout = 30 * time.Second

// For returns all the checks of one host. The longest settling time among its
// own entries replaces the common one.
func (p HealthPlan) For(name string) Checks {
	checks := Checks{Commands: slices.Clone(p.All.Commands), Probes: slices.Clone(p.All.Probes)}
	var patterns []string
	for pattern := range p.Hosts {
		if pattern == name || matchesAny([]string{pattern}, name) || matchesAny([]string{pattern}, bareName(name)) {
			patterns = append(patterns, pattern)
		}
	}
	for _, pattern := range sortedSet(patterns) {
		own := p.Hosts[pattern]
		checks.Commands = append(checks.Commands, own.Commands...)
		checks.Probes = append(checks.Probes, own.Probes...)
		checks.Settle = max(checks.Settle, own.Settle)
	}
	checks.Settle = cmp.Or(checks.Settle, p.All.Settle)
	return checks
}

// Empty reports whether there is no check.
func (c Checks) Empty() bool { return len(c.Commands)+len(c.Probes) == 0 }

// A Problem is one way in which a host is unhealthy.
type Problem struct {
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

func (p Problem) String() string { return p.Check + ": " + p.Detail }

// LoginCheck is the [Problem.Check] of a host that lets no new connection in.
const LoginCheck = "a new login"

// HasChecks reports whether the user gave the host any health check. If not,
// its running units and listening ports stand in.
func (h *Host) HasChecks() bool { return !h.settings.Health.For(h.name).Empty() }

// Baseline returns the state to compare with after a change, and the user's
// checks that fail already.
func (h *Host) Baseline(ctx context.Context) (State, []Problem, error) {
	return h.settle(ctx, nil)
}

// Health returns what is wrong with the host after a change: the user's checks
// that fail, a login that fails, and units that failed or were masked since
// before. With no checks, it adds the units and ports that are gone. It returns
// as soon as nothing is wrong, or else when the settling time is over.
func (h *Host) Health(ctx context.Context, before State) ([]Problem, error) {
	_, problems, err := h.settle(ctx, &before)
	return problems, err
}

func (h *Host) settle(ctx context.Context, before *State) (State, []Problem, error) {
	checks := h.settings.Health.For(h.name)
	deadline := time.Now().Add(checks.Settle)
	for delay := 250 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		last := !time.Now().Before(deadline)
		now, problems, err := h.examine(ctx, checks, before)
		if err != nil || len(problems) == 0 || last {
			return now, problems, err
		}
		if err := Pause(ctx, min(delay, time.Until(deadline))); err != nil {
			return State{}, nil, err
		}
	}
}

func (h *Host) examine(ctx context.Context, checks Checks, before *State) (State, []Problem, error) {
	var (
		now            State
		login, results []Problem
		group          errgroup.Group
	)
	group.Go(func() (err error) {
		now, err = h.State(ctx)
		return err
	})
	group.Go(func() (err error) {
		results, err = h.runChecks(ctx, checks)
		return err
	})
	if before != nil {
		if err := h.FreshLogin(ctx); err != nil {
			login = []Problem{{LoginCheck, err.Error()}}
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil || before == nil {
		return now, results, err
	}
	problems := slices.Concat(results, login, now.damageSince(*before))
	if checks.Empty() {
		problems = append(problems, now.lossesSince(*before)...)
	}
	return now, problems, nil
}

// runChecks runs the checks in their order, as one may rely on the last.
func (h *Host) runChecks(ctx context.Context, checks Checks) ([]Problem, error) {
	var problems []Problem
	for _, check := range checks.Commands {
		command := Script(check.Run)
		command.Timeout = cmp.Or(check.Timeout, defaultCheckTimeout)
		result, err := h.persist(ctx, command)
		switch {
		case err != nil:
			return nil, err
		case result.Exit != 0:
			problems = append(problems, Problem{check.Run, result.Err().Error()})
		case !hasWords(result.Stdout, check.Expect):
			problems = append(problems, Problem{check.Run, lacks(result.Stdout, check.Expect)})
		}
	}
	for _, probe := range checks.Probes {
		if err := h.probe(ctx, probe); err != nil {
			problems = append(problems, Problem{probe.label(h.name), err.Error()})
		}
	}
	return problems, nil
}

func (s State) damageSince(before State) []Problem {
	return slices.Concat(
		problemsOf(without(s.Failed, before.Failed), "has failed"),
		problemsOf(without(s.Masked, before.Masked), "was masked"))
}

func (s State) lossesSince(before State) []Problem {
	return slices.Concat(
		problemsOf(without(before.Running, slices.Concat(s.Running, s.Failed)), "no longer runs"),
		problemsOf(without(before.Ports, s.Ports), "no longer listens"))
}

func problemsOf(names []string, detail string) []Problem {
	var problems []Problem
	for _, name := range names {
		problems = append(problems, Problem{name, detail})
	}
	return problems
}

// hasWords reports whether text holds want, other than inside a longer word:
// "UNHEALTHY" does not hold "HEALTHY".
func hasWords(text, want string) bool {
	pattern := regexp.QuoteMeta(strings.ToValidUTF8(want, ""))
	if startsWithWord.MatchString(want) {
		pattern = `(^|[^\pL\pN_])` + pattern
	}
	if endsWithWord.MatchString(want) {
		pattern += `($|[^\pL\pN_])`
	}
	return regexp.MustCompile(pattern).MatchString(text)
}

var (
	startsWithWord = regexp.MustCompile(`^[\pL\pN_]`)
	endsWithWord   = regexp.MustCompile(`[\pL\pN_]$`)
)

func lacks(text, want string) string {
	return fmt.Sprintf("expected %q, got %q", want, lastLines(text, 3))
}

const recoverScript = `set -f
[ -z "$1" ] || { systemctl unmask -- $1; systemctl unmask --runtime -- $1; }
systemctl daemon-reload
[ -z "$2" ] || systemctl reset-failed -- $2
[ -z "$3" ] || systemctl restart -- $3`

// Recover puts the units back after a revert: it unmasks those masked since
// before, clears new failures, and starts those that ran. Whether that worked
// is for [Host.Health] to say.
func (h *Host) Recover(ctx context.Context, before State) error {
	now, err := h.State(ctx)
	if err != nil {
		return err
	}
	masked, failed, stopped := without(now.Masked, before.Masked), without(now.Failed, before.Failed), without(before.Running, now.Running)
	if len(masked)+len(failed)+len(stopped) == 0 {
		return nil
	}
	command := Script(recoverScript, strings.Join(masked, " "), strings.Join(failed, " "), strings.Join(stopped, " "))
	command.Timeout = h.settings.RebootTimeout
	_, err = h.Transact(ctx, "", command)
	return err
}
