package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/llm"
	"salve/internal/llm/llmtest"
)

const (
	sure   = `{"sure":true}`
	unsure = `{"sure":false}`
	schema = `{"type":"object","required":["sure"]}`
)

var read = Tool{
	Name: "read",
	Params: []Param{
		{Name: "path", Type: String, Required: true},
		{Name: "lines", Type: Integer, Default: 1},
		{Name: "loud", Type: Boolean},
	},
	Run: func(_ context.Context, args Args) (string, error) {
		if args.String("path") == "missing" {
			return "", errors.New("no such file")
		}
		line := "text of " + args.String("path") + "\n"
		if args.Bool("loud") {
			line = strings.ToUpper(line)
		}
		return strings.Repeat(line, args.Int("lines")), nil
	},
}

var task = Task{
	System: "Be right.", Prompt: "Is it so?", Tools: []Tool{read}, AnswerSchema: json.RawMessage(schema),
	Check: func(raw json.RawMessage) (bool, error) {
		var answer struct{ Sure *bool }
		if json.Unmarshal(raw, &answer) != nil || answer.Sure == nil {
			return false, errors.New("sure must be a boolean")
		}
		return *answer.Sure, nil
	},
}

// A protocol scripts a model's replies in one mode.
type protocol struct {
	*testing.T
	mode Mode
}

func inEachProtocol(t *testing.T, test func(protocol)) {
	for _, mode := range []Mode{Tools, ReAct} {
		t.Run(string(mode), func(t *testing.T) { test(protocol{t, mode}) })
	}
}

func (p protocol) calls(tool, arguments string) llmtest.Reply {
	if p.mode == Tools {
		return llmtest.Call(tool, arguments)
	}
	return llmtest.Say(fmt.Sprintf("Thought: look\nAction: %s(%s)", tool, arguments))
}

func (p protocol) reads(path string) llmtest.Reply { return p.calls("read", `{"path":"`+path+`"}`) }

func (p protocol) answers(answer string) llmtest.Reply {
	if p.mode == Tools {
		return llmtest.Say(answer)
	}
	return llmtest.Say("Final Answer: " + answer)
}

func (p protocol) run(server *llmtest.Server, limits Limits) (*Result, error) {
	return (&Agent{Model: server.Client(p), Mode: p.mode, Limits: limits}).Run(p.Context(), task)
}

// wantSure runs the task, and expects an unforced answer from these tool results.
func (p protocol) wantSure(server *llmtest.Server, shown ...string) *Result {
	p.Helper()
	result, err := p.run(server, Limits{})
	if err != nil || string(result.Answer) != sure || result.Forced || !slices.Equal(result.Shown, shown) {
		p.Fatalf("got %+v, %v", result, err)
	}
	return result
}

func lastRequest(server *llmtest.Server) llmtest.Request {
	requests := server.Requests()
	return requests[len(requests)-1]
}

func TestARun(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		server := llmtest.Script(p, p.reads("a"), p.answers(sure))
		var events []string
		observe := func(e Event) {
			if e.Kind != Thought && e.Tokens > 0 && e.Mode == p.mode {
				events = append(events, fmt.Sprint(e.Step, " ", e.Kind, " ", e.Text))
			}
		}
		result, err := (&Agent{Model: server.Client(p), Mode: p.mode, Observe: observe}).Run(p.Context(), task)
		if err != nil || result.Steps != 2 || result.Tokens == 0 || result.Mode != p.mode || len(result.Transcript) != 5 {
			p.Errorf("got %+v, %v", result, err)
		}
		want := []string{`1 action read({"lines":1,"path":"a"})`, "1 observation text of a\n", "2 answer " + sure}
		if !slices.Equal(events, want) {
			p.Errorf("got events %q", events)
		}
		last := lastRequest(server)
		if last.Has("tools") != (p.mode == Tools) || last.Has("stop") != (p.mode == ReAct) || last.Has("response_format") ||
			!strings.Contains(last.Last(), "text of a") || !strings.Contains(last.Messages[0].Content, schema) {
			p.Errorf("sent %s", last.Fields)
		}
	})
}

