//go:build integration

package java_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/advisory"
	"salve/internal/lang"
	"salve/internal/status"
	"salve/internal/vuln"
)

// TestPairs runs the built-in notes on safe and exposed projects that use real releases. Below an archive's
// comment, each line is a project, an advisory, its verdict and perhaps the one package that it holds for.
// A file outside safe/ and exposed/ is in both.
func TestPairs(t *testing.T) {
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("set SALVE_TEST_DATA to a folder of real OSV data")
	}
	db, err := advisory.Open(advisory.Config{Dir: t.TempDir(), Source: filepath.Join(data, "osv"), Offline: true, Status: status.Discard})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	files, _ := filepath.Glob("testdata/pairs/*.txt")
	cache, projects := t.TempDir(), []string{"safe", "exposed"}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		must(t, err)
		for _, project := range projects {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+project, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				for _, file := range archive.Files {
					if name, own := strings.CutPrefix(file.Name, project+"/"); own || !slices.Contains(projects, strings.Split(name, "/")[0]) {
						write(t, filepath.Join(dir, name), file.Data)
					}
				}
				o := openProject(t, dir, lang.Config{CacheDir: cache})
				matched, err := db.Match(t.Context(), o.packages)
				must(t, err)
				var findings []vuln.Finding
				var wanted []string
				for line := range strings.Lines(string(archive.Comment)) {
					words := strings.Fields(line)
					if len(words) < 3 || words[0] != project {
						continue
					}
					before := len(findings)
					for _, f := range matched {
						if f.HasID(words[1]) && (len(words) == 3 || f.Package.Name == words[3]) {
							findings, wanted = append(findings, f), append(wanted, words[2])
						}
					}
					if len(findings) == before {
						t.Errorf("there is no finding for %s", words[1])
					}
				}
				if len(findings) == 0 {
					t.Fatal("the archive expects nothing")
				}
				for i, v := range o.verdicts(t, findings) {
					if want, known := answers[wanted[i]]; !known || v.Exploitable != want {
						t.Errorf("%s in %s is not %s: %s", findings[i].ID, findings[i].Package.Name, wanted[i], v.Justification)
					}
				}
			})
		}
	}
}
