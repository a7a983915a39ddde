package codebase

import (
	"slices"
	"testing"
)

func TestFunctionAt(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int
		want       Function
	}{
		{"a.py", "x = 1\n@a(\n  1,\n)\n@b\nasync def f(\n    y,\n):\n    s = \"\"\"\ntext\n\"\"\"\n    if y:\n        go(y)\n\nz = 2\n", 13, Function{"f", 2, 6, 13}},
		{"a.py", "class A:\n    def f(self):\n        pass\n    def g(self):\n        pass\n", 3, Function{"f", 2, 2, 3}},
		{"a.py", "def f():\n    pass\nif x:\n    go()\n", 4, Function{}},
		{"a.go", "package a\n\nfunc (s *S) Run() {\n\tfor {\n\t\tgo1()\n\t}\n}\n\nvar x = 1\n", 5, Function{"Run", 3, 3, 7}},
		{"a.js", "app.get('/', (req, res) => {\n  go(req)\n})\nmore()\n", 2, Function{"", 1, 1, 3}},
		{"A.java", "class A {\n  public void run(String s) throws E {\n    if (s) {\n      go(s);\n    }\n  }\n}\n", 4, Function{"run", 2, 2, 6}},
		{"a.rs", "pub fn run() {\n    go();\n}\n", 2, Function{"run", 1, 1, 3}},
	} {
		file, err := open(t, Config{Dir: write(t, t.TempDir(), map[string]string{c.name: c.text})}).Read(c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := file.FunctionAt(c.line); got != c.want {
			t.Errorf("line %d of %q: got %+v, want %+v", c.line, c.text, got, c.want)
		}
	}
}

func TestIsImport(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []int
	}{
		"a.py": {"import a\nfrom b import (\n    c,\n    d,\n)\nname\nf(\n    c,\n)\nimported = 1\n", []int{1, 2, 3, 4, 5}},
		"a.go": {"import (\n\ty \"a/b\"\n)\nvar x = y.F()\n", []int{1, 2, 3}},
		"a.js": {"const a = require('a');\nimport {\n  b\n} from 'b'\nrequire('c').run(x)\n", []int{1, 2, 3, 4}},
	} {
		file, err := open(t, Config{Dir: write(t, t.TempDir(), map[string]string{name: c.text})}).Read(name)
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for n := 1; n <= file.Len(); n++ {
			if file.IsImport(n) {
				got = append(got, n)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
