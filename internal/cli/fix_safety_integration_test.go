//go:build integration

package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
)

// newBadPythonProject has an upgrade that breaks app.py and one that does not. The
// user's environment, beside the project, has the old versions and a test runner.
func newBadPythonProject(t *testing.T) (p *fixProject, venv string) {
	p = newPythonProject(t)
	p.index.Python(published{Name: "pytest", Version: "1.0", Program: "pytest", Code: "def main():\n    import runpy\n    runpy.run_path('app.py')\n    import app\n"})
	p.write("requirements.txt", "bad==1.0.0\nleaf==1.0.0\n")
	p.write("app.py", "import bad, leaf\nassert bad.answer() == leaf.answer()\n")
	p.shell("python3 -m venv --without-pip ../venv; pip -q --python ../venv/bin/python install -r requirements.txt pytest")
	return p, filepath.Join(p.home, "venv")
}

func TestFixTakesNoTestRunnerFromTheActivatedEnvironment(t *testing.T) {
	p, venv := newBadPythonProject(t)
	p.prefer(venv + "/bin")
	p.env = append(p.env, "VIRTUAL_ENV="+venv)
	p.write("Makefile", "test:\n\tPYTHONPATH=. pytest\n")
	r := p.fix(1, "--yes", "--all", "--no-reach", "--test", "make test")
	if r.has("bad@1.0.0", harness.HealthFailure, "answer"); !r.has("leaf@1.0.0", harness.Applied).Tested {
		t.Errorf("%+v", r.Items)
	}
}

func TestFixRefusesTestsThatRunInAnotherPythonEnvironment(t *testing.T) {
	for name, recipe := range map[string]string{
		"an absolute path":           "VENV/bin/python app.py",
		"after a step in the new":    "python app.py || true\n\tPYTHONPATH=. VENV/bin/pytest",
		"an activation":              ". $$HOME/venv/bin/activate && python app.py",
		"an isolated interpreter":    "VENV/bin/python -I app.py",
		"another environment's site": "PYTHONPATH=$$(echo VENV/lib/*/site-packages) python app.py",
	} {
		t.Run(name, func(t *testing.T) {
			p, venv := newBadPythonProject(t)
			p.write("Makefile", "test:\n\t"+strings.ReplaceAll(recipe, "VENV", venv)+"\n")
			p.refuses("make test", " 1.0.0 from "+venv, "nothing was changed")
		})
	}
}

func TestFixRenewsAnEnvironmentThatTheTestsMake(t *testing.T) {
	p, _ := newBadPythonProject(t)
	p.write("Makefile", "test: .env\n\tenv -i .env/bin/python app.py\n.env:\n\tpython -m venv --without-pip .env\n\tpip -q --python .env/bin/python install bad==1.0.0 `grep leaf requirements.txt`\n")
	r := p.fix(1, "--yes", "--all", "--no-reach", "--test", "make test")
	if r.has("bad@1.0.0", harness.StillVulnerable, "still got bad 1.0.0, from .env"); !r.has("leaf@1.0.0", harness.Applied).Tested {
		t.Errorf("%+v", r.Items)
	}
}

func TestFixAllowsAToolWithPackagesOfItsOwn(t *testing.T) {
	p, venv := newBadPythonProject(t)
	p.write("../tool.py", "import bad, leaf, subprocess, sys\nsys.exit(subprocess.call(sys.argv[1:]))\n")
	p.write("app.py", "import leaf\n")
	r := p.fix(0, "--yes", "--all", "--no-reach", "--test", venv+"/bin/python $HOME/tool.py python app.py")
	if r.has("bad@1.0.0", harness.Applied, "not tested: the tests were not seen to load bad"); !r.has("leaf@1.0.0", harness.Applied).Tested {
		t.Errorf("%+v", r.Items)
	}
}

