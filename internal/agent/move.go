package agent

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"salve/internal/lists"
)

// A move is what a reply amounts to: calls, an answer, or neither.
type move struct {
	text    string // the part of the reply that counts, and stays in the conversation
	thought string
	calls   []call
	answers []json.RawMessage // the objects that may be the answer
	final   bool              // the model meant to answer
}

// A call is a request for a tool, or a failed attempt at one.
type call struct {
	tool  string
	args  argumentList
	err   error
	id    string
	extra json.RawMessage
}

// header matches "Action:", "**Action:**", "### Action 2:" and the like. In
// the middle of a line, only the capitalised words count.
var header = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^[ \t>#*_-]*((?i:action|observation|final[ _]answer))|[ \t][*_]*(Action|Observation|Final Answer))` +
		`(?: ?\d+)?[*_]*[ \t]*:[*_]*|^[ \t]*[#*]+[ \t]*(Action|Observation|Final Answer)[* \t\r]*$`)
})

var (
	thoughtHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[\s#*_]*thought(?: ?\d+)?[*_]*:[*_]*`) })
	inputHeader   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)^[\\s#*_`]*action[ _]input[*_]*:[*_]*") })
	openingMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:```[a-z_]*[ \t\r]*\n|[\\s`*])*") })
)

// parseMove reads a reply in the ReAct format. The first action or final
// answer counts. Whatever follows an action, and everything from an
// "Observation:" on, is the model's invention and is dropped.
func parseMove(text string, isTool func(string) bool) move {
	var failed []call
	for _, at := range header().FindAllStringSubmatchIndex(text, 64) {
		before, after := text[:at[0]], text[at[1]:]
		if at[4] >= 0 && strings.Count(before, "{") > strings.Count(before, "}") {
			continue // words in a JSON string
		}
		kind := strings.ToLower(text[max(at[2], at[4], at[6]):][:1])
		if kind == "o" {
			text = before
			break
		}
		if kind == "f" {
			after = cutObservation(after)
			answers := answersIn(after)
			return move{text: text[:at[1]] + after, thought: thoughtIn(before), answers: answers[:min(len(answers), 1)], final: true}
		}
		c, rest := parseAction(after)
		if c.err == nil || isTool(c.tool) {
			return move{text: text[:len(text)-len(rest)], thought: thoughtIn(before), calls: []call{c}}
		}
		if at[4] < 0 && failed == nil { // "Action: none" may yet lead to an answer
			failed = []call{c}
		}
	}
	m := move{text: strings.TrimSpace(text), calls: callsInText(text, isTool)}
	if m.calls == nil {
		m.answers = answersIn(text)
		// An object in the middle of a thought is no sign that the model is done.
		m.final = m.answers != nil && strings.HasSuffix(strings.TrimRight(text, "` \t\r\n"), "}")
	}
	if m.calls == nil && !m.final {
		m.thought = thoughtIn(text)
		if m.answers == nil {
			m.calls = failed
		}
	}
	return m
}

// cutObservation ends text before a line that starts an observation.
func cutObservation(text string) string {
	for _, at := range header().FindAllStringSubmatchIndex(text, -1) {
		if start := max(at[2], at[6]); start >= 0 && strings.EqualFold(text[start:start+1], "o") {
			return text[:at[0]]
		}
	}
	return text
}

// parseAction reads `name(arguments)`, `name {object}`, a name with an
// "Action Input:" line, or a call in JSON. It returns the text after it.
func parseAction(text string) (c call, rest string) {
	s := scanner{rest: text[len(openingMarkup().FindString(text)):]}
	if s.take("{") {
		object, err := s.object()
		if c, ok := callInObject(object); ok && err == nil {
			return c, s.rest
		}
		return call{err: errActionFormat}, s.rest
	}
	c.tool = s.name()
	s.rest = strings.TrimLeft(s.rest, "`*")
	afterName := s.rest
	switch input := inputHeader().FindString(s.rest); {
	case c.tool == "":
		c.err = errActionFormat
	case input != "":
		s.rest = s.rest[len(input):]
		s.rest = s.rest[len(openingMarkup().FindString(s.rest)):]
		var value any
		if value, c.err = s.value(); c.err == nil {
			c.args, c.err = parseArguments(string(toJSON(value)))
		}
	case s.take("("):
		c.args, c.err = s.arguments()
	case s.take("{"):
		c.args.named, c.err = s.object()
	default:
		c.err, s.rest = errActionFormat, afterName
	}
	if c.err != nil { // keep the faulty line, so that the model sees its mistake
		line, _, _ := strings.Cut(s.rest, "\n")
		line, _, _ = strings.Cut(line, "Observation")
		s.rest = s.rest[len(line):]
	}
	return c, s.rest
}

var errActionFormat = errors.New(`write the action as tool_name("value", name=value)`)

func thoughtIn(text string) string {
	return strings.TrimSpace(thoughtHeader().ReplaceAllString(text, ""))
}

func answersIn(text string) []json.RawMessage {
	return lists.Map(findObjects(text), func(object map[string]any) json.RawMessage { return toJSON(object) })
}
