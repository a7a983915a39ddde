package symbols

import (
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/java/code"
)

type files = map[string]string

func TestChangedSymbols(t *testing.T) {
	c := func(methods ...testMethod) files {
		return files{"a/C.class": classFile("a.C", code.Object, methods...)}
	}
	calls := func(name, helper string) testMethod {
		return testMethod{flags: code.Public, name: name, code: []string{"184 a.C." + helper + " ()V", "177"}}
	}
	helper := func(name, text string) testMethod {
		m := prints(name, text, 1)
		m.flags = code.Private | code.Static | code.Synthetic
		return m
	}
	sub := func(super string, methods ...testMethod) files {
		return files{"a/Base.class": classFile("a.Base", code.Object, prints("m", "x", 1)), "a/C.class": classFile("a.C", super, methods...)}
	}
	later := func(text string) files {
		return files{"a/C.class": c(prints("m", "x", 1))["a/C.class"], "META-INF/versions/11/a/C.class": c(prints("m", text, 1))["a/C.class"]}
	}
	for name, test := range map[string]struct {
		before, after files
		want          string
	}{
		"order and lines": {c(prints("m", "x", 1), prints("n", "y", 5)), c(prints("n", "y", 10), prints("m", "x", 20)), ""},
		"constant":        {c(prints("m", "x", 1), prints("n", "y", 5)), c(prints("m", "z", 1), prints("n", "y", 5)), "modified function a.C.m"},
		"initializer":     {c(prints("<clinit>", "x", 1)), c(prints("<clinit>", "y", 1)), "modified module a.C.<clinit>"},
		"renamed":         {c(prints("m", "x", 1)), c(prints("n", "x", 1)), "removed function a.C.m, added function a.C.n"},
		"renumbered helpers": {
			c(calls("m", "lambda$0"), calls("n", "lambda$1"), helper("lambda$0", "x"), helper("lambda$1", "y")),
			c(calls("m", "lambda$1"), calls("n", "lambda$0"), helper("lambda$1", "x"), helper("lambda$0", "y")), "",
		},
		"changed helper":       {c(calls("m", "lambda$0"), helper("lambda$0", "x")), c(calls("m", "lambda$0"), helper("lambda$0", "y")), "modified function a.C.m"},
		"unused helper":        {c(helper("h$0", "x")), c(helper("h$0", "y")), "modified function a.C.h$0"},
		"superclass":           {sub(code.Object), sub("a.Base"), "modified class a.C"},
		"override":             {sub("a.Base"), sub("a.Base", prints("m", "y", 1)), "modified class a.C, added function a.C.m"},
		"no override":          {sub("a.Base"), sub("a.Base", prints("n", "y", 1)), "added function a.C.n"},
		"override from afar":   {sub("b.Unknown"), sub("b.Unknown", prints("n", "y", 1)), "modified class a.C, added function a.C.n"},
		"serialization's hook": {c(), c(prints("readObject", "y", 1)), "modified class a.C, added function a.C.readObject"},
		"for a later JVM":      {later("x"), later("y"), "modified function a.C.m"},
	} {
		t.Run(name, func(t *testing.T) {
			diff := difference(t, test.before, test.after)
			if got := spelled(diff.Changed); got != test.want || len(diff.Unparsed) > 0 {
				t.Errorf("got %q with %v unparsed, want %q", got, diff.Unparsed, test.want)
			}
		})
	}
}

func TestOtherFiles(t *testing.T) {
	before, after := files{
		"a/same.xml": "x", "a/stamped.xml": "<v>1.0.0</v>\r\n", "a/sorted.properties": "#Monday\na=1\nb=2\n", "a/repeated.properties": "a=1\na=2\n", "a/gone.txt": "",
	}, files{
		"a/same.xml": "x", "a/stamped.xml": "<v>1.0.1</v>\n", "a/sorted.properties": "#Friday\nb=2\na=1\n", "a/repeated.properties": "a=2\na=1\n",
	}
	for name := range strings.FieldsSeq(`META-INF/MANIFEST.MF META-INF/maven/g/a/pom.xml META-INF/LICENSE META-INF/NOTICE.txt a/version.properties
		a/LocalStrings.properties a/Text.properties a/Text_de.properties a/Text_eu.properties module-info.class
		META-INF/services/a.B a/deny_db.properties a/license.js a/License.class lib/libz.so.1`) {
		before[name], after[name] = "old", "new"
	}
	diff := difference(t, before, after)
	for _, lists := range [][2][]string{
		{diff.Data, {"META-INF/services/a.B", "a/deny_db.properties", "a/gone.txt", "a/license.js", "a/repeated.properties"}},
		{diff.Native, {"lib/libz.so.1"}},
		{diff.Unparsed, {"a/License.class"}},
	} {
		if !slices.Equal(lists[0], lists[1]) {
			t.Errorf("got %v, want %v", lists[0], lists[1])
		}
	}
}

func FuzzDefinitions(f *testing.F) {
	f.Add([]byte(classFile("a.C$1", code.Object, prints("m", "x", 1), testMethod{name: "<init>", code: []string{"42", "43", "87", "183 a.C.<init> ()V", "177"}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		var forms [2][]string
		for i := range forms {
			n := &nest{classes: map[string]*class{}, methods: map[string]*method{}}
			if n.add(data, false) == nil {
				for _, d := range n.definitions() {
					forms[i] = append(forms[i], d.form)
				}
			}
		}
		if !slices.Equal(forms[0], forms[1]) {
			t.Errorf("one class has two forms: %q", forms)
		}
	})
}
