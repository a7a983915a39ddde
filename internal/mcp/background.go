package mcp

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"salve/internal/advisory"
	"salve/internal/status"
)

// maxPatience is how long a call waits for advisories to be indexed. Clients commonly
// give up on a call after a minute.
const maxPatience = 25 * time.Second

// A run is a triage that outlives the call that started it.
type run struct {
	recorder
	// indexing is the advisory task under way, or nil.
	indexing atomic.Pointer[task]
	// done is closed once project and err are set.
	done    chan struct{}
	project *Project
	err     error
}

func (s *server) start() *run {
	r := &run{recorder: recorder{Sink: s.Status}, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.project, r.err = s.Open(s.lifetime, r)
	}()
	return r
}

// wait returns nil once the run is done. Past the deadline it waits for all but indexing.
func (r *run) wait(ctx context.Context, deadline time.Time) error {
	const poll = 50 * time.Millisecond
	for {
		select {
		case <-r.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(time.Until(deadline), poll)):
			if t := r.indexing.Load(); t != nil {
				return fmt.Errorf("there is no result yet, as advisories are being indexed (%s). That goes on in the background; call this tool again in a minute", t)
			}
		}
	}
}

// refresh triages the project as it is now, and returns the warnings. A run that an earlier
// call left is finished first, and not used, since the project may have changed.
func (s *server) refresh(ctx context.Context) (*recorder, error) {
	deadline := time.Now().Add(maxPatience)
	if s.Timeout > 0 && s.Timeout < maxPatience {
		deadline = time.Now().Add(s.Timeout)
	}
	if s.pending != nil {
		if err := s.pending.wait(ctx, deadline); err != nil {
			return nil, err
		}
		s.pending.close()
	}
	r := s.start()
	s.pending = r
	if err := r.wait(ctx, deadline); err != nil {
		return nil, err
	}
	if s.pending = nil; r.err != nil {
		return nil, fmt.Errorf("the triage failed: %w", r.err)
	}
	if s.project != nil {
		// NVD's rate limit spans triages.
		r.project.Tools.NVD = s.project.Tools.NVD
		_ = s.project.Close() // it was only read
	}
	s.project = r.project
	return &r.recorder, nil
}

// close waits for the run, and releases its result.
func (r *run) close() {
	if <-r.done; r.err == nil {
		_ = r.project.Close() // it was only read
	}
}

// Begin implements [status.Sink].
func (r *run) Begin(label string, total int64, unit status.Unit) status.Task {
	shown := r.Sink.Begin(label, total, unit)
	if !advisory.IsIndexing(label) {
		return shown
	}
	t := &task{Task: shown, run: r, label: label, total: total}
	r.indexing.Store(t)
	return t
}

type task struct {
	status.Task
	run   *run
	label string
	total int64
	done  atomic.Int64
}

func (t *task) Add(units int64) {
	t.done.Add(units)
	t.Task.Add(units)
}

func (t *task) Done() {
	t.run.indexing.CompareAndSwap(t, nil)
	t.Task.Done()
}

func (t *task) String() string {
	if t.total <= 0 {
		return t.label
	}
	return fmt.Sprintf("%s: %d%%", t.label, 100*t.done.Load()/t.total)
}
