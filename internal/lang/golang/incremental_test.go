package golang_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/reach"
	"salve/internal/reach/loadable"
	"salve/internal/vuln"
)

// work checks a case, and returns how many call graphs were built and how many reused.
func (c *testCase) work(t *testing.T) (verdicts []vuln.Verdict, built, reused int) {
	t.Helper()
	c.counters = reach.Counters{}
	return c.check(t), c.counters["go.graphs.built"], c.counters["go.graphs.reused"]
}

func TestOnlyCodeThatRunsRedoesTheCallGraph(t *testing.T) {
	c := layOut(t, "small")
	app := filepath.Join(c.dir, "app.go")
	edit := func(old, replacement string) {
		text, err := os.ReadFile(app)
		must(t, err)
		write(t, app, strings.Replace(string(text), old, replacement, 1))
	}
	for _, step := range []struct {
		name                string
		change              func()
		built, reused, line int
	}{
		{"a first run", func() {}, 1, 0, 5},
		{"a new advisory", func() { c.expect("example.com/lib .Open true/high called") }, 0, 1, 5},
		{"a new test", func() { write(t, filepath.Join(c.dir, "app_test.go"), "package app\n") }, 0, 1, 5},
		{"a comment", func() { edit("\nfunc ", "\n// More\n// lines.\nfunc ") }, 0, 1, 7},
		{"a new module", func() { write(t, filepath.Join(c.dir, "other/go.mod"), "module other\n") }, 0, 1, 7},
		{"that module's code", func() { write(t, filepath.Join(c.dir, "other/a.go"), "package other\n") }, 0, 0, 7},
		{"a statement", func() { edit("lib.Open()", "println()\nlib.Open()") }, 1, 0, 8},
	} {
		step.change()
		if verdicts, built, reused := c.work(t); built != step.built || reused != step.reused || verdicts[0].Calls()[0].Line != step.line {
			t.Errorf("after %s, %d graphs were built and %d reused, with the evidence %+v", step.name, built, reused, verdicts[0].Evidence)
		}
	}
}

func TestKeptDismissalFallsWithAReplacedModule(t *testing.T) {
	c := layOut(t, "small")
	write(t, filepath.Join(c.dir, "go.mod"), "module m\ngo 1.22\nrequire example.com/lib v1.0.0\nrequire side v0.0.0\nreplace side => ./side\n")
	write(t, filepath.Join(c.dir, "more.go"), "package app\nimport _ \"side\"\n")
	write(t, filepath.Join(c.dir, "side/go.mod"), "module side\n")
	write(t, filepath.Join(c.dir, "side/a.go"), "package side\n")
	c.expect("example.com/lib .Bad false/high not_called").check(t)
	write(t, filepath.Join(c.dir, "side/a.go"), "package side\nimport \"example.com/lib\"\nfunc init() { lib.Bad() }\n")
	c.expect("example.com/lib .Bad null/low reachable").check(t)
}

const demand = `-- go.mod --
module example.com/app
go 1.22
toolchain go1.22.1
require (
	example.com/lib v1.0.0
	example.com/idle v1.0.0
	example.com/tested v1.0.0
)
-- main.go --
package main
import ("example.com/lib"; "runtime")
func main() { lib.Serve(); runtime.GC() }
-- main_test.go --
package main
import _ "example.com/tested"
-- example.com/idle@v1.0.0/a.go --
package idle
-- example.com/tested@v1.0.0/a.go --
package tested
-- example.com/lib@v1.0.0/lib.go --
package lib
import "strconv"
type Job struct{}
func (Job) Do() { println(strconv.Itoa(1)) }
func Serve() {
	jobs := make(chan interface{ Do() }, 1)
	jobs <- Job{}
	close(jobs)
	for job := range jobs {
		job.Do()
	}
}
func Unused() {}
`

func TestCallsAreFollowedAsFarAsAFlawNeeds(t *testing.T) {
	c, last := layOutArchive(t, txtar.Parse([]byte(demand))), 0
	for _, want := range []string{"example.com/lib .Unused false/high not_called", "example.com/lib .Job.Do true/high called", "stdlib runtime.gcStart true/medium called"} {
		c.expect(want).work(t)
		if checked := c.counters["go.bytes.checked"]; checked <= 2*last {
			t.Errorf("%q takes %d bytes, after %d", want, checked, last)
		}
		last = c.counters["go.bytes.checked"]
	}
}

func TestFallbackGoesByImports(t *testing.T) {
	c := layOutArchive(t, txtar.Parse([]byte(demand))).expect("example.com/lib .Unused false/high not_called")
	idle := func() string {
		project, findings := c.findings(t)
		units, err := c.analyzer(t).FrontEnd.Units(t.Context(), project, findings)
		must(t, err)
		return fmt.Sprint(loadable.Idle(t.Context(), units[0].(reach.Fallback).Parts(t.Context())))
	}
	if got, want := idle(), fmt.Sprint(map[string]loadable.Use{"example.com/idle@1.0.0": loadable.Never, "example.com/tested@1.0.0": loadable.ByTooling}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	write(t, filepath.Join(c.dir, "main_windows.go"), "package main\nimport (_ \"example.com/idle\"; _ \"example.com/tested\")\n")
	if got := idle(); got != "map[]" {
		t.Errorf("another platform's imports leave %s", got)
	}
	write(t, filepath.Join(c.dir, "main_windows.go"), "package main\nimport (\n")
	if got := idle(); got != "map[]" {
		t.Errorf("unread code leaves %s", got)
	}
}

// BenchmarkScale shows the cost of ten times the files, packages or modules.
func BenchmarkScale(b *testing.B) {
	const code = "package %s\nimport \"example.com/lib\"\ntype T%[2]d struct{}\nfunc (T%[2]d) Do() { lib.Open() }\n" +
		"func F%[2]d() { var d interface{ Do() } = T%[2]d{}; d.Do() }\n"
	for _, kind := range []struct {
		name  string
		count int
	}{{"files", 1000}, {"packages", 300}, {"modules", 10}} {
		for _, count := range []int{kind.count, 10 * kind.count} {
			b.Run(fmt.Sprintf("%s=%d", kind.name, count), func(b *testing.B) {
				c := layOut(b, "small")
				for i := range count {
					folder := filepath.Join(c.dir, fmt.Sprint("p", i))
					if kind.name == "files" {
						folder = filepath.Join(c.dir, "p")
					}
					write(b, filepath.Join(folder, fmt.Sprintf("f%d.go", i)), fmt.Sprintf(code, "p", i))
					for _, name := range []string{"go.mod", "go.sum"} {
						if text, _ := os.ReadFile(filepath.Join(c.dir, name)); kind.name == "modules" {
							write(b, filepath.Join(folder, name), string(text))
						}
					}
				}
				b.ReportAllocs()
				for b.Loop() {
					c.cache = b.TempDir()
					c.check(b)
				}
			})
		}
	}
}
