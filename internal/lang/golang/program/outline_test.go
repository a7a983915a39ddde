package program

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func read(text string) (*File, error) {
	l := &loader{Program: &Program{Fset: token.NewFileSet()}}
	l.Fset.AddFile("", -1, longestPrefix)
	file := &File{Package: &Package{}, Name: "a.go"}
	return file, l.parse(file, []byte(text))
}

// A fact is a declared name with its line, and whether it has a body or a value.
type fact struct {
	name string
	line int
	full bool
}

func factsOf(decls []ast.Decl, lineOf func(token.Pos) int) (facts []fact) {
	for _, decl := range decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			facts = append(facts, fact{FuncName(fn), lineOf(fn.Name.Pos()), fn.Body != nil})
			continue
		}
		for _, spec := range decl.(*ast.GenDecl).Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				facts = append(facts, fact{spec.Name.Name, lineOf(spec.Pos()), spec.Assign.IsValid()})
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					facts = append(facts, fact{name.Name, lineOf(name.Pos()), len(spec.Values) > 0})
				}
			}
		}
	}
	return facts
}

// compare checks a text's pieces against the parser's reading of it as a whole.
func compare(t *testing.T, name, text string) {
	t.Helper()
	positions := token.NewFileSet()
	whole, parseErr := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	file, err := read(text)
	if parseErr != nil {
		for i := 0; err == nil && i < len(file.Pieces); i++ {
			file.Pieces[i].Parse()
		}
		return // it is enough not to crash, as no build has such a file
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	var got []fact
	for _, piece := range file.Pieces {
		decl := piece.Parse()
		if decl == nil {
			t.Fatalf("%s: %s in %q", name, file.Fault, piece.Text())
		}
		facts := factsOf([]ast.Decl{decl}, file.lineOf)
		if got = append(got, facts...); !slices.EqualFunc(facts, slices.Collect(piece.Names()), func(f fact, name string) bool { return f.name == name }) ||
			piece.Keyword != token.CONST && facts[0].full != (piece.HasBody() || piece.Assigns) {
			t.Fatalf("%s: %q declares %v, and not %s", name, piece.Text(), facts, piece.Name)
		}
		if piece.HasBody() {
			if signature, _ := piece.Signature().Parse().(*ast.FuncDecl); signature == nil || signature.Body != nil {
				t.Fatalf("%s: the signature of %s is %q", name, piece.Name, piece.Signature().Text())
			}
		}
	}
	if want := factsOf(whole.Decls, func(at token.Pos) int { return positions.PositionFor(at, false).Line }); !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", name, got, want)
	}
}

const awkward = "package p; import (\"a\"; b \"b\"); import \"c\" // func no() {\n" + `
func a() struct{ x int } { return struct{ x int }{'}'} }
func b() interface{ M() }
func (*T) c() { _ = "}\"{" /* } */ }; func (t (*T)) d() {}
func (t G[K, V],) e() func() struct{} { // }
	_ = ` + "`}\\`" + `
}
func
f[T interface{ ~int }](T) {}
type T struct
{ x int }
type ( A = T; G[K, V any] map[K]V /* two
lines */ Größe int )
var g, h = 1., '\''
var i = 1 +
	2
var j chan
	int
//line other.go:100
const ( k = iota; l; _ )
const ( m, n = 1, 2; o = "/*" )
const ()
var _ = func() {}
func init() {} // no line break`

func FuzzOutline(f *testing.F) {
	if _, err := parser.ParseFile(token.NewFileSet(), "", awkward, 0); err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{awkward, "\uFEFF" + awkward, strings.ReplaceAll(awkward, "\n", "\r\n"), "package p"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { compare(t, "a.go", text) })
}

func TestOutlineAgreesWithTheParser(t *testing.T) {
	for _, folder := range []string{"net/http", "go/types", "unicode", "reflect", "slices"} {
		names, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", folder, "*.go"))
		if len(names) == 0 {
			t.Fatalf("the toolchain has no %s", folder)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, name, string(text))
		}
	}
}

func TestBrokenTextIsAFault(t *testing.T) {
	for _, text := range []string{"func f() {", "func f() {}}", "x := 1", "var s = \"", "/* f", "func f() { if }", "var (1)", "func f() { (] }", "var x = []int{1 2 3}"} {
		file, err := read("package p\n" + text)
		for i := range file.Pieces {
			file.Pieces[i].Parse()
		}
		if err == nil && !strings.Contains(file.Fault, "a.go:2 does not parse") {
			t.Errorf("%q has the fault %q", text, file.Fault)
		}
	}
}

func TestTablesOfNumbersAreCut(t *testing.T) {
	for value, want := range map[string]string{
		"[]int{1, 2, 3}":                       "[]int{1}",
		"[3]p.T{0x1, -2, 'c'}":                 "[3]p.T{0x1}",
		"[...]int{10, 20, 30,}":                "[...]int{2: 10}",
		"map[int][2]int{1: {2, 3}, 4: {5, 6}}": "map[int][2]int{1: {2, 3}}",
		"&T{A: []*R{{1, 2}, {3, 4}}, B: f(1)}": "&T{A: []*R{{1, 2}}, B: f(1)}",
		"[...]int{7: 1, 2}":                    "",
		"[]int{1, 2, f()}":                     "",
		"[]int{1, 2, Limit}":                   "",
		`[]string{"a", "b"}`:                   "",
		"T{1, 2, 3}":                           "",
		"p.G[int]{1, 2, 3}":                    "",
		"[]any{1, 2, T{}}":                     "",
		"struct{ a, b int }{1, 2}":             "",
		"[]struct{ a, b int }{{1, 2}, {x, 2}}": "",
	} {
		file, err := read("package p\nvar v = " + value)
		if err != nil {
			t.Fatal(err)
		}
		var got bytes.Buffer
		if err := format.Node(&got, token.NewFileSet(), file.Pieces[0].Parse().(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values[0]); err != nil {
			t.Fatal(err)
		}
		if want == "" {
			want = value
		}
		if strings.Join(strings.Fields(got.String()), "") != strings.Join(strings.Fields(want), "") {
			t.Errorf("%s became %s", value, &got)
		}
	}
}
