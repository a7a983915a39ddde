package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/lang/java"
	"salve/internal/lang/javascript"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/python/ecosystem"

	jssymbols "salve/internal/lang/javascript/symbols"
	"salve/internal/lang/python/pypi"

	pysymbols "salve/internal/lang/python/symbols"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A checker compares published releases. It fetches no commit, since one may
// hold only a part of a fix.
type checker struct {
	advisories *advisory.DB
	python     *pysymbols.Deriver
	javascript *jssymbols.Deriver
}

func newChecker(osv, work string) (*checker, error) {
	index, err := pypi.New(pypi.Config{CacheDir: filepath.Join(work, "pypi"), Status: status.Discard})
	if err != nil {
		return nil, err
	}
	db, err := advisory.Open(advisory.Config{Dir: filepath.Join(work, "advisories"), Source: osv, Offline: true})
	return &checker{
		advisories: db,
		python:     &pysymbols.Deriver{Index: index, CacheDir: filepath.Join(work, "fixes")},
		javascript: jssymbols.NewDeriver(npm.New(npm.Config{CacheDir: filepath.Join(work, "npm")}), nil, filepath.Join(work, "npm-fixes")),
	}, err
}

// check returns the evidence that a note has, and says why. That a symbol exists
// in the note's releases is left to the integration tests of the notes.
func (c *checker) check(ctx context.Context, note notes.Note) (_ notes.Evidence, why string, _ error) {
	switch {
	case note.Ecosystem == java.Ecosystem && len(note.CheckedIn) > 0 && note.Evidence != notes.EvidenceAdvisory:
		return notes.EvidenceRelease, "its names are sought in the releases that it lists; no Maven note is compared with its fix", nil
	case note.Ecosystem == java.Ecosystem:
		return notes.EvidenceAdvisory, "it was checked in no release", nil
	case len(note.AllSymbols()) == 0 && note.Ecosystem == javascript.Language.Ecosystem && len(note.CheckedIn) > 0 && note.Evidence == notes.EvidenceRelease:
		return notes.EvidenceRelease, "it has only clauses, and names the release that they were read against", nil
	case len(note.AllSymbols()) == 0:
		return notes.EvidenceAdvisory, "it names no symbol", nil
	case len(note.Symbols) == 0:
		return notes.EvidenceRelease, "it names only exports", nil
	}
	adv, err := c.advisory(ctx, note)
	if err != nil {
		return "", "", err
	}
	var fix *fixdiff.Fix
	if note.Ecosystem == javascript.Language.Ecosystem {
		fix, err = c.javascript.Derive(ctx, note.Package, adv)
	} else {
		fix, err = c.python.Derive(ctx, note.Package, nil, adv)
	}
	if err != nil {
		return notes.EvidenceRelease, err.Error(), nil
	}
	why, err = uncovered(note.Symbols, fix, func(method string) (bool, error) {
		if note.Ecosystem != ecosystem.PyPI {
			return false, nil
		}
		return c.needsInstance(ctx, note.Package, fix.Releases, method)
	})
	if why != "" || err != nil {
		return notes.EvidenceRelease, why, err
	}
	return notes.EvidenceFix, "it covers the changes in " + strings.Join(fix.Releases, " and "), nil
}

// advisory returns a note's flaw, with the fixed releases of the newest affected
// range and of each range that the note was checked in.
func (c *checker) advisory(ctx context.Context, note notes.Note) (joined vuln.Advisory, _ error) {
	add := func(a vuln.Advisory) {
		joined.Summary, joined.Details = a.Summary, a.Details
		joined.FixVersions = append(joined.FixVersions, a.FixVersions...)
	}
	newest, err := c.advisories.Lookup(ctx, note.Ecosystem, note.CVE)
	if err != nil {
		return joined, err
	}
	for _, a := range newest {
		if a.Package == note.Package {
			add(a.Advisory)
		}
	}
	var releases []vuln.Package
	for _, version := range note.CheckedIn {
		releases = append(releases, vuln.Package{Ecosystem: note.Ecosystem, Name: note.Package, Version: version})
	}
	findings, err := c.advisories.Match(ctx, releases)
	for _, f := range findings {
		if f.HasID(note.CVE) {
			add(f.Advisory)
		}
	}
	return joined, err
}

// needsInstance reports whether a method can only be called on an instance, in
// each vulnerable release of the pairs.
func (c *checker) needsInstance(ctx context.Context, pkg string, pairs []string, method string) (bool, error) {
	parts := strings.Split(method, ".")
	module := filepath.Join(parts[:len(parts)-2]...)
	for _, pair := range pairs {
		before, _, _ := strings.Cut(pair, "..")
		dist, err := c.python.Index.Source(ctx, pypi.Release{Name: pkg, Version: before})
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc([]string{module + ".py", filepath.Join(module, "__init__.py")}, func(file string) bool {
			source, err := os.ReadFile(filepath.Join(dist.Root, file))
			return err == nil && takesSelf(string(source), parts[len(parts)-1])
		}) {
			return false, nil
		}
	}
	return true, nil
}
