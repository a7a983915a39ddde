package llm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"salve/internal/llm"
	"salve/internal/llm/llmtest"
)

func question() llm.Request {
	return llm.Request{
		Messages:  []llm.Message{{Role: llm.System, Content: "Be brief."}, {Role: llm.User, Content: "Hello?"}},
		Stop:      []string{"Observation:"},
		MaxTokens: 100,
		Schema:    json.RawMessage(`{"type":"object"}`),
	}
}

func mustChat(t *testing.T, client *llm.Client, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := client.Chat(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestRefusalsAreReadInEveryShape(t *testing.T) {
	for name, body := range map[string]string{
		"OpenAI":  `{"error":{"message":"Not with this model.","param":"stop","code":"unsupported_parameter"}}`,
		"Ollama":  `{"error":"invalid option: stop"}`,
		"vLLM":    `{"object":"error","message":"stop is not supported","code":400}`,
		"FastAPI": `{"detail":[{"loc":["body","stop"],"msg":"Extra inputs are not permitted","input":"temperature"}]}`,
		"Gemini":  `[{"error":{"code":400,"message":"Unknown name \"stop\""}}]`,
		"text":    "bad parameter: stop",
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.Script(t, llmtest.Reply{Status: 400, Body: body}, llmtest.Say("hi"))
			mustChat(t, server.Client(t), question())
			if retry := server.Requests()[1]; retry.Has("stop") || !retry.Has("temperature") || !retry.Has("response_format") {
				t.Errorf("the retry should lack stop alone: %s", retry.Fields)
			}
		})
	}
}

func TestAnUnrelatedErrorTeachesNothing(t *testing.T) {
	server := llmtest.Serve(t, func(req llmtest.Request) llmtest.Reply {
		if req.Last() == "bad" {
			return llmtest.Fail(400, "the filter had to stop this request")
		}
		return llmtest.Say("hi")
	})
	client, bad := server.Client(t), question()
	bad.Messages[1].Content = "bad"
	mustChat(t, client, question())
	if _, err := client.Chat(t.Context(), bad); err == nil || errors.Is(err, llm.ErrEndpoint) {
		t.Errorf("got %v, want an error of this request alone", err)
	}
	mustChat(t, client, question())
	requests := server.Requests()
	if last := requests[len(requests)-1]; !last.Has("stop") || !last.Has("response_format") {
		t.Errorf("features were given up: %s", last.Fields)
	}
}

func TestResponseFormatStepsDown(t *testing.T) {
	server := llmtest.Script(t, llmtest.Fail(400, "response_format is unavailable"), llmtest.Fail(400, "bad request"), llmtest.Say("{}"))
	mustChat(t, server.Client(t), question())
	for i, want := range []string{`{"json_schema":{"name":"answer","schema":{"type":"object"},"strict":true},"type":"json_schema"}`, `{"type":"json_object"}`, ""} {
		if got := string(server.Requests()[i].Fields["response_format"]); got != want {
			t.Errorf("request %d: got %s, want %s", i, got, want)
		}
	}
}

func TestARefusedSystemRoleJoinsThePrompt(t *testing.T) {
	server := llmtest.Script(t, llmtest.Fail(400, "System role not supported"), llmtest.Say("hi"))
	req := question()
	mustChat(t, server.Client(t), req)
	if got := server.Requests()[1].Messages; len(got) != 1 || got[0].Content != "Be brief.\n\nHello?" || req.Messages[1].Content != "Hello?" {
		t.Errorf("sent %+v, and left the caller %+v", got, req.Messages)
	}
}

func TestThinkingCutByTheTokenLimitGetsMoreRoom(t *testing.T) {
	server := llmtest.Script(t, llmtest.Reply{Reasoning: "Let me", FinishReason: "length"}, llmtest.Say("hi"))
	reply := mustChat(t, server.Client(t), question())
	if got := string(server.Requests()[1].Fields["max_tokens"]); got != "400" || reply.Content != "hi" {
		t.Errorf("max_tokens %s gave %q", got, reply.Content)
	}
}