func TestFixRefusesTestsThatUseOtherNodeModules(t *testing.T) {
	for name, script := range map[string]string{
		"the user's tree": "cd DIR && node app.mjs",
		"a file in it":    "node DIR/app.mjs",
		"a shared folder": "rm -r node_modules; ln -s DIR/../shared node_modules; node app.mjs",
	} {
		t.Run(name, func(t *testing.T) {
			p := newFixProject(t)
			p.flaw(langtest.NPM, "TEST-bad", "bad", "0", "1.1.0")
			p.publishNPM(published{Name: "bad", Version: "1.0.0"}, published{Name: "bad", Version: "1.1.0", Code: "exports.reply = 1"})
			p.write("package.json", `{"dependencies": {"bad": "1.0.0"}}`)
			p.write("app.mjs", "import bad from 'bad'\nbad.answer()\n")
			p.write("test.sh", strings.ReplaceAll(script, "DIR", p.dir))
			p.shell("npm install; cp -r node_modules ../shared")
			p.refuses("sh test.sh", "the tests took bad 1.0.0 from "+p.home)
		})
	}
}

func TestFixKeepsToThePythonOfTheDeployment(t *testing.T) {
	p := newPythonProject(t)
	for name, next := range map[string]published{
		"newer": {Runtime: ">=3.5"}, "built": {Tag: "py35"}, "adds": {Requires: needs{"added": ">=1"}}, "raises": {Requires: needs{"raised": ">=1.1"}}, "fine": {Runtime: ">=3.4.2"},
	} {
		next.Name, next.Version = name, "1.1"
		p.index.Python(published{Name: name, Version: "1.0"}, next)
		p.flaw(langtest.PyPI, "TEST-"+name, name, "0", "1.1")
	}
	p.index.Python(published{Name: "added", Version: "1.0", Runtime: ">=3.5"},
		published{Name: "raised", Version: "1.0"}, published{Name: "raised", Version: "1.1", Runtime: ">=3.5"})
	p.shell("mkdir api docker jobs")
	p.write("api/requirements.txt", "newer==1.0\nbuilt==1.0\nadds==1.0\nraises==1.0\nraised==1.0\nfine==1.0\n")
	p.write("docker/api.Dockerfile", "ARG V=3.4\nFROM python:${V}-slim\nCOPY api /app\nRUN pip install -r /app/requirements.txt\n")
	p.write("jobs/requirements.txt", "newer==1.0\n")
	r := p.fix(0, "--dry-run", "--all", "--no-reach")
	for name, why := range map[string]string{"newer": "needs Python >=3.5", "built": "no wheel for Python 3.4", "adds": "added", "raises": "raised 1.1 needs Python"} {
		r.has("api:"+name+"@1.0", harness.PackageConflict, why, "docker/api.Dockerfile:2 has 3.4")
	}
	r.has("api:fine@1.0", harness.Planned)
	r.has("jobs:newer@1.0", harness.Planned)
}

func TestFixKeepsToTheNodeOfTheDeploymentAndToItsPatches(t *testing.T) {
	p := newFixProject(t)
	for _, name := range []string{"newer", "adds", "fine", "patched"} {
		p.flaw(langtest.NPM, "TEST-"+name, name, "0", "1.1.0")
		p.publishNPM(published{Name: name, Version: "1.0.0"})
	}
	p.shell("echo {} >package.json; npm install --package-lock-only newer adds fine patched")
	p.publishNPM(published{Name: "newer", Version: "1.1.0", Runtime: ">=18"}, published{Name: "added", Version: "1.0.0", Runtime: ">=18"},
		published{Name: "adds", Version: "1.1.0", Requires: needs{"added": "1"}}, published{Name: "fine", Version: "1.1.0", Runtime: "^16.14 || >=18"},
		published{Name: "patched", Version: "1.1.0"})
	p.write("Dockerfile", "FROM node:16-alpine\nCOPY . .\nRUN npm ci\n")
	p.shell("mkdir patches; touch patches/patched+1.0.0.patch")
	r := p.fix(0, "--dry-run", "--no-reach")
	r.has("newer@1.0.0", harness.PackageConflict, "newer 1.1.0 needs Node.js >=18, and Dockerfile:1 has 16")
	r.has("adds@1.0.0", harness.PackageConflict, "added 1.0.0 needs Node.js >=18")
	r.has("patched@1.0.0", harness.PolicyViolation, "patches/patched+1.0.0.patch")
	r.has("fine@1.0.0", harness.Planned)
}

