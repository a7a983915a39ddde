package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"salve/internal/llm/llmtest"
	"salve/internal/triage"
)

const testKey = "key-that-must-stay-private"

// A workspace is a copy of testdata/projects.txtar, with a home of its own.
type workspace struct {
	*testing.T
	dir string
	env []string
}

func newWorkspace(t *testing.T) *workspace {
	t.Parallel()
	w := &workspace{T: t, dir: t.TempDir()}
	archive, err := txtar.ParseFile("testdata/projects.txtar")
	if err != nil {
		t.Fatal(err)
	}
	// With an empty jar, the Maven project's findings stay undecided, and nothing is missing.
	archive.Files = append(archive.Files, txtar.File{
		Name: ".m2/repository/org/apache/logging/log4j/log4j-core/2.14.1/log4j-core-2.14.1.jar", Data: append([]byte("PK\x05\x06"), make([]byte, 18)...),
	})
	if err := txtar.Write(archive, w.dir); err != nil {
		t.Fatal(err)
	}
	w.env = []string{
		"HOME=" + w.dir, "SALVE_HOME=home", "SALVE_ADVISORIES=advisories", "SALVE_KEV=none", "SALVE_EPSS=none",
		"SALVE_NOTES=notes.jsonl", "SALVE_OFFLINE=true", "SALVE_API_KEY=" + testKey, "COLUMNS=200",
	}
	return w
}

func (w *workspace) write(name, text string) {
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644); err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "salve", args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

type finished struct {
	stdout, stderr string
	code           int
}

func (w *workspace) salve(args ...string) finished {
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.Fatal(err)
	}
	return finished{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (w *workspace) ask(server *llmtest.Server, args ...string) finished {
	return w.salve(append([]string{"triage", "--model", "scripted", "--model-url", server.URL, "--parallel", "1"}, args...)...)
}

func (w *workspace) askJSON(server *llmtest.Server, args ...string) (triage.Result, finished) {
	w.Helper()
	run := w.ask(server, append(args, "--format", "json")...)
	var result triage.Result
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || len(result.Findings) == 0 {
		w.Fatalf("no findings (%v): %+v", err, run)
	}
	return result, run
}

func (w *workspace) holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func verdictJSON(exploitable bool, file string, lines ...int) string {
	var cited []string
	for _, line := range lines {
		cited = append(cited, fmt.Sprintf(`{"file":%q,"line":%d}`, file, line))
	}
	return fmt.Sprintf(`{"exploitable_here":%t,"confidence":"high","justification":"I read it.\u001b[2J","recommended_action":"Wait.","evidence":[%s]}`,
		exploitable, strings.Join(cited, ","))
}

// reader is a model that reads the first lines of a file, and then answers.
func reader(t testing.TB, file string, lines int, answer string) *llmtest.Server {
	return llmtest.Serve(t, func(r llmtest.Request) llmtest.Reply {
		if len(r.Messages) > 2 {
			return llmtest.Say(answer)
		}
		return llmtest.Call("read_file", fmt.Sprintf(`{"path":%q,"end":%d}`, file, lines))
	})
}
