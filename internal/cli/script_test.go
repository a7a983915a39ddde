package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"salve/internal/lang/all"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"salve": func() { os.Exit(Main(all.Languages())) }})
}

func TestScripts(t *testing.T) {
	runScripts(t, "testdata/script", "SALVE_OFFLINE=true")
}

// runScripts runs a folder's transcripts against the example's advisories.
func runScripts(t *testing.T, dir string, variables ...string) {
	examples := examplesDir(t)
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("COLUMNS", "80")
			env.Setenv("EXAMPLES", examples)
			env.Setenv("SALVE_ADVISORIES", filepath.Join(examples, "advisories"))
			env.Setenv("SALVE_HOME", filepath.Join(env.WorkDir, "home"))
			return nil
		},
	})
}

func examplesDir(t *testing.T) string {
	dir, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// exits runs a command and checks its exit code: exits CODE COMMAND ARG...
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
