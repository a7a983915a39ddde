package classfile_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
)

func seed(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/Seed.class")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRead(t *testing.T) {
	class, err := classfile.Read(seed(t), true)
	if err != nil {
		t.Fatal(err)
	}
	if class.Name != "Seed" || class.Super != "java.lang.Record" || class.File != "Seed.java" || !slices.Equal(class.Annotations[0].Values("since", "forRemoval"), []string{"1", "true"}) {
		t.Errorf("the class is %s, extends %s, is from %s and has %v", class.Name, class.Super, class.File, class.Annotations)
	}
	body := class.Methods[slices.IndexFunc(class.Methods, func(m code.Method) bool { return m.Name == "get" })].Body
	apply := body[slices.IndexFunc(body, func(op code.Op) bool { return op.Ref.Name == "apply" })]
	if function, argument := body[apply.Args[0]], body[apply.Args[1]]; function.Kind != code.LambdaSpecial || function.Ref.Class != "java.lang.StringBuilder" || argument.Text != "x" {
		t.Errorf("apply takes %+v and %+v", function, argument)
	}
}

func TestTruncatedClassIsCorrupt(t *testing.T) {
	data := seed(t)
	for end := range data {
		_, reduced := classfile.Read(data[:end], false)
		_, full := classfile.Read(data[:end], true)
		_, listed := classfile.Instructions(data[:end])
		if !errors.Is(reduced, classfile.ErrCorrupt) || !errors.Is(full, classfile.ErrCorrupt) || !errors.Is(listed, classfile.ErrCorrupt) {
			t.Fatalf("at %d bytes: %v, %v, %v", end, reduced, full, listed)
		}
	}
}

// FuzzRead checks that whatever is read holds together, and that a program can be solved with it as a dependency's class and as its own.
func FuzzRead(f *testing.F) {
	f.Add(seed(f))
	f.Add(classtest.Class{Name: "a.B", Super: "a.B", Interfaces: []string{"a.B", "java.io.Serializable"}, Methods: map[string][]string{"<clinit>": {`"a.B.go"`, "a.B.go"}, "go": nil}}.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = classfile.Instructions(data)
		_, _ = classfile.Services(data)
		reduced, err := classfile.Read(data, false)
		full, fullErr := classfile.Read(data, true)
		if err != nil {
			if fullErr == nil {
				t.Fatalf("only the reduced form fails: %v", err)
			}
			return
		}
		archive, err := jar.Open(t.Context(), "", func() ([]byte, error) { return classtest.Jar(map[string][]byte{"a.class": data}), nil })
		if err != nil || len(archive.Classes) != 1 {
			t.Fatalf("its jar is not read: %v", err)
		}
		program := callgraph.NewProgram([]*callgraph.Archive{{Jar: archive, Name: "a"}})
		if fullErr == nil {
			checkArguments(t, full)
			program.AddOwn([]callgraph.OwnClass{{Class: full, Path: "a.class"}})
		}
		if err := program.Solve(t.Context(), callgraph.Roots{Resources: []jar.Resource{jar.NewResource("a", data)}, Contained: len(data)%2 == 0}); err != nil {
			t.Fatal(err)
		}
		program.Enter(nil)
		for _, m := range reduced.Methods {
			if s := program.Symbol(reduced.Name + "." + m.Name); program.Exists(s) {
				program.BestPath(s)
				program.Sites(program.Running(s))
			}
		}
	})
}

func checkArguments(t *testing.T, class *code.Class) {
	for _, m := range class.Methods {
		for _, op := range m.Body {
			if slices.ContainsFunc(op.Args, func(at int32) bool { return at < 0 || int(at) >= len(m.Body) }) {
				t.Fatalf("in %s, %+v takes a step that is not there", m.Name, op)
			}
		}
	}
}
