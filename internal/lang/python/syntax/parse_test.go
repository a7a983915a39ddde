package syntax

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

var forms = []struct{ source, tree string }{
	{"a = b = -c ** 2 + d * e", `(Assign a b (BinOp + (UnaryOp - (BinOp ** c 2)) (BinOp * d e)))`},
	{"a or b and not c < d not in e", `(BoolOp or a (BoolOp and b (UnaryOp not (Compare <,not in c d e))))`},
	{"x: int = 1if y else 0x1f", `(AnnAssign x int (IfExp y 1 0x1f))`},
	{"x //= yield from y", `(AugAssign // x (Yield from y))`},
	{"f(a, *b, k=1, **c)[1:, ::2].z", `(Attribute z (Subscript (Call f a (Starred b) (Keyword k 1) (Keyword c)) (Tuple (Slice 1 _ _) (Slice _ _ 2))))`},
	{"{**a, 1: 2}, {*a}, {}, ()", `(Tuple (Dict _ a 1 2) (Set (Starred a)) (Dict) (Tuple))`},
	{"{k: v async for k, v in d if k if v}", `(Comprehension dict (Tuple k v) (Clause (Tuple k v) d k v))`},
	{"from ...a.b import (c as d, e,)", `(ImportFrom ...a.b (Alias c d) (Alias e _))`},
	{"import a.b as c; del a, b[0]", `(Import (Alias a.b c)); (Delete a (Subscript b 0))`},
	{"if a: b\nelif c: d\nelse: e", `(If a {b} {(If c {d} {e})})`},
	{"with (a as b, c,): pass", `(With (WithItem a b) (WithItem c _) {(Pass pass)})`},
	{"with (a, b) as c: d", `(With (WithItem (Tuple a b) c) {d})`},
	{"@d\nasync def f[T: int = str](a, /, b=1, *c: *T, d, **e) -> r: await (x)",
		`(FunctionDef f (List d) (Params (Param a _ _) (Param b _ 1) (VarArgs c (Starred T) _) (KwOnly d _ _) (KwArgs e _ _)) r {(Await x)})`},
	{"class A[T=int, *U=*V, **P=[]](B, metaclass=M): x", `(ClassDef A (List) (List B (Keyword metaclass M)) {x})`},
	{"type A[T] = list[T]", `(TypeAlias A (Subscript list T))`},
	{"try: a\nexcept* (A, b) as e: c\nfinally: d", `(Try {a} (List (Handler (Tuple A b) e {c})) _ {d})`},
	{"try: a\nexcept A, KeyError: c", `(Try {a} (List (Handler (Tuple A KeyError) _ {c})) _ _)`},
	{"match a:\n case P(x, y=[1 | 2, *_]) as z if z: b\n case {'k': -1, **r}: c",
		`(Match a (Case (NamedExpr z (Call P x (Keyword y (List (BinOp | 1 2) (Starred _))))) z {b}) (Case (Dict "k" (UnaryOp - 1) _ r) _ {c}))`},
	{"match(a); match[b]: int; type = case", `(Call match a); (AnnAssign (Subscript match b) int _); (Assign type case)`},
	{`"a\x41\101\u0041\N{latin capital letter a}\q" r'\n'`, `"aAAAA\\q\\n"`},
	{`b"\x41\u0041"`, `(Bytes A\u0041)`},
	{`"a" f"{{{b["c"]!r:>{w}}" "d"`, `(FString !r:>}} "a{" (Subscript b "c") w "d")`},
	{"t'{a = }{ # why\n f'{b}' }'", `(FString }} "a = " a (FString } b))`},
	{"ｅｖａｌ(x)", `(Call eval x)`},

	{"print >>f, a, b,", `(Call print a b (Keyword file f))`},
	{"print [], `a`; print; print[0] = 1", `(Call print (List) (Call repr a)); print; (Assign (Subscript print 0) 1)`},
	{"exec code in g, l", `(Call exec code g l)`},
	{"try: a\nexcept (A, B), e: raise E, 'x', tb", `(Try {a} (List (Handler (Tuple A B) e {(Raise E "x" tb)})) _ _)`},
	{`0777 <> 10L, ur"\d"`, `(Tuple (Compare != 0777 10L) "\\d")`},
	{"def f(a, (b, c)=d): e", `(FunctionDef f (List) (Params (Param a _ _) (Param .1 _ d)) _ {(Assign (Tuple b c) .1); e})`},
	{"lambda (a, b): a", `(Lambda (Params (Param .0 _ _)) (Call (Lambda (Params (Param a _ _) (Param b _ _)) a) (Starred .0)))`},
	{"async = f(async=await(nonlocal))", `(Assign async (Call f (Keyword async (Call await nonlocal))))`},
	{"[x for x in 1, 2]", `(Comprehension list x (Clause x (Tuple 1 2)))`},
}

