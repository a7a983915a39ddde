// Package llmtest is a scripted OpenAI-compatible server on loopback, for tests.
package llmtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"salve/internal/llm"
)

// A Request is what the server received.
type Request struct {
	Path      string                     `json:"-"`
	Header    http.Header                `json:"-"`
	Fields    map[string]json.RawMessage `json:"-"` // the body's top level
	Model     string
	Messages  []llm.Message
	Input     []string // of an embedding request
	InputType string   `json:"input_type"`
}

// Has reports whether the body has a field, such as "tools" or "stop".
func (r Request) Has(field string) bool { return r.Fields[field] != nil }

// Embeds reports whether the request is for embeddings.
func (r Request) Embeds() bool { return strings.HasSuffix(r.Path, "/embeddings") }

// Last returns the content of the last message.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Content
}

// A Server records requests and answers them.
type Server struct {
	URL string // the base URL, for llm.Config

	mu       sync.Mutex
	requests []Request
}

// Serve starts a server that asks respond for each reply, perhaps
// concurrently. It stops when the test ends.
func Serve(t testing.TB, respond func(Request) Reply) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := Request{Path: r.URL.Path, Header: r.Header}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client gave up
		}
		if json.Unmarshal(body, &req) != nil || json.Unmarshal(body, &req.Fields) != nil {
			t.Errorf("llmtest: malformed request: %s", body)
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		reply := respond(req)
		if reply.Hang {
			<-r.Context().Done()
			return
		}
		reply.write(w, req)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Script starts a server that gives the replies to chat requests in order, and
// fails the test if asked for more. Embedding requests get WordVector's.
func Script(t testing.TB, replies ...Reply) *Server {
	return Serve(t, InOrder(t, replies...))
}

// InOrder is Script's behaviour, for wrapping in a function given to Serve.
func InOrder(t testing.TB, replies ...Reply) func(Request) Reply {
	var mu sync.Mutex
	return func(req Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		if req.Embeds() {
			return Reply{}
		}
		if len(replies) == 0 {
			t.Errorf("llmtest: the script has no reply for: %s", req.Last())
			return Fail(http.StatusGone, "the script has ended")
		}
		next := replies[0]
		replies = replies[1:]
		return next
	}
}

// Requests returns what the server has received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Client returns a client of the server, with no key.
func (s *Server) Client(t testing.TB) *llm.Client {
	t.Helper()
	client, err := llm.New(llm.Config{URL: s.URL, Model: "scripted"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}
