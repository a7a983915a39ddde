//go:build integration

package syntax

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// TestAgreesWithCPython compares each file of python3's standard library with
// what its ast module finds there. SALVE_TEST_PYTHON names another interpreter,
// and SALVE_TEST_SOURCES a list of other folders.
func TestAgreesWithCPython(t *testing.T) {
	args := append([]string{"testdata/facts.py"}, filepath.SplitList(os.Getenv("SALVE_TEST_SOURCES"))...)
	python := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SALVE_TEST_PYTHON"), "python3"), args...)
	python.Stderr = os.Stderr
	out, err := python.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := python.Start(); err != nil {
		t.Fatal(err)
	}
	files := 0
	for records := json.NewDecoder(bufio.NewReader(out)); records.More(); files++ {
		var want struct {
			Path  string
			Exact bool
			Facts []string
		}
		if err := records.Decode(&want); err != nil {
			t.Fatal(err)
		}
		source, err := os.ReadFile(want.Path)
		if err != nil {
			t.Fatal(err)
		}
		tree, err := Parse(source)
		if err != nil {
			t.Errorf("%s: %v", want.Path, err)
			continue
		}
		checkShape(t, tree)
		got := facts(tree)
		if !want.Exact {
			got = definitionsAndAttributes(tree)
		}
		if extra, missing := difference(got, want.Facts); len(extra)+len(missing) > 0 {
			t.Errorf("%s: extra %.120q, missing %.120q", want.Path, extra[:min(3, len(extra))], missing[:min(3, len(missing))])
		}
	}
	if err := python.Wait(); err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
	t.Logf("compared %d files", files)
}

// facts lists a tree's contents as testdata/facts.py does.
func facts(tree *Node) (list []string) {
	var visit func(n *Node) bool
	visit = func(n *Node) bool {
		switch n.Kind {
		case Name, Attribute, Param, KwOnly, VarArgs, KwArgs, Keyword, ImportFrom, BinOp, Compare:
			list = append(list, fmt.Sprintf("%d %s %s", n.Line, kindNames[n.Kind], n.Text))
		case FunctionDef, ClassDef:
			list = append(list, fmt.Sprintf("%d %s %s %d", n.Line, kindNames[n.Kind], n.Text, n.End))
		case Assign, Return, Raise:
			list = append(list, fmt.Sprintf("%d %s %d", n.Line, kindNames[n.Kind], n.End))
		case Call, Await, Lambda, Subscript:
			list = append(list, fmt.Sprintf("%d %s %d", n.Line, kindNames[n.Kind], len(n.Kids)))
		case String, Bytes:
			list = append(list, fmt.Sprintf("%d %s %x", n.Line, kindNames[n.Kind], n.Text))
		case FString:
			var text bytes.Buffer
			for _, kid := range n.Kids {
				if kid.Kind == String {
					text.WriteString(kid.Text)
				} else {
					Walk(kid, visit)
				}
			}
			list = append(list, fmt.Sprintf("%d FString %x", n.Line, text.String()))
			return false
		case Alias, Global, Nonlocal: // ast has no Name nodes for these
			return false
		case Handler:
			Walk(n.Kids[0], visit)
			Walk(n.Kids[2], visit)
			return false
		case Case:
			Walk(n.Kids[1], visit)
			Walk(n.Kids[2], visit)
			return false
		}
		return true
	}
	Walk(tree, visit)
	return list
}

// definitionsAndAttributes is for interpreters whose line numbers are unreliable.
func definitionsAndAttributes(tree *Node) (list []string) {
	Walk(tree, func(n *Node) bool {
		if n.Kind == FunctionDef || n.Kind == ClassDef || n.Kind == Attribute {
			list = append(list, kindNames[n.Kind]+" "+n.Text)
		}
		if n.Kind == Case {
			list = slices.Concat(list, definitionsAndAttributes(n.Kids[1]), definitionsAndAttributes(n.Kids[2]))
		}
		return n.Kind != Case
	})
	return list
}

func difference(got, want []string) (extra, missing []string) {
	counts := map[string]int{}
	for _, fact := range want {
		counts[fact]++
	}
	for _, fact := range got {
		if counts[fact]--; counts[fact] < 0 {
			extra = append(extra, fact)
		}
	}
	for _, fact := range want {
		if counts[fact] > 0 {
			missing = append(missing, fact)
		}
	}
	return extra, missing
}

// BenchmarkParse reads the top level of python3's standard library.
func BenchmarkParse(b *testing.B) {
	dir, err := exec.CommandContext(b.Context(), "python3", "-c", "import os; print(os.path.dirname(os.__file__), end='')").Output()
	if err != nil {
		b.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(string(dir), "*.py"))
	var sources [][]byte
	var size int64
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		sources, size = append(sources, source), size+int64(len(source))
	}
	b.SetBytes(size)
	for b.Loop() {
		for _, source := range sources {
			if _, err := Parse(source); err != nil {
				b.Fatal(err)
			}
		}
	}
}
