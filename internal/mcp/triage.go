package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"salve/internal/agent"
	"salve/internal/lists"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/triage"
)

const (
	defaultFindings = 20
	// maxListed bounds each list of a triage's result.
	maxListed = 100
)

func (s *server) triageTool() agent.Tool {
	return agent.Tool{
		Name: "triage",
		Description: "Analyse the project as it is now, and return its vulnerable dependencies as JSON, the most urgent first. " +
			"exploitable_here is true, false, or null for undecided; evidence is the call path. " +
			"An undecided finding whose reason is reachable has a path, and a question that would settle it. " +
			"If incomplete is true, the faults kept something from being checked, and having no findings is no clean bill.",
		Params: []agent.Param{
			{Name: "cve_id", Type: agent.String, Description: "only this advisory"},
			{Name: "package", Type: agent.String, Description: "only this dependency"},
			{Name: "limit", Type: agent.Integer, Description: "the most findings to list; the summary counts all", Default: defaultFindings},
		},
		Run: s.triage,
	}
}

func (s *server) triage(ctx context.Context, args agent.Args) (string, error) {
	sink, err := s.refresh(ctx)
	if err != nil {
		return "", err
	}
	filter := triage.Filter{CVEs: strings.Fields(args.String("cve_id")), Packages: strings.Fields(args.String("package"))}
	result := filter.Narrow(ctx, *s.project.Result, s.project.Advisories, sink)
	if all := len(s.project.Result.Findings); len(result.Findings) == 0 && all > 0 {
		sink.Warn(fmt.Sprintf("none of the project's %d findings matches; check the spelling with list_findings", all))
	}
	var text bytes.Buffer
	if err := report.JSON(&text, result, report.Options{Gate: s.Gate, Limit: min(max(args.Int("limit"), 1), maxListed)}); err != nil {
		return "", err
	}
	// An assistant never sees standard error, so the warnings join the result.
	var document map[string]any
	if err := json.Unmarshal(text.Bytes(), &document); err != nil {
		return "", err
	}
	document["unchecked"], document["files"], document["warnings"] = first(result.Unchecked), first(result.Files), first(sink.all())
	document["faults"], document["facts"] = first(result.Faults), first(result.Facts)
	compact, err := json.Marshal(document)
	return string(compact), err
}

func first[T any](items []T) []T { return items[:min(len(items), maxListed)] }

// A recorder keeps the warnings that it passes on.
type recorder struct {
	status.Sink
	mu       sync.Mutex
	warnings []string
}

func (r *recorder) Warn(message string) {
	r.Sink.Warn(message)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = lists.AppendNew(r.warnings, message)
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.warnings...)
}
