package java_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"salve/internal/lang"
	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	flawed   = "org.core.Api.flawed"
	mainFile = "src/main/java/app/Main.java"
)

var (
	coreClass  = classtest.Class{Name: "org.core.Api", Methods: map[string][]string{"flawed": nil, "safe": nil}}
	otherClass = classtest.Class{Name: "org.other.Tool", Methods: map[string][]string{"use": nil}}
)

// A fixture is a project that uses t:core:1 and t:other:1, and does not reach the flaw in the first.
type fixture struct {
	*testing.T
	repository *maventest.Repository
	home, dir  string
	config     lang.Config
	// notes holds the user's files, and ids the other names of the advisory.
	notes, ids []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, repository: maventest.New(t), dir: t.TempDir(), config: lang.Config{CacheDir: t.TempDir()}}
	f.home = f.repository.Settings(t, "")
	f.install("t:core:1", classtest.Jar(nil, coreClass))
	f.install("t:other:1", classtest.Jar(nil, otherClass))
	f.pom(maventest.Dependencies("t:core:1", "t:other:1"))
	f.main("org.core.Api.safe(); org.other.Tool.use();")
	return f
}

func (f *fixture) install(release string, jar []byte, pom ...string) string {
	return install(f, f.home, release, "", jar, pom...)
}

func (f *fixture) write(file, text string) { write(f, filepath.Join(f.dir, file), []byte(text)) }
func (f *fixture) pom(body ...string)      { f.write("pom.xml", maventest.POM("app:app:1", body...)) }

func (f *fixture) main(body string) {
	f.write(mainFile, "package app;\npublic class Main { public static void main(String[] args) throws Exception { "+body+" } }")
}

// build writes a class of the project's, at some time from now.
func (f *fixture) build(class classtest.Class, after time.Duration) {
	f.write("target/classes/"+class.Member(), string(class.Bytes()))
	f.touch("target/classes/"+class.Member(), after)
}

func (f *fixture) touch(file string, after time.Duration) {
	must(f, os.Chtimes(filepath.Join(f.dir, file), time.Time{}, time.Now().Add(after)))
}

func builtMain(steps ...string) classtest.Class {
	return classtest.Class{Name: "app.Main", File: "Main.java", Methods: map[string][]string{"main": steps}}
}

// note gives the user one note on the flaw for each id, with more fields.
func (f *fixture) note(fields string, ids ...string) {
	text := ""
	for _, id := range ids {
		text += `{"cve_id":"` + id + `","package":"t:core","ecosystem":"Maven","summary":"A flaw.","patterns":["Api"],"guidance":"Upgrade.",` + fields + "}\n"
	}
	f.notes = []string{filepath.Join(f.home, "notes.jsonl")}
	write(f, f.notes[0], []byte(text))
}

// An outcome is what one triage says of the flaw.
type outcome struct {
	vuln.Verdict
	faults string
	// stored is set if no graph had to be built.
	stored bool
}

func (f *fixture) triage() outcome {
	f.Helper()
	o := openProject(f, f.dir, f.config, f.notes...)
	o.CacheDir, o.Counters = filepath.Join(f.config.CacheDir, "graphs"), reach.Counters{}
	finding := o.flawIn(f, "t:core:1", flawed)
	finding.ID, finding.Aliases = "CVE-2030-0001", f.ids
	ctx, faults := status.CollectFaults(f.Context())
	verdicts, err := o.Analyze(ctx, o.project, []vuln.Finding{finding})
	must(f, err)
	found := outcome{Verdict: verdicts[0], stored: len(o.Counters) == 0}
	for _, fault := range faults.All() {
		found.faults += fault.Why
	}
	return found
}

// expect checks a triage's answer, and words of its justification.
func (f *fixture) expect(want vuln.Exploitability, says string) outcome {
	f.Helper()
	got := f.triage()
	if got.Exploitable != want || !strings.Contains(got.Justification, says) {
		f.Errorf("got %v: %s\nwant %v, with %q", got.Exploitable, got.Justification, want, says)
	}
	return got
}
