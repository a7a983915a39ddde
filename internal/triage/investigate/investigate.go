// Package investigate puts the findings that analysis left open to a model,
// checks what it claims, and applies what it may decide.
package investigate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"salve/internal/agent"
	"salve/internal/deploy"
	"salve/internal/lists"
	"salve/internal/llm"
	"salve/internal/notes"
	"salve/internal/secret"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/triage"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// giveUpAfter is how many findings may go unanswered, with none answered, before
// the model is taken to be of no use.
const giveUpAfter = 5

// Config says whom to ask, about what, and within which limits.
type Config struct {
	Model  *llm.Client
	Mode   agent.Mode
	Limits agent.Limits
	Scope  Scope
	// Parallel is the most conversations at once, and MaxFindings the most in a
	// run. Zero is no limit.
	Parallel, MaxFindings int
	Tools                 toolbox.Config
	// Notes and Deployment may be nil.
	Notes      *notes.Set
	Deployment *deploy.Deployment

	// CacheDir keeps opinions. AskAgain replaces them without reading them.
	CacheDir string
	AskAgain bool
	// Context is whatever else an answer depends on, such as the endpoint.
	// It must marshal as JSON.
	Context any

	// History gets the transcripts, as those of the run RunID, unless that is empty.
	History *store.Store
	RunID   string
	// Secrets are kept out of the prompts.
	Secrets *secret.Masker
	// Observe gets each step as it happens, from several goroutines. It may be nil.
	Observe func(vuln.Finding, agent.Event)
	Status  status.Sink
}

type run struct {
	Config
	cache cache
	// deployed is the prompts' summary of the deployment.
	deployed string
	journal  *journal

	mu         sync.Mutex
	answered   int
	unanswered []error
	// stopped is why the model is asked no more, or nil.
	stopped error
}

// Run gives the findings in scope an opinion, and updates result. A fault of the
// model is a warning, and leaves the verdicts as they were. It fails only when
// ctx ends.
func Run(ctx context.Context, result *triage.Result, config Config) error {
	started := time.Now()
	result.Agent = &triage.AgentSummary{Model: config.Model.Model()}
	var selected []*vuln.Finding
	for i := range result.Findings {
		if config.Scope.covers(result.Findings[i].Verdict) {
			selected = append(selected, &result.Findings[i])
		}
	}
	if len(selected) == 0 {
		return nil
	}
	config.Tools.Findings = slices.Clone(result.Findings)
	r := &run{Config: config}
	r.deployed = r.describeDeployment()
	var err error
	if r.cache, err = r.openCache(); err != nil {
		return err
	}
	r.journal = &journal{history: config.History, run: config.RunID, status: config.Status}
	r.askAll(ctx, selected)

	summary := result.Agent
	summary.Run, summary.Selected, summary.Seconds = r.journal.run, len(selected), secondsSince(started)
	for _, f := range selected {
		tally(summary, f.Opinion)
	}
	summary.GaveUp = r.stopped != nil
	if ctx.Err() == nil {
		r.warn(summary)
	}
	result.Settle()
	return ctx.Err()
}

func (r *run) askAll(ctx context.Context, selected []*vuln.Finding) {
	var pending []*vuln.Finding
	for _, f := range selected {
		if opinion, ok := r.recall(ctx, r.forModel(*f)); ok {
			apply(f, opinion)
			r.observe(*f, agent.Event{Kind: agent.Notice, Text: "answered in an earlier run; " + f.Opinion.Result()})
		} else {
			pending = append(pending, f)
		}
	}
	// An answer is of most use where a path is known, and one question is open.
	slices.SortStableFunc(pending, func(a, b *vuln.Finding) int { return priority(a.Verdict) - priority(b.Verdict) })
	if r.MaxFindings > 0 && len(pending) > r.MaxFindings {
		r.Status.Warn(fmt.Sprintf("the model is asked about only the %d most urgent of %d findings; run again for the next", r.MaxFindings, len(pending)))
		pending = pending[:r.MaxFindings]
	}
	task := r.Status.Begin("Asking "+r.Model.Model(), int64(len(pending)), status.Items)
	defer task.Done()
	var conversations errgroup.Group
	if r.Parallel > 0 {
		conversations.SetLimit(r.Parallel)
	}
	for position, f := range pending {
		conversations.Go(func() error {
			defer task.Add(1)
			if ctx.Err() == nil && !r.hasStopped() {
				r.ask(ctx, position, f)
			}
			return nil
		})
	}
	_ = conversations.Wait() // failures are kept by the run
}

