//go:build integration

package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"salve/internal/host/packages"
	"salve/internal/lang/langtest"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// trivyProject is scanned by Trivy itself, so that the purls to match are its own.
var trivyProject = map[string]string{
	"requirements.txt": "PyYAML==5.3\nzope.interface==4.0\nidna==2.7\nlxml==4.0\n",
	"go.mod":           "module shop\n\ngo 1.21\n\nrequire github.com/BurntSushi/toml v1.2.0\n",
	"package-lock.json": `{"lockfileVersion": 3, "packages": {
		"": {"dependencies": {"@babel/traverse": "7.0.0", "lodash": "4.0.0"}},
		"node_modules/@babel/traverse": {"version": "7.0.0", "dependencies": {"lodash": "3.0.0"}},
		"node_modules/@babel/traverse/node_modules/lodash": {"version": "3.0.0"},
		"node_modules/lodash": {"version": "4.0.0"}}}`,
}

// trivyAdvisories are the source, package and id of each record in Trivy's database.
var trivyAdvisories = [][3]string{
	{"pip::test", "pyyaml", "CVE-1"}, {"pip::test", "pyyaml", "CVE-2"}, {"pip::test", "zope.interface", "CVE-3"},
	{"pip::test", "zope-interface", "CVE-3"}, {"pip::test", "idna", "GHSA-4"}, {"pip::test", "lxml", "CVE-5"},
	{"npm::test", "@babel/traverse", "CVE-6"}, {"npm::test", "lodash", "CVE-7"},
	{"go::test", "github.com/BurntSushi/toml", "CVE-8"}, {"go::test", "github.com/burntsushi/toml", "CVE-8"},
	{"debian 12", "zlib", "CVE-9"}, {"rocky 9", "openssl", "CVE-9"},
}

func trivyDocument() Document {
	proven := reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "No path.", nil)
	called := reach.Exploitable(vuln.High, "A path.", longPath())
	in := func(ecosystem vuln.Ecosystem, id, pin string, verdict vuln.Verdict) vuln.Finding {
		f := finding(id, vuln.SeverityHigh, pin, "99", verdict)
		f.Package.Ecosystem, f.Package.Line, f.Aliases = ecosystem, 2, []string{strings.Replace(id, "CVE", "GHSA", 1)}
		return f
	}
	d := documentOf(
		in(langtest.PyPI, "CVE-1", "pyyaml==5.3", called), in(langtest.PyPI, "CVE-2", "pyyaml==5.3", proven),
		in(langtest.PyPI, "CVE-3", "zope-interface==4.0", proven), in(langtest.PyPI, "CVE-4", "idna==2.7", proven),
		in(langtest.PyPI, "CVE-5", "lxml==4.0", reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "No path.", nil)),
		in(langtest.NPM, "CVE-6", "@babel/traverse==7.0.0", proven),
		in(langtest.NPM, "CVE-7", "lodash==3.0.0", proven), in(langtest.NPM, "CVE-7", "lodash==4.0.0", called),
		in(langtest.Go, "CVE-8", "github.com/BurntSushi/toml==1.2.0", proven),
	)
	d.Source = func(_, file string) Lines { return fileLines(strings.Split(trivyProject[file], "\n")) }
	return d
}

