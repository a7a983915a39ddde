"""Check salve's Python reachability against what real programs execute.

A case installs a published application, then uses it under a tracer. Every
dependency function that ran, and an even sample of those that did not, becomes
the vulnerable function of one synthetic advisory. salve triages the
application's source against these advisories, and two figures come out:

  missed   functions that ran, yet were dismissed. Must be 0.
  cleared  the share of never-run functions that were dismissed. Higher is
           better; 100% is not the aim, as other inputs reach other functions.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from prepare import Truth, prepare

CASES = Path(__file__).parent / "cases"
# The applications that docs/figures.md counts. The other cases run only by name.
COUNTED = ["cookiecutter", "httpie", "mkdocs", "alembic", "bandit", "csvkit", "datasette", "flake8", "moto", "wagtail"]
MISSES_SHOWN = 20


@dataclass
class Score:
    missed: list[str]
    ran: int
    cleared: int
    never_ran: int
    seconds: float
    peak_mb: float


def score(salve: str, home: Path) -> Score:
    """Triage a prepared case with empty caches, and compare the verdicts with the trace."""
    truth: dict[str, Truth] = json.loads((home / "truth.json").read_text())
    with tempfile.TemporaryDirectory() as state, tempfile.NamedTemporaryFile("r") as usage:
        # Linux starts a child's peak memory at its parent's, so GNU time stands between the two.
        done = subprocess.run(
            ["/usr/bin/time", "--format", "%e %M", "--output", usage.name,
             salve, "triage", home / "project", "--python-env", home / "env",
             "--advisories", home / "advisories", "--offline", "--agent", "off",
             "--fail-on", "never", "--format", "json"],
            env={**os.environ, "SALVE_HOME": state}, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"salve exited {done.returncode}: {done.stderr[-500:]}")
        seconds, peak_kib = map(float, usage.read().split())
    verdicts = {f["id"]: f["verdict"]["exploitable_here"] for f in json.loads(done.stdout)["findings"]}
    if absent := truth.keys() - verdicts.keys():
        sys.exit(f"{home.name}: {len(absent)} advisories have no finding, such as {min(absent)}")
    ran = [id for id, row in truth.items() if row["ran"]]
    never_ran = [id for id, row in truth.items() if not row["ran"]]
    return Score(
        missed=sorted(truth[id]["symbol"] for id in ran if verdicts[id] is False), ran=len(ran),
        cleared=sum(verdicts[id] is False for id in never_ran), never_ran=len(never_ran),
        seconds=seconds, peak_mb=peak_kib * 1024 / 1e6)


def find_case(name: str) -> Path:
    case = Path(name) if name.endswith(".sh") else CASES / f"{name}.sh"
    if not case.is_file():
        known = ", ".join(sorted(path.stem for path in CASES.glob("*.sh")))
        raise argparse.ArgumentTypeError(f"there is no case {name}; give a script's path, or one of {known}")
    return case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", type=find_case, default=[find_case(name) for name in COUNTED],
                        metavar="CASE", help="a name in cases/, or a script's path (default: the ten that are counted)")
    parser.add_argument("--salve", default="bin/salve", help="the binary to check")
    parser.add_argument("--min-cleared", type=float, default=0, metavar="PERCENT", help="fail below this share")
    parser.add_argument("--prepare", action="store_true", help="only build the cases, and print their folders")
    args = parser.parse_args()
    homes = [prepare(case) for case in args.cases]
    if args.prepare:
        print(*homes, sep="\n")
        return 0
    scores: list[Score] = []
    for home in homes:
        result = score(args.salve, home)
        scores.append(result)
        for symbol in result.missed[:MISSES_SHOWN]:
            print(f"  missed: {symbol}")
        print(f"{home.name}: missed {len(result.missed)} of {result.ran}, cleared {result.cleared} of {result.never_ran}, "
              f"{result.seconds:.2f} s, {result.peak_mb:.0f} MB", flush=True)
    missed, ran = sum(len(s.missed) for s in scores), sum(s.ran for s in scores)
    cleared, never_ran = sum(s.cleared for s in scores), sum(s.never_ran for s in scores)
    percent = 100 * cleared / never_ran
    print(f"missed {missed} of {ran} executed functions; cleared {percent:.1f}% of {never_ran} never-run")
    return int(missed > 0 or percent < args.min_cleared)


if __name__ == "__main__":
    sys.exit(main())
