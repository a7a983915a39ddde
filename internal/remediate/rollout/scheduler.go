package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/prose"
)

// A Dispatcher gets tasks done for a scheduler, which calls it from one goroutine.
type Dispatcher interface {
	Start(Task)
	// Await returns the report of the next task to end.
	Await() Report
	// Stop ends each task after its change in hand. Stopped is true from then on,
	// and after an interrupt.
	Stop()
	Stopped() bool
	// Full asks the scheduler to return at once, for a successor to await the tasks under way.
	Full() bool
	// HasRoom is false while no further task can be started.
	HasRoom() bool
	// Note adds a line to the run's log.
	Note(text string)
}

// A Scheduler holds how far a rollout has come. It is deterministic, and all in its
// JSON, so that a workflow can replay it and hand it to a successor.
type Scheduler struct {
	Rollout
	// Next is the first host that was never started. Waiting are those that were sent
	// back for an item without a canary, and SentBack those that the current wave adds.
	Next     int   `json:"next,omitempty"`
	Waiting  []int `json:"waiting,omitempty"`
	SentBack []int `json:"sent_back,omitempty"`
	// Volunteers are the hosts that were sent back and will be the next canaries. No
	// two of them share an unproven item.
	Volunteers []Report `json:"volunteers,omitempty"`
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
// default is all. The bounds keep small waves from taking quadratic time, and a scheduler
// within what Temporal can hand over.
const (
	wavesRechecked  = 3
	fewestRechecked = 100
	mostRechecked   = 10_000
)

// Follow returns true when the rollout is over, and false when the dispatcher is full.
func (s *Scheduler) Follow(d Dispatcher) bool {
	for {
		// A fault that has shown on one host is looked for on the others, even after a halt.
		open := !d.Stopped() && (s.Halt == "" || s.Phase == rechecking && s.Left > 0)
		switch {
		case s.Running == 0 && (!open || s.remaining() == 0):
			return true
		case d.Full():
			return false
		case open && s.Left > 0 && s.Running < max(s.Parallel, 1) && d.HasRoom():
			d.Start(s.take())
			s.Running++
		case s.Running > 0:
			s.record(d.Await(), d)
			s.Running--
		default:
			s.beginWave(d)
		}
	}
}

// remaining counts the hosts whose work is yet to start.
func (s *Scheduler) remaining() int {
	n := s.Hosts - s.Next + len(s.Waiting) + len(s.SentBack) + len(s.Volunteers)
	if s.Phase != rechecking {
		n += len(s.Queue)
	}
	return n
}

func (s *Scheduler) waveSize() int {
	size := s.Stages.Wave.Of(s.Hosts)
	if s.Stages.Wave.Percent {
		size = max(size, s.Parallel)
	}
	return max(size, 1)
}

// beginWave chooses what comes next. A canary with nothing to do proves nothing, so
// until one has tested a change the waves are small, and only find the hosts with work.
func (s *Scheduler) beginWave(d Dispatcher) {
	s.Waiting, s.SentBack = append(s.Waiting, s.SentBack...), nil
	slices.Sort(s.Waiting)
	switch stages := s.Stages; {
	case stages == nil:
		s.Phase, s.Left = waves, s.remaining()
	case s.Phase == "" && stages.Canaries > 0:
		s.Phase, s.Left = canaries, min(stages.Canaries, s.remaining())
		d.Note(fmt.Sprintf("canary: %s of %d", prose.Count(s.Left, "host"), s.Hosts))
	case s.Stale && len(s.Changed) > 0:
		old := len(s.Changed) - min(max(wavesRechecked*s.waveSize(), fewestRechecked), mostRechecked)
		s.Phase, s.Queue, s.Stale = rechecking, nil, false
		for i, host := range s.Changed {
			if i >= old || slices.Contains(s.Canaries, host) {
				s.Queue = append(s.Queue, host)
			}
		}
		s.Changed, s.Left = nil, len(s.Queue)
		d.Note(fmt.Sprintf("checking %s again", prose.Count(s.Left, "host")))
	case len(s.Volunteers) > 0:
		var untried []string
		for _, v := range s.Volunteers {
			s.Queue, untried = append(s.Queue, v.Host), append(untried, v.Unproven...)
		}
		s.Phase, s.Left, s.Volunteers = trials, len(s.Queue), nil
		d.Note(fmt.Sprintf("another canary: %s, for what none has tried yet: %s", prose.Count(s.Left, "host"), prose.Some(untried)))
	case stages.Canaries > 0 && !s.Tested:
		s.Phase, s.Left = waves, min(max(s.Parallel, 1), s.remaining())
	default:
		s.Phase, s.Left, s.Waves = waves, min(s.waveSize(), s.remaining()), s.Waves+1
		d.Note(fmt.Sprintf("wave %d: %s, and %d after it", s.Waves, prose.Count(s.Left, "host"), s.remaining()-s.Left))
	}
}

func (s *Scheduler) take() Task {
	t := Task{Run: s.Run, Step: s.Step, Options: s.Options, OnlyPlanned: s.OnlyPlanned, Staged: s.Stages != nil, Holds: slices.Clone(s.Holds)}
	switch s.Left--; {
	case len(s.Queue) > 0:
		t.Host, s.Queue = s.Queue[0], s.Queue[1:]
	case len(s.Waiting) > 0:
		t.Host, s.Waiting = s.Waiting[0], s.Waiting[1:]
	default:
		t.Host = s.Next
		s.Next++
	}
	if s.Phase == rechecking {
		t.Step, t.Holds = recheck, nil
	} else if s.Phase == waves && t.Staged && s.Stages.Canaries > 0 {
		t.Vetted, t.Canaries = true, slices.Clone(s.Canaries)
	}
	return t
}

// record takes in a report. Whoever resumes a rollout has seen the earlier failures,
// so these only hold items back.
func (s *Scheduler) record(r Report, d Dispatcher) {
	if r.Status == needsPerson && !r.Earlier {
		d.Stop()
		s.halt(d, r.Name+" needs a person")
	}
	if s.Stages == nil {
		return
	}
	s.hold(r, d)
	if r.Changed {
		s.Changed = append(s.Changed, r.Host)
	}
	s.Stale = s.Stale || s.Phase != rechecking && r.Status != waiting
	canary := s.Phase == canaries || s.Phase == trials || s.Phase == rechecking && slices.Contains(s.Canaries, r.Host)
	if canary && s.Phase != rechecking && r.Status == done {
		s.Canaries = append(s.Canaries, r.Host)
	}
	switch budget := s.Stages.MaxFailures.Of(s.Hosts); {
	case r.Earlier:
	case r.Status == waiting:
		s.sendBack(r)
	case r.Status == late:
		s.halt(d, "the window has closed")
	case r.Status == Failed && canary && s.Phase == rechecking:
		s.halt(d, "the canary "+r.Name+" has failed since its work")
	case r.Status == Failed && (s.Phase == canaries || s.Phase == trials && (r.Tested || !s.Tested)):
		s.halt(d, "the canary "+r.Name+" could not be finished")
	case r.Status == Failed, len(r.Harmful) > 0 && !canary:
		if s.Failures++; s.Failures > budget {
			s.halt(d, fmt.Sprintf("%s failed, the last being %s, and the budget is %d", prose.Count(s.Failures, "host"), r.Name, budget))
		}
	}
	s.Tested = s.Tested || r.Tested && r.Status == done
}

// sendBack makes a host a volunteer, unless another is for one of its items. Of two
// that wait for the same, the earlier in the run's order is.
func (s *Scheduler) sendBack(r Report) {
	i := slices.IndexFunc(s.Volunteers, func(v Report) bool { return lists.Overlap(r.Unproven, v.Unproven) })
	if i < 0 {
		s.Volunteers = append(s.Volunteers, r)
		return
	}
	if v := s.Volunteers[i]; r.Host < v.Host && slices.Equal(r.Unproven, v.Unproven) {
		s.Volunteers[i], r = r, v
	}
	s.SentBack = append(s.SentBack, r.Host)
}

func (s *Scheduler) hold(r Report, d Dispatcher) {
	var added []string
	for _, id := range r.Harmful {
		if !slices.ContainsFunc(s.Holds, func(h harness.Hold) bool { return h.Key == id }) {
			s.Holds, added = append(s.Holds, harness.Hold{Key: id, Why: "it is held back, since it broke " + r.Name}), append(added, id)
		}
	}
	if len(added) > 0 && s.remaining() > 0 {
		d.Note("holding back what broke " + r.Name + ": " + strings.Join(added, ", "))
	}
}

// halt is of no account once every host has been started.
func (s *Scheduler) halt(d Dispatcher, why string) {
	if s.Halt == "" && s.Stages != nil && s.remaining() > 0 {
		d.Note(fmt.Sprintf("the rollout is halted, with %s untouched: %s", prose.Count(s.remaining(), "host"), why))
	}
	s.Halt = cmp.Or(s.Halt, why)
}

// A Result says how a rollout ended.
type Result struct {
	// Halt is why Untouched hosts were not started. It is empty after an interrupt.
	Halt      string `json:"halt,omitempty"`
	Untouched int    `json:"untouched,omitempty"`
}

// Result says how the rollout ended, once Follow has returned true.
func (s *Scheduler) Result() Result {
	if s.remaining() == 0 {
		return Result{}
	}
	return Result{s.Halt, s.remaining()}
}
