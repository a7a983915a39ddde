package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	chatPath  = "chat/completions"
	embedPath = "embeddings"

	maxReplyBytes = 32 << 20
	// Backing off, the retries of a rate limit span about a minute, which is
	// the usual window. Other faults get fewer.
	rateLimitRetries = 11
	faultRetries     = 2
)

// post sends a JSON body and returns the body of a successful reply. An HTTP
// error comes back as a *refusal.
func (c *Client) post(ctx context.Context, path string, body map[string]any) ([]byte, error) {
	attempts, giveUp := context.WithCancel(ctx)
	defer giveUp()
	last := exchange{giveUp: giveUp}

	// openai.NewClient would read the OPENAI_* variables; a literal does not.
	api := openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(c.base.String()),
		option.WithHTTPClient(&http.Client{CheckRedirect: c.checkRedirect}),
		option.WithMaxRetries(rateLimitRetries),
		option.WithMiddleware(last.record),
	}}
	if c.key != "" {
		api.Options = append(api.Options, option.WithAPIKey(c.key))
	}
	for name := range c.query {
		api.Options = append(api.Options, option.WithQuery(name, c.query.Get(name)))
	}
	err := api.Post(attempts, path, body, nil)

	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && !c.answered.Load():
		return nil, fmt.Errorf("%w: %s gave no answer in time: %w", ErrEndpoint, c.address(), ctx.Err())
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case last.err != nil:
		return nil, c.unreachable(last.err)
	case last.status >= http.StatusMultipleChoices:
		return nil, c.readRefusal(last.status, last.body)
	case err != nil:
		return nil, c.unreachable(err)
	}
	return last.body, nil
}

// checkRedirect keeps the key and the project's code at the named origin.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	if next.URL.Scheme != c.base.Scheme || next.URL.Host != c.base.Host || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *Client) address() string { return c.Redact(c.base.String()) }

func (c *Client) unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("%w: %s: %s; check the URL, and that the server runs", ErrEndpoint, c.address(), c.quote(err.Error()))
}

// An exchange is the latest attempt at a request. The library's own error
// understands only OpenAI's shape of error body, so the body is kept here.
type exchange struct {
	status int
	body   []byte
	err    error
	faults int
	giveUp context.CancelFunc
}

// record is middleware that keeps the reply and ends pointless retries.
func (e *exchange) record(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if err == nil {
		e.status = res.StatusCode
		e.body, err = io.ReadAll(io.LimitReader(res.Body, maxReplyBytes+1))
		res.Body.Close()
		res.Body = io.NopCloser(bytes.NewReader(e.body))
	}
	e.err = err
	switch {
	case len(e.body) > maxReplyBytes:
		e.err = fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)
		e.giveUp()
	case err == nil && e.status < http.StatusBadRequest:
	case err == nil && e.final():
		e.giveUp()
	case err != nil || e.status != http.StatusTooManyRequests:
		if e.faults++; e.faults > faultRetries {
			e.giveUp()
		}
	}
	return res, err
}

// final reports whether an error reply will be the same on a retry, although
// its status (429, or llama.cpp's 500) invites one.
func (e *exchange) final() bool {
	if e.status == http.StatusTooManyRequests {
		return outOfQuota().Match(e.body)
	}
	return saysNoTools(string(e.body)) || tooLong().Match(e.body)
}
