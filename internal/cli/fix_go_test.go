package cli

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
	"salve/internal/skill/deps"
	"salve/internal/skill/deps/depstest"
)

const (
	modules   = depstest.ModulePrefix
	goAnswers = "func Answer() int { return 42 }\n"
)

// goModule makes the project a program that fails unless each of the modules, at
// version 1.0.0, answers 42.
func (p *fixProject) goModule(names ...string) {
	var imports, requires, calls strings.Builder
	for _, name := range names {
		p.index.Go(published{Name: name, Version: "1.0.0", Code: goAnswers})
		p.flaw(langtest.Go, "TEST-"+name, modules+name, "0", "1.0.1")
		fmt.Fprintf(&imports, "import %q\n", modules+name)
		fmt.Fprintf(&requires, "\t%s v1.0.0 // kept by hand\n", modules+name)
		fmt.Fprintf(&calls, "if %s.Answer() != 42 { panic(\"%[1]s is wrong\") }\n", name)
	}
	p.write("go.mod", "module app\n\ngo 1.21\n\nrequire (\n"+requires.String()+")\n")
	p.write("main.go", "package main\n"+imports.String()+"func main() {\n"+calls.String()+"}\n")
	p.shell("go mod tidy")
}

// newGoodGoProject has one upgrade, which passes.
func newGoodGoProject(t *testing.T) *fixProject {
	p := newFixProject(t)
	p.goModule("good")
	p.index.Go(published{Name: "good", Version: "1.0.1", Code: goAnswers})
	p.env = append(p.env, "SALVE_NO_REACH=true")
	return p
}

func TestFixTakesReachableFindingsUntilAFactDismissesThem(t *testing.T) {
	p := newFixProject(t)
	p.goModule("good")
	p.index.Go(published{Name: "good", Version: "1.0.1", Code: goAnswers})
	p.write("../notes.jsonl", `{"cve_id": "TEST-good", "ecosystem": "Go", "package": "`+modules+`good", "summary": "A flaw.", "patterns": ["Answer"], "guidance": "Upgrade.", `+
		`"symbols": ["`+modules+`good.Answer"], "needs": [{"fact": "lenient-proxy", "ask": "Does a lenient proxy stand in front?"}]}`)
	if r := p.fix(0, "--dry-run", "--notes", "../notes.jsonl"); len(r.Items) != 1 || *r.Before != (deps.Tally{Findings: 1, Undecided: 1, Reachable: 1}) {
		t.Errorf("with the question open: %s", r.stdout)
	}
	p.write("salve.toml", "[facts]\nlenient-proxy = false\n")
	if r := p.fix(0, "--dry-run", "--notes", "../notes.jsonl"); len(r.Items) != 0 {
		t.Errorf("with the answer: %s", r.stdout)
	}
}

func TestFixGo(t *testing.T) {
	p := newFixProject(t)
	p.goModule("good", "wrong", "gone", "modern", "hasty")
	p.index.Go(
		published{Name: "good", Version: "1.0.1", Code: goAnswers}, published{Name: "good", Version: "1.0.2", Code: goAnswers},
		published{Name: "good", Version: "1.1.0", Code: goAnswers},
		published{Name: "wrong", Version: "1.0.1", Code: "func Answer() int { return 41 }"},
		published{Name: "gone", Version: "1.0.1", Code: "func Answer(question string) int { return 42 }"},
		published{Name: "modern", Version: "1.0.1", Code: goAnswers, Runtime: "1.999"},
		published{Name: "hasty", Version: "1.0.1", Code: "func Answer() int { return 0 }"}, published{Name: "hasty", Version: "1.0.2", Code: goAnswers},
	)
	p.flaw(langtest.Go, "TEST-later", modules+"good", "1.0.1", "1.0.2")
	before := p.read("go.mod")

	r := p.fix(1, "--yes", "--all", "--test", "go run .", "--vex-output", "../vex.json")
	if good := r.has(modules+"good@1.0.0", harness.Applied, "1.0.0 → 1.0.2"); !good.Tested {
		t.Errorf("not tested: %+v", good)
	}
	r.has(modules+"hasty@1.0.0", harness.Applied, "1.0.0 → 1.0.2")
	r.has(modules+"wrong@1.0.0", harness.HealthFailure, "wrong is wrong")
	r.has(modules+"gone@1.0.0", harness.HealthFailure, "main.go:10 uses modules.test/gone.Answer, which is func(question string) int in 1.0.1")
	r.has(modules+"modern@1.0.0", harness.PackageConflict, "needs Go 1.999")
	want := strings.NewReplacer("good v1.0.0", "good v1.0.2", "hasty v1.0.0", "hasty v1.0.2").Replace(before)
	if got := p.read("go.mod"); got != want || r.Before.Findings != 5 || r.After.Findings != 3 {
		t.Errorf("findings went from %v to %v, with go.mod:\n%s", r.Before, r.After, got)
	}
	p.shell("go mod tidy -diff; go run .")
	p.holds(p.read("../vex.json"), `"fixed"`, "TEST-good", "pkg:golang/modules.test/good@v1.0.2")
	if strings.Contains(p.read("../vex.json"), "TEST-wrong") {
		t.Error("VEX calls an undone upgrade fixed")
	}
}

func TestFixFindsOneBadUpgradeAmongTwenty(t *testing.T) {
	p := newFixProject(t)
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprintf("m%02d", i))
	}
	p.goModule(names...)
	for _, name := range names {
		p.index.Go(published{Name: name, Version: "1.0.1", Code: goAnswers}, published{Name: name, Version: "1.0.2", Code: goAnswers})
	}
	r := p.fix(1, "--yes", "--no-reach", "--test", `echo >>"$HOME/runs"; grep -q 'm12 v1.0.0' go.mod`)
	for _, name := range names {
		if name == "m12" {
			r.has(modules+name+"@1.0.0", harness.HealthFailure)
		} else {
			r.has(modules+name+"@1.0.0", harness.Applied)
		}
	}
	runs := len(p.read("../runs"))
	if t.Logf("%d test runs", runs); runs > 12 || runs != r.TestRuns {
		t.Errorf("the tests ran %d times, and the result says %d", runs, r.TestRuns)
	}
}

func TestFixKeepsAVendorFolderAndAReplacementInStep(t *testing.T) {
	p := newGoodGoProject(t)
	p.shell("go mod edit -replace " + modules + "good=" + modules + "good@v1.0.0; go mod vendor")
	p.fix(0, "--yes", "--test", "go run .").has(modules+"good@1.0.0", harness.Applied)
	p.holds(p.read("go.mod"), "=> modules.test/good v1.0.1")
	p.holds(p.read("vendor/modules.txt"), "=> modules.test/good v1.0.1")
	p.shell("go vet -mod=vendor .")
}
