//go:build integration

package cli

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const checkoutRoot = "../.."

func readCheckoutYAML(t *testing.T, name string, into any) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkoutRoot, name))
	if err := errors.Join(err, yaml.Unmarshal(text, into)); err != nil {
		t.Fatal(err)
	}
}

// TestCIScripts runs the action's script and GitLab's job on real repositories.
func TestCIScripts(t *testing.T) {
	var gitlab struct {
		Salve struct {
			Before []string `yaml:"before_script"`
			Script []string
		}
	}
	readCheckoutYAML(t, "examples/ci/gitlab-ci.yml", &gitlab)
	runScripts(t, "testdata/ci", "SALVE_OFFLINE=true", "SALVE_NO_RESOLVE=true", "SALVE_NO_REACH=true",
		"GITLAB_SCRIPT="+strings.Join(gitlab.Salve.Script, "\n"), "GITLAB_BEFORE="+strings.Join(gitlab.Salve.Before, "\n"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost")
}

func TestWorkflowsPassTheLinters(t *testing.T) {
	// The example names no real repository, so actionlint checks it against this one.
	example, err := os.ReadFile(filepath.Join(checkoutRoot, "examples/ci/github.yml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"ACTIONLINT", "-shellcheck", os.Getenv("SHELLCHECK")},
		{"ACTIONLINT", "examples/ci/github.yml"},
		{"ACTIONLINT", "-stdin-filename", ".github/workflows/example.yml", "-"},
		{"SHELLCHECK", ".github/action/triage", ".github/action/index", "make/apt-install", "make/build-release", "make/check-release", "examples/fleet/trial"},
	} {
		cmd := exec.Command(os.Getenv(args[0]), args[1:]...)
		cmd.Dir, cmd.Stdin = checkoutRoot, bytes.NewReader(bytes.ReplaceAll(example, []byte("OWNER/salve@REF"), []byte("./")))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s, which `make test-integration` installs: %v\n%s", args, err, out)
		}
	}
}

func TestActionKeepsInputsOutOfScripts(t *testing.T) {
	var action struct {
		Runs struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	readCheckoutYAML(t, "action.yml", &action)
	given := map[string]bool{}
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is pasted into %q", step.Run)
		}
		for name := range step.Env {
			given[name] = true
		}
	}
	script, err := os.ReadFile(filepath.Join(checkoutRoot, ".github/action/triage"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`INPUT_[A-Z_]+`).FindAllString(string(script), -1) {
		if !given[name] {
			t.Errorf("action.yml does not set %s", name)
		}
	}
}
