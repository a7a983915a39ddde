package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

const reactFormat = `
Work in steps. To use a tool, reply with exactly these two lines and stop:

Thought: what you need to learn next
Action: tool_name("value", name=value)

Arguments are literals: quoted strings, numbers, true or false. The result comes back as "Observation:". Never write an observation yourself. When you know enough, reply:

Thought: what you conclude
Final Answer: one JSON object
`

const (
	toolsFormat = "Use the tools to find out what you need. When you know enough, reply with one JSON object and nothing else.\n"
	answerOnly  = "Reply with the answer's JSON object and nothing else."
	oneRepair   = "You have one more try. Use the tools if you need to, and then give the whole answer again, or a different one."
)

func systemPrompt(task Task, mode Mode) string {
	var prompt strings.Builder
	prompt.WriteString(task.System + "\n\n")
	if mode == Tools {
		prompt.WriteString(toolsFormat)
	} else {
		prompt.WriteString("Tools:\n")
		for _, tool := range task.Tools {
			fmt.Fprintf(&prompt, "- %s: %s\n", tool.signature(), tool.Description)
			for _, p := range tool.Params {
				if p.Description != "" {
					fmt.Fprintf(&prompt, "  %s: %s\n", p.Name, p.Description)
				}
			}
		}
		prompt.WriteString(reactFormat)
	}
	var schema bytes.Buffer
	if json.Compact(&schema, task.AnswerSchema) == nil {
		prompt.WriteString("\nThe answer's JSON Schema: " + schema.String())
	}
	return strings.TrimSpace(prompt.String())
}

func nudge(mode Mode) string {
	if mode == Tools {
		return "Your reply was empty. Call a tool, or reply with the answer's JSON object."
	}
	return `Your reply has no action. Reply with "Action: tool_name(arguments)", or with "Final Answer:" and the JSON object.`
}