func TestReasoningIsNoAnswer(t *testing.T) {
	for message, want := range map[string]string{
		`{"content":"<think>no</think>\nyes"}`:                                                      "yes",
		`{"content":"no</think>yes"}`:                                                               "yes",
		`{"content":"<think>no"}`:                                                                   "",
		`{"content":"[THINK]no[/THINK]yes"}`:                                                        "yes",
		`{"content":"<|channel|>analysis<|message|>no<|channel|>final<|message|>yes"}`:              "yes",
		`{"content":null,"reasoning":"no"}`:                                                         "",
		`{"content":"no","reasoning_content":"no"}`:                                                 "",
		`{"content":[{"type":"thinking","thinking":[{"text":"no"}]},{"type":"text","text":"yes"}]}`: "yes",
	} {
		server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply {
			return llmtest.Reply{Body: `{"choices":[{"message":` + message + `}]}`}
		})
		if reply := mustChat(t, server.Client(t), question()); reply.Content != want || reply.Tokens == 0 {
			t.Errorf("%s: got %q for %d tokens, want %q for an estimate", message, reply.Content, reply.Tokens, want)
		}
	}
}

func TestToolCallsAreNormalised(t *testing.T) {
	server := llmtest.Script(t, llmtest.Reply{Body: `{"choices":[{"message":{"tool_calls":[
		{"id":7,"function":{"name":"look","arguments":{"a":1}},"extra_content":{"signature":"s"}}]}}]}`})
	got, _ := json.Marshal(mustChat(t, server.Client(t), question()).ToolCalls)
	if want := `[{"id":"","type":"function","function":{"name":"look","arguments":"{\"a\":1}"},"extra_content":{"signature":"s"}}]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoToolSupportIsRemembered(t *testing.T) {
	for status, message := range map[int]string{
		400: "gemma does not support tools",
		404: "No endpoints found that support tool use",
		422: `"auto" tool choice requires --enable-auto-tool-choice`,
		500: "tools param requires --jinja flag",
	} {
		client := llmtest.Script(t, llmtest.Fail(status, message)).Client(t)
		for range 2 {
			_, err := client.Chat(t.Context(), llm.Request{Messages: question().Messages, Tools: []llm.Function{{Name: "look"}}})
			if !errors.Is(err, llm.ErrNoTools) {
				t.Errorf("%s: got %v", message, err)
			}
		}
	}
}

func TestAnOverlongPromptIsNoticed(t *testing.T) {
	long := llm.Request{Messages: []llm.Message{{Role: llm.User, Content: strings.Repeat("word ", 3000)}}}
	grown := llm.Request{Messages: question().Messages, Continues: 2000}
	for name, c := range map[string]struct {
		req   llm.Request
		reply llmtest.Reply
	}{
		"refused":           {long, llmtest.Fail(400, "This model's maximum context length is 2048 tokens")},
		"refused by size":   {long, llmtest.Fail(http.StatusRequestEntityTooLarge, "no")},
		"cut":               {long, llmtest.Reply{Content: "hi", PromptTokens: 2048}},
		"old turns dropped": {grown, llmtest.Reply{Content: "hi", PromptTokens: 1900}},
	} {
		if reply, err := llmtest.Script(t, c.reply).Client(t).Chat(t.Context(), c.req); !errors.Is(err, llm.ErrTooLong) || reply.Content != "" {
			t.Errorf("%s: got %q, %v", name, reply.Content, err)
		}
	}
}

func TestConcurrentRequestsLearnTogether(t *testing.T) {
	server := llmtest.Serve(t, func(req llmtest.Request) llmtest.Reply {
		if req.Has("temperature") {
			return llmtest.Fail(400, "temperature is fixed")
		}
		return llmtest.Say(req.Last())
	})
	client := server.Client(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			req := question()
			req.Messages[1].Content = fmt.Sprint(i)
			if reply, err := client.Chat(t.Context(), req); err != nil || reply.Content != fmt.Sprint(i) {
				t.Errorf("request %d got %q, %v", i, reply.Content, err)
			}
		})
	}
	group.Wait()
}
