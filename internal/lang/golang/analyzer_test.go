package golang_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"salve/internal/reach"
	"salve/internal/vuln"
)

func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(name)
		all[name] = string(text)
		return err
	}))
	return all
}

// TestVerdicts also shows that kept verdicts are the same, and that the project is left as it was.
func TestVerdicts(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	must(t, err)
	for _, name := range names {
		name = strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(name, func(t *testing.T) {
			c := layOut(t, name)
			before := contents(t, c.dir)
			if first := c.check(t); !t.Failed() && !reflect.DeepEqual(first, c.check(t)) {
				t.Error("two runs differ")
			}
			if !reflect.DeepEqual(before, contents(t, c.dir)) {
				t.Error("the project was changed")
			}
		})
	}
}

// Each function of the case prints its name, so Go itself confirms the wanted verdicts.
func TestWhatRunsIsNeverDismissed(t *testing.T) {
	c := layOut(t, "calls")
	run := exec.CommandContext(t.Context(), "go", "run", "-trimpath", ".")
	run.Dir, run.Env = c.dir, append(os.Environ(), "GOOS=")
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ran := strings.Fields(string(out))
	for _, w := range c.wants {
		_, name, _ := strings.Cut(w.advisory.Symbols[0], "/lib.")
		if runs := slices.Contains(ran, name); runs && strings.HasPrefix(w.verdict, "false") || !runs && w.verdict == "true/high" {
			t.Errorf("it ran: %t, against %q", runs, w.line)
		}
	}
}

func TestEvidence(t *testing.T) {
	verdict := layOut(t, "small").check(t)[0]
	want := []vuln.Evidence{
		{File: "app.go", Line: 5, Symbol: "example.com/app.Run", EntryPoint: true},
		{File: "app.go", Line: 5, Symbol: "example.com/lib.Open"},
		{File: "lib.go", Line: 3, Symbol: "example.com/lib.parse", Package: "example.com/lib@1.0.0"},
	}
	if !reflect.DeepEqual(verdict.Evidence, want) {
		t.Errorf("got %+v, want %+v", verdict.Evidence, want)
	}
	if want := []vuln.Evidence{{File: "app.go", Line: 6, Symbol: "example.com/lib.Open"}}; !reflect.DeepEqual(verdict.OtherCalls, want) {
		t.Errorf("other calls: got %+v, want %+v", verdict.OtherCalls, want)
	}
}

func TestKeptDismissalFallsWithAnyChange(t *testing.T) {
	const calling = "package app\nimport \"example.com/lib\"\nfunc More() { lib.Bad() }\n"
	for name, change := range map[string][3]string{
		"a new file":        {"more.go", calling, "true/high called"},
		"a new package":     {"sub/more.go", calling, "true/high called"},
		"another platform":  {"more_windows.go", calling, "null/low unread_code more_windows.go"},
		"a test":            {"more_test.go", calling, "false/medium tests_only"},
		"a type error":      {"more.go", "package app\nvar N int = \"\"\n", "null/low unread_code does not compile (more.go:2"},
		"a syntax error":    {"more.go", "package app\nfunc F( {\n", "null/low unread_code more.go:2 does not parse"},
		"a broken variant":  {"more_darwin.go", "package app\nfunc F( {\n", "null/low unread_code does not parse"},
		"a broken test":     {"more_test.go", "package app\nfunc F( {\n", "false/medium not_called does not parse"},
		"an unknown import": {"more.go", "package app\nimport _ \"example.com/unknown\"\n", "null/low unread_code example.com/unknown was not read"},
		"an import cycle":   {"more.go", "package app\nimport _ \"example.com/app\"\n", "null/low unread_code cycle"},
		"a newer go line":   {"go.mod", "module m\ngo 1.999\nrequire example.com/lib v1.0.0\n", "null/low unread_code requires go >= 1.999"},
		"no go.sum":         {"go.sum", "", "null/low unread_code go.sum"},
	} {
		t.Run(name, func(t *testing.T) {
			c := layOut(t, "small")
			c.expect("example.com/lib .Bad false/high not_called").check(t)
			write(t, filepath.Join(c.dir, change[0]), change[1])
			c.expect("example.com/lib .Bad " + change[2]).check(t)
		})
	}
}

func TestTheUserCanAddABuild(t *testing.T) {
	c := layOut(t, "builds")
	t.Setenv("GOOS", "windows")
	t.Setenv("GOFLAGS", "-modcacherw -tags=pro")
	c.expect("example.com/lib .OnWindows true/high called", "example.com/lib .WithTag null/low reachable").check(t)
}

func TestOfflineUsesOnlyTheModuleCache(t *testing.T) {
	c := layOut(t, "small")
	c.offline = true
	c.expect("example.com/lib .Bad null/low unread_code GOPROXY=off").check(t)
	download := exec.CommandContext(t.Context(), "go", "mod", "download")
	download.Dir = c.dir
	must(t, download.Run())
	c.expect("example.com/lib .Bad false/high not_called").check(t)
	c.expect("example.com/lib fix:1.0.1 null/low imported cannot be fetched offline").check(t)
	c.offline = false
	c.expect("example.com/lib fix:1.0.1 true/medium called").check(t)
}

