package pomfiles_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"salve/internal/inventory"
	"salve/internal/lang/java"
	"salve/internal/lang/java/maven"
	mt "salve/internal/lang/java/maven/maventest"
	"salve/internal/lang/java/pomfiles"
)

type files map[string]string

var needs = mt.Dependencies

func repository(t *testing.T) *mt.Repository {
	r := mt.Mirror(t)
	for _, leaf := range strings.Fields("g:c:1 g:c:2 g:d:1 me:lib:0.9") {
		r.Publish(leaf)
	}
	r.Publish("g:a:1", needs("g:c:1"))
	r.Publish("g:b:1", needs("g:a:1"))
	r.Publish("g:top:1", needs("g:a:1"))
	r.Publish("g:hen:1", mt.Parent("g:egg:1"))
	r.Publish("g:egg:1", mt.Parent("g:hen:1"))
	r.Publish("g:yin:1", mt.Managed("g:yang:1:import"))
	r.Publish("g:yang:1", mt.Managed("g:yin:1:import"))
	r.Put("g/broken/1/broken-1.pom", "<project><dependencies>")
	return r
}

// scan returns a line for each package and for each unchecked entry.
func scan(t *testing.T, o pomfiles.Options, project files) string {
	dir := t.TempDir()
	for name, text := range project {
		mt.Write(t, filepath.Join(dir, name), text)
	}
	o.Ecosystem, o.Client = java.Ecosystem, maven.NewClient(maven.Config{CacheDir: t.TempDir()})
	inv, err := inventory.Scan(t.Context(), inventory.Options{Dir: dir, Readers: []inventory.Reader{{Scan: o.Scan, Scans: pomfiles.IsPOM}}})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, p := range inv.Packages() {
		lines = append(lines, fmt.Sprintf("%s:%d %s:%s %v%s", p.File, p.Line, p.Name, p.Version, p.Via, when(p.Dev, " dev")+when(p.Resolved, " chosen")))
	}
	for _, u := range inv.Unchecked {
		lines = append(lines, fmt.Sprintf("%s%s %s:%d %s", when(u.Fault, "!")+when(!u.Fault, "?"), when(u.Dev, "dev"), u.File, u.Line, u.Why))
	}
	return strings.Join(lines, "\n")
}

func when(condition bool, text string) string { return map[bool]string{true: text}[condition] }

// expect compares the start of each line.
func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	lines := strings.Split(got, "\n")
	for i := range want {
		if len(lines) != len(want) || !strings.HasPrefix(lines[i], want[i]) {
			t.Fatalf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
		}
	}
}

func app(body ...string) files { return files{"pom.xml": mt.POM("me:app:1", body...)} }

func TestChainsAndPlaces(t *testing.T) {
	repository(t)
	expect(t, scan(t, pomfiles.Options{}, app(needs("g:b:1:provided", "g:d:[1,):test"), mt.Managed("g:c:2"))),
		"pom.xml:3 g:a:1 [g:b]", "pom.xml:3 g:b:1 []", "pom.xml:6 g:c:2 [g:b g:a]", "pom.xml:4 g:d:1 [] dev chosen")
	expect(t, scan(t, pomfiles.Options{}, app(mt.Parent("g:top:1"))), "pom.xml:2 g:a:1 []", "pom.xml:2 g:c:1 [g:a]")
	expect(t, scan(t, pomfiles.Options{NoResolve: true}, app(needs("g:d:[1,)"))), "! pom.xml:3 [1,) is not one version")
}

func TestModulesAreTheProjectsOwn(t *testing.T) {
	repository(t)
	expect(t, scan(t, pomfiles.Options{}, files{
		".mvn/maven.config": "-Drevision=2\r\n-Dc=2\r\n",
		"pom.xml":           mt.POM("me:top:${revision}", "<modules><module>lib</module><module>web</module><module>old</module><module>gone</module></modules>", "<properties><c>1</c></properties>"),
		"lib/pom.xml":       mt.POM(":lib", mt.Parent("me:top:${revision}"), needs("g:c:${c}")),
		"web/pom.xml":       mt.POM(":web", mt.Parent("me:top:${revision}"), needs("me:lib:${project.version}")),
		"old/pom.xml":       mt.POM(":old", mt.Parent("me:top:${revision}"), needs("me:lib:0.9")),
		"lib/target/classes/META-INF/maven/me/lib/pom.xml": mt.POM("me:lib:1", needs("g:d:1")),
	}), "lib/pom.xml:4 g:c:2 []", "old/pom.xml:4 me:lib:0.9 []", "! pom.xml:0 its module gone/pom.xml is not in the project")
}

func TestARepositoryInsideTheProject(t *testing.T) {
	repository(t)
	project := app("<repositories><repository><id>kept</id><url>file://${project.basedir}/repo</url></repository></repositories>", needs("g:kept:1"))
	project["repo/g/kept/1/kept-1.pom"] = mt.POM("g:kept:1", needs("g:c:1"))
	expect(t, scan(t, pomfiles.Options{}, project), "pom.xml:4 g:c:1 [g:kept]", "pom.xml:4 g:kept:1", "? repo/g/kept/1/kept-1.pom")
}

