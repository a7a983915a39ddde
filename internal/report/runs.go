package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"salve/internal/agent"
	"salve/internal/harness"
	"salve/internal/store"
	"salve/internal/triage"
	"salve/internal/triage/investigate"
	"salve/internal/vuln"
)

// RunsText writes one line for each run.
func RunsText(w io.Writer, runs []store.Run, now time.Time, screen Screen) error {
	p := newPage(screen)
	if len(runs) == 0 {
		p.paragraph(0, Plain, "No run is recorded yet. `salve triage`, `fix`, `patch` and `harden` record theirs.", unlimited)
		return p.flush(w)
	}
	rows := [][]span{{{Bold, "RUN"}, {Bold, "STARTED"}, {Bold, "KIND"}, {Bold, "STATE"}, {Bold, "TARGET"}, {Bold, "RESULT"}}}
	for _, run := range runs {
		rows = append(rows, []span{
			{cyan, run.ID}, {Plain, age(run.Started, now)}, {Plain, run.Kind}, {Plain, string(run.State)}, {Faint, run.Target}, {Plain, RunResult(run)},
		})
	}
	p.table(0, rows)
	return p.flush(w)
}

// A TriageSummary is what a store keeps beside a triage's run. It is a stored format.
type TriageSummary struct {
	// AgentSummary is set when a model was named.
	*triage.AgentSummary
	// Findings is set once they are recorded.
	Findings *store.Counts `json:"findings,omitempty"`
	// Faults is set when the triage was incomplete.
	Faults []vuln.Fault `json:"faults,omitempty"`
}

func triageSummary(run store.Run) (summary TriageSummary) {
	if run.Kind != investigate.RunKind || json.Unmarshal(run.Summary, &summary) != nil {
		return TriageSummary{}
	}
	return summary
}

// RunResult sums up a run of any kind in a few words.
func RunResult(run store.Run) string {
	var work harness.RunSummary
	if json.Unmarshal(run.Summary, &work) == nil && len(work.Targets) > 0 {
		return briefResult(work)
	}
	var parts []string
	s := triageSummary(run)
	if c := s.Findings; c != nil {
		parts = append(parts, fmt.Sprintf("%d exploitable, %d undecided, %d closed", c.Exploitable, c.Undecided, c.Closed))
	}
	if len(s.Faults) > 0 {
		parts = append(parts, "incomplete: "+clip(s.Faults[0].Why, maxCauseColumns))
	}
	if s.AgentSummary != nil && s.Model != "" {
		parts = append(parts, fmt.Sprintf("%s decided %d of %d, in %d tokens", s.Model, s.Decided, s.Selected, s.Tokens))
	}
	return cmp.Or(strings.Join(parts, "; "), "-")
}

// RunsJSON is [RunsText] for programs.
func RunsJSON(w io.Writer, runs []store.Run) error {
	return writeJSON(w, struct {
		SchemaVersion int         `json:"schema_version"`
		Runs          []store.Run `json:"runs"`
	}{triage.SchemaVersion, list(runs)})
}

// RunText writes a run's answers, and their transcripts if verbose.
func RunText(w io.Writer, run store.Run, conversations []investigate.Conversation, opts Options) error {
	t := &text{page: newPage(opts.Screen), opts: opts}
	t.line(0, span{Bold, "Run " + run.ID}, span{Plain, run.Kind + " of " + run.Target}, span{Plain, run.Started.Local().Format(time.DateTime)}, span{Plain, string(run.State)})
	summary := triageSummary(run)
	if c := summary.Findings; c != nil {
		t.paragraph(0, Plain, fmt.Sprintf("%d exploitable, %d undecided and %d closed; `salve serve` shows the findings.", c.Exploitable, c.Undecided, c.Closed), unlimited)
	}
	if summary.AgentSummary != nil {
		t.paragraph(0, Plain, work(*summary.AgentSummary), unlimited)
	}
	if summary.AgentSummary != nil && summary.Cached > 0 {
		t.paragraph(0, Faint, "A cached answer's transcript is in the run that first got it.", unlimited)
	}
	t.faults(summary.Faults)
	for _, c := range conversations {
		f, o := c.Finding, *c.Finding.Opinion
		t.gap()
		t.line(2, span{Bold, f.ID}, span{Plain, f.Package.Name + " " + f.Package.Version}, span{Faint, o.Mode + ", " + cost(o.Cost)})
		if o.Outcome != vuln.Failed {
			t.brief(Plain, fmt.Sprintf("[%s, %s confidence] %s", claim(o), o.Confidence, o.Justification))
			t.path(o.Evidence)
		}
		t.brief(yellow, o.Result())
		if opts.Verbose {
			t.transcript(c.Messages)
		}
	}
	if !opts.Verbose && len(conversations) > 0 {
		t.gap()
		t.paragraph(0, Faint, "For the transcripts, add --cve ID or --verbose.", unlimited)
	}
	return t.flush(w)
}

// transcript keeps the messages' own lines, since much of them is code.
func (t *text) transcript(messages []agent.Message) {
	for _, message := range messages {
		t.gap()
		t.line(4, span{Bold, message.Role})
		for line := range strings.Lines(message.Content) {
			t.line(detailIndent, span{Plain, strings.TrimRight(line, "\r\n")})
		}
		for _, call := range message.ToolCalls {
			t.line(detailIndent, span{cyan, call.Function.Name + "(" + call.Function.Arguments + ")"})
		}
	}
}

// RunJSON is [RunText] for programs. It always has the transcripts.
func RunJSON(w io.Writer, run store.Run, conversations []investigate.Conversation) error {
	all := []investigate.Conversation{}
	for _, c := range conversations {
		c.Finding = withLists(c.Finding)
		all = append(all, c)
	}
	return writeJSON(w, struct {
		SchemaVersion int                        `json:"schema_version"`
		Run           store.Run                  `json:"run"`
		Conversations []investigate.Conversation `json:"conversations"`
	}{triage.SchemaVersion, run, all})
}

// Examples writes conversations as JSON Lines, in the chat format that
// fine-tuning takes. The verdict is the model's own, before any limit.
func Examples(w io.Writer, conversations []investigate.Conversation) error {
	for _, c := range conversations {
		f, o := c.Finding, c.Finding.Opinion
		example := map[string]any{
			"label": "model-labelled", "model": o.Model, "mode": o.Mode, "run": o.Run, "outcome": o.Outcome, "grounded": o.Grounded,
			"cve_id": f.ID, "ecosystem": f.Package.Ecosystem, "package": f.Package.Name, "version": f.Package.Version,
			"verdict": map[string]any{
				"exploitable_here": o.Exploitable, "confidence": o.Confidence,
				"justification": o.Justification, "recommended_action": o.RecommendedAction,
			},
			"evidence": list(o.Evidence), "messages": list(c.Messages),
		}
		if o.Mode == string(agent.Tools) {
			example["tools"] = c.Tools
		}
		if err := encodeJSON(w, example, ""); err != nil {
			return err
		}
	}
	return nil
}
