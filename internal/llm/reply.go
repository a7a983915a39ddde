package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// completion is a chat reply. Fields whose type varies by server stay raw.
type completion struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content          json.RawMessage
			Reasoning        json.RawMessage
			ReasoningContent json.RawMessage `json:"reasoning_content"`
			ToolCalls        []struct {
				ID       json.RawMessage
				Extra    json.RawMessage `json:"extra_content"`
				Function struct {
					Name      string
					Arguments json.RawMessage
				}
			} `json:"tool_calls"`
		}
	}
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

func (c *Client) readReply(body []byte) (Reply, error) {
	var wire completion
	if json.Unmarshal(body, &wire) != nil || len(wire.Choices) == 0 {
		return Reply{}, c.unexpected("a chat completion", body)
	}
	c.answered.Store(true)
	message := wire.Choices[0].Message
	answer, thinking := splitReasoning(c.Redact(textOf(message.Content)))
	reasoning := strings.TrimSpace(c.Redact(cmp.Or(textOf(message.ReasoningContent), textOf(message.Reasoning))))
	if answer == reasoning {
		answer = "" // some servers fill empty content with the reasoning
	}
	reply := Reply{
		Content:      answer,
		Reasoning:    cmp.Or(reasoning, thinking),
		PromptTokens: max(wire.Usage.Prompt, 0),
		Tokens:       max(wire.Usage.Prompt, 0) + max(wire.Usage.Completion, 0),
		cutShort:     wire.Choices[0].FinishReason == "length",
	}
	for _, call := range message.ToolCalls {
		arguments := string(call.Function.Arguments) // an object, on some servers
		_ = json.Unmarshal(call.Function.Arguments, &arguments)
		if c.Redact(string(call.Extra)) != string(call.Extra) {
			call.Extra = nil
		}
		reply.ToolCalls = append(reply.ToolCalls, ToolCall{
			ID:       c.Redact(textOf(call.ID)),
			Type:     "function",
			Function: FunctionCall{Name: c.Redact(call.Function.Name), Arguments: c.Redact(arguments)},
			Extra:    call.Extra,
		})
	}
	return reply, nil
}

// unexpected is the error for a 200 whose body is not what was asked for.
func (c *Client) unexpected(want string, body []byte) error {
	got := c.readRefusal(http.StatusOK, body).message
	if c.answered.Load() {
		return fmt.Errorf("the model endpoint's reply is not %s: %s", want, got)
	}
	return fmt.Errorf("%w: the reply of %s is not %s: %s; check the URL", ErrEndpoint, c.address(), want, got)
}

// textOf reads a string, or the text in a list of typed parts.
func textOf(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(raw, &parts) != nil {
		return ""
	}
	var joined strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			joined.WriteString(part.Text)
		}
	}
	return joined.String()
}

var (
	thinkingStarts = lazy(`(?i)<(think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis<\|message\|>`)
	thinkingEnds   = lazy(`(?i)</(think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>`)
)

// splitReasoning separates inline reasoning from the answer after it. The
// opening tag is missing when the chat template wrote it, and the closing one
// when the model was stopped.
func splitReasoning(content string) (answer, reasoning string) {
	answer = content
	if ends := thinkingEnds().FindAllStringIndex(content, -1); ends != nil {
		last := ends[len(ends)-1]
		reasoning, answer = content[:last[0]], content[last[1]:]
	}
	if start := thinkingStarts().FindStringIndex(answer); start != nil {
		reasoning, answer = reasoning+answer[start[0]:], answer[:start[0]]
	}
	return strings.TrimSpace(answer), strings.TrimSpace(thinkingStarts().ReplaceAllString(reasoning, ""))
}