func (r *run) ask(ctx context.Context, position int, f *vuln.Finding) {
	started, asked := time.Now(), r.forModel(*f)
	box := &toolbox.Box{Config: r.Tools, Focus: &asked}
	task := agent.Task{
		System: system, Prompt: r.prompt(asked), Tools: box.Tools(), AnswerSchema: json.RawMessage(answerSchema),
		Check: func(raw json.RawMessage) (bool, error) {
			a, err := parseAnswer(raw)
			return a.confident(), err
		},
		Review: func(raw json.RawMessage, shown []string) error {
			a, _ := parseAnswer(raw) // it has passed Check
			if why := r.newReview(ctx, asked, box.Seen(shown)).refusal(a); why != "" {
				return errors.New(why)
			}
			return nil
		},
	}
	investigator := agent.Agent{Model: r.Model, Mode: r.Mode, Limits: r.Limits, Observe: func(e agent.Event) { r.observe(asked, e) }}
	reply, err := investigator.Run(ctx, task)
	var a answer
	if err == nil {
		a, err = parseAnswer(reply.Answer)
	}
	r.count(err)

	o := vuln.Opinion{
		Model: r.Model.Model(), Confidence: vuln.Low, Evidence: []vuln.Evidence{}, Mode: string(reply.Mode), Run: r.journal.run,
		Cost: vuln.Cost{Steps: reply.Steps, Tokens: reply.Tokens, Seconds: secondsSince(started)},
	}
	if err != nil {
		o.Outcome, o.Why = vuln.Failed, r.clean(err.Error())
	} else {
		o.Exploitable, o.Justification, o.RecommendedAction = a.Exploitable, r.clean(a.Justification), r.clean(a.RecommendedAction)
		if o.Forced = reply.Forced; !o.Forced {
			o.Confidence = a.Confidence
		}
		r.ground(ctx, &o, asked, a, box.Seen(reply.Shown))
		if ctx.Err() == nil {
			r.remember(asked, entry{Opinion: o, Answer: json.RawMessage(r.Secrets.Known(string(reply.Answer))), Calls: box.Calls(reply.Shown)})
		}
	}
	apply(f, o)
	r.journal.add(ctx, position, *f, task.Tools, reply.Transcript)
	r.observe(asked, agent.Event{Kind: agent.Notice, Step: reply.Steps, Tokens: reply.Tokens, Elapsed: time.Since(started), Text: f.Opinion.Result()})
}

// ground gives an opinion the evidence that passes the checks, and says if that does not bear it.
func (r *run) ground(ctx context.Context, o *vuln.Opinion, f vuln.Finding, a answer, seen toolbox.Seen) {
	review := r.newReview(ctx, f, seen)
	o.Why = r.clean(review.refusal(a))
	o.Evidence, o.Searches, o.Grounded = review.evidence, lists.Map(review.searches, r.clean), o.Why == ""
}

func priority(v vuln.Verdict) int {
	if v.Reason == vuln.ReasonReachable {
		return 0
	}
	return 1
}

func (r *run) clean(text string) string {
	return toolbox.Shorten(r.Secrets.Output(text), maxTextBytes)
}

func (r *run) observe(f vuln.Finding, e agent.Event) {
	if r.Observe != nil {
		r.Observe(f, e)
	}
}

// count notes how a conversation ended, and whether more are of any use.
func (r *run) count(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.answered++
		return
	}
	r.unanswered = append(r.unanswered, err)
	if r.stopped == nil && (errors.Is(err, llm.ErrEndpoint) || r.answered == 0 && len(r.unanswered) >= giveUpAfter) {
		r.stopped = err
	}
}

func (r *run) hasStopped() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped != nil
}

// warn says once what went wrong, however many findings it touched.
func (r *run) warn(summary *triage.AgentSummary) {
	cause := r.stopped
	if cause == nil && len(r.unanswered) > 0 {
		cause = r.unanswered[0]
	}
	if cause != nil {
		r.Status.Warn(fmt.Sprintf("the analysis' verdict stands for %d of %d findings sent to %s: %s",
			summary.Selected-summary.Answered, summary.Selected, summary.Model, r.clean(cause.Error())))
	}
}

func tally(summary *triage.AgentSummary, o *vuln.Opinion) {
	if o == nil {
		return
	}
	summary.Steps += o.Steps
	summary.Tokens += o.Tokens
	if o.Outcome != vuln.Failed {
		summary.Answered++
	}
	if o.Outcome == vuln.Decided {
		summary.Decided++
	}
	if o.Cached {
		summary.Cached++
	}
}

func secondsSince(start time.Time) float64 { return math.Round(time.Since(start).Seconds()*100) / 100 }
