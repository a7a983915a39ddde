package simple

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

var base = &url.URL{Scheme: "https", Host: "index.example", Path: "/simple/a/"}

const (
	htmlPage = `<A HREF="../../a-1.tar.gz#sha256=AB" data-yanked data-requires-python="&gt;=3.8">a</A>
		<a href='/a-2%2Bcpu-py3-none-any.whl' data-dist-info-metadata="sha256=cd"><a href="file:///a-3.zip"><a href="a-1.exe">`
	jsonPage = `{"meta": {"api-version": "1.1"}, "files": [
		{"filename": "a-1.tar.gz", "url": "../../a-1.tar.gz", "hashes": {"md5": "0", "sha256": "ab"}, "yanked": "why", "requires-python": ">=3.8"},
		{"url": "/a-2%2Bcpu-py3-none-any.whl", "yanked": false, "requires-python": null, "core-metadata": {"sha256": "cd"}},
		{"url": "file:///a-3.zip"}]}`
)

func TestParse(t *testing.T) {
	want := []File{
		{Filename: "a-1.tar.gz", URL: "https://index.example/a-1.tar.gz", Version: "1", Digest: "sha256:ab", RequiresPython: ">=3.8", Yanked: true},
		{Filename: "a-2+cpu-py3-none-any.whl", URL: "https://index.example/a-2%2Bcpu-py3-none-any.whl", Version: "2+cpu", HasMetadata: true, MetadataDigest: "sha256:cd"},
	}
	for _, page := range []string{htmlPage, jsonPage} {
		if files, err := Parse([]byte(page), base); err != nil || !slices.Equal(Of("a", files), want) {
			t.Errorf("got %+v, %v", files, err)
		}
	}
	for _, page := range []string{`{"files": [`, `{"error": 1}`, `{"meta": {"api-version": "2.0"}, "files": []}`} {
		if _, err := Parse([]byte(page), base); err == nil {
			t.Errorf("%s was read", page)
		}
	}
}

func TestVersionOf(t *testing.T) {
	for filename, want := range map[string]string{
		"A.B-1.0-rc1.tar.bz2": "1.0-rc1", "a_b-1-2-py3-none-any.whl": "1", "a-b-c-1.zip": "", "a-b-1.linux-x86_64.tar.gz": "", "a-b-1.egg": "",
	} {
		if got := versionOf("a-b", filename); got != want {
			t.Errorf("%s: got %q", filename, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(htmlPage)
	f.Add(jsonPage)
	f.Fuzz(func(t *testing.T, page string) {
		files, _ := Parse([]byte(page), base)
		for _, file := range Of("a", files) {
			if file.Tags(); !strings.HasPrefix(file.URL, "http") {
				t.Errorf("a remote listing links to %q", file.URL)
			}
		}
	})
}
