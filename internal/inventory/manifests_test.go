package inventory_test

import (
	"fmt"
	"testing"
)

func TestManifests(t *testing.T) {
	runCases(t, []scanCase{
		{"standard pyproject", files{"pyproject.toml": `[project]
name = "app"
dependencies = [
  "a==1",
  "tool",
]
[project.optional-dependencies]
test = ["b==1"]
docs = ["c==1"]
all = ["app[docs]"]
[dependency-groups]
dev = ["d==1", {include-group = "prod"}]
prod = ["e==1"]
[tool.uv.sources]
tool = {git = "https://example.test/tool"}
a = {index = "corp"}
[[tool.uv.index]]
name = "corp"
url = "https://corp.test/simple"
explicit = true
`}, []string{
			"a 1 pyproject.toml:4 https://corp.test/simple", "b 1 pyproject.toml:8 dev", "c 1 pyproject.toml:9",
			"d 1 pyproject.toml:12 dev", "e 1 pyproject.toml:13", "? tool pyproject.toml:5 git URL",
		}},

		{"poetry ranges against a venv", files{"pyproject.toml": `[tool.poetry.dependencies]
python = "^3.9"
a = "^1.2"
b = "^0.2.1"
c = {version = "~1.2"}
d = "1.0"
e = "^1 || ^3"
`}.installed(".venv", "a 1.9", "b 0.3.0", "c 1.2.7", "e 1.5"), []string{
			"a 1.9 pyproject.toml:3", "b 0.3.0 .venv/Lib/site-packages/b-0.3.0.dist-info/METADATA:1", "c 1.2.7 pyproject.toml:5", "d 1.0 pyproject.toml:6", "e 1.5 pyproject.toml:7",
			"? b pyproject.toml:4 pin it",
		}},

		{"dynamic lists", files{
			"a/pyproject.toml": "[project]\nname='a'\ndynamic=['dependencies']\n[tool.setuptools.dynamic]\ndependencies={file=['deps.list']}\n",
			"a/deps.list":      "x==1\n",
			"b/pyproject.toml": "[project]\nname='b'\ndynamic=['dependencies']\n",
		}, []string{"x 1 a/deps.list:1", "?  b/pyproject.toml:3 build backend"}},

		{"a lone Pipfile", files{"Pipfile": "[packages]\na = \"==1\"\nb = \"*\"\n[dev-packages]\nc = {version = \"==1\"}\n[requires]\npython_version = \"3\"\n"},
			[]string{"a 1 Pipfile:2", "c 1 Pipfile:5 dev", "? b Pipfile:3 pin it"}},

		{"setup.cfg", files{"setup.cfg": `[options]
install_requires =
    a==1
    # a comment
    b==1; python_version < "3"
[options.extras_require]
test = c==1; d==1
`}, []string{"a 1 setup.cfg:3", "b 1 setup.cfg:5", "c 1 setup.cfg:7 dev", "d 1 setup.cfg:7 dev"}},

		{"setup.py", files{
			"literal/setup.py":  "from setuptools import setup\nsetup(name='x', # install_requires=['no']\n install_requires=[\n'a==1', \"b\" '==1',\n], extras_require={'test': ('c==1',)})\n",
			"variable/setup.py": "import setuptools\ninstall_requires = ['d==1']\nsetuptools.setup(install_requires=install_requires)\n",
			"appended/setup.py": "from setuptools import setup\nr = ['e==1']\nr.append('f')\nsetup(install_requires=r)\n",
			"summed/setup.py":   "from setuptools import setup\nsetup(install_requires=['g==1'] + more)\n",
			"unpacked/setup.py": "from setuptools import setup\nsetup(**options)\n",
			"covered/setup.py":  "from setuptools import setup\nsetup(install_requires=read('requirements.txt'))\n",

			"covered/requirements.txt": "h==1\n",
		}, []string{
			"a 1 literal/setup.py:4", "b 1 literal/setup.py:4", "c 1 literal/setup.py:5 dev", "d 1 variable/setup.py:2",
			"g 1 summed/setup.py:2", "h 1 covered/requirements.txt:1", "?  appended/setup.py:4 not a plain list",
			"?  summed/setup.py:2 not a plain list", "?  unpacked/setup.py:2 computed",
		}},
	})
}

