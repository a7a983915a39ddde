package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"salve/internal/llm"
)

// A model that makes no move after this many nudges in a row is made to answer.
const mostNudges = 2

// A conversation is one attempt at a task, in one protocol.
type conversation struct {
	*run
	mode Mode
	history
	result Result
}

func (r *run) converse(ctx context.Context, mode Mode) (*Result, error) {
	c := &conversation{run: r, mode: mode}
	c.add(Message{Role: llm.System, Content: r.agent.Model.Redact(systemPrompt(r.task, mode))})
	c.add(Message{Role: llm.User, Content: r.agent.Model.Redact(r.task.Prompt)})

	working, stopWorking := context.WithDeadline(ctx, r.began.Add(r.limits.Time))
	defer stopWorking()
	closing, stopClosing := context.WithDeadline(ctx, r.began.Add(r.limits.Time+r.limits.Time/2))
	defer stopClosing()

	err := c.answer(working, closing)
	c.result.Shown = c.shown()
	if err == nil {
		err = c.repair(ctx, working, closing)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && !errors.Is(err, llm.ErrEndpoint) {
		err = fmt.Errorf("%w within the time limit of %s", ErrNoAnswer, r.limits.Time)
	}
	c.result.Mode, c.result.Transcript = mode, c.messages
	return &c.result, err
}

// answer lets the model work until it has given a valid answer.
func (c *conversation) answer(working, closing context.Context) error {
	last, why, err := c.investigate(working)
	switch {
	case err != nil:
		return err
	case why != "":
		return c.force(closing, why)
	}
	return c.settle(closing, last)
}

// repair sends back an answer that the task's review refuses. If no other valid
// answer follows, the refused one remains the result.
func (c *conversation) repair(ctx, working, closing context.Context) error {
	if c.task.Review == nil || c.reviewed || !c.result.confident || c.limitReached() != "" {
		return nil
	}
	fault := c.task.Review(c.result.Answer, c.result.Shown)
	if fault == nil {
		return nil
	}
	refused := c.result
	// Some chat templates drop earlier reasoning at a user's turn, so the prompt may rightly shrink.
	c.reviewed, c.promptTokens = true, 0
	c.emit(c.mode, Notice, "the answer is refused: "+fault.Error())
	c.tell(c.agent.Model.Redact(fmt.Sprintf("Your answer is refused: %v.\n%s", fault, oneRepair)))
	switch err := c.answer(working, closing); {
	case err == nil:
		c.result.Shown = c.shown()
	case errors.Is(err, llm.ErrEndpoint) || ctx.Err() != nil:
		c.result.Answer = nil
		return err
	default:
		c.result = refused
	}
	return nil
}

// investigate runs tools until the model tries to answer, and returns that
// move. If it has to stop sooner, it returns why.
func (c *conversation) investigate(ctx context.Context) (last move, why string, err error) {
	for nudges := 0; ; {
		if why := c.limitReached(); why != "" {
			return move{}, why, nil
		}
		reply, err := c.ask(ctx, c.stepRequest())
		if errors.Is(err, context.DeadlineExceeded) && c.limitReached() != "" {
			continue
		} else if err != nil {
			return move{}, "", err
		}
		m := c.readMove(reply)
		c.emit(c.mode, Thought, m.thought)
		if len(m.calls) > 0 {
			nudges = 0
			c.act(ctx, m)
			continue
		}
		c.say(m.text)
		// With tool calling, any text that calls no tool is meant as the answer.
		if m.final || c.mode == Tools && m.text != "" {
			return m, "", nil
		}
		if nudges++; nudges > mostNudges {
			return move{}, "the model takes no action", nil
		}
		c.emit(c.mode, Notice, "the reply has no action; nudging")
		c.tell(nudge(c.mode))
	}
}

func (c *conversation) stepRequest() llm.Request {
	if c.mode == ReAct {
		return llm.Request{Stop: []string{"\nObservation:", "\n**Observation"}}
	}
	var req llm.Request
	for _, tool := range c.task.Tools {
		req.Tools = append(req.Tools, llm.Function{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema()})
	}
	return req
}

// ask sends the conversation, shrinking it for as long as it does not fit.
func (c *conversation) ask(ctx context.Context, req llm.Request) (llm.Reply, error) {
	req.MaxTokens = c.limits.replyTokens()
	if req.Schema != nil {
		req.MaxTokens = max(req.MaxTokens, 256) // a cut answer is no answer
	}
	for {
		req.Messages = c.messages
		if req.Schema == nil { // without its tools, a prompt is rightly shorter
			req.Continues = c.promptTokens
		}
		reply, err := c.agent.Model.Chat(ctx, req)
		c.tokens += reply.Tokens
		if err == nil {
			c.steps++
			c.promptTokens, c.reasoning = reply.PromptTokens, reply.Reasoning
			c.emit(c.mode, Thought, reply.Reasoning)
		}
		if !errors.Is(err, llm.ErrTooLong) || !c.shrink() {
			return reply, err
		}
		c.emit(c.mode, Notice, "the conversation does not fit the model's context; shortening tool results")
	}
}

func (c *conversation) readMove(reply llm.Reply) move {
	if len(reply.ToolCalls) == 0 {
		return parseMove(reply.Content, c.isTool)
	}
	text := cutObservation(reply.Content)
	m := move{text: text, thought: thoughtIn(text)}
	for _, native := range reply.ToolCalls {
		args, err := parseArguments(native.Function.Arguments)
		if native.Function.Arguments == "null" {
			args = argumentList{}
		}
		m.calls = append(m.calls, call{tool: native.Function.Name, args: args, err: err, id: native.ID, extra: native.Extra})
	}
	return m
}

// settle takes the model's answer, or asks once for a valid one.
func (c *conversation) settle(ctx context.Context, m move) error {
	fault := c.accept(m.answers)
	if fault == nil {
		return nil
	}
	c.emit(c.mode, Notice, "asking again: "+fault.Error())
	err := c.demand(ctx, fmt.Sprintf("That is not a valid answer: %v. %s", fault, answerOnly))
	// Prose and no call is how a server that drops tools without a word shows.
	if c.mode == Tools && m.answers == nil && len(c.observations) == 0 {
		c.result.confident = false
	}
	return err
}

func (c *conversation) force(ctx context.Context, why string) error {
	c.emit(c.mode, Notice, why+"; forcing an answer")
	c.result.Forced = true
	return c.demand(ctx, "Stop here: no more tools can be used. Give your best answer from what you have seen. "+answerOnly)
}

// demand asks for the answer alone, under constrained decoding.
func (c *conversation) demand(ctx context.Context, instruction string) error {
	c.tell(instruction)
	schema := c.task.AnswerSchema
	if schema == nil {
		schema = json.RawMessage(`{"type":"object"}`)
	}
	reply, err := c.ask(ctx, llm.Request{Schema: schema})
	if err != nil {
		return err
	}
	text := cutObservation(reply.Content)
	c.say(text)
	if fault := c.accept(answersIn(text)); fault != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, fault)
	}
	return nil
}

// accept records the last candidate that passes the task's check.
func (c *conversation) accept(candidates []json.RawMessage) error {
	var fault error
	for _, candidate := range slices.Backward(candidates) {
		// Decoding may have turned an escaped key into a plain one.
		answer := json.RawMessage(c.agent.Model.Redact(string(candidate)))
		confident, err := true, error(nil)
		if c.task.Check != nil {
			confident, err = c.task.Check(answer)
		}
		if err == nil {
			c.result.Answer, c.result.confident = answer, confident && !c.result.Forced
			c.emit(c.mode, Answer, string(answer))
			return nil
		}
		fault = cmp.Or(fault, err)
	}
	return cmp.Or(fault, errors.New("the reply holds no complete JSON object"))
}
