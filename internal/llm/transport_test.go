package llm_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"salve/internal/llm"
	"salve/internal/llm/llmtest"
	"salve/internal/status"
)

const key = "sk-test/0123456789"

func withKey(t *testing.T, url string) *llm.Client {
	t.Helper()
	client, err := llm.New(llm.Config{URL: url, Model: "m", Key: key + "\n"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestBadConfigurationIsRefused(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", llmtest.Script(t).URL)
	for _, cfg := range []llm.Config{
		{Model: "m"},
		{URL: "http://localhost/v1"},
		{Model: "m", URL: "localhost:8080"},
		{Model: "m", URL: "http://me:hunter2@localhost/v1"},
		{Model: "m", URL: "http://localhost/v1", Key: "hunter2\x00"},
	} {
		if _, err := llm.New(cfg); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}

type warnings struct {
	status.Sink
	count int
}

func (w *warnings) Warn(string) { w.count++ }

func TestAKeyOverPlainHTTPIsWarnedOf(t *testing.T) {
	// New contacts nothing.
	for url, want := range map[string]int{"http://models.invalid": 1, "https://models.invalid": 0, "http://[::1]:8080": 0} {
		var sink warnings
		if _, err := llm.New(llm.Config{URL: url, Model: "m", Key: key, Status: &sink}); err != nil || sink.count != want {
			t.Errorf("%s: %d warnings, %v", url, sink.count, err)
		}
	}
}

func TestURLVariants(t *testing.T) {
	for _, tail := range []string{"", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=1"} {
		server := llmtest.Script(t, llmtest.Say("hi"))
		mustChat(t, withKey(t, strings.TrimSuffix(server.URL, "/v1")+tail), question())
		if got := server.Requests()[0]; got.Path != "/v1/chat/completions" || got.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("%q: got %s with %v", tail, got.Path, got.Header)
		}
	}
}

func TestOpenAIVariablesAreIgnored(t *testing.T) {
	for _, name := range []string{"API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"} {
		t.Setenv("OPENAI_"+name, "ambient")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Custom: ambient")
	t.Setenv("OPENAI_BASE_URL", llmtest.Script(t).URL)
	server := llmtest.Script(t, llmtest.Say("hi"))
	mustChat(t, server.Client(t), question())
	if header := server.Requests()[0].Header; strings.Contains(fmt.Sprint(header), "ambient") || header["Authorization"] != nil {
		t.Errorf("sent %v", header)
	}
}

func TestAnUnusableEndpoint(t *testing.T) {
	quota := llmtest.Reply{Status: 429, Body: `{"error":{"message":"Check your plan.","code":"insufficient_quota"}}`}
	for _, c := range []struct {
		reply    llmtest.Reply
		want     string
		requests int
	}{
		{llmtest.Fail(401, "Incorrect key: "+key[:12]+"***"), "refused the API key", 1},
		{llmtest.Fail(400, "API key not valid"), "refused the API key", 1},
		{llmtest.Fail(404, "no model for "+key), "check the URL and the model's name", 1},
		{llmtest.Fail(503, strings.Repeat("x", 390)+key), "503", 3},
		{llmtest.Fail(500, key), "500", 3},
		{llmtest.Fail(429, "slow down"), "keeps limiting", 12},
		{llmtest.Reply{Status: 429, Header: http.Header{"Retry-After": {"86400"}}}, "keeps limiting", 1},
		{quota, "out of quota", 1},
		{llmtest.Reply{Body: "<html>" + key}, "not a chat completion", 1},
		{llmtest.Reply{Body: `{"error":"` + strings.Replace(key, "s", `\u0073`, 1) + `"}`}, "not a chat completion", 1},
		{llmtest.Reply{Body: strings.Repeat(" ", 33<<20)}, "larger than", 1},
	} {
		server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return c.reply })
		_, err := withKey(t, server.URL+"?token=hunter2").Chat(t.Context(), llm.Request{Messages: question().Messages})
		text := fmt.Sprint(err)
		if !errors.Is(err, llm.ErrEndpoint) || !strings.Contains(text, c.want) || len(server.Requests()) != c.requests {
			t.Errorf("want %q after %d requests, got after %d: %v", c.want, c.requests, len(server.Requests()), err)
		}
		if strings.Contains(text, key[1:8]) || strings.Contains(text, "hunter2") {
			t.Errorf("a secret is in: %v", err)
		}
	}
}

func TestADroppedConnection(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		attempts.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	_, err := withKey(t, server.URL+"?token=hunter2").Chat(t.Context(), question())
	if !errors.Is(err, llm.ErrEndpoint) || strings.Contains(err.Error(), "hunter2") || attempts.Load() != 3 {
		t.Errorf("after %d attempts: %v", attempts.Load(), err)
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	// The library's own first pause is under a second, and only the lower bound is checked.
	server := llmtest.Script(t, llmtest.Reply{Status: 429}, llmtest.Reply{Status: 429, Header: http.Header{"Retry-After": {"1.2"}}}, llmtest.Say("hi"))
	began := time.Now()
	mustChat(t, server.Client(t), question())
	if waited := time.Since(began); waited < 1550*time.Millisecond {
		t.Errorf("waited only %s", waited)
	}
}

func TestAnEchoedKeyIsRemovedFromReplies(t *testing.T) {
	echo := llmtest.Call(key, `{"a":"`+key+`"}`)
	echo.Content, echo.Reasoning, echo.Calls[0].ID = "it is "+key, key, key
	reply := mustChat(t, withKey(t, llmtest.Script(t, echo).URL), question())
	if text := fmt.Sprint(reply); strings.Contains(text, key) || reply.Content != "it is [withheld]" {
		t.Errorf("got %s", text)
	}
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	other := llmtest.Script(t)
	redirect := func(to string) llmtest.Reply {
		return llmtest.Reply{Status: 307, Header: http.Header{"Location": {to}}}
	}
	server := llmtest.Script(t, redirect("/v2/chat/completions"), llmtest.Say("hi"), redirect(other.URL+"/chat/completions"))
	client := withKey(t, server.URL)
	mustChat(t, client, question())
	_, err := client.Chat(t.Context(), question())
	if !errors.Is(err, llm.ErrEndpoint) || !strings.Contains(err.Error(), "redirects") || len(other.Requests()) != 0 {
		t.Errorf("got %v, and the other server %d requests", err, len(other.Requests()))
	}
}
