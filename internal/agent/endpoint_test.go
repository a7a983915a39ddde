package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"salve/internal/llm"
	"salve/internal/llm/llmtest"
)

func TestRefusedParametersAreDroppedAndRemembered(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		script, refusals := llmtest.InOrder(p, p.reads("a"), p.answers(sure)), 0
		server := llmtest.Serve(p, func(req llmtest.Request) llmtest.Reply {
			for _, name := range []string{"max_tokens", "stop", "temperature"} {
				if req.Has(name) {
					refusals++
					return llmtest.Fail(400, fmt.Sprintf("Unsupported parameter: '%s'. Use 'max_completion_tokens' for a limit.", name))
				}
			}
			return script(req)
		})
		p.wantSure(server, "text of a\n")
		if want := map[Mode]int{Tools: 2, ReAct: 3}[p.mode]; refusals != want || !lastRequest(server).Has("max_completion_tokens") {
			p.Errorf("%d refusals, then %s", refusals, lastRequest(server).Fields)
		}
	})
}

func TestAnInventedObservationIsNeverUsed(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		const invention = "\n**Observation:** invented\nFinal Answer: " + unsure
		acting := p.reads("a")
		acting.Content += invention
		result := p.wantSure(llmtest.Script(p, acting, llmtest.Say("Thought: hm"+invention), p.answers(sure)), "text of a\n")
		if strings.Contains(fmt.Sprint(result.Transcript), "invented") {
			p.Errorf("got %+v", result.Transcript)
		}
	})
}

func TestAStopWordInThinking(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		script, stopped := llmtest.InOrder(p, p.reads("a"), p.answers(sure)), 0
		server := llmtest.Serve(p, func(req llmtest.Request) llmtest.Reply {
			if req.Has("stop") {
				stopped++
				return llmtest.Reply{Reasoning: "Next comes the"}
			}
			return script(req)
		})
		if result := p.wantSure(server, "text of a\n"); result.Steps != 2 || stopped > 1 {
			p.Errorf("%d steps, stopped %d times", result.Steps, stopped)
		}
	})
}

func TestOnlyTheAnswerIsParsed(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		wrapped := p.answers(sure)
		wrapped.Content = "<think>Action: read('x')\nFinal Answer: " + unsure + "</think>" + wrapped.Content
		p.wantSure(llmtest.Script(p, wrapped))

		thinker := llmtest.Serve(p, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Reasoning: p.answers(sure).Content} })
		if result, err := p.run(thinker, Limits{}); !errors.Is(err, ErrNoAnswer) {
			p.Errorf("reasoning alone gave %+v, %v", result, err)
		}
	})
}

func TestACallSentAsTextIsRecovered(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		for _, text := range []string{
			"<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>",
			`<|python_tag|>{"name": "read", "parameters": {"path": "a"}}`,
			`[TOOL_CALLS] [{"name": "read", "arguments": "{\"path\": \"a\"}"}]`,
			`[TOOL_CALLS]read[ARGS]{"path": "a"}`,
			`<function=read>{"path": "a"}</function>`,
			"<function=read>\n<parameter=path>\na\n</parameter>\n<parameter=lines>1</parameter>\n</function>",
			"```json\n{\"type\": \"function\", \"function\": {\"name\": \"read\", \"arguments\": {\"path\": \"a\"}}}\n```",
			`[read(path="a")]`,
			`Action: read("a")`,
		} {
			p.wantSure(llmtest.Script(p, llmtest.Say(text), p.answers(sure)), "text of a\n")
		}
	})
}

func TestCallIDsAreMadeDistinct(t *testing.T) {
	calls := func(ids ...string) (reply llmtest.Reply) {
		for _, id := range ids {
			reply.Calls = append(reply.Calls, llm.ToolCall{ID: id, Function: llm.FunctionCall{Name: "read", Arguments: `{"path":"a"}`}})
		}
		return reply
	}
	server := llmtest.Script(t, calls("call00002", "", "x", "x"), calls("x", ""), llmtest.Say(sure))
	protocol{t, Tools}.wantSure(server, slices.Repeat([]string{"text of a\n"}, 6)...)
	var asked, answered []string
	for _, message := range lastRequest(server).Messages {
		for _, call := range message.ToolCalls {
			asked = append(asked, call.ID)
		}
		if message.Role == llm.Tool {
			answered = append(answered, message.ToolCallID)
		}
	}
	if !slices.Equal(asked, answered) || slices.Contains(asked, "") || len(slices.Compact(slices.Sorted(slices.Values(asked)))) != 6 {
		t.Errorf("calls %q, results %q", asked, answered)
	}

	// A server may turn ReAct text into a native call, which needs no id at all.
	p := protocol{t, ReAct}
	p.wantSure(llmtest.Script(t, calls("", ""), p.answers(sure)), "text of a\n")
}

