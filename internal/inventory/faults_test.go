package inventory_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang/python/pypi"
)

// kinds returns "fault" or "limit" for each unchecked entry, with " dev" where it is.
func kinds(inv *inventory.Inventory) []string {
	var all []string
	for _, u := range inv.Unchecked {
		kind := "limit"
		if u.Fault {
			kind = "fault"
		}
		if u.Dev {
			kind += " dev"
		}
		all = append(all, kind)
	}
	return all
}

func TestFaultsAreToldFromLimits(t *testing.T) {
	pom := func(dependency string) files {
		return files{"pom.xml": "<project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>" + dependency + "</dependency></dependencies></project>"}
	}
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a broken lockfile":            {files{"package-lock.json": "{"}, "fault"},
		"a broken input of a test":     {files{"tests/fixtures/package-lock.json": "{"}, "fault dev"},
		"a generator's template":       {files{"{{cookiecutter.name}}/requirements.txt": "{% if x %}\n"}, "fault dev"},
		"a bad line":                   {files{"requirements.txt": "a=1\n", "requirements-dev.txt": "-r requirements.txt\n"}, "fault"},
		"a bad line for developers":    {files{"requirements-dev.txt": "a=1\n"}, "fault dev"},
		"a missing include":            {files{"requirements.txt": "-r gone.txt\n"}, "fault"},
		"an include by URL":            {files{"requirements.txt": "-r https://example.test/r.txt\n"}, "limit"},
		"an include outside":           {files{"requirements.txt": "-r ../r.txt\n"}, "limit"},
		"a git dependency":             {files{"requirements.txt": "a @ git+https://example.test/a\n"}, "limit"},
		"a git dependency of tests":    {files{"requirements-test.txt": "a @ git+https://example.test/a\n"}, "limit dev"},
		"a range, with no index asked": {files{"requirements.txt": "a>=1\n"}, "limit"},
		"an ecosystem that is unread":  {files{"cabal.project.freeze": "constraints: any.a ==1\n"}, "limit"},
		"a stale lockfile":             {files{"package.json": `{"dependencies": {"a": "1"}, "devDependencies": {"b": "1"}}`, "package-lock.json": "{}"}, "fault, fault dev"},
		"a pom's unknown version":      {pom(""), "fault"},
		"a pom of test dependencies":   {pom("<version>1</version><scope>test</scope>"), "fault dev"},
	} {
		inv := scan(t, options{Dir: c.files.write(t), MayBeEmpty: true})
		if got := strings.Join(kinds(inv), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, c.want, inv.Unchecked)
		}
	}
}

func TestIndexThatFailsIsAFault(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer server.Close()
	dir := files{"requirements.txt": "a==1\nb>=1\n", "requirements-dev.txt": "t==1\n"}.write(t)
	for _, c := range []struct {
		index   string
		offline bool
		want    []string
	}{
		{server.URL, false, []string{"fault dev", "fault", "fault"}},
		{"file:///no/such/folder", false, []string{"fault dev", "fault", "fault"}},
		{server.URL, true, []string{"limit"}},
	} {
		t.Setenv("PIP_CONFIG_FILE", os.DevNull)
		t.Setenv("PIP_INDEX_URL", c.index)
		client, err := pypi.New(pypi.Config{CacheDir: t.TempDir(), Offline: c.offline})
		if err != nil {
			t.Fatal(err)
		}
		if inv := scan(t, options{Dir: dir, Resolver: client}); !slices.Equal(kinds(inv), c.want) {
			t.Errorf("%+v: %+v", c, inv.Unchecked)
		}
	}
}

func TestPrivatePackageIsNoFault(t *testing.T) {
	inv := scan(t, options{Resolver: localIndex(t, "a 1"), Dir: files{"requirements.txt": "a==1\nours==1\n"}.write(t)})
	if !slices.Equal(kinds(inv), []string{"limit"}) {
		t.Errorf("%+v", inv.Unchecked)
	}
}
