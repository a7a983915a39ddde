// Package python decides which findings a Python project can reach, through its
// own code and its dependencies'. It reads that code and never runs it.
package python

import (
	"context"
	"fmt"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/python/checkout"
	"salve/internal/reach/python/flow"
	"salve/internal/reach/python/program"
	"salve/internal/reach/python/summary"
	"salve/internal/reach/python/symbols"
	"salve/internal/reach/recall"
	"salve/internal/registry/pypi"
	"salve/internal/status"
	"salve/internal/vuln"
)

// Config holds what the analysis draws on.
type Config struct {
	// Index supplies the source that no environment has.
	Index *pypi.Client
	Fixes *symbols.Deriver
	Notes *notes.Set
	// CacheDir keeps module summaries and verdicts. None are kept if it is empty.
	CacheDir string
	// Explorable keeps each solved program in memory, for [reach.Explorer].
	Explorable bool
	Status     status.Sink
}

// An Analyzer is the [reach.Analyzer] for PyPI packages.
type Analyzer struct {
	Config
	// judges holds the environments of the last Analyze.
	judges []*judge
}

// New returns an Analyzer.
func New(config Config) *Analyzer {
	if config.Status == nil {
		config.Status = status.Discard
	}
	return &Analyzer{Config: config}
}

// Analyze implements [reach.Analyzer]. A version that several subprojects use
// gets the verdict of most concern among them.
func (a *Analyzer) Analyze(ctx context.Context, project reach.Project, findings []vuln.Finding) ([]vuln.Verdict, error) {
	files, err := checkout.Scan(ctx, project.Tree, project.Deployment)
	if err != nil {
		return nil, fmt.Errorf("reading the project: %w", err)
	}
	reader := program.NewReader(summary.Cache{Dir: a.CacheDir})

	verdicts := make([]vuln.Verdict, len(findings))
	a.judges = nil
	for _, env := range environments(project.Groups, findings) {
		q := question{tree: project.Tree, files: files, env: env, sources: a.sources(ctx, env)}
		q.roots = env.roots(files, project.Groups, q.sources)
		for _, i := range env.findings {
			q.findings = append(q.findings, findings[i])
		}
		answered, err := a.answer(ctx, q, reader)
		if err != nil {
			return nil, err
		}
		for i, verdict := range answered {
			verdicts[env.findings[i]] = reach.Worse(verdicts[env.findings[i]], verdict)
		}
	}
	for i := range verdicts {
		if verdicts[i].Reason == "" {
			verdicts[i] = reach.Undecided(vuln.ReasonNotAnalyzed, "The version is affected; it belongs to no subproject that was analysed.", nil)
		}
	}
	return verdicts, ctx.Err()
}

// answer returns the verdicts on one environment's findings.
func (a *Analyzer) answer(ctx context.Context, q question, reader *program.Reader) ([]vuln.Verdict, error) {
	digest := a.digest(q)
	if !a.Explorable {
		if verdicts, ok := a.recall(ctx, q, digest); ok {
			return verdicts, nil
		}
	}
	var paths []string
	for _, file := range q.files.Code {
		if file.Inline == "" {
			paths = append(paths, file.Path)
		}
	}
	task := a.Status.Begin("Following calls", 0, status.Items)
	solver, err := flow.Solve(ctx, program.New(q.tree.Root, paths, q.sources.read, reader), q.roots)
	task.Done()
	if err != nil {
		return nil, err
	}
	j := newJudge(solver, q)
	if a.Explorable {
		a.judges = append(a.judges, j)
	}
	found := a.judgeAll(ctx, j, q.findings)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	found.Question, found.Code = digest, reader.Digests()
	recall.Cache(a.CacheDir).Put(q.slot(), found)
	return found.Verdicts, nil
}