func TestMistakesGoBackToTheModel(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		server := llmtest.Script(p, p.reads("missing"), p.calls("shell", `{}`), p.calls("read", `{}`), p.calls("read", `{"path": open(1)}`), p.answers(sure))
		result := p.wantSure(server)
		for i, want := range []string{"no such file", "the tools are read", "path is missing", "literal values"} {
			if got := server.Requests()[i+1].Last(); !strings.Contains(got, want) {
				p.Errorf("got %q, want %q", got, want)
			}
		}
		for _, message := range result.Transcript {
			for _, call := range message.ToolCalls {
				if !json.Valid([]byte(call.Function.Arguments)) {
					p.Errorf("sent back the arguments %s", call.Function.Arguments)
				}
			}
		}
	})
}

func TestLimitsForceAnAnswer(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		for _, limits := range []Limits{{Steps: 1}, {Tokens: 10}} {
			server := llmtest.Script(p, p.reads("a"), llmtest.Say(sure))
			result, err := p.run(server, limits)
			if err != nil || !result.Forced || string(result.Answer) != sure || len(result.Shown) != 1 {
				p.Errorf("%+v: got %+v, %v", limits, result, err)
			}
			last := lastRequest(server)
			if last.Has("tools") || !strings.Contains(string(last.Fields["response_format"]), schema) {
				p.Errorf("%+v: the answer was not constrained: %s", limits, last.Fields)
			}
		}
	})
}

func TestTheTimeLimitForcesAnAnswer(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		// The run is backdated, so that the test waits for nothing.
		r := run{agent: &Agent{}, task: task,
			limits: Limits{Steps: 9, Tokens: 9999, Time: time.Hour}, began: time.Now().Add(-time.Hour + 50*time.Millisecond)}
		r.agent.Model = llmtest.Serve(p, func(req llmtest.Request) llmtest.Reply {
			return llmtest.Reply{Content: sure, Hang: !req.Has("response_format")}
		}).Client(p)
		if result, err := r.converse(p.Context(), p.mode); err != nil || !result.Forced {
			p.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestASilentEndpointIsGivenUp(t *testing.T) {
	server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Hang: true} })
	if result, err := (protocol{t, Auto}).run(server, Limits{Time: 20 * time.Millisecond}); !errors.Is(err, llm.ErrEndpoint) || result.Answer != nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { cancel(); return llmtest.Reply{Hang: true} })
	result, err := (&Agent{Model: server.Client(t)}).Run(ctx, task)
	if !errors.Is(err, context.Canceled) || len(result.Transcript) != 2 || len(server.Requests()) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAReplyWithNoActionIsNudged(t *testing.T) {
	p := protocol{t, ReAct}
	server := llmtest.Script(t, llmtest.Say("I wonder what {} does."), p.reads("a"), p.answers(sure))
	p.wantSure(server, "text of a\n")
	if got := server.Requests()[1].Last(); !strings.Contains(got, "no action") {
		t.Errorf("got %q", got)
	}
}

func TestABabblerGivesNoAnswer(t *testing.T) {
	for mode, steps := range map[Mode]int{Tools: 2, ReAct: 4, Auto: 6} {
		server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return llmtest.Say("la la {la") })
		if result, err := (protocol{t, mode}).run(server, Limits{}); !errors.Is(err, ErrNoAnswer) || result.Answer != nil || result.Steps != steps {
			t.Errorf("%s: got %+v, %v", mode, result, err)
		}
	}
}

