package java_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/vuln"
)

// loseOther leaves only the POM of t:other in the local repository.
func (f *fixture) loseOther() { must(f, os.Remove(f.install("t:other:1", nil))) }

func TestUnreadCodeDismissesNothing(t *testing.T) {
	withMember := func(release, name string, data []byte, classes ...classtest.Class) func(*fixture) {
		return func(f *fixture) { f.install(release, classtest.Jar(map[string][]byte{name: data}, classes...)) }
	}
	whole, bomb := classtest.Jar(nil, otherClass), map[string][]byte{}
	for _, name := range strings.Fields("a b c d e f") {
		bomb[name+".xml"] = make([]byte, 8<<20)
	}
	for name, c := range map[string]struct {
		change func(*fixture)
		says   string
		fault  bool
	}{
		"a jar that is no archive": {func(f *fixture) { f.install("t:other:1", []byte("<html>Not found</html>")) }, "t:other@1 is corrupt", true},
		"an empty jar":             {func(f *fixture) { f.install("t:other:1", []byte{}) }, "t:other@1 is corrupt", true},
		"a truncated jar":          {func(f *fixture) { f.install("t:other:1", whole[:len(whole)/2]) }, "t:other@1 is corrupt", true},
		"a changed byte in a jar": {func(f *fixture) {
			f.install("t:other:1", bytes.Replace(whole, whole[60:64], []byte("oops"), 1))
		}, "Tool.class", true},
		"the flawed package's jar":   {func(f *fixture) { f.install("t:core:1", whole[:20]) }, "t:core@1 is corrupt", true},
		"the flawed class":           {withMember("t:core:1", coreClass.Member(), coreClass.Bytes()[:40]), "Api.class", true},
		"a truncated class in a jar": {withMember("t:other:1", "a/B.class", otherClass.Bytes()[:30], otherClass), "a/B.class", true},
		"a corrupt inner jar":        {withMember("t:other:1", "lib/in.jar", []byte("PK"), otherClass), "lib/in.jar", true},
		"a zip bomb":                 {withMember("t:other:1", "in.jar", classtest.Jar(bomb), otherClass), "more than the limit", true},
		"a corrupt jar in the tree":  {func(f *fixture) { f.write("lib/old.jar", "PK") }, "lib/old.jar is corrupt", true},
		"a missing jar":              {(*fixture).loseOther, "other-1.jar was not found", true},
		"offline":                    {func(f *fixture) { f.loseOther(); f.config.Offline = true }, "other-1.jar is not in the cache", true},
		"a repository that refuses": {func(f *fixture) {
			f.loseOther()
			f.repository.Intercept = func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true }
		}, "t:other@1 was not read", true},
		"a repository that hangs up": {func(f *fixture) {
			f.loseOther()
			f.repository.Intercept = func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }
		}, "t:other@1 was not read", true},
		"a cycle of parents": {func(f *fixture) {
			f.install("t:a:1", nil, "<packaging>pom</packaging>", maventest.Parent("t:b:1"))
			f.install("t:b:1", nil, "<packaging>pom</packaging>", maventest.Parent("t:a:1"))
			f.install("t:other:1", whole, maventest.Parent("t:a:1"))
		}, "dependencies are unknown", false},
		"source that does not parse": {func(f *fixture) { f.write("src/main/java/app/Bad.java", "class Bad { void f( {") }, "Bad.java does not parse", false},
		"a corrupt class of its own": {func(f *fixture) { f.write("target/classes/app/Bad.class", "\xca\xfe") }, "Bad.class could not be read", false},
		"Kotlin with no classes":     {func(f *fixture) { f.write("src/main/kotlin/K.kt", "package app\nclass K") }, "K.kt is not Java", false},
		"Kotlin with stale classes": {func(f *fixture) {
			f.write("src/main/kotlin/K.kt", "package app\nclass K")
			f.build(classtest.Class{Name: "app.K", File: "K.kt"}, -time.Hour)
		}, "K.kt is not Java", false},
		"Kotlin with a namesake's classes": {func(f *fixture) {
			f.write("src/main/kotlin/K.kt", "package app\nclass K")
			f.build(classtest.Class{Name: "old.K", File: "K.kt"}, time.Hour)
		}, "K.kt is not Java", false},
		"Groovy": {func(f *fixture) {
			f.write("src/main/groovy/G.groovy", "package app")
			f.build(classtest.Class{Name: "app.G", File: "G.groovy", Interfaces: []string{"groovy.lang.GroovyObject"}}, time.Hour)
		}, "chooses its calls at run time", false},
		"absent generated code":         {func(f *fixture) { f.main("new gen.Client().call();") }, "gen.Client", false},
		"an absent class that starts Q": {func(f *fixture) { f.main("new gen.QRCode().call();") }, "gen.QRCode", false},
		"source outside the project": {func(f *fixture) {
			f.pom(maventest.Dependencies("t:core:1", "t:other:1"), "<build><sourceDirectory>../shared</sourceDirectory></build>")
		}, "../shared", false},
		"settings that are too large": {func(f *fixture) {
			f.write("src/main/resources/beans.xml", "")
			must(f, os.Truncate(filepath.Join(f.dir, "src/main/resources/beans.xml"), 40<<20))
		}, "beans.xml could not be read", false},
		"a relocated copy": {func(f *fixture) {
			f.install("t:other:1", classtest.Jar(nil, classtest.Class{Name: "shaded.org.core.Api", Methods: coreClass.Methods},
				classtest.Class{Name: otherClass.Name, Methods: map[string][]string{"use": {"shaded." + flawed}}}), maventest.Dependencies("t:core:1"))
		}, "t:other@1 runs its own copy", false},
		"a merged copy": {func(f *fixture) {
			f.install("t:other:1", classtest.Jar(map[string][]byte{"META-INF/maven/t/core/pom.xml": nil}, classtest.Class{Name: "org.other.in.Api", Methods: coreClass.Methods},
				classtest.Class{Name: otherClass.Name, Methods: map[string][]string{"use": {"org.other.in.Api.flawed"}}}), maventest.Dependencies("t:core:1"))
		}, "t:other@1 runs its own copy", false},
		"a test's package that the tree holds too": {func(f *fixture) {
			f.pom(maventest.Dependencies("t:core:1:test", "t:other:1"))
			f.write("src/main/webapp/WEB-INF/lib/core-1.jar", string(classtest.Jar(nil, coreClass)))
		}, "core-1.jar holds it too", false},
		"what a package that is loaded by name requires": {func(f *fixture) {
			f.install("t:other:1", whole, maventest.Dependencies("t:core:1"))
			f.pom(maventest.Dependencies("t:other:1"))
			f.main("Class.forName(java.nio.file.Files.readString(java.nio.file.Path.of(\"plugin\")));")
		}, "known only at run time", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.expect(vuln.Dismissed, "no path leads to")
			c.change(f)
			for range 2 { // the second may come from the cache
				if got := f.expect(vuln.Undecided, c.says); c.fault != (got.faults != "") {
					t.Errorf("the faults are %q", got.faults)
				}
			}
		})
	}
}

