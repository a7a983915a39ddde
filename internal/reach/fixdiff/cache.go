package fixdiff

import (
	"context"
	"sync"
	"time"

	"salve/internal/store/jsoncache"
)

// A Cache keeps results in memory and as JSON files. It is safe for concurrent
// use, by several processes too. A file that cannot be read or written only
// costs the work again.
type Cache[T any] struct {
	// Dir is "" to keep nothing on disk.
	Dir string
	// Format is raised when T, or the way that it is computed, changes.
	Format int

	slots sync.Map // of *slot[T], by key
}

type slot[T any] struct {
	turn chan struct{} // held while the fields below are used
	done bool
	stored[T]
	err error
}

type stored[T any] struct {
	Format  int       `json:"format"`
	Expires time.Time `json:"expires,omitzero"`
	Value   T         `json:"value"`
}

// Get returns the value of key, which callers must not change. It calls compute
// at most once for a key, however many ask. A value with a lifetime other than 0
// is computed again by a later run, and still serves if that fails. Errors are
// not kept on disk.
func (c *Cache[T]) Get(ctx context.Context, key string, compute func() (value T, lifetime time.Duration, err error)) (T, error) {
	entry, _ := c.slots.LoadOrStore(key, &slot[T]{turn: make(chan struct{}, 1)})
	s := entry.(*slot[T])
	var none T
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if s.done {
		return s.Value, s.err
	}
	old, found := jsoncache.Get[stored[T]](jsoncache.Dir(c.Dir), key)
	if found = found && old.Format == c.Format; found && !old.expired() {
		s.done, s.stored = true, old
		return s.Value, nil
	}
	value, lifetime, err := compute()
	switch {
	case ctx.Err() != nil:
		return none, ctx.Err() // the next caller may have more time
	case err == nil:
		s.stored = stored[T]{Format: c.Format, Value: value}
		if lifetime != 0 {
			s.Expires = time.Now().Add(lifetime)
		}
		jsoncache.Put(jsoncache.Dir(c.Dir), key, s.stored)
	case found:
		s.stored = old
	default:
		s.err = err
	}
	s.done = true
	return s.Value, s.err
}

func (s stored[T]) expired() bool { return !s.Expires.IsZero() && time.Now().After(s.Expires) }
