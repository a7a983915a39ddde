package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// The roles of a Message.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// A Message is one turn of a conversation, in the chat format.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Reasoning is what the model thought before this turn. It is sent only to a server that asks for it.
	Reasoning string `json:"-"`
}

// A ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"` // always "function"
	Function FunctionCall `json:"function"`
	// Extra is opaque, and must go back with the call. Gemini signs calls here.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// A FunctionCall names a tool. Arguments should be a JSON object, but is
// whatever the model wrote.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// A Function describes a tool to the model.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Request asks for the next turn. Stop, MaxTokens and Schema are wishes: a
// server may refuse or ignore them, so the caller checks the reply itself.
type Request struct {
	Messages  []Message
	Tools     []Function
	Stop      []string
	MaxTokens int
	Schema    json.RawMessage // constrains the reply to this JSON Schema
	// Continues is the PromptTokens of an earlier request that this one only
	// adds to. A smaller count now shows that the server dropped something.
	Continues int
}

// A Reply is the model's turn.
type Reply struct {
	Content      string // without reasoning; empty if there was only reasoning
	Reasoning    string
	ToolCalls    []ToolCall
	PromptTokens int // as the server reports them; 0 if it does not
	Tokens       int // all that the request cost, retries too; estimated if not reported
	cutShort     bool
}

func (r Reply) empty() bool { return r.Content == "" && len(r.ToolCalls) == 0 }

// Chat returns the model's next turn. With an error, only Tokens is set.
func (c *Client) Chat(ctx context.Context, req Request) (Reply, error) {
	known := c.dialect.known()
	if len(req.Tools) > 0 && known["tools"] {
		return Reply{}, ErrNoTools
	}
	reply, err := c.chatOnce(ctx, req)
	if err != nil || !reply.empty() {
		return reply, err
	}
	// A model that thinks first can be ended mid-thought, by either limit.
	lesson := quirks{}
	switch {
	case reply.cutShort && req.MaxTokens > 0:
		req.MaxTokens *= 4
	case len(req.Stop) > 0 && !known["stop"]:
		req.Stop, lesson["stop"] = nil, true
	default:
		return reply, nil
	}
	second, err := c.chatOnce(ctx, req)
	second.Tokens += reply.Tokens
	if !second.empty() {
		c.dialect.learn(lesson)
	}
	return second, err
}

func (c *Client) chatOnce(ctx context.Context, req Request) (Reply, error) {
	body, err := c.negotiate(ctx, chatPath, func(avoid quirks) draft { return c.draftChat(req, avoid) })
	if refused, ok := errors.AsType[*refusal](err); ok {
		return Reply{}, c.explainChat(req, refused)
	} else if err != nil {
		return Reply{}, err
	}
	reply, err := c.readReply(body)
	if err != nil {
		return Reply{}, err
	}
	words := countWords(req.Messages)
	if reply.Tokens == 0 {
		written := Message{Content: reply.Reasoning + " " + reply.Content, ToolCalls: reply.ToolCalls}
		reply.Tokens = 2 * (words + countWords([]Message{written}))
	}
	// A word is at least one token. The margin is for odd tokenizers.
	if read := reply.PromptTokens; read > 0 && (read < req.Continues || read < words*4/5-20) {
		return Reply{Tokens: reply.Tokens}, fmt.Errorf(
			"%w: the server read only %d tokens of %d words; raise its context length", ErrTooLong, read, words)
	}
	return reply, nil
}

func (c *Client) explainChat(req Request, r *refusal) error {
	// Routers answer 404 when none of their providers has tool calling.
	if len(req.Tools) == 0 || r.tooLong() || !r.aboutRequest() && r.status != http.StatusNotFound {
		return c.explain(r)
	}
	if r.param == "tools" || saysNoTools(r.text()) {
		c.dialect.learn(quirks{"tools": true})
		return fmt.Errorf("%w: %s", ErrNoTools, r.message)
	}
	if r.aboutRequest() {
		return r // the endpoint may yet work without tools
	}
	return c.explain(r)
}

func (c *Client) draftChat(req Request, avoid quirks) draft {
	d, messages := draft{body: map[string]any{"model": c.model}}, req.Messages
	if len(messages) > 1 && messages[0].Role == System {
		if avoid[System] {
			messages = slices.Clone(messages[1:])
			messages[0].Content = req.Messages[0].Content + "\n\n" + messages[0].Content
		} else {
			d.optional = append(d.optional, feature{name: System})
		}
	}
	if avoid[omittedReasoning] {
		d.body["messages"] = withReasoning(messages)
	} else {
		d.body["messages"] = messages
		d.optional = append(d.optional, feature{name: omittedReasoning, aliases: []string{"reasoning_content"}})
	}
	if len(req.Tools) > 0 {
		var tools []any
		for _, f := range req.Tools {
			tools = append(tools, map[string]any{"type": "function", "function": f})
		}
		d.body["tools"] = tools
	}
	d.offer(avoid, "temperature", 0)
	if len(req.Stop) > 0 {
		d.offer(avoid, "stop", req.Stop)
	}
	if req.MaxTokens > 0 && !d.offer(avoid, "max_tokens", req.MaxTokens) {
		d.offer(avoid, "max_completion_tokens", req.MaxTokens)
	}
	if req.Schema != nil {
		d.constrain(avoid, req.Schema)
	}
	return d
}

// omittedReasoning is the feature of leaving the model's reasoning out of its earlier turns.
// Most servers ignore or refuse that text. DeepSeek refuses a request without it, once a tool was called.
const omittedReasoning = "omitted reasoning"

// withReasoning gives each of the model's turns its reasoning_content, even an empty one.
func withReasoning(messages []Message) []any {
	type reasoned struct {
		Message
		ReasoningContent string `json:"reasoning_content"`
	}
	wire := make([]any, len(messages))
	for i, m := range messages {
		if wire[i] = m; m.Role == Assistant {
			wire[i] = reasoned{m, m.Reasoning}
		}
	}
	return wire
}

// constrain asks for the strictest format that the endpoint takes.
func (d *draft) constrain(avoid quirks, schema json.RawMessage) {
	for _, kind := range []string{"json_schema", "json_object"} {
		if avoid[kind] {
			continue
		}
		format := map[string]any{"type": kind}
		if kind == "json_schema" {
			format[kind] = map[string]any{"name": "answer", "strict": true, "schema": schema}
		}
		d.body["response_format"] = format
		d.optional = append(d.optional, feature{name: kind, aliases: []string{"response_format"}, suspect: true})
		return
	}
}

func countWords(messages []Message) int {
	count := 0
	add := func(text string) {
		for range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			count++
		}
	}
	for _, m := range messages {
		add(m.Content)
		for _, call := range m.ToolCalls {
			add(call.Function.Arguments)
		}
	}
	return count
}
