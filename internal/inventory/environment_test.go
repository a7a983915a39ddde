package inventory_test

import (
	"path/filepath"
	"testing"

	"salve/internal/lang/python/pydist"
)

func TestEnvironments(t *testing.T) {
	const site = ".venv/Lib/site-packages/"
	runCases(t, []scanCase{
		{"alone", files{}.installed(".venv", "a 1|b|c; extra == 'x'", "b 2", "c 3"), []string{
			"a 1 " + site + "a-1.dist-info/METADATA:1", "b 2 " + site + "b-2.dist-info/METADATA:1 via a",
			"c 3 " + site + "c-3.dist-info/METADATA:1",
		}},
		{"a stale install counts beside its pin", files{"requirements.txt": "a==2\n"}.installed(".venv", "a 1"),
			[]string{"a 1 " + site + "a-1.dist-info/METADATA:1", "a 2 requirements.txt:1"}},
		{"above the subproject", files{"api/requirements.txt": "a[x]>=1\n", "api/requirements-dev.txt": "t\n"}.
			installed(".venv", "a 1.5|b; extra == 'x'", "b 2", "t 1|b|u", "u 1"), []string{
			"a 1.5 api/requirements.txt:1", "b 2 api/requirements.txt:1 via a",
			"t 1 api/requirements-dev.txt:1 dev", "u 1 api/requirements-dev.txt:1 dev via t",
		}},
		{"a dev pin that production needs", files{"requirements.txt": "a==1\n", "requirements-dev.txt": "b==1\n"}.
			installed(".venv", "a 1|b", "b 1"), []string{"a 1 requirements.txt:1", "b 1 requirements-dev.txt:1 via a"}},
		{"installed from a URL", files{site + "a-1.dist-info/direct_url.json": `{"url": "https://example.test/a"}`}.installed(".venv", "a 1"),
			[]string{"? a " + site + "a-1.dist-info/METADATA:1 a URL"}},
	})
}

func TestNamedEnvironmentBeatsFoundOne(t *testing.T) {
	dir := files{"app/requirements.txt": "a\n"}.installed("app/.venv", "a 1").installed("other", "a 2").write(t)
	inv := scan(t, options{Dir: filepath.Join(dir, "app"), PythonEnv: filepath.Join(dir, "other")})
	expect(t, inv, "a 2 requirements.txt:1")
	if group := inv.Groups[0]; group.Env == nil || group.Env.(*pydist.Env).Python != "3.11" || group.Incomplete {
		t.Errorf("group = %+v", group)
	}
}
