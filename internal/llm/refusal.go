package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"salve/internal/prose"
	"salve/internal/secret"
)

// A pattern is compiled on first use, as most runs name no model.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	outOfQuota  = lazy(`(?i)insufficient_quota|insufficient (balance|credits)|credit balance`)
	tooLong     = lazy(`(?i)context[ _](length|size|window)|maximum context|too many (input )?tokens|(prompt|input).{0,40}too (long|large)|exceeds (the )?max.{0,30}token|must have less than \d+ tokens`)
	aboutTools  = lazy(`(?i)\btools\b|tool[ _-](choice|use|call)|function[ _-]call`)
	unsupported = lazy(`(?i)support|requires|unknown|unrecognized|not (allowed|permitted|enabled|available)|extra_forbidden`)
	badKey      = lazy(`(?i)api[ _]key`)
	word        = lazy(`\w+`)
)

func saysNoTools(text string) bool {
	return aboutTools().MatchString(text) && unsupported().MatchString(text)
}

// A refusal is an HTTP error from the endpoint.
type refusal struct {
	status  int
	param   string // the parameter at fault, where the server has a field for it
	code    string
	message string // without the key
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the model endpoint answered %d %s: %s", r.status, http.StatusText(r.status), r.message)
}

// readRefusal reads the error bodies of OpenAI, llama.cpp, Ollama, vLLM,
// FastAPI and Gemini. Any other body is taken as plain text.
func (c *Client) readRefusal(status int, body []byte) *refusal {
	r := &refusal{status: status}
	var value any
	if json.Unmarshal(body, &value) != nil {
		value = string(body)
	}
	for value != nil {
		switch v := value.(type) {
		case []any:
			value = nil
			if len(v) > 0 {
				value = v[0]
			}
		case map[string]any:
			r.param = cmp.Or(stringAt(v, "param"), r.param)
			r.code += stringAt(v, "code") + " " + stringAt(v, "type") + " "
			if place, ok := v["loc"].([]any); ok && len(place) > 1 {
				r.param = fmt.Sprint(place[1])
			}
			value = nil
			for _, key := range []string{"error", "detail", "message", "msg"} {
				if v[key] != nil {
					value = v[key]
					break
				}
			}
		default:
			r.message, value = fmt.Sprint(v), nil
		}
	}
	r.message = c.quote(cmp.Or(r.message, string(body)))
	return r
}

func stringAt(object map[string]any, key string) string {
	text, _ := object[key].(string)
	return text
}

// quote makes a server's text fit for an error: one short line, with no key.
func (c *Client) quote(text string) string {
	const longest = 400
	if text = c.Redact(text); c.key != "" {
		text = strings.ReplaceAll(text, c.key, secret.Withheld) // however short it is
	}
	return prose.Clip(strings.Join(strings.Fields(text), " "), longest, "...")
}

func (r *refusal) text() string { return r.param + " " + r.code + r.message }

// aboutRequest reports whether a different request might be accepted.
func (r *refusal) aboutRequest() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge,
		http.StatusInternalServerError, http.StatusNotImplemented:
		return !outOfQuota().MatchString(r.text()) && !badKey().MatchString(r.message)
	}
	return false
}

func (r *refusal) tooLong() bool {
	return r.aboutRequest() && (r.status == http.StatusRequestEntityTooLarge || tooLong().MatchString(r.text()))
}

// explain turns a refusal that no other request avoids into the caller's error.
func (c *Client) explain(r *refusal) error {
	dead := func(format string, args ...any) error {
		return fmt.Errorf("%w: %s %s", ErrEndpoint, c.address(), fmt.Sprintf(format, args...))
	}
	switch {
	case r.status == http.StatusPaymentRequired || outOfQuota().MatchString(r.text()):
		return dead("is out of quota (HTTP %d); add credit, or name another endpoint", r.status)
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		r.status == http.StatusBadRequest && badKey().MatchString(r.message):
		// The server's own words are left out: they often hold part of the key.
		if c.key == "" {
			return dead("wants an API key (HTTP %d), and none is set", r.status)
		}
		return dead("refused the API key (HTTP %d); check the key, and that it may use %s", r.status, c.model)
	case r.status < http.StatusBadRequest && r.status != http.StatusOK:
		return dead("redirects elsewhere (HTTP %d), and salve does not follow; give the final URL", r.status)
	case r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed:
		return dead("answered %d: %s; check the URL and the model's name", r.status, r.message)
	case r.status == http.StatusTooManyRequests:
		return dead("keeps limiting the rate: %s; try again later", r.message)
	case r.tooLong():
		return fmt.Errorf("%w: %s", ErrTooLong, r.message)
	case !r.aboutRequest() || !c.answered.Load():
		return dead("answered %d: %s", r.status, r.message)
	}
	return r
}
