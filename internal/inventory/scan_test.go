package inventory_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/vuln"
)

func TestMonorepo(t *testing.T) {
	dir := files{
		"api/requirements/prod.txt":           "a==1\n",
		"jobs/requirements-dev.txt":           "a==1\n",
		"web/package.json":                    `{"dependencies": {"left": "^1.0.0"}}`,
		"web/package-lock.json":               `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"left": "^1.0.0"}}, "node_modules/left": {"version": "1.0.0"}}}`,
		"web/node_modules/x/requirements.txt": "no==1\n",
		"vendor/modules.txt":                  "",
		"vendor/x/requirements.txt":           "no==1\n",
		"old/deep/requirements.txt":           "no==1\n",
		"api/samples/requirements.txt":        "no==1\n",
		"site/pubspec.lock":                   "{}",
		"broken/poetry.lock":                  "[[package]]\nname = \n",
	}.write(t)
	inv := scan(t, options{Dir: dir, Exclude: []string{"samples/", "old/**/*.txt"}})
	expect(t, inv, "a 1 api/requirements/prod.txt:1", "left 1.0.0 web/package-lock.json:1",
		"?  broken/poetry.lock:2 not valid TOML", "?  site/pubspec.lock:0 does not read")
	var groups []string
	for _, group := range inv.Groups {
		groups = append(groups, fmt.Sprint(group.Dir, " ", group.Ecosystem))
	}
	if want := []string{"api PyPI", "broken PyPI", "jobs PyPI", "web npm"}; !slices.Equal(groups, want) {
		t.Errorf("groups = %q", groups)
	}
	if !slices.Equal(inv.Unreadable, []string{"broken/poetry.lock"}) || !inv.Groups[1].Incomplete {
		t.Errorf("unreadable = %q, group = %+v", inv.Unreadable, inv.Groups[1])
	}
	if also := inv.Packages()[0].AlsoIn; !slices.Equal(also, []vuln.Location{{File: "jobs/requirements-dev.txt", Line: 1}}) {
		t.Errorf("also in %v", also)
	}
}

func TestOwnFolderBringsItsRequirements(t *testing.T) {
	inv := scan(t, options{Dir: files{
		"app/requirements.txt": "-e ../lib\n",
		"lib/pyproject.toml":   "[project]\nname = 'lib'\ndependencies = ['a==1']\n",
	}.write(t)})
	if app := inv.Groups[0]; len(app.Packages) != 1 || len(app.Unknown) != 0 || !slices.Equal(app.Folders, []string{"lib"}) {
		t.Errorf("app = %+v", app)
	}
}

func TestNothingToCheckIsAnError(t *testing.T) {
	for _, project := range []files{{}, {"pyproject.toml": "[tool.black]\n", "setup.cfg": "[flake8]\n"}, {"pubspec.lock": "{}"}} {
		if _, err := tryScan(t, options{Dir: project.write(t)}); !errors.Is(err, inventory.ErrNoDependencyFiles) {
			t.Errorf("%v: err = %v", project, err)
		}
	}
}

func TestLinksStayInTheProject(t *testing.T) {
	dir := files{"app/real.list": "a==1\n", "outside/requirements.txt": "no==1\n", "app/requirements-x.txt": "-r out/requirements.txt\n"}.write(t)
	for link, target := range map[string]string{
		"requirements.txt": "real.list", "requirements-y.txt": "../outside/requirements.txt", "out": "../outside", "loop": ".",
	} {
		if err := os.Symlink(target, filepath.Join(dir, "app", link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	expect(t, scan(t, options{Dir: filepath.Join(dir, "app")}), "a 1 requirements.txt:1",
		"?  out:0 outside the project", "?  requirements-x.txt:1 outside the project", "?  requirements-y.txt:0 outside the project")
}

func TestNamedFilesReplaceDiscovery(t *testing.T) {
	t.Chdir(files{"app/requirements.txt": "no==1\n", "lists/frozen": "a==1\n-r more\n", "lists/more": "b==1\n"}.write(t))
	inv := scan(t, options{Dir: "app", Requirements: []string{"lists/frozen"}})
	expect(t, inv, "a 1 ../lists/frozen:1", "b 1 ../lists/more:1")

	_, err := tryScan(t, options{Dir: "app", Requirements: []string{"gone.txt"}})
	if err == nil || !strings.Contains(err.Error(), "gone.txt") {
		t.Errorf("err = %v", err)
	}
}

func TestOversizedFileIsRefused(t *testing.T) {
	dir := files{"requirements.txt": ""}.write(t)
	if err := os.Truncate(filepath.Join(dir, "requirements.txt"), inventory.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	expect(t, scan(t, options{Dir: dir}), "?  requirements.txt:0 too large")
}
