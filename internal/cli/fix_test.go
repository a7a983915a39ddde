//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
)

const goodItem = modules + "good@1.0.0"

func TestFixAsksBeforeItRunsAnything(t *testing.T) {
	p := newGoodGoProject(t)
	before := p.files()
	run := p.salve("fix", "--test", `touch "$HOME/ran"`)
	p.holds(run.stderr, "good 1.0.0 → 1.0.1", "run the project's code", "--yes")
	if _, err := os.Stat(filepath.Join(p.home, "ran")); run.code != 2 || err == nil {
		t.Errorf("without an answer: %+v", run)
	}
	p.isUnchanged(before)
	p.leavesNoScratch()

	p.holds(p.shell("echo y | salve fix"), "not tested: no --test was given", "--test 'go test ./...'")
	p.holds(p.read("go.mod"), "good v1.0.1")
	p.holds(p.shell("salve fix"), "Nothing to upgrade")
	p.shell("salve runs revert --yes $(salve runs list | awk '/fix/ { id = $1 } END { print id }')")
	p.isUnchanged(before)
}

func TestFixDryRunPrintsADiffThatApplies(t *testing.T) {
	p := newGoodGoProject(t)
	before := p.files()
	run := p.salve("fix", "--dry-run")
	p.holds(run.stdout, "Planned (1)", "-require modules.test/good v1.0.0 // kept by hand\n+require modules.test/good v1.0.1 // kept by hand\n")
	p.isUnchanged(before)
	p.leavesNoScratch()
	p.write("../plan.diff", run.stdout)
	p.shell("git init -q; git apply ../plan.diff; go run .")
	p.holds(p.read("go.sum"), "good v1.0.1")
}

func TestFixCommitsEachUpgradeAndNothingElse(t *testing.T) {
	p := newFixProject(t)
	p.goModule("one", "two")
	p.index.Go(published{Name: "one", Version: "1.0.1", Code: goAnswers}, published{Name: "two", Version: "1.0.1", Code: goAnswers})
	p.shell(`git init -q; git config user.name Test; git config user.email test@example.test; git add .; git commit -qm Start
		echo staged >staged; git add staged; echo '// edited' >>main.go; echo new >new; echo '// mine' >>go.mod`)
	args := []string{"fix", "--yes", "--no-reach", "--commit", "--test", "grep edited main.go && git log -1 && go run .", "--format", "markdown"}
	if run := p.salve(args...); run.code != 2 || !strings.Contains(run.stderr, "go.mod has changes of yours") {
		t.Fatalf("with an edited go.mod: %+v", run)
	}
	p.shell("git checkout -q go.mod")
	status := p.shell("git status --short")

	run := p.salve(args...)
	p.holds(run.stdout, "## Upgrade 2 packages to clear 2 findings", "| `modules.test/one` | 1.0.0 | 1.0.1 | [TEST-one]", "(2 test runs)")
	if got := p.shell("git status --short"); got != status || run.code != 0 {
		t.Errorf("the status went from\n%sto\n%s%+v", status, got, run)
	}
	want := "Upgrade modules.test/two from 1.0.0 to 1.0.1\n\ngo.mod\ngo.sum\nUpgrade modules.test/one from 1.0.0 to 1.0.1\n\ngo.mod\ngo.sum\n"
	if got := p.shell("git log -2 --format=%s --name-only"); got != want {
		t.Errorf("commits:\n%s", got)
	}
	p.holds(p.shell("git show HEAD~:go.mod; git log -1"), "two v1.0.0", "Clears TEST-two")
}

func TestFixDoesNotBlameAnUpgradeForFailingTests(t *testing.T) {
	p := newGoodGoProject(t)
	before := p.files()
	r := p.fix(1, "--yes", "--test", `echo "broken already$SALVE_API_KEY."; rm main.go; exit 3`)
	r.has(goodItem, harness.NotAttempted, "the tests fail without any upgrade")
	if r.Output != "broken already." || r.TestRuns != 1 {
		t.Errorf("%d runs said %q", r.TestRuns, r.Output)
	}
	p.isUnchanged(before)
}

// hangs is a test that passes without the upgrade. With it, it starts a process
// that never ends, unless the file "cured" exists.
const hangs = `grep -q 'good v1.0.0' go.mod || test -e "$HOME/cured" || { sleep 600 & echo $! >"$HOME/draft"; mv "$HOME/draft" "$HOME/pid"; wait; }`

func (p *fixProject) waitUntil(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("still waiting until %s", what)
		}
	}
}

