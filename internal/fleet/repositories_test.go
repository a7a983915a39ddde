package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseList(t *testing.T) {
	got, err := ParseList("# ours\r\nhttps://git.test/a.git\tv1.2 # pinned\r\n\r\n git@git.test:team/b\nssh://git@git.test/c#d\nmy shop\n/srv/app\n/srv/app", "/lists")
	want := []Repository{{"https://git.test/a.git", "v1.2"}, {"git@git.test:team/b", ""}, {"ssh://git@git.test/c#d", ""}, {"/lists/my shop", ""}, {"/srv/app", ""}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}

	var long strings.Builder
	for i := range MaxRepositories + 1 {
		fmt.Fprintln(&long, "/srv/app", i)
	}
	for text, cause := range map[string]string{
		"# nothing\n":                          "names no repository",
		"\nhttps://hunter2@git.test/a":         "line 2: the URL may hold a secret",
		"ssh://me:hunter2@git.test/a":          "secret",
		"https://git.test/a?token=hunter2":     "secret",
		"ftp://git.test/a":                     "use an https",
		"https://git.test/a --upload-pack=tee": "not a branch",
		long.String():                          "more than 2000",
	} {
		if _, err := ParseList(text, "/"); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAWorkerChecksRepositoriesItself(t *testing.T) {
	for _, repo := range []Repository{{Location: "ext::true"}, {Location: "--upload-pack=true"}, {Location: "file:///none", Ref: "-c"}} {
		if _, _, err := repo.Checkout(t.Context()); err == nil || strings.Contains(err.Error(), "cannot clone") {
			t.Errorf("%+v: got %v", repo, err)
		}
	}
}
