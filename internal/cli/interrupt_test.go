//go:build unix

package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/status"
)

func TestInterruptKeepsTheOldOutput(t *testing.T) {
	asked := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	output := filepath.Join(t.TempDir(), "triage.json")
	if err := os.WriteFile(output, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}

	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "salve", "triage", filepath.Join(examplesDir(t), "shop"),
		"--advisories", server.URL, "--no-resolve", "--no-reach", "--output", output)
	cmd.Env, cmd.Stderr = []string{"SALVE_HOME=" + t.TempDir()}, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("salve ended before it downloaded: %v\n%s", err, &stderr)
	case <-asked:
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if <-ended == nil {
		t.Fatal("an interrupted run passed")
	}

	if code := cmd.ProcessState.ExitCode(); code != status.ExitTrouble || !strings.HasSuffix(stderr.String(), "salve: error: interrupted\n") {
		t.Errorf("exit code %d, with %q", code, &stderr)
	}
	kept, _ := os.ReadFile(output)
	if files, _ := os.ReadDir(filepath.Dir(output)); string(kept) != "old" || len(files) != 1 {
		t.Errorf("the output holds %q, beside %v", kept, files)
	}
}