func (p *fixProject) hangingProcess() (pid int) {
	p.waitUntil("the test hangs", func() bool {
		data, err := os.ReadFile(filepath.Join(p.home, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return err == nil
	})
	return pid
}

func (p *fixProject) waitForEnd(pid int) {
	p.waitUntil("the hanging process ends", func() bool {
		// Without an init process, nobody collects it.
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestFixEndsAHangingTest(t *testing.T) {
	p := newGoodGoProject(t)
	before := p.files()
	p.fix(1, "--yes", "--test", hangs, "--test-timeout", "5s").has(goodItem, harness.HealthFailure, "was stopped after 5s")
	p.waitForEnd(p.hangingProcess())
	p.isUnchanged(before)
}

func TestFixCutShortChangesNothingAndResumes(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			p := newGoodGoProject(t)
			before := p.files()
			cmd := p.command("fix", "--yes", "--test", hangs)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			pid := p.hangingProcess()
			p.holds(p.salve("fix", "--yes").stderr, "another salve is changing")
			if err := cmd.Process.Signal(signal); err != nil || cmd.Wait() == nil {
				t.Fatalf("salve did not fail: %v", err)
			}
			p.waitForEnd(pid)
			if p.isUnchanged(before); signal == syscall.SIGINT {
				p.leavesNoScratch()
			}
			p.write("../cured", "")
			p.holds(p.shell("salve runs resume $(salve runs list | awk '/fix/ { id = $1 } END { print id }')"), "Upgraded (1)")
			p.holds(p.read("go.mod"), "good v1.0.1")
		})
	}
}

func TestFixWithAnUnreachableIndex(t *testing.T) {
	p := newGoodGoProject(t)
	before := p.files()
	p.index.Close()
	if run := p.salve("fix", "--yes", "--test", "true"); run.code != 2 || !strings.Contains(run.stderr, "the package index cannot be reached") {
		t.Errorf("%+v", run)
	}
	p.isUnchanged(before)
	p.leavesNoScratch()
}

func TestFixYieldsToAnEditMadeMeanwhile(t *testing.T) {
	p := newGoodGoProject(t)
	want := p.files()
	want["go.sum"] += "\n"
	run := p.salve("fix", "--yes", "--test", `grep -q 'good v1.0.0' go.mod || echo >>"$HOME/app/go.sum"`)
	if p.holds(run.stderr, "go.sum was edited in the meantime"); run.code != 2 || strings.Contains(run.stdout, "Upgraded") {
		t.Errorf("%+v", run)
	}
	p.isUnchanged(want)
}

func TestFixRefusesWhatWouldNotTestTheUpgrades(t *testing.T) {
	p := newGoodGoProject(t)
	p.holds(p.salve("fix", "--yes", "--test", " ").stderr, "--test is empty")
	p.holds(p.salve("fix", "--yes", "--test", "cd "+p.dir+" && go test").stderr, "use relative paths")
	p.write("salve.toml", "test = 'touch ran'\nformat = 'sarif'\n")
	p.holds(p.salve("fix", "--dry-run", "--package", "goood").stderr, `"test" is ignored`, `"goood" is not among the packages checked`)
}

func TestFixLeavesOtherEcosystemsAlone(t *testing.T) {
	p := newFixProject(t)
	p.flaw(langtest.Cargo, "TEST-1", "leaf", "0", "1.0.1")
	p.flaw(langtest.Cargo, "TEST-2", "member", "0", "1.0.1")
	p.write("Cargo.lock", `version = 3
[[package]]
name = "member"
version = "1.0.0"
dependencies = ["leaf"]
[[package]]
name = "leaf"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
`)
	r := p.fix(1, "--yes")
	if r.has("leaf@1.0.0", harness.NotAttempted, "does not upgrade"); len(r.Items) != 1 {
		t.Errorf("%+v", r.Items)
	}
}

func TestProposePatchWritesNothing(t *testing.T) {
	p := newFixProject(t)
	p.goModule("good")
	p.publishPython()
	p.write("requirements.txt", "--extra-index-url "+strings.Replace(p.index.URL, "://", "://me:hunter2@", 1)+"/simple\nparent==1.0.0\nleaf==1.0.0  # via parent\n")
	p.write("package.json", `{"dependencies": {"jsonwebtoken": "1.0.0"}}`+"\n")
	p.flaw(langtest.NPM, "TEST-jwt", "jsonwebtoken", "0", "1.0.2")
	before := p.files()
	_, call := p.connect("--no-reach")
	propose := func(name, pin string) string {
		return call("propose_patch", map[string]any{"package": name, "pin": pin})
	}

	diff := propose("Leaf", "leaf==1.1.0")
	p.holds(diff, "leaf 1.1.0 has no known flaw", "--- a/requirements.txt", "+parent==1.1.0\n+leaf==1.1.0  # via parent")
	if strings.Contains(diff, "hunter2") {
		t.Errorf("the diff shows a password:\n%s", diff)
	}
	p.holds(propose(modules+"good", "v1.0.1"), "+require modules.test/good v1.0.1 // kept by hand", "go mod tidy")
	p.holds(propose("jsonwebtoken", "1.0.1"), `+{"dependencies": {"jsonwebtoken": "1.0.1"}}`, "such as TEST-jwt")
	p.holds(propose("leaf", "7.0"), "error: ", "no release 7.0")
	p.holds(propose("leaf", "0.1"), "error: ", "above 1.0.0")
	p.holds(propose("leaf", "1.1\n-e ."), "error: ", "is no version")
	p.holds(propose("absent", "1.0"), "error: ", "does not depend on")
	p.isUnchanged(before)
}
