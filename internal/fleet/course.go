package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/prose"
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
	// full asks the course to return at once, for a successor to await the tasks under way.
	full() bool
	// hasRoom is false while no further task can be started.
	hasRoom() bool
	// note adds a line to the run's log.
	note(text string)
}

// A course is how far a rollout has come. It is deterministic, and all in its
// JSON, so that a workflow can replay it and hand it to a successor.
type course struct {
	Rollout
	// Next is the first host that was never started. Waiting are those that were sent
	// back for an item without a canary, and SentBack those that the current wave adds.
	Next     int   `json:"next,omitempty"`
	Waiting  []int `json:"waiting,omitempty"`
	SentBack []int `json:"sent_back,omitempty"`
	// Volunteers are the hosts that were sent back and will be the next canaries. No
	// two of them share an unproven item.
	Volunteers []report `json:"volunteers,omitempty"`
	// Phase is that of the current wave, of which Left hosts are yet to start. Those in
	// Queue go first.
	Phase   phase `json:"phase,omitempty"`
	Left    int   `json:"left,omitempty"`
	Queue   []int `json:"queue,omitempty"`
	Running int   `json:"running,omitempty"`
	Waves   int   `json:"waves,omitempty"`
	// Canaries are those that were finished, and Changed the healthy hosts that hold
	// changes. Stale is set once any host has been worked on since they were checked.
	Canaries []int `json:"canaries,omitempty"`
	Changed  []int `json:"changed,omitempty"`
	Stale    bool  `json:"stale,omitempty"`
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
	// trials are further canaries, for items that the earlier ones lacked.
	trials     phase = "trials"
	rechecking phase = "rechecking"
	waves      phase = "waves"
)

// Beside the canaries, the hosts of the three latest waves are checked again, which by
// default is all. The bounds keep small waves from taking quadratic time, and a course
// within what Temporal can hand over.
const (
	wavesRechecked  = 3
	fewestRechecked = 100
	mostRechecked   = 10_000
)

// follow returns true when the rollout is over, and false when the dispatcher is full.
func (c *course) follow(d dispatcher) bool {
	for {
		// A fault that has shown on one host is looked for on the others, even after a halt.
		open := !d.stopped() && (c.Halt == "" || c.Phase == rechecking && c.Left > 0)
		switch {
		case c.Running == 0 && (!open || c.remaining() == 0):
			return true
		case d.full():
			return false
		case open && c.Left > 0 && c.Running < max(c.Parallel, 1) && d.hasRoom():
			d.start(c.take())
			c.Running++
		case c.Running > 0:
			c.learn(d.await(), d)
			c.Running--
		default:
			c.beginWave(d)
		}
	}
}

// remaining counts the hosts whose work is yet to start.
func (c *course) remaining() int {
	n := c.Hosts - c.Next + len(c.Waiting) + len(c.SentBack) + len(c.Volunteers)
	if c.Phase != rechecking {
		n += len(c.Queue)
	}
	return n
}

func (c *course) waveSize() int {
	size := c.Stages.Wave.of(c.Hosts)
	if c.Stages.Wave.Percent {
		size = max(size, c.Parallel)
	}
	return max(size, 1)
}

