package pomfix_test

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/lang/java"
	"salve/internal/lang/java/maven"
	mt "salve/internal/lang/java/maven/maventest"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/lang/java/pomfix"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

var needs = mt.Dependencies

type folder string

func (f folder) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(string(f), name)) }
func (f folder) Write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(string(f), name), data, 0o600)
}

// In the repository, g:c is fixed from 1.2, and g:d has a new flaw in 1.1.
func publish(t *testing.T) {
	r := mt.Mirror(t)
	for _, leaf := range strings.Fields("c:1.0 c:1.1 c:1.2 c:1.3 c:2.0 d:1.0 d:1.1 d:1.2 lone:1.0") {
		r.Publish("g:" + leaf)
	}
	for _, v := range []string{"1.0", "1.1", "1.2", "1.3"} {
		r.Publish("g:lib:5."+v, needs("g:c:"+v))
		r.Publish("g:bom:5."+v, mt.Managed("g:c:"+v))
		r.Publish("g:top:5."+v, "<properties><c.version>"+v+"</c.version></properties>", mt.Managed("g:c:${c.version}"))
	}
	r.Publish("g:stuck:1", needs("g:c:1.0"))
	r.Publish("g:ended:1", "<properties><c.version>1.0</c.version></properties>", mt.Managed("g:c:${c.version}"))
	r.Publish("g:importer:1", "<properties><bom.version>5.1.0</bom.version></properties>", mt.Managed("g:bom:${bom.version}:import"))
	r.Publish("g:risky:1.0", "<properties><c.version>1.0</c.version></properties>", mt.Managed("g:c:${c.version}", "g:d:1.0"))
	r.Publish("g:risky:1.1", "<properties><d.version>1.1</d.version></properties>", mt.Managed("g:c:1.2", "g:d:${d.version}"))
	r.Publish("g:forgetful:1.0", mt.Managed("g:c:1.0", "g:d:1.0"))
	r.Publish("g:forgetful:1.1", mt.Managed("g:c:1.2"))
	r.Publish("g:greedy:1.0", "<properties><c.version>1.0</c.version></properties>", mt.Managed("g:c:${c.version}"))
	r.Publish("g:greedy:1.1", mt.Managed("g:c:1.2"), needs("g:d:1.1"))
	r.Publish("g:careful:1", mt.Managed("g:c:1.0:runtime<exclusions><exclusion><groupId>g</groupId><artifactId>d</artifactId></exclusion></exclusions>"))
}

func newManager(t *testing.T, files map[string]string) *pomfix.Manager {
	dir, group := t.TempDir(), inventory.Group{Ecosystem: java.Ecosystem, Dir: "."}
	for name, text := range files {
		mt.Write(t, filepath.Join(dir, name), text)
		group.Folders = append(group.Folders, path.Dir(name))
	}
	harmless := func(_ context.Context, pkg vuln.Package, versions []string) ([]string, error) {
		return slices.DeleteFunc(slices.Clone(versions), func(v string) bool {
			return pkg.Name == "g:d" && v == "1.1" || maven.Compare(v, pkg.Version) <= 0
		}), nil
	}
	flawed := func(_ context.Context, pkg vuln.Package) (bool, error) {
		return pkg.Name == "g:d" && pkg.Version == "1.1", nil
	}
	return pomfix.New(manager.Project{Group: group, Files: folder(dir), Root: dir, Deployment: &deploy.Deployment{}, Harmless: harmless, Flawed: flawed},
		pomfiles.Options{Ecosystem: java.Ecosystem, Client: maven.NewClient(maven.Config{CacheDir: t.TempDir()})})
}

func upgrade(t *testing.T, m *pomfix.Manager, versions ...string) error {
	_, err := m.Upgrade(t.Context(), manager.Goal{Package: vuln.Package{Ecosystem: java.Ecosystem, Name: "g:c", Version: "1.0"}, Versions: versions})
	return err
}