func TestFixRaisesThePackageThatDropsACappingParent(t *testing.T) {
	p := newFixProject(t)
	p.flaw(langtest.NPM, "TEST-leaf", "leaf", "0", "1.1.0")
	p.publishNPM(published{Name: "leaf", Version: "1.0.0"}, published{Name: "leaf", Version: "1.1.0"},
		published{Name: "stubborn", Version: "1.0.0", Requires: needs{"leaf": "1.0.0"}}, published{Name: "top", Version: "1.0.0", Requires: needs{"stubborn": "1"}})
	p.shell("echo {} >package.json; npm install --package-lock-only top")
	p.publishNPM(published{Name: "top", Version: "1.1.0"})
	p.fix(0, "--dry-run", "--no-reach").has("leaf@1.0.0", harness.Planned, "top 1.0.0 → 1.1.0")
}

// The web framework's releases move their window over the toolkit's, as FastAPI's do over
// Starlette's. The first of the library's that allows the fix has a requirement that
// cannot be met, which only a resolver that goes back on its choices gets past.
func TestFixAsksTheResolverBeforeItReportsAConflict(t *testing.T) {
	const pins = "web==1.0 kit==1.0 library==1.0 core==1.0 sdk==1.0"
	for tool, setup := range map[string]string{
		"PIP": `printf '%s\n' ` + pins + ` >requirements.txt`,
		"UV":  `uv init -q --bare; uv add -q --no-sync ` + pins + `; sed -i 's/"kit==1.0",//; s/"core==1.0",//; s/web==/web>=/; s/library==/library>=/' pyproject.toml; uv lock -q`,
	} {
		t.Run(tool, func(t *testing.T) {
			p := newPythonProject(t)
			if tool != "PIP" {
				p.use("SALVE_TEST_" + tool)
			}
			for _, r := range []published{
				{Name: "kit", Version: "1.0"}, {Name: "kit", Version: "1.1"}, {Name: "kit", Version: "2.0"},
				{Name: "web", Version: "1.0", Requires: needs{"kit": "<1.1"}}, {Name: "web", Version: "1.1", Requires: needs{"kit": ">=1.1,<2"}},
				{Name: "web", Version: "1.2", Requires: needs{"kit": ">=3"}}, {Name: "web", Version: "1.3", Requires: needs{"kit": ">=3"}},
				{Name: "core", Version: "1.0"}, {Name: "core", Version: "1.1"}, {Name: "sdk", Version: "1.0"}, {Name: "sdk", Version: "2.0"},
				{Name: "library", Version: "1.0", Requires: needs{"core": "<1.1"}}, {Name: "library", Version: "1.1", Requires: needs{"core": "", "sdk": ">=2"}},
				{Name: "library", Version: "1.2", Requires: needs{"core": "", "sdk": ">=1"}},
			} {
				p.index.Python(r)
			}
			p.flaw(langtest.PyPI, "TEST-kit", "kit", "0", "1.1")
			p.flaw(langtest.PyPI, "TEST-core", "core", "0", "1.1")
			p.shell(setup)
			r := p.fix(0, "--dry-run", "--yes", "--no-reach")
			r.has("kit@1.0", harness.Planned, "kit 1.0 → 1.1", "web 1.0 → 1.1")
			if core := r.has("core@1.0", harness.Planned, "library 1.0 → 1.2"); len(core.Moves) != 2 {
				t.Errorf("%+v", core.Moves)
			}
		})
	}
}

