package terminal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/status"
)

func TestALogGetsALongTasksMilestones(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	console := New(nil, log)
	console.Begin("Short", 100, status.Items).Add(100)
	task := console.Begin("Indexing", 220_000, status.Items)
	for range 220 {
		task.Add(1000)
	}
	text, _ := os.ReadFile(log.Name())
	if strings.Count(string(text), "\n") != milestones+1 || !strings.Contains(string(text), "Indexing: 88000 of 220000\n") {
		t.Errorf("the log holds %q", text)
	}
}
