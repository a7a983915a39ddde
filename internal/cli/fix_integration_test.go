//go:build integration

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
)

// use puts first on PATH the program that a variable of make/fix.mk names.
func (p *fixProject) use(variable string) {
	program := os.Getenv(variable)
	if _, err := os.Stat(program); err != nil {
		p.Fatalf("%s must name the program; `make test-integration` installs it: %v", variable, err)
	}
	p.prefer(filepath.Dir(program))
}

func (p *fixProject) prefer(dir string) {
	p.env = append(p.env, "PATH="+dir+":"+strings.TrimSpace(p.shell("echo $PATH")))
}

// newPythonProject goes past a version manager's shim, which needs the real home.
func newPythonProject(t *testing.T) *fixProject {
	p := newFixProject(t)
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	p.prefer(filepath.Dir(string(python)))
	p.publishPython()
	p.write("app.py", pyApp)
	return p
}

func TestFixRequirementsAsPowerShellSavesThem(t *testing.T) {
	p := newPythonProject(t)
	encoded := func(good, parent string) string {
		text := "# Größe\r\nGood == " + good + "  # not good==1.0.0\r\nbad==1.0.0\r\nbig==1.0.0\r\nparent==" + parent +
			"\r\nleaf==" + parent + "\r\nstubborn==1.0.0\r\nstuck==1.0.0"
		data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return data
	}
	p.write("requirements.txt", encoded("1.0.0", "1.0.0"))
	r := p.fix(1, "--yes", "--all", "--test", "python app.py")
	r.hasEachKind()
	p.holds(r.stderr, "app.py:3 uses bad.answer, which is gone in bad 1.1.0")
	if got := p.read("requirements.txt"); got != encoded("1.0.3", "1.1.0") {
		t.Errorf("requirements.txt: %q", got)
	}
}

func TestFixRequirementsWithHashes(t *testing.T) {
	p := newPythonProject(t)
	entry := func(name, version, via string) string {
		return fmt.Sprintf("%s==%s \\\n    --hash=%s\n    # via %s\n", name, version, p.index.Hash(name, version), via)
	}
	const own = "-r requirements.in"
	stale := strings.Replace(entry("good", "1.0.0", own), "\n    #", " \\\n    --hash=sha256:"+strings.Repeat("0", 64)+"\n    #", 1)
	p.write("requirements.txt", entry("big", "1.0.0", own)+stale+entry("modern", "1.0.0", own)+entry("stuck", "1.0.0", own))
	p.write("app.py", "import good, big, modern\nprint(good.answer(), big.answer(), modern.answer())\n")

	plan := p.fix(0, "--dry-run", "--all")
	if plan.has("modern@1.0.0", harness.PackageConflict, "needs Python >=3.999"); len(plan.Unused) != 1 || plan.Unused[0].Name != "stuck" {
		t.Errorf("unused: %+v", plan.Unused)
	}
	r := p.fix(0, "--yes", "--major", "--remove-unused", "--package", "good,big,stuck", "--test", "python app.py")
	r.has("stuck@1.0.0", harness.Applied, "stuck 1.0.0 removed")
	want := entry("big", "2.0.0", own) + entry("fresh", "1.0.0", "good") + entry("good", "1.0.3", own) + entry("modern", "1.0.0", own)
	if got := p.read("requirements.txt"); got != want {
		t.Errorf("requirements.txt:\n%s\nwant:\n%s", got, want)
	}
}

func TestFixHasUVCompileANewRequirement(t *testing.T) {
	p := newPythonProject(t)
	p.use("SALVE_TEST_UV")
	p.shell("echo good==1.0.0 >requirements.in; uv pip compile -q requirements.in --generate-hashes -o requirements.txt")
	p.holds(p.fix(0, "--yes", "--dry-run", "--all").Diff, "+good==1.0.3\n", "+fresh==1.0.0 \\\n+    --hash="+p.index.Hash("fresh", "1.0.0"))
}

func TestFixUV(t *testing.T) {
	p := newPythonProject(t)
	p.use("SALVE_TEST_UV")
	project := func(good, parent string) string {
		return `[project]
name = "app"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["good` + good + `", "bad==1.0.0", "big==1.0.0", "parent==` + parent + `", "stubborn"]  # by hand
`
	}
	p.write("pyproject.toml", project("==1.0.0", "1.0.0"))
	p.shell("uv lock")
	p.write("pyproject.toml", project(">=1", "1.0.0"))
	p.shell("uv lock")
	p.fix(0, "--dry-run", "--all").has("good@1.0.0", harness.Planned)
	p.fix(1, "--yes", "--all", "--test", "uv run app.py").hasEachKind()
	if got := p.read("pyproject.toml"); got != project(">=1", "1.1.0") {
		t.Errorf("pyproject.toml:\n%s", got)
	}
	p.shell("uv lock --check")
}

