// Package download is the one way that salve fetches a URL. It honours the
// proxy settings, retries passing faults, gives up on a stalled server, limits
// sizes, and keeps credentials out of its errors.
package download

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"salve/internal/status"
)

// DefaultLimit is the size limit of a request that states none.
const DefaultLimit = 256 << 20

const (
	attempts       = 3
	maxRedirects   = 10
	defaultStall   = 30 * time.Second
	defaultBackoff = 250 * time.Millisecond
)

// A Client makes GET requests. The zero value works, and a Client is safe for
// concurrent use.
type Client struct {
	// Offline makes every request fail with [ErrOffline].
	Offline bool
	Status  status.Sink
	// HTTP is nil for the default, which takes its proxy from the environment.
	HTTP *http.Client
	// Stall is how long a server may send nothing. The default is 30 s.
	Stall time.Duration
	// Backoff is the wait before the first retry. The default is 250 ms.
	Backoff time.Duration
}

// A Request names what to fetch. Credentials in URL are sent as basic auth.
type Request struct {
	URL    string
	Header http.Header
	// Limit is the most bytes to accept, or 0 for [DefaultLimit].
	Limit int64
	// Label names the progress bar. There is none when it is empty.
	Label string
	// Patience, if set, replaces the client's Stall, and a server that stays silent
	// for so long is not asked again.
	Patience time.Duration
}

// A Response is a successful answer.
type Response struct {
	// Body is nil after [Client.Save].
	Body   []byte
	Header http.Header
	// URL is the address after redirects. It may hold credentials: pass it
	// through [Redact] before showing it.
	URL string
	// NotModified is set when a conditional request found no change.
	NotModified bool
}

// Get returns the response with its body in memory.
func (c *Client) Get(ctx context.Context, req Request) (*Response, error) {
	var body bytes.Buffer
	resp, err := c.fetch(ctx, req, &body)
	if err != nil {
		return nil, err
	}
	resp.Body = body.Bytes()
	return resp, nil
}

// Save writes the body to w, byte for byte as the server stores it. No byte is
// written twice, even across retries. After an error w holds a partial body.
func (c *Client) Save(ctx context.Context, req Request, w io.Writer) (*Response, error) {
	// Some servers label a .gz file as gzip-encoded. Naming an encoding stops
	// the transport from unpacking it, which would change its hash.
	header := http.Header{"Accept-Encoding": {"identity"}}
	setHeaders(header, req.Header)
	req.Header = header
	return c.fetch(ctx, req, w)
}

func (c *Client) fetch(ctx context.Context, req Request, w io.Writer) (*Response, error) {
	body := &destination{w: w, limit: cmp.Or(req.Limit, DefaultLimit)}
	defer body.finish()
	wait := cmp.Or(c.Backoff, defaultBackoff)
	for n := 1; ; n++ {
		resp, err := c.attempt(ctx, req, body)
		if err == nil {
			return resp, nil
		}
		givenUp := req.Patience > 0 && errors.Is(err, ErrStalled)
		if n == attempts || givenUp || !worthRetrying(err) || !sleep(ctx, max(wait, retryAfter(err))) {
			return nil, fmt.Errorf("downloading %s: %w", Redact(req.URL), cmp.Or(ctx.Err(), AsFault(err)))
		}
		wait *= 4
	}
}

func (c *Client) attempt(ctx context.Context, req Request, body *destination) (*Response, error) {
	if c.Offline {
		return nil, ErrOffline
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := cmp.Or(req.Patience, c.Stall, defaultStall)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, stall)) })
	defer watchdog.Stop()

	answer, err := c.send(ctx, req)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = answer.Body.Close() }()
	resp := &Response{Header: answer.Header, URL: answer.Request.URL.String()}
	switch {
	case answer.StatusCode == http.StatusNotModified && body.written == 0:
		resp.NotModified = true
		return resp, nil
	case answer.StatusCode != http.StatusOK && answer.StatusCode != http.StatusPartialContent:
		return nil, &StatusError{Code: answer.StatusCode, Header: answer.Header}
	case answer.ContentLength > body.limit:
		return nil, tooLarge(body.limit)
	}
	if req.Label != "" && c.Status != nil && body.task == nil {
		body.task = c.Status.Begin(req.Label, max(answer.ContentLength, 0), status.Bytes)
	}
	if err := body.copy(watchedReader{answer.Body, func() { watchdog.Reset(stall) }}); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return resp, nil
}

func (c *Client) send(ctx context.Context, req Request) (*http.Response, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, req.URL, nil)
	if err != nil || (get.URL.Scheme != "http" && get.URL.Scheme != "https") {
		// The parser's own message quotes the URL.
		return nil, errors.New("not a valid http or https URL")
	}
	get.Header.Set("User-Agent", "salve")
	setHeaders(get.Header, req.Header)
	client := *cmp.Or(c.HTTP, defaultClient())
	if client.CheckRedirect == nil {
		client.CheckRedirect = checkRedirect
	}
	answer, err := client.Do(get)
	return answer, withoutURL(err)
}

var defaultClient = sync.OnceValue(func() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
	}}
})

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	if via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("refused a redirect from https to http")
	}
	// A referer would carry the first URL's query, and any token in it.
	next.Header.Del("Referer")
	// The HTTP client would pass credentials on to a subdomain, or to another port.
	if !strings.EqualFold(next.URL.Host, via[0].URL.Host) {
		next.Header.Del("Authorization")
	}
	return nil
}

func setHeaders(to, from http.Header) {
	for name, values := range from {
		to[http.CanonicalHeaderKey(name)] = values
	}
}

// sleep reports whether the whole wait passed before ctx ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
