package upgrade_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang/java"
	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/gradletest"
	"salve/internal/lang/java/gradle/upgrade"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

type folder string

func (f folder) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(string(f), name)) }

func (f folder) Write(name string, data []byte) error {
	return os.WriteFile(filepath.Join(string(f), name), data, 0o600)
}

type consent struct {
	manager.Consent
	err error
}

func (c consent) Ask(string) error { return c.err }

// side returns a text as it is before the upgrade, or after. "«old|new»" marks each change.
func side(text string, after bool) string {
	for {
		before, rest, found := strings.Cut(text, "«")
		if !found {
			return text
		}
		change, rest, _ := strings.Cut(rest, "»")
		old, changed, _ := strings.Cut(change, "|")
		text = before + map[bool]string{false: old, true: changed}[after] + rest
	}
}

type files = map[string]string

func open(t *testing.T, reader *gradle.Reader, project files) *upgrade.Manager {
	dir := t.TempDir()
	for name, text := range project {
		maventest.Write(t, filepath.Join(dir, name), side(text, false))
	}
	return upgrade.New(manager.Project{
		Group: inventory.Group{Ecosystem: java.Ecosystem, Dir: "."}, Files: folder(dir), Root: dir, Consent: consent{},
		Runner:   command.Runner{Dir: dir, Env: os.Environ()},
		Harmless: func(_ context.Context, _ vuln.Package, versions []string) ([]string, error) { return versions, nil },
		Packages: func(context.Context) ([]vuln.Package, error) { return nil, nil },
	}, reader)
}

func goal(name string, versions ...string) manager.Goal {
	return manager.Goal{Package: vuln.Package{Ecosystem: java.Ecosystem, Name: name, Version: "1.0"}, Versions: versions}
}

func expect(t *testing.T, m *upgrade.Manager, project files) {
	t.Helper()
	for name, text := range project {
		if got, _ := m.Read(name); string(got) != side(text, true) {
			t.Errorf("%s is:\n%s\nwant:\n%s", name, got, side(text, true))
		}
	}
}

func boot(version string) string {
	return "plugins {\n  id 'org.springframework.boot' version '" + version + "'\n  id 'io.spring.dependency-management' version '1.1.0'\n}\n\n"
}

func TestUpgrade(t *testing.T) {
	reader := &gradle.Reader{Ecosystem: java.Ecosystem, Client: gradletest.Client(t)}
	const web = "// What it runs on\ndependencies {\n  implementation 'g:web'\n}\n"
	for name, c := range map[string]struct {
		goal    manager.Goal
		project files
		cause   manager.Cause
	}{
		"a declared version": {goal: goal("g:log", "1.1"), project: files{
			"build.gradle": "\uFEFFdependencies {\r\n\tapi 'g:json:1.0', 'g:log:«1.0|1.1»' // 1.0\r\n}\r\n"}},
		"a catalog's version": {goal: goal("g:log", "1.1"), project: files{
			"build.gradle.kts":          "dependencies { api(libs.log) }",
			"gradle/libs.versions.toml": "[versions]\nother = '1.0'\nlog = \"«1.0|1.1»\" # why\n[libraries]\nlog = { module = 'g:log', version.ref = 'log' }\n"}},
		"a property": {goal: goal("g:log", "1.1"), project: files{
			"build.gradle": `dependencies { api "g:log:$v" }`, "gradle.properties": "w=1.0\nv=«1.0|1.1»\n"}},
		"a version that a package without that release shares": {goal: goal("g:json", "1.1"), project: files{
			"build.gradle": "def v = '1.0'\ndependencies {\n  implementation \"g:db:$v\", \"g:json:$v\"\n«|\n  constraints {\n    implementation \"g:json:1.1\"\n  }\n»}\n"}},
		"a platform": {goal: goal("g:json", "1.1"), project: files{
			"build.gradle": "dependencies {\n  api platform('g:bom:«1.0|1.1»')\n  api 'g:json'\n}\n"}},
		"a constraint beside the others": {goal: goal("g:json", "1.2"), project: files{
			"build.gradle.kts": "dependencies {\n\timplementation(\"g:web:1.0\")\n\tconstraints {\n«|\t\timplementation(\"g:json:1.2\")\n»\t\tapi(\"g:old:1.1\")\n\t}\n}\n"}},
		"a constraint in the project that brings it": {goal: goal("g:log", "1.1"), project: files{
			"settings.gradle":  "include 'app', 'lib'",
			"app/build.gradle": "dependencies { implementation project(':lib') }",
			"lib/build.gradle": "dependencies { api 'g:web:1.0' }«|\n\ndependencies {\n    constraints {\n        api 'g:log:1.1'\n    }\n}\n»"}},
		"Spring Boot's plugin":    {goal: goal("g:log", "1.1"), project: files{"build.gradle": boot("«3.0.0|3.0.1»") + web}},
		"Spring Boot's property":  {goal: goal("g:log", "1.2"), project: files{"build.gradle": boot("3.0.0") + "«|ext['log.version'] = '1.2'\n\n»" + web}},
		"the property of its BOM": {goal: goal("g:json", "1.1"), project: files{"build.gradle": boot("3.0.0") + "«|ext['bom.version'] = '1.1'\n\n»" + web}},
		"a managed version with no property": {goal: goal("g:old", "1.1"), project: files{
			"build.gradle": boot("3.0.0") + web + "«|\ndependencyManagement {\n  dependencies {\n    dependency 'g:old:1.1'\n  }\n}\n»"}},
		"a new major version": {goal: goal("g:log", "2.0"), cause: manager.NeedsMajor, project: files{"build.gradle": "dependencies { api 'g:log:1.0' }"}},
		"an enforced platform": {goal: goal("g:json", "1.2"), cause: manager.ParentCap, project: files{
			"build.gradle": "dependencies {\n  api enforcedPlatform('g:bom:1.0')\n  api 'g:json'\n}\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, reader, c.project)
			_, err := m.Upgrade(t.Context(), c.goal)
			if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause != c.cause || !ok && (err != nil || c.cause != "") {
				t.Errorf("got %v, want %q", err, c.cause)
			}
			expect(t, m, c.project)
		})
	}
}