// beginWave chooses what comes next. A canary with nothing to do proves nothing, so
// until one has tested a change the waves are small, and only find the hosts with work.
func (c *course) beginWave(d dispatcher) {
	c.Waiting, c.SentBack = append(c.Waiting, c.SentBack...), nil
	slices.Sort(c.Waiting)
	switch s := c.Stages; {
	case s == nil:
		c.Phase, c.Left = waves, c.remaining()
	case c.Phase == "" && s.Canaries > 0:
		c.Phase, c.Left = canaries, min(s.Canaries, c.remaining())
		d.note(fmt.Sprintf("canary: %s of %d", hosts(c.Left), c.Hosts))
	case c.Stale && len(c.Changed) > 0:
		old := len(c.Changed) - min(max(wavesRechecked*c.waveSize(), fewestRechecked), mostRechecked)
		c.Phase, c.Queue, c.Stale = rechecking, nil, false
		for i, host := range c.Changed {
			if i >= old || slices.Contains(c.Canaries, host) {
				c.Queue = append(c.Queue, host)
			}
		}
		c.Changed, c.Left = nil, len(c.Queue)
		d.note(fmt.Sprintf("checking %s again", hosts(c.Left)))
	case len(c.Volunteers) > 0:
		var untried []string
		for _, v := range c.Volunteers {
			c.Queue, untried = append(c.Queue, v.Host), append(untried, v.Unproven...)
		}
		c.Phase, c.Left, c.Volunteers = trials, len(c.Queue), nil
		d.note(fmt.Sprintf("another canary: %s, for what none has tried yet: %s", hosts(c.Left), prose.Some(untried)))
	case s.Canaries > 0 && !c.Tested:
		c.Phase, c.Left = waves, min(max(c.Parallel, 1), c.remaining())
	default:
		c.Phase, c.Left, c.Waves = waves, min(c.waveSize(), c.remaining()), c.Waves+1
		d.note(fmt.Sprintf("wave %d: %s, and %d after it", c.Waves, hosts(c.Left), c.remaining()-c.Left))
	}
}

func (c *course) take() task {
	t := task{Run: c.Run, Step: c.Step, Options: c.Options, OnlyPlanned: c.OnlyPlanned, Staged: c.Stages != nil, Holds: slices.Clone(c.Holds)}
	switch c.Left--; {
	case len(c.Queue) > 0:
		t.Host, c.Queue = c.Queue[0], c.Queue[1:]
	case len(c.Waiting) > 0:
		t.Host, c.Waiting = c.Waiting[0], c.Waiting[1:]
	default:
		t.Host = c.Next
		c.Next++
	}
	if c.Phase == rechecking {
		t.Step, t.Holds = recheck, nil
	} else if c.Phase == waves && t.Staged && c.Stages.Canaries > 0 {
		t.Vetted, t.Canaries = true, slices.Clone(c.Canaries)
	}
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
	if r.Changed {
		c.Changed = append(c.Changed, r.Host)
	}
	c.Stale = c.Stale || c.Phase != rechecking && r.Fate != waiting
	canary := c.Phase == canaries || c.Phase == trials || c.Phase == rechecking && slices.Contains(c.Canaries, r.Host)
	if canary && c.Phase != rechecking && r.Fate == done {
		c.Canaries = append(c.Canaries, r.Host)
	}
	switch budget := c.Stages.MaxFailures.of(c.Hosts); {
	case r.Earlier:
	case r.Fate == waiting:
		c.sendBack(r)
	case r.Fate == late:
		c.halt(d, "the window has closed")
	case r.Fate == failed && canary && c.Phase == rechecking:
		c.halt(d, "the canary "+r.Name+" has failed since its work")
	case r.Fate == failed && (c.Phase == canaries || c.Phase == trials && (r.Tested || !c.Tested)):
		c.halt(d, "the canary "+r.Name+" could not be finished")
	case r.Fate == failed, len(r.Harmful) > 0 && !canary:
		if c.Failures++; c.Failures > budget {
			c.halt(d, fmt.Sprintf("%s failed, the last being %s, and the budget is %d", hosts(c.Failures), r.Name, budget))
		}
	}
	c.Tested = c.Tested || r.Tested && r.Fate == done
}

// sendBack makes a host a volunteer, unless another is for one of its items. Of two
// that wait for the same, the earlier in the run's order is.
func (c *course) sendBack(r report) {
	i := slices.IndexFunc(c.Volunteers, func(v report) bool {
		return slices.ContainsFunc(r.Unproven, func(id string) bool { return slices.Contains(v.Unproven, id) })
	})
	if i < 0 {
		c.Volunteers = append(c.Volunteers, r)
		return
	}
	if v := c.Volunteers[i]; r.Host < v.Host && slices.Equal(r.Unproven, v.Unproven) {
		c.Volunteers[i], r = r, v
	}
	c.SentBack = append(c.SentBack, r.Host)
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
