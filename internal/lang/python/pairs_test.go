//go:build integration

package python_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/python"
	"salve/internal/lang/python/depfiles"
	"salve/internal/lang/python/flow"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/summary"
	"salve/internal/lang/python/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// releaseCache keeps the releases that these tests download, from one run to the next.
func releaseCache(t *testing.T) (*pypi.Client, string) {
	dir, err := os.UserCacheDir()
	must(t, err)
	dir = filepath.Join(dir, "salve-tests")
	client, err := pypi.New(pypi.Config{CacheDir: filepath.Join(dir, "pypi"), Status: status.Discard})
	must(t, err)
	return client, dir
}

// TestPairs judges small projects on real releases by the built-in notes. They come in
// pairs, one safe and one exposed. A finding is written "package:ID".
func TestPairs(t *testing.T) {
	client, dir := releaseCache(t)
	set, err := lang.Set{python.Language}.LoadNotes()
	must(t, err)
	eachCase(t, "pairs/*", func(t *testing.T, c testCase) {
		t.Parallel()
		inv, err := inventory.Scan(t.Context(), inventory.Options{
			Dir: layOut(t, c).path("project"), Readers: []inventory.Reader{depfiles.Reader(depfiles.Options{Resolver: client})}, Status: status.Discard,
		})
		must(t, err)
		var findings []vuln.Finding
		for _, w := range c.wants {
			at := slices.IndexFunc(inv.Packages(), func(pkg vuln.Package) bool { return pkg.Name == w.dist })
			if at < 0 {
				t.Fatalf("%s is not in the inventory", w.dist)
			}
			findings = append(findings, vuln.Finding{Advisory: w.advisory(w.symbol), Package: inv.Packages()[at]})
		}
		frontEnd := &python.FrontEnd{Index: client, Fixes: &symbols.Deriver{Index: client}, Notes: set, CacheDir: filepath.Join(dir, "python"), Status: status.Discard}
		driver := &reach.Driver{FrontEnd: frontEnd, Notes: set}
		verdicts, err := driver.Analyze(t.Context(), reach.Project{Tree: inv.Tree, Deployment: inv.Deployment, Groups: inv.Groups}, findings)
		must(t, err)
		for i, w := range c.wants {
			w.check(t, verdicts[i])
		}
	})
}

// TestBuiltInClausesExist looks for each symbol in a clause, as one that is misspelt
// would dismiss. It must be in a release that its note was checked in, or in one of
// those that testdata/references lists.
func TestBuiltInClausesExist(t *testing.T) {
	client, dir := releaseCache(t)
	set, err := lang.Set{python.Language}.LoadNotes()
	must(t, err)
	fetch := func(t *testing.T, name, version string) *program.Owner {
		dist, err := client.Source(t.Context(), pypi.Release{Name: name, Version: version})
		must(t, err)
		return &program.Owner{Package: vuln.Package{Name: name, Version: version}, Dist: dist, Root: dist.Root}
	}
	var references []*program.Owner
	lists, _ := filepath.Glob(filepath.Join("testdata", "references", "*.txt"))
	for _, list := range lists {
		pins, err := os.ReadFile(list)
		must(t, err)
		for pin := range strings.FieldsSeq(string(pins)) {
			name, version, _ := strings.Cut(pin, "==")
			references = append(references, fetch(t, name, version))
		}
	}
	reader, solvers := program.NewReader(summary.Cache{Dir: filepath.Join(dir, "python")}), map[string]*flow.Solver{}
	// A release is looked into beside the first reference of each other package, which it may inherit from.
	defines := func(o *program.Owner, symbol, argument string) bool {
		top, _, _ := strings.Cut(symbol, ".")
		if !slices.Contains(o.TopLevel(), top) {
			return false
		}
		if solvers[reach.Label(o.Package)] == nil {
			installed := []*program.Owner{o}
			for _, other := range references {
				if !slices.ContainsFunc(installed, func(known *program.Owner) bool { return known.Package.Name == other.Package.Name }) {
					installed = append(installed, other)
				}
			}
			solvers[reach.Label(o.Package)] = flow.New(program.New(program.LayOut(dir, nil), installed, reader))
		}
		return solvers[reach.Label(o.Package)].Defines(symbol, argument)
	}
	found := map[[2]string]bool{}
	for _, note := range set.All() {
		t.Run(note.Package+"/"+note.CVE, func(t *testing.T) {
			var own []*program.Owner
			for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
				for _, symbol := range slices.Concat(c.Call, c.Uses) {
					key, has := [2]string{symbol, c.Argument}, func(o *program.Owner) bool { return defines(o, symbol, c.Argument) }
					if found[key] = found[key] || slices.ContainsFunc(references, has); found[key] {
						continue
					}
					for _, version := range note.CheckedIn[len(own):] {
						own = append(own, fetch(t, note.Package, version))
					}
					if found[key] = slices.ContainsFunc(own, has); !found[key] {
						t.Errorf("no release has %s, with the argument %q", symbol, c.Argument)
					}
				}
			}
		})
	}
}