func TestUpgradeEditsWhatDecidesTheVersion(t *testing.T) {
	publish(t)
	const entry = "\n  <dependencyManagement>\n    <dependencies>\n      <dependency>\n        <groupId>g</groupId>\n        <artifactId>c</artifactId>\n        <version>1.2</version>\n"
	for name, c := range map[string]struct {
		body     []string
		old, new string
	}{
		"a version":         {[]string{needs("g:d:1.0", "g:c:<version> 1.0 <!-- why --></version>")}, " 1.0 <!--", " 1.2 <!--"},
		"an exact range":    {[]string{needs("g:c:[1.0]")}, "[1.0]", "[1.2]"},
		"a property":        {[]string{"<properties><a>${b}</a><b>1.0</b></properties>", needs("g:c:${a}")}, "<b>1.0", "<b>1.2"},
		"a shared property": {[]string{"<properties><v>1.0</v></properties>", needs("g:c:${v}", "g:lone:${v}")}, "c</artifactId><version>${v}", "c</artifactId><version>1.2"},
		"a managed version": {[]string{mt.Managed("g:c:1.0"), needs("g:stuck:1")}, ">1.0<", ">1.2<"},
		"an override":       {[]string{mt.Parent("g:top:5.1.1"), "<properties><c.version>1.0</c.version></properties>", needs("g:c")}, ">1.0<", ">1.2<"},
		"the parent":        {[]string{mt.Parent("g:top:5.1.0"), needs("g:stuck:1")}, "5.1.0", "5.1.2"},
		"the BOM":           {[]string{"<properties><b>5.1.0</b></properties>", mt.Managed("g:bom:${b}:import"), needs("g:c")}, "5.1.0", "5.1.2"},
		"the direct one":    {[]string{needs("g:lib:5.1.0")}, "5.1.0", "5.1.2"},
		"the parent's property": {[]string{mt.Parent("g:ended:1"), "<properties>\n\t<x>1</x> <!-- x -->\n</properties>", needs("g:c")},
			"<!-- x -->", "<!-- x -->\n\t<c.version>1.2</c.version>"},
		"the parent's BOM": {[]string{mt.Parent("g:importer:1"), "<properties/>", needs("g:c")},
			"<properties/>", "<properties>\n  <bom.version>5.1.2</bom.version>\n</properties>"},
		"a parent with a new flaw": {[]string{mt.Parent("g:risky:1.0"), needs("g:c", "g:d")},
			"1.0</version></parent>", "1.1</version></parent>\n<properties>\n  <d.version>1.2</d.version>\n</properties>"},
		"a parent that drops an entry": {[]string{"  " + mt.Parent("g:forgetful:1.0"), needs("g:c", "g:d")}, "1.0</version></parent>",
			"1.1</version></parent>" + strings.NewReplacer(">c<", ">d<", "1.2", "1.0").Replace(entry) + "      </dependency>\n    </dependencies>\n  </dependencyManagement>"},
		"a parent with a flawed newcomer": {[]string{mt.Parent("g:greedy:1.0"), needs("g:c")},
			"</parent>", "</parent>\n<properties>\n  <c.version>1.2</c.version>\n</properties>"},
		"a new entry": {[]string{"  <name>J\xf6rg</name>", needs("g:stuck:1")},
			"</name>", "</name>" + entry + "      </dependency>\n    </dependencies>\n  </dependencyManagement>"},
		"an entry over the parent's": {[]string{"  " + mt.Parent("g:careful:1"), needs("g:stuck:1")},
			"</parent>", "</parent>" + entry + "        <scope>runtime</scope>\n        <exclusions>\n          <exclusion>\n            <groupId>g</groupId>\n" +
				"            <artifactId>d</artifactId>\n          </exclusion>\n        </exclusions>\n      </dependency>\n    </dependencies>\n  </dependencyManagement>"},
	} {
		for style, save := range map[string]func(string) string{
			"plain":        func(text string) string { return text },
			"from Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(name+" "+style, func(t *testing.T) {
				before := mt.POM("me:app:1", c.body...)
				m := newManager(t, map[string]string{"pom.xml": save(before)})
				err := upgrade(t, m, "1.2", "1.3", "2.0")
				got, _ := m.Read("pom.xml")
				if want := save(strings.Replace(before, c.old, c.new, 1)); err != nil || string(got) != want {
					t.Errorf("%v; got:\n%s\nwant:\n%s", err, got, want)
				}
			})
		}
	}
}

func TestOneEntryServesEveryModule(t *testing.T) {
	publish(t)
	files := map[string]string{
		"pom.xml":   mt.POM("me:top:1", "<modules><module>b</module><module>a</module></modules>"),
		"a/pom.xml": mt.POM(":a", mt.Parent("me:top:1"), needs("g:stuck:1")),
		"b/pom.xml": mt.POM(":b", mt.Parent("me:top:1"), needs("me:a:1")),
	}
	m := newManager(t, files)
	if err := upgrade(t, m, "1.2"); err != nil {
		t.Fatal(err)
	}
	for name, before := range files {
		if got, _ := m.Read(name); (string(got) != before) != (name == "pom.xml") || !slices.Contains(m.Tracked(), name) {
			t.Errorf("%s is now:\n%s", name, got)
		}
	}
}

func TestABlockedUpgradeChangesNothing(t *testing.T) {
	publish(t)
	for _, c := range []struct {
		dependency, to string
		want           manager.Cause
	}{{"g:c:1.0", "2.0", manager.NeedsMajor}, {"g:c:[0.9,1.0]", "1.2", manager.OwnCap}, {"g:c:1.0", "1.9", manager.Conflict}, {"g:d:1.0", "1.2", manager.Unsupported}} {
		before := mt.POM("me:app:1", needs(c.dependency))
		m := newManager(t, map[string]string{"pom.xml": before})
		err := upgrade(t, m, c.to)
		got, _ := m.Read("pom.xml")
		if blocked, ok := errors.AsType[*manager.Blocked](err); !ok || blocked.Cause != c.want || string(got) != before {
			t.Errorf("%+v: %v\n%s", c, err, got)
		}
	}
}

func TestReportsShowWhatTheTestsUsed(t *testing.T) {
	publish(t)
	m := newManager(t, map[string]string{
		"pom.xml":                            mt.POM("me:app:1"),
		"target/surefire-reports/TEST-A.xml": `<property name="surefire.test.class.path" value="/r/g/cc/9/cc-9.jar:/r/g/c/1.2/c-1.2.jar"/>`,
	})
	if uses, _ := m.Uses("g:c"); len(uses) != 1 || uses[0].Version != "1.2" {
		t.Errorf("got %v", uses)
	}
	if _, err := m.Watch(m.Runner); err != nil {
		t.Fatal(err)
	}
	if uses, unseen := m.Uses("g:c"); len(uses) > 0 || unseen == "" {
		t.Errorf("an earlier run's report counts: %v", uses)
	}
}
