package java_test

import (
	"os"
	"path/filepath"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/java"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, file string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o750))
	must(t, os.WriteFile(file, data, 0o600))
}

// An opened project has had its inventory taken.
type opened struct {
	*reach.Driver
	project  reach.Project
	packages []vuln.Package
}

func openProject(t testing.TB, dir string, config lang.Config, noteFiles ...string) opened {
	t.Helper()
	set, err := notes.Load(notes.Dialects{java.Ecosystem: java.Language.Notes}, noteFiles...)
	must(t, err)
	config.Notes, config.Status = set, status.Discard
	parts, err := java.Language.Open(config)
	must(t, err)
	found, err := inventory.Scan(t.Context(), inventory.Options{Dir: dir, Readers: []inventory.Reader{parts.Files}})
	must(t, err)
	return opened{&reach.Driver{FrontEnd: parts.FrontEnd, Notes: set}, reach.Project{Tree: found.Tree, Deployment: found.Deployment, Groups: found.Groups}, found.Packages()}
}

func (o opened) verdicts(t testing.TB, findings []vuln.Finding) []vuln.Verdict {
	t.Helper()
	verdicts, err := o.Analyze(t.Context(), o.project, findings)
	must(t, err)
	return verdicts
}

var answers = map[string]vuln.Exploitability{"exploitable": vuln.Exploitable, "dismissed": vuln.Dismissed, "open": vuln.Undecided}
