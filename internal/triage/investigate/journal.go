package investigate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"salve/internal/agent"
	"salve/internal/llm"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/vuln"
)

// RunKind marks the runs whose transcripts [Conversations] reads.
const RunKind = store.ProjectKind

// A journal writes transcripts to the history, also after an interrupt. A history
// that cannot be written costs a warning, and no verdict.
type journal struct {
	history *store.Store
	// run is empty when nothing is recorded.
	run    string
	status status.Sink
	warned sync.Once
}

type toolSpec struct {
	Type     string       `json:"type"`
	Function llm.Function `json:"function"`
}

func (j *journal) add(ctx context.Context, position int, f vuln.Finding, tools []agent.Tool, messages []agent.Message) {
	if j.run == "" {
		return
	}
	// ReAct's prompt describes the tools itself.
	specs := []toolSpec{}
	if f.Opinion.Mode == string(agent.Tools) {
		for _, tool := range tools {
			specs = append(specs, toolSpec{"function", llm.Function{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema()}})
		}
	}
	t := store.Transcript{Position: position, Subject: f.ID}
	var failures [3]error
	t.Result, failures[0] = json.Marshal(f)
	t.Tools, failures[1] = json.Marshal(specs)
	t.Messages, failures[2] = json.Marshal(append([]agent.Message{}, messages...))
	err := errors.Join(failures[:]...)
	if err == nil {
		err = j.history.AddTranscript(context.WithoutCancel(ctx), j.run, t)
	}
	j.check(err)
}

func (j *journal) check(err error) {
	if err != nil {
		j.warned.Do(func() { j.status.Warn("transcripts are lost: " + err.Error()) })
	}
}

// A Conversation is a stored investigation of one finding.
type Conversation struct {
	// Finding is as the run reported it. Its Opinion is never nil.
	Finding  vuln.Finding    `json:"finding"`
	Tools    json.RawMessage `json:"tools"`
	Messages []agent.Message `json:"messages"`
}

// Sound reports whether the answer passed every check, and contradicts no proof.
func (c Conversation) Sound() bool {
	return slices.Contains([]vuln.Outcome{vuln.Decided, vuln.Agreed}, c.Finding.Opinion.Outcome)
}

// Conversations returns those of a run, the most urgent finding's first.
func Conversations(ctx context.Context, history *store.Store, run store.Run) ([]Conversation, error) {
	all := []Conversation{}
	if run.Kind != RunKind {
		return all, nil
	}
	transcripts, err := history.Transcripts(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	for _, t := range transcripts {
		c := Conversation{Tools: t.Tools}
		if errors.Join(json.Unmarshal(t.Result, &c.Finding), json.Unmarshal(t.Messages, &c.Messages)) != nil || c.Finding.Opinion == nil {
			return nil, fmt.Errorf("the transcript of %s in run %s is damaged; `salve runs delete %[2]s` removes the run", t.Subject, run.ID)
		}
		all = append(all, c)
	}
	return all, nil
}
