package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// valid holds files that must parse.
var valid = map[string]string{
	"nothing":                     "",
	"a mark, CRLF and Latin-1":    "\ufeffclass A { // caf\xe9\r\n String s = \"\xe9\xff\"; /* \x80 */ }\x1a",
	"escapes in names":            `cl\u0061ss \uuu00c4 { int größe$_; } // \\u not one`,
	"a package's annotations":     "@A(b = {@C, @C,}) package p.q;; import static a.B.*; import module java.base; import module.x.Y;",
	"a module":                    "import a.B; @B open module m.n { requires static transitive x; provides a.B with c.D; }",
	"a compact file":              "String s; void main() {} class B {}",
	"sealed types":                "sealed interface S<T> extends A, B permits C, D.E {} non-sealed class C implements S<int[]> { sealed x; int non, sealed; }",
	"records":                     "record R<T>(@A T a, int... b) implements I { R {} R() { this(null); } record record; void record(int record) {} }",
	"enums":                       "enum E { @A X(1) { void m() {} }, Y,; E() {} } enum F { , } enum G { ; int n; }",
	"annotation types":            "@interface A { int[] n() default {1}; B b() default @B; int N = 1; }",
	"annotations in types":        "class A<@B T extends @B C & D> { <U> @B int m(@B A<T> this, java.util.@B List<@B(1) ? super int @B []> a, int @B ... b)[] throws @B E { new @B int @B [1] @B []; } }",
	"an inner class's receiver":   "class A { class B { class C { C(A.B A.B.this) { a.<T>super(); } } } }",
	"declarations and statements": "class A { void m() { a<b> c, d[] = {{}, {,}}; a.b[] e; a[0] = 1; l: for (;;) continue l; for (final var x : y); do ; while (a); enum E {} record R() {} } }",
	"try":                         "class A { void m() { try (a; b.c; final D d = e;) {} catch (final E | F _) {} finally { assert a : b; synchronized (a) {} } } }",
	"switches":                    "class A { void m() { yield(); switch (a) { case B, C: int yield; default: } x = switch (a) { case null, default -> 1; case R(var b, _, S<T>(int c)) when (b) -> { yield (1); } case int _, long _ -> throw e; case D d when d ? e : f: yield ++x; }; } }",
}

