package maven

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	mt "salve/internal/lang/java/maven/maventest"
)

const (
	asPOM    = "<packaging>pom</packaging>"
	withoutC = "<exclusions><exclusion><groupId>g</groupId><artifactId>c</artifactId></exclusion></exclusions>"
	withNone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
	appID    = "me:app:1"
)

var needs = mt.Dependencies

func profileOf(id, activation, body string) string {
	return "<profile><id>" + id + "</id><activation>" + activation + "</activation>" + body + "</profile>"
}

// publishAll holds the releases that graphCases use.
func publishAll(r *mt.Repository) {
	for _, leaf := range strings.Fields("c:1 c:2 c:3 c:10 d:1 d:2 e:1 new:2") {
		r.Publish("g:" + leaf)
	}
	r.Publish("g:a:1", needs("g:c:1"))
	r.Publish("g:b:1", needs("g:c:2"))
	r.Publish("g:far:1", needs("g:a:1"))
	r.Publish("g:mixed:1", needs("g:c:1:runtime", "g:d:1:provided", "g:e:1<optional>true</optional>", "g:b:1:test"))
	r.Publish("g:strict:1", needs("g:c:[2,3]"))
	r.Publish("g:bossy:1", mt.Managed("g:c:3"), needs("g:a:1"))
	r.Publish("g:old:1", "<distributionManagement><relocation><artifactId>new</artifactId><version>2</version></relocation></distributionManagement>")
	r.Publish("g:ring:1", needs("g:round:1"))
	r.Publish("g:round:1", needs("g:ring:1"))
	r.Publish("g:bom:1", asPOM, "<properties><d>1</d></properties>", mt.Managed("g:c:2", "g:d:${d}"))
	r.Publish("g:bom:2", asPOM, mt.Managed("g:c:3", "g:e:1"))
	r.Publish("g:top:1", asPOM, "<properties><c>1</c></properties>", mt.Managed("g:c:${c}"), needs("g:d:1"))
	r.Publish("g:modern:1", "<profiles>"+profileOf("new", "<jdk>[9,)</jdk>", needs("g:c:1"))+profileOf("old", "<jdk>1.6</jdk>", needs("g:d:1"))+"</profiles>")
}

// graphCases are also run with Maven itself, under the tag "integration".
var graphCases = []struct {
	name string
	body []string
	want string
}{
	{"the first of two as near", []string{needs("g:a:1", "g:b:1")}, "a:1 b:1 c:1"},
	{"the nearer", []string{needs("g:far:1", "g:b:1")}, "a:1 b:1 c:2 far:1"},
	{"the last of two direct", []string{needs("g:c:2", "g:c:1")}, "c:1"},
	{"what is not passed on", []string{needs("g:mixed:1")}, "c:1:runtime mixed:1"},
	{"the widest scope", []string{needs("g:a:1:test", "g:b:1")}, "a:1:test b:1 c:1"},
	{"a direct scope", []string{needs("g:a:1", "g:c:2:test")}, "a:1 c:2:test"},
	{"provided", []string{needs("g:far:1:provided")}, "a:1:provided c:1:provided far:1:provided"},
	{"a managed scope", []string{mt.Managed("g:c:3:runtime"), needs("g:a:1:test")}, "a:1:test c:3:runtime"},
	{"exclusions", []string{needs("g:far:1"+withoutC, "g:mixed:1"+withNone)}, "a:1 far:1 mixed:1"},
	{"a managed exclusion", []string{mt.Managed("g:a:1" + withoutC), needs("g:far:1")}, "a:1 far:1"},
	{"a library manages nothing", []string{needs("g:bossy:1")}, "a:1 bossy:1 c:1"},
	{"a direct version beats management", []string{mt.Managed("g:c:3"), needs("g:c:2", "g:a:1")}, "a:1 c:2"},
	{"a range", []string{needs("g:c:[1,)")}, "c:10"},
	{"a range beats the nearer", []string{needs("g:c:1", "g:strict:1")}, "c:3 strict:1"},
	{"the nearer within a range", []string{needs("g:b:1", "g:strict:1")}, "b:1 c:2 strict:1"},
	{"a relocation", []string{needs("g:old:1")}, "new:2"},
	{"a cycle", []string{needs("g:ring:1")}, "ring:1 round:1"},
	{"classifiers", []string{needs("g:a:1", "g:c:2<classifier>linux</classifier>")}, "a:1 c:1 c:2"},
	{"the first BOM", []string{"<properties><d>2</d></properties>", mt.Managed("g:bom:1:import", "g:bom:2:import"), needs("g:a:1", "g:d", "g:e")}, "a:1 c:2 d:1 e:1"},
	{"a parent beats a BOM", []string{mt.Parent("g:top:1"), "<properties><c>10</c></properties>", mt.Managed("g:bom:2:import"), needs("g:b:1")}, "b:1 c:10 d:1"},
	{"the profile of a library", []string{needs("g:modern:1")}, "c:1 modern:1"},
	{"a default profile yields", []string{"<profiles>" + profileOf("usual", "<activeByDefault>true</activeByDefault>", needs("g:c:1")) +
		profileOf("unset", "<property><name>!skip</name></property><file><exists>pom.xml</exists></file>", needs("g:d:1")) +
		profileOf("other", "<os><family>windows</family></os>", needs("g:e:1")) + "</profiles>"}, "d:1"},
}

func resolveText(t *testing.T, config Config, text string) ([]*Node, error) {
	t.Helper()
	tree := fstest.MapFS{FileName: {Data: []byte(text)}}
	project := NewClient(config).Projects(Files{
		Open: tree.ReadFile, POMs: []string{FileName},
		Exists: func(name string) bool { _, err := fs.Stat(tree, name); return err == nil },
	})[0]
	model, err := project.Module(t.Context(), FileName)
	if err != nil {
		return nil, err
	}
	return project.Resolve(t.Context(), model)
}

func summary(entries []string) string {
	slices.Sort(entries)
	return strings.ReplaceAll(strings.Join(entries, " "), ":compile", "")
}

func TestGraph(t *testing.T) {
	publishAll(mt.Mirror(t))
	config := Config{CacheDir: t.TempDir()}
	for _, c := range graphCases {
		t.Run(c.name, func(t *testing.T) {
			nodes, err := resolveText(t, config, mt.POM(appID, c.body...))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, n := range nodes {
				if got = append(got, n.ID+":"+n.Version+":"+n.Scope); n.Err != nil {
					t.Errorf("%s: %v", n.Artifact, n.Err)
				}
			}
			if summary(got) != c.want {
				t.Errorf("got %s, want %s", summary(got), c.want)
			}
		})
	}
}
