"""Install a case's application, trace it, and write the advisories that test salve.

A case is a bash script that uses the application through its console scripts.
Its header names the conda-forge packages to install ("# packages:") and the
distribution that is the application ("# app:").

A prepared case is a folder in CACHE that holds env/, project/, advisories/ and,
written last, truth.json. Delete that folder after you change the case.
"""
import ast
import configparser
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import TypedDict

CACHE = Path(os.environ.get("ORACLE_CACHE", Path.home() / ".cache" / "exec-oracle"))
PYTHON = "3.12"
SAMPLE_PER_DISTRIBUTION = 60
TEST_FOLDERS = {"test", "tests", "testing", "testsuite"}

TRACED_SCRIPT = """#!{python}
import atexit, pkgutil, sys, threading
seen = set()
def record(frame, event, arg):
    if event == "call":
        seen.add((frame.f_code.co_filename, frame.f_code.co_qualname))
def save():
    sys.setprofile(None)
    with open({trace!r}, "a") as out:
        out.writelines(f"{{path}}\\t{{name}}\\n" for path, name in list(seen))
atexit.register(save)
threading.setprofile(record)
sys.setprofile(record)
sys.exit(pkgutil.resolve_name({module!r} + ":" + {function!r})())
"""


class Truth(TypedDict):
    """The function that an advisory names, and whether it ran under the tracer."""

    symbol: str
    ran: bool


def normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def header(case: Path, key: str) -> str:
    found = re.search(rf"^# {key}: (.+)$", case.read_text(), re.M)
    if not found:
        sys.exit(f"{case}: no '# {key}:' line")
    return found[1]


def functions(site: Path, dist: Distribution) -> set[str]:
    """The dotted names of a distribution's module-level functions and methods."""

    def walk(node: ast.AST, prefix: str) -> Iterator[str]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yield f"{prefix}.{child.name}"
            elif isinstance(child, ast.ClassDef):
                yield from walk(child, f"{prefix}.{child.name}")
            elif not isinstance(child, ast.expr):
                yield from walk(child, prefix)

    names: set[str] = set()
    for file in dist.files or []:
        if file.suffix != ".py" or ".." in file.parts or TEST_FOLDERS & set(file.parts):
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse((site / file).read_bytes())
        except (SyntaxError, OSError):
            continue
        names.update(walk(tree, module_name(Path(file))))
    return names


def module_name(relative: Path) -> str:
    return ".".join(relative.with_suffix("").parts).removesuffix(".__init__")


def write_project(site: Path, app: Distribution, deps: list[Distribution], project: Path) -> None:
    """Lay the installed application out as the checkout that its authors would triage."""
    for file in app.files or []:
        own = ".." not in file.parts and not file.parts[0].endswith(".dist-info")
        if own and file.suffix != ".pyc" and (site / file).is_file():
            (project / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(site / file, project / file)
    pins = sorted(f"{d.name}=={d.version}\n" for d in deps)
    (project / "requirements.txt").write_text("".join(pins))
    toml = f'[project]\nname = "{app.name}"\nversion = "{app.version}"\n'
    groups = configparser.ConfigParser(delimiters="=")
    groups.optionxform = str  # type: ignore[method-assign,assignment]
    groups.read_string(app.read_text("entry_points.txt") or "")
    for group in groups.sections():
        table = "scripts" if group == "console_scripts" else f'entry-points."{group}"'
        toml += f"\n[project.{table}]\n"
        toml += "".join(f'"{name}" = "{target}"\n' for name, target in groups[group].items())
    (project / "pyproject.toml").write_text(toml)


def trace(case: Path, env: Path, site: Path, app: Distribution) -> set[str]:
    """Run the case's commands and return the dotted names of all that executed."""
    with tempfile.TemporaryDirectory() as tmp:
        scripts, work, log = Path(tmp, "bin"), Path(tmp, "work"), Path(tmp, "trace")
        scripts.mkdir()
        work.mkdir()
        for entry in app.entry_points.select(group="console_scripts"):
            script = scripts / entry.name
            script.write_text(TRACED_SCRIPT.format(
                python=env / "bin/python", trace=str(log), module=entry.module, function=entry.attr))
            script.chmod(0o755)
        variables = {"PATH": f"{scripts}:{env / 'bin'}:/usr/bin:/bin", "HOME": tmp, "LANG": "C.UTF-8"}
        done = subprocess.run(["bash", "-eu", case.resolve()], cwd=work, env=variables,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
        if done.returncode:
            sys.exit(f"{case.name} failed:\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
        rows = (line.split("\t") for line in log.read_text().splitlines())
        return {f"{module_name(Path(path).relative_to(site))}.{name}"
                for path, name in rows if Path(path).is_relative_to(site)}


def write_advisories(home: Path, site: Path, installed: dict[str, Distribution], executed: set[str]) -> dict[str, Truth]:
    """Write one advisory for each function that ran or is sampled, and return the truth by id.

    The sample is seeded with the distribution's name. Changing the seed or the
    order of these steps makes the figures incomparable with earlier ones.
    """
    truth: dict[str, Truth] = {}
    (home / "advisories/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(home / "advisories/PyPI/all.zip", "w") as archive:
        for name, dist in sorted(installed.items()):
            defined = functions(site, dist)
            ran, idle = sorted(defined & executed), sorted(defined - executed)
            if not ran:
                continue  # dismissing an unused package is too easy to count
            sample = random.Random(name).sample(idle, min(len(idle), SAMPLE_PER_DISTRIBUTION))
            symbols = ran + sample
            random.Random(name).shuffle(symbols)
            for symbol in symbols:
                id = f"x_ORACLE-{len(truth) + 1}"
                truth[id] = {"symbol": symbol, "ran": symbol in executed}
                archive.writestr(f"{id}.json", json.dumps({
                    "id": id, "modified": "2026-01-01T00:00:00Z", "summary": "Synthetic advisory",
                    "affected": [{
                        "package": {"ecosystem": "PyPI", "name": name},
                        "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}]}],
                        "ecosystem_specific": {"affected_functions": [symbol]}}]}))
    return truth


def prepare(case: Path) -> Path:
    """Build the case's environment, project, advisories and truth.json once."""
    home = CACHE / case.stem
    if (home / "truth.json").exists():
        return home
    shutil.rmtree(home, ignore_errors=True)
    env = home / "env"
    subprocess.run(["micromamba", "create", "-q", "-y", "-p", env, "-c", "conda-forge",
                    f"python={PYTHON}", *header(case, "packages").split()],
                   check=True, stdout=subprocess.DEVNULL)
    site = env / "lib" / f"python{PYTHON}" / "site-packages"
    installed = {normalize(d.name): d for d in distributions(path=[str(site)])}
    app = installed.pop(normalize(header(case, "app")))
    write_project(site, app, list(installed.values()), home / "project")
    truth = write_advisories(home, site, installed, trace(case, env, site, app))
    (home / "truth.json").write_text(json.dumps(truth))
    return home
