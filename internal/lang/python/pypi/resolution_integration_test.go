//go:build integration

package pypi

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestLowestAgreesWithUV(t *testing.T) {
	uv, err := exec.LookPath(cmp.Or(os.Getenv("SALVE_TEST_UV"), "uv"))
	if err != nil {
		t.Skipf("needs uv: %v", err)
	}
	c := realClient(t)
	for _, resolution := range []Resolution{Lowest, LowestDirect} {
		for _, set := range []string{
			"requests>=2.25 idna>2.8",
			"flask>=2.2,<4 jinja2!=3.0.0 markupsafe>=2.1.3",
			"django~=4.1 sqlparse>=0.4",
		} {
			compile := exec.Command(uv, "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate",
				"--python-version", "3.11", "--python-platform", "linux", "--resolution", string(resolution))
			compile.Stdin = strings.NewReader(strings.ReplaceAll(set, " ", "\n"))
			out, err := compile.CombinedOutput()
			if err != nil {
				t.Fatalf("uv on %s: %v: %s", set, err, out)
			}
			want, got := map[string]string{}, map[string]string{}
			for pin := range strings.FieldsSeq(string(out)) {
				name, version, _ := strings.Cut(pin, "==")
				want[name] = version
			}
			resolved, unresolved, err := c.Resolve(t.Context(), Request{Requirements: parseAll(t, strings.Fields(set)), Python: "3.11", Resolution: resolution})
			for _, r := range resolved {
				got[r.Name] = r.Version
			}
			if err != nil || len(unresolved) > 0 || !maps.Equal(got, want) {
				t.Errorf("%s, %s:\n got %v\nwant %v\n%v, %v", set, resolution, got, want, unresolved, err)
			}
		}
	}
}