func TestFixPoetry(t *testing.T) {
	p := newPythonProject(t)
	p.env = append(p.env, "POETRY_KEYRING_ENABLED=false")
	p.use("SALVE_TEST_POETRY")
	project := func(parent string) string {
		return `[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = "^3.9"
bad = "1.0.0"
parent = { version = "` + parent + `" }  # by hand
stubborn = "*"
[[tool.poetry.source]]
name = "own"
url = "` + p.index.URL + `/simple"
`
	}
	p.write("pyproject.toml", project("~1.0.0"))
	p.write("app.py", "import parent\n")
	p.shell("POETRY_VIRTUALENVS_CREATE=false poetry lock")
	p.holds(p.salve("fix", "--dry-run", "--all").stderr, "runs Poetry", "add --yes")

	r := p.fix(1, "--yes", "--package", "leaf,stuck", "--test", `python -c 'import importlib.metadata as m; print(m.version("leaf"))'`)
	r.has("leaf@1.0.0", harness.Applied, "leaf 1.0.0 → 1.1.0", "parent 1.0.1 → 1.1.0")
	r.has("stuck@1.0.0", harness.PackageConflict, "stubborn 1.0.0 requires stuck<1.1")
	if got := p.read("pyproject.toml"); got != project("~1.1.0") || strings.Contains(r.Diff, "salve") {
		t.Errorf("the changes:\n%s", r.Diff)
	}
}

const jsAnswers = "exports.answer = () => 42"

func (p *fixProject) publishNPM(releases ...published) {
	for _, r := range releases {
		if r.Code == "" {
			r.Code = jsAnswers
		}
		p.index.NPM(r)
	}
}

// nodeProject locks the old releases with a command, and then publishes the new.
func (p *fixProject) nodeProject(install string) (manifest func(parent string) string) {
	p.flawsOfEachKind(langtest.NPM)
	p.flaw(langtest.NPM, "TEST-later", "good", "1.0.2", "1.0.3")
	p.flaw(langtest.NPM, "TEST-inner", "inner", "0", "1.0.1")
	for _, name := range []string{"good", "bad", "big", "leaf", "stuck", "inner"} {
		p.publishNPM(published{Name: name, Version: "1.0.0"})
	}
	p.publishNPM(published{Name: "parent", Version: "1.0.0", Requires: needs{"leaf": "~1.0.0"}},
		published{Name: "stubborn", Version: "1.0.0", Requires: needs{"stuck": "1.0.0", "inner": "^1.0.0"}})
	manifest = func(parent string) string {
		return "{\r\n\t\"name\": \"app\", \"private\": true,\r\n\t\"dependencies\": {\"stubborn\": \"1.0.0\", \"good\": \"^1.0.0\", \"bad\": \"1.0.0\",\r\n" +
			"\t\t\"big\": \"^1.0.0\", \"parent\": \"~" + parent + "\"}\r\n}"
	}
	p.write("package.json", manifest("1.0.0"))
	p.write("app.js", "require('good').answer(); require('bad').answer(); require('parent').answer()\n")
	p.shell(`HOME="$HOME/earlier" ` + install + "; rm -rf node_modules")
	p.write("package.json", manifest("1.0.0"))
	p.publishNPM(
		published{Name: "good", Version: "1.0.1", Withdrawn: true}, published{Name: "good", Version: "1.0.2"},
		published{Name: "good", Version: "1.0.3"}, published{Name: "good", Version: "1.1.0"},
		published{Name: "bad", Version: "1.1.0", Code: "exports.reply = () => 42"}, published{Name: "big", Version: "2.0.0"},
		published{Name: "leaf", Version: "1.1.0"}, published{Name: "stuck", Version: "1.1.0"},
		published{Name: "inner", Version: "1.0.1"}, published{Name: "inner", Version: "1.2.0"},
		published{Name: "parent", Version: "1.1.0", Requires: needs{"leaf": "^1.1.0"}}, published{Name: "parent", Version: "1.2.0", Requires: needs{"leaf": "^1.1.0"}},
	)
	return manifest
}

func TestFixNPM(t *testing.T) {
	p := newFixProject(t)
	manifest := p.nodeProject("npm install")
	r := p.fix(1, "--yes", "--all", "--test", "node app.js")
	r.hasEachKind()
	r.has("inner@1.0.0", harness.Applied, "inner 1.0.0 → 1.0.1")
	p.holds(r.stderr, "app.js:1 uses bad.answer, which is gone in bad 1.1.0")
	if got := p.read("package.json"); got != manifest("1.1.0") || strings.Contains(r.Diff, "overrides") {
		t.Errorf("the changes:\n%s", r.Diff)
	}
}

