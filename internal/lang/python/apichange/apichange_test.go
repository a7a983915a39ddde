package apichange_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"salve/internal/lang/python/apichange"
	"salve/internal/lang/python/pydist"
)

const files = `
-- old/lib/__init__.py --
from .core import *
from .core import moved
from other import escape
from . import urls, lazy
-- old/lib/core.py --
def load(text, loader=None): pass
def renamed(a, b=1): pass
def swapped(a, b): pass
def extended(a): pass
def moved(): pass
def dropped(): pass
class Client:
    def __init__(self, url, verify=True): pass
    @classmethod
    def make(cls, url): pass
-- old/lib/urls.py --
def quote(): pass
-- old/lib/lazy.py --
def later(): pass
-- new/lib/__init__.py --
from .core import *
from .elsewhere import moved
-- new/lib/elsewhere.py --
def moved(): pass
-- new/lib/core.py --
def load(text, loader): pass
def renamed(first, b=1): pass
def swapped(b, a): pass
def extended(a, b=2, *, c=3): pass
class Base:
    @classmethod
    def make(cls, url): pass
class Client(Base):
    def __init__(self, url, *, ssl=None): pass
-- new/lib/lazy.py --
def __getattr__(name): pass
-- project/fits.py --
import lib
try:
    from lib import dropped
except ImportError:
    pass
lib.load("", loader=1), lib.load(*arguments), lib.renamed(1), lib.swapped(a=1, b=2), lib.extended(1)
lib.moved(), lib.lazy.later(), lib.Client("u"), lib.Client.make("u"), lib.never_there()
-- project/upset.py --
import lib as library
from lib import escape, swapped
from lib.urls import quote
library.load("")
swapped(1, 2)
library.Client("u", verify=False).get()
`

func TestCompare(t *testing.T) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(files)), dir); err != nil {
		t.Fatal(err)
	}
	release := func(name string) *pydist.Distribution {
		root := filepath.Join(dir, name)
		sources, _ := fs.Glob(os.DirFS(root), "lib/*.py")
		return &pydist.Distribution{Name: "lib", Version: "2", Root: root, Files: sources}
	}
	got := apichange.ReadProject(t.Context(), filepath.Join(dir, "project")).Compare(t.Context(), release("old"), release("new"), nil)
	want := []string{
		"upset.py:2 uses lib.escape, which is gone in lib 2",
		"upset.py:3 uses lib.urls, which is gone in lib 2",
		"upset.py:4 uses lib.load, which takes (text, loader) in lib 2",
		"upset.py:5 uses lib.swapped, which takes (b, a) in lib 2",
		"upset.py:6 uses lib.Client, which takes (url, *, ssl=…) in lib 2",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
