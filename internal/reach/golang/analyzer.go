// Package golang decides which findings a Go project can reach, through its own
// code and its dependencies'. It reads that code and never builds or runs it.
//
// Two analyses meet here. A call graph of each build that matters shows what is
// reached, and a bound from syntax alone shows what cannot be, in any build.
package golang

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/golang/builds"
	"salve/internal/reach/golang/program"
	"salve/internal/reach/golang/symbols"
	"salve/internal/reach/recall"
	"salve/internal/registry/gotool"
	"salve/internal/status"
	"salve/internal/vuln"
)

const parallelFetches = 4

// Config holds what the analysis draws on.
type Config struct {
	Tool  *gotool.Client
	Fixes *symbols.Deriver
	Notes *notes.Set
	// CacheDir keeps verdicts. None are kept if it is empty.
	CacheDir string
	// Explorable keeps each analysed program in memory, for [reach.Explorer].
	Explorable bool
	Status     status.Sink
}

// An Analyzer is the [reach.Analyzer] for Go modules.
type Analyzer struct {
	Config
	// judges holds the units of the last Analyze.
	judges []*judge
}

// New returns an Analyzer.
func New(config Config) *Analyzer {
	if config.Status == nil {
		config.Status = status.Discard
	}
	return &Analyzer{Config: config}
}

// Analyze implements [reach.Analyzer]. A version that several modules use gets the
// verdict of most concern among them.
func (a *Analyzer) Analyze(ctx context.Context, project reach.Project, findings []vuln.Finding) ([]vuln.Verdict, error) {
	settings, err := a.Tool.Settings()
	if errors.Is(err, gotool.ErrNotInstalled) {
		return nil, fmt.Errorf("%w; install Go", err)
	} else if err != nil {
		return nil, err
	}
	tree := program.Index(project.Tree, settings.Root, settings.ModCache)
	plan := builds.Read(project.Tree, project.Deployment, settings.Requested(builds.Plain.Target))
	var modules []string
	for _, group := range project.Groups {
		modules = append(modules, group.Dir)
	}
	verdicts := make([]vuln.Verdict, len(findings))
	a.judges = nil
	for _, unit := range tree.Units(modules) {
		q := question{Request: program.Request{Tool: a.Tool, Tree: tree, Unit: unit, Plan: plan, Build: builds.Plain}, settings: settings}
		for _, group := range project.Groups {
			if slices.Contains(unit.Modules, group.Dir) {
				q.Required = append(q.Required, group.Packages...)
			}
		}
		var places []int
		for i, f := range findings {
			if q.requires(f.Package.Name, f.Package.Version) {
				q.findings, places = append(q.findings, f), append(places, i)
			}
		}
		if len(places) == 0 {
			continue
		}
		answered := a.answer(ctx, q)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for i, verdict := range answered {
			verdicts[places[i]] = worse(verdicts[places[i]], verdict)
		}
	}
	for i := range verdicts {
		if verdicts[i].Reason == "" {
			verdicts[i] = reach.Undecided(vuln.ReasonNotAnalyzed, "The version is affected; it belongs to no module that was analysed.", nil)
		}
	}
	return verdicts, nil
}

// worse returns the verdict of more concern, with the calls of both.
func worse(known, next vuln.Verdict) vuln.Verdict {
	if known.Reason == "" {
		return next
	}
	if reach.Concern(next) > reach.Concern(known) {
		known, next = next, known
	}
	if next.Exploitable == vuln.Exploitable && len(next.Evidence) > 0 {
		known.OtherCalls = otherCalls(known.Evidence, slices.Concat(known.OtherCalls, next.OtherCalls, next.Evidence[:1]))
	}
	return known
}

// answer returns the verdicts on one unit's findings, unless ctx ends.
func (a *Analyzer) answer(ctx context.Context, q question) []vuln.Verdict {
	if !a.Explorable {
		if verdicts, ok := a.recall(ctx, q); ok {
			return verdicts
		}
	}
	j, err := a.examine(ctx, q)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		a.Status.Warn(fmt.Sprintf("the Go findings in %s stay undecided: %v", q.file(), err))
		status.ReportFault(ctx, vuln.FaultAnalysis, fmt.Sprintf("the Go findings in %s stay undecided: %v", q.file(), err))
		why := fmt.Sprintf("The go command could not list the packages of %s: %v.", q.file(), err)
		return slices.Repeat([]vuln.Verdict{reach.Undecided(vuln.ReasonUnreadCode, why, nil)}, len(q.findings))
	}
	if a.Explorable {
		a.judges = append(a.judges, j)
	}
	found := a.judgeAll(ctx, j, q.findings)
	// A download that failed may work the next time.
	if !j.reportUndownloaded(ctx) && ctx.Err() == nil && (a.Tool.Offline() || !j.lacksDownloads()) {
		found.Question, found.Code = a.digest(q), j.inputs()
		recall.Cache(a.CacheDir).Put(q.slot(), found)
	}
	return found.Verdicts
}

// judgeAll fetches fixes only for the modules that are loaded, and only where
// nothing else names the vulnerable code.
func (a *Analyzer) judgeAll(ctx context.Context, j *judge, findings []vuln.Finding) recall.Answer {
	found := recall.Answer{Verdicts: make([]vuln.Verdict, len(findings)), Fixes: map[int]string{}}
	clues := make([]clue, len(findings))
	var loaded, unknown []int
	for i, f := range findings {
		var decided, known bool
		if found.Verdicts[i], decided = j.byImport(f.Package); decided {
			continue
		}
		loaded = append(loaded, i)
		if clues[i], known = a.stated(j, f); !known {
			unknown = append(unknown, i)
		}
	}
	task := a.Status.Begin("Reading fixes", int64(len(unknown)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for _, i := range unknown {
		fetches.Go(func() error {
			clues[i] = a.derive(ctx, findings[i])
			task.Add(1)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the clue
	task.Done()
	for _, i := range unknown {
		found.Fixes[i] = clues[i].digest()
	}
	sought := map[int]clue{}
	for _, i := range loaded {
		found.Verdicts[i], sought[i] = clues[i].Limit(j.byCall(findings[i], clues[i])), clues[i]
	}
	a.weighBuilds(ctx, j, sought, found.Verdicts)
	return found
}
