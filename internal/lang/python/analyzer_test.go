package python_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/langtest"
	"salve/internal/lang/python"
	"salve/internal/lang/python/depfiles"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/symbols"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// TestVerdicts judges each case three times: with no cache, with the graph kept,
// and with only the summaries kept. All must agree, also after an edit that moves every line.
func TestVerdicts(t *testing.T) {
	for _, topic := range []string{"calls", "use", "conditions", "input", "rules"} {
		t.Run(topic, func(t *testing.T) { eachCase(t, topic+"/*", checkVerdicts) })
	}
}

func checkVerdicts(t *testing.T, c testCase) {
	l := layOut(t, c)
	verdicts := l.analyze(t, c.wants)
	for i, w := range c.wants {
		w.check(t, verdicts[i])
	}
	checkFallback(t, l, c.wants, verdicts)
	for range 2 {
		if again := l.analyze(t, c.wants); !reflect.DeepEqual(again, verdicts) {
			t.Errorf("two runs differ:\n%+v\n%+v", verdicts, again)
		}
		must(t, os.RemoveAll(l.path("graphs")))
	}
	l.analyze(t, c.wants)
	langtest.PushDown(t, l.path("project"), "#", ".py")
	moved := l.analyze(t, c.wants)
	must(t, os.RemoveAll(l.path("graphs")))
	if fresh := l.analyze(t, c.wants); !reflect.DeepEqual(moved, fresh) {
		t.Errorf("after an edit, the kept graph gives other verdicts than a new one:\n%+v\n%+v", moved, fresh)
	}
}

func TestAnEditThatOnlyMovesLinesSolvesNothing(t *testing.T) {
	l := layOut(t, testCase{files: map[string]string{"app.py": "import lib\nif 1 < 2:\n    lib.bad()\n", "site/lib/lib.py": "def bad(): pass\n"}})
	wants := []want{newWant("lib.bad", "")}
	l.analyze(t, wants)
	must(t, rewrite(l.path("project", "app.py"), "# The service.\nimport lib\n\nif 1 < 2:\n    # Why.\n    lib.bad( )\n"))
	driver, project, findings := l.prepare(t, wants)
	driver.Counters = reach.Counters{}
	verdicts, err := driver.Analyze(t.Context(), project, findings)
	must(t, err)
	if v := verdicts[0]; len(driver.Counters) > 0 || v.Evidence[0].Line != 6 {
		t.Errorf("the solver counted %v, and the evidence is %v", driver.Counters, v.Evidence)
	}
}

func TestKeptDismissalFallsWithAnyChange(t *testing.T) {
	const idle = "def run(): pass      \n"
	for name, change := range map[string][2]string{
		"project's code":     {"project/app.py", "import lib; lib.bad()\n"},
		"dependency's code":  {"site-packages/lib.py", "def bad(): pass\ndef run(): bad()     \n"},
		"new script":         {"project/job.py", "import lib\nlib.bad()\n"},
		"new command":        {"project/Procfile", "web: python -c 'import lib; lib.bad()'\n"},
		"unreadable project": {"project/app.py", "import lib; lib.run((\n"},
	} {
		t.Run(name, func(t *testing.T) {
			l := layOut(t, testCase{files: map[string]string{"app.py": "import lib; lib.run()\n", "site/lib/lib.py": "def bad(): pass\n" + idle}})
			wants := []want{newWant("lib.bad", "")}
			if got := l.analyze(t, wants)[0]; got.Exploitable != vuln.Dismissed {
				t.Fatalf("before the change: %+v", got)
			}
			// Neither its size nor its time gives the change of a file away.
			path := l.path(filepath.FromSlash(change[0]))
			before, err := os.Stat(path)
			must(t, rewrite(path, change[1]))
			if err == nil {
				must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
			}
			if got := l.analyze(t, wants)[0]; got.Exploitable == vuln.Dismissed {
				t.Errorf("after the change: %+v", got)
			}
		})
	}
}

func TestCancelledAnalysisFails(t *testing.T) {
	l := layOut(t, testCase{files: map[string]string{"app.py": "import lib\n", "site/lib/lib.py": ""}})
	analyzer, project, findings := l.prepare(t, []want{newWant("lib", "")})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := analyzer.Analyze(ctx, project, findings); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func (l layout) analyze(t *testing.T, wants []want) []vuln.Verdict {
	analyzer, project, findings := l.prepare(t, wants)
	verdicts, err := analyzer.Analyze(t.Context(), project, findings)
	must(t, err)
	return verdicts
}

// prepare takes the project's inventory, and makes a finding of each want.
func (l layout) prepare(t *testing.T, wants []want) (*reach.Driver, reach.Project, []vuln.Finding) {
	inv, err := inventory.Scan(t.Context(), inventory.Options{Dir: l.path("project"), Readers: []inventory.Reader{depfiles.Reader(depfiles.Options{Env: l.path("site-packages")})}, Status: status.Discard})
	must(t, err)
	var findings []vuln.Finding
	var lines string
	var packages []vuln.Package
	for _, group := range inv.Groups {
		packages = append(packages, group.Packages...)
	}
	for i, w := range wants {
		at := slices.IndexFunc(packages, func(pkg vuln.Package) bool { return pkg.Name == w.dist })
		if at < 0 {
			t.Fatalf("%s is not in the inventory", w.dist)
		}
		id := fmt.Sprint("TEST-", i)
		findings = append(findings, vuln.Finding{Advisory: w.advisory(id), Package: packages[at]})
		lines += w.note(t, id)
	}
	must(t, rewrite(l.path("notes.jsonl"), lines))
	set, err := lang.Set{python.Language}.LoadNotes(l.path("notes.jsonl"))
	must(t, err)
	index := l.index(t)
	frontEnd := &python.FrontEnd{Index: index, Fixes: &symbols.Deriver{Index: index}, Notes: set, CacheDir: l.path("summaries"), Status: status.Discard}
	analyzer := &reach.Driver{FrontEnd: frontEnd, Notes: set, CacheDir: l.path("graphs")}
	return analyzer, reach.Project{Tree: inv.Tree, Deployment: inv.Deployment, Groups: inv.Groups}, findings
}

// index returns a client that knows only the case's wheels.
func (l layout) index(t *testing.T) *pypi.Client {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("UV_NO_CONFIG", "1")
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", l.path("wheels"))
	index, err := pypi.New(pypi.Config{CacheDir: l.path("releases"), Offline: true, Status: status.Discard})
	must(t, err)
	return index
}