func TestVendoredCodeIsWhatCounts(t *testing.T) {
	c := layOut(t, "small")
	vendor := exec.CommandContext(t.Context(), "go", "mod", "vendor")
	vendor.Dir = c.dir
	must(t, vendor.Run())
	must(t, os.RemoveAll(os.Getenv("GOMODCACHE")))
	c.offline = true
	c.expect("example.com/lib .Bad false/high not_called").check(t)
	write(t, filepath.Join(c.dir, "vendor/example.com/lib/lib.go"), "package lib\nfunc Open() { Bad() }\nfunc Bad() {}\n")
	verdict := c.expect("example.com/lib .Bad true/high called").check(t)[0]
	if last := verdict.Evidence[len(verdict.Evidence)-1]; last.File != "lib.go" || last.Package != "example.com/lib@1.0.0" {
		t.Errorf("the last step is %+v", last)
	}
}

func TestNothingOutsideTheProjectIsRead(t *testing.T) {
	const calling = "package app\nimport \"example.com/lib\"\nfunc More() { lib.Bad() }\n"
	c := layOut(t, "small").expect("example.com/lib .Bad null/low unread_code outside the project")
	write(t, filepath.Join(c.dir, "../side/more.go"), calling)
	must(t, os.Symlink("../side/more.go", filepath.Join(c.dir, "more.go")))
	c.check(t)

	must(t, os.Remove(filepath.Join(c.dir, "more.go")))
	write(t, filepath.Join(c.dir, "../side/go.mod"), "module side\n")
	write(t, filepath.Join(c.dir, "go.mod"), "module m\ngo 1.22\nrequire example.com/lib v1.0.0\nrequire side v0.0.0\nreplace side => ../side\n")
	write(t, filepath.Join(c.dir, "more.go"), "package app\nimport _ \"side\"\n")
	c.check(t)
}

func TestNoCompilerOrOtherToolchainIsRun(t *testing.T) {
	c := layOut(t, "cgo")
	bin := t.TempDir()
	for _, name := range []string{"cc", "pkg-config", "go1.999.0"} {
		write(t, filepath.Join(bin, name), "#!/bin/sh\ntouch \"$0.ran\"\n")
		must(t, os.Chmod(filepath.Join(bin, name), 0o700))
	}
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("CC", "cc")
	t.Setenv("GOTOOLCHAIN", "auto")
	t.Setenv("GOFLAGS", "-modcacherw -mod=mod -toolexec=cc")
	c.check(t)
	if ran, _ := filepath.Glob(filepath.Join(bin, "*.ran")); len(ran) > 0 {
		t.Errorf("these were run: %q", ran)
	}
}

func TestExcludedFoldersAreNoRoots(t *testing.T) {
	c := layOut(t, "small")
	write(t, filepath.Join(c.dir, "examples/more.go"), "package main\nimport \"example.com/lib\"\nfunc main() { lib.Bad(); broken() }\n")
	c.exclude = []string{"examples"}
	c.check(t)
}

func TestANoteGivesTheSymbols(t *testing.T) {
	c := layOut(t, "small").expect("example.com/lib fix:1.0.1 false/high not_called the note at")
	c.wants[0].advisory.ID, c.notes = "CVE-2099-0001", []string{filepath.Join(t.TempDir(), "notes.jsonl")}
	write(t, c.notes[0], `{"cve_id": "CVE-2099-0001", "ecosystem": "Go", "package": "example.com/lib", "summary": "s", "guidance": "g", "evidence": "fix", "patterns": ["Bad"], "symbols": ["example.com/lib.Bad"]}`)
	c.check(t)
}

func TestAnalysisFails(t *testing.T) {
	c := layOut(t, "small")
	project, findings := c.findings(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.analyzer(t).Analyze(cancelled, project, findings); err == nil {
		t.Error("a cancelled analysis gave verdicts")
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := c.analyzer(t).Analyze(t.Context(), project, findings); err == nil || !strings.Contains(err.Error(), "install Go") {
		t.Errorf("with no toolchain: %v", err)
	}
}

func TestExplorer(t *testing.T) {
	c := layOut(t, "small").expect("example.com/lib fix:1.0.1 true/medium called")
	project, findings := c.findings(t)
	analyzer := c.analyzer(t)
	_, err := analyzer.Analyze(t.Context(), project, findings)
	must(t, err)
	explorer := reach.Explorer(analyzer)

	sources := explorer.Sources()
	at := slices.IndexFunc(sources, func(s reach.Source) bool { return s.Package.Name == "example.com/lib" })
	if _, err := os.Stat(filepath.Join(sources[at].Root, sources[at].Files[0])); err != nil {
		t.Error(err)
	}
	for name, steps := range map[string]int{"example.com/lib.parse": 3, "lib.Open": 2, "Bad": 0} {
		if routes := explorer.Routes(t.Context(), name); len(routes) != 1 || len(routes[0].Steps) != steps {
			t.Errorf("the routes to %s are %+v", name, routes)
		}
	}
	if routes := explorer.Routes(t.Context(), "lib.Unknown"); len(routes) > 0 {
		t.Errorf("an unknown symbol has routes: %+v", routes)
	}
	hunks, err := explorer.Fix(t.Context(), findings[0])
	if err != nil || len(hunks) != 1 || !strings.Contains(hunks[0].Text, "@@ example.com/lib.parse\n") {
		t.Errorf("the fix is %+v, %v", hunks, err)
	}
}
