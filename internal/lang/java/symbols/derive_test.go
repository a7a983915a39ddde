package symbols

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"salve/internal/download"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

func TestReleasesAroundAFix(t *testing.T) {
	for _, test := range []struct{ listed, fixed, want string }{
		{"5.3.16 5.3.17 5.3.18 6.0.0-M1", "5.3.18", "5.3.17..5.3.18"},
		{"2.14.1 2.15.0-rc1 2.15.0", "2.15.0", "2.14.1..2.15.0"},
		{"1.9 2.0-beta1 2.0-beta2", "2.0-beta2", "2.0-beta1..2.0-beta2"},
		{"1.0-rc1 1.0", "1.0", "1.0-rc1..1.0"},
		{"31.1-android 31.1-jre 32.0.0-android 32.0.0-jre", "32.0.0-jre", "31.1-jre..32.0.0-jre"},
		{"31.1-android 31.1-jre 32.0.0-android 32.0.0-jre", "32.0.0-android", "31.1-android..32.0.0-android"},
		{"31.1-android 31.1-jre 32.0.0-android 32.0.0-jre", "32.0.0", "31.1-android..32.0.0-android"},
		{"23.0 23.0-android 23.1-jre", "23.1-jre", "23.0..23.1-jre"},
		{"9.4.50.v20221201 9.4.51.v20230217", "9.4.51", "9.4.50.v20221201..9.4.51.v20230217"},
		{"5.2.19.RELEASE 5.2.20.RELEASE", "5.2.20", "5.2.19.RELEASE..5.2.20.RELEASE"},
		{"1.2 1.2-vendor-1 1.3", "1.3", "1.2..1.3"},
		{"2.9.10 2.9.10.2", "2.9.10.1", "2.9.10..2.9.10.2"},
	} {
		listed := strings.Fields(test.listed)
		after := fixedOrLater(listed, test.fixed)[0]
		if got := earlierThan(listed, test.fixed, after)[0] + ".." + after; got != test.want {
			t.Errorf("%s among %s: got %s, want %s", test.fixed, test.listed, got, test.want)
		}
	}
}

func source(parsed, shown string) string {
	return "package a;\nclass C {\n  void parse() {\n    print(\"" + parsed + "\");\n  }\n" + strings.Repeat("\n", 10) +
		"  void show() {\n    print(\"" + shown + "\");\n  }\n}\n"
}

// published serves g:a, whose 1.2 changed two methods, and whose 1.1 is listed but has no jar.
func published(t *testing.T) (*maventest.Repository, func() *Deriver) {
	t.Helper()
	repository, cache := maventest.Mirror(t), t.TempDir()
	repository.Publish("g:a:1.1")
	for version, text := range map[string]string{"1.0": "old", "1.2": "new"} {
		repository.Publish("g:a:" + version)
		stem := "g/a/" + version + "/a-" + version
		repository.Put(stem+".jar", jarOf(t, files{"a/C.class": classFile("a.C", code.Object, prints("parse", text, 3), prints("show", text, 16))}))
		repository.Put(stem+"-sources.jar", jarOf(t, files{"a/C.java": source(text, text)}))
	}
	return repository, func() *Deriver {
		return NewDeriver(maven.NewClient(maven.Config{CacheDir: t.TempDir()}).Resolver(), nil, cache)
	}
}

func TestDerive(t *testing.T) {
	repository, deriver := published(t)
	requests := 0
	for run := range 2 {
		fix, err := deriver().Derive(t.Context(), "g:a", vuln.Advisory{FixedIn: "1.2"})
		if err != nil || fix.Releases[0] != "1.0..1.2" || !slices.Equal(fix.ChangedNames(), []string{"a.C.parse", "a.C.show"}) {
			t.Fatalf("got %+v, %v", fix, err)
		}
		if run > 0 && repository.Requests() != requests {
			t.Error("a kept result was fetched again")
		}
		requests = repository.Requests()
	}
	if _, err := deriver().Derive(t.Context(), "g:a", vuln.Advisory{FixedIn: "2.0"}); !errors.Is(err, download.ErrNotFound) {
		t.Errorf("for a fix that is not published: %v", err)
	}
	if _, err := deriver().Derive(t.Context(), "g:a", vuln.Advisory{FixedIn: "1.0"}); err == nil {
		t.Error("the first release has a difference")
	}
}

func TestHunks(t *testing.T) {
	_, deriver := published(t)
	hunks, err := deriver().Hunks(t.Context(), "g:a", vuln.Advisory{FixedIn: "1.2"}, []string{"a.C.show"})
	if err != nil || len(hunks) != 2 || hunks[0].Symbol != "a.C.show" || hunks[1].Symbol != "a.C.parse" || !strings.Contains(hunks[0].Text, `+    print("new");`) {
		t.Errorf("got %v, %v", hunks, err)
	}
}

func TestPatched(t *testing.T) {
	_, deriver := published(t)
	patches, err := fixdiff.ParseDiff("--- a/core/src/main/java/a/C.java\n+++ b/core/src/main/java/a/C.java\n@@ -16,3 +16,3 @@\n" +
		"   void show() {\n-    print(\"old\");\n+    print(\"new\");\n   }\n")
	if err != nil {
		t.Fatal(err)
	}
	pair := fixdiff.Difference{Before: "1.0", After: "1.2", Changed: []fixdiff.Symbol{{Name: "a.C.parse"}, {Name: "a.C.show"}}}
	if got, err := deriver().releases("g:a").Patched(t.Context(), pair, patches); err != nil || !slices.Equal(got, []string{"a.C.show"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNamed(t *testing.T) {
	adv := vuln.Advisory{Details: "Calls of Yaml#load, Outer$Inner::read and `new Jar(name)` can parse too much. See UrlLookup.java, which may open a file."}
	want := []string{"a.Yaml.load", "a.Outer$Inner.read", "a.Jar.<init>", "a.UrlLookup"}
	others := []string{"a.Other.load", "a.Yaml.parse", "a.Yaml.<init>", "a.Yaml.<clinit>", "a.UrlLookup.open"}
	if got := Named(adv, slices.Concat(want, others)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
