package agent

import (
	"cmp"
	"strings"

	"salve/internal/llm"
)

// A history is the messages of a conversation, and the tool results in them.
type history struct {
	messages     []Message
	observations []observation
	promptTokens int // the server's count for the last request; 0 after shrinking
	// reasoning is that of the model's last reply.
	reasoning string
}

// An observation is a tool's result, as far as it is still in the messages.
type observation struct {
	message int
	text    string
	failed  bool
	cut     bool
	after   string // an instruction that shares its message
}

func (h *history) add(m Message) { h.messages = append(h.messages, m) }

// say adds a turn of the model. Some servers refuse an empty one.
func (h *history) say(text string) {
	h.add(Message{Role: llm.Assistant, Content: cmp.Or(strings.TrimSpace(text), "(no reply)"), Reasoning: h.reasoning})
}

// tell adds an instruction. Some chat templates refuse two user turns in a
// row, so it joins the last message if that is one.
func (h *history) tell(instruction string) {
	last := len(h.messages) - 1
	if h.messages[last].Role != llm.User {
		h.add(Message{Role: llm.User, Content: instruction})
		return
	}
	h.messages[last].Content += "\n\n" + instruction
	if n := len(h.observations) - 1; n >= 0 && h.observations[n].message == last {
		h.observations[n].after = "\n\n" + instruction
	}
}

// observe adds a tool's result as the content of m.
func (h *history) observe(m Message, o observation) {
	o.message = len(h.messages)
	h.add(m)
	h.observations = append(h.observations, o)
	h.render(o)
}

func (h *history) render(o observation) {
	m := &h.messages[o.message]
	m.Content = cmp.Or(o.text, "(no output)")
	if o.cut {
		m.Content = o.text + "[cut to fit the context]"
	}
	if m.Role == llm.User {
		m.Content = "Observation: " + m.Content + o.after
	}
}

// shrink halves the tool results, at line ends, taking from the longest first.
// It reports false when there is nothing left worth cutting.
func (h *history) shrink() bool {
	const notWorthCutting = 200
	total, longest := 0, 0
	for _, o := range h.observations {
		total, longest = total+len(o.text), max(longest, len(o.text))
	}
	if longest <= notWorthCutting {
		return false
	}
	keep := longest
	for kept := total; kept > total/2 && keep > notWorthCutting; {
		keep, kept = max(keep*3/4, notWorthCutting), 0
		for _, o := range h.observations {
			kept += min(len(o.text), keep)
		}
	}
	for i := range h.observations {
		if o := &h.observations[i]; len(o.text) > keep {
			o.text, o.cut = o.text[:strings.LastIndexByte(o.text[:keep], '\n')+1], true
			h.render(*o)
		}
	}
	h.promptTokens = 0
	return true
}

func (h *history) shown() []string {
	var shown []string
	for _, o := range h.observations {
		if !o.failed && o.text != "" {
			shown = append(shown, o.text)
		}
	}
	return shown
}
