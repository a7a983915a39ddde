package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/agent"
	"salve/internal/flagvalue"
	"salve/internal/llm"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/triage/investigate"
)

const (
	agentOff agent.Mode = "off"
	// modelResultBytes lets several results fit a context of 4,096 tokens.
	modelResultBytes = 2400
	defaultParallel  = 4
)

// modelFlags say which model investigates findings, and within what limits.
type modelFlags struct {
	name, url   string
	mode        agent.Mode
	scope       investigate.Scope
	askAgain    bool
	limits      agent.Limits
	parallel    int
	maxFindings flagvalue.Limit
}

func (m *modelFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&m.name, "model", "", "let the model of this `NAME` investigate findings")
	flags.StringVar(&m.url, "model-url", "", "its OpenAI-compatible API's base `URL`")
	flagvalue.AddChoice(cmd, &m.mode, "agent", []agent.Mode{agent.Auto, agent.Tools, agent.ReAct, agentOff}, "`MODE`: auto, tools, react or off")
	flagvalue.AddChoice(cmd, &m.scope, "ask", investigate.Scopes, "`WHICH` findings to send: open, undecided or all")
	flags.BoolVar(&m.askAgain, "ask-again", false, "do not use the model's cached answers")
	flags.IntVar(&m.limits.Steps, "max-steps", agent.DefaultSteps, "at most `N` replies for each finding")
	flags.IntVar(&m.limits.Tokens, "max-tokens", agent.DefaultTokens, "at most `N` tokens for each finding")
	flags.DurationVar(&m.limits.Time, "max-time", agent.DefaultTime, "at most this `TIME` for each finding")
	flags.Var(&m.maxFindings, "max-findings", "send only the `N` most urgent findings")
	flags.IntVar(&m.parallel, "parallel", defaultParallel, "investigate `N` findings at once")
}

// connect checks the flags, and returns nil when no model is to be asked.
func (m *modelFlags) connect(sink status.Sink) (*llm.Client, error) {
	const example = "such as --model qwen3 --model-url http://localhost:11434/v1"
	m.name, m.url = strings.TrimSpace(m.name), strings.TrimSpace(m.url)
	switch {
	case m.mode == agentOff, m.name == "" && m.mode == agent.Auto && m.scope == investigate.Open:
		return nil, nil
	case m.name == "":
		return nil, status.WithHint(errors.New("--agent and --ask need a model"), "name one, %s", example)
	case m.url == "":
		return nil, status.WithHint(errors.New("--model needs --model-url"), "give the base URL of an OpenAI-compatible API, %s", example)
	case min(m.limits.Steps, m.limits.Tokens, m.parallel) < 1 || m.limits.Time < time.Millisecond:
		return nil, errors.New("--max-steps, --max-tokens, --max-time and --parallel must be above 0")
	}
	client, err := llm.New(llm.Config{URL: m.url, Model: m.name, Key: readKey(keyVariable), Status: sink})
	if err != nil {
		return nil, fmt.Errorf("cannot use the model: %w", err)
	}
	return client, nil
}

// investigate lets the model revise the analysis' result. The record may be empty.
func (m *modelFlags) investigate(ctx context.Context, done *triage.Analysis, model *llm.Client, options triage.ToolOptions, record *triageRecord, console *terminal.Console) error {
	tools, err := done.OpenTools(options)
	if err != nil {
		return err
	}
	defer tools.Code.Close()
	tools.ResultBytes = modelResultBytes
	cacheDir, err := settings.CacheDir()
	if err != nil {
		return err
	}
	return investigate.Run(ctx, done.Result, investigate.Config{
		Model: model, Mode: m.mode, Limits: m.limits, Scope: m.scope, Parallel: m.parallel, MaxFindings: int(m.maxFindings),
		Tools: tools, Notes: done.Notes, Deployment: done.Inventory.Deployment,
		CacheDir: filepath.Join(cacheDir, "opinions"), AskAgain: m.askAgain, Context: m.url,
		History: record.history, RunID: record.run, Secrets: secrets(), Observe: console.Trace, Status: console,
	})
}

// reviser returns what lets the model revise a fix's triage, or nil if none is named.
// It shares its cached answers with the triage command.
func (m *modelFlags) reviser(console *terminal.Console) (triage.Reviser, error) {
	model, err := m.connect(status.Discard) // the engine connects too, and gives the warnings
	if model == nil {
		return nil, err
	}
	return func(ctx context.Context, done *triage.Analysis) error {
		return m.investigate(ctx, done, model, triage.ToolOptions{NVD: advisory.None}, &triageRecord{}, console)
	}, nil
}