func TestInactiveProfiles(t *testing.T) {
	repository(t)
	project := app("<profiles><profile><id>quick</id><properties><skipTests>true</skipTests></properties></profile>",
		"<profile><id>prod</id>"+needs("g:a:1")+"</profile></profiles>")
	expect(t, scan(t, pomfiles.Options{}, project), `? pom.xml:3 the profile "prod" is not active, and would bring g:a:1;`)
	expect(t, scan(t, pomfiles.Options{AllProfiles: true}, project), "pom.xml:4 g:a:1", "pom.xml:4 g:c:1")
	project["Dockerfile"] = "FROM maven\nCOPY . .\nRUN ./mvnw -B -Pprod package\n"
	expect(t, scan(t, pomfiles.Options{}, project), "pom.xml:4 g:a:1", "pom.xml:4 g:c:1", "? Dockerfile:1")
}

func TestAProfileThatLiftsAnExclusion(t *testing.T) {
	repository(t)
	expect(t, scan(t, pomfiles.Options{}, app(needs("g:a:1<exclusions><exclusion><groupId>g</groupId><artifactId>c</artifactId></exclusion></exclusions>"),
		"<profiles><profile><id>whole</id>"+needs("g:a:1")+"</profile></profiles>")), "pom.xml:3 g:a:1", `? pom.xml:4 the profile "whole" is not active, and would bring g:c:*`)
}

func TestAModuleIsResolvedWithTheProfileThatListsIt(t *testing.T) {
	repository(t)
	project := app("<profiles><profile><id>extra</id><modules><module>extra</module></modules><properties><c>2</c></properties></profile></profiles>")
	project["extra/pom.xml"] = mt.POM(":extra", mt.Parent("me:app:1"), needs("g:c:${c}"))
	expect(t, scan(t, pomfiles.Options{}, project), "extra/pom.xml:4 g:c:2")
}

func TestPOMsAsTheyAreSaved(t *testing.T) {
	repository(t)
	text := mt.POM("me:app:1", "<name>Caf&eacute;&nbsp;NAME</name>", needs("g:c:1"))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), string(wide), `<?xml version="1.1"?>` + text,
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(text, "NAME", "J\xf6rg", 1),
	} {
		expect(t, scan(t, pomfiles.Options{}, files{"pom.xml": saved}), "pom.xml:4 g:c:1")
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	repository(t)
	for name, c := range map[string]struct {
		project files
		want    []string
	}{
		"a file cut short":   {files{"pom.xml": "<project><dependencies>"}, []string{"! pom.xml:1 the file looks cut short"}},
		"a corrupt library":  {app(needs("g:broken:1")), []string{"pom.xml:3 g:broken:1", "! pom.xml:3 its own dependencies are unknown: the repository's broken-1.pom is corrupt"}},
		"an absent library":  {app(needs("g:absent:1:test")), []string{"pom.xml:3 g:absent:1", "!dev pom.xml:3 its own dependencies are unknown: absent-1.pom was not found"}},
		"a cycle of parents": {app(mt.Parent("g:hen:1")), []string{"! pom.xml:2 the parent g:hen:1: the parent g:egg:1: it is its own ancestor"}},
		"its own parent":     {app(mt.Parent("me:app:1")), []string{"! pom.xml:2 the parent me:app:1: it is its own ancestor"}},
		"a cycle of imports": {app(mt.Managed("g:yin:1:import")), []string{"! pom.xml:3 the BOM g:yin:1: the BOM g:yang:1: the BOM g:yin:1: the imports form a cycle"}},
		"an endless value":   {app("<properties><v>${v}${v}</v></properties>", needs("g:c:${v}")), []string{"! pom.xml:4 ${v} needs a property"}},
		"the environment":    {app(needs("g:c:${env.HOME}")), []string{"! pom.xml:3 ${env.HOME} needs a property"}},
		"a path as a name":   {app(needs("g:../c:1")), []string{`! pom.xml:3 "../c" cannot be part`}},
		"ranges apart":       {app(needs("g:c:[3,)")), []string{"! pom.xml:3 no published version"}},
		"a war":              {app(needs("g:a:1<type>war</type>")), []string{"pom.xml:3 g:a:1", "? pom.xml:3 a war holds its own libraries"}},
		"an absent parent": {app(mt.Parent("g:absent:1"), needs("g:c:1", "g:d")), []string{
			"pom.xml:4 g:c:1", "! pom.xml:2 the parent g:absent:1: absent-1.pom was not found", "! pom.xml:5 its version comes from a parent"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, scan(t, pomfiles.Options{}, c.project), c.want...) })
	}
}

func TestARepositoryThatFailsIsAFault(t *testing.T) {
	r := repository(t)
	r.Intercept = func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusUnauthorized); return true }
	expect(t, scan(t, pomfiles.Options{}, app(needs("g:a:1"))), "pom.xml:3 g:a:1", "! pom.xml:3 its own dependencies are unknown: downloading "+r.URL)
	r.Close()
	expect(t, scan(t, pomfiles.Options{}, app(needs("g:a:1"))), "pom.xml:3 g:a:1", "! pom.xml:3 its own dependencies are unknown: cannot reach "+r.URL)
}
