# packages: flake8=7.3.0 flake8-bugbear=25.11.29
# app: flake8
cat > shop.py <<'P'
import os, sys
from json import *
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from decimal import Decimal
__all__ = ["Basket", "absent"]
class Basket( object ):
    """>>> Basket().total(nothing)"""
    def total(self, lines = [], tax: "Decimal|None"=None) :
        global count
        for l in lines:
            if l == None or not l in {1: 2, 1: 3}: continue
            while tax is 1:
                unused = lambda: l #note
        try:
            assert (tax, "set")
        except:
            raise NotImplemented
        finally:
            return "%s %s" % (1,), "{0} {1}".format(1), f"plain", [x for x in lines]
    async def wrap(self, paper):
        with open("note") as note:
            match paper:
                case [first, *_]: await first
        del note;
P
echo 'def broken(:' > broken.py
printf '[flake8]\nmax-complexity = 2\nmax-line-length = 70\ndoctests = true\nper-file-ignores = shop.py:E302\n' > .flake8
flake8 --help
flake8 --bug-report
flake8 --jobs 1 --exit-zero --show-source --statistics . > report.txt
flake8 --exit-zero --format pylint - < shop.py
grep -q B006 report.txt
grep -q C901 report.txt
