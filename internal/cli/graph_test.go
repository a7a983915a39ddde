package cli

import (
	"os"
	"path/filepath"
	"testing"
)

// A graph is stored by renaming a new file, so the same file means that nothing was solved.
func TestUnchangedCodeIsSolvedOnce(t *testing.T) {
	w := newWorkspace(t)
	stored := func() os.FileInfo {
		graphs, _ := filepath.Glob(filepath.Join(w.dir, "home", "cache", "graphs", "*"))
		if len(graphs) != 1 {
			t.Fatalf("stored graphs: %q", graphs)
		}
		info, err := os.Stat(graphs[0])
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	w.holds(w.salve("triage", "python", "--python-env", "site").stdout, "TEST-1")
	first := stored()

	w.holds(w.salve("triage", "python", "--python-env", "site", "--format", "html").stdout, "tiny.parse(TEXT)")
	_, call := w.connect("python", "--python-env", "site")
	for range 2 {
		w.holds(call("triage", nil), `"reason":"reachable"`)
	}
	w.holds(call("call_paths", map[string]any{"target": "tiny._run"}), "app.py:4: ")
	if again := stored(); !os.SameFile(first, again) || !again.ModTime().Equal(first.ModTime()) {
		t.Error("unchanged code was solved again")
	}

	w.write("python/app.py", "print(1)\n")
	w.holds(call("triage", nil), `"exploitable_here":false`)
	if stored().ModTime().Equal(first.ModTime()) {
		t.Error("changed code was not solved again")
	}
}
