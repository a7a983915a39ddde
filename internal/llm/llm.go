// Package llm talks to OpenAI-compatible endpoints for chat and embeddings.
//
// Such endpoints differ in what they accept and in how they answer. A Client
// learns the differences from the replies, and keeps no list of model names.
package llm

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync/atomic"

	"salve/internal/secret"
	"salve/internal/status"
)

var (
	// ErrEndpoint is wrapped when the endpoint is dead, refuses the key or is
	// out of quota. Further requests are pointless.
	ErrEndpoint = errors.New("the model endpoint cannot be used")
	// ErrNoTools is wrapped when the endpoint or its model has no tool calling.
	ErrNoTools = errors.New("the model has no tool calling")
	// ErrTooLong is wrapped when the input does not fit the model's context,
	// whether the server says so or cuts the input silently.
	ErrTooLong = errors.New("the input is too long for the model")
)

// Config names an endpoint and a model. Nothing is taken from the environment
// but proxy settings.
type Config struct {
	URL    string // the API's base; a bare host means its /v1
	Model  string
	Key    string      // "": send none
	Status status.Sink // nil: no warnings
}

// A Client uses one model at one endpoint. It is safe for concurrent use.
type Client struct {
	base     *url.URL // without its query, which may hold a secret
	query    url.Values
	model    string
	key      string
	secrets  *secret.Masker
	dialect  dialect
	answered atomic.Bool // some request has succeeded
}

// New checks the configuration. It does not contact the endpoint.
func New(cfg Config) (*Client, error) {
	if cfg.Model == "" {
		return nil, errors.New("no model is named")
	}
	base, err := url.Parse(strings.TrimSpace(cfg.URL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the model's URL must be an http or https address, such as http://localhost:11434/v1")
	}
	if base.User != nil {
		return nil, errors.New("the model's URL must not hold credentials; give the key on its own")
	}
	key := strings.TrimSpace(cfg.Key)
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the API key holds a character that no key has; copy it again")
	}
	c := &Client{
		base:    &url.URL{Scheme: base.Scheme, Host: base.Host, Path: basePath(base.Path)},
		query:   base.Query(),
		model:   cfg.Model,
		key:     key,
		secrets: new(secret.Masker).With(key),
	}
	if key != "" && base.Scheme == "http" && !isLoopback(base.Hostname()) && cfg.Status != nil {
		cfg.Status.Warn(fmt.Sprintf("the API key goes to %s unencrypted; use https", base.Host))
	}
	return c, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.model }

// basePath accepts what people paste: a bare host, or a full request URL.
func basePath(path string) string {
	path = strings.TrimRight(path, "/")
	if path == "" {
		return "/v1/"
	}
	return strings.TrimSuffix(strings.TrimSuffix(path, "/"+chatPath), "/"+embedPath) + "/"
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Redact removes the key from text that is about to be shown, stored or sent
// as content. Replies and errors come redacted already. A placeholder such as
// "none", which local servers take for a key, is left.
func (c *Client) Redact(text string) string { return c.secrets.Known(text) }