func TestTrivyAppliesTheVEX(t *testing.T) {
	dir := t.TempDir()
	save := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for name, text := range trivyProject {
		save("project/"+name, text)
	}
	save("cache/db/metadata.json", `{"Version": 2, "NextUpdate": "2100-01-01T00:00:00Z", "UpdatedAt": "2026-01-01T00:00:00Z", "DownloadedAt": "2026-01-01T00:00:00Z"}`)
	writeTrivyDB(t, filepath.Join(dir, "cache/db/trivy.db"))

	d := trivyDocument()
	looser, scoped, elsewhere := d, d, d
	looser.Proof, scoped.Product, elsewhere.Product = vuln.Medium, "pkg:golang/shop", "pkg:oci/other"
	fixed := func(w io.Writer) error {
		return OpenVEXFixed(w, []vuln.Fixed{{ID: "CVE-1", Packages: []string{"pkg:pypi/pyyaml@5.3"}}}, d.Issuer)
	}
	all := []string{"CVE-1@5.3", "CVE-2@5.3", "CVE-3@4.0", "CVE-5@4.0", "CVE-6@7.0.0", "CVE-7@3.0.0", "CVE-7@4.0.0", "CVE-8@v1.2.0", "GHSA-4@2.7"}
	for name, test := range map[string]struct {
		write func(io.Writer) error
		left  []string
	}{
		"empty":           {documentOf().OpenVEX, all},
		"proven":          {d.OpenVEX, []string{"CVE-1@5.3", "CVE-5@4.0", "CVE-7@4.0.0"}},
		"medium":          {looser.OpenVEX, []string{"CVE-1@5.3", "CVE-7@4.0.0"}},
		"this product":    {scoped.OpenVEX, slices.Concat(all[:7], all[8:])},
		"another product": {elsewhere.OpenVEX, all},
		"fixed":           {fixed, all[1:]},
	} {
		if got := trivy(t, dir, "fs", "project", "--vex", save("vex.json", written(t, test.write))); !slices.Equal(got, test.left) {
			t.Errorf("%s: Trivy reports %q, want %q", name, got, test.left)
		}
	}
	if got := trivy(t, dir, "sbom", save("bom.json", written(t, d.CycloneDX))); len(got) != len(all) {
		t.Errorf("in the bill of materials Trivy finds %q, want %q", got, all)
	}

	for purl, bom := range map[string]string{
		packages.Deb.URL("debian", "zlib1g", "1:1.2.13-1"):     hostBOM("debian", "12.5", "zlib1g", "zlib", "1:1.2.13-1", "pkg:deb/debian/zlib1g@1.2.13-1?arch=amd64&distro=debian-12.5&epoch=1"),
		packages.RPM.URL("rocky", "openssl", "1:3.0.7-27.el9"): hostBOM("rocky", "9.4", "openssl", "openssl", "1:3.0.7-27.el9", "pkg:rpm/rocky/openssl@3.0.7-27.el9?arch=x86_64&distro=rocky-9.4&epoch=1"),
	} {
		for id, left := range map[string]int{"CVE-9": 0, "CVE-10": 1} {
			vex := written(t, func(w io.Writer) error {
				return OpenVEXFixed(w, []vuln.Fixed{{ID: id, Packages: []string{purl}}}, d.Issuer)
			})
			if got := trivy(t, dir, "sbom", save("host.json", bom), "--vex", save("vex.json", vex)); len(got) != left {
				t.Errorf("with %s fixed in %s, Trivy reports %q", id, purl, got)
			}
		}
	}
}

// hostBOM lists one package of a host, under the purl that Trivy gives it.
func hostBOM(system, release, name, source, version, purl string) string {
	return fmt.Sprintf(`{"bomFormat": "CycloneDX", "specVersion": "1.6", "components": [
		{"bom-ref": "os", "type": "operating-system", "name": %q, "version": %q},
		{"bom-ref": "package", "type": "library", "name": %q, "version": %q, "purl": %q,
		 "properties": [{"name": "aquasecurity:trivy:SrcName", "value": %q}]}],
		"dependencies": [{"ref": "os", "dependsOn": ["package"]}]}`, system, release, name, version, purl, source)
}

// trivy returns each finding as id@version, sorted.
func trivy(t *testing.T, dir string, args ...string) []string {
	cmd := exec.Command(os.Getenv("TRIVY"), append(args, "--cache-dir", "cache", "--format", "json", "--scanners", "vuln",
		"--skip-db-update", "--offline-scan", "--skip-version-check", "--disable-telemetry")...)
	var log strings.Builder
	cmd.Dir, cmd.Stderr = dir, &log
	out, err := cmd.Output()
	var scan struct {
		Results []struct {
			Vulnerabilities []struct{ VulnerabilityID, InstalledVersion string }
		}
	}
	if err := errors.Join(err, json.Unmarshal(out, &scan)); err != nil {
		t.Fatalf("trivy, which `make test-integration` installs and names in TRIVY: %v\n%s", err, &log)
	}
	var found []string
	for _, result := range scan.Results {
		for _, v := range result.Vulnerabilities {
			found = append(found, v.VulnerabilityID+"@"+v.InstalledVersion)
		}
	}
	return lists.Set(found)
}

func writeTrivyDB(t *testing.T, path string) {
	db, err := bbolt.Open(path, 0o666, nil)
	if err != nil {
		t.Fatal(err)
	}
	put := func(value, key string, buckets ...string) error {
		return db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte(buckets[0]))
			if err == nil && len(buckets) > 1 {
				bucket, err = bucket.CreateBucketIfNotExists([]byte(buckets[1]))
			}
			if err != nil {
				return err
			}
			return bucket.Put([]byte(key), []byte(value))
		})
	}
	for _, a := range trivyAdvisories {
		err = errors.Join(err, put(`{"VulnerableVersions": ["<99"], "FixedVersion": "9:9-9", "Entries": [{"FixedVersion": "9:9-9", "Arches": ["x86_64"]}]}`, a[2], a[0], a[1]), put(`{"Severity": "HIGH"}`, a[2], "vulnerability"))
	}
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
}
