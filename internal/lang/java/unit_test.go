package java_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/vuln"
)

func (o outcome) json(t *testing.T) string {
	text, err := json.Marshal(o.Verdict)
	must(t, err)
	return string(text)
}

// again triages the project once more, and expects the same verdict from the stored graph.
func (f *fixture) again(first outcome) {
	f.Helper()
	if second := f.triage(); !second.stored || second.json(f.T) != first.json(f.T) {
		f.Errorf("stored is %v, and the verdict went from\n%s\nto\n%s", second.stored, first.json(f.T), second.json(f.T))
	}
}

func TestStoredGraphFollowsEdits(t *testing.T) {
	const id, safe = "CVE-2030-0001", `"symbols":["org.core.Api.safe"]`
	noting := func(fields string, files ...string) func(*fixture) {
		return func(f *fixture) {
			f.note(fields, id)
			for _, file := range files {
				f.write(file, "# nothing\n")
			}
		}
	}
	writing := func(file, text string) func(*fixture) { return func(f *fixture) { f.write(file, text) } }
	setting := safe + `,"needs":[{"setting":"core.open","is":["true"],"default":"false"}]`
	for name, c := range map[string]struct{ before, edit func(*fixture) }{
		"source":       {nil, func(f *fixture) { f.main(flawed + "();") }},
		"a new source": {nil, writing("src/main/java/A.java", "class A { { "+flawed+"(); } }")},
		"a resource":   {writing("src/main/resources/a.xml", "<a/>"), writing("src/main/resources/a.xml", "<a do='"+flawed+"'/>")},
		"a class":      {func(f *fixture) { f.build(builtMain(), time.Hour) }, func(f *fixture) { f.build(builtMain(flawed), time.Hour) }},
		"a class's age": {func(f *fixture) { f.main(flawed + "();"); f.build(builtMain(), time.Hour) },
			func(f *fixture) { f.touch("target/classes/app/Main.class", -time.Hour) }},
		"a jar": {nil, func(f *fixture) {
			f.install("t:other:1", classtest.Jar(nil, classtest.Class{Name: otherClass.Name, Methods: map[string][]string{"use": {flawed}}}))
		}},
		"a scope": {func(f *fixture) { f.main(flawed + "();"); f.pom(maventest.Dependencies("t:core:1:test")) },
			func(f *fixture) { f.pom(maventest.Dependencies("t:core:1")) }},
		"a source folder": {writing("src/ab-test/A.java", "class A { { "+flawed+"(); } }"), func(f *fixture) {
			f.pom(maventest.Dependencies("t:core:1", "t:other:1"), "<build><sourceDirectory>src/ab-test</sourceDirectory></build>")
		}},
		"a command":  {writing("Dockerfile", "FROM x\nCMD java app.Main\n"), writing("Dockerfile", "FROM x\nCMD java -Dhook="+flawed+" app.Main\n")},
		"a new note": {nil, noting(safe)},
		"a note":     {noting(`"symbols":["` + flawed + `"]`), noting(safe)},
		"the note on another id": {func(f *fixture) {
			f.ids = []string{"CVE-2030-0002"}
			f.main("org.core.Api.safe(); " + flawed + "();")
			f.install("t:core:1", classtest.Jar(nil, coreClass, classtest.Class{Name: "org.core.Idle", Methods: coreClass.Methods}))
			f.note(`"symbols":["org.core.Idle.flawed"]`, id, f.ids[0])
		}, noting(`"symbols":["org.core.Idle.flawed"]`)},
		"a setting":               {noting(setting, "src/main/resources/application.yml"), writing("src/main/resources/application.yml", "core:\n  open: true\n")},
		"a variable":              {noting(setting), writing("Dockerfile", "FROM x\nENV CORE_OPEN=true\nCMD java app.Main\n")},
		"a file that notes read":  {noting(safe+`,"needs":[{"file":["**/*.js"],"matches":"open"}]`, "web/a.js"), writing("web/a.js", "open()")},
		"a file that a note asks": {noting(safe + `,"needs":[{"file":["**/*.keys"]}]`), writing("a.keys", "")},
		"a script for Windows": {func(f *fixture) {
			f.note(safe+`,"platform":"windows"`, id)
			f.write("Dockerfile", "FROM debian\nCMD java app.Main\n")
		}, func(f *fixture) {
			f.write("tools/pom.xml", maventest.POM("app:tools:1"))
			f.write("tools/start.bat", "echo")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if c.before != nil {
				c.before(f)
			}
			f.again(f.expect(vuln.Dismissed, ""))
			c.edit(f)
			after := f.triage()
			if after.Exploitable == vuln.Dismissed {
				t.Errorf("it is still dismissed: %s", after.Justification)
			}
			f.again(after)
		})
	}
}

func TestDamagedCacheOnlyCostsTime(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)-len(data)/8] },
		"replaced":  func([]byte) []byte { return []byte("\xff\xff\xff\xff not a graph") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.main(flawed + "();")
			first, entries := f.triage(), 0
			must(t, filepath.WalkDir(f.config.CacheDir, func(file string, entry os.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(file)
				write(t, file, damage(data))
				entries++
				return err
			}))
			if second := f.triage(); entries < 3 || second.stored || second.json(t) != first.json(t) {
				t.Errorf("with %d entries damaged, stored is %v, and the verdict is %s", entries, second.stored, second.Justification)
			}
			f.again(first)
		})
	}
}

// Many ways of equal cost lead to the flaw, so that any order of a map's would show.
func TestVerdictIsTheSameEachRun(t *testing.T) {
	f := newFixture(t)
	var classes []classtest.Class
	variables := ""
	for _, name := range []string{"A", "B", "C", "D", "E", "F", "G", "H"} {
		classes = append(classes, classtest.Class{Name: "org.other." + name, Methods: map[string][]string{"<clinit>": {flawed}}})
		variables += "ENV HOOK_" + name + "=org.other." + name + "\n"
	}
	f.install("t:other:1", classtest.Jar(nil, append(classes, otherClass)...))
	f.write("Dockerfile", "FROM x\n"+variables+"CMD java app.Main\n")
	first := f.expect(vuln.Undecided, flawed)
	for range 10 {
		f.config.CacheDir = t.TempDir()
		if next := f.triage(); next.json(t) != first.json(t) {
			t.Fatalf("the verdict went from\n%s\nto\n%s", first.json(t), next.json(t))
		}
	}
}
