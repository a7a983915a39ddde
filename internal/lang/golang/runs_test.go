package golang_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// overBase lays out an archive on top of the project and the library that such cases share.
func overBase(t *testing.T, text string) *testCase {
	base, err := txtar.ParseFile("testdata/runs/base.txtar")
	must(t, err)
	archive := txtar.Parse([]byte(text))
	archive.Files = append(base.Files, archive.Files...)
	return layOutArchive(t, archive)
}

// Each file holds cases, which start with "=== name". Every function of the library
// prints its name, so running a case's commands confirms the verdicts that it wants:
// what runs is not dismissed, and what is not dismissed runs.
func TestWhatProductionRuns(t *testing.T) {
	files, err := filepath.Glob("testdata/runs/*.txt")
	must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, part := range strings.Split("\n"+string(text), "\n=== ")[1:] {
			name, archive, _ := strings.Cut(part, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
				c := overBase(t, archive)
				if c.check(t); len(c.commands) > 0 {
					c.confirm(t)
				}
			})
		}
	}
}

func (c *testCase) confirm(t *testing.T) {
	run := exec.CommandContext(t.Context(), "sh", "-ec", strings.Join(c.commands, "\n"))
	run.Dir, run.Env = c.dir, append(os.Environ(), "GOOS=")
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, w := range c.wants {
		symbol := w.advisory.Symbols[0]
		_, name, _ := strings.Cut(symbol[strings.LastIndex(symbol, "/"):], ".")
		if ran := slices.Contains(strings.Fields(string(out)), name); ran == strings.HasPrefix(w.verdict, "false") {
			t.Errorf("it ran: %t, against %q\n%s", ran, w.line, out)
		}
	}
}

func TestKeptDismissalFallsWithItsOtherInputs(t *testing.T) {
	const page = `-- main.go --
package main
import ("example.com/lib"; "os"; "text/template")
func main() { template.Must(template.ParseFiles("page.html")).Execute(os.Stdout, lib.A{}) }
-- page.html --
{{.Good}}
`
	const imported = "-- more.go --\npackage main\nimport _ \"example.com/app/extra\"\n-- extra/a.go --\npackage extra\n"
	for name, test := range map[string]struct{ project, symbol, before, file, text, after string }{
		"a Dockerfile": {"", ".Tagged", "false/medium not_called", "Dockerfile", "FROM golang\nRUN go build -tags extra .\n", "null/low reachable"},
		"a .gitignore": {"-- gen.go --\npackage main\n//go:generate maker\n", ".Bad", "false/high not_called", ".gitignore", "*_gen.go\n", "null/low unread_code"},
		"a template":   {page, ".A.Bad", "false/medium not_called", "page.html", "{{.Bad}}", "null/low imported"},
		"an excluded package": {
			imported, ".Bad", "false/high not_called", "extra/b.go", "package extra\nimport \"example.com/lib\"\nfunc init() { lib.Bad() }\n", "null/low reachable",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := overBase(t, test.project)
			c.exclude = []string{"extra"}
			c.expect("example.com/lib " + test.symbol + " " + test.before).check(t)
			write(t, filepath.Join(c.dir, test.file), test.text)
			c.expect("example.com/lib " + test.symbol + " " + test.after).check(t)
		})
	}
}

func TestTheMachinesSettingsHideNothing(t *testing.T) {
	c := overBase(t, "example.com/lib .Untagged null/low reachable\n")
	t.Setenv("GOFLAGS", "-modcacherw -tags=extra")
	t.Setenv("GOOS", "windows")
	t.Setenv("CGO_ENABLED", "0")
	c.check(t)
}

func TestLinksThatLeadToNoCodeHere(t *testing.T) {
	for name, test := range map[string]struct{ link, target, want string }{
		"a broken file":     {"more.go", "nowhere.go", "null/low unread_code more.go"},
		"a built folder":    {"worker", "../side", "null/low unread_code worker is a link"},
		"an unbuilt folder": {"other", "../side", "false/high not_called"},
	} {
		t.Run(name, func(t *testing.T) {
			c := overBase(t, "example.com/lib .Bad "+test.want+"\n-- Procfile --\nworker: go run ./worker\n")
			write(t, filepath.Join(c.dir, "../side/main.go"), "package main\n")
			must(t, os.Symlink(test.target, filepath.Join(c.dir, test.link)))
			c.check(t)
		})
	}
}