func TestRemove(t *testing.T) {
	project := files{"build.gradle": "dependencies {\n«  api 'g:log:1.0'\n|»  api 'g:db:1.0', 'g:json:1.0'\n}\n"}
	m := open(t, &gradle.Reader{}, project)
	if err := m.Remove(t.Context(), goal("g:log").Package); err != nil {
		t.Fatal(err)
	}
	expect(t, m, project)
	if err := m.Remove(t.Context(), goal("g:json").Package); err == nil {
		t.Error("a line with another dependency was removed")
	}
}

func TestGradleRenewsLocksAndSaysWhatWasBuilt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the wrapper is a shell script")
	}
	m := open(t, &gradle.Reader{Ecosystem: java.Ecosystem, Client: gradletest.Client(t)}, files{
		"build.gradle":    "plugins { id 'java' }\ndependencies { implementation 'g:log:1.0' }",
		"gradle.lockfile": "g:log:1.0=runtimeClasspath\nempty=\n",
		"gradlew":         "#!/bin/sh\necho $1 $2 $3 >> calls\nprintf '%s\\n' 'Root project' runtimeClasspath '+--- g:log:1.1 -> 1.0' checkstyle '+--- g:log:0.1'\n",
	})
	if err := os.Chmod(filepath.Join(m.Root, "gradlew"), 0o700); err != nil {
		t.Fatal(err)
	}
	refusal := errors.New("refused")
	m.Consent = consent{err: refusal}
	if _, err := m.Upgrade(t.Context(), goal("g:log", "1.1")); !errors.Is(err, refusal) || m.Has("calls") {
		t.Fatalf("the build ran without consent: %v", err)
	}
	m.Consent = consent{}
	_, err := m.Upgrade(t.Context(), goal("g:log", "1.1"))
	if err = errors.Join(err, m.Install(t.Context())); err != nil {
		t.Fatal(err)
	}
	expect(t, m, files{"calls": ":dependencies --update-locks g:log\ntestClasses :dependencies --no-daemon\n"})
	if got := m.Installed(t.Context(), "g:log"); got != "1.0" {
		t.Errorf("installed %q", got)
	}
}

// pomManager notes the places that it is asked to change.
type pomManager struct {
	manager.Manager
	asked *[]string
}

func (m pomManager) Upgrade(_ context.Context, goal manager.Goal) ([]string, error) {
	*m.asked = append(*m.asked, goal.Package.File)
	return nil, nil
}

func TestAPackageMovesInEachBuildOfAFolder(t *testing.T) {
	reader := &gradle.Reader{Ecosystem: java.Ecosystem, Client: gradletest.Client(t)}
	project := files{"build.gradle": "dependencies { api 'g:log:«1.0|1.1»', 'g:json:«1.0|1.1»' }"}
	own := open(t, reader, project)
	own.Listed = []string{"build.gradle", "pom.xml"}
	var asked []string
	m := upgrade.Beside(manager.Tool{
		New:  func(manager.Project) manager.Manager { return pomManager{asked: &asked} },
		Owns: func(file string) bool { return file == "pom.xml" },
	}, reader).New(own.Project)
	for name, also := range map[string][]vuln.Location{"g:log": {{File: "pom.xml"}}, "g:json": nil} {
		g := goal(name, "1.1")
		g.Package.File, g.Package.AlsoIn = "build.gradle", also
		if _, err := m.Upgrade(t.Context(), g); err != nil {
			t.Fatal(err)
		}
	}
	if expect(t, own, project); strings.Join(asked, " ") != "pom.xml" {
		t.Errorf("Maven's manager was asked about %v", asked)
	}
}
