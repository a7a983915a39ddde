package reach

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"salve/internal/limit"
	"salve/internal/notes"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// parallelFixes bounds the fixes that are fetched and compared at once.
const parallelFixes = 8

// A Driver is the [Analyzer] for the language of its front end, and the [Explorer] of its last analysis.
type Driver struct {
	FrontEnd FrontEnd
	Notes    *notes.Set
	Facts    Facts
	// CacheDir keeps graphs. None are kept if it is empty.
	CacheDir string
	// Status and Counters may be nil. Counters gets those of each graph that is built.
	Status   status.Sink
	Counters Counters
	// Budget bounds the analysis. A unit that exceeds it is judged by its [Fallback].
	Budget limit.Budget

	// mu guards the units, which read more as they are asked.
	mu    sync.Mutex
	units []builtUnit
	// exceeded is the first limit that the last analysis ran into, or nil.
	exceeded *limit.Exceeded
}

type builtUnit struct {
	Unit
	graph *Graph
}

// Analyze implements [Analyzer]. A release that several units use gets the verdict of
// most concern among them.
func (d *Driver) Analyze(ctx context.Context, project Project, findings []vuln.Finding) (_ []vuln.Verdict, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A fault in one language's analysis must not cost the user the whole report.
	defer func() {
		if cause := recover(); cause != nil {
			d.units, err = nil, fmt.Errorf("salve has a fault (%v); please report it, with the project if you can", cause)
		}
	}()
	d.units, d.exceeded = nil, nil
	var units []Unit
	exceeded, err := d.within(ctx, d.Budget.WithGrace(), func(ctx context.Context) (err error) {
		units, err = d.FrontEnd.Units(ctx, project, findings)
		return err
	})
	if err != nil {
		return nil, err
	}
	unjudged := "The version is affected; it belongs to no subproject that was analysed."
	if exceeded != nil {
		units, unjudged = nil, stoppedBy(exceeded)
	}
	verdicts := make([]vuln.Verdict, len(findings))
	for _, unit := range units {
		decided, err := d.decide(ctx, unit, findings)
		if err != nil {
			return nil, err
		}
		for i, verdict := range decided {
			verdicts[i] = worse(verdicts[i], verdict)
		}
	}
	for i := range verdicts {
		if verdicts[i].Reason == "" {
			verdicts[i] = Undecided(vuln.ReasonNotAnalyzed, unjudged, nil)
		}
	}
	return verdicts, ctx.Err()
}

// decide returns the verdicts on the findings in a unit's packages, by their index.
func (d *Driver) decide(ctx context.Context, unit Unit, findings []vuln.Finding) (verdicts map[int]vuln.Verdict, _ error) {
	var graph *Graph
	exceeded, err := d.within(ctx, d.Budget, func(ctx context.Context) (err error) {
		graph, err = cache(d.CacheDir).graphOf(ctx, unit)
		return err
	})
	if err == nil && exceeded == nil {
		if d.Counters != nil {
			d.Counters.Add(graph.counters)
		}
		exceeded, err = d.within(ctx, d.Budget.WithGrace(), func(ctx context.Context) error {
			verdicts = d.judge(ctx, builtUnit{unit, graph}, findings)
			return nil
		})
	}
	switch {
	case err != nil:
		return nil, err
	case exceeded != nil:
		verdicts = d.fallBack(ctx, unit, findings, exceeded)
		for i, verdict := range verdicts {
			verdicts[i] = forOutput(findings[i].Advisory, verdict)
		}
		return verdicts, nil
	}
	d.units = append(d.units, builtUnit{unit, graph})
	return verdicts, nil
}

