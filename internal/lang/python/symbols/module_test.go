package symbols

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"salve/internal/vuln"
)

func describe(symbols []Symbol) string {
	var parts []string
	for _, s := range symbols {
		parts = append(parts, fmt.Sprint(s.Change, " ", s.Kind, " ", s.Name))
	}
	return strings.Join(parts, ", ")
}

func TestCompareModule(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"layout and docs", "def f(a):\n  'old'\n  return g(u'x', 0XFF) # c", "def f(a,):\n    return (g(\n\"x\", 0xff))", ""},
		{"types", "class A(object):\n  x = 1\n  def f(a): b = a; return b",
			"from typing import *\nT = TypeVar('T')\nclass A(Generic[T]):\n  x: int = 1\n  y: str\n  @overload\n  def f(a: int): ...\n" +
				"  def f(a: T) -> T: b: T = a; return cast(T, b)", ""},
		{"labels", "__version__ = '1'\nVERSION = (1, 0)\n__all__ = ['a']", "__version__ = '2'\nVERSION = (2, 0)\n__all__ = []\n__all__.append('b')", ""},
		{"blocks that do not run", "if TYPE_CHECKING: a = 1\nif __name__ == '__main__': f()", "if t.TYPE_CHECKING: a = 2", ""},
		{"their else", "if TYPE_CHECKING: pass\nelse: a = 1", "if TYPE_CHECKING: pass\nelse: a = 2", "modified value p.m.a"},
		{"a protocol's version", "VERSION = 2", "VERSION = 3", "modified value p.m.VERSION"},
		{"nested code", "def f():\n  def g(): return lambda: 1", "def f():\n  def g(): return lambda: 2", "modified function p.m.f"},
		{"a default", "def f(verify=False): pass", "def f(verify=True): pass", "modified function p.m.f"},
		{"a conversion", "def f(): log(f'{a}')", "def f(): log(f'{a!r}')", "modified function p.m.f"},
		{"indentation", "def f():\n  if a:\n    b()\n  c()", "def f():\n  if a:\n    b()\n    c()", "modified function p.m.f"},
		{"a setter", "class A:\n  @property\n  def x(s): return 1\n  @x.setter\n  def x(s, v): a()",
			"class A:\n  @property\n  def x(s): return 2\n  @x.setter\n  def x(s, v): a()", "modified function p.m.A.x"},
		{"a condition", "if a:\n  def f(): pass\nb = 1", "if not a:\n  def f(): pass\nb = 1", "modified function p.m.f"},
		{"a handler", "try: a = f()\nexcept A: b = 1", "try: a = f()\nexcept B: b = 1", "modified value p.m.b"},
		{"a header alone", "with f(1): pass", "with f(2): pass", "modified module p.m"},
		{"members", "class A:\n  r = 'a'\n  def f(s): pass", "class A:\n  r = 'b'\n  def g(s): pass",
			"removed function p.m.A.f, added function p.m.A.g, modified value p.m.A.r"},
		{"an override", "class A(B): pass", "class A(B):\n  def put(s): check(); B.put(s)", "modified class p.m.A, added function p.m.A.put"},
		{"a helper", "class A(B):\n  def f(s): pass", "class A(B):\n  def f(s): s.g()\n  def g(s): pass", "modified function p.m.A.f, added function p.m.A.g"},
		{"a first statement", "a = 1", "a = 1\npatch()", "modified module p.m"},
		{"bases", "class A(B):\n  def f(s): pass", "class A(C):\n  def f(s): pass", "modified class p.m.A"},
		{"unpacking", "a, *b = f(1)", "a, *b = f(2)", "modified value p.m.a, modified value p.m.b"},
		{"a registration", "class A: pass\nA.add('x', f)", "class A: pass", "modified class p.m.A"},
		{"an entry", "T = {}\nfor k in 'ab': T[k] = 1", "T = {}\nfor k in 'a': T[k] = 1", "modified value p.m.T"},
		{"a member's entry", "class A: T = []\nA.T.append(1)", "class A: T = []", "modified value p.m.A.T"},
		{"another module's state", "import os\nos.umask(0)", "import os\nos.umask(18)", "modified module p.m"},
		{"an import's target", "from xml import parse", "from defusedxml import parse", "modified value p.m.parse"},
		{"an import's spelling", "from . import a\nfrom .b import c, d", "from p.b import d, c\nfrom p import a", ""},
		{"an import with its use", "def f(): pass", "import re\ndef f(): re.x()", "modified function p.m.f"},
		{"an import that hides a builtin", "def f(): eval(a)", "from safe import eval\ndef f(): eval(a)", "added value p.m.eval"},
		{"a function moved away", "def f(): pass", "from .n import f", "modified function p.m.f"},
	} {
		got, err := compareModule("p/m.py", []byte(c.before), []byte(c.after))
		if err != nil || describe(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, describe(got), err, c.want)
		}
	}
}

func TestRemovedExport(t *testing.T) {
	got, err := compareModule("p/__init__.py", []byte("import os\nfrom .m import load"), nil)
	if want := "removed value p.load"; err != nil || describe(got) != want {
		t.Errorf("got %q, %v; want %q", describe(got), err, want)
	}
}

func TestRoles(t *testing.T) {
	for want, files := range map[role]string{
		roleNone:         "tests/a.py p/tests/a.pem docs/conf.py p/test/a_test.py p/a.pyi p/de/a.mo p/LICENSE.txt p/docs/requirements.txt p/docs/conf.py p/docs/_exts/a.py p/changelog.txt p/.github/workflows/ci.yml p/_vendor/a-1.dist-info/RECORD",
		rolePython:       "a.py django/test/client.py jinja2/tests.py aiohttp/test_utils.py botocore/docs/a.py p/locale/de/formats.py",
		roleData:         "certifi/cacert.pem p/templates/a.html p/static/a.js p/suffixes.txt a.pth p/templates/history.html p/static/docs/api.js",
		roleBinary:       "p/_a.abi3.so p.libs/libz-1f.so.1.2",
		roleNativeSource: "p/_a.pyx p/a.h",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := roleOf(file); got != want {
				t.Errorf("%s has role %d, want %d", file, got, want)
			}
		}
	}
}

func TestNamed(t *testing.T) {
	symbols := []string{"p", "p.api.get", "p.Image.open", "p.m.load", "p.m.full_load", "p.m.URLValidator.__call__",
		"p.m.Session.__init__", "p.filters.do_xmlattr", "p.m.Eps._open"}
	for text, want := range map[string]string{
		"Attackers get to open and load a Session in `p`.":           "",
		"See https://example.org/p.m.full_load and __init__.py.":     "",
		"Like os.open(), Gd._open and `cache.get`, or open('file').": "",
		"The `load` parameter.\n```\np.Session()\n```":               "",
		"The load template filter":                                   "p.m.load",
		"Calls to p.get(url) or Image.open.":                         "p.api.get p.Image.open",
		"The load function, and full_load too":                       "p.m.load p.m.full_load",
		"Through `load`, open() or `Session`":                        "p.Image.open p.m.load p.m.Session.__init__",
		"URLValidator is slow, and the \"xmlattr\" filter unsafe.":   "p.m.URLValidator.__call__ p.filters.do_xmlattr",
	} {
		if got := Named(vuln.Advisory{Details: text}, symbols); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q names %v, want %s", text, got, want)
		}
	}
}
