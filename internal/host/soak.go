package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"salve/internal/lists"
)

// DefaultSoak is how long the services that a change touched must stay healthy.
const DefaultSoak = 30 * time.Second

const (
	// firstStart is how long a live service may take to become healthy, until salve has
	// seen it do so. It is also what systemd allows for a start.
	firstStart = 90 * time.Second
	// lastStart is that time when a revert would otherwise be called a failure.
	lastStart = 5 * time.Minute
	// soakSamples is how many samples a soak takes, if they are quick.
	soakSamples = 15
	// benefitOfDoubt is how many samples must pass after the one that may fail.
	benefitOfDoubt = 5
)

// Settle waits for the host to become healthy, and returns what is wrong if it does
// not. It waits for the settling time, and beyond that for services that are alive
// and may still be starting.
func (w *Watch) Settle(ctx context.Context) ([]Problem, error) {
	return w.settle(ctx, w.h.startTimeouts())
}

func (w *Watch) settle(ctx context.Context, allowed func(unit string) time.Duration) ([]Problem, error) {
	var earlier []Problem
	var began State
	start, login := time.Now(), true
	for delay := 250 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		waited := time.Since(start)
		problems, err := w.examine(ctx, login)
		if err != nil {
			return nil, err
		}
		if earlier == nil {
			if invalid, err := w.invalidConfigs(ctx); err != nil || len(invalid) > 0 {
				return append(invalid, problems...), err
			}
		}
		w.learn(earlier, problems, waited)
		if len(problems) == 0 {
			w.settled = w.now
			return nil, nil
		}
		if waited < w.checks.Settle || earlier == nil {
			began = w.now
		}
		starting := slices.DeleteFunc(lists.Common(w.touched, w.now.Active), func(unit string) bool {
			return w.checks.Settle == 0 || waited >= allowed(unit) || w.now.Services[unit].Invocation != began.Services[unit].Invocation
		})
		if waited >= w.checks.Settle && !awaitable(problems, starting) {
			return problems, nil
		}
		earlier, login = problems, slices.ContainsFunc(problems, func(p Problem) bool { return p.Check == LoginCheck })
		w.wavered = w.wavered || slices.ContainsFunc(problems, Problem.isCheck)
		if err := Pause(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// awaitable reports whether the services that are starting could end every problem.
func awaitable(problems []Problem, starting []string) bool {
	return len(starting) > 0 && !slices.ContainsFunc(problems, func(p Problem) bool {
		return p.isPermanent() || p.Unit != "" && !slices.Contains(starting, p.Unit)
	})
}

// invalidConfigs runs the tests that passed before the change, and that it concerns.
func (w *Watch) invalidConfigs(ctx context.Context) ([]Problem, error) {
	if w.Before.Active == nil {
		return nil, nil // An older record does not say which failed already.
	}
	tests := configTests()
	if !w.Wide {
		tests = configTestsOf(w.touched, slices.Concat(w.Files, w.Edited))
	}
	problems, err := w.h.testConfigs(ctx, tests)
	return slices.DeleteFunc(problems, func(p Problem) bool { return slices.Contains(w.Before.Invalid, p.Check) }), err
}

// learn records how long the touched services took, when a sample first shows it.
func (w *Watch) learn(earlier, now []Problem, waited time.Duration) {
	for _, unit := range w.touched {
		own := func(p Problem) bool { return p.Unit == unit }
		age := w.now.Services[unit].Age
		switch ended := slices.ContainsFunc(earlier, own) && !slices.ContainsFunc(now, own); {
		case ended, len(now) == 0 && slices.ContainsFunc(earlier, Problem.isCheck):
			took := max(waited, min(age, waited+firstStart))
			if w.h.learnStart(unit, took) && took > w.checks.Settle && ended {
				w.Note(fmt.Sprintf("%s took %s to become healthy", unit, took.Round(time.Second)))
			}
		case len(now) == 0 && earlier == nil:
			w.h.learnStart(unit, min(age, firstStart/2)) // It took no longer than it has run.
		case len(now) == 0:
			w.h.learnStart(unit, 0)
		}
	}
}

// learnStart keeps the longest time that a service has taken, and reports whether it is this.
func (h *Host) learnStart(unit string, took time.Duration) bool {
	known, seen := h.startTimes.Load(unit)
	if seen && known.(time.Duration) >= took {
		return false
	}
	h.startTimes.Store(unit, took)
	return true
}

// startTimeouts returns how long each service may take, by what is known now.
func (h *Host) startTimeouts() func(string) time.Duration {
	settle, known := h.settings.Health.For(h.name).Settle, map[any]any{}
	h.startTimes.Range(func(unit, took any) bool { known[unit] = took; return true })
	return func(unit string) time.Duration {
		if took, seen := known[unit]; seen {
			return settle + 2*took.(time.Duration)
		}
		return firstStart
	}
}

// Soak returns what goes wrong while the services that the change touched run for
// the soaking time. None may stop or crash, and only one sample may fail otherwise.
// If no service is touched it returns at once. Settle must have found no problem.
func (w *Watch) Soak(ctx context.Context) ([]Problem, error) {
	period := w.checks.Soak
	if period == 0 || len(w.touched) == 0 && !w.wavered {
		return nil, nil
	}
	w.Note(fmt.Sprintf("watching %s for %s", w.subject(), period))
	var doubt []Problem
	owed := 0
	for start, over := time.Now(), false; !over; owed-- {
		if err := Pause(ctx, min(max(period/soakSamples, 100*time.Millisecond), 5*time.Second)); err != nil {
			return nil, err
		}
		over = time.Since(start) >= period && owed <= 0
		problems, err := w.examine(ctx, over)
		if err != nil {
			return nil, err
		}
		problems = append(w.crashes(w.settled, w.touched), problems...)
		switch {
		case len(problems) == 0:
		case doubt == nil && !slices.ContainsFunc(problems, Problem.isPermanent):
			doubt, owed, over = problems, benefitOfDoubt, false
		default:
			for i := range problems {
				problems[i].Detail += fmt.Sprintf(" (%s after the host was healthy)", time.Since(start).Round(time.Second))
			}
			return problems, nil
		}
	}
	if doubt != nil {
		w.Warn(fmt.Sprintf("A check failed once after a change, and passed from then on: %s", doubt[0]))
	}
	return nil, w.ignoreEarlierCrashes(ctx)
}

// ignoredCrashesPath lists the invocations that followed a crash, and then lasted a soak.
const ignoredCrashesPath = "/run/salve/pardoned"

// ignoreEarlierCrashes keeps [Watch.Recheck] from counting crashes that came before the soak.
func (w *Watch) ignoreEarlierCrashes(ctx context.Context) error {
	args := []string{ignoredCrashesPath}
	for _, unit := range w.touched {
		if service := w.now.Services[unit]; service.Restarts > 0 {
			args = append(args, service.Invocation)
		}
	}
	if len(args) == 1 {
		return nil
	}
	_, err := w.h.Output(ctx, Script(`file=$1; shift; mkdir -p "${file%/*}" && printf '%s\n' "$@" >>"$file"`, args...))
	return err
}

func (w *Watch) subject() string {
	const shown = 4
	switch n := len(w.touched); {
	case n == 0:
		return "the health checks"
	case n > shown:
		return fmt.Sprintf("%d services", n)
	}
	return strings.Join(w.touched, ", ")
}

// crashes returns those of the services that systemd has had to restart since then.
func (w *Watch) crashes(then State, units []string) []Problem {
	var problems []Problem
	for _, unit := range units {
		was, is := then.Services[unit], w.now.Services[unit]
		if is.Restarts > 0 && is.Restarts != was.Restarts && !w.Before.Services[unit].cycles() {
			problems = append(problems, Problem{Check: unit, Detail: "crashed, and systemd restarted it", Unit: unit, kind: down})
		}
	}
	return problems
}

// Recheck returns what is wrong some time after the changes were verified. That
// includes any crash since of a service that they touched.
func (w *Watch) Recheck(ctx context.Context) ([]Problem, error) {
	problems, err := w.settle(ctx, func(string) time.Duration { return 0 })
	if err != nil || len(problems) > 0 {
		return problems, err
	}
	pardoned, err := w.h.Output(ctx, Script(`[ ! -f "$1" ] || cat "$1"`, ignoredCrashesPath))
	return slices.DeleteFunc(w.crashes(w.Before, w.touched), func(p Problem) bool {
		return slices.Contains(strings.Fields(pardoned), w.now.Services[p.Unit].Invocation)
	}), err
}
