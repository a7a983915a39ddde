package download

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrOffline is wrapped by every error of an offline client.
	ErrOffline = errors.New("downloads are turned off by --offline")
	// ErrNotFound is wrapped by the error for a 404 or 410 answer.
	ErrNotFound = errors.New("not found")
	// ErrTooLarge is wrapped by the error for a body past its limit.
	ErrTooLarge = errors.New("the file is too large")
	// ErrStalled is wrapped by the error for a server that stays silent.
	ErrStalled = errors.New("the server sent nothing")
)

// longestRetryAfter is the longest that a server can ask us to wait. Past it,
// failing at once serves the user better.
const longestRetryAfter = time.Minute

// A StatusError is an answer other than success.
type StatusError struct {
	Code   int
	Header http.Header
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code)))
	if wait := retryAfter(e).Round(time.Second); wait > 0 {
		text += fmt.Sprintf(", and asks for a wait of %s", wait)
	}
	return text
}

// RateLimited reports whether the server asks for fewer requests. GitHub says so
// with a 403 too.
func (e *StatusError) RateLimited() bool {
	return e.Code == http.StatusTooManyRequests || e.Header.Get("Retry-After") != "" ||
		e.Code == http.StatusForbidden && e.Header.Get("X-Ratelimit-Remaining") == "0"
}

// Is makes a 404 or 410 match [ErrNotFound].
func (e *StatusError) Is(target error) bool {
	return target == ErrNotFound && (e.Code == http.StatusNotFound || e.Code == http.StatusGone)
}

// A fault is a transfer that failed.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// AsFault marks the error of a transfer that another program made, for [IsFault].
func AsFault(err error) error { return fault{err} }

// IsFault reports whether a transfer failed that a retry or a repair could make
// work. It is false for a file that is absent or too large, and for an offline client.
func IsFault(err error) bool {
	_, marked := errors.AsType[fault](err)
	_, network := errors.AsType[net.Error](err)
	return (marked || network) && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrTooLarge) && !errors.Is(err, ErrOffline)
}

// brokenOff is a failure in the middle of a body.
type brokenOff struct{ cause error }

func (e brokenOff) Error() string { return "the transfer broke off: " + e.cause.Error() }
func (e brokenOff) Unwrap() error { return e.cause }

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// Redact returns a URL fit for a message: without the user, the password, the
// query and the fragment, any of which can be a secret. It works on the text,
// so that a URL too malformed to parse is covered too.
func Redact(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" && !strings.HasSuffix(parsed.Host, ":") &&
		!strings.Contains(parsed.RawQuery+parsed.Fragment, "@") {
		return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
	}
	scheme, rest, found := strings.Cut(address, "://")
	if found {
		scheme += "://"
	} else {
		scheme, rest = "", address
	}
	at := strings.LastIndex(rest, "@")
	if query := strings.IndexAny(rest, "?#"); query >= 0 {
		if query < at {
			return scheme + "..." // either side of the @ may be the secret
		}
		rest = rest[:query]
	}
	return scheme + rest[at+1:]
}

// withoutURL drops the HTTP client's wrapping, which quotes the URL.
func withoutURL(err error) error {
	wrapped, ok := errors.AsType[*url.Error](err)
	switch {
	case !ok:
		return err
	case strings.Contains(wrapped.Err.Error(), "Location header"):
		return errors.New("the server redirected to a malformed URL")
	default:
		return wrapped.Err
	}
}

// worthRetrying tells passing faults from those that a retry would only repeat,
// such as an unknown host, a refused connection or a bad certificate.
func worthRetrying(err error) bool {
	if answer, ok := errors.AsType[*StatusError](err); ok {
		passing := answer.Code >= 500 || answer.Code == http.StatusRequestTimeout || answer.RateLimited()
		return passing && retryAfter(err) <= longestRetryAfter
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "read" || op.Op == "write"
	}
	_, broke := errors.AsType[brokenOff](err)
	return broke || errors.Is(err, ErrStalled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// retryAfter returns the wait that the server asked for, or 0.
func retryAfter(err error) time.Duration {
	answer, ok := errors.AsType[*StatusError](err)
	if !ok {
		return 0
	}
	value := answer.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	if reset, err := strconv.ParseInt(answer.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && answer.Header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Until(time.Unix(reset, 0))
	}
	return 0
}
