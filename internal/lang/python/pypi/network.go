package pypi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/lang/python/pypi/settings"
)

const (
	maxParallelRequests = 16
	// defaultTimeout is pip's.
	defaultTimeout = 15 * time.Second
	// A host that has answered before is given up on after this many failures
	// in a row, and is tried again after retryHostAfter.
	maxHostFailures = 5
	retryHostAfter  = time.Minute
)

// A network bounds parallel requests, and stops asking a host that is down.
type network struct {
	offline bool
	// client is built on first use: a warm cache never needs it.
	client func() (*download.Client, error)
	logins *logins
	slots  chan struct{}

	mu    sync.Mutex
	hosts map[string]hostHealth
}

type hostHealth struct {
	answered bool
	failures int
	down     error
	since    time.Time
}

func newNetwork(config Config, user settings.Settings, sources []source) *network {
	n := &network{offline: config.Offline, logins: &logins{}, slots: make(chan struct{}, maxParallelRequests), hosts: map[string]hostHealth{}}
	for _, s := range sources {
		n.logins.add(s)
	}
	n.client = sync.OnceValues(func() (*download.Client, error) {
		client, err := newHTTPClient(user, n.logins)
		return &download.Client{Status: config.Status, HTTP: client, Stall: cmp.Or(user.Timeout, defaultTimeout)}, err
	})
	return n
}

func (n *network) get(ctx context.Context, req download.Request) (*download.Response, error) {
	return n.do(ctx, req.URL, func(client *download.Client) (*download.Response, error) { return client.Get(ctx, req) })
}

func (n *network) save(ctx context.Context, req download.Request, w io.Writer) (*download.Response, error) {
	return n.do(ctx, req.URL, func(client *download.Client) (*download.Response, error) { return client.Save(ctx, req, w) })
}

func (n *network) do(ctx context.Context, address string, send func(*download.Client) (*download.Response, error)) (*download.Response, error) {
	if n.offline {
		return nil, fmt.Errorf("it is not in the cache, and %w", download.ErrOffline)
	}
	target, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL", download.Redact(address))
	}
	client, err := n.client()
	if err != nil {
		return nil, err
	}
	select {
	case n.slots <- struct{}{}:
		defer func() { <-n.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	origin := originOf(target)
	if err := n.down(origin); err != nil {
		return nil, err
	}
	resp, err := send(client)
	if ctx.Err() == nil {
		n.record(origin, err)
	}
	return resp, err
}

func (n *network) down(origin string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if host := n.hosts[origin]; time.Since(host.since) < retryHostAfter {
		return host.down
	}
	return nil
}

func (n *network) record(origin string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	answer, answered := errors.AsType[*download.StatusError](err)
	if err == nil || answered && answer.Code < 500 || errors.Is(err, download.ErrTooLarge) {
		n.hosts[origin] = hostHealth{answered: true}
		return
	}
	host := n.hosts[origin]
	host.failures++
	host.answered = host.answered || answered
	if !host.answered || host.failures >= maxHostFailures {
		// The first request's path would mislead in the error of another.
		cause := cmp.Or(errors.Unwrap(err), err)
		if dial, ok := errors.AsType[*net.OpError](err); ok {
			cause = dial.Err
		}
		host.down, host.since = fmt.Errorf("cannot reach %s: %w; check the connection and your pip settings", origin, cause), time.Now()
	}
	n.hosts[origin] = host
}