func TestAPromptThatDoesNotFitIsShrunk(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		for _, overflow := range []llmtest.Reply{
			{Content: p.answers(unsure).Content, PromptTokens: 300},
			llmtest.Fail(400, "the request exceeds the available context size"),
		} {
			script := llmtest.InOrder(p, p.reads("a"), p.calls("read", `{"path":"b","lines":1000}`), p.answers(sure))
			server := llmtest.Serve(p, func(req llmtest.Request) llmtest.Reply {
				if len(req.Last()) > 3000 {
					return overflow
				}
				return script(req)
			})
			result, err := p.run(server, Limits{})
			if err != nil || string(result.Answer) != sure || len(result.Shown) != 2 || result.Shown[0] != "text of a\n" {
				p.Fatalf("got %+v, %v", result, err)
			}
			if cut := result.Shown[1]; !strings.HasSuffix(cut, "text of b\n") || !strings.HasSuffix(lastRequest(server).Last(), cut+"[cut to fit the context]") {
				p.Errorf("Shown has %d bytes, and the model saw %d", len(cut), len(lastRequest(server).Last()))
			}
		}
	})
}

func TestAPromptThatCannotShrinkGivesNoAnswer(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		server := llmtest.Script(p, llmtest.Reply{Content: p.answers(sure).Content, PromptTokens: 512})
		long := task
		long.Prompt = strings.Repeat("word ", 2000)
		if result, err := (&Agent{Model: server.Client(p), Mode: p.mode}).Run(p.Context(), long); !errors.Is(err, llm.ErrTooLong) || result.Answer != nil {
			p.Errorf("got %s, %v", result.Answer, err)
		}
	})
}

func TestRateLimitsAndQuota(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		p.wantSure(llmtest.Script(p, llmtest.Fail(429, "slow down"), p.answers(sure)))
		result, err := p.run(llmtest.Script(p, p.reads("a"), llmtest.Fail(429, "insufficient_quota")), Limits{})
		if !errors.Is(err, llm.ErrEndpoint) || len(result.Transcript) != 4 {
			p.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestAMistypedAnswerIsAskedForOnceMore(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		p.wantSure(llmtest.Script(p, p.answers("```json\n{\n  'sure': True,\n}\n```")))

		mistyped := p.answers(`{"sure": "very"}`)
		server := llmtest.Script(p, mistyped, llmtest.Say("Here:\n```\n"+sure+"\n```"))
		p.wantSure(server)
		if last := lastRequest(server); !strings.Contains(last.Last(), "sure must be a boolean") || !strings.Contains(string(last.Fields["response_format"]), schema) {
			p.Errorf("asked again with %s", last.Fields)
		}

		if result, err := p.run(llmtest.Script(p, mistyped, mistyped), Limits{}); !errors.Is(err, ErrNoAnswer) || result.Answer != nil {
			p.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestReasoningGoesBackOnlyToAServerThatNeedsIt(t *testing.T) {
	for _, needed := range []bool{false, true} {
		first, second := llmtest.Call("read", `{"path":"a"}`), llmtest.Call("read", `{"path":"b"}`)
		first.Reasoning = "I should read a."
		script, refusals := llmtest.InOrder(t, first, second, llmtest.Say(sure)), 0
		server := llmtest.Serve(t, func(r llmtest.Request) llmtest.Reply {
			sent := string(r.Fields["messages"])
			if needed && strings.Count(sent, `"reasoning_content"`) != strings.Count(sent, `"role":"assistant"`) {
				refusals++
				return llmtest.Fail(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
			}
			return script(r)
		})
		if _, err := (&Agent{Model: server.Client(t), Mode: Tools}).Run(t.Context(), task); err != nil || refusals > 1 {
			t.Fatalf("needed is %t: %v, after %d refusals", needed, err, refusals)
		}
		requests := server.Requests()
		if sent := string(requests[len(requests)-1].Fields["messages"]); strings.Contains(sent, `"reasoning_content":"I should read a."`) != needed {
			t.Errorf("needed is %t, and the last request has %s", needed, sent)
		}
	}
}
