package compile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// dependency is a class path with a few classes.
func dependency(name string) *code.Class {
	public := code.Declaration{Flags: code.Public}
	switch name {
	case "dep.Paths":
		return &code.Class{Name: name, Super: code.Object, Declaration: public, Fields: []code.Field{
			{Name: "ROOT", Descriptor: "Ljava/lang/String;", Constant: "/api", Declaration: code.Declaration{Flags: code.Public | code.Static | code.Final}},
		}}
	case "dep.Repository":
		return &code.Class{
			Name: name, Super: code.Object,
			Declaration: code.Declaration{Flags: code.Public | code.Interface | code.Abstract, Signature: "<T:Ljava/lang/Object;>Ljava/lang/Object;"},
			Methods: []code.Method{{
				Name: "find", Descriptor: "(I)Ljava/util/Optional;",
				Declaration: code.Declaration{Flags: code.Public | code.Abstract, Signature: "(I)Ljava/util/Optional<TT;>;"},
			}},
		}
	case "dep.Damaged":
		return &code.Class{Name: name, Super: name, Declaration: code.Declaration{Flags: code.Public, Signature: "<T:TT;U::"}, Methods: []code.Method{
			{Name: "run", Descriptor: "()V", Declaration: code.Declaration{Flags: code.Public, Signature: "<X:L<<(["}},
		}}
	}
	return nil
}

// A scenario is source, and the lines that its listing has. It has no line that starts with what follows a "!".
type scenario struct {
	files []File
	want  []string
}

// scenarios reads an archive in which each "NAME/want" follows the files of its scenario.
func scenarios(t testing.TB) map[string]scenario {
	all := map[string]scenario{}
	for _, topic := range []string{"declarations", "values", "calls", "missing", "lombok"} {
		archive, err := txtar.ParseFile("testdata/" + topic + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			name, path, _ := strings.Cut(f.Name, "/")
			s := all[name]
			if path == "want" {
				s.want = strings.Split(strings.TrimSpace(string(f.Data)), "\n")
			} else {
				s.files = append(s.files, File{path, f.Data})
			}
			all[name] = s
		}
	}
	return all
}

func TestScenarios(t *testing.T) {
	for name, s := range scenarios(t) {
		t.Run(name, func(t *testing.T) {
			results := Compile(t.Context(), s.files, dependency)
			for _, r := range results {
				if r.Err != nil || malformed(r) != "" || len(s.want) == 0 {
					t.Fatalf("%s: error %v %s, %d lines wanted", r.Path, r.Err, malformed(r), len(s.want))
				}
			}
			lines := listing(results)
			for _, want := range s.want {
				if start, barred := strings.CutPrefix(want, "!"); !barred && !slices.Contains(lines, want) {
					t.Errorf("missing: %s", want)
				} else if barred && slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) }) {
					t.Errorf("unwanted: %s", start)
				}
			}
			if t.Failed() {
				t.Log("\n" + strings.Join(lines, "\n"))
			}
		})
	}
}

func TestLines(t *testing.T) {
	class := Compile(t.Context(), []File{{"src/A.java", []byte("\n@Deprecated\nclass A {\n void m(String s) {\n  s\n   .trim()\n   .length();\n }\n}")}}, nil)[0].Classes[0]
	lines := []int32{class.Line, class.Methods[0].Line}
	for _, op := range class.Methods[0].Body {
		if op.Kind.IsCall() {
			lines = append(lines, op.Line)
		}
	}
	if want := []int32{3, 4, 6, 7}; !slices.Equal(lines, want) || class.File != "A.java" {
		t.Errorf("%s has the lines %v, want %v", class.File, lines, want)
	}
}

func TestAFileThatDoesNotParseCostsOnlyItself(t *testing.T) {
	results := Compile(t.Context(), []File{{"A.java", []byte("class A {\nint\n}")}, {"B.java", []byte("class B extends A {}")}}, nil)
	if problem, is := errors.AsType[*syntax.Error](results[0].Err); !is || problem.Line != 3 || results[0].Classes != nil {
		t.Errorf("A.java gave %+v", results[0])
	}
	if b := results[1]; b.Err != nil || len(b.Classes) != 1 || !slices.Equal(b.Unresolved, []Name{{"A", 1}}) {
		t.Errorf("B.java gave %+v", b)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := Compile(ctx, []File{{"A.java", []byte("class A {}")}}, nil)[0]; !errors.Is(r.Err, context.Canceled) {
		t.Errorf("got %+v", r)
	}
}

// Each of these would take time or memory that doubles with every step, if nothing bounded it.
func TestGrowthIsBounded(t *testing.T) {
	steps := func(format string) string {
		var text strings.Builder
		for i := range 80 {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	for name, source := range map[string]string{
		"constants": `class A { static final String S0 = "x";` + steps("static final String S%[2]d = S%[1]d + S%[1]d;") + "}",
		"types":     "class P<A, B> { <U> P<P<A, B>, P<A, B>> twice(U u) { return this" + strings.Repeat(".twice(1)", 80) + "; } }",
		"a cycle":   steps("interface I%[1]d extends L%[1]d, R%[1]d {} interface L%[1]d extends I%[2]d {} interface R%[1]d extends I%[2]d {}") + "interface I80 extends I0 {}",
		"lambdas":   "class A { <T> T f(java.util.function.Supplier<T> s) { return " + strings.Repeat("f(() -> ", 80) + "null" + strings.Repeat(")", 80) + "; } }",
	} {
		if r := Compile(t.Context(), []File{{"A.java", []byte(source)}}, nil)[0]; r.Err != nil || len(r.Classes) == 0 {
			t.Errorf("%s: %d classes, error %v", name, len(r.Classes), r.Err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, s := range scenarios(f) {
		for _, file := range s.files {
			f.Add(file.Text)
		}
	}
	fixture, err := os.ReadFile("testdata/fixture/app/app/Fixture.java")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Fuzz(func(t *testing.T, text []byte) {
		r := Compile(t.Context(), []File{{"A.java", text}}, dependency)[0]
		if _, isSyntax := errors.AsType[*syntax.Error](r.Err); r.Err != nil && !isSyntax || malformed(r) != "" {
			t.Errorf("error %v %s", r.Err, malformed(r))
		}
	})
}
