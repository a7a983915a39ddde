//go:build integration

package python_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/vuln"
)

// TestWhatRunsIsNeverDismissed lets Python check both the cases and the analysis.
func TestWhatRunsIsNeverDismissed(t *testing.T) {
	if exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 11))").Run() != nil {
		t.Skip("needs python3, 3.11 or later")
	}
	eachCase(t, "calls/*", func(t *testing.T, c testCase) {
		l := layOut(t, c)
		ran := l.trace(t, c)
		for _, w := range c.wants {
			did := slices.ContainsFunc(ran, func(r want) bool { return r.symbol == w.symbol })
			if w.symbol != "" && did == strings.HasPrefix(w.verdict, "dismissed") {
				t.Errorf("the case is wrong: it wants %s %s, and ran = %t", w.symbol, w.verdict, did)
			}
		}
		for i, verdict := range l.analyze(t, ran) {
			if verdict.Exploitable == vuln.Dismissed {
				t.Errorf("%s ran, but is dismissed (%s): %s", ran[i].symbol, verdict.Confidence, verdict.Justification)
			}
		}
	})
}

// trace runs the case's app.py, and returns the dependencies' functions that ran.
func (l layout) trace(t *testing.T, c testCase) []want {
	tracer, err := filepath.Abs("testdata/trace.py")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "python3", "-I", "-S", "-B", tracer, l.path("site-packages"), l.path("ran"))
	cmd.Dir = l.path("project")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("the case is wrong: %v\n%s", err, output)
	}
	lines, err := os.ReadFile(l.path("ran"))
	must(t, err)
	var ran []want
	for line := range strings.Lines(string(lines)) {
		file, function, _ := strings.Cut(strings.TrimSpace(line), " ")
		file = filepath.ToSlash(file)
		module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
		for section := range c.files {
			if parts := strings.SplitN(section, "/", 3); parts[0] == "site" && parts[2] == file {
				ran = append(ran, newWant(parts[1]+":"+module+"."+function, "kept"))
			}
		}
	}
	return ran
}

func TestCompiledExtensions(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("needs a C compiler")
	}
	eachCase(t, "native/*", checkVerdicts)
}