func mustParse(t *testing.T, source string) *Node {
	t.Helper()
	tree, err := Parse([]byte(source))
	if err != nil {
		t.Fatalf("%.80q: %v", source, err)
	}
	checkShape(t, tree)
	return tree
}

func TestForms(t *testing.T) {
	for _, form := range forms {
		if got := show(mustParse(t, form.source)); got != "{"+form.tree+"}" {
			t.Errorf("%s\n got %s\nwant {%s}", form.source, got, form.tree)
		}
	}
}

func TestLines(t *testing.T) {
	def := mustParse(t, "@d\ndef f():\n    x = '''\n    '''\n\n# end\ny\n").Kids[0]
	if assign := def.Kids[3].Kids[0]; def.Line != 2 || def.End != 4 || assign.Line != 3 || assign.End != 4 {
		t.Errorf("def is at %d-%d and its statement at %d-%d", def.Line, def.End, assign.Line, assign.End)
	}
}

func TestVariantsGiveOneTree(t *testing.T) {
	const plain = "#\nif a:\n        b = 'é'\n        c\n"
	want := mustParse(t, plain)
	for _, variant := range []string{
		"\uFEFF" + plain,
		strings.ReplaceAll(plain, "\n", "\r\n"),
		strings.ReplaceAll(plain, "\n", "\r"),
		"#\n\fif a:\n\tb = 'é'\n        c",
		"# -*- coding: latin-1 -*-\nif a:\n b = '\xe9'\n c\n   # end",
		"# vim: fileencoding=cp1252\nif a:\n b = '\xe9'\n c\n",
	} {
		if got := mustParse(t, variant); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %s", variant, show(got))
		}
	}
	// The second byte of this character is a backslash.
	if got := show(mustParse(t, "# coding: shift_jis\n'\x95\x5c'")); got != `{"表"}` {
		t.Errorf("Shift JIS gives %s", got)
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"a\nb = (1,\n2":            `line 2: "(" is never closed`,
		"a\nb = 'x\nc = 'y'":       "line 2: the string is never closed",
		"if a:\n    b\n  c":        "line 3: the indentation matches no outer block",
		"a\n  b":                   "line 2: expected an expression, found an indented line",
		"def f():\n":               "line 2: expected an indented block, found the end of the file",
		"a b":                      `line 1: expected the end of the statement, found "b"`,
		"f'{a'":                    "line 1: the string is never closed",
		"a\n\x00":                  "line 2: the file has a null byte",
		"# coding: utf-7\n#+AAo-a": `line 1: the encoding "utf-7" is not supported`,
	} {
		if _, err := Parse([]byte(source)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	chains := [][3]string{{"a", "+a", ""}, {"a", ".b()", ""}, {"if a: b\n", "elif a: b\n", ""}}
	for _, chain := range chains {
		mustParse(t, chain[0]+strings.Repeat(chain[1], 5000))
	}
	for _, chain := range append(chains, [][3]string{
		{"", "(", ""}, {"", "-", "a"}, {"", "not ", "a"}, {"", "a**", "a"}, {"", "lambda:", "a"}, {"", "lambda a=", ""},
		{"", "a if a else ", "a"}, {"", "f'{", ""}, {"f'", "{a:", ""}, {"", "`", ""}, {"[a for a in ", "lambda:", "a]"},
		{"lambda ", "(a,b),", ":a"},
	}...) {
		_, err := Parse([]byte(chain[0] + strings.Repeat(chain[1], 30_000) + chain[2]))
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Message != tooDeep {
			t.Errorf("%q: %v", chain, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, form := range forms {
		f.Add([]byte(form.source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		tree, err := Parse(source)
		if err == nil {
			checkShape(t, tree)
		} else if failure, ok := errors.AsType[*Error](err); !ok || failure.Line < 1 || tree != nil {
			t.Fatalf("bad error %#v", err)
		}
	})
}