func TestFixMovesEveryPinThatTheDockerfileInstalls(t *testing.T) {
	p := newPythonProject(t)
	p.index.Python(published{Name: "server", Version: "1.0.0", Code: pyAnswers}, published{Name: "server", Version: "1.0.1", Code: pyAnswers})
	p.flaw(langtest.PyPI, "TEST-server", "server", "0", "1.0.1")
	p.shell("mkdir -p deploy/worker")
	p.write("app.py", "import bad, parent, server\nassert bad.answer() == parent.answer() == server.answer()\n")
	files := map[string]string{
		"requirements.txt":       "parent==OLD\nleaf==OLD\nbad==1.0.0\n",
		"deploy/versions.lst":    "leaf==OLD\nparent==OLD\nbad==1.0.0\n",
		"deploy/worker/more.txt": "parent==OLD\nbad==1.0.0\n",
		"Dockerfile": "FROM python:3.11\r\nARG LEAF=OLD\r\nWORKDIR /app\r\nCOPY . .\r\n# once leaf==1.0.0\r\n" +
			"RUN pip install -r requirements.txt -c deploy/versions.lst \\\r\n  -r deploy/worker/more.txt\r\n" +
			"RUN pip install 'server==PATCH' leaf==${LEAF}\r\nCMD [\"python\", \"app.py\"]\r\n",
	}
	for name, text := range files {
		p.write(name, strings.NewReplacer("OLD", "1.0.0", "PATCH", "1.0.0").Replace(text))
	}
	r := p.fix(1, "--yes", "--all", "--no-reach", "--test", "python app.py")
	r.has("bad@1.0.0", harness.HealthFailure)
	if !r.has("leaf@1.0.0", harness.Applied).Tested || !r.has("server@1.0.0", harness.Applied).Tested {
		t.Errorf("%+v", r.Items)
	}
	for name, text := range files {
		if got, want := p.read(name), strings.NewReplacer("OLD", "1.1.0", "PATCH", "1.0.1").Replace(text); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

// The files are named as those of a project of their own would be, or only cap a package.
func TestFixHeedsFilesThatAreInstalledTogether(t *testing.T) {
	p := newPythonProject(t)
	p.shell("mkdir worker")
	p.write("requirements.txt", "leaf==1.0.0\nstuck==1.0.0\n")
	p.write("worker/requirements.txt", "parent==1.0.0\nleaf==1.0.0\n")
	p.write("worker/caps", "stuck<1.1\n")
	p.write("Dockerfile", "FROM python:3.11\nCOPY . .\nENV PIP_CONSTRAINT=worker/caps\nRUN pip install -r requirements.txt -r worker/requirements.txt\n")
	r := p.fix(0, "--dry-run", "--all", "--no-reach")
	r.has("stuck@1.0.0", harness.PolicyViolation, "worker/caps:1 asks for <1.1")
	// One change, so that no test result can keep a half.
	if r.has("leaf@1.0.0", harness.Planned, "parent 1.0.0 → 1.1.0"); strings.Count(r.Diff, "+leaf==1.1.0") != 2 {
		t.Errorf("%s", r.Diff)
	}
}

func TestFixMovesAnNPMPinInTheDockerfile(t *testing.T) {
	p := newFixProject(t)
	p.flaw(langtest.NPM, "TEST-good", "good", "0", "1.0.1")
	p.publishNPM(published{Name: "good", Version: "1.0.0"})
	p.shell("echo {} >package.json; npm install --package-lock-only good")
	p.publishNPM(published{Name: "good", Version: "1.0.1"})
	p.write("Dockerfile", "FROM node:20\nCOPY . .\nRUN npm ci && npm install -g good@1.0.0\n")
	p.holds(p.fix(0, "--dry-run", "--all", "--no-reach").Diff, "+RUN npm ci && npm install -g good@1.0.1\n", "good-1.0.1.tgz")
}
