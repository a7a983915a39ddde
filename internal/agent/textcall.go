package agent

import (
	"regexp"
	"strings"
	"sync"
)

var (
	taggedCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)<function=(\w+)>(.*?)(?:</function>|$)|\[TOOL_CALLS\](\w+)(?:\[ARGS\])?([^\n]*)`)
	})
	taggedArgument = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)<parameter=(\w+)>(.*?)</parameter>`)
	})
)

// callsInText recovers tool calls that a server left in the content, in the
// forms that models are trained on: tags, JSON objects, or a Python call.
func callsInText(text string, isTool func(string) bool) []call {
	var calls []call
	for _, m := range taggedCall().FindAllStringSubmatch(text, -1) {
		c := call{tool: m[1] + m[3], args: argumentList{named: map[string]any{}}}
		for _, argument := range taggedArgument().FindAllStringSubmatch(m[2], -1) {
			c.args.named[argument[1]] = strings.TrimSpace(argument[2])
		}
		if len(c.args.named) == 0 {
			c.args, c.err = parseArguments(m[2] + m[4])
		}
		calls = append(calls, c)
	}
	if calls != nil {
		return calls
	}
	for _, object := range findObjects(text) {
		if c, ok := callInObject(object); ok && isTool(c.tool) {
			calls = append(calls, c)
		}
	}
	if calls != nil {
		return calls
	}
	bare := strings.TrimLeft(strings.TrimPrefix(strings.TrimSpace(text), "<|python_tag|>"), "[")
	if c, _ := parseAction(bare); c.err == nil && isTool(c.tool) {
		return []call{c}
	}
	return nil
}

// callInObject reads {"name": ..., "arguments": ...} and its variants.
func callInObject(object map[string]any) (c call, ok bool) {
	if inner, nested := object["function"].(map[string]any); nested {
		object = inner
	}
	for _, key := range []string{"name", "tool", "function", "action"} {
		if c.tool, ok = object[key].(string); ok {
			break
		}
	}
	for _, key := range []string{"arguments", "parameters", "args", "input", "action_input"} {
		switch arguments := object[key].(type) {
		case map[string]any:
			c.args.named = arguments
		case []any:
			c.args.positional = arguments
		case string:
			c.args, c.err = parseArguments(arguments)
		}
	}
	return c, ok
}