func TestAuto(t *testing.T) {
	tools, react := protocol{t, Tools}, protocol{t, ReAct}
	for name, c := range map[string]struct {
		replies []llmtest.Reply
		limits  Limits
		mode    Mode
		answer  string
	}{
		"confident":      {[]llmtest.Reply{tools.reads("tools"), tools.answers(sure)}, Limits{}, Tools, sure},
		"tools refused":  {[]llmtest.Reply{llmtest.Fail(400, "no support for tools"), react.reads("react"), react.answers(sure)}, Limits{}, ReAct, sure},
		"call garbled":   {[]llmtest.Reply{llmtest.Fail(400, "failed to parse the output"), react.reads("react"), react.answers(sure)}, Limits{}, ReAct, sure},
		"tools ignored":  {[]llmtest.Reply{llmtest.Say("I see no code."), llmtest.Say(sure), react.reads("react"), react.answers(sure)}, Limits{}, ReAct, sure},
		"low confidence": {[]llmtest.Reply{tools.reads("tools"), tools.answers(unsure), react.reads("react"), react.answers(sure)}, Limits{}, ReAct, sure},
		"no better":      {[]llmtest.Reply{tools.reads("tools"), tools.answers(unsure), react.reads("react"), react.answers(unsure)}, Limits{}, Tools, unsure},
		"no steps left":  {[]llmtest.Reply{tools.reads("tools"), tools.answers(unsure)}, Limits{Steps: 2}, Tools, unsure},
	} {
		server := llmtest.Script(t, c.replies...)
		result, err := (protocol{t, Auto}).run(server, c.limits)
		if err != nil || result.Mode != c.mode || string(result.Answer) != c.answer || len(server.Requests()) != len(c.replies) ||
			!slices.Equal(result.Shown, []string{"text of " + string(c.mode) + "\n"}) {
			t.Errorf("%s: got %+v, %v", name, result, err)
		}
	}
}

func TestToolsModeWithoutToolSupportSaysWhatToDo(t *testing.T) {
	_, err := (protocol{t, Tools}).run(llmtest.Script(t, llmtest.Fail(400, "no support for tools")), Limits{})
	if !errors.Is(err, llm.ErrEndpoint) || !strings.Contains(err.Error(), "react") {
		t.Errorf("got %v", err)
	}
}

func TestTheKeyStaysOutOfTranscriptsAndEvents(t *testing.T) {
	const key = "sk-0123456789"
	inEachProtocol(t, func(p protocol) {
		server := llmtest.Script(p, p.reads(key), p.answers(`{"sure":true,"why":"`+key+`"}`))
		client, _ := llm.New(llm.Config{URL: server.URL, Model: "m", Key: key})
		leaky := task
		leaky.Prompt += key
		leaky.Tools = []Tool{{Name: "read", Params: read.Params, Run: func(context.Context, Args) (string, error) { return "KEY=" + key, nil }}}
		var events []Event
		result, err := (&Agent{Model: client, Mode: p.mode, Observe: func(e Event) { events = append(events, e) }}).Run(p.Context(), leaky)
		if all := string(toJSON([]any{result, events})); err != nil || strings.Contains(all, key) || result.Shown[0] != "KEY=[withheld]" {
			p.Errorf("got %s, %v", all, err)
		}
	})
}

func TestARefusedAnswerIsRepairedOnce(t *testing.T) {
	inEachProtocol(t, func(p protocol) {
		const second = `{"again":true,"sure":true}`
		reviewed := task
		reviewed.Review = func(json.RawMessage, []string) error { return errors.New("it read too little") }
		for want, replies := range map[string][]llmtest.Reply{
			second: {p.answers(sure), p.reads("a"), p.answers(second)},
			sure:   {p.answers(sure), p.reads("a"), p.answers("{}"), p.answers("{}")},
		} {
			server := llmtest.Script(p.T, replies...)
			result, err := (&Agent{Model: server.Client(p.T), Mode: p.mode}).Run(p.Context(), reviewed)
			if err != nil || string(result.Answer) != want || (len(result.Shown) == 1) != (want == second) {
				p.Errorf("got %s after %q (%v), want %s", result.Answer, result.Shown, err, want)
			}
			if told := server.Requests()[1].Last(); !strings.Contains(told, "refused: it read too little") {
				p.Errorf("the model was told %q", told)
			}
		}
	})
}
