package jdk

import (
	"slices"
	"testing"

	"salve/internal/lang/java/code"
)

func TestEverySupertypeIsInTheTable(t *testing.T) {
	count := 0
	for _, p := range packages() {
		if p.classes == nil {
			continue
		}
		for name := range p.classes() {
			count++
			class := Class(name)
			for _, super := range append([]string{class.Super}, class.Interfaces...) {
				if Class(super) == nil && name != code.Object {
					t.Errorf("%s extends %q, which is not in the table", name, super)
				}
			}
		}
	}
	if count < 4000 {
		t.Errorf("the table has only %d classes", count)
	}
}

func TestMethods(t *testing.T) {
	for _, want := range []struct{ why, class, name, descriptor, signature string }{
		{"a generic result", "java.util.List", "get", "(I)Ljava/lang/Object;", "(I)TE;"},
		{"a nested type", "java.util.Map$Entry", "getKey", "()Ljava/lang/Object;", "()TK;"},
		{"protected", "java.io.ObjectInputStream", "resolveObject", "(Ljava/lang/Object;)Ljava/lang/Object;", ""},
		{"from a hidden superclass", "java.lang.StringBuilder", "setLength", "(I)V", ""},
		{"only in 17", "java.lang.Thread", "suspend", "()V", ""},
		{"only in 25", "java.lang.Thread", "isVirtual", "()Z", ""},
	} {
		if !slices.ContainsFunc(Class(want.class).Methods, func(m code.Method) bool {
			return m.Name == want.name && m.Descriptor == want.descriptor && m.Signature == want.signature
		}) {
			t.Errorf("missing: %+v", want)
		}
	}
}

func TestHiddenSupertypesAreSkipped(t *testing.T) {
	builder := Class("java.lang.StringBuilder")
	if builder.Super != code.Object || !slices.Contains(builder.Interfaces, "java.lang.Appendable") || !builder.Flags.Has(code.Final) {
		t.Errorf("StringBuilder extends %s and %v, with flags %x", builder.Super, builder.Interfaces, builder.Flags)
	}
}

func TestConstants(t *testing.T) {
	if !slices.ContainsFunc(Class("java.util.jar.JarFile").Fields, func(f code.Field) bool { return f.Constant == "META-INF/MANIFEST.MF" }) {
		t.Error("JarFile.MANIFEST_NAME has no value")
	}
}

func TestOwns(t *testing.T) {
	for name, want := range map[string]struct{ owned, described bool }{
		"java.lang.String":                {true, true},
		"sun.misc.Unsafe":                 {true, true},
		"java.lang.AbstractStringBuilder": {true, false},
		"jdk.internal.misc.Unsafe":        {true, false},
		"javax.servlet.Servlet":           {},
		"packages.Main":                   {},
		"Main":                            {},
	} {
		if owned, described := Owns(name), Class(name) != nil; owned != want.owned || described != want.described {
			t.Errorf("%s: owned %t, described %t; want %+v", name, owned, described, want)
		}
	}
}

func TestExports(t *testing.T) {
	if got := Exports("java.sql"); !slices.Equal(got, []string{"java.sql", "javax.sql"}) {
		t.Errorf("java.sql exports %v", got)
	}
}
