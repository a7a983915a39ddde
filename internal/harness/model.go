package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/agent"
	"salve/internal/llm"
	"salve/internal/prose"
)

// This file lets a model play the roles. What it says is only ever a proposal or
// a comment: no answer has a field that skips an item or sets an outcome.

// maxRemark bounds the text that is kept of an answer.
const maxRemark = 600

// ask decodes the model's answer into answer, and reports whether check took it.
func ask[T any](ctx context.Context, s *session, role string, task agent.Task, check func(T) error) (answer T, ok bool) {
	if s.job.Agent == nil || s.modelDown {
		return answer, false
	}
	task.Check = func(text json.RawMessage) (bool, error) {
		var candidate T
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&candidate)
		if err != nil {
			_ = s.emit(ctx, Event{Kind: Refused, By: byModel, Text: fmt.Sprintf("the %s's answer is not of the form asked for: %v", role, err)})
		} else if err = check(candidate); err == nil {
			answer, ok = candidate, true
		}
		return err == nil, err
	}
	switch _, err := s.job.Agent.Run(ctx, task); {
	case errors.Is(err, llm.ErrEndpoint):
		s.modelDown = true
		s.note(ctx, "rules play the roles from here on: "+err.Error())
	case err != nil:
		s.note(ctx, fmt.Sprintf("rules play the %s this time: %v", role, err))
	default:
		return answer, ok
	}
	return answer, false
}

func remark(text string) string {
	return prose.Clip(strings.Join(strings.Fields(text), " "), maxRemark, "…")
}

func required(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s must not be empty", field)
	}
	return nil
}

func (s *session) chooseInvariants(ctx context.Context, c retryCase) Event {
	type answer struct {
		Invariants []Action `json:"invariants"`
		Others     []string `json:"others"`
	}
	a, ok := ask(ctx, s, "Architect", s.invariantsTask(c), func(a answer) error {
		if len(a.Invariants) > mostActions {
			return fmt.Errorf("name at most %d invariants", mostActions)
		}
		return nil
	})
	if !ok {
		return Event{By: byRules}
	}
	return Event{By: byModel, Actions: a.Invariants, Text: remark(strings.Join(a.Others, "; "))}
}

func (s *session) askWorker(ctx context.Context, c retryCase) (approach, bool) {
	type answer struct {
		Actions   []Action `json:"actions"`
		Mechanism string   `json:"mechanism"`
	}
	a, ok := ask(ctx, s, "Worker", s.workerTask(c), func(a answer) error {
		if err := s.permit(ctx, a.Actions, c.entries); err != nil {
			_ = s.emit(ctx, Event{Kind: Refused, Keys: keysOf(c.entries), By: byModel, Actions: a.Actions[:min(len(a.Actions), mostActions)], Text: remark(err.Error())})
			return err
		}
		if len(a.Actions) == 0 || c.tried(a.Actions) {
			return errors.New("name at least one action, and not just those of an attempt that has failed")
		}
		return required("mechanism", a.Mechanism)
	})
	if !ok {
		return approach{}, false
	}
	next := approach{strategy: signature(a.Actions), mechanism: remark(a.Mechanism), by: byModel, actions: a.Actions}
	for _, known := range s.candidates(c) {
		if signature(known.actions) == signature(a.Actions) {
			next.strategy, next.tips = known.strategy, known.tips
			break
		}
	}
	return next, true
}

func (s *session) reflect(ctx context.Context, c retryCase) Event {
	type answer struct {
		Explanation string `json:"explanation"`
	}
	e := Event{Kind: Reflected, Keys: keysOf(c.entries), By: byRules, Text: s.reflectByRules(c)}
	if a, ok := ask(ctx, s, "Reflector", s.reflectorTask(c), func(a answer) error { return required("explanation", a.Explanation) }); ok {
		e.By, e.Text = byModel, remark(a.Explanation)
	}
	return e
}

func (s *session) decide(ctx context.Context, c retryCase, why string) Event {
	type answer struct {
		Decision Decision `json:"decision"`
		Reason   string   `json:"reason"`
	}
	a, ok := ask(ctx, s, "Architect", s.decisionTask(c, why), func(a answer) error {
		if !slices.Contains([]Decision{Continue, Pivot, Escalate}, a.Decision) {
			err := fmt.Errorf("the decision must be %s, %s or %s, not %q", Continue, Pivot, Escalate, remark(string(a.Decision)))
			_ = s.emit(ctx, Event{Kind: Refused, Keys: keysOf(c.entries), By: byModel, Text: err.Error()})
			return err
		}
		return required("reason", a.Reason)
	})
	if !ok {
		return s.decideByRules(ctx, c, why)
	}
	return c.decided(byModel, a.Decision, remark(a.Reason))
}

// audit asks a model only if there was a hard case. The figures are always the rules'.
func (s *session) audit(ctx context.Context) Event {
	type answer struct {
		Summary string `json:"summary"`
	}
	e := Event{Kind: Audited, By: byRules, Text: s.auditByRules()}
	if !slices.ContainsFunc(s.entries, func(e *entry) bool { return len(e.attempts) > 0 }) {
		return e
	}
	if a, ok := ask(ctx, s, "Auditor", s.auditorTask(e.Text), func(a answer) error { return required("summary", a.Summary) }); ok {
		e.By, e.Text = byModel, e.Text+" The model says: "+remark(a.Summary)
	}
	return e
}
