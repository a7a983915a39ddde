//go:build integration

package golang_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/advisory"
	"salve/internal/status"
	"salve/internal/vuln"
)

// references holds a release of each module that the built-in clauses name.
var references = strings.Fields(`
	github.com/dgrijalva/jwt-go@v3.2.0+incompatible github.com/gin-contrib/cors@v1.5.0 github.com/gin-gonic/gin@v1.9.0
	github.com/go-chi/chi/v5@v5.2.1 github.com/go-jose/go-jose/v3@v3.0.0 github.com/go-jose/go-jose/v4@v4.0.0
	github.com/go-yaml/yaml@v2.1.0+incompatible github.com/golang-jwt/jwt/v4@v4.5.0 github.com/golang-jwt/jwt/v5@v5.2.1
	github.com/golang-jwt/jwt@v3.2.2+incompatible github.com/gorilla/csrf@v1.7.2 github.com/gorilla/handlers@v1.2.1
	github.com/gorilla/schema@v1.2.0 github.com/gorilla/websocket@v1.4.0 github.com/jackc/pgx/v5@v5.5.0
	github.com/labstack/echo/v4@v4.8.0 github.com/prometheus/client_golang@v1.11.0 github.com/rs/cors@v1.10.1
	github.com/sirupsen/logrus@v1.9.0 github.com/spf13/viper@v1.7.1
	golang.org/x/crypto@v0.30.0 golang.org/x/image@v0.5.0 golang.org/x/net@v0.54.0
	golang.org/x/oauth2@v0.6.0 golang.org/x/text@v0.38.0 google.golang.org/grpc@v1.64.0 google.golang.org/protobuf@v1.32.0
	gopkg.in/yaml.v2@v2.2.2 gopkg.in/yaml.v3@v3.0.1`)

func runGo(t *testing.T, dir string, args ...string) []byte {
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Stderr = dir, t.Output()
	out, err := command.Output()
	must(t, err)
	return out
}

func TestBuiltInClausesNamePublishedCode(t *testing.T) {
	folders, scratch := map[string]string{}, t.TempDir()
	checkSymbols(t, func(pkg string) string {
		if isStandard(pkg) {
			return ""
		}
		for _, release := range references {
			module, _, _ := strings.Cut(release, "@")
			if below, ok := strings.CutPrefix(pkg+"/", module+"/"); ok {
				if folders[release] == "" {
					var downloaded struct{ Dir string }
					must(t, json.Unmarshal(runGo(t, scratch, "mod", "download", "-json", release), &downloaded))
					folders[release] = downloaded.Dir
				}
				return filepath.Join(folders[release], below)
			}
		}
		t.Errorf("no reference release has %s", pkg)
		return ""
	})
}

// Two services use the same releases. Each line of the archive's comment is a pair: a module, an
// advisory that the exposed service has and the safe one lacks, and the start of the attack.
func TestPairsOnPublishedModules(t *testing.T) {
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("set SALVE_TEST_DATA to a folder of real OSV data")
	}
	db, err := advisory.Open(advisory.Config{Dir: t.TempDir(), Source: filepath.Join(data, "osv"), Offline: true, Status: status.Discard})
	must(t, err)
	defer db.Close()
	archive, err := txtar.ParseFile("testdata/published/pairs.txtar")
	must(t, err)
	for service, want := range map[string]vuln.Exploitability{"exposed": vuln.Exploitable, "safe": vuln.Dismissed} {
		t.Run(service, func(t *testing.T) {
			c := &testCase{dir: t.TempDir(), cache: t.TempDir()}
			for _, file := range archive.Files {
				if name := strings.TrimPrefix(file.Name, service+"/"); !strings.Contains(name, "/") {
					write(t, filepath.Join(c.dir, name), string(file.Data))
				}
			}
			runGo(t, c.dir, "mod", "tidy")
			project, _ := c.findings(t)
			matched, err := db.Match(t.Context(), project.Groups[0].Packages)
			must(t, err)
			var findings []vuln.Finding
			var entries []string
			for line := range strings.Lines(string(archive.Comment)) {
				pair := strings.SplitN(strings.TrimSpace(line), " ", 3)
				at := slices.IndexFunc(matched, func(f vuln.Finding) bool { return f.Package.Name == pair[0] && f.HasID(pair[1]) })
				if at < 0 {
					t.Fatalf("there is no finding for %s", line)
				}
				findings, entries = append(findings, matched[at]), append(entries, pair[2])
			}
			verdicts, err := c.analyzer(t).Analyze(t.Context(), project, findings)
			must(t, err)
			for i, v := range verdicts {
				if v.Exploitable != want || want == vuln.Exploitable && v.Evidence[0].Symbol != entries[i] {
					t.Errorf("%s in %s: %s\n%+v", findings[i].ID, findings[i].Package.Name, v.Justification, v.Evidence)
				}
			}
		})
	}
}
