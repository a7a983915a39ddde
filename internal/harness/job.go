package harness

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"salve/internal/agent"
	"salve/internal/memory"
	"salve/internal/secret"
)

// DefaultMaxAttempts is the retry cap.
const DefaultMaxAttempts = 10

// ErrStopped is returned when work ended early because [Job.Stop] was closed.
var ErrStopped = errors.New("stopped before the work was done")

// Options are the user's limits on a run. Their JSON is a stored format.
type Options struct {
	DryRun bool `json:"dry_run,omitempty"`
	// Reboot allows reboots.
	Reboot bool `json:"reboot,omitempty"`
	// MaxAttempts caps each item's attempts. Zero means the default.
	MaxAttempts int `json:"max_attempts,omitempty"`
	// No change or reboot starts that is likely to end after Until, or after Budget
	// has passed since Work was called. One that has started is always completed.
	Until  time.Time     `json:"until,omitzero"`
	Budget time.Duration `json:"budget,omitempty"`
}

// A Job is one run of a skill. Its methods may be called for several targets at
// once, and from several processes that share the Log.
type Job struct {
	Skill Skill
	Log   Log
	// Run is made of lower-case letters and digits.
	Run string
	// Dir is the run's folder on this machine.
	Dir     string
	Options Options
	// Agent plays the roles. If it is nil, or fails, rules play them.
	Agent *agent.Agent
	// Memory holds tips. It may be nil.
	Memory *memory.Memory
	// Secrets masks what is logged, and so what tips and prompts are made of. It may be nil.
	Secrets *secret.Masker
	// Stop, once closed, ends the work after the change in hand. Cancelling the
	// context ends it at once. Either way it can be resumed.
	Stop <-chan struct{}
	// Observe sees each event once it is logged. It may be nil.
	Observe func(Event)
}

// A Hold keeps an item, and those tied to it, from being tried.
type Hold struct {
	// Key is an item's key, or its id.
	Key string `json:"key"`
	Why string `json:"why"`
	// Once lets the item be tried after all: alone, and not again if it breaks the target.
	Once bool `json:"once,omitempty"`
}

// Plan scans a target, unless the run has, and changes nothing. Work keeps to that
// plan. Here and below, the History is never nil.
func (j *Job) Plan(ctx context.Context, target string) (*History, error) {
	return j.session(ctx, target, func(s *session) error {
		if s.counts.Error != "" {
			if err := s.emit(ctx, Event{Kind: Resumed}); err != nil {
				return err
			}
		}
		if s.scanned {
			return nil
		}
		return s.connected(ctx, true, s.scan)
	})
}

// Work does the target's work, or what is left of it. After an error it can be
// called again. An unhealthy target and a failed revert are results, not errors.
func (j *Job) Work(ctx context.Context, target string, holds ...Hold) (*History, error) {
	return j.session(ctx, target, func(s *session) error {
		s.holds = holds
		switch {
		case s.undoing && !s.undone:
			return errors.New("the run is partly reverted, and can only be reverted further")
		case s.finished:
			return nil
		case s.healthy || s.counts.Error != "":
			// This also fences off a process that is wrongly thought dead.
			if err := s.emit(ctx, Event{Kind: Resumed}); err != nil {
				return err
			}
		}
		if s.needsPerson() || s.scanned && (j.Options.DryRun || len(s.entries) == 0) {
			return s.work(ctx) // nothing that is left needs the target
		}
		return s.connected(ctx, j.Options.DryRun, s.work)
	})
}

// WholeRun stands for the target in events that are about no single one.
const WholeRun = "(run)"

// Note logs a line about the whole run, unless that is the latest already. One
// caller at a time may use it.
func (j *Job) Note(ctx context.Context, text string) error {
	events, err := j.Log.Events(ctx, j.Run, WholeRun)
	if err != nil || len(events) > 0 && last(events).Text == text {
		return err
	}
	s := &session{History: Replay(WholeRun, events), job: j}
	return s.emit(ctx, Event{Kind: Noted, Text: text})
}

