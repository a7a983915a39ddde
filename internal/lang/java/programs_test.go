package java_test

import (
	"os"
	"path/filepath"
	"testing"

	"salve/internal/lang/java/maven/maventest"
	"salve/internal/vuln"
)

// modules makes the project a build of modules, each with its POM's body and that of its main method.
func (f *fixture) modules(modules ...[3]string) {
	must(f, os.RemoveAll(filepath.Join(f.dir, "src")))
	list := ""
	for _, m := range modules {
		list += "<module>" + m[0] + "</module>"
		f.write(m[0]+"/pom.xml", maventest.POM("app:"+m[0]+":1", m[1]))
		f.write(m[0]+"/src/main/java/"+m[0]+"/Main.java", "package "+m[0]+";\npublic class Main { public static void main(String[] args) { "+m[2]+" } }")
	}
	f.pom("<packaging>pom</packaging><modules>" + list + "</modules>")
}

func TestEachApplicationOfABuildIsJudgedAlone(t *testing.T) {
	const calls, ways = "org.core.Api.flawed();", `"symbols":["` + flawed + `"],"via":[{"call":["` + flawed + `"]}],`
	core, both := maventest.Dependencies("t:core:1"), maventest.Dependencies("t:core:1", "t:other:1")
	for name, c := range map[string]struct {
		needs   string
		modules [][3]string
		file    string
		want    vuln.Exploitability
	}{
		"a library that only the other has":     {`{"not":[{"file":["classpath:org/other/Tool.class"]}]}`, [][3]string{{"a", core, calls}, {"b", both, calls}}, "", vuln.Exploitable},
		"a library that both have":              {`{"not":[{"file":["classpath:org/other/Tool.class"]}]}`, [][3]string{{"a", both, calls}, {"b", both, calls}}, "", vuln.Dismissed},
		"a guard that only the other calls":     {`{"not":[{"call":["org.core.Api.safe"]}]}`, [][3]string{{"a", core, calls}, {"b", core, calls + "org.core.Api.safe();"}}, "", vuln.Exploitable},
		"a setting that only the other has":     {`{"setting":"open","is":["true"],"default":"true"}`, [][3]string{{"a", core, calls}, {"b", core, calls}}, "b/src/main/resources/application.properties", vuln.Exploitable},
		"a setting where the flaw is called":    {`{"setting":"open","is":["true"],"default":"true"}`, [][3]string{{"a", core, ""}, {"b", core, calls}}, "b/src/main/resources/application.properties", vuln.Dismissed},
		"a call in a module that one needs":     {`{"release":">0"}`, [][3]string{{"a", maventest.Dependencies("app:b:1"), "b.Main.main(args);"}, {"b", core, calls}}, "", vuln.Exploitable},
		"a release that only a needed one sees": {`{"release":">0"}`, [][3]string{{"a", maventest.Dependencies("app:b:1", "t:other:1"), ""}, {"b", provided, calls}}, "", vuln.Exploitable},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if f.modules(c.modules...); c.file != "" {
				f.write(c.file, "open=false\n")
			}
			f.note(ways+`"needs":[`+c.needs+`]`, "CVE-2030-0001")
			f.expect(c.want, "")
		})
	}
}

// What one module's unread POM requires may be the very release that another uses safely.
func TestUnknownDependenciesOfOneModuleDismissNothingInAnother(t *testing.T) {
	f := newFixture(t)
	f.modules([3]string{"a", maventest.Dependencies("t:core:1"), "org.core.Api.safe();"}, [3]string{"b", maventest.Dependencies("t:other:1", "t:absent:1"), ""})
	f.expect(vuln.Undecided, "dependencies are unknown")
}

const provided = "<dependencies><dependency><groupId>t</groupId><artifactId>core</artifactId><version>1</version><scope>provided</scope></dependency></dependencies>"
