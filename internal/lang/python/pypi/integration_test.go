//go:build integration

package pypi

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/python/ecosystem"
)

func realClient(t *testing.T) *Client {
	t.Helper()
	c, err := New(Config{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestResolveAgreesWithPip(t *testing.T) {
	python, err := exec.Command("python3", "-c", "import platform, pip; print(platform.python_version(), end='')").Output()
	if err != nil {
		t.Skipf("needs python3 with pip: %v", err)
	}
	c := realClient(t)
	for _, set := range []string{
		"requests==2.19.1 flask==1.1.2",
		"django<4 djangorestframework celery[redis]",
		"fastapi uvicorn[standard] pydantic<2",
		"boto3 urllib3<1.26",
	} {
		requirements := strings.Fields(set)
		args := append(strings.Fields("-m pip install --dry-run --ignore-installed --only-binary :all: --quiet --report -"), requirements...)
		out, err := exec.Command("python3", args...).Output()
		if err != nil {
			t.Fatalf("pip on %s: %v", set, err)
		}
		var report struct {
			Install []struct {
				Metadata struct{ Name, Version string }
			}
		}
		if err := json.Unmarshal(out, &report); err != nil {
			t.Fatal(err)
		}
		want, got := map[string]string{}, map[string]string{}
		for _, item := range report.Install {
			want[ecosystem.PyPI.Normalize(item.Metadata.Name)] = item.Metadata.Version
		}
		resolved, unresolved, err := c.Resolve(t.Context(), Request{Requirements: parseAll(t, requirements), Python: string(python)})
		for _, r := range resolved {
			got[r.Name] = r.Version
		}
		if err != nil || len(unresolved) > 0 || !maps.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v\n%v, %v", set, got, want, unresolved, err)
		}
	}
}

func TestSourceOfRealReleases(t *testing.T) {
	c := realClient(t)
	for release, file := range map[string]string{
		"requests 2.19.1": "requests/sessions.py",
		"pyyaml 5.3":      "yaml/constructor.py",
		"pyyaml 3.10":     "yaml/constructor.py",
		"mako 1.0.7":      "mako/template.py",
		"httplib2 0.10.3": "httplib2/cacerts.txt",
		"docopt 0.6.2":    "docopt.py",
		"pycrypto 2.6.1":  "Crypto/Cipher/AES.py",
	} {
		name, version, _ := strings.Cut(release, " ")
		dist, err := c.Source(t.Context(), Release{Name: name, Version: version})
		if err != nil {
			t.Error(err)
		} else if !slices.Contains(dist.Files, file) || slices.Contains(dist.Files, "setup.py") {
			t.Errorf("%s: want %s and no setup.py in %v", release, file, dist.Files)
		}
	}
	sources, err := c.NativeSources(t.Context(), "pyyaml", "5.3", nil)
	if err != nil || sources["ext/_yaml.pyx"] == "" || sources["ext/_yaml.c"] != "" {
		t.Errorf("native sources: %v, %v", sources, err)
	}
}
