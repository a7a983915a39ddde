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

	"salve/internal/lists"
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
	// Soak is how long the services that a change touched must then stay healthy.
	Soak time.Duration `json:"soak,omitempty"`
}

// A CommandCheck is a shell command that must exit 0 on the host.
type CommandCheck struct {
	Run string `json:"run"`
	// Expect must appear in the output, as whole words.
	Expect  string        `json:"expect,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

const defaultCheckTimeout = 30 * time.Second

// For returns all the checks of one host. The longest times among its own entries
// replace the common ones.
func (p HealthPlan) For(name string) Checks {
	checks := Checks{Commands: slices.Clone(p.All.Commands), Probes: slices.Clone(p.All.Probes)}
	var patterns []string
	for pattern := range p.Hosts {
		if pattern == name || matchesAny([]string{pattern}, name) || matchesAny([]string{pattern}, bareName(name)) {
			patterns = append(patterns, pattern)
		}
	}
	for _, pattern := range lists.Set(patterns) {
		own := p.Hosts[pattern]
		checks.Commands = append(checks.Commands, own.Commands...)
		checks.Probes = append(checks.Probes, own.Probes...)
		checks.Settle, checks.Soak = max(checks.Settle, own.Settle), max(checks.Soak, own.Soak)
	}
	checks.Settle, checks.Soak = cmp.Or(checks.Settle, p.All.Settle), cmp.Or(checks.Soak, p.All.Soak)
	return checks
}

// Empty reports whether there is no check.
func (c Checks) Empty() bool { return len(c.Commands)+len(c.Probes) == 0 }

// A Problem is one way in which a host is unhealthy.
type Problem struct {
	Check  string `json:"check"`
	Detail string `json:"detail"`
	// Unit is the one at fault, if that is known.
	Unit string `json:"unit,omitempty"`
	kind problemKind
}

type problemKind int

const (
	// broken does not mend by waiting.
	broken problemKind = iota
	// down is broken because a unit does not run.
	down
	// badConfig is broken at the next start.
	badConfig
	// notReady is also how a service looks while it starts.
	notReady
	// failedCheck is one of the user's checks, which may be about any service.
	failedCheck
)

func (p Problem) String() string { return p.Check + ": " + p.Detail }
func (p Problem) isCheck() bool  { return p.kind == failedCheck }

// IsConfig reports whether a program would refuse its configuration.
func (p Problem) IsConfig() bool { return p.kind == badConfig }

// IsDown reports whether the unit has stopped, failed or crashed.
func (p Problem) IsDown() bool { return p.kind == down }

// isPermanent reports whether waiting cannot help.
func (p Problem) isPermanent() bool { return p.kind != notReady && p.kind != failedCheck }

// LoginCheck is the [Problem.Check] of a host that lets no new connection in.
const LoginCheck = "a new login"

// HasChecks reports whether the user gave the host any health check, beside those
// that every host gets.
func (h *Host) HasChecks() bool { return !h.settings.Health.For(h.name).Empty() }

// Baseline returns the state to compare with after a change, and the user's
// checks that still fail when the settling time is over.
func (h *Host) Baseline(ctx context.Context) (State, []Problem, error) {
	checks := h.settings.Health.For(h.name)
	deadline := time.Now().Add(checks.Settle)
	for delay := 250 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		var state State
		var group errgroup.Group
		last := !time.Now().Before(deadline)
		group.Go(func() (err error) { state, err = h.Survey(ctx); return err })
		problems, err := h.runChecks(ctx, checks)
		if err := cmp.Or(group.Wait(), err); err != nil || len(problems) == 0 || last {
			return state, problems, err
		}
		if err := Pause(ctx, min(delay, time.Until(deadline))); err != nil {
			return State{}, nil, err
		}
	}
}

// runChecks runs the checks in their order, as one may rely on the last.
func (h *Host) runChecks(ctx context.Context, checks Checks) ([]Problem, error) {
	var problems []Problem
	for _, check := range checks.Commands {
		command := Script(check.Run)
		command.Timeout = cmp.Or(check.Timeout, defaultCheckTimeout)
		result, err := h.runWithReconnect(ctx, command)
		switch {
		case err != nil:
			return nil, err
		case result.Exit != 0:
			problems = append(problems, Problem{Check: check.Run, Detail: result.Err().Error(), kind: failedCheck})
		case !hasWords(result.Stdout, check.Expect):
			problems = append(problems, Problem{Check: check.Run, Detail: lacks(result.Stdout, check.Expect), kind: failedCheck})
		}
	}
	for _, probe := range checks.Probes {
		if err := h.probe(ctx, probe); err != nil {
			problems = append(problems, Problem{Check: probe.label(h.name), Detail: err.Error(), kind: failedCheck})
		}
	}
	return problems, nil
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
