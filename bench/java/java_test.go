package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestDependencyList(t *testing.T) {
	got := parseDependencyList(`The following files have been resolved:
   g:a:jar:1.0:compile:/m2/a-1.0.jar -- module a [auto]
   g:b:jar:linux:2.0:runtime:/m2/b-2.0-linux.jar (optional)
   g:c:pom:3.0:compile:/m2/c-3.0.pom
`)
	if want := []jar{{"g:a:1.0", "/m2/a-1.0.jar"}, {"g:b:2.0", "/m2/b-2.0-linux.jar"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoadedClasses(t *testing.T) {
	for manifest, want := range map[string]string{"Multi-Release: true\r\n": "META-INF/versions/11/a/C.class", "": "a/C.class"} {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		for name := range strings.FieldsSeq("META-INF/MANIFEST.MF META-INF/versions/21/a/C.class META-INF/versions/11/a/C.class a/C.class module-info.class") {
			member, _ := w.Create(name)
			fmt.Fprint(member, manifest)
		}
		closed := w.Close()
		in, err := zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
		if err := errors.Join(closed, err); err != nil {
			t.Fatal(err)
		}
		if got := loadedClasses(in, 17); len(got) != 1 || got["a/C"].Name != want {
			t.Errorf("want only %s, got %v", want, got)
		}
	}
}

func TestReport(t *testing.T) {
	entry := func(name string, covered int) string {
		return fmt.Sprintf(`<method name="%s"><counter type="LINE" covered="9"/><counter type="METHOD" covered="%d"/></method>`, name, covered)
	}
	report := `<report><class name="a/C$D">` + entry("f", 1) + entry("f", 0) + entry("lambda$f$0", 1) + entry("&lt;init&gt;", 0) +
		`<counter type="METHOD" covered="2"/></class></report>`
	got, err := parseReport(strings.NewReader(report), map[string]string{"a/C$D": "g:a:1"})
	want := coverage{ran: []method{{"g:a:1", "a.C$D.f"}}, never: []method{{"g:a:1", "a.C$D.<init>"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	stem := filepath.Join(t.TempDir(), "app")
	written := got.write(stem)
	if got, err := readCoverage(stem); errors.Join(written, err) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read back %v, %v, %v", got, written, err)
	}
}

func TestSample(t *testing.T) {
	ran := map[method]bool{{"g:small:1", "a.C.f"}: true}
	for i := range 100 {
		ran[method{"g:large:1", fmt.Sprint("b.C.f", i)}] = i%2 == 0
	}
	sample := coverageFrom(ran).sample(5)
	if len(sample.ran) != 6 || len(sample.never) != 5 || !reflect.DeepEqual(sample, coverageFrom(maps.Clone(ran)).sample(5)) {
		t.Errorf("got %v", sample)
	}
}

func TestScore(t *testing.T) {
	c := coverage{
		ran:   []method{{"g:a:1", "a.C.found"}, {"g:a:1", "a.C.missed"}},
		never: []method{{"g:a:1", "a.C.open"}, {"g:a:1", "a.C.cleared"}, {"g:unused:1", "b.C.cleared"}},
	}
	var findings []string
	for i, verdict := range strings.Fields("true false null false false") {
		findings = append(findings, fmt.Sprintf(`{"id": %q, "verdict": {"exploitable_here": %s}}`, madeUpID(i), verdict))
	}
	dismissed, err := dismissedIn([]byte(`{"findings": [`+strings.Join(findings, ",")+`]}`), slices.Concat(c.ran, c.never))
	var out strings.Builder
	missed := printScores(&out, []score{compare(c, answer{dismissed: dismissed})})
	if err != nil || missed != 1 || !strings.Contains(out.String(), "| 1 of 2 | 2 of 3 (66.7%) | 1 of 2 (50.0%) |") || !strings.Contains(out.String(), "`a.C.missed`") {
		t.Errorf("got %d misses, %v:\n%s", missed, err, &out)
	}
	if _, err := dismissedIn([]byte(`{"findings": []}`), c.ran); err == nil {
		t.Error("a method with no finding was scored")
	}
}

func TestScriptSendsRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodPost || string(body) != "a=b c" || r.Header.Get("Accept") != "text/html" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer server.Close()
	port := strings.TrimPrefix(server.URL, "http://127.0.0.1:")
	run := func(text string, ports ...string) error {
		return (&script{client: newClient(ports), variables: map[string]string{"PORT1": port}}).run(t.Context(), text)
	}
	const post = "# A form\nPOST 200 http://127.0.0.1:$PORT1/ -H 'Accept: text/html' \\\n\t-d 'a=b c'\n"
	if err := run(post, port); err != nil {
		t.Error(err)
	}
	if err := run("GET 200 http://127.0.0.1:$PORT1/", port); !errors.Is(err, errUnexpected) {
		t.Errorf("for another status: %v", err)
	}
	if err := run(post); err == nil {
		t.Error("a port that is not the case's was reached")
	}
}