// judge returns the verdicts on the findings in a unit's packages, by their index. Fixes
// are fetched only for the packages that are loaded, and only where no note will do.
func (d *Driver) judge(ctx context.Context, unit builtUnit, findings []vuln.Finding) map[int]vuln.Verdict {
	verdicts, flaws := map[int]vuln.Verdict{}, make([]Flaw, len(findings))
	var loaded, unnoted []int
	for i, f := range findings {
		if !unit.Has(f.Package) {
			continue
		}
		pkg := unit.graph.Package(f.Package)
		note, _ := NoteOn(d.Notes, f)
		// What a tool writes ships though the tool does not.
		if verdict, decided := judgeLoading(unit.graph, pkg); decided && (note.AppliesTo != notes.Output || pkg.Phase == Unreached && pkg.Gap == nil) {
			verdicts[i] = placed(verdict, f, pkg, note)
		} else if loaded = append(loaded, i); !d.takeNote(unit, pkg, f, &flaws[i]) {
			unnoted = append(unnoted, i)
		}
	}
	task := cmp.Or(d.Status, status.Discard).Begin("Reading fixes", int64(len(unnoted)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFixes)
	for _, i := range unnoted {
		fetches.Go(func() error {
			note, _ := d.Notes.For(findings[i].Package, findings[i].Advisory)
			if unit.graph.Package(findings[i].Package).Outlined {
				flaws[i] = Derived(findings[i].Advisory, nil, errOutlined, nil)
			} else {
				flaws[i] = d.FrontEnd.Locate(ctx, findings[i])
			}
			flaws[i].Via, flaws[i].Needs = note.Via, note.Preconditions()
			task.Add(1)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	task.Done()
	for _, i := range loaded {
		f := findings[i]
		found := unit.Search(unit.graph, unit.graph.Package(f.Package), f, &flaws[i])
		note, _ := NoteOn(d.Notes, f)
		verdicts[i] = placed(judgeUses(unit.graph, f.Package, flaws[i], found, d.Facts), f, unit.graph.Package(f.Package), note)
	}
	return verdicts
}

// takeNote sets the flaw from a finding's note, and reports whether there is one that fits.
func (d *Driver) takeNote(unit builtUnit, pkg *Package, f vuln.Finding, flaw *Flaw) bool {
	note, ok := NoteOn(d.Notes, f)
	if ok = ok && unit.Fits(unit.graph, pkg, note); ok {
		*flaw = Noted(note)
	}
	return ok
}

// Sources implements [Explorer].
func (d *Driver) Sources() (all []Source) {
	d.mu.Lock()
	defer d.mu.Unlock()
	places := map[string]int{}
	for _, unit := range d.units {
		for _, pkg := range unit.graph.Packages {
			if i, known := places[Label(pkg.Package)]; known && all[i].Root == pkg.Root {
				all[i].Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].Files, pkg.Files))))
			} else if !known && pkg.Root != "" {
				places[Label(pkg.Package)], all = len(all), append(all, pkg.Source)
			}
		}
	}
	return all
}

// Routes implements [Explorer].
func (d *Driver) Routes(ctx context.Context, symbol string) (all []Route) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, unit := range d.units {
		for _, route := range unit.Routes(ctx, unit.graph, symbol) {
			if d.exceeded != nil && route.Path.Phase == Unreached {
				continue // a unit that has no graph may hold a path
			}
			route.Steps = unit.graph.Evidence(route.Path.Trail)
			route.Caveat = cmp.Or(route.Caveat, caveats[route.Path.Phase])
			if at := slices.IndexFunc(all, func(known Route) bool { return known.Symbol == route.Symbol }); at < 0 {
				all = append(all, route)
			} else if route.Path.Before(all[at].Path) {
				all[at] = route
			}
		}
	}
	return all
}

var caveats = map[Phase]string{Doubt: "only through code that could not be read", Tooling: "only from tests and tooling"}

// Fix implements [Explorer].
func (d *Driver) Fix(ctx context.Context, finding vuln.Finding) ([]Hunk, error) {
	return d.FrontEnd.Hunks(ctx, finding)
}

// TakesAnyRelease implements [Unlocked].
func (d *Driver) TakesAnyRelease(tree *source.Tree) bool {
	frontEnd, ok := d.FrontEnd.(Unlocked)
	return ok && frontEnd.TakesAnyRelease(tree)
}