func TestPoetryGenerations(t *testing.T) {
	const lock = `[[package]]
name = "Flask"
version = "1.0"
%[1]s
[package.dependencies]
Jinja2 = ">=2"
[[package]]
name = "jinja2"
version = "2.10"
%[1]s
[[package]]
name = "pytest"
version = "5.0"
%[2]s
[[package]]
name = "gunicorn"
version = "19.0"
%[3]s
source = {type = "legacy", url = "https://corp.test/simple"}
[metadata.files]
flask = [{file = "f.whl", hash = "sha256:aa"}]
`
	const manifest = `[tool.poetry.dependencies]
flask = "^1"
[tool.poetry.group.test.dependencies]
pytest = "*"
[tool.poetry.group.prod.dependencies]
gunicorn = "*"
`
	var cases []scanCase
	for name, fields := range map[string][]any{
		"category": {`category = "main"`, `category = "dev"`, `category = "dev"`},
		"groups":   {`groups = ["main", "test"]`, `groups = ["test"]`, `groups = ["prod"]`},
		"neither":  {"", "", ""},
	} {
		cases = append(cases, scanCase{name, files{"pyproject.toml": manifest, "poetry.lock": fmt.Sprintf(lock, fields...)}, []string{
			"flask 1.0 poetry.lock:2 sha256:aa", "gunicorn 19.0 poetry.lock:16 https://corp.test/simple",
			"jinja2 2.10 poetry.lock:8 via flask", "pytest 5.0 poetry.lock:12 dev",
		}})
	}
	runCases(t, cases)
}

func TestLockfiles(t *testing.T) {
	runCases(t, []scanCase{
		{"uv workspace with a fork", files{"api/pyproject.toml": "[project]\nname='api'\ndependencies=['a>=1']\n", "uv.lock": `version = 1
[[package]]
name = "api"
source = { editable = "api" }
dependencies = [{name = "a", version = "1"}, {name = "a", version = "2"}, {name = "tool"}]
[package.dev-dependencies]
dev = [{name = "pytest"}]
[[package]]
name = "a"
version = "1"
source = { registry = "https://pypi.org/simple" }
wheels = [{hash = "sha256:aa"}]
[[package]]
name = "a"
version = "2"
source = { registry = "https://corp.test/simple" }
[[package]]
name = "tool"
version = "9"
source = { git = "https://example.test/tool" }
dependencies = [{name = "six"}]
[[package]]
name = "six"
version = "1"
[[package]]
name = "pytest"
version = "1"
dependencies = [{name = "six"}, {name = "pluggy"}]
[[package]]
name = "pluggy"
version = "1"
`}, []string{
			"a 1 uv.lock:9 sha256:aa", "a 2 uv.lock:14 https://corp.test/simple", "pluggy 1 uv.lock:30 dev via pytest",
			"pytest 1 uv.lock:26 dev", "six 1 uv.lock:23 via tool", "tool 9 uv.lock:18 git+https://example.test/tool",
			"? tool uv.lock:18 git URL",
		}},

		{"pipenv", files{"Pipfile": "[packages]\na = \"*\"\n", "Pipfile.lock": `{"_meta": {"sources": [{"name": "pypi", "url": "https://pypi.org/simple"}, {"name": "corp", "url": "https://corp.test"}]},
"default": {"a": {"version": "==1", "hashes": ["sha256:aa"]},
  "tool": {"git": "https://example.test/tool"}},
"develop": {"a": {"version": "==1"},
  "b": {"version": "==1", "index": "corp"}}}
`}, []string{"a 1 Pipfile.lock:2 sha256:aa", "b 1 Pipfile.lock:5 dev https://corp.test", "? tool Pipfile.lock:3 git URL"}},

		{"pylock", files{"pylock.toml": `lock-version = "1.0"
[[packages]]
name = "a"
version = "1"
dependencies = [{name = "b"}]
wheels = [{hashes = {sha256 = "aa"}}]
[[packages]]
name = "b"
version = "1"
marker = "'dev' in dependency_groups or 'default' in dependency_groups"
[[packages]]
name = "c"
version = "1"
marker = "'dev' in dependency_groups"
[[packages]]
name = "tool"
vcs = {type = "git"}
`}, []string{"a 1 pylock.toml:3 sha256:aa", "b 1 pylock.toml:8 via a", "c 1 pylock.toml:12 dev", "? tool pylock.toml:16 git URL"}},

		{"empty locks", files{"uv.lock": "\n", "pdm.lock": "\n"}, []string{"?  pdm.lock:1 cut short", "?  uv.lock:1 cut short"}},

		{"pdm", files{"pdm.lock": `[[package]]
name = "a"
version = "1"
groups = ["default"]
dependencies = ["B>=1; os_name == 'nt'"]
files = [{file = "a.whl", hash = "sha256:aa"}]
[[package]]
name = "b"
version = "1"
groups = ["default", "test"]
[[package]]
name = "c"
version = "1"
groups = ["test"]
`}, []string{"a 1 pdm.lock:2 sha256:aa", "b 1 pdm.lock:8 via a", "c 1 pdm.lock:12 dev"}},
	})
}
