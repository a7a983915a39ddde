package cli

import (
	"context"
	"errors"

	"salve/internal/advisory"
	"salve/internal/inventory"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/python/pypi"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// An analysis is a triage without a model, and all that went into it.
type analysis struct {
	result    *triage.Result
	inventory *inventory.Inventory
	notes     *notes.Set
	analyzers map[vuln.Ecosystem]reach.Analyzer
	review    *review
	// db is open until its user closes it.
	db    *advisory.DB
	cache string
}

// analyze is [examine], with people's decisions applied.
func analyze(ctx context.Context, f *triageFlags, sink status.Sink) (*analysis, error) {
	done, err := examine(ctx, f, sink)
	if err == nil {
		done.review.apply(done.result, sink)
	}
	return done, err
}

// examine wires the inventory, the advisories and the analyzers together.
func examine(ctx context.Context, f *triageFlags, sink status.Sink) (_ *analysis, err error) {
	reports, err := readReports(f.dir, f.from, sink)
	if err != nil {
		return nil, err
	}
	review, err := f.readReview(reports)
	if err != nil {
		return nil, err
	}
	cache, err := settings.CacheDir()
	if err != nil {
		return nil, err
	}
	known, err := notes.Load(f.notes...)
	if err != nil {
		return nil, err
	}
	index, err := f.openIndex(cache, sink)
	if err != nil {
		return nil, err
	}
	inv, err := takeInventory(ctx, f, index, sink)
	if err != nil {
		return nil, err
	}
	db, err := f.openAdvisories(cache, sink)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = db.Close()
		}
	}()
	analyzers := map[vuln.Ecosystem]reach.Analyzer{}
	if !f.noReach {
		analyzers = f.newAnalyzers(analyzerParts{cache: cache, index: index, notes: known, db: db, sink: sink})
	}
	var excludes []triage.Exclude
	for _, glob := range f.exclude {
		excludes = append(excludes, triage.Exclude{Glob: glob, SetBy: f.excludedBy})
	}
	result, err := triage.Run(ctx, triage.Options{
		Dir: f.dir, Inventory: inv, Advisories: db, Analyzers: analyzers, Reports: reports, Completer: db,
		Filter:          triage.Filter{CVEs: f.cves, Packages: f.packages},
		AllowIncomplete: f.allowIncomplete, Excludes: excludes, Status: sink,
	})
	if err != nil {
		return nil, err
	}
	done := &analysis{review: review, result: result, inventory: inv, notes: known, analyzers: analyzers, db: db, cache: cache}
	// A broken file can hide any number of findings, so it is more than a line
	// under "unchecked".
	for _, u := range done.brokenFiles() {
		sink.Warn(u.String())
	}
	return done, nil
}

func takeInventory(ctx context.Context, f *triageFlags, index *pypi.Client, sink status.Sink) (*inventory.Inventory, error) {
	opts := inventory.Options{Dir: f.dir, Requirements: f.requirements, PythonEnv: f.pythonEnv, Exclude: f.exclude, Resolution: f.resolution, Status: sink}
	opts.Distrust, opts.MayBeEmpty = f.policy != "", len(f.from) > 0
	if !f.noResolve {
		opts.Resolver, opts.Go = index, gotool.New(f.offline)
	}
	inv, err := inventory.Scan(ctx, opts)
	if errors.Is(err, inventory.ErrNoDependencyFiles) {
		return nil, status.WithHint(err, "name the project's folder, or add --requirements FILE or --python-env DIR")
	}
	return inv, err
}
