package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/skill/deps"
	"salve/internal/skill/deps/depstest"
	"salve/internal/vuln"
)

// A fixProject is an empty folder named app, with an index and advisories of its own.
type fixProject struct {
	*workspace
	index *depstest.Index
	home  string
}

type published = depstest.Release

func newFixProject(t *testing.T) *fixProject {
	t.Parallel()
	home := t.TempDir()
	p := &fixProject{workspace: &workspace{T: t, dir: filepath.Join(home, "app")}, index: depstest.NewIndex(t), home: home}
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	p.env = append(p.index.Env(), "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+filepath.Join(home, "tmp"), "COLUMNS=200",
		"SALVE_HOME="+filepath.Join(home, "salve"), "SALVE_ADVISORIES="+filepath.Join(home, "advisories"), "SALVE_API_KEY="+testKey,
		"GOCACHE="+strings.TrimSpace(string(buildCache)), "GIT_CONFIG_NOSYSTEM=1")
	for _, dir := range []string{"app", "tmp", "advisories"} {
		if err := os.Mkdir(filepath.Join(home, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// flaw adds an advisory for the versions from introduced up to fixed.
func (p *fixProject) flaw(eco vuln.Ecosystem, id, name, introduced, fixed string) {
	p.write("../advisories/"+id+".json", fmt.Sprintf(`{"id": %q, "modified": "2020-01-01T00:00:00Z", "summary": "A flaw", "affected": [{
		"package": {"ecosystem": %q, "name": %q},
		"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": %q}, {"fixed": %q}]}]}]}`, id, eco, name, introduced, fixed))
}

// shell runs a line in the project, and returns its output.
func (p *fixProject) shell(line string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", line)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (p *fixProject) read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.Fatal(err)
	}
	return string(data)
}

// files returns everything in the project but git's own.
func (p *fixProject) files() map[string]string {
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(name, ".git/") {
			all[name] = p.read(name)
		}
		return err
	})
	if err != nil {
		p.Fatal(err)
	}
	return all
}

func (p *fixProject) isUnchanged(before map[string]string) {
	p.Helper()
	if now := p.files(); !maps.Equal(before, now) {
		p.Errorf("the project was changed\nfrom %q\nto   %q", before, now)
	}
}

func (p *fixProject) leavesNoScratch() {
	p.Helper()
	if left, _ := filepath.Glob(filepath.Join(p.home, "tmp", "salve-*")); len(left) > 0 {
		p.Errorf("left behind: %q", left)
	}
}

// A fixResult is what `salve fix --format json` printed.
type fixResult struct {
	*fixProject
	deps.Result
	finished
}

func (p *fixProject) fix(code int, args ...string) fixResult {
	p.Helper()
	r := fixResult{fixProject: p, finished: p.salve(append([]string{"fix", "--format", "json"}, args...)...)}
	if err := json.Unmarshal([]byte(r.stdout), &r.Result); err != nil || r.code != code {
		p.Fatalf("exit code %d, want %d (%v)\n%s\n%s", r.code, code, err, r.stderr, r.stdout)
	}
	p.leavesNoScratch()
	return r
}

// has checks an item's outcome, and that its title, detail, warnings or output hold each text.
func (r fixResult) has(id string, outcome harness.Outcome, texts ...string) deps.Upgrade {
	r.Helper()
	for _, item := range r.Items {
		if item.ID == id && item.Outcome == outcome {
			r.holds(fmt.Sprintln(item.Title, item.Detail, item.Warnings, item.Moves, item.Output), texts...)
			return item
		}
	}
	r.Fatalf("%s is not %s\n%s\n%s", id, outcome, r.stderr, r.stdout)
	return deps.Upgrade{}
}
