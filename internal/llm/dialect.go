package llm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// quirks is the set of request features that an endpoint does not take, by
// the names that its errors use for them.
type quirks map[string]bool

// A dialect is what has been learnt about an endpoint.
type dialect struct {
	mu     sync.Mutex
	quirks quirks
	batch  int // the most texts that one embedding request may hold; 0: not known
}

func (d *dialect) known() quirks {
	d.mu.Lock()
	defer d.mu.Unlock()
	known := quirks{}
	maps.Copy(known, d.quirks)
	return known
}

func (d *dialect) learn(found quirks) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.quirks == nil {
		d.quirks = quirks{}
	}
	maps.Copy(d.quirks, found)
}

// A draft is a request body, and the features in it that it could do without.
type draft struct {
	body     map[string]any
	optional []feature
}

// A feature is an optional part of a request.
type feature struct {
	name    string
	aliases []string // other words by which an error may name it
	suspect bool     // often refused in words that name nothing
}

// offer adds a parameter, unless the endpoint is known to refuse it.
func (d *draft) offer(avoid quirks, name string, value any) bool {
	if !avoid[name] {
		d.body[name] = value
		d.optional = append(d.optional, feature{name: name})
	}
	return !avoid[name]
}

// blamed returns the first optional feature that a refusal names.
func (d *draft) blamed(r *refusal) (string, bool) {
	for _, named := range word().FindAllString(strings.ToLower(r.param+" "+r.message), -1) {
		for _, f := range d.optional {
			if f.name == named || slices.Contains(f.aliases, named) {
				return f.name, true
			}
		}
	}
	for _, f := range d.optional {
		if f.suspect && !r.tooLong() {
			return f.name, true
		}
	}
	return "", false
}

// negotiate posts what compose drafts, and drops refused features one by one.
// They are remembered only once a request succeeds without them, so that an
// unrelated error that happens to name one teaches nothing.
func (c *Client) negotiate(ctx context.Context, path string, compose func(avoid quirks) draft) ([]byte, error) {
	avoid := c.dialect.known()
	for {
		request := compose(avoid)
		reply, err := c.post(ctx, path, request.body)
		if err == nil {
			c.dialect.learn(avoid)
			return reply, nil
		}
		refused, ok := errors.AsType[*refusal](err)
		if !ok || !refused.aboutRequest() {
			return nil, err
		}
		name, ok := request.blamed(refused)
		if !ok {
			return nil, err
		}
		avoid[name] = true
	}
}