// The bisection is the same for every tool, so these leave the bad upgrade out.
func TestFixPnpmAndYarn(t *testing.T) {
	for _, tool := range []struct{ variable, install, test string }{
		{"PNPM", "pnpm install", "node app.js"},
		{"YARN_CLASSIC", "yarn install", "node app.js"},
		{"YARN_MODERN", "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install", "yarn node app.js"},
	} {
		t.Run(tool.variable, func(t *testing.T) {
			p := newFixProject(t)
			p.use("SALVE_TEST_" + tool.variable)
			if tool.variable == "YARN_CLASSIC" {
				p.env = append(p.env, "YARN_REGISTRY="+p.index.URL+"/npm/", "YARN_DISABLE_SELF_UPDATE_CHECK=true", "YARN_CACHE_FOLDER="+t.TempDir())
			}
			manifest := p.nodeProject(tool.install)
			r := p.fix(0, "--yes", "--no-reach", "--package", "good,leaf,inner", "--test", tool.test)
			r.has("good@1.0.0", harness.Applied, "good 1.0.0 → 1.0.3")
			r.has("leaf@1.0.0", harness.Applied, "parent 1.0.0 → 1.1.0")
			r.has("inner@1.0.0", harness.Applied, "inner 1.0.0 → 1.0.1")
			if got := p.read("package.json"); got != manifest("1.1.0") || strings.Contains(r.Diff, "overrides") {
				t.Errorf("the changes:\n%s", r.Diff)
			}
		})
	}
}

func TestFixNPMWithALockfileThatLacksAPackage(t *testing.T) {
	p := newFixProject(t)
	p.flaw(langtest.NPM, "TEST-good", "good", "0", "1.0.1")
	p.publishNPM(published{Name: "good", Version: "1.0.0"}, published{Name: "good", Version: "1.0.1"}, published{Name: "extra", Version: "1.0.0"})
	p.shell(`echo '{"dependencies": {"good": "1.0.0"}}' >package.json; npm install --package-lock-only; npm pkg set dependencies.extra=1.0.0`)
	p.fix(0, "--yes", "--no-reach", "--allow-incomplete", "--test", `node -e 'require("good"); require("extra")'`).has("good@1.0.0", harness.Applied, "good 1.0.0 → 1.0.1")
}

func TestFixNPMWorkspaceWithAnAlias(t *testing.T) {
	p := newFixProject(t)
	p.flaw(langtest.NPM, "TEST-good", "good", "0", "1.0.1")
	p.flaw(langtest.NPM, "TEST-member", "member", "0", "1.0.1")
	p.publishNPM(published{Name: "good", Version: "1.0.0"}, published{Name: "good", Version: "1.0.1"}, published{Name: "member", Version: "1.0.1"})
	p.shell(`mkdir -p packages/member; echo '{"workspaces": ["packages/*"], "dependencies": {"member": "1.0.0"}}' >package.json
		echo '{"name": "member", "version": "1.0.0", "dependencies": {"legacy": "npm:good@1.0.0"}}' >packages/member/package.json
		npm install --package-lock-only --lockfile-version 2`)
	r := p.fix(0, "--dry-run", "--no-reach")
	if p.holds(r.Diff, `{"legacy": "npm:good@1.0.1"}`, "good-1.0.1.tgz"); len(r.Items) != 1 || strings.Contains(r.Diff, "lockfileVersion") {
		t.Errorf("%+v\n%s", r.Items, r.Diff)
	}
}

func TestFixWarnsOfAMethodThroughTheCallGraph(t *testing.T) {
	p := newPythonProject(t)
	const connect = "def connect():\n    return Client()\n"
	p.index.Python(
		published{Name: "lib", Version: "1.0", Code: connect + "class Client:\n    def send(self, text): pass\n    def close(self): pass\n"},
		published{Name: "lib", Version: "1.1", Code: connect + "class Client:\n    def send(self, text, key): pass\n"})
	p.flaw(langtest.PyPI, "TEST-lib", "lib", "0", "1.1")
	p.write("requirements.txt", "lib==1.0\n")
	p.write("app.py", "import lib\nclient = lib.connect()\nclient.send('a')\nopen('f').close()\n")
	item := p.fix(0, "--dry-run", "--all").has("lib@1.0", harness.Planned, "app.py:3 uses lib.Client.send, which takes (text, key) in lib 1.1")
	if len(item.Warnings) != 1 {
		t.Errorf("warnings: %q", item.Warnings)
	}
}

func TestFixRaisesTheFloorOfAVersionThatOnlyTheEnvironmentHas(t *testing.T) {
	p := newPythonProject(t)
	p.write("requirements.txt", "leaf>=1.0\nbad\n")
	p.shell("python3 -m venv --without-pip .venv; pip install -q --target $(echo .venv/lib/*/site-packages) leaf==1.0.0 bad==1.0.0")
	before := p.files()
	r := p.fix(1, "--yes", "--all", "--test", ".venv/bin/python -c 'import leaf'")
	r.has("leaf@1.0.0", harness.Applied, "leaf 1.0.0 → 1.1.0")
	r.has("bad@1.0.0", harness.NotAttempted, "only your environment has bad 1.0.0")
	before["requirements.txt"] = "leaf>=1.1.0\nbad\n"
	if p.isUnchanged(before); r.After.Findings != 1 {
		t.Errorf("left: %v", r.After)
	}
}