func TestWhatRuns(t *testing.T) {
	nested := builtMain("app.Main$Part.go")
	for name, c := range map[string]struct {
		change  func(*fixture)
		reached bool
	}{
		"current classes outrank source": {func(f *fixture) { f.build(builtMain(flawed), time.Hour) }, true},
		"stale classes do not":           {func(f *fixture) { f.build(builtMain(flawed), -time.Hour) }, false},
		"source that is newer":           {func(f *fixture) { f.main(flawed + "();"); f.build(builtMain(), -time.Hour) }, true},
		"a class that lacks its nested one": {func(f *fixture) {
			f.main(flawed + "();")
			f.build(nested, time.Hour)
		}, true},
		"a nested class that lacks its outer one": {func(f *fixture) {
			f.main(flawed + "();")
			f.build(classtest.Class{Name: "app.Main$1", File: "Main.java"}, time.Hour)
		}, true},
		"a class that Eclipse could not compile": {func(f *fixture) {
			f.main(flawed + "();")
			f.build(builtMain("\"Unresolved compilation problem: \n\""), time.Hour)
		}, true},
		"a namesake's class in the unnamed package": {func(f *fixture) {
			f.main(flawed + "();")
			f.build(classtest.Class{Name: "Main", File: "Main.java"}, time.Hour)
		}, true},
		"a class with no source": {func(f *fixture) { f.build(classtest.Class{Name: "gen.G", Methods: builtMain(flawed).Methods}, 0) }, true},
		"Kotlin outside its package's folder": {func(f *fixture) {
			f.write("src/main/kotlin/K.kt", "/* package old */\n@file:JvmName(\"K\")\npackage app.`in`\n")
			f.build(classtest.Class{Name: "app.in.K", File: "K.kt"}, time.Hour)
		}, false},
		"Scala's chained packages": {func(f *fixture) {
			f.write("src/main/scala/package.scala", "package app\npackage web\n\npackage object json {}")
			f.build(classtest.Class{Name: "app.web.json.package$", File: "package.scala"}, time.Hour)
		}, false},
		"a relocated copy of other classes": {func(f *fixture) {
			f.install("t:core:1", classtest.Jar(nil, coreClass, classtest.Class{Name: "org.core.Util", Methods: coreClass.Methods}))
			f.install("t:other:1", classtest.Jar(nil, classtest.Class{Name: "shaded.org.core.Util", Methods: coreClass.Methods},
				classtest.Class{Name: otherClass.Name, Methods: map[string][]string{"use": {"shaded.org.core.Util.safe"}}}), maventest.Dependencies("t:core:1"))
		}, false},
		"a dependency of system scope": {func(f *fixture) {
			f.write("lib/own.jar", string(classtest.Jar(nil, classtest.Class{Name: "own.Lib", Methods: builtMain().Methods})))
			f.pom(maventest.Dependencies("t:core:1", "t:own:1:system<systemPath>${project.basedir}/lib/own.jar</systemPath>"))
			f.main("own.Lib.main();")
		}, false},
		"a repository in the project": {func(f *fixture) {
			f.write("repo/t/own/1/own-1.jar", string(classtest.Jar(nil, classtest.Class{Name: "own.Lib", Methods: builtMain().Methods})))
			f.write("repo/t/own/1/own-1.pom", maventest.POM("t:own:1"))
			f.pom(maventest.Dependencies("t:core:1", "t:own:1"), "<repositories><repository><id>own</id><url>file://${project.basedir}/repo</url></repository></repositories>")
			f.main("own.Lib.main();")
		}, false},
		"an entity's absent metamodel": {func(f *fixture) { f.main("app.QMain.main.id(); Object o = app.Main_.id;") }, false},
		"a known generator's absent code": {func(f *fixture) {
			f.main("new gen.Message();")
			f.pom(maventest.Dependencies("t:core:1"), "<build><plugins><plugin><artifactId>protobuf-maven-plugin</artifactId></plugin></plugins></build>")
		}, false},
		"Lombok's settings": {func(f *fixture) {
			f.write("lombok.config", "lombok.accessors.fluent = true\n")
			f.write("src/main/java/app/Box.java", "package app; @lombok.Getter class Box { org.core.Api api; void go() { api().flawed(); } }")
		}, true},
		"a byte order mark and CRLF": {func(f *fixture) {
			f.write(mainFile, "\ufeffpackage app;\r\n// a comment\r\nclass Main { void main() { "+flawed+"(); } }\r\n")
		}, true},
		"Latin-1":             {func(f *fixture) { f.main("/* caf\xe9 */ String s = \"\xe9\"; " + flawed + "();") }, true},
		"the unnamed package": {func(f *fixture) { f.write("src/main/java/A.java", "class A { { "+flawed+"(); } }") }, true},
		"a test":              {func(f *fixture) { f.write("src/test/java/A.java", "class A { { "+flawed+"(); } }") }, false},
		"a template": {func(f *fixture) {
			f.write("src/main/resources/a.vm", "$api.flawed($x)")
			f.main("Object o = org.core.Api.class;")
		}, true},
		"a jar in the tree": {func(f *fixture) {
			f.write("lib/own.jar", string(classtest.Jar(nil, classtest.Class{Name: "own.Lib", Methods: builtMain(flawed).Methods})))
			f.main("own.Lib.main();")
		}, true},
		"cycles of supertypes": {func(f *fixture) {
			f.install("t:other:1", classtest.Jar(nil, classtest.Class{Name: "org.other.Tool", Super: "org.other.Base", Interfaces: []string{"org.other.Tool"}},
				classtest.Class{Name: "org.other.Base", Super: "org.other.Tool", Methods: map[string][]string{"use": {"org.other.Self.go"}}},
				classtest.Class{Name: "org.other.Self", Super: "org.other.Self", Methods: map[string][]string{"go": {"org.other.Self.absent", flawed}}}))
			f.write("src/main/java/app/A.java", "package app; class A extends B { void f() { g(x); new org.other.Self().h(); } } class B extends A { class C extends C {} }")
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.change(f)
			got := f.triage()
			if reached := got.Exploitable == vuln.Exploitable || got.Reason == vuln.ReasonReachable; reached != c.reached || !reached && got.Exploitable != vuln.Dismissed {
				t.Errorf("got %v: %s", got.Exploitable, got.Justification)
			}
		})
	}
}

func TestDismissalStatesItsAssumptions(t *testing.T) {
	f := newFixture(t)
	f.main("org.core.Api.safe(); Class.forName(java.nio.file.Files.readString(java.nio.file.Path.of(\"plugin\")));")
	for _, says := range []string{"all the vulnerable symbols", "reflection reaches only", "loads by name"} {
		f.expect(vuln.Dismissed, says)
	}
}
