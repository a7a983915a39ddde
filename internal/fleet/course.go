package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
)

// A dispatcher gets tasks done for a course, which calls it from one goroutine.
type dispatcher interface {
	start(task)
	// await returns the report of the next task to end.
	await() report
	// stop ends each task after its change in hand. stopped is true from then on,
	// and after an interrupt.
	stop()
	stopped() bool
	// full asks the course to return as soon as no task is under way.
	full() bool
	// note adds a line to the run's log.
	note(text string)
}

// A course is how far a rollout has come. It is deterministic, and all in its
// JSON, so that a workflow can replay it and hand it to a successor.
type course struct {
	Rollout
	// Next is the first host that was never started. Waiting are those that a scout left.
	Next    int   `json:"next,omitempty"`
	Waiting []int `json:"waiting,omitempty"`
	// Phase is that of the current wave, of which Left hosts are yet to start.
	Phase phase `json:"phase,omitempty"`
	Left  int   `json:"left,omitempty"`
	Waves int   `json:"waves,omitempty"`
	// Tested is set once a change has met some host's health checks.
	Tested   bool           `json:"tested,omitempty"`
	Failures int            `json:"failures,omitempty"`
	Holds    []harness.Hold `json:"holds,omitempty"`
	// Halt is why no more hosts are started.
	Halt string `json:"halt,omitempty"`
}

type phase string

const (
	canaries phase = "canaries"
	scouting phase = "scouting"
	waves    phase = "waves"
)

// follow returns true when the rollout is over, and false when the dispatcher is full.
func (c *course) follow(d dispatcher) bool {
	for running := 0; ; {
		open := c.Halt == "" && !d.stopped()
		switch {
		case open && c.Left > 0 && running < max(c.Parallel, 1) && !d.full():
			d.start(c.take())
			running++
		case running > 0:
			c.learn(d.await(), d)
			running--
		case !open || c.remaining() == 0:
			return true
		case d.full():
			return false
		default:
			c.beginWave(d)
		}
	}
}

func (c *course) remaining() int { return c.Hosts - c.Next + len(c.Waiting) }

// beginWave stays with canaries until one has tested a change. Since a canary with
// nothing to do proves nothing, scouts then look for one that has, several at once.
func (c *course) beginWave(d dispatcher) {
	switch s := c.Stages; {
	case s == nil:
		c.Phase, c.Left = waves, c.remaining()
	case s.Canaries == 0 || c.Tested:
		size := s.Wave.of(c.Hosts)
		if s.Wave.Percent {
			size = max(size, c.Parallel)
		}
		c.Phase, c.Left, c.Waves = waves, min(max(size, 1), c.remaining()), c.Waves+1
		d.note(fmt.Sprintf("wave %d: %s, and %d after it", c.Waves, hosts(c.Left), c.remaining()-c.Left))
	case c.Phase == "":
		c.Phase, c.Left = canaries, min(s.Canaries, c.remaining())
		d.note(fmt.Sprintf("canary: %s of %d", hosts(c.Left), c.Hosts))
	case len(c.Waiting) > 0:
		slices.Sort(c.Waiting)
		c.Phase, c.Left = canaries, min(s.Canaries, len(c.Waiting))
		d.note("another canary, since no change has been tested yet")
	default:
		c.Phase, c.Left = scouting, min(max(c.Parallel, 1), c.remaining())
	}
}

func (c *course) take() task {
	t := task{Run: c.Run, Host: c.Next, Step: c.Step, Options: c.Options, OnlyPlanned: c.OnlyPlanned, Staged: c.Stages != nil, Holds: slices.Clone(c.Holds)}
	c.Left--
	if c.Phase == scouting {
		t.Step = scout
	} else if len(c.Waiting) > 0 {
		t.Host, c.Waiting = c.Waiting[0], c.Waiting[1:]
		return t
	}
	c.Next++
	return t
}

// learn takes in a report. Whoever resumes a rollout has seen the earlier failures,
// so these only hold items back.
func (c *course) learn(r report, d dispatcher) {
	if r.Fate == stranded && !r.Earlier {
		d.stop()
		c.halt(d, r.Name+" needs a person")
	}
	if c.Stages == nil {
		return
	}
	c.hold(r, d)
	c.Tested = c.Tested || r.Tested && r.Fate == done
	switch budget := c.Stages.MaxFailures.of(c.Hosts); {
	case r.Earlier:
	case r.Fate == waiting:
		c.Waiting = append(c.Waiting, r.Host)
	case r.Fate == late:
		c.halt(d, "the window has closed")
	case r.Fate == failed && c.Phase == canaries:
		c.halt(d, "the canary "+r.Name+" could not be finished")
	case r.Fate == failed, len(r.Harmful) > 0 && c.Phase != canaries:
		if c.Failures++; c.Failures > budget {
			c.halt(d, fmt.Sprintf("%s failed, the last being %s, and the budget is %d", hosts(c.Failures), r.Name, budget))
		}
	}
}

func (c *course) hold(r report, d dispatcher) {
	var added []string
	for _, id := range r.Harmful {
		if !slices.ContainsFunc(c.Holds, func(h harness.Hold) bool { return h.Key == id }) {
			c.Holds, added = append(c.Holds, harness.Hold{Key: id, Why: "it is held back, since it broke " + r.Name}), append(added, id)
		}
	}
	if len(added) > 0 && c.remaining() > 0 {
		d.note("holding back what broke " + r.Name + ": " + strings.Join(added, ", "))
	}
}

// halt is of no account once every host has been started.
func (c *course) halt(d dispatcher, why string) {
	if c.Halt == "" && c.Stages != nil && c.remaining() > 0 {
		d.note(fmt.Sprintf("the rollout is halted, with %s untouched: %s", hosts(c.remaining()), why))
	}
	c.Halt = cmp.Or(c.Halt, why)
}

// An Ending says how a rollout ended.
type Ending struct {
	// Halt is why Untouched hosts were not started. It is empty after an interrupt.
	Halt      string `json:"halt,omitempty"`
	Untouched int    `json:"untouched,omitempty"`
}

func (c *course) ending() Ending {
	if c.remaining() == 0 {
		return Ending{}
	}
	return Ending{c.Halt, c.remaining()}
}

func hosts(n int) string {
	if n == 1 {
		return "1 host"
	}
	return fmt.Sprintf("%d hosts", n)
}