// History returns the state of the work on a target.
func (j *Job) History(ctx context.Context, target string) (*History, error) {
	events, err := j.Log.Events(ctx, j.Run, target)
	return Replay(target, events), err
}

// A session is one process's turn at one target.
type session struct {
	*History
	job    *Job
	spec   *Spec
	system Target
	holds  []Hold
	began  time.Time
	stages map[*entry]stage
	tips   []memory.Tip
	// modelDown keeps a drained target from waiting on a dead endpoint again.
	modelDown bool
	// logging orders notes, which come from any goroutine, among the events.
	logging sync.Mutex
}

func (j *Job) session(ctx context.Context, target string, act func(*session) error) (*History, error) {
	history, err := j.History(ctx, target)
	if err != nil {
		return history, err
	}
	s := &session{History: history, job: j, spec: j.Skill.Spec(), began: time.Now()}
	if err = j.Secrets.Error(act(s)); err != nil {
		text := err.Error()
		if ctx.Err() != nil {
			text = "interrupted"
		}
		// If the log is what failed, the result still tells of it.
		if s.emit(context.WithoutCancel(ctx), Event{Kind: Interruption, Text: text}) != nil {
			s.counts.Error = text
		}
	}
	return history, err
}

func (s *session) connected(ctx context.Context, readOnly bool, act func(context.Context) error) error {
	system, err := s.job.Skill.Open(ctx, Session{
		Run: s.job.Run, Target: s.target, Dir: filepath.Join(s.job.Dir, s.digest()), ReadOnly: readOnly, Undoing: s.undoing,
		MayReboot: s.job.Options.Reboot, Baseline: s.baseline, Kept: s.Kept(), Note: func(text string) { s.note(ctx, text) },
		Warn: func(text string) { _ = s.emit(ctx, Event{Kind: Warned, Text: text}) }, // As with a note.
	})
	if err != nil {
		return err
	}
	s.system = system
	defer func() {
		if err := system.Close(); err != nil {
			s.note(ctx, "closing: "+err.Error())
		}
	}()
	return act(ctx)
}

// digest stands for the target where its name cannot.
func (s *session) digest() string {
	sum := sha256.Sum256([]byte(s.target))
	return hex.EncodeToString(sum[:6])
}

// emit logs an event, and only then lets it change the state. Since it refuses once
// the context has ended, a step that was cut short is never recorded as a failure.
func (s *session) emit(ctx context.Context, e Event) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.logging.Lock()
	defer s.logging.Unlock()
	e = e.masked(s.job.Secrets)
	e.Target, e.Seq, e.Time = s.target, s.seq+1, time.Now().UTC()
	if err := s.job.Log.Append(context.WithoutCancel(ctx), s.job.Run, e); err != nil {
		return err
	}
	s.apply(e)
	if s.job.Observe != nil {
		s.job.Observe(e)
	}
	return nil
}

// note loses its text if the log fails, which the next step then finds out.
func (s *session) note(ctx context.Context, text string) {
	_ = s.emit(ctx, Event{Kind: Noted, Text: text})
}

// logAround logs a step before and after it.
func (s *session) logAround(ctx context.Context, before, after Kind, step func(context.Context) error) error {
	if err := s.emit(ctx, Event{Kind: before}); err != nil {
		return err
	}
	if err := step(ctx); err != nil {
		return fmt.Errorf("%s: %w", before, err)
	}
	return s.emit(ctx, Event{Kind: after})
}

func (s *session) stopping() bool {
	select {
	case <-s.job.Stop:
		return true
	default:
		return false
	}
}

// outOfTime reports whether a change as long as the longest so far would end too late.
func (s *session) outOfTime() bool {
	end, o := time.Now().Add(s.longest), s.job.Options
	return !o.Until.IsZero() && end.After(o.Until) || o.Budget > 0 && end.Sub(s.began) > o.Budget
}
