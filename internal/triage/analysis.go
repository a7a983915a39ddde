package triage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"salve/internal/advisory"
	"salve/internal/cachedir"
	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/lang"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// An Analysis is a result that no model and no person has revised yet, with all that
// went into it. Its user closes it.
type Analysis struct {
	Result     *Result
	Inventory  *inventory.Inventory
	Notes      *notes.Set
	Advisories *advisory.DB
	// Explorers answer questions about the code that was analysed.
	Explorers map[vuln.Ecosystem]reach.Explorer
	// Counters say what work the solvers did. A stored graph adds nothing to them.
	Counters reach.Counters

	config    Config
	languages lang.Opened
	review    *review
}

// Analyze takes a project's inventory, matches it against the advisories, and decides each
// finding. A bad file among the settings stops it before the work. What cannot be fetched
// or read of the project does not fail it, but makes the result incomplete.
func Analyze(ctx context.Context, c Config) (*Analysis, error) {
	a := &Analysis{config: c, Explorers: map[vuln.Ecosystem]reach.Explorer{}, Counters: reach.Counters{}}
	budget := c.Limits.Start()
	defer cachedir.Dir(c.CacheDir).Lease().End()
	reports, err := c.readReports()
	if err != nil {
		return nil, err
	}
	if a.review, err = c.readReview(reports); err != nil {
		return nil, err
	}
	if a.Notes, err = c.Languages.LoadNotes(c.Notes...); err != nil {
		return nil, err
	}
	if a.languages, err = c.openLanguages(a.Notes); err != nil {
		return nil, err
	}
	if a.Inventory, err = c.takeInventory(ctx, a.languages, !c.NoReach); err != nil {
		return nil, err
	}
	defer a.Inventory.Tree.Forget()
	if a.Advisories, err = c.OpenAdvisories(c.CacheDir, c.Status); err != nil {
		return nil, err
	}
	opts := Options{
		Inventory: a.Inventory, Advisories: a.Advisories, Completer: a.Advisories, Reports: reports,
		Analyzers: map[vuln.Ecosystem]reach.Analyzer{}, Filter: c.Filter, AllowIncomplete: c.AllowIncomplete, Facts: c.Facts, Status: c.Status,
	}
	for _, glob := range c.Exclude {
		opts.Excludes = append(opts.Excludes, Exclude{Glob: glob, SetBy: c.ExcludedBy})
	}
	answers := c.answers(a.Notes)
	for _, l := range a.languages {
		if l.FrontEnd != nil && !c.NoReach {
			driver := &reach.Driver{FrontEnd: l.FrontEnd, Notes: a.Notes, Facts: answers, CacheDir: filepath.Join(c.CacheDir, "graphs"), Status: c.Status, Counters: a.Counters, Budget: budget}
			opts.Analyzers[l.Ecosystem], a.Explorers[l.Ecosystem] = driver, driver
		}
	}
	if a.Result, err = Run(ctx, opts); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	for i := range a.Result.Findings {
		f := &a.Result.Findings[i]
		entitle(&f.Advisory, f.Package, a.Notes)
	}
	// A broken file can hide any number of findings, so it is more than a line under "unchecked".
	for _, u := range a.brokenFiles() {
		c.Status.Warn(u.String())
	}
	return a, nil
}

// entitle gives an advisory that has no title of its own the summary of its note, if it has one.
func entitle(a *vuln.Advisory, pkg vuln.Package, known *notes.Set) {
	if !a.Untitled {
		return
	}
	if note, noted := known.For(pkg, *a); noted {
		a.Summary = note.Summary
	}
}

// Close releases the advisory data.
func (a *Analysis) Close() error { return a.Advisories.Close() }

// takeInventory scans the project. remember is for a tree whose files will be read again.
func (c Config) takeInventory(ctx context.Context, languages lang.Opened, remember bool) (*inventory.Inventory, error) {
	inv, err := inventory.Scan(ctx, inventory.Options{
		Dir: c.Dir, Readers: languages.Readers(), Requirements: c.Requirements, Exclude: c.Exclude,
		Distrust: c.Distrust, Remember: remember, MayBeEmpty: len(c.From) > 0, Status: c.Status,
	})
	if errors.Is(err, inventory.ErrNoDependencyFiles) {
		hint := "name the project's folder, or add --requirements FILE"
		for _, setting := range c.Languages.Settings(lang.Folder) {
			hint += " or --" + setting.Name + " DIR"
		}
		return nil, status.WithHint(err, "%s", hint)
	}
	return inv, err
}

// readReports reads the other scanners' reports. Each is then named relative to the
// project, like every path in a result.
func (c Config) readReports() (reports []*scanreport.Report, _ error) {
	for _, path := range c.From {
		r, err := scanreport.Read(path, c.Languages.Reports()...)
		if err != nil {
			return nil, err
		}
		for _, notice := range r.Notices {
			c.Status.Warn(r.File + ": " + notice)
		}
		for _, u := range r.Unchecked {
			if u.Name == "" {
				c.Status.Warn(u.String())
			}
		}
		if path != scanreport.Stdin {
			r.Rename(relativeTo(c.Dir, path))
		}
		reports = append(reports, r)
	}
	return reports, nil
}

// relativeTo returns a path from dir, or as it is where there is none.
func relativeTo(dir, path string) string {
	base, errBase := filepath.Abs(dir)
	full, errFull := filepath.Abs(path)
	if rel, err := filepath.Rel(base, full); errBase == nil && errFull == nil && err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// Conclusion returns nil if the result passes a gate, [status.ErrGateFailed] if a finding
// fails it, and otherwise the first cause for which the triage is not to be trusted.
func (a *Analysis) Conclusion(gate Gate) error {
	switch result, broken := a.Result, a.brokenFiles(); {
	case result.CheckedNothing():
		return fmt.Errorf("no dependency could be checked: %s", result.Faults[0].Why)
	case len(broken) > 0 && a.config.Distrust && len(a.config.From) == 0:
		return status.WithHint(errors.New(broken[0].String()), "under --policy, breaking a file must not hide its findings; repair it, or exclude it in the policy")
	case gate.Refuses(result):
		return status.WithHint(incompleteError(result.Faults), "put that right and run again, or accept a partial result with --allow-incomplete")
	case !gate.Passes(result):
		return status.ErrGateFailed
	}
	return nil
}

// brokenFiles returns the dependency files that gave nothing.
func (a *Analysis) brokenFiles() []vuln.Unchecked {
	return slices.DeleteFunc(slices.Clone(a.Inventory.Unchecked), func(u vuln.Unchecked) bool {
		return u.Name != "" || !slices.Contains(a.Inventory.Unreadable, u.File)
	})
}

func incompleteError(faults []vuln.Fault) error {
	if len(faults) > 1 {
		return fmt.Errorf("the triage is incomplete, by %d faults; the first: %s", len(faults), faults[0].Why)
	}
	return fmt.Errorf("the triage is incomplete: %s", faults[0].Why)
}
