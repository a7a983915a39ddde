//go:build integration

package javascript_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (c *testCase) run(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = c.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

// TestNodeAgrees runs the cases whose functions report themselves: just those
// that are wanted exploitable or reached must run.
func TestNodeAgrees(t *testing.T) {
	tracer := filepath.Join(t.TempDir(), "trace.cjs")
	must(t, os.WriteFile(tracer, []byte("globalThis.ran = name => require('fs').writeSync(1, name + '\\n')"), 0o600))
	for _, file := range cases(t, "calls/*.txtar") {
		t.Run(file, func(t *testing.T) {
			c := layOut(t, file)
			ran := strings.Fields(c.run(t, "node", "--require", tracer, "main.js"))
			for _, w := range c.wants {
				if got := slices.Contains(ran, w.advisory.ID); got != (w.verdict == "true" || w.verdict == "reached") {
					t.Errorf("%s: in Node, whether it ran is %t", w.line, got)
				}
			}
		})
	}
}
