package jar_test

import (
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
)

func TestWords(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.xml", `<bean class="a.b.C$D" init-method='go'/>`, "bean class a.b.C$D init method go"},
		{"a.yml", "impl: ${IMPL:a.b.C}. See a.b.C.", "impl IMPL a.b.C See"},
		{"a.vm", "$tool.escape($x) 12 1.5 x", "$tool.escape $x"},
		{"a.properties", "impl=a.b.\\\r\n  Impl", "impl a.b Impl a.b.Impl"},
		{"a.txt", "使用a.b.C类", "a.b.C"},
		{"a.xml", "\xff\xfea\x00.\x00B\x00", "a.B"},
		{"a.dat", "\x005a.b.C\x00", "5a.b.C"},
		{"spring.factories", "a.K=a.X,a.Y\na.L=a.X", "a.K a.X a.Y a.L a.X"},
		{"a.txt", strings.Repeat("a", 300), ""},
	} {
		if got := strings.Join(jar.NewResource(c.file, []byte(c.text)).Words, " "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestMayNameCode(t *testing.T) {
	for want, names := range map[bool]string{
		true: "a/b.xml log4j2.json a/Plugins.dat META-INF/services/a.Zip META-INF/services/a.Map META-INF/services/license.Check mapper/NoticeMapper.xml " +
			"db/changelog.xml license.properties package.jdo",
		false: "a.PNG a/b.js LICENSE META-INF/NOTICE.txt LICENSE-2.0.txt README.md a/package.html META-INF/MANIFEST.MF META-INF/maven/a/b/pom.xml " +
			"META-INF/spring-configuration-metadata.json",
	} {
		for name := range strings.FieldsSeq(names) {
			if jar.MayNameCode(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func TestOpen(t *testing.T) {
	class := classtest.Class{Name: "a.B", Methods: map[string][]string{"go": {`"text"`, "a.C.run"}}}
	inner := classtest.Jar(nil, class)
	deep := classtest.Jar(map[string][]byte{"2.jar": classtest.Jar(map[string][]byte{"3.jar": inner})})
	data := classtest.Jar(map[string][]byte{
		"META-INF/versions/9/a/B.class": class.Bytes(), "lib/in.JAR": inner, "1.jar": deep, "bad.class": nil, "__MACOSX/a/._B.class": {0, 5}, "../out.txt": []byte("a.B"),
	}, class)
	cache := t.TempDir()
	for range 2 { // the second comes from the cache
		j, err := jar.Open(t.Context(), cache, func() ([]byte, error) { return data, nil })
		if err != nil {
			t.Fatal(err)
		}
		var members []string
		for _, e := range j.Classes {
			members = append(members, e.Member)
			reduced, err := e.Decode()
			if err != nil || len(reduced.Methods[0].Body) != 2 || reduced.Methods[0].Body[1].Ref != (code.Ref{Class: "a.C", Name: "run", Descriptor: "()V"}) {
				t.Errorf("%s is %+v, %v", e.Member, reduced, err)
			}
			if full, err := j.WithValues(&e); err != nil || len(full.Methods[0].Body) <= 2 {
				t.Errorf("with values, %s is %+v, %v", e.Member, full, err)
			}
		}
		if !slices.Equal(members, []string{"META-INF/versions/9/a/B.class", "a/B.class", "lib/in.JAR!/a/B.class"}) {
			t.Errorf("the classes are %q", members)
		}
		if !slices.Equal(j.Unread, []string{"1.jar!/2.jar!/3.jar: it is nested too deeply", "bad.class: it is no valid class file"}) {
			t.Errorf("unread are %q", j.Unread)
		}
		if len(j.Resources) != 1 || !slices.Equal(j.Resources[0].Words, []string{"a.B"}) {
			t.Errorf("the resources are %q", j.Resources)
		}
	}
}
