package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/llm"
)

// Calls past this many in one reply are dropped.
const mostCalls = 8

// act runs a move's calls, and adds them and their results to the conversation.
func (c *conversation) act(ctx context.Context, m move) {
	calls := m.calls[:min(len(m.calls), mostCalls)]
	if c.mode == ReAct {
		calls = calls[:1]
	}
	turn := len(c.messages)
	c.add(Message{Role: llm.Assistant, Content: m.thought, Reasoning: c.reasoning})
	for _, requested := range calls {
		tool, args, err := c.resolve(requested)
		arguments := c.agent.Model.Redact(string(toJSON(args)))
		action := requested.tool + "(" + arguments + ")"
		c.emit(c.mode, Action, action)

		result := Message{Role: llm.User}
		if c.mode == ReAct {
			c.messages[turn].Content = cmp.Or(m.text, "Action: "+action)
		} else {
			// The arguments go back as valid JSON, or servers refuse the next request.
			native := llm.ToolCall{
				ID: c.distinctID(requested.id), Type: "function", Extra: requested.extra,
				Function: llm.FunctionCall{Name: cmp.Or(requested.tool, "unknown"), Arguments: arguments},
			}
			c.messages[turn].ToolCalls = append(c.messages[turn].ToolCalls, native)
			result = Message{Role: llm.Tool, ToolCallID: native.ID}
		}

		var output string
		if err == nil {
			output, err = tool.Run(ctx, args)
		}
		if err != nil {
			output = "Error: " + err.Error()
		}
		output = c.agent.Model.Redact(output)
		c.emit(c.mode, Observation, output)
		c.observe(result, observation{text: output, failed: err != nil})
	}
}

// resolve finds a call's tool and binds its arguments, which are never nil.
func (c *conversation) resolve(requested call) (Tool, Args, error) {
	var names []string
	for _, tool := range c.task.Tools {
		if tool.Name != requested.tool {
			names = append(names, tool.Name)
			continue
		}
		if requested.err != nil {
			return tool, Args{}, fmt.Errorf("%w; call it as %s, with literal values", requested.err, tool.signature())
		}
		args, err := tool.bind(requested.args)
		if err != nil {
			return tool, Args{}, err
		}
		return tool, args, nil
	}
	return Tool{}, Args{}, fmt.Errorf("there is no tool %q; the tools are %s", requested.tool, strings.Join(names, ", "))
}

func (c *conversation) isTool(name string) bool {
	return slices.ContainsFunc(c.task.Tools, func(t Tool) bool { return t.Name == name })
}

// distinctID keeps the server's id for a call, unless it is empty or taken.
func (c *conversation) distinctID(id string) string {
	taken := map[string]bool{"": true}
	for _, message := range c.messages {
		for _, earlier := range message.ToolCalls {
			taken[earlier.ID] = true
		}
	}
	for n := len(taken); taken[id]; n++ {
		id = fmt.Sprintf("call%05d", n) // Mistral wants nine letters and digits
	}
	return id
}
