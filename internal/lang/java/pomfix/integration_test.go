//go:build integration

package pomfix_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"salve/internal/lang/java"
	mt "salve/internal/lang/java/maven/maventest"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

func TestMavenBuildsAndTestsAnUpgrade(t *testing.T) {
	const test = "src/test/java/AppTest.java"
	m := newManager(t, map[string]string{
		"pom.xml": mt.POM("me:app:1", "<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>",
			"<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.2</version></plugin></plugins></build>",
			needs("org.apache.commons:commons-text:1.9", "junit:junit:4.13.2:test")),
		test: `public class AppTest { @org.junit.Test public void runs() { org.apache.commons.lang3.StringUtils.trim(""); } }`,
	})
	m.Runner = command.Runner{Dir: m.Root, Env: os.Environ()}
	if err := m.Check(t.Context()); err != nil {
		t.Skip(err)
	}
	lang := vuln.Package{Ecosystem: java.Ecosystem, Name: "org.apache.commons:commons-lang3", Version: "3.11"}
	if _, err := m.Upgrade(t.Context(), manager.Goal{Package: lang, Versions: []string{"3.12.0"}}); err != nil {
		t.Fatal(err)
	}
	if err := m.Runner.Shell(t.Context(), m.UsualTest()); err != nil {
		t.Fatal(err, command.LastLines(err, manager.OutputLines))
	}
	if uses, unseen := m.Uses(lang.Name); len(uses) != 1 || uses[0].Version != "3.12.0" {
		t.Errorf("got %v: %s", uses, unseen)
	}
	mt.Write(t, filepath.Join(m.Root, test), "class AppTest extends Gone {}")
	if blocked, ok := errors.AsType[*manager.Blocked](m.Install(t.Context())); !ok || blocked.Cause != manager.BuildFails {
		t.Errorf("code that does not compile gives %v", blocked)
	}
}
