//go:build integration && linux

package rollout_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"salve/internal/fleet"
	"salve/internal/fleet/fleettest"
	"salve/internal/harness"
	"salve/internal/remediate/rollout"
)

// serve starts a worker for the site. stop returns once it has ended.
func serve(s *site, cluster *fleet.Cluster) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	worker := &fleet.Worker{Store: s.store, Slots: 2, Warn: func(text string) { s.Log(text) }, Join: func(context.Context, string) (*rollout.Runner, error) { return s.runner, nil }}
	go func() { ended <- cluster.Serve(ctx, worker, func() {}) }()
	return func() {
		cancel()
		if err := <-ended; err != nil {
			s.Error(err)
		}
	}
}

func dial(t *testing.T, server *fleettest.Temporal, queue string) *fleet.Cluster {
	cluster, err := fleet.Dial(t.Context(), server.Address, queue)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster
}

// waitsForStop is a skill that cannot open one host until its task is cancelled.
type waitsForStop struct {
	harness.Skill
	host    string
	stopped chan struct{}
}

func (w waitsForStop) Open(ctx context.Context, session harness.Session) (harness.Target, error) {
	if session.Target != w.host {
		return w.Skill.Open(ctx, session)
	}
	select {
	case <-ctx.Done():
		close(w.stopped)
	case <-time.After(3 * time.Minute):
	}
	return nil, context.Canceled
}

func TestRolloutsOnTemporal(t *testing.T) {
	// So short a history makes the workflows hand over to successors, as large ones do.
	server := fleettest.Start(t, "limit.historyCount.suggestContinueAsNew=25")
	var handedOver atomic.Bool
	t.Cleanup(func() {
		if !handedOver.Load() {
			t.Error("no workflow continued as new")
		}
	})
	for name, scenario := range scenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := dial(t, server, rand.Text())
			scenario(t, func(ctx context.Context, s *site) rollout.Result {
				defer serve(s, cluster)()
				ending, err := cluster.Roll(ctx, s.rollout)
				if err != nil {
					t.Fatal(err)
				}
				history := server.History(t, "salve-"+s.rollout.Run+"-"+string(s.rollout.Step))
				if !strings.Contains(history, s.rollout.Run) || strings.Contains(history, secret) {
					t.Errorf("the history is:\n%s", history)
				}
				handedOver.CompareAndSwap(false, strings.Contains(history, "CONTINUED_AS_NEW"))
				return ending
			})
		})
	}

	t.Run("no hand-over waits for a slow host", func(t *testing.T) {
		t.Parallel()
		// The first is slow from the start, and the other starts when a hand-over is due.
		const hosts, early, later = 30, 0, 10
		s, cluster := newSite(t, nil, hosts), dial(t, server, rand.Text())
		s.rollout.Stages = nil
		reached := map[int]chan struct{}{later: make(chan struct{}), hosts - 1: make(chan struct{})}
		for slow, awaited := range map[int]int{early: later, later: hosts - 1, hosts - 1: -1} {
			s.before(slow, "Apply", func() error {
				if reached[slow] != nil {
					close(reached[slow])
				}
				if reached[awaited] != nil {
					select {
					case <-reached[awaited]:
					case <-time.After(3 * time.Minute):
						t.Errorf("the rollout waits for h%d", slow)
					}
				}
				return nil
			})
		}
		defer serve(s, cluster)()
		if ending, err := cluster.Roll(t.Context(), s.rollout); err != nil || ending != (rollout.Result{}) {
			t.Errorf("got %+v and %v", ending, err)
		}
		s.has(strings.Repeat("3", hosts))
	})

	t.Run("an interrupt reaches the hosts of an earlier workflow", func(t *testing.T) {
		t.Parallel()
		const hosts, slow, last = 30, 10, 20
		s, cluster := newSite(t, nil, hosts), dial(t, server, rand.Text())
		s.rollout.Stages = nil
		ctx, interrupt := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		s.runner.Job.Skill = waitsForStop{s.machines, s.runner.Hosts[slow], stopped}
		s.rollout.Step = rollout.Plan
		s.before(last, "Scan", func() error { interrupt(); return nil })
		defer serve(s, cluster)()
		if _, err := cluster.Roll(ctx, s.rollout); err != nil {
			t.Error(err)
		}
		select {
		case <-stopped:
		default:
			t.Error("the slow host was not stopped")
		}
	})

	t.Run("a worker that is stopped leaves the rest of its host to another", func(t *testing.T) {
		t.Parallel()
		s, queue := newSite(t, nil, 2), rand.Text()
		s.host(0).Updates[2].Alone = true
		first, second := dial(t, server, queue), dial(t, server, queue)
		stop, successor := serve(s, first), make(chan func())
		var applied atomic.Int32
		s.before(0, "Apply", func() error {
			if applied.Add(1) == 1 {
				go func() { stop(); successor <- serve(s, second) }()
			}
			return nil
		})
		ending, err := second.Roll(t.Context(), s.rollout)
		if (<-successor)(); err != nil || ending != (rollout.Result{}) || applied.Load() != 2 {
			t.Errorf("got %+v and %v, after %d changes", ending, err, applied.Load())
		}
		s.has("33")
	})
}
