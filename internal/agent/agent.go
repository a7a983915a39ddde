// Package agent runs a model in a loop with tools until it gives a checked
// answer. It knows nothing of what the tools or the answer mean.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"salve/internal/llm"
)

// ErrNoAnswer is wrapped when the model gave no valid answer, though asked again.
var ErrNoAnswer = errors.New("the model gave no valid answer")

// A Mode is a protocol for tool use.
type Mode string

// The modes.
const (
	Tools Mode = "tools" // the provider's tool calling
	ReAct Mode = "react" // plain text, for any chat endpoint
	Auto  Mode = "auto"  // Tools, then ReAct if that gives no confident answer
)

// A Message is one turn of a transcript, in the chat format.
type Message = llm.Message

// A Task is a question for the model.
type Task struct {
	System string
	Prompt string
	Tools  []Tool
	// AnswerSchema describes the answer, a JSON object. The model is shown it,
	// and where the server can, repaired and forced answers are held to it.
	AnswerSchema json.RawMessage
	// Check alone validates an answer, since servers may ignore the schema. Its
	// error goes to the model, which gets one more try. Nil accepts any object.
	Check func(json.RawMessage) (confident bool, err error)
	// Review, which may be nil, gets a valid and confident answer with the tool results
	// that stood behind it. Once in a run its error goes to the model, which may use
	// more tools and answer again. The caller judges the last answer for itself.
	Review func(answer json.RawMessage, shown []string) error
}

// Limits bound one Run, over both protocols. When one is reached the model is
// asked once more, without tools, for its best answer. Zero means the default.
type Limits struct {
	Steps  int           // replies of the model
	Tokens int           // prompts and replies, summed over all requests
	Time   time.Duration // the forced answer gets up to half as much again
}

// The default limits.
const (
	DefaultSteps  = 12
	DefaultTokens = 100_000
	DefaultTime   = 5 * time.Minute
)

// replyTokens keeps one rambling reply from using up the budget.
func (l Limits) replyTokens() int { return min(max(l.Tokens/24, 48), 4096) }

// An Agent runs tasks. It is safe for concurrent use if Observe is.
type Agent struct {
	Model   *llm.Client
	Mode    Mode // "": Auto
	Limits  Limits
	Observe func(Event) // may be nil
}

// An Event is one thing that happened in a run. Its text is untrusted.
type Event struct {
	Kind    EventKind
	Mode    Mode
	Step    int
	Text    string
	Elapsed time.Duration // since the run began
	Tokens  int           // spent so far
}

// An EventKind says what an event's text is.
type EventKind string

// The kinds of event.
const (
	Thought     EventKind = "thought"
	Action      EventKind = "action"      // name({arguments})
	Observation EventKind = "observation" // the tool's result, or its error
	Answer      EventKind = "answer"
	Notice      EventKind = "notice" // a nudge, a repair, a limit, a change of protocol
)

// A Result is the outcome of a run.
type Result struct {
	Answer json.RawMessage // nil with an error
	Forced bool            // the model was made to answer; take it as of low confidence
	Mode   Mode            // Tools or ReAct: the protocol of Transcript
	Steps  int             // over the whole run
	Tokens int
	// Transcript is the conversation that gave Answer, or else the last one.
	Transcript []Message
	// Shown holds the tool results that the model had before it when it
	// answered. Errors, and text removed to fit its context, are not among them.
	Shown []string

	confident bool
}

// Run puts the task to the model. The Result is never nil.
func (a *Agent) Run(ctx context.Context, task Task) (*Result, error) {
	r := &run{agent: a, task: task, began: time.Now(), limits: Limits{
		Steps:  cmp.Or(a.Limits.Steps, DefaultSteps),
		Tokens: cmp.Or(a.Limits.Tokens, DefaultTokens),
		Time:   cmp.Or(a.Limits.Time, DefaultTime),
	}}
	result, err := r.inMode(ctx, cmp.Or(a.Mode, Auto))
	result.Steps, result.Tokens = r.steps, r.tokens
	return result, err
}

// A run is the budget that a task's conversations share.
type run struct {
	agent  *Agent
	task   Task
	limits Limits
	began  time.Time
	steps  int
	tokens int
	// reviewed is set once an answer has been sent back.
	reviewed bool
}

func (r *run) inMode(ctx context.Context, mode Mode) (*Result, error) {
	switch mode {
	case Auto:
		return r.auto(ctx)
	case Tools, ReAct:
		result, err := r.converse(ctx, mode)
		if errors.Is(err, llm.ErrNoTools) {
			err = fmt.Errorf("%w: %w; use the mode %s or %s", llm.ErrEndpoint, err, ReAct, Auto)
		}
		return result, err
	}
	return &Result{}, fmt.Errorf("unknown agent mode %q", mode)
}

func (r *run) auto(ctx context.Context) (*Result, error) {
	first, err := r.converse(ctx, Tools)
	if first.confident || errors.Is(err, llm.ErrEndpoint) || ctx.Err() != nil || r.limitReached() != "" {
		return first, err
	}
	why := "the answer is not confident"
	if err != nil {
		why = err.Error()
	}
	r.emit(ReAct, Notice, "changing to ReAct: "+why)
	second, secondErr := r.converse(ctx, ReAct)
	if err == nil && !second.confident && ctx.Err() == nil {
		return first, nil
	}
	return second, secondErr
}

// limitReached names the limit that the run has reached, if any.
func (r *run) limitReached() string {
	switch {
	case r.steps >= r.limits.Steps:
		return "the step limit is reached"
	case r.tokens >= r.limits.Tokens:
		return "the token limit is reached"
	case time.Since(r.began) >= r.limits.Time:
		return "the time limit is reached"
	}
	return ""
}

func (r *run) emit(mode Mode, kind EventKind, text string) {
	if r.agent.Observe != nil && text != "" {
		r.agent.Observe(Event{Kind: kind, Mode: mode, Step: r.steps, Text: text, Elapsed: time.Since(r.began), Tokens: r.tokens})
	}
}