func TestValid(t *testing.T) {
	for name, text := range valid {
		if _, err := Parse([]byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// shape writes an expression with its structure made plain.
func shape(n Node) string {
	all := func(nodes []Node) string {
		texts := make([]string, len(nodes))
		for i, n := range nodes {
			texts[i] = shape(n)
		}
		return strings.Join(texts, " ")
	}
	switch n := n.(type) {
	case nil:
		return "-"
	case *Name:
		return n.Name
	case *Literal:
		return n.Text
	case *Type:
		return n.String()
	case *Select:
		return shape(n.X) + "." + n.Name
	case *Call:
		return fmt.Sprintf("(call %s %s %s)", shape(n.X), n.Name, all(n.Args))
	case *Unary:
		return fmt.Sprintf("(%s %s)", n.Operator, shape(n.X))
	case *Binary:
		return fmt.Sprintf("(%s %s)", strings.Join(n.Operators, ","), all(n.Operands))
	case *Assign:
		return fmt.Sprintf("(%s= %s %s)", n.Operator, shape(n.Target), shape(n.Value))
	case *Conditional:
		return "(? " + all([]Node{n.Condition, n.Then, n.Else}) + ")"
	case *Cast:
		return fmt.Sprintf("(cast %v %s)", n.Types, shape(n.X))
	case *InstanceOf:
		return fmt.Sprintf("(is %s %s %s)", shape(n.X), n.Pattern.Type, n.Pattern.Name)
	case *Lambda:
		return fmt.Sprintf("(lambda %d %s)", len(n.Parameters), shape(n.Body))
	case *MethodRef:
		return fmt.Sprintf("(ref %s %s)", shape(n.X), n.Name)
	case *ClassLiteral:
		return fmt.Sprintf("(class %s)", n.Type)
	}
	return fmt.Sprintf("%T", n)
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a + b * c - d":                                  "(+,- a (* b c) d)",
		"a >>>= b >> c >= d":                             "(>>>= a (>= (>> b c) d))",
		"f(a < b, c > d)":                                "(call - f (< a b) (> c d))",
		"(a) - b":                                        "(- a b)",
		"(int) -b":                                       "(cast [int] (- b))",
		"(A<B<C>>[] & D) (e)":                            "(cast [A<B<C>>[] D] e)",
		"(A) () -> b -> c":                               "(cast [A] (lambda 0 (lambda 1 c)))",
		"a ? (b, c) -> d : (final E e) -> f":             "(? a (lambda 2 d) (lambda 1 f))",
		"a instanceof final B<?> c && !d":                "(&& (is a B<?> c) (! d))",
		"a.<B>c(d)::<E>f":                                "(ref (call a c d) f)",
		"f(A<B>::new, int[]::clone, a.b::c)":             "(call - f (ref A<B> new) (ref int[] clone) (ref a.b c))",
		"a.B[].class.c":                                  "(class a.B[]).c",
		"0x1e+1 - 1e+1 - 0x1p-1f - .5 - 1_0L":            "(+,-,-,-,- 0x1e 1 1e+1 0x1p-1f .5 1_0L)",
		`"\101\0\477\t\s\"\\u0041\u005cn"`:               "A\x00'7\t \"\\u0041\n",
		`"\ud83d\ude00" + '\''`:                          "(+ 😀 ')",
		"\"\"\" \n   a \n    b\\\n  c\\\"\"\"\n  \"\"\"": " a\n  bc\"\"\"\n",
		"a // \\u000a + b\n":                             "(+ a b)",
	} {
		members, err := ParseMembers("Object x = "+text+";", 7)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if value := members[0].(*Variable).Value; shape(value) != want || value.Start() != 7 {
			t.Errorf("%s is %q at line %d, want %q", text, shape(value), value.Start(), want)
		}
	}
}

func TestErrors(t *testing.T) {
	field := func(value string) string { return "class A { int x = " + value + "; }" }
	for text, want := range map[string]string{
		"class A {\r\n\r int x\n}":                   `line 4: expected ";", but found "}"`,
		"class A {\n void m() { ) }":                 `line 2: unexpected ")"`,
		"\nclass A {":                                `line 2: "{" is not closed`,
		"class":                                      "line 1: expected a name, but the file ends",
		"/* \n */ /* ":                               "line 2: a comment is not closed",
		field("\"a\n\""):                             "line 1: a literal is not closed",
		field("\"\"\"\n\n\"\"\" #"):                  `line 3: unexpected character "#"`,
		field(strings.Repeat("-", 1e5) + "1"):        "line 1: the code is nested too deeply",
		field("a" + strings.Repeat(".b()", 1e5)):     "line 1: the code is nested too deeply",
		field(strings.Repeat("a ? b : ", 1e5) + "c"): "line 1: the code is nested too deeply",
		field(strings.Repeat("(", 1e5) + "a" + strings.Repeat(")", 1e5)): "line 1: the code is nested too deeply",
		strings.Repeat("class A {", 1e5) + strings.Repeat("}", 1e5):      "line 1: the code is nested too deeply",
	} {
		if _, err := Parse([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestLongRunsAreFlat(t *testing.T) {
	text := "class A { void m() { x = a" + strings.Repeat(" + a", 5e4) + "; if (a);" + strings.Repeat(" else if (a);", 5e4) + " } }"
	if _, err := Parse([]byte(text)); err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range valid {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Parse(text)
		if problem, is := errors.AsType[*Error](err); (file == nil) != is || is && problem.Line < 1 {
			t.Errorf("got the file %v and the error %v", file, err)
		}
	})
}
