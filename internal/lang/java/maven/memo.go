package maven

import (
	"context"
	"sync"
	"time"
)

// retryAfter is how long a failure is remembered, so that a server which runs for days recovers.
const retryAfter = time.Minute

// A memo computes each value once, however many goroutines ask, and again when it is old.
type memo[T any] struct{ results sync.Map }

type result[T any] struct {
	sync.Mutex
	value   T
	err     error
	expires time.Time
}

func (m *memo[T]) get(ctx context.Context, id string, compute func() (T, error)) (T, error) {
	stored, _ := m.results.LoadOrStore(id, &result[T]{})
	r := stored.(*result[T])
	r.Lock()
	defer r.Unlock()
	if time.Now().After(r.expires) {
		if r.value, r.err = compute(); r.err == nil {
			r.expires = time.Now().Add(changingFor)
		} else if ctx.Err() == nil {
			r.expires = time.Now().Add(retryAfter)
		}
	}
	return r.value, r.err
}
