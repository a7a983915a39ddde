package checkout_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"salve/internal/deploy"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/jar"
	"salve/internal/source"
)

// list reads files, each of which is a path and then, after a space, its text.
func list(t *testing.T, folders, otherBuilds string, files []string) *checkout.Files {
	t.Helper()
	disk := fstest.MapFS{}
	for _, file := range files {
		name, text, _ := strings.Cut(file, " ")
		disk[name] = &fstest.MapFile{Data: []byte(text)}
	}
	tree, err := source.New(t.Context(), disk, source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return checkout.List(tree, &deploy.Deployment{}, strings.Fields(". "+folders), strings.Fields(otherBuilds))
}

func TestLayout(t *testing.T) {
	const aTest, aResource = " package a;\nimport org.junit.Test;\nclass T { @Test void t() {} }", " a.b.C"
	pom := func(build string) string { return "pom.xml <project><build>" + build + "</build></project>" }
	for name, c := range map[string]struct {
		modules, otherBuilds string
		// Production reads the files that are used, and not those that are left out.
		scripts, used, leftOut []string
	}{
		"Maven": {
			used: []string{"src/main/java/a/A.java", "src/main/kotlin/K.kt", "src/main/java/Unnamed.java", "src/main/java/a/Asserts.java" + aTest, "target/classes/a/A.class",
				"target/generated-sources/x/a/G.java", "src/main/resources/a.vm" + aResource, "src/main/resources/redis-lock.xml" + aResource, "config/app.yml" + aResource, "lib/a.jar"},
			leftOut: []string{"src/test/java/a/T.java", "src/it/java/a/I.java package a;", "src/test/resources/a.xml" + aResource, "target/test-classes/a/T.class", "target/app.jar",
				"target/generated-test-sources/a/G.java", "target/classes/a.xml" + aResource, "target/checkout/src/main/java/A.java", ".mvn/wrapper/maven-wrapper.jar",
				".mvn/wrapper/Downloader.java", "lib/a-sources.jar", "checkstyle.xml" + aResource, "docs/a.txt" + aResource, "test/a.xml" + aResource},
		},
		"Gradle": {
			used: []string{"src/main/java/A.java", "src/cloud/java/A.java", "build/classes/kotlin/main/K.class", "build/generated/source/proto/main/java/a/test/G.java package a.test;"},
			leftOut: []string{"buildSrc/src/main/java/P.java", "build-logic/x/src/main/kotlin/P.kt", "src/integrationTest/java/T.java", "src/testFixtures/java/F.java", "src/jmh/java/B.java",
				"build/classes/java/test/T.class", "build/generated/source/proto/test/java/a/G.java package a;", "build/libs/app.jar", "gradle/wrapper/gradle-wrapper.jar", "vars/deploy.groovy"},
		},
		"packages with the names of other folders": {used: []string{"src/main/java/a/test/A.java", "src/main/java/build/A.java", "src/main/java/target/A.java",
			"src/main/java/a/src/test/A.java", "src/main/resources/test/plugin.jar", "src/main/resources/test/a.xml" + aResource}},
		"modules": {
			modules: "a build build/b src/load-test tests/c",
			used: []string{"a/src/main/java/A.java", "a/target/classes/A.class", "build/src/main/java/A.java", "build/b/src/main/java/A.java", "build/b/target/classes/A.class",
				"src/load-test/src/main/java/A.java", "tests/c/conf/a.xml" + aResource},
			leftOut: []string{"a/src/test/java/T.java", "build/b/src/test/java/T.java", "a/src/test/resources/sample/src/main/java/S.java", "src/load-test/target/a.jar"},
		},
		"another build": {
			modules: "tool/back", otherBuilds: "tool",
			used: []string{"toolbox/src/main/java/A.java", "tool/back/src/main/java/A.java"}, leftOut: []string{"tool/src/main/java/A.java"},
		},
		"another build's source that this one takes in": {
			otherBuilds: "tool", scripts: []string{pom("<execution><goal>add-source</goal><source>${project.basedir}/tool/src/main/java</source></execution>")},
			used: []string{"tool/src/main/java/A.java"}, leftOut: []string{"tool/src/test/java/T.java"},
		},
		"src alone": {
			used:    []string{"src/a/A.java package a;", "src/Main.java", "src/it/acme/A.java // Italian\npackage it.acme;", "src/test/A.java \ufeffpackage test;\r\n", "src/a/build/A.java"},
			leftOut: []string{"test/a/T.java" + aTest, "test/a/Bom.java \ufeffimport org.junit.Test;\r\n", "src/test/java/test/T.java package test;", "src/test/a/Helper.java package a;"},
		},
		"src alone, as a parent declares": {
			modules: "m", scripts: []string{pom("<sourceDirectory>src</sourceDirectory>")},
			used:    []string{"m/src/it/acme/beans.xml" + aResource, "m/src/a/test/beans.xml" + aResource, "m/src/a/Asserts.java import static org.junit.Assert.*;"},
			leftOut: []string{"m/src/a/T.java" + aTest, "m/src/test/java/Helper.java"},
		},
		"src/java": {used: []string{"src/java/a/A.java", "src/java/a/b.txt" + aResource}, leftOut: []string{"src/test/a/T.java" + aTest}},
		"folders that a POM declares": {
			scripts: []string{pom("<sourceDirectory> src\\ab-test\\java </sourceDirectory><testSourceDirectory>src/unitTest</testSourceDirectory><source>1.8</source>" +
				"<resource><directory>res</directory></resource><resource><directory>.</directory></resource><testResources><resource><directory>data</directory></resource></testResources>" +
				"<execution><goal>add-test-source</goal><source>src/it/java</source><source>src/examples</source></execution><source>${project.build.directory}/stubs</source><!-- <source>src/jmh</source> -->")},
			used:    []string{"src/ab-test/java/A.java", "res/a.json" + aResource, "target/stubs/S.java"},
			leftOut: []string{"src/unitTest/T.java", "src/examples/E.java", "data/a.json" + aResource, "src/it/java/I.java", "src/jmh/B.java", "notes.txt" + aResource},
		},
		"folders that a Gradle script declares": {
			scripts: []string{"build.gradle sourceSets {\n main {\n java.srcDirs += ['src/speedTest/java', \"kt\"]\n }\n intTest { java.srcDir 'src/intTest/java' }\n}\n" +
				"dependencies {\n implementation sourceSets.abTest.output\n testImplementation sourceSets.uiTest.output\n}"},
			used:    []string{"src/speedTest/java/A.java", "kt/Main.kt", "src/abTest/java/A.java"},
			leftOut: []string{"src/intTest/java/T.java", "src/uiTest/java/T.java"},
		},
		"other letter case": {used: []string{"Src/Main/Java/A.java", "src/main/java/B.JAVA", "lib/A.JAR", "Conf/A.XML" + aResource}, leftOut: []string{"Src/Test/T.java" + aTest}},
	} {
		t.Run(name, func(t *testing.T) {
			files := list(t, c.modules, c.otherBuilds, slices.Concat(c.scripts, c.used, c.leftOut))
			for _, file := range slices.Concat(c.used, c.leftOut) {
				name, _, _ := strings.Cut(file, " ")
				isUsed := slices.Contains(slices.Concat(files.Sources, files.Classes, files.Archives), name) ||
					slices.ContainsFunc(files.Resources(), func(r jar.Resource) bool { return r.Path == name })
				if isUsed != slices.Contains(c.used, file) {
					t.Errorf("%s: used is %v", name, isUsed)
				}
			}
		})
	}
}

func TestWordsOfResources(t *testing.T) {
	for file, want := range map[string]string{
		"pom.xml <mainClass>a.Start</mainClass><groupId>a.b</groupId>":          "a.Start",
		"pom.xml <x.entry>a.Start</x.entry><Main-Class>${x.entry}</Main-Class>": "a.Start",
		"build.gradle mainClassName = 'a.Start'":                                "a.Start",
		"build.gradle.kts application { mainClass.set(\"a.Start\") }":           "a.Start",
		"src/main/resources/a.xml <!-- a.Off -->a.On":                           "a.On",
		"src/main/resources/a.xml <![CDATA[<!--]]>a.On<!-- -->":                 "CDATA a.On",
		"src/main/resources/a.yml # a.Off\r\non: a.On":                          "on a.On",
		"src/main/webapp/a.jsp a.b.* Tool":                                      "a.b Tool a.b.a.b a.b.Tool",
	} {
		if got := list(t, "", "", []string{file}).Resources(); len(got) != 1 || strings.Join(got[0].Words, " ") != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestIsWebArchive(t *testing.T) {
	for file, want := range map[string]bool{
		"pom.xml <packaging>war</packaging>": true, "pom.xml <!-- <packaging>war</packaging> -->": false, "build.gradle plugins { id 'war' }": true,
		"build.gradle.kts plugins {\r\n  war\r\n}": true, "build.gradle.kts plugins { war }": true, "build.gradle id 'warm'": false, "web/WEB-INF/web.xml": true,
	} {
		if list(t, "", "", []string{file}).IsWebArchive() != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}
