//go:build integration

package maven

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	mt "salve/internal/lang/java/maven/maventest"
)

func mvn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("mvn"); err != nil {
		t.Skip("mvn is not installed")
	}
	command := exec.CommandContext(t.Context(), "mvn", append([]string{"-B"}, args...)...)
	command.Dir, command.Env = dir, append(os.Environ(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return strings.TrimSpace(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(string(output), ""))
}

// Each case is a module of one build, so that Maven starts once.
func TestMavenAgreesWithTheGraphCases(t *testing.T) {
	r, dir, modules := mt.New(t), t.TempDir(), ""
	publishAll(r)
	for i, c := range graphCases {
		body := append([]string{"<repositories><repository><id>test</id><url>" + r.URL + "</url></repository></repositories>"}, c.body...)
		mt.Write(t, filepath.Join(dir, fmt.Sprint(i), FileName), mt.POM(fmt.Sprintf("me:case%d:1", i), body...))
		modules += fmt.Sprintf("<module>%d</module>", i)
	}
	mt.Write(t, filepath.Join(dir, FileName), mt.POM(appID, asPOM, "<modules>"+modules+"</modules>"))
	// The empty local repository keeps the made-up releases out of the user's.
	mvn(t, dir, "-Dmaven.repo.local="+t.TempDir(), "-DoutputFile=list.txt", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:collect")
	listed := regexp.MustCompile(`(?m)^\s+g:(\w+):jar(?::linux)?:(\w+:\w+)`)
	for i, c := range graphCases {
		text, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i), "list.txt"))
		var got []string
		for _, match := range listed.FindAllStringSubmatch(string(text), -1) {
			got = append(got, match[1]+":"+match[2])
		}
		if err != nil || summary(got) != c.want {
			t.Errorf("%s: Maven has %s, want %s (%v)", c.name, summary(got), c.want, err)
		}
	}
}

func TestPasswordsThatMavenEncrypts(t *testing.T) {
	dir := t.TempDir()
	security := filepath.Join(dir, "settings-security.xml")
	mt.Write(t, security, "<settingsSecurity><master>"+mvn(t, dir, "--encrypt-master-password", "master")+"</master></settingsSecurity>")
	password := mvn(t, dir, "-Dsettings.security="+security, "--encrypt-password", "sesame")
	if got, err := decryptPassword(password, security); got != "sesame" {
		t.Errorf("got %q, %v", got, err)
	}
}
