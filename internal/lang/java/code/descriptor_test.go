package code_test

import (
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/java/code"
)

func TestParameters(t *testing.T) {
	for _, c := range []struct{ descriptor, parameters, result string }{
		{"()V", "", "V"},
		{"(IJ)D", "I J", "D"},
		{"(La/List;[[I[La/L;Z)[La/B;", "La/List; [[I [La/L; Z", "[La/B;"},
		{"", "", ""},
	} {
		parameters, result := code.Parameters(c.descriptor)
		if strings.Join(parameters, " ") != c.parameters || result != c.result || code.Arity(c.descriptor) != len(parameters) {
			t.Errorf("%q: got %q and %q, with arity %d", c.descriptor, parameters, result, code.Arity(c.descriptor))
		}
	}
}

func TestMalformedDescriptorsEnd(t *testing.T) {
	for _, descriptor := range []string{"(", "(L", "([", "([[)V", "(La", ")", "L;", "<", "<T:", "(;;)L"} {
		parameters, _ := code.Parameters(descriptor)
		if n := max(len(parameters), code.Arity(descriptor), len(slices.Collect(code.ClassesIn(descriptor)))); n > len(descriptor) {
			t.Errorf("%q has %d parts", descriptor, n)
		}
	}
}

func TestClassesIn(t *testing.T) {
	for signature, want := range map[string]string{
		"(I[La/B;J)La/C$D;":                  "a.B a.C$D",
		"La/Map<TLEFT;+La/B;>;":              "a.Map a.B",
		"<LIST:La/B;T::La/C;>(TLIST;)V":      "a.B a.C",
		"<ELT:La/B;>La/Base<*[La/C;-La/D;>;": "a.B a.Base a.C a.D",
		"La/Outer<TT;>.Link<La/B;>;":         "a.Outer a.B",
		"(IZ)V":                              "",
	} {
		if got := strings.Join(slices.Collect(code.ClassesIn(signature)), " "); got != want {
			t.Errorf("%s: got %q, want %q", signature, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	for _, c := range [][2]string{
		{code.ClassOf("[[La/b/C$D;"), "a.b.C$D"}, {code.ClassOf("[I"), ""}, {code.ClassOf(""), ""},
		{code.PackageOf("a.b.C$D"), "a.b"}, {code.PackageOf("C"), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAnnotationValues(t *testing.T) {
	a := code.Annotation{Elements: []code.Element{
		{Name: "value", Text: "/a"}, {Name: "value"}, {Name: "type", Class: "a.B"}, {Name: "type", Class: "a.Kind", Text: "GET"},
		{Name: "value", Nested: &code.Annotation{}}, {Name: "other", Text: "x"},
	}}
	if got := a.Values("value", "type"); !slices.Equal(got, []string{"/a", "", "a.B", "GET"}) {
		t.Errorf("got %q", got)
	}
}
