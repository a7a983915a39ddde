# packages: pylint=4.0.7
# app: pylint
mkdir shop
touch shop/__init__.py
cat > shop/basket.py <<'P'
import sys, json
from collections import namedtuple
from dataclasses import dataclass, field
import enum

Line = namedtuple("Line", "name price")

class Size(enum.Enum):
    SMALL = 1

@dataclass
class Basket:
    lines: list[Line] = field(default_factory=list)

    @property
    def total(self):
        return sum(line.price for line in self.lines if line.cost)

class Gift(Basket):
    async def wrap(self, paper=[]):
        try:
            with open("note") as note:
                return f"{note.read()!r} {super().total + 1:.2f}"
        except Exception:
            pass
        match paper:
            case [first, *_]:
                return "%s %s" % (first,)
        return Size.LARGE, (lambda x: -x)("a"), {**{1: 2}}[3]
P
cat > pyproject.toml <<'T'
[tool.pylint.main]
load-plugins = ["pylint.extensions.mccabe", "pylint.extensions.docparams"]
T
pylint --exit-zero --reports y --output-format colorized,json2:report.json shop
pylint --generate-toml-config > generated.toml
pyreverse -o puml shop
grep -q no-member report.json
