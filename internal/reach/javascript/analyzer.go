// Package javascript decides which npm findings a JavaScript or TypeScript project
// can reach, through its own code and its dependencies'. It runs none of that code.
package javascript

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/javascript/checkout"
	"salve/internal/reach/javascript/flow"
	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/symbols"
	"salve/internal/reach/recall"
	"salve/internal/registry/npm"
	"salve/internal/status"
	"salve/internal/vuln"
)

// parallelFixes bounds the fixes that are fetched and compared at once.
const parallelFixes = 8

// Config holds what the analysis draws on.
type Config struct {
	// Registry supplies the source that node_modules lacks.
	Registry *npm.Client
	Fixes    *symbols.Deriver
	Notes    *notes.Set
	// CacheDir keeps verdicts. None are kept if it is empty.
	CacheDir string
	// Explorable keeps each solved program in memory, for [reach.Explorer].
	Explorable bool
	Status     status.Sink
}

// An Analyzer is the [reach.Analyzer] for npm packages.
type Analyzer struct {
	Config
	// solvers holds the subprojects of the last Analyze.
	solvers []*flow.Solver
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
	verdicts := make([]vuln.Verdict, len(findings))
	a.solvers = nil
	for _, group := range project.Groups {
		sub := newSubproject(project.Tree, files, group, project.Groups, findings)
		if len(sub.findings) == 0 {
			continue
		}
		answered, err := a.answer(ctx, sub)
		if err != nil {
			return nil, err
		}
		for i, verdict := range answered {
			verdicts[sub.places[i]] = reach.Worse(verdicts[sub.places[i]], verdict)
		}
	}
	for i := range verdicts {
		if verdicts[i].Reason == "" {
			verdicts[i] = reach.Undecided(vuln.ReasonNotAnalyzed, "The version is affected; it belongs to no subproject that was analysed.", nil)
		}
	}
	return verdicts, ctx.Err()
}

// answer returns the verdicts on one subproject's findings.
func (a *Analyzer) answer(ctx context.Context, sub *subproject) ([]vuln.Verdict, error) {
	p := program.New(ctx, program.Config{
		Root: sub.tree.Root, Files: sub.files.Files, Dir: sub.group.Dir, Packages: sub.packages(), Elsewhere: sub.elsewhere,
		Fetch: func(ctx context.Context, pkg vuln.Package) (string, error) {
			return a.Registry.Source(ctx, npm.Release{Name: pkg.Name, Version: pkg.Version, Hashes: pkg.Hashes, Registries: pkg.Indexes})
		},
	})
	defer p.Close()
	question := a.digest(sub, p)
	if !a.Explorable {
		if verdicts, ok := a.recall(ctx, sub, question); ok {
			return verdicts, nil
		}
	}
	task := a.Status.Begin("Following JavaScript calls", 0, status.Items)
	solver, err := flow.Solve(ctx, p, sub.roots)
	task.Done()
	if err != nil {
		return nil, err
	}
	if a.Explorable {
		a.solvers = append(a.solvers, solver)
	}
	found := a.judgeAll(ctx, newJudge(solver, sub), sub.findings)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	reportMissing(ctx, solver)
	// A download that failed may succeed the next time.
	if missing := solver.Missing(); len(missing) > 0 {
		var labels []string
		for _, pkg := range missing {
			labels = append(labels, pkg.Label())
		}
		a.Status.Warn(fmt.Sprintf("the source of %s was not read: %v. Findings that it could affect stay undecided; "+
			"to decide them, install the project's packages, as with `npm ci --ignore-scripts`", flaw.First(labels), missing[0].Missing))
	} else {
		found.Question, found.Code = question, stamps(solver.Read())
		recall.Cache(a.CacheDir).Put(sub.slot(), found)
	}
	return found.Verdicts, nil
}

// judgeAll returns the verdicts on the findings. Fixes are fetched only for
// the packages that are loaded.
func (a *Analyzer) judgeAll(ctx context.Context, j *judge, findings []vuln.Finding) recall.Answer {
	answer := recall.Answer{Verdicts: make([]vuln.Verdict, len(findings)), Fixes: map[int]string{}}
	clues := make([]clue, len(findings))
	var loaded []int
	for i, f := range findings {
		var decided bool
		if answer.Verdicts[i], decided = j.byImport(f.Package); !decided {
			loaded = append(loaded, i)
		}
	}
	task := a.Status.Begin("Reading fixes", int64(len(loaded)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFixes)
	for _, i := range loaded {
		f := findings[i]
		if note, ok := a.Notes.For(f.Package, f.Advisory); ok && flaw.AllNoted(a.Notes, f) && j.fits(f.Package, note) {
			clues[i].Flaw = flaw.Noted(note)
			task.Add(1)
			continue
		}
		fetches.Go(func() error {
			defer task.Add(1)
			clues[i] = a.derive(ctx, f)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	task.Done()
	for _, i := range loaded {
		if answer.Verdicts[i] = clues[i].Limit(j.byCall(findings[i], clues[i])); clues[i].Note == nil {
			answer.Fixes[i] = clues[i].Digest()
		}
	}
	return answer
}

func (a *Analyzer) derive(ctx context.Context, f vuln.Finding) clue {
	fix, err := a.Fixes.Derive(ctx, f.Package.Name, f.Advisory)
	found := clue{flaw.Derived(f.Advisory, fix, err, symbols.Named), fix}
	note, _ := a.Notes.For(f.Package, f.Advisory)
	found.Requires = note.Requires
	return found
}
