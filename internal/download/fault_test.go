package download

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A transport answers without a network, so that a test can have a fake clock.
type transport func(*http.Request) (code int, header http.Header)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	code, header := f(r)
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader("")), Request: r}, nil
}

func TestTheWaitThatAServerAsksForIsKept(t *testing.T) {
	const wait = 45 * time.Second
	for name, ask := range map[string]func(time.Time) (int, http.Header){
		"seconds": func(time.Time) (int, http.Header) { return 429, http.Header{"Retry-After": {"45"}} },
		"a date": func(at time.Time) (int, http.Header) {
			return 503, http.Header{"Retry-After": {at.UTC().Format(http.TimeFormat)}}
		},
		"GitHub's reset": func(at time.Time) (int, http.Header) {
			return 403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(at.Unix(), 10)}}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			open, requests := time.Now().Add(wait), 0
			client := &Client{HTTP: &http.Client{Transport: transport(func(*http.Request) (int, http.Header) {
				if requests++; time.Now().Before(open) {
					return ask(open)
				}
				return http.StatusOK, nil
			})}}
			if _, err := client.Get(t.Context(), Request{URL: "https://busy.test/", Patience: time.Second}); err != nil || requests != 2 {
				t.Errorf("%s: %d requests, %v", name, requests, err)
			}
		})
	}
}

func TestCredentialsFollowNoRedirectToAnotherHost(t *testing.T) {
	for target, want := range map[string]string{"forge.test": "Bearer token", "cdn.forge.test": "", "forge.test:8443": ""} {
		got := "no request"
		client := &Client{HTTP: &http.Client{Transport: transport(func(r *http.Request) (int, http.Header) {
			if r.URL.Path == "/first" {
				return http.StatusFound, http.Header{"Location": {"https://" + target + "/second"}}
			}
			got = r.Header.Get("Authorization")
			return http.StatusOK, nil
		})}}
		_, err := client.Get(t.Context(), Request{URL: "https://forge.test/first", Header: http.Header{"Authorization": {"Bearer token"}}})
		if err != nil || got != want {
			t.Errorf("%s got %q, %v", target, got, err)
		}
	}
}

func TestIsFault(t *testing.T) {
	for code, want := range map[int]bool{500: true, 401: true, 404: false} {
		address, _ := script(t, answer(code))
		if _, err := (&Client{Backoff: time.Millisecond}).Get(t.Context(), Request{URL: address}); IsFault(err) != want {
			t.Errorf("%v: want %t", err, want)
		}
	}
	if _, err := (&Client{Offline: true}).Get(t.Context(), Request{}); IsFault(err) || IsFault(errors.New("no earlier release")) {
		t.Error("a lasting limit counts as a fault")
	}
}
